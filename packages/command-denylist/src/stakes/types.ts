import type { Effect } from '@dsh-gates/rules-core/shell'
import type { Revival } from '../undo/store.ts'

/** The agent in this turn, the agent earlier in the session, or anyone else. */
export type Author = 'turn' | 'session' | 'other'

/**
 * - `history`: part of a repository that has commits which no remote has.
 * - `unanswered`: git did not say.
 * - `plain`: there is no repository, or git was not asked.
 */
export type FileState = 'edited' | 'untracked' | 'ignored' | 'history' | 'unanswered' | 'plain'

/** A file, link or empty folder that git cannot bring back. */
export interface Unsaved {
  readonly path: string
  readonly type: 'file' | 'link' | 'folder'
  readonly size: number
  readonly state: FileState
  /** It is staged, but in no commit. */
  readonly isNew: boolean
  readonly author: Author
  /** It looks like a log, a temp file or the output of a build. */
  readonly output: boolean
  /** An earlier step of the same call would put its content somewhere else. That step may fail. */
  readonly savedEarlier?: boolean
}

/** Commits, a stash or a staged version that nothing would lead to any more. */
export interface Dropped extends Revival {
  readonly own: boolean
  readonly savedEarlier: boolean
}

/** Work that is probably safe is copied all the same, but nobody is asked. */
export const asPrecaution = <Work extends Unsaved | Dropped>(work: Work): Work => ({ ...work, savedEarlier: true })

/** What one effect would destroy. */
export interface Loss {
  readonly effect: Effect
  readonly files: readonly Unsaved[]
  readonly dropped: readonly Dropped[]
  /** `some`: only some of the files would go. `any`: its path is not known, and they are merely nearby. */
  readonly reach: 'all' | 'some' | 'any'
  /** Folders that it deletes and in which git keeps files, which a copy leaves to git. */
  readonly inGit?: readonly { readonly top: string; readonly path: string }[] | undefined
  /** It is in a temp folder. */
  readonly scratch: boolean
}

/** What was found by looking. */
export interface Stakes {
  readonly losses: readonly Loss[]
  /** The effects of which everything is known. For the others, the verdict on their text stands. */
  readonly seen: ReadonlySet<Effect>
  /** There are more files than can be listed or copied. */
  readonly tooMany: boolean
}
