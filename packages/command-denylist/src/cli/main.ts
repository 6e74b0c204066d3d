import { readFileSync } from 'node:fs'
import { text as readStream } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import Schema from '@deepseek-ai/schemastery'
import { nearest } from '@dsh-gates/rules-core'
import { schemas } from '../config/schema.ts'
import { createDenylist, type DenylistOptions } from '../denylist.ts'
import { PACKS } from '../packs/index.ts'
import { printable } from '../engine/text.ts'
import { log } from './log.ts'
import { validate, type RowValidators } from './validate.ts'

export type { RowValidators }

const EXIT = { allow: 0, deny: 1, misuse: 2, ask: 3 } as const

const USAGE = `Usage:
  dsh-gates check '<command>'   Say whether a command would be stopped, and why. Nothing is run.
                                Without a command, or with -, it is read from standard input.
      --shell bash|pwsh         Default: bash
      --cwd <dir>               Where it would run. Default: here
      --workspace <dir>         Default: the same as --cwd
      --home <dir>              Default: yours
      --config <patch file>     Use the command-denylist row of a DSH patch file
      --json
  dsh-gates log <file>...       Summarise audit files by rule. Takes --json
  dsh-gates rules [--json]      List the built-in rules
  dsh-gates validate <file>...  Check a DSH patch file or a .dsh/gates.yml

Exit codes: 0 allow or valid, 1 deny or invalid, 2 misuse, 3 ask`

const STRING = { type: 'string' } as const
const JSON_OPTION = { json: { type: 'boolean' } } as const

type Subcommand = (args: string[], rows: RowValidators) => number | Promise<number>

const readText = (file: string): string => new TextDecoder().decode(readFileSync(file))

const check: Subcommand = async (args) => {
  const options = { ...JSON_OPTION, shell: STRING, cwd: STRING, workspace: STRING, home: STRING, config: STRING }
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true })
  const { shell = 'bash', cwd, workspace, home, json } = values
  if (shell !== 'bash' && shell !== 'pwsh') throw new Error(`--shell is bash or pwsh, not "${shell}"`)
  if (positionals.length > 1) throw new Error("put the whole command in quotes, as in: dsh-gates check 'git push -f'")
  const [given = '-'] = positionals
  const command = given !== '-' ? given : process.stdin.isTTY ? '' : await readStream(process.stdin)
  if (command.trim() === '') throw new Error('give a command to check, as an argument or on standard input')

  const { lines, ...verdict } = createDenylist(configIn(values.config)).explain(command, {
    shell,
    cwd,
    workspace,
    home,
  })
  const heading = verdict.action === 'allow' ? ['allow'] : [`${verdict.action} ${verdict.rule}`, verdict.reason]
  console.log(
    json ? JSON.stringify({ ...verdict, lines }) : [...heading, ...lines.map((line) => `  ${line}`)].join('\n'),
  )
  return EXIT[verdict.action]
}

function configIn(file: string | undefined): DenylistOptions | undefined {
  if (file === undefined) return undefined
  const { problems, denylistConfig } = validate(readText(file), file, {})
  if (problems.length > 0) throw new Error(problems[0])
  if (!denylistConfig) throw new Error(`${file} has no command-denylist row`)
  return denylistConfig
}

const rules: Subcommand = (args) => {
  const { json } = parseArgs({ args, options: JSON_OPTION }).values
  const all = PACKS.flatMap((pack) => pack.rules)
  const width = Math.max(...all.map(({ id }) => id.length))
  const rows = all.map(({ id, action, match }) => `${id.padEnd(width)}  ${action.padEnd(4)}  ${match[0]}`)
  const data = all.map(({ id, action, reason, instead, match, notMatch }) => ({
    id,
    action,
    reason,
    instead,
    match,
    notMatch,
  }))
  console.log(json ? JSON.stringify(data) : [`${'RULE'.padEnd(width)}  DOES  FOR EXAMPLE`, ...rows].join('\n'))
  return 0
}

const validateFiles: Subcommand = (args, rows) => {
  const files = parseArgs({ args, allowPositionals: true }).positionals
  if (files.length === 0) throw new Error('give a file to validate')
  let valid = true
  for (const file of files) {
    const { problems, notes } = validate(readText(file), file, rows)
    for (const problem of problems) console.error(problem)
    if (problems.length === 0) console.log(`${printable(file, 300)}: valid`)
    for (const note of notes) console.log(`  ${note}`)
    valid &&= problems.length === 0
  }
  return valid ? 0 : 1
}

const SUBCOMMANDS = new Map([
  ['check', check],
  ['log', log],
  ['rules', rules],
  ['validate', validateFiles],
])

/** Runs the CLI and returns its exit code. `moreRows` lets `validate` check the other gates' config. */
export async function main(argv: readonly string[], moreRows: RowValidators = {}): Promise<number> {
  schemas(Schema)
  const [name, ...args] = argv
  const wantsHelp = name === 'help' || argv.includes('--help') || argv.includes('-h')
  if (name === undefined || wantsHelp) {
    console[wantsHelp ? 'log' : 'error'](USAGE)
    return wantsHelp ? 0 : EXIT.misuse
  }
  try {
    const subcommand = SUBCOMMANDS.get(name)
    if (!subcommand)
      throw new Error(`unknown command "${name}"; did you mean "${nearest(name, [...SUBCOMMANDS.keys()])}"?`)
    return await subcommand(args, moreRows)
  } catch (error) {
    console.error(`dsh-gates: ${printable((error as Error).message, 600)}\nSee dsh-gates --help.`)
    return EXIT.misuse
  }
}
