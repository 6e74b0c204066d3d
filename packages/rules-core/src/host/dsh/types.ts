// The parts of DSH that the gates touch, typed loosely enough to fit every release. Optional members come and go.
import type { Mode } from '../../modes.ts'
import type { Words } from '../../text.ts'

export type Json = Record<string, unknown>
export type Block = { type: string; text?: string }
export type Message = { content: Block[]; source?: { kind?: string } }
export type ApprovalOutcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'

export interface DshSession {
  readonly id: string
  readonly header: { cwd?: string; origin?: string; parentSession?: string; delegationDepth?: number }
  append(type: string, data: Json): unknown
  /** Undefined until the model has been asked something. */
  requestHeader(): { config?: ModelChoice } | undefined
}

export interface DshEvent {
  readonly type: string
  readonly data: Json
}

export interface ModelChoice {
  provider?: string | undefined
  model?: string | undefined
}

export interface Agent {
  readonly id: string
  readonly ctx: DshContext
  readonly session: DshSession
  readonly status: 'idle' | 'running'
  readonly options: ModelChoice
  readonly model?: { current(): ModelChoice | undefined }
  /** Sends a message for its next step, and wakes it if it is idle. */
  steer(message: Json): void
  cancel(cause: { kind: 'hook'; reason: string }): void
}

export interface Definition {
  readonly name: string
  readonly description: string
  readonly parameters: { properties?: Record<string, { enum?: unknown[] } | undefined> }
  readonly output?: { schema?: unknown }
  presentCall?(...args: unknown[]): unknown
  presentResult?(...args: unknown[]): unknown
  isConcurrencySafe?(...args: unknown[]): unknown
}

export interface Execution {
  readonly token: symbol
  readonly callId: string
  readonly name: string
  arguments: unknown
  readonly signal: AbortSignal
  readonly agent?: Agent | undefined
  readonly parent?: symbol
  readonly definition?: Definition
}

export interface Result {
  readonly isError: boolean
  readonly content: Block[]
  readonly value?: unknown
  readonly error?: { message?: string; info?: { code?: string } }
}

interface Registry {
  get(name: string, agent?: Agent): Definition | undefined
  getAll?(agent: Agent): readonly Definition[]
}

export interface Tools extends Registry {
  guard?(guard: (exec: Execution) => string | undefined): () => void
  register(definition: Definition): () => void
  restrict(filter: { deny: string[] }): () => void
  modeFor?(agent: Agent): string
  schemas?(agent: Agent): { name: string }[]
  /** Under PTC the newest releases list only `run_code`; the tools behind it are here. */
  readonly registrations?: Registry
}

export interface SandboxPolicy {
  mode: Mode
  workspaceRoot: string
  additionalWritableRoots?: string[]
}

export interface ApprovalRequest {
  agent: Agent
  toolName: string
  callId?: string
  reason?: string
  displayReason?: Partial<Words>
  signal?: AbortSignal
}

/** What an `agent/pre-step` listener returns: whether the step goes ahead, and the messages that it starts with. */
export interface StepDecision {
  kind: string
  messages?: Message[]
}

export interface Services {
  tools: Tools
  agents: { get(id: string): Agent | undefined; list(): Agent[] }
  sandboxPolicy: {
    readonly defaultMode: Mode
    resolve(request?: { session?: DshSession | undefined; mode?: Mode }): SandboxPolicy
    overrideOf(session: DshSession): Mode | undefined
  }
  approval: {
    readonly config?: { policy?: string }
    overrideOf(session: DshSession): string | undefined
    request(request: ApprovalRequest): Promise<ApprovalOutcome>
  }
  permissionPresets: { resolve(name: string): { sandbox: Mode } }
  subagents: {
    readonly manager?: object
    getProvider(name: string): { prepareContinuable?: unknown } | undefined
    rootOf?(agent: Agent): Agent
  }
  sandbox: { confine(argv: readonly string[], policy: SandboxPolicy): { argv: string[] } | Promise<{ argv: string[] }> }
  commands: {
    register(definition: Json): () => void
    execute(agent: Agent, line: string, attachments: [], signal: AbortSignal): Promise<unknown>
  }
  settings: { get?(namespace: string): unknown }
  headlessStartup: object
  sdkAppStartup: object
  acpAppStartup: object
  systemPrompt: { section(section: { name: string; order: number; text: string }): () => void }
  loader: { entries(): Iterable<LoaderEntry> }
  workingDirectory: { get(session: DshSession): string }
  codeRuntime: { language: string }
  ptcRuntime: { language?: string; sandboxMode?: Mode }
  profileContext: { overlayPaths?: string[] }
  configEditor: { entries(): LoaderEntry[]; edit(entry: LoaderEntry, change: (current: Json) => Json): Promise<void> }
  connection: { fetch: { register(route: Json): () => unknown } }
  workspaceRegistry: { list(): { path: string }[] }
}

export interface LoaderEntry {
  /** Throws if it is a `!!js` value that fails. */
  readonly disabled: boolean
  readonly options: { id: string; name: string; config?: unknown; disabled?: unknown }
  readonly parent: { tree: { ctx: { fiber: { state: number } } } }
  readonly fiber?: { state: number }
  /** Set while its module is being imported. */
  readonly _initTask?: unknown
}

export interface Fiber {
  /** The patch row that it was started from. */
  readonly entry?: LoaderEntry
  /** Null once the plugin is removed, but not while it restarts. */
  readonly uid: number | null
  dispose(): Promise<void>
}

export interface DshContext {
  readonly root: DshContext
  readonly fiber: Fiber
  readonly events?: { _hooks?: Record<string, unknown[] | undefined> }
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  on(event: string, listener: (...args: never[]) => unknown, options?: { prepend?: boolean; global?: boolean }): unknown
  effect(start: () => () => unknown): () => unknown
  inject(services: string[], plugin: (ctx: DshContext) => void): Fiber
}

export function rootOf(ctx: DshContext): DshContext {
  // Newer releases throw on `ctx.root`.
  return (Reflect.get(ctx, Symbol.for('cordis.root')) as DshContext | undefined) ?? ctx.root
}

export function asRecord(value: unknown): Json {
  return typeof value === 'object' && value !== null ? (value as Json) : {}
}

export function modelNames({ provider, model }: ModelChoice): string[] {
  return model ? [model, `${provider}/${model}`] : []
}

/** A service without cordis's proxy, which makes a new context for every method call. Only for calls that register nothing. */
export function unproxied<Service extends object | undefined>(service: Service): Service {
  return (service && (Reflect.get(service, Symbol.for('cordis.original')) as Service)) ?? service
}

/** Puts `around` in front of a method until `ctx` stops, or until undone. Undefined if this release has no such method. */
export function wrap<Args extends unknown[], Returned>(
  ctx: DshContext,
  service: object,
  method: string,
  around: (original: (...args: Args) => Returned, ...args: Args) => Returned,
): (() => unknown) | undefined {
  const target = unproxied(service) as Json
  const original = target[method]
  if (typeof original !== 'function') return undefined
  const wasOwn = Object.hasOwn(target, method)
  let active = true
  function wrapper(this: unknown, ...args: Args): Returned {
    const proceed = (original as (...args: Args) => Returned).bind(this)
    return active ? around(proceed, ...args) : proceed(...args)
  }
  return ctx.effect(() => {
    target[method] = wrapper
    return () => {
      // If another plugin has wrapped it since, ours has to stay in its chain and do nothing.
      active = false
      if (target[method] !== wrapper) return
      if (wasOwn) target[method] = original
      else delete target[method]
    }
  })
}
