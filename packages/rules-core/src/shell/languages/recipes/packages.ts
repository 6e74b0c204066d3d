// The scripts of a package.json, as npm, pnpm, yarn, bun and their helpers run them.
import { shellQuoted } from '../../../text.ts'
import { UNKNOWN } from '../../marks.ts'
import { baseName, isWindowsPath, parentOf, resolvePath } from '../../paths.ts'
import { Options, wordSet } from '../../programs/options.ts'
import type { Behaviour } from '../../programs/program.ts'
import type { Reader } from '../../reader.ts'
import { wildcard } from '../../wildcard.ts'
import { remembered } from '../remembered.ts'
import { findUp } from './find-up.ts'

interface Manifest {
  readonly name?: unknown
  readonly scripts?: Readonly<Record<string, unknown>>
  readonly workspaces?: unknown
}

const parseManifest = remembered((text): Manifest => {
  try {
    return Object(JSON.parse(text)) as Manifest
  } catch {
    // The package manager stops at this too.
    return {}
  }
})

const manifestAt = (path: string | undefined, reader: Reader): Manifest =>
  parseManifest((path && reader.textOf(path)) ?? '{}')

/** Returns whether there is such a script. With `hooks`, its `pre` and `post` scripts run too. */
function runScript(
  file: string | undefined,
  name: string,
  args: readonly string[],
  hooks: boolean,
  reader: Reader,
): boolean {
  const { scripts } = manifestAt(file, reader)
  if (file === undefined || typeof scripts?.[name] !== 'string') return false
  const isCmd = isWindowsPath(file)
  for (const step of hooks ? [`pre${name}`, name, `post${name}`] : [name]) {
    const code = scripts[step]
    if (typeof code !== 'string') continue
    const words = step === name ? args.map((arg) => (isCmd ? `"${arg}"` : shellQuoted(arg))) : []
    reader.inFile(file, () =>
      reader.unlessRecursive(`${file} ${step}`, () => {
        reader.changeDirectory(parentOf(file))
        return reader.spawn(isCmd ? 'cmd' : 'bash', [code, ...words].join(' '))
      }),
    )
  }
  return true
}

/** A workspace is found by its path, or by its name if its folder is called the same. */
function workspaceNamed(selector: string, reader: Reader): string | undefined {
  const wanted = selector.replace(/^\.\.\.\^?|\^?\.\.\.$|[{}]/g, '')
  const direct = resolvePath(`${wanted}/package.json`, reader.cwd)
  if (reader.textOf(direct) !== undefined) return direct
  const root = findUp(['pnpm-workspace.yaml'], reader) ?? findUp(['package.json'], reader)
  if (root === undefined) return undefined
  const list = root.endsWith('.yaml') ? reader.textOf(root)! : JSON.stringify(manifestAt(root, reader).workspaces ?? '')
  const globs = [...list.matchAll(/(?:^ *- ['"]?|["'])([\w@./*-]+)/gm)].slice(0, 32)
  return globs
    .map(([, glob]) => resolvePath(`${glob!.replace(/\*+/, () => baseName(wanted))}/package.json`, parentOf(root)))
    .find((path) => `/${String(manifestAt(path, reader).name)}`.endsWith(`/${wanted}`))
}

const FOLDER = '--prefix -C --dir --cwd'
const FILTER = '--filter -F --workspace'
const RUN = 'run run-script'

/** Runs the script that a package manager's arguments name. Returns false if they name none. */
function runNamed(program: string, args: readonly string[], reader: Reader): boolean {
  // To pnpm, `-w` is the workspace's root. Only npm takes options of its own after the script's name.
  const isNpm = program === 'npm'
  const filter = isNpm ? `${FILTER} -w` : FILTER
  const valued = `${FOLDER} ${filter} --loglevel --reporter`
  const before = new Options(args, valued, !isNpm)
  let words = before.operands
  const selectors = before.values(filter)
  if (program === 'yarn' && words[0] === 'workspace') selectors.push(words.splice(0, 2)[1] ?? '')
  const [first = ''] = words
  const after = new Options(wordSet(RUN).has(first) && !isNpm ? words.slice(1) : [], valued, true)
  if (wordSet(RUN).has(first)) words = isNpm ? words.slice(1) : after.operands
  else if (
    isNpm ? !wordSet('test t start stop restart').has(first) : program === 'bun' && wordSet('test build').has(first)
  )
    return false
  const has = (names: string): boolean => before.has(names) || after.has(names)
  // Which packages a run in all of them reaches cannot be known without listing folders.
  if (words.length === 0 || has('-r --recursive --workspaces --help -h')) return false

  reader.changeDirectory(before.value(FOLDER) ?? after.value(FOLDER) ?? '.')
  const root = !isNpm && has('-w --workspace-root') ? findUp(['pnpm-workspace.yaml'], reader) : undefined
  if (root !== undefined) reader.changeDirectory(parentOf(root))
  selectors.push(...after.values(filter))
  const files =
    selectors.length > 0 ? selectors.map((name) => workspaceNamed(name, reader)) : [findUp(['package.json'], reader)]
  const [name, rest] = [first === 't' ? 'test' : words[0]!, words.slice(words[1] === '--' ? 2 : 1)]
  return files.map((file) => runScript(file, name, rest, !has('--ignore-scripts'), reader)).includes(true)
}

/** What is not a script is left to `otherwise`: `pnpm eslint` runs a program, and `bun x.ts` a file. */
export const packageScripts =
  (otherwise: Behaviour): Behaviour =>
  (call, reader) =>
    reader.scope.isolated(() => runNamed(call.program, call.args, reader)) ? UNKNOWN : otherwise(call, reader)

/** `node --run name` runs no `pre` or `post` script. */
export const nodeScripts =
  (otherwise: Behaviour): Behaviour =>
  (call, reader) => {
    const [option, name = '', , ...args] = call.args
    if (option !== '--run') return otherwise(call, reader)
    runScript(findUp(['package.json'], reader), name, args, false, reader)
    return UNKNOWN
  }

/** `run-s clean 'build:*'`. */
export const runAll: Behaviour = ({ args }, reader) => {
  const file = findUp(['package.json'], reader)
  for (const task of new Options(args).operands) {
    const [pattern = '', ...rest] = task.split(/\s+/).filter((word) => word !== '--')
    const depth = (name: string): number => (pattern.includes('**') ? 0 : name.split(':').length)
    const matches = wildcard(pattern)
    for (const name of Object.keys(manifestAt(file, reader).scripts ?? {}))
      if (matches(name) && depth(name) === depth(pattern)) runScript(file, name, rest, true, reader)
  }
  return UNKNOWN
}
