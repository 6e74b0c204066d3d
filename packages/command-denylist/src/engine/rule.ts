import type { Gap, Invocation, Shell } from '@dsh-gates/rules-core/shell'
import type { Scene } from './context.ts'
import type { Target } from './target.ts'

/** What a rule may ask about the check that it is part of. */
export interface Facts {
  readonly scene: Scene
  /** Whether a path lies in a temp folder, where nothing is worth keeping. */
  isScratch(word: string, call: Invocation): boolean
  isProtected(target: Target): boolean
  /** Whether some rule is about this program. */
  isCovered(program: string): boolean
  /** Fills in the files that text stands for. */
  withContents(text: string): string
}

export interface Rule {
  /** `pack/name`. It never changes, as configs name it. */
  readonly id: string
  readonly action: 'ask' | 'deny'
  /** Completes "`command` …". `{path}` is the target, and `{cause}` the gap's text. */
  readonly reason: string
  /** The safer way. Commands in backticks are tested to pass. */
  readonly instead: string
  /** Patterns, as users write them. */
  readonly commands?: readonly string[]
  /** Narrows `commands`. */
  readonly when?: (call: Invocation, facts: Facts) => boolean
  /** For a rule about files, whichever program changes them. */
  readonly target?: (target: Target, facts: Facts, call: Invocation | undefined) => boolean
  /** `target` also sees the path as written, and not only where its links lead. */
  readonly guardsLinks?: true
  /** For a rule about code that could not be read. */
  readonly gap?: (gap: Gap, facts: Facts) => boolean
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
