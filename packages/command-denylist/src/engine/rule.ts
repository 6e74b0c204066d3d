import type { Stop, Words } from '@dsh-gates/rules-core'
import type {
  Effect,
  FileEffect,
  GitEffect,
  Invocation,
  PathSet,
  RequestEffect,
  RunEffect,
  Shell,
  SignalEffect,
  SqlEffect,
  UnreadableEffect,
  UploadEffect,
} from '@dsh-gates/rules-core/shell'
import type { Surroundings } from './context.ts'
import type { Reach } from './secrets.ts'
import type { Target } from './target.ts'

/** What a rule may ask about the check that it is part of. */
export interface Check {
  readonly surroundings: Surroundings
  /** Whether the paths lie in a temp folder, where nothing is worth keeping. */
  isScratch(paths: PathSet): boolean
  isListedSecret(reach: Reach): boolean
  /** Where a move would land. */
  landingOf(move: FileEffect): Target | undefined
  /** Whether some pattern is about this program. */
  isCovered(program: string): boolean
}

/** Whether the rule objects. Text is an objection too, and fills the gap in `would`. */
export type Test<Kind extends Effect> = (effect: Kind, check: Check) => boolean | string | undefined

/** A rule has a test for each kind of effect that it is about. */
export interface Rule {
  /** `pack/name`. It never changes, as configs name it. */
  readonly id: string
  readonly action: 'ask' | 'deny'
  /** Completes "This would …" and "这会…". `{path}` is the target, and `{cause}` why reading stopped. */
  readonly would: Words
  /** The safer way, for the model. Following it must lose nothing. Commands in backticks are tested to pass. */
  readonly instead: string
  /** Its whole concern is lost work on this computer, so a look at what is really there can overrule it. */
  readonly localWork?: true
  /** It judges what a look finds and not the text, so its examples hold only in a project with uncommitted work. */
  readonly looks?: true
  /** Patterns of programs that run, as users write them. */
  readonly commands?: readonly string[]
  /** Narrows `commands`. */
  readonly when?: (call: Invocation, check: Check, effect: RunEffect) => boolean
  /** For files that change, whichever program changes them. */
  readonly target?: (target: Target, check: Check) => boolean
  /** `target` also sees the path as written, and not only where its links lead. */
  readonly guardsLinks?: true
  readonly read?: Test<FileEffect>
  readonly git?: Test<GitEffect>
  readonly signal?: Test<SignalEffect>
  readonly sql?: Test<SqlEffect>
  readonly upload?: Test<UploadEffect>
  readonly request?: Test<RequestEffect>
  readonly unreadable?: Test<UnreadableEffect>
  /** The shell of the examples. Default: bash. */
  readonly shell?: Shell
  readonly match: readonly string[]
  readonly notMatch: readonly string[]
}

export interface Pack {
  readonly id: string
  readonly about: string
  readonly rules: readonly Rule[]
}

export interface Finding extends Stop {
  /** Absent if it is about the call as a whole. */
  readonly effect?: Effect | undefined
  readonly localWork?: true | undefined
  /** Set on a `protect` finding that holds only if git would really change a file or folder for which this is true. */
  readonly protects?: ((path: string) => boolean) | undefined
}
