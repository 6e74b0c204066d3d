export interface Limits {
  readonly maxConcurrent: number
  readonly maxTotal: number
  readonly maxTokens?: number | undefined
}

export type Limit = keyof Limits

export interface Claim {
  /** A new child counts towards `maxTotal`; one that runs again does not. */
  readonly isNew: boolean
  /** What to do when every slot is taken. */
  readonly whenFull: 'wait' | 'refuse' | 'overbook'
  /** Told how the wait ended, if there was one. */
  decided(refusal: Limit | undefined): void
}

/** The accounts of one tree of subagents. It does no I/O and keeps no time. */
export class Ledger {
  limits: Limits
  #tokens = 0
  readonly #running = new Set<Claim>()
  readonly #waiting = new Set<Claim>()
  /** The claims that count towards `maxTotal`. */
  readonly #charged = new Set<Claim>()

  constructor(limits: Limits) {
    this.limits = limits
  }

  get outOfTokens(): boolean {
    return this.#tokens >= (this.limits.maxTokens ?? Infinity)
  }

  claim(claim: Claim): 'granted' | 'waiting' | Limit {
    if (claim.whenFull !== 'overbook') {
      // Those that wait will be charged first, so a claim that cannot fit behind them is told at once.
      const spent = this.#spent(claim, [...this.#waiting].filter(({ isNew }) => isNew).length)
      if (spent) return spent
      if (this.#running.size >= this.limits.maxConcurrent) {
        if (claim.whenFull === 'refuse') return 'maxConcurrent'
        this.#waiting.add(claim)
        return 'waiting'
      }
    }
    this.#grant(claim)
    return 'granted'
  }

  /** Ends a claim, running or waiting. Ending it twice does nothing. */
  release(claim: Claim, started: boolean): void {
    this.#waiting.delete(claim)
    if (this.#running.delete(claim) && !started) this.#charged.delete(claim)
    this.serve()
  }

  spend(tokens: number): void {
    this.#tokens += tokens
    this.serve()
  }

  /** The user has spoken, or a scheduled task has begun: the budgets start again. */
  reset(): void {
    this.#tokens = 0
    this.#charged.clear()
  }

  /** Settles the waiting claims that can be settled, oldest first. */
  serve(): void {
    for (const claim of this.#waiting) {
      const spent = this.#spent(claim)
      if (!spent && this.#running.size >= this.limits.maxConcurrent) return
      this.#waiting.delete(claim)
      if (!spent) this.#grant(claim)
      claim.decided(spent)
    }
  }

  #spent({ isNew }: Claim, ahead = 0): Limit | undefined {
    if (this.outOfTokens) return 'maxTokens'
    return isNew && this.#charged.size + ahead >= this.limits.maxTotal ? 'maxTotal' : undefined
  }

  #grant(claim: Claim): void {
    this.#running.add(claim)
    if (claim.isNew) this.#charged.add(claim)
  }
}
