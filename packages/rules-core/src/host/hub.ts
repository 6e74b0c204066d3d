import { randomUUID } from 'node:crypto'
import { EventEmitter } from 'node:events'
import type { ConfigError } from '../config.ts'
import { messageOf, oneLine } from '../text.ts'
import { appendAudit } from './decisions/audit.ts'
import type { Decision, DecisionLog, Deed, LoggedFinding, Retry } from './decisions/log.ts'
import { forLog } from '../mask.ts'
import { Passes } from './decisions/passes.ts'
import { unproxied, type DshContext, type DshEvent, type DshSession, type Fiber } from './dsh/types.ts'
import type { Cause, Gate, Seam, Session, SessionEvent } from './gate.ts'
import type { GatePlugin } from './mount.ts'
import type { LiveSession } from './sessions.ts'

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
  readonly plugin?: GatePlugin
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
}

export type GateCause = Cause & { readonly mounted: Mounted; readonly trial?: boolean | undefined }

/** Its gate only watches, or its rule is on trial. */
export const isWatched = ({ mounted, trial }: GateCause): boolean => !mounted.enforce || trial === true

interface Events {
  /** The set of gates has changed. */
  gates: []
  /** Something that a person might be looking at has changed. */
  change: []
  /** Every event of every session. Cordis is slow to call a listener, so the features share one. */
  session: [DshSession, DshEvent]
}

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
  readonly sessions: WeakMap<DshSession, LiveSession> = new WeakMap()
  /** The seams that are in place. */
  readonly seams: Set<Seam | 'guard'> = new Set()
  readonly events: EventEmitter<Events> = new EventEmitter<Events>().setMaxListeners(0)
  /** Differs after each `change`, and after a restart. */
  revision: string = randomUUID()
  /** The ids of the messages that the gates sent in a person's name, until DSH has logged them. */
  readonly ownMessages: Set<unknown> = new Set()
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
    this.events.emit('gates')
    this.changed()
    return Promise.all(changes)
  }

  changed(): void {
    this.revision = randomUUID()
    this.events.emit('change')
  }

  /** Listens until `ctx` stops. */
  on(ctx: DshContext, name: keyof Events, listener: (...args: Events['session']) => void): void {
    const contained = (...args: Events['session']) => this.safely(this.gates[0], () => listener(...args), undefined)
    ctx.effect(() => {
      this.events.on(name, contained)
      return () => this.events.off(name, contained)
    })
  }

  provide(ctx: DshContext, seam: Seam | 'guard'): void {
    this.seams.add(seam)
    ctx.effect(() => () => this.seams.delete(seam))
  }

  /** Calls a hook that has no call to refuse. If it throws, that is reported and `fallback` stands in. */
  safely<T>(mounted: Mounted | undefined, hook: () => T, fallback: T): T {
    try {
      return hook()
    } catch (error) {
      if (mounted) this.warn(mounted, `internal error: ${messageOf(error)}`)
      return fallback
    }
  }

  tell(session: Session, event: SessionEvent): void {
    for (const mounted of this.gates) this.safely(mounted, () => mounted.gate.observe?.(session, event), undefined)
  }

  warn({ name, warnings }: Pick<Mounted, 'name' | 'warnings'>, message: string): void {
    if (warnings.has(message) || warnings.size >= 50) return
    warnings.add(message)
    // DSH's own logger prints nothing in a headless run.
    process.stderr.write(`${name}: ${oneLine(message)}\n`)
  }

  /** Logs one decision with all its findings. */
  record(causes: readonly GateCause[], action: Deed, { session, tool, subject, retry, copy }: Topic): Decision {
    const watched = causes.some(isWatched)
    const decision = this.log.add({
      action,
      enforced: !watched,
      session: session.id,
      root: session.root.id,
      workspace: session.workspace,
      tool: oneLine(tool, 100),
      subject: forLog(subject),
      findings: causes.map(toLogged),
      retry,
      copy,
    })
    for (const [index, { mounted }] of causes.entries()) {
      try {
        if (mounted.auditFile) appendAudit(mounted.auditFile, decision, decision.findings[index]!)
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
