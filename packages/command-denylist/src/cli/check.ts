import { text as readStream } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import Schema from '@deepseek-ai/schemastery'
import { expressionsIn, isOff, located, readPatchFile, savedConfig } from '@dsh-gates/rules-core/host/config'
import { schemas } from '../config/schema.ts'
import { createDenylist, type DenylistOptions } from '../denylist.ts'
import type { Command } from './main.ts'

const GATE = 'command-denylist'
const EXIT = { allow: 0, deny: 1, ask: 3 } as const
const STRING = { type: 'string' } as const
const OPTIONS = {
  json: { type: 'boolean' },
  shell: STRING,
  cwd: STRING,
  workspace: STRING,
  home: STRING,
  config: STRING,
} as const

export const run: Command = async (args) => {
  schemas(Schema)
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true })
  const { shell = 'bash', cwd, workspace, home, json } = values
  if (shell !== 'bash' && shell !== 'pwsh') throw new Error(`--shell is bash or pwsh, not "${shell}"`)
  if (positionals.length > 1) throw new Error("put the whole command in quotes, as in: dsh-gates check 'git push -f'")
  const [given = '-'] = positionals
  const command = given !== '-' ? given : process.stdin.isTTY ? '' : await readStream(process.stdin)
  if (command.trim() === '') throw new Error('give a command to check, as an argument or on standard input')

  const config = values.config === undefined ? undefined : configIn(values.config)
  const { lines, ...verdict } = await createDenylist(config).assess(command, { shell, cwd, workspace, home })
  // A rule that is being tried out comes last, so that the first word is always the verdict.
  const { stops = [], trials = [] } = Object.groupBy(verdict.findings, ({ trial }) => (trial ? 'trials' : 'stops'))
  const said = [...stops, ...trials].flatMap((one) => [`${one.trial ? 'log' : one.action} ${one.rule}`, one.reason])
  const text = [...(stops.length > 0 ? [] : ['allow']), ...said, ...lines.map((line) => `  ${line}`)]
  console.log(json ? JSON.stringify({ ...verdict, lines }) : text.join('\n'))
  return EXIT[verdict.action]
}

/** Throws unless it is the config that DSH would run the denylist with. */
function configIn(file: string): DenylistOptions {
  const { gates, problems } = savedConfig([readPatchFile(file)], {
    validate: (gate, config) => gate === GATE && createDenylist(config as DenylistOptions),
  })
  const problem = problems.find(({ gate = GATE }) => gate === GATE)
  if (problem) throw new Error(located(problem).en)
  const saved = gates.get(GATE)
  if (!saved) throw new Error(`${file} has no ${GATE} row`)
  if (isOff(saved)) throw new Error(`${file} switches ${GATE} off, so DSH would run every command`)
  const config = saved.config?.fields.config ?? {}
  if (expressionsIn([config, saved.disabled?.fields.disabled]).length > 0)
    throw new Error(`the ${GATE} row of ${file} holds !!js, which only DSH can work out; use /gates test there`)
  return config
}
