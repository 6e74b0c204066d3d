export type Action =
  | 'refused'
  | 'approved'
  | 'rejected'
  | 'cancelled'
  | 'asked'
  | 'confined'
  | 'narrowed'
  | 'queued'
  | 'passed'

/** One line of the audit file. */
interface Decision {
  readonly id: number
  readonly time: string
  readonly gate: string
  readonly action: Action
  /** False if the gate only watched. */
  readonly enforced: boolean
  readonly rule: string
  readonly reason: string
  readonly session: string
  readonly tool: string
  /** The command, path or program. */
  readonly subject: string
}

export interface Entry extends Decision {
  /** The person's session that it belongs to. */
  readonly root: string
  /** Identifies the call, if a pass could let it through. */
  readonly fingerprint: string | undefined
}

const KEPT = 500
export const PASS_MINUTES = 10

/** Recent decisions, and the passes that a person has given for them. Both are bounded. */
export class DecisionLog {
  readonly entries: Entry[] = []
  #passes: { entry: Entry; expires: number }[] = []
  #lastId = 0

  add(decision: Omit<Entry, 'id' | 'time'>): Entry {
    const entry = { id: ++this.#lastId, time: new Date().toISOString(), ...decision }
    if (this.entries.push(entry) > KEPT) this.entries.shift()
    return entry
  }

  grant(entry: Entry): void {
    this.spend(entry)
    this.#passes.push({ entry, expires: Date.now() + PASS_MINUTES * 60_000 })
  }

  /** The open passes of a session's tool. */
  passes(session: string, tool: string): Entry[] {
    if (this.#passes.length === 0) return []
    this.#passes = this.#passes.filter(({ expires }) => Date.now() < expires)
    return this.#passes.map(({ entry }) => entry).filter((entry) => entry.session === session && entry.tool === tool)
  }

  spend(pass: Entry): void {
    const keys = ['session', 'fingerprint', 'gate', 'rule'] as const
    this.#passes = this.#passes.filter(({ entry }) => keys.some((key) => entry[key] !== pass[key]))
  }
}
