import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { oneLine } from '@dsh-gates/rules-core'
import {
  dshHome,
  located,
  PATCH_FILE,
  profileNames,
  readPatchFile,
  savedConfig,
  trialStart,
  type RunDsh,
  type StartedGate,
} from '@dsh-gates/rules-core/host/config'
import { counted } from '@dsh-gates/rules-core/internal'
import { createDenylist } from '../denylist.ts'
import type { Command, RowValidators } from './main.ts'
import { validatorsOf } from './validate.ts'

interface Section {
  readonly title: string
  readonly facts: readonly string[]
  readonly problems: readonly string[]
}

const OPTIONS = { profile: { type: 'string', multiple: true }, dsh: { type: 'string', default: 'dsh' } } as const
const TIMEOUT_MS = 120_000

export const run: Command = async (args, distribution) => {
  const { values } = parseArgs({ args, options: OPTIONS })
  const dsh = runnerOf(values.dsh)
  const version = dsh('--version')
  if (!version.ok) throw new Error(`cannot run "${values.dsh}"; give the path of DSH's program with --dsh`)
  const home = dshHome()
  const existing = profileNames(home)
  const unknown = values.profile?.find((name) => !existing.includes(name))
  if (unknown !== undefined) throw new Error(`there is no profile "${unknown}" in ${home}`)

  const validators = await validatorsOf(distribution)
  const profiles = values.profile ?? existing
  const guarded = profiles.filter((name) => gatePackages(home, name).length > 0)
  // A profile with no gates is a choice, unless it was asked about or no profile has any.
  const mustBeGuarded = values.profile !== undefined || guarded.length === 0
  const sections = [
    ...(profiles.length > 0 ? profiles : ['web']).map((name) =>
      guarded.includes(name) ? profileSection(dsh, home, name, validators) : unguardedSection(name, mustBeGuarded),
    ),
    projectSection(home),
  ]

  console.log(oneLine(`dsh-gates ${distribution.version}, DSH ${version.stdout.trim()}, in ${home}`))
  for (const { title, facts, problems } of sections) {
    const lines = [...facts, ...problems.map((problem) => `PROBLEM ${problem}`)]
    console.log(['', oneLine(title), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n'))
  }
  const count = new Set(sections.flatMap(({ problems }) => problems)).size
  console.log(`\n${count === 0 ? 'No problems' : counted(count, 'problem')} found.`)
  return count === 0 ? 0 : 1
}

function runnerOf(program: string): RunDsh {
  return (...args) => {
    const options = { encoding: 'utf8', timeout: TIMEOUT_MS, maxBuffer: Infinity } as const
    // On Windows `dsh` is a batch file, which only a shell can start.
    const { status, stdout, stderr } =
      process.platform === 'win32'
        ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true })
        : spawnSync(program, args, options)
    return { ok: status === 0, stdout, stderr }
  }
}

const manifestIn = (folder: string): { version?: string; dependencies?: object } =>
  existsSync(join(folder, 'package.json')) ? JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) : {}

function gatePackages(home: string, profile: string): string[] {
  const names = Object.keys(manifestIn(join(home, 'profiles', profile)).dependencies ?? {})
  return names.filter((name) => /^(?:dsh-gates$|@dsh-gates\/(?!rules-core))/.test(name))
}

function unguardedSection(name: string, isProblem: boolean): Section {
  const lines = [`No gate is installed. Add them with: dsh plugin --profile ${name} add <the dsh-gates package>`]
  return { title: `Profile ${name}`, facts: isProblem ? [] : lines, problems: isProblem ? lines : [] }
}

function profileSection(dsh: RunDsh, home: string, name: string, validators: RowValidators): Section {
  const folder = join(home, 'profiles', name)
  const packages = gatePackages(home, name).map(
    (id) => `${id} ${manifestIn(join(folder, 'node_modules', id)).version ?? '(its files are missing)'}`,
  )
  const { gates, complaints } = trialStart(dsh, name)
  const modules = gates && new Map([...gates].map(([gate, { row }]) => [gate, String(row.name)]))
  const files = [join(folder, PATCH_FILE), join(home, PATCH_FILE)].filter(existsSync).map((file) => readPatchFile(file))
  const saved = savedConfig(files, { modules, validate: (gate, config) => validators[gate]?.(config) })

  const started = [...(gates ?? [])]
  const refusing = (gate: string): boolean => complaints.some((line) => line.startsWith(`${gate}: bad config`))
  const failures = started.flatMap(([gate, { state, error = 'DSH gave no cause' }]) =>
    state === 'failed' ? `${gate} could not start: ${error}` : [],
  )
  if (!gates || started.some(([, { state }]) => !state)) failures.push('DSH does not start with this profile.')
  if (gates?.size === 0) failures.push('DSH loads no gate. Switch the package on in its Plugins page, or add it again.')
  // A mistake with a file and line says it better than DSH's complaint about the same thing.
  const causes = saved.problems.length > 0 ? saved.problems.map((problem) => located(problem).en) : complaints
  return {
    title: `Profile ${name}: ${packages.join(', ')}`,
    facts: started.flatMap(([gate, how]) => (how.state ? `${gate}: ${stateText(how, refusing(gate))}` : [])),
    problems: [...failures, ...causes],
  }
}

function projectSection(home: string): Section {
  const { ruleFiles, problems } = createDenylist().describe({ dshHome: home })
  return {
    title: `Rule files for ${process.cwd()}`,
    facts: ruleFiles.length > 0 || problems.length > 0 ? ruleFiles : ['None.'],
    problems: problems.map((problem) => located(problem).en),
  }
}

function stateText({ state, row }: StartedGate, refusing: boolean): string {
  if (state !== 'on') return state === 'off' ? 'off' : 'not running'
  if (refusing) return 'refusing every call'
  return (row.config as { enforce?: unknown } | undefined)?.enforce === false ? 'only watching' : 'on'
}
