import type Schema from '@deepseek-ai/schemastery'
import type { ConfigError } from '../config.ts'
import { messageOf, oneLine, type Words } from '../text.ts'
import { appendAudit } from './decisions/audit.ts'
import type { Decision, DecisionLog, Deed, LoggedFinding, Retry } from './decisions/log.ts'
import { forLog } from '../mask.ts'
import { Passes } from './decisions/passes.ts'
import { unproxied, type DshContext, type DshEvent, type DshSession, type Fiber } from './dsh/types.ts'
import type { Cause, Gate, Seam, Session, SessionEvent } from './gate.ts'

/** A gate in force. One that was built with an older `rules-core` has none of the optional members. */
export interface Mounted {
  readonly name: string
  readonly gate: Gate
  readonly enforce: boolean
  readonly auditFile: string | undefined
  /** Undefined if the config was bad, and the gate refuses everything. */
  readonly settings: object | undefined
  /** The config in force, as its row has it: with no defaults, and with `!!js` not worked out. */
  readonly written?: unknown
  /** Why the newest config was not taken. */
  readonly rejected?: Pick<ConfigError, 'path' | 'display'>
  readonly warnings: Set<string>
  readonly schema?: Schema
  /** Throws a ConfigError for config that the gate would not take. */
  readonly validate?: (config: unknown) => void
  /** Outlives a live edit of the config. */
  readonly lasting: { readonly counts: Map<string, number>; values?: Map<string | number, unknown> }
}

/** What a decision is about. */
export interface Topic {
  readonly session: Session
  readonly tool: string
  readonly subject: string
  /** Set if a pass could let the call through. */
  readonly retry?: Retry | undefined
  readonly copy?: { readonly id: string; readonly own: boolean } | undefined
  /** The gates only watched, or the rule is on trial. */
  readonly watched?: boolean | undefined
}

export type GateCause = Cause & { readonly mounted: Mounted }

/** A part of the hub that listens to DSH. It runs while a gate wants it and its services are there. */
export interface Feature {
  readonly services: string[]
  wanted(mounted: Mounted): boolean
  install(ctx: DshContext, hub: Hub): void
}

/** What all the gates in one host share, whichever copy of this package each was built with. */
export class Hub {
  /** Raised with every change of the host that gates could notice. The newest hub in a process serves them all. */
  static readonly version: number = 2
  readonly version: number = Hub.version
  /** Set while an older hub is stopping. */
  clearToStart: Promise<unknown> | undefined
  gates: readonly Mounted[] = []
  readonly root: DshContext
  /** A quick `root.get`, for questions to a service. Cordis builds a stack trace each time that a context's method is read. */
  readonly service: DshContext['get']
  readonly started: string = new Date().toISOString()
  readonly log: DecisionLog
  readonly passes: Passes = new Passes()
  readonly sessions: WeakMap<DshSession, Session> = new WeakMap()
  /** The seams that are in place. */
  readonly seams: Set<Seam | 'guard'> = new Set()
  /** Called after the set of gates has changed. */
  readonly watchers: Set<() => void> = new Set()
  /** Called with every event of every session. They share one listener, since cordis is slow to call each. */
  readonly followers: Set<(session: DshSession, event: DshEvent) => void> = new Set()
  /** Called after anything that a person might be looking at has changed. */
  readonly listeners: Set<() => void> = new Set()
  /** The ids of the messages that the gates sent in a person's name, until DSH has logged them. */
  readonly ownMessages: Set<unknown> = new Set()
  /** Leaves a line for the person. The feature that can show it in the chat replaces this. */
  tellPerson: (session: Session, words: Words, when?: 'at-once') => void = () => {}
  /** Lines that a session's model has yet to be told. */
  readonly notices: WeakMap<Session, Set<string>> = new WeakMap()
  readonly #features: Map<Feature, Fiber | undefined>

  constructor(root: DshContext, features: readonly Feature[], log: DecisionLog) {
    this.root = root
    const get = root.get.bind(root)
    this.service = (name) => unproxied(get(name))
    this.log = log
    this.#features = new Map(features.map((feature) => [feature, undefined]))
  }

  named(name: string | undefined): Mounted | undefined {
    return this.gates.find((mounted) => mounted.name === name)
  }

  /** Replaces any gate of the same name in one move, so that no call falls between the two. */
  async mount(mounted: Mounted): Promise<unknown> {
    if (this.clearToStart) await this.clearToStart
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
    this.changed()
    return Promise.all(changes)
  }

  changed(): void {
    for (const listener of this.listeners) listener()
  }

  /** Runs `watcher` now and after each change of gates, until `ctx` stops. */
  watch(ctx: DshContext, watcher: () => void): void {
    addWhileRunning(ctx, this.watchers, watcher)
    watcher()
  }

  follow(ctx: DshContext, follower: (session: DshSession, event: DshEvent) => void): void {
    addWhileRunning(ctx, this.followers, follower)
  }

  provide(ctx: DshContext, seam: Seam | 'guard'): void {
    addWhileRunning(ctx, this.seams, seam)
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

  /** The model reads this with its next result or message. */
  tellModel(session: Session, line: string): void {
    this.notices.set(session, new Set(this.notices.get(session)).add(line))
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

  record(mounted: Mounted, action: Deed, cause: Cause, topic: Topic): Decision {
    return this.recordAll([{ ...cause, mounted }], action, { watched: !mounted.enforce, ...topic })
  }

  /** Logs one decision with all its findings. */
  recordAll(causes: readonly GateCause[], action: Deed, { session, watched, ...topic }: Topic): Decision {
    const findings = causes.map(toLogged)
    const about = {
      action,
      enforced: !watched,
      session: session.id,
      tool: oneLine(topic.tool, 100),
      subject: forLog(topic.subject),
      workspace: session.workspace,
    }
    const decision = this.log.add({ ...about, root: session.root.id, findings, retry: topic.retry, copy: topic.copy })
    const { id, time } = decision
    for (const [index, { mounted }] of causes.entries()) {
      const { gate, rule, reason } = findings[index]!
      try {
        if (mounted.auditFile)
          appendAudit(mounted.auditFile, { id, time, gate, rule, reason, ...about, ref: topic.copy?.id })
      } catch (error) {
        this.warn(mounted, `cannot write the audit file: ${messageOf(error)}`)
      }
    }
    for (const mounted of new Set(causes.map((cause) => cause.mounted))) {
      const kind = watched ? 'watched' : action
      mounted.lasting.counts.set(kind, (mounted.lasting.counts.get(kind) ?? 0) + 1)
      if (this.log.problem) this.warn(mounted, `the log is kept only until DSH stops: ${this.log.problem}`)
    }
    this.changed()
    return decision
  }
}

function addWhileRunning<T>(ctx: DshContext, set: Set<T>, item: T): void {
  ctx.effect(() => {
    set.add(item)
    return () => set.delete(item)
  })
}

function toLogged({ mounted, rule, reason, display, exemption }: GateCause): LoggedFinding {
  return {
    gate: mounted.name,
    rule: oneLine(rule, 100),
    reason: forLog(reason),
    display: display && { en: forLog(display.en), zh: forLog(display.zh) },
    // Masked or cut, the line would allow something else.
    exemption: exemption && forLog(exemption) === exemption ? exemption : undefined,
  }
}
