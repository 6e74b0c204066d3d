import { homedir } from 'node:os'
import { isFolder, readScript } from '@dsh-gates/rules-core/facts'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Shell, StartingPoint } from '@dsh-gates/rules-core/shell'

/** Where a command would run. Paths may be in POSIX or Windows spelling, and need not exist. */
export interface Context {
  /** Default: the workspace. A relative one is taken from the workspace. */
  readonly cwd?: string | undefined
  /** Default: `cwd`, or this process's directory. */
  readonly workspace?: string | undefined
  /** Default: this user's. */
  readonly home?: string | undefined
  /** Default: `bash`. */
  readonly shell?: Shell | undefined
  /** Default: `DSH_HOME` in `env`, or `.dsh` in the home directory. */
  readonly dshHome?: string | undefined
  /** The process that must not be killed. */
  readonly hostPid?: number | undefined
  /** Variables that the shell inherits. Any other is unknown until the command sets it. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
}

/** A context with its defaults, and with absolute paths in one spelling. */
export interface Surroundings extends StartingPoint, Pick<Context, 'hostPid'> {
  readonly shell: Shell
  readonly dshHome: string
}

let last: { readonly context: Context; readonly surroundings: Surroundings } | undefined

/** Most calls come from where the last one did. A context with defaults or an `env` may mean something else by now. */
export function surroundingsOf(context: Context): Surroundings {
  if (last && isSame(last.context, context)) return last.surroundings
  const surroundings = resolved(context)
  const isSettled = context.workspace === surroundings.workspace && context.home !== undefined && !context.env
  if (isSettled) last = { context: { ...context }, surroundings }
  return surroundings
}

function isSame(a: Context, b: Context): boolean {
  const hasSameFolders = a.cwd === b.cwd && a.workspace === b.workspace && a.home === b.home && a.dshHome === b.dshHome
  return hasSameFolders && a.shell === b.shell && a.hostPid === b.hostPid && a.env === b.env
}

function resolved(context: Context): Surroundings {
  const { shell = 'bash', hostPid } = context
  if (shell !== 'bash' && shell !== 'pwsh')
    throw new TypeError(`shell must be "bash" or "pwsh", not ${JSON.stringify(shell)}`)
  const workspace = resolvePath(context.workspace ?? context.cwd ?? '.', process.cwd())
  const cwd = context.workspace === undefined ? workspace : resolvePath(context.cwd ?? workspace, workspace)
  const home = resolvePath(context.home ?? homedir(), workspace)
  const dshHome = resolvePath(context.dshHome ?? context.env?.DSH_HOME ?? `${home}/.dsh`, workspace)
  const env = context.dshHome === undefined ? context.env : { ...context.env, DSH_HOME: dshHome }
  return { cwd, workspace, home, shell, dshHome, hostPid, env, readFile: readScript, isFolder }
}
