import { tmpdir } from 'node:os'
import { isWider, narrowest, widerModes, type Mode } from '../modes.ts'
import { asRecord, modelNames, type Agent, type DshEvent, type DshSession, type Policy } from './dsh/types.ts'
import type { Session, SessionEvent, Tool } from './gate.ts'
import type { Feature, Hub } from './hub.ts'
import { followLinks } from '../facts/links.ts'

/** Its getters read DSH when asked, so they cannot be stale. */
export class LiveSession implements Session {
  readonly id: string
  readonly depth: number
  readonly raw: DshSession | undefined
  tools: ReadonlySet<string> = new Set()
  /** The tools that a gate hides from it, which DSH then no longer describes. */
  hidden: ReadonlyMap<string, Tool> = new Map()
  /** The tools whose escalation fields can be dropped. */
  confinable: ReadonlySet<string> = new Set()
  /** The directory that each of its terminals was opened in. */
  readonly terminals: Map<string, string> = new Map()
  readonly #hub: Hub
  #parent: LiveSession | undefined

  constructor(hub: Hub, raw: DshSession | undefined) {
    this.#hub = hub
    this.raw = raw
    this.id = raw?.id ?? ''
    // A person's fork has a parent too, but is no subagent.
    this.depth = raw?.header.origin === 'subagent' ? Math.max(raw.header.delegationDepth ?? 1, 1) : 0
  }

  get agent(): Agent | undefined {
    return this.#hub.root.get('agents')?.get(this.id)
  }

  get parent(): LiveSession | undefined {
    const id = this.depth > 0 ? this.raw?.header.parentSession : undefined
    const live = id === undefined ? undefined : this.#hub.root.get('agents')?.get(id)
    // Remembered, so that a parent which has closed still bounds its children.
    if (live) this.#parent = sessionOf(this.#hub, live.session)
    return this.#parent
  }

  get root(): LiveSession {
    return this.parent?.root ?? this
  }

  get mode(): Mode {
    return this.#policy()?.mode ?? 'danger-full-access'
  }

  /** The mode that the session's log states, which a cap may be holding down. */
  get standingMode(): Mode | undefined {
    const policy = this.#hub.root.get('sandboxPolicy')
    return (this.raw && policy?.overrideOf(this.raw)) ?? policy?.defaultMode
  }

  get canAsk(): boolean {
    const approval = this.#hub.root.get('approval')
    if (!approval || !this.raw || this.depth > 0) return false
    return (approval.overrideOf(this.raw) ?? approval.config?.policy ?? 'ask') !== 'never'
  }

  get escalationCap(): Mode {
    const caps = this.#hub.gates.flatMap(({ gate, enforce }) => (enforce && gate.escalationCap?.(this)) || [])
    return narrowest('danger-full-access', ...caps)
  }

  get escalations(): Mode[] {
    if (!this.canAsk) return []
    const cap = this.escalationCap
    return widerModes(this.mode).filter((mode) => !isWider(mode, cap))
  }

  get workspace(): string {
    // Naming a mode spares DSH a scan of the whole session log.
    return this.#policy('read-only')?.workspaceRoot ?? this.raw?.header.cwd ?? process.cwd()
  }

  get cwd(): string {
    return (this.raw && this.#hub.root.get('workingDirectory')?.get(this.raw)) ?? this.workspace
  }

  get writableRoots(): string[] | undefined {
    const policy = this.#policy()
    if (!policy || policy.mode === 'danger-full-access') return undefined
    if (policy.mode !== 'workspace-write') return []
    return [policy.workspaceRoot, ...(policy.additionalWritableRoots ?? []), '/tmp', tmpdir()].map((root) =>
      followLinks(root),
    )
  }

  get model(): string[] {
    const { agent } = this
    return modelNames(agent?.model?.current() ?? agent?.options ?? {})
  }

  #policy(mode?: Mode): Policy | undefined {
    return this.#hub.root
      .get('sandboxPolicy')
      ?.resolve({ ...(this.raw && { session: this.raw }), ...(mode && { mode }) })
  }
}

export function sessionOf(hub: Hub, raw: DshSession | undefined): LiveSession {
  const session = (raw && (hub.sessions.get(raw) as LiveSession | undefined)) ?? new LiveSession(hub, raw)
  if (raw) hub.sessions.set(raw, session)
  return session
}

const PLAIN_EVENTS = new Map<string, SessionEvent>([
  ['step/end', { type: 'step-end' }],
  ['turn/end', { type: 'turn-end' }],
  ['sandbox/mode', { type: 'policy-change' }],
  ['approval/policy', { type: 'policy-change' }],
  ['working-directory/change', { type: 'policy-change' }],
  ['workspace-root/change', { type: 'policy-change' }],
])

function translate({ header }: DshSession, { type, data }: DshEvent): SessionEvent | undefined {
  if (type === 'assistant/message') {
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = asRecord(data.usage)
    const counts = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens].map((count) => Number(count) || 0)
    return { type: 'tokens', count: counts.reduce((sum, count) => sum + count) }
  }
  // A subagent's task is marked as the user's too.
  if (type === 'user/message' && asRecord(data.source).kind === 'user' && header.origin !== 'subagent') {
    return { type: 'person-spoke' }
  }
  return PLAIN_EVENTS.get(type)
}

export const sessionEvents: Feature = {
  services: [],
  wanted: ({ gate }) => gate.observe !== undefined,
  install(ctx, hub) {
    ctx.on('session/event', (raw: DshSession, dshEvent: DshEvent) => {
      const event = translate(raw, dshEvent)
      if (event) hub.tell(sessionOf(hub, raw), event)
    })
  },
}
