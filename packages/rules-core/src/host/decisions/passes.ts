import type { Decision, Retry } from './log.ts'

export const PASS_MINUTES = 10

export type PassScope = 'once' | 'session'

/** A person's leave for a call that a gate stopped. It holds in their session and its subagents. */
export interface Pass {
  readonly decision: Decision & { readonly retry: Retry }
  readonly scope: PassScope
  readonly expires: number
  /** It was used for a run that the sandbox may have blocked, and is now good only for the retry that asks for wider access. */
  readonly onlyWider?: boolean
}

/** The passes, by the id of their decision. They are never saved, so a restart ends them all. */
export class Passes extends Map<number, Pass> {
  add(pass: Pass): void {
    this.set(pass.decision.id, pass)
  }

  /** Those of one person's session, or all. */
  open(root?: string): Pass[] {
    for (const [id, { expires }] of this) if (expires <= Date.now()) this.delete(id)
    return [...this.values()].filter(({ decision }) => root === undefined || decision.root === root)
  }
}
