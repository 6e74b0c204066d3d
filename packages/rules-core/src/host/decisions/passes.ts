import type { Decision, Retry } from './log.ts'

export const PASS_MINUTES = 10

export type PassScope = 'once' | 'session'

/** A person's leave for a call that a gate stopped. It holds in their session and its subagents. */
export interface Pass {
  readonly decision: Decision & { readonly retry: Retry }
  readonly scope: PassScope
  readonly expires: number | undefined
  /** It was used for a run that the sandbox may have blocked, and is now good only for the retry that asks for wider access. */
  readonly onlyWider?: boolean
}

/** The open passes. They are never saved, so a restart ends them all. */
export class Passes {
  readonly #byId = new Map<number, Pass>()

  grant(decision: Pass['decision'], scope: PassScope): void {
    const expires = scope === 'once' ? Date.now() + PASS_MINUTES * 60_000 : undefined
    this.#byId.set(decision.id, { decision, scope, expires })
  }

  /** For a pass that was spent on a call which did not get its work done. */
  giveBack(pass: Pass): void {
    this.#byId.set(pass.decision.id, pass)
  }

  withdraw(id: number): boolean {
    return this.#byId.delete(id)
  }

  /** Those of one person's session, or all. */
  open(root?: string): Pass[] {
    for (const [id, { expires = Infinity }] of this.#byId) if (expires <= Date.now()) this.#byId.delete(id)
    return [...this.#byId.values()].filter(({ decision }) => root === undefined || decision.root === root)
  }

  get isEmpty(): boolean {
    return this.#byId.size === 0
  }
}
