// Recent decisions, one small file each. Creating the file claims its id, so hosts that share a home never share an id.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Mode } from '../../modes.ts'
import { messageOf } from '../../text.ts'
import type { Cause } from '../gate.ts'

/** What can be done about a call, each with its name in Chinese. `watched` is only ever counted. */
export const DEEDS = {
  refused: '拒绝',
  approved: '批准',
  rejected: '被你拒绝',
  cancelled: '取消',
  asked: '询问',
  confined: '留在沙箱内',
  narrowed: '收窄',
  queued: '排队',
  passed: '放行',
  copied: '留存副本',
  failed: '失败',
  watched: '仅观察',
} as const

export type Deed = Exclude<keyof typeof DEEDS, 'watched'>

export interface LoggedFinding extends Cause {
  readonly gate: string
}

/** What a pass needs in order to know the call again, and to lift no more than was shown. */
export interface Retry {
  /** A digest, as are the findings and questions. */
  readonly call: string
  readonly folder: string
  /** Each finding, word for word. */
  readonly findings: readonly string[]
  /** Each finding as a question that may come again, with other files or in another command line. */
  readonly questions: readonly string[]
  /** The pass takes the call to DSH's prompt for this mode. */
  readonly widen?: Mode | undefined
}

export interface Decision {
  readonly id: number
  readonly time: string
  readonly action: Deed
  /** False if the gates only watched. */
  readonly enforced: boolean
  readonly session: string
  /** The person's session that it belongs to. */
  readonly root: string
  readonly workspace: string
  readonly tool: string
  /** The command, path or program. */
  readonly subject: string
  /** Worst first. */
  readonly findings: readonly LoggedFinding[]
  readonly retry?: Retry | undefined
  readonly copy?: { readonly id: string; readonly own: boolean } | undefined
}

const KEPT = 1000
const FORMAT = 1

export class DecisionLog {
  /** Why the last decision could not be saved. */
  problem: string | undefined
  readonly #folder: string
  readonly #known = new Map<number, Decision>()
  #lastId = 0

  constructor(folder: string) {
    this.#folder = folder
  }

  add(facts: Omit<Decision, 'id' | 'time'>): Decision {
    const unnumbered = { time: new Date().toISOString(), ...facts }
    try {
      this.#save(JSON.stringify({ format: FORMAT, ...unnumbered }))
      this.problem = undefined
    } catch (error) {
      this.problem = messageOf(error)
      // With no file to claim an id, the clock gives one that no earlier run can have shown.
      this.#lastId = Math.max(this.#lastId + 1, Date.now())
    }
    const decision = { id: this.#lastId, ...unnumbered }
    this.#remember(decision)
    return decision
  }

  get(id: number): Decision | undefined {
    if (this.#known.has(id)) return this.#known.get(id)
    try {
      const { format, ...saved } = JSON.parse(readFileSync(this.#fileOf(id), 'utf8')) as Decision & { format: number }
      return format === FORMAT ? this.#remember({ ...saved, id }) : undefined
    } catch {
      return undefined // It is gone, or a crash left it half written.
    }
  }

  /** Newest first, with those of earlier runs and of other hosts. */
  all(): Decision[] {
    const ids = [...new Set([...this.#savedIds(), ...this.#known.keys()])].sort((a, b) => b - a)
    return ids.slice(0, KEPT).flatMap((id) => this.get(id) ?? [])
  }

  #save(text: string): void {
    // The oldest files go first, so while our last one is there, no later id can have been used and freed.
    let isCurrent = existsSync(this.#fileOf(this.#lastId))
    for (;;) {
      if (!isCurrent) this.#catchUp()
      try {
        writeFileSync(this.#fileOf(++this.#lastId), text, { flag: 'wx', mode: 0o600 })
        return rmSync(this.#fileOf(this.#lastId - KEPT), { force: true })
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
        isCurrent = false
      }
    }
  }

  #catchUp(): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    const ids = this.#savedIds().sort((a, b) => b - a)
    this.#lastId = Math.max(this.#lastId, ids[0] ?? 0)
    for (const id of ids.slice(KEPT)) rmSync(this.#fileOf(id), { force: true })
  }

  #savedIds(): number[] {
    try {
      return readdirSync(this.#folder).flatMap((name) => (/^\d+\.json$/.test(name) ? parseInt(name) : []))
    } catch {
      return []
    }
  }

  #fileOf(id: number): string {
    return join(this.#folder, `${id}.json`)
  }

  #remember(decision: Decision): Decision {
    this.#known.set(decision.id, decision)
    if (this.#known.size > KEPT) this.#known.delete(Math.min(...this.#known.keys()))
    return decision
  }
}
