import { tmpdir } from 'node:os'
import { cached } from '../cached.ts'
import { isWider, narrowest, widerModes, type Mode } from '../modes.ts'
import type { Terminal } from '../internal/index.ts'
import type { Language, Words } from '../text.ts'
import { chosenLanguage, hasCommands, hasNoAnswerer, languageOf } from './dsh/audience.ts'
import { hasProgramsOnly } from './dsh/programs.ts'
import { extraFoldersIn, folderInUse, folderMovedTo, translate } from './dsh/sessions.ts'
import { currentModel, rootAgentOf } from './dsh/subagents.ts'
import { asRecord, modelNames, type Agent, type DshEvent, type DshSession, type SandboxPolicy } from './dsh/types.ts'
import type { Call, Session, Tool } from './gate.ts'
import type { Retry } from './decisions/log.ts'
import type { Feature, Hub } from './hub.ts'
import { followLinks } from '../facts/links.ts'

/** Its getters follow DSH, so they are never stale. */
export class LiveSession implements Session {
  readonly id: string
  readonly depth: number
  readonly raw: DshSession | undefined
  tools: ReadonlySet<string> = new Set()
  /** The tools that a gate hides from it, which DSH then no longer describes. */
  hidden: ReadonlyMap<string, Tool> = new Map()
  /** Its open shells, by name: the folder that each was opened in, and what it has been sent since. */
  readonly terminals: Map<string, { readonly cwd: string; readonly state?: Terminal | undefined }> = new Map()
  /** Its slow foreground calls that became jobs, by job id. */
  readonly promoted: Map<string, Call> = new Map()
  /** The calls that the person has said no to in this turn, by identity. */
  readonly rejected: Set<string> = new Set()
  /** The id of the last decision about each set of questions. */
  readonly asked: Map<string, number> = new Map()
  /** Lines that its model will read with its next result or message. */
  readonly notices: Set<string> = new Set()
  /** Lines for its person that the chat has yet to show. */
  unshown: readonly (Words & { readonly atOnce: boolean })[] = []
  /** What its person has been told of subagents since they last wrote. */
  readonly told: Set<string> = new Set()
  /** What a bare `/gates allow` takes: the id of the last stopped call, or the last call that failed. */
  lastStop: number | { readonly tool: string; readonly subject: string; readonly retry: Retry } | 'none' | undefined
  /** `lastStop` as it was at the person's last message. It ends when the agent goes on to other work. */
  earlierStop: LiveSession['lastStop']
  /** How many subagents of its tree are waiting for a slot. */
  waiting = 0
  /** When the person last wrote, and in which language. */
  spoke: { readonly time: string; readonly language: Language } | undefined
  /** What DSH last said of its folders. DSH is slow to say, and they change only with an event of the session. */
  folders: { policy?: SandboxPolicy | undefined; movedTo?: string | undefined } = {}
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
    return this.#hub.service('agents')?.get(this.id)
  }

  get parent(): LiveSession | undefined {
    const id = this.depth > 0 ? this.raw?.header.parentSession : undefined
    const live = id === undefined ? undefined : this.#hub.service('agents')?.get(id)
    // Remembered, so that a parent which has closed still bounds its children.
    const above = live ?? (id === undefined || this.#parent ? undefined : rootAgentOf(this.#hub.root, this.id))
    if (above) this.#parent = sessionOf(this.#hub, above.session)
    return this.#parent
  }

  get root(): LiveSession {
    return this.parent?.root ?? this
  }

  get mode(): Mode {
    return this.#policy()?.mode ?? 'danger-full-access'
  }

  get standingMode(): Mode | undefined {
    const policy = this.#hub.service('sandboxPolicy')
    return (this.raw && policy?.overrideOf(this.raw)) ?? policy?.defaultMode
  }

  get canAsk(): boolean {
    const approval = this.#hub.service('approval')
    if (!approval || !this.raw || this.depth > 0 || hasNoAnswerer(this.#hub.root)) return false
    return (approval.overrideOf(this.raw) ?? approval.config?.policy ?? 'ask') !== 'never'
  }

  get hasCommands(): boolean {
    return hasCommands(this.#hub.root)
  }

  get programsOnly(): boolean {
    return hasProgramsOnly(this.#hub.service, this.agent)
  }

  /** For text that DSH does not translate itself. */
  get language(): Language {
    return chosenLanguage(this.#hub.root) ?? this.root.spoke?.language ?? 'en'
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
    return this.#roots?.workspaceRoot ?? this.raw?.header.cwd ?? process.cwd()
  }

  get extraFolders(): string[] {
    return extraFoldersIn(this.#roots)
  }

  get cwd(): string {
    const movedTo = (this.folders.movedTo ??= this.raw && folderMovedTo(this.#hub.service, this.raw))
    return movedTo === undefined ? this.workspace : folderInUse(this.raw!, movedTo)
  }

  get writableRoots(): string[] | undefined {
    const policy = this.#policy()
    if (!policy || policy.mode === 'danger-full-access') return undefined
    if (policy.mode !== 'workspace-write') return []
    return [policy.workspaceRoot, ...extraFoldersIn(policy), '/tmp', tmpdir()].map((root) => followLinks(root))
  }

  get model(): string[] {
    const { agent } = this
    return modelNames(agent ? currentModel(agent) : {})
  }

  takeNotices(): string[] {
    const lines = [...this.notices]
    this.notices.clear()
    return lines
  }

  get #roots(): SandboxPolicy | undefined {
    // Naming a mode spares DSH a scan of the whole session log.
    return (this.folders.policy ??= this.#policy('read-only'))
  }

  #policy(mode?: Mode): SandboxPolicy | undefined {
    return this.#hub
      .service('sandboxPolicy')
      ?.resolve({ ...(this.raw && { session: this.raw }), ...(mode && { mode }) })
  }
}

export function sessionOf(hub: Hub, raw: DshSession | undefined): LiveSession {
  return raw ? cached(hub.sessions, raw, () => new LiveSession(hub, raw)) : new LiveSession(hub, raw)
}

function notePerson(hub: Hub, session: LiveSession, { data }: DshEvent): void {
  session.earlierStop = session.lastStop
  // A pass sends a message in the person's name, which says nothing of what they have seen or of how they write.
  if (hub.ownMessages.delete(data.id)) return
  const text = (Array.isArray(data.content) ? data.content : []).map((block) => asRecord(block).text).join('')
  session.told.clear()
  session.spoke = { time: new Date().toISOString(), language: languageOf(text) ?? session.spoke?.language ?? 'en' }
  hub.changed()
}

function tellGates(hub: Hub, raw: DshSession, dshEvent: DshEvent): void {
  const event = translate(raw, dshEvent)
  if (event?.type === 'policy-change' || dshEvent.type === 'turn/start') sessionOf(hub, raw).folders = {}
  if (!event) return
  const session = sessionOf(hub, raw)
  if (event.type === 'person-spoke') notePerson(hub, session, dshEvent)
  if (event.type === 'person-spoke' || event.type === 'turn-end') session.rejected.clear()
  hub.tell(session, event)
}

export const sessionEvents: Feature = {
  services: [],
  wanted: () => true,
  install(ctx, hub) {
    // While no gate was on, nobody heard of changes.
    for (const { session } of hub.service('agents')?.list() ?? []) sessionOf(hub, session).folders = {}
    ctx.on('session/event', (raw: DshSession, event: DshEvent) => {
      tellGates(hub, raw, event)
      hub.events.emit('session', raw, event)
    })
  },
}
