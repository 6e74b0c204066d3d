/** A call that the sandbox denied, which may be retried with an escalation. */
export interface Lease {
  readonly tool: string
  readonly fingerprint: string
  /** The policy, mode and directory that it was denied under. */
  readonly scope: string
  readonly expires: number
}

/** One session's leases, by fingerprint. */
export class Leases {
  /** Calls whose escalation was turned down in this turn. */
  readonly rejected: Set<string> = new Set()
  /** Moves on whenever the leases end, so that a call which began before cannot earn one. */
  epoch = 0
  /** Earned in this step, and of use only in the next. */
  #earned = new Map<string, Lease>()
  /** Earned in the step before. */
  #open = new Map<string, Lease>()

  /** False if the list is full. It keeps what it has: the model was already told that it may retry those. */
  earn(lease: Lease, limit: number): boolean {
    if (this.#earned.size < limit || this.#earned.has(lease.fingerprint)) this.#earned.set(lease.fingerprint, lease)
    return this.#earned.has(lease.fingerprint)
  }

  get open(): Lease[] {
    return [...this.#open.values()].filter(({ fingerprint }) => !this.rejected.has(fingerprint))
  }

  use(fingerprint: string): void {
    this.#open.delete(fingerprint)
  }

  end(what: 'step-end' | 'turn-end' | 'policy-change'): void {
    this.#open = what === 'step-end' ? this.#earned : new Map()
    this.#earned = new Map()
    if (what !== 'step-end') this.epoch++
    if (what === 'turn-end') this.rejected.clear()
  }
}
