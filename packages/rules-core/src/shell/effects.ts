// What a call does, as plain data that is the same for every shell, language and file tool.
import type { Gap, Invocation } from './types.ts'

/** One path or many. `mayTouch` answers whether a given file is among them. */
export interface PathSet {
  /**
   * - `exact`: the one path.
   * - `glob`: every path that matches.
   * - `some`: only some of those that match, picked by a filter or by a generated name.
   * - `below`: anything in `folder`, or all of it, since a part of the path is not known and may be empty.
   * - `unknown`: not even the start of the path is known.
   */
  readonly kind: 'exact' | 'glob' | 'some' | 'below' | 'unknown'
  /**
   * Absolute, with forward slashes. Unless it is exact it is a glob, with `**` for text that is not known.
   * In a `glob` without `**`, a wildcard leaves out dotfiles, as in a shell.
   */
  readonly path: string
  /** The plain folder that holds them all. Empty if it is not known. */
  readonly folder: string
  /** Absent on this computer. Elsewhere, a path may start at `~` or at `.`, the folder that the program runs in. */
  readonly machine?: 'remote' | 'container'
  /** The path with its `..` or final slash still there. Both change where a link leads. */
  readonly asWritten?: string
}

interface Caused {
  /** The program that does it. Absent for a file tool, and for a `run_code` program's own statements. */
  readonly origin: Invocation | undefined
  /** The script on disk that it was read from. */
  readonly script: string | undefined
}

/** `edit` keeps most of a file, and `chmod` is any change of owner or permissions. */
export type FileOperation = 'read' | 'edit' | 'append' | 'overwrite' | 'delete' | 'chmod' | 'move' | 'copy' | 'link'

/** A move, copy or link comes after an `overwrite` of each place where it may land, or an `append` if it replaces nothing. */
export interface FileEffect extends Caused {
  readonly kind: 'file'
  readonly op: FileOperation
  /** For a move, copy or link, the source. */
  readonly paths: PathSet
  /** It takes a folder with all that is in it. */
  readonly recursive: boolean
  /** Where a move, copy or link lands. Absent for a move to the trash or into an archive. */
  readonly to?: PathSet | undefined
  /** Where it lands instead, if `to` is a folder that exists. */
  readonly orInside?: PathSet | undefined
  /** For an overwrite or a mirror's delete, the source. A copied folder replaces only the files that it has too. */
  readonly from?: PathSet | undefined
  /** For a read: what it reads is printed, and so reaches the conversation. */
  readonly shown?: boolean | undefined
  /** The shell does it, for a `>` or `>>`, before the program starts. */
  readonly redirect?: true | undefined
  /** The same command reads the file, and so finds it empty. */
  readonly emptiesInput?: true | undefined
  /** For an edit: it may leave little of the file, as when `sed -i` drops lines or a program writes the file anew. */
  readonly thins?: boolean | undefined
  /** For an overwrite: the new text is made from the old. */
  readonly reworks?: boolean | undefined
  /** Names that are left out, as rsync's `--exclude` takes them. */
  readonly except?: readonly string[] | undefined
}

/**
 * A routine step that may write over something, though its text does not say what or whether. That is a reason to keep
 * a copy, and none to stop it.
 */
export interface MayReplaceEffect extends Caused {
  readonly kind: 'may-replace'
  /**
   * - `file`: the files in `paths`.
   * - `tree`: anything at or below them.
   * - `edits`: the uncommitted edits of the repository that they are in.
   */
  readonly what: 'file' | 'tree' | 'edits'
  readonly paths: PathSet
}

/** Refs and pathspecs are as git would take them in `repository`, with `*` for each part that is not known. */
export type GitOperation =
  /** Moves the current branch. Only `hard` discards edits. */
  | { readonly op: 'reset'; readonly mode: 'hard' | 'keep' | 'merge' | 'mixed' | 'soft'; readonly target: string }
  /** Writes over files from `source`, or else from the index. With `staged`, staged edits go too. */
  | { readonly op: 'discard'; readonly pathspecs: Names; readonly source?: string; readonly staged: boolean }
  /** `git checkout` without `--`. If the first name is a ref, the rest are files to discard. Otherwise all are. */
  | { readonly op: 'checkout'; readonly names: Names }
  /** Brings in a commit's files, which replace ignored files of the same name. Unless it `merges`, HEAD moves there. */
  | { readonly op: 'switch'; readonly target: string; readonly merges: boolean }
  /** Deletes untracked files. `nested` takes repositories inside this one too. */
  | {
      readonly op: 'clean'
      readonly pathspecs: Names
      readonly folders: boolean
      readonly ignored: 'kept' | 'too' | 'only'
      readonly nested: boolean
      readonly excludes: Names
    }
  /** `git rm`. Without `force`, git refuses to remove an edited file. */
  | { readonly op: 'remove'; readonly pathspecs: Names; readonly force: boolean }
  /** Discards the edits in submodules. `deinit` empties their folders. */
  | { readonly op: 'reset-submodules'; readonly pathspecs: Names; readonly deinit: boolean }
  /** `refs` are full names, such as `refs/heads/fix`. Without `force`, git keeps a branch that is not merged. */
  | { readonly op: 'delete-refs'; readonly refs: Names; readonly force: boolean }
  /** Points a ref at `target`, whether or not it exists. A rebase `replays` some of its commits there. */
  | { readonly op: 'move-ref'; readonly ref: string; readonly target: string; readonly replays?: true }
  /** `stash` is `all`, or a name such as `stash@{0}`. */
  | { readonly op: 'drop-stash'; readonly stash: string }
  /** Without `force`, git refuses if it has edits or untracked files. Its ignored files go either way. */
  | { readonly op: 'remove-worktree'; readonly worktree: PathSet; readonly force: boolean }
  /** Rewrites every commit, or removes what could recover lost ones. */
  | { readonly op: 'erase-history' }
  | { readonly op: 'push'; readonly force: boolean; readonly deletes: boolean; readonly refspecs: Names }
  /** These three save work. For `stash`, `untracked` is `-u` or `-a`, and `ignored` is `-a`. */
  | { readonly op: 'stash'; readonly pathspecs: Names; readonly untracked: boolean; readonly ignored: boolean }
  | { readonly op: 'add'; readonly pathspecs: Names; readonly untracked: boolean; readonly ignored: boolean }
  | { readonly op: 'commit'; readonly pathspecs: Names; readonly all: boolean }

type Names = readonly string[]

export type GitEffect = Caused &
  GitOperation & {
    readonly kind: 'git'
    /** The folder that git runs in, which may lie below the repository's top. */
    readonly repository: PathSet
    /** Where the history is, if the command names it apart from the files. */
    readonly gitDir?: PathSet
  }

/** A run of git, as git itself takes its arguments. `*` stands for each part that is not known. */
export interface GitCommand {
  /** The subcommand, such as `commit`. A stash has its verb too, as in `stash push` and `stash pop`. */
  readonly name: string
  /** Each option by itself, such as `-a` and `-m` for `-am`, with its value or an empty one. */
  readonly options: Readonly<Record<string, string>>
  /** The other words before any `--`, and those after it. */
  readonly operands: Names
  readonly paths: Names
  /** The folder that it works in. */
  readonly folder: string
}

/** A program starts. In `args`, `…` stands for text that is not known. */
export interface RunEffect extends Caused {
  readonly kind: 'run'
  readonly origin: Invocation
  readonly program: string
  readonly args: Names
  /** It only prints its help, or what it would do. */
  readonly dryRun: boolean
  /** What it prints reaches the conversation. */
  readonly shown: boolean
  /** Set for git, unless it is a dry run. What can lose work is a `git` effect too. */
  readonly git: GitCommand | undefined
}

/** Statements for a database. For MongoDB's shell they are JavaScript. */
export interface SqlEffect extends Caused {
  readonly kind: 'sql'
  readonly text: string
  /** The database's file, or `memory`. Absent for a server. */
  readonly database?: PathSet | 'memory'
  /** A program gives it to a database driver, and not to a client such as `psql`. */
  readonly inProgram: boolean
}

/** Files are sent to another machine. */
export interface UploadEffect extends Caused {
  readonly kind: 'upload'
  readonly paths: PathSet
  readonly recursive: boolean
  /** A host's name, or a bucket's. `…` stands for text that is not known. */
  readonly host: string
}

/** An HTTP request. `…` stands for text that is not known. */
export interface RequestEffect extends Caused {
  readonly kind: 'request'
  /** In upper case. */
  readonly method: string
  readonly host: string
  readonly url: string
  readonly body: string
}

/** A process is killed or signalled. `pid` is `…` if it is not known. */
export interface SignalEffect extends Caused {
  readonly kind: 'signal'
  readonly pid: string
  /** The process's name, where it was found by that. DSH's own is `dsh`, and an empty one is every process. */
  readonly name: string | undefined
}

/** Code that would run but could not be read. These come last. */
export interface UnreadableEffect extends Caused {
  readonly kind: 'unreadable'
  readonly why: Gap['kind']
  readonly text: string
}

export type Effect =
  | RunEffect
  | FileEffect
  | MayReplaceEffect
  | GitEffect
  | SqlEffect
  | UploadEffect
  | RequestEffect
  | SignalEffect
  | UnreadableEffect
