import { nearest, oneLine } from '@dsh-gates/rules-core'

/** By gate id: a function that throws a ConfigError for bad config. */
export type RowValidators = Readonly<Record<string, (config: unknown) => void>>

/** What differs between the packages that ship this CLI. */
export interface Distribution {
  readonly version: string
  /** Loads the other gates, so that their config can be checked too. */
  readonly otherGates?: () => Promise<RowValidators>
}

/** Returns the exit code. An error that it throws is shown as misuse. */
export type Command = (args: string[], distribution: Distribution) => number | Promise<number>

const MISUSE = 2

/** Each command's module is loaded only when it is used. */
const COMMANDS: Record<string, { usage: string; load: () => Promise<{ run: Command }> }> = {
  check: {
    usage: `check '<command>'   Say whether a command would be stopped, and why. Nothing is run.
                                Without a command, or with -, it is read from standard input.
      --shell bash|pwsh         Default: bash
      --cwd <dir>               Where it would run. Default: here
      --workspace <dir>         Default: the same as --cwd
      --home <dir>              Default: yours
      --config <patch file>     Use the command-denylist row of a DSH patch file
      --json`,
    load: () => import('./check.ts'),
  },
  doctor: {
    usage: `doctor              Start the installed gates in your DSH, and check every config file
      --profile <name>          Default: every profile
      --dsh <program>           Default: dsh`,
    load: () => import('./doctor.ts'),
  },
  log: { usage: 'log <file>...       Summarise audit files by rule. Takes --json', load: () => import('./log.ts') },
  rules: { usage: 'rules [--json]      List the built-in rules', load: () => import('./rules.ts') },
  undo: {
    usage: 'undo [<id>|last]    List the safety copies, or restore one. Takes --json and --dsh-home <dir>',
    load: () => import('./undo.ts'),
  },
  validate: {
    usage: 'validate <file>...  Check a DSH patch file or a .dsh/gates.yml',
    load: () => import('./validate.ts'),
  },
}

const USAGE = `Usage:
${Object.values(COMMANDS)
  .map(({ usage }) => `  dsh-gates ${usage}`)
  .join('\n')}
  dsh-gates --version

Exit codes: 0 allow or valid, 1 deny or invalid, 2 misuse, 3 ask`

/** Runs the CLI and returns its exit code. */
export async function main(argv: readonly string[], distribution: Distribution): Promise<number> {
  const [name, ...args] = argv
  const wantsHelp = name === 'help' || argv.includes('--help') || argv.includes('-h')
  if (name === undefined || wantsHelp) {
    console[wantsHelp ? 'log' : 'error'](USAGE)
    return wantsHelp ? 0 : MISUSE
  }
  if (['--version', '-V', '-v', 'version'].includes(name)) {
    console.log(distribution.version)
    return 0
  }
  try {
    const names = Object.keys(COMMANDS)
    if (!names.includes(name)) throw new Error(`unknown command "${name}"; did you mean "${nearest(name, names)}"?`)
    const { run } = await COMMANDS[name]!.load()
    return await run(args, distribution)
  } catch (error) {
    console.error(`dsh-gates: ${oneLine((error as Error).message, 900)}\nSee dsh-gates --help.`)
    return MISUSE
  }
}
