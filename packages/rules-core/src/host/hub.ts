import { messageOf, oneLine } from '../text.ts'
import type { ConfigState } from './config/problem.ts'
import type { DshContext, DshSession, Fiber } from './dsh/types.ts'
import type { Gate, Seam, Session, SessionEvent } from './gate.ts'
import { appendAudit } from './decisions/audit.ts'
import { DecisionLog, type Action, type Entry } from './decisions/log.ts'
import { forLog } from './decisions/mask.ts'

export interface Mounted {
  readonly name: string
  readonly gate: Gate
  readonly enforce: boolean
  readonly auditFile: string | undefined
  /** Undefined if the config was bad, and the gate refuses everything. */
  readonly settings: object | undefined
  readonly config?: ConfigState
  readonly warnings: Set<string>
  /** Outlives a live edit of the config. */
  readonly lasting: { readonly counts: Map<Action, number>; kept?: unknown }
}

/** What a decision is about. */
export interface Topic {
  readonly session: Session
  readonly tool: string
  readonly subject: string
  /** Set if a pass could let the call through. */
  readonly fingerprint?: string | undefined
}

/** A part of the hub that listens to DSH. It runs while a gate wants it and its services are there. */
export interface Feature {
  readonly services: string[]
  wanted(mounted: Mounted): boolean
  install(ctx: DshContext, hub: Hub): void
}

/** What all the gates in one host share, whichever copy of this package each was built with. */
export class Hub {
  gates: readonly Mounted[] = []
  readonly root: DshContext
  readonly log: DecisionLog = new DecisionLog()
  readonly sessions: WeakMap<DshSession, Session> = new WeakMap()
  /** The seams that are in place. */
  readonly seams: Set<Seam | 'guard'> = new Set()
  /** Called after the set of gates has changed. */
  readonly watchers: Set<() => void> = new Set()
  /** Whether each admitted call keeps its escalation fields, by its token. */
  readonly keepsEscalation: WeakMap<symbol, boolean> = new WeakMap()
  /** Lines that a session's model has yet to be told. */
  readonly notices: WeakMap<Session, Set<string>> = new WeakMap()
  readonly #features: Map<Feature, Fiber | undefined>

  constructor(root: DshContext, features: readonly Feature[]) {
    this.root = root
    this.#features = new Map(features.map((feature) => [feature, undefined]))
  }

  /** Replaces any gate of the same name in one move, so that no call falls between the two. */
  mount(mounted: Mounted): Promise<unknown> {
    const others = this.gates.filter(({ name }) => name !== mounted.name)
    return this.#update([...others, mounted].sort((a, b) => (a.name < b.name ? -1 : 1)))
  }

  async unmount(mounted: Mounted): Promise<void> {
    if (!this.gates.includes(mounted)) return
    await this.#update(this.gates.filter((other) => other !== mounted))
  }

  #update(gates: readonly Mounted[]): Promise<unknown> {
    this.gates = gates
    const changes: unknown[] = []
    for (const [feature, fiber] of this.#features) {
      const wanted = gates.some((mounted) => feature.wanted(mounted))
      if (wanted === (fiber !== undefined)) continue
      const started = wanted ? this.root.inject(feature.services, (ctx) => feature.install(ctx, this)) : undefined
      this.#features.set(feature, started)
      changes.push(started ?? fiber?.dispose())
    }
    for (const watcher of this.watchers) watcher()
    return Promise.all(changes)
  }

  /** Runs `watcher` now and after each change of gates, until `ctx` stops. */
  watch(ctx: DshContext, watcher: () => void): void {
    ctx.effect(() => {
      this.watchers.add(watcher)
      return () => this.watchers.delete(watcher)
    })
    watcher()
  }

  provide(ctx: DshContext, seam: Seam | 'guard'): void {
    ctx.effect(() => {
      this.seams.add(seam)
      return () => this.seams.delete(seam)
    })
  }

  /** Calls a hook that has no call to refuse. If it throws, that is reported and `fallback` stands in. */
  safely<T>(mounted: Mounted, hook: () => T, fallback: T): T {
    try {
      return hook()
    } catch (error) {
      this.warn(mounted, `internal error: ${messageOf(error)}`)
      return fallback
    }
  }

  tell(session: Session, event: SessionEvent): void {
    for (const mounted of this.gates) this.safely(mounted, () => mounted.gate.observe?.(session, event), undefined)
  }

  takeNotices(session: Session): string[] {
    const notices = [...(this.notices.get(session) ?? [])]
    this.notices.delete(session)
    return notices
  }

  warn({ name, warnings }: Pick<Mounted, 'name' | 'warnings'>, message: string): void {
    if (warnings.has(message) || warnings.size >= 50) return
    warnings.add(message)
    // DSH's own logger prints nothing in a headless run.
    process.stderr.write(`${name}: ${oneLine(message)}\n`)
  }

  record(mounted: Mounted, action: Action, why: { rule: string; reason: string }, topic: Topic): Entry {
    const entry = this.log.add({
      gate: mounted.name,
      action,
      enforced: mounted.enforce,
      rule: why.rule,
      reason: forLog(why.reason),
      session: topic.session.id,
      tool: oneLine(topic.tool, 100),
      subject: forLog(topic.subject),
      root: topic.session.root.id,
      fingerprint: mounted.enforce ? topic.fingerprint : undefined,
    })
    const { counts } = mounted.lasting
    counts.set(action, (counts.get(action) ?? 0) + 1)
    try {
      const { root: _root, fingerprint: _fingerprint, ...line } = entry
      if (mounted.auditFile) appendAudit(mounted.auditFile, { ...line, workspace: topic.session.workspace })
    } catch (error) {
      this.warn(mounted, `cannot write the audit file: ${messageOf(error)}`)
    }
    return entry
  }
}
