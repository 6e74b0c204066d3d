import type { Effect } from './effects.ts'

export type Shell = 'bash' | 'pwsh'
export type Dialect = Shell | 'cmd'
export type ProgramLanguage = 'python' | 'javascript' | 'ruby' | 'perl' | 'php' | 'awk'
export type Language = Dialect | ProgramLanguage

/** Where a command starts. Paths are absolute, in POSIX or Windows spelling, and need not exist. */
export interface StartingPoint {
  readonly cwd: string
  readonly workspace: string
  readonly home: string
  /** Variables that the shell inherits. Any other variable is unknown until the command sets it. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /** The text of a script that the command runs. Without it, only scripts that the command writes are followed. */
  readonly readFile?: ((path: string) => string | undefined) | undefined
  /** Asked only when something follows a `cd` that may fail. Without it, every folder is taken to be there. */
  readonly isFolder?: ((path: string) => boolean) | undefined
}

/** Somewhere other than this computer. A `disposable` container keeps nothing but its mounts. */
export interface Machine {
  readonly kind: 'remote' | 'container' | 'disposable'
  /** `from` is a local path, or undefined for a named volume. */
  readonly mounts?: readonly { readonly from: string | undefined; readonly to: string }[]
}

export interface Redirect {
  readonly path: string
  readonly append: boolean
}

/**
 * What `…` stands for: one ordinary `name` such as a timestamp, any `text` at all, or `every-id` of the running
 * processes or containers, as from `docker ps -aq`.
 */
export type Unknown = 'name' | 'text' | 'every-id'

/** One program that would run. `…` stands for text that is not known; inside the reader, a mark of `marks.ts` does. */
export interface Invocation {
  /** Lower case, without folder, `.exe` or alias. Empty for redirects that have no program of their own. */
  readonly program: string
  readonly args: readonly string[]
  readonly cwd: string
  readonly input: string | undefined
  /** Files that its output goes to. */
  readonly redirects: readonly Redirect[]
  readonly dialect: Dialect
  /** The shell does not wait for it, as after `&`. */
  readonly background: boolean
  /** The wrapper, shell or script that starts it. */
  readonly parent: Invocation | undefined
  readonly machine: Machine | undefined
  /** The file on disk that it was read from. */
  readonly script: string | undefined
  /** What is not known of each argument and of the input. It tells such a `…` from one that was typed. */
  readonly unknown?:
    | { readonly args: readonly (Unknown | undefined)[]; readonly input: Unknown | undefined }
    | undefined
}

/** Code that would run but could not be read. */
export interface Gap {
  /** `text` is the rest of the code for `unparsed`, the cause for `limit`, and the function's name for `self-forking`. */
  readonly kind: 'unparsed' | 'download' | 'limit' | 'self-forking'
  readonly text: string
  readonly parent: Invocation | undefined
}

export interface Reading {
  /** What it would do, in order. */
  readonly effects: readonly Effect[]
  readonly invocations: readonly Invocation[]
  readonly gaps: readonly Gap[]
}
