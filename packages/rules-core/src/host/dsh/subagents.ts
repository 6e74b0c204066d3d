// DSH's subagent service, whose methods and receipts differ in every release.
import { randomUUID } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import {
  asRecord,
  modelNames,
  wrap,
  type Agent,
  type DshContext,
  type Json,
  type Message,
  type ModelChoice,
} from './types.ts'

/** What DSH hands back for a start. `result` settles when the child's work is over. */
export type Receipt = { id?: string; childId?: string; result?: Promise<unknown>; dispose?(): Promise<void> }

export interface StartRequest {
  readonly parent: Agent
  readonly label: string
  readonly provider: { readonly name: string; readonly inProcess: boolean }
  /** The model that the child would get now. */
  readonly model: () => string[]
  readonly signal: AbortSignal | undefined
  /** A `background` caller wants only the child's id, and a `workflow` can go on without this one child. */
  readonly caller: 'background' | 'workflow' | 'other'
  proceed(changes?: { signal: AbortSignal; childId?: string }): Promise<Receipt>
}

/** An agent's message to one of its subagents. */
export interface MessageRequest {
  readonly sender: Agent
  readonly target: string
  readonly signal: AbortSignal | undefined
  proceed(signal: AbortSignal): Promise<unknown>
}

interface Routes {
  start(request: StartRequest): Promise<Receipt>
  message(request: MessageRequest): Promise<unknown>
  interrupt(target: string, callerId: string | undefined): void
}

type Task = { parent: Agent; signal?: AbortSignal; label?: string; agentOptions?: ModelChoice }
type Spec = Task & { provider: string; request?: Task; childId?: string; delivery?: 'parent' | 'caller' }
type Method<Args extends unknown[], Returned = Receipt> = (...args: Args) => Promise<Returned>
type Send = [sender: Agent, target: string, content: unknown, options?: { signal?: AbortSignal; source?: unknown }]
type Authority = { agent?: Agent; parentSessionId?: string }

/** Puts `routes` in front of DSH's own. False if this release has no known way to start a subagent. */
export function interceptSubagents(ctx: DshContext, routes: Routes): boolean {
  const service = ctx.get('subagents')!
  const inheritsLastModel = 'startActivation' in service
  /** Later releases address a child by a name of their own making, so nothing can be promised ahead of a start. */
  let usesNames = false

  async function start(name: string, task: Task, caller: StartRequest['caller'], proceed: StartRequest['proceed']) {
    const found = service.getProvider(name)
    if (!found) return proceed()
    const { parent, agentOptions, label = name, signal } = task
    // Only a provider that keeps its children in this process can continue them.
    const provider = { name, inProcess: typeof found.prepareContinuable === 'function' }
    function model(): string[] {
      const inherited = !provider.inProcess ? {} : inheritsLastModel ? currentModel(parent) : parent.options
      return modelNames({
        provider: agentOptions?.provider ?? inherited.provider,
        model: agentOptions?.model ?? inherited.model,
      })
    }
    const receipt = await routes.start({ parent, label, provider, model, signal, caller, proceed })
    usesNames ||= 'name' in receipt
    return receipt
  }

  function startFromSpec(original: Method<[Spec]>, spec: Spec): Promise<Receipt> {
    // A caller that picks the id expects to find that child as soon as the start returns.
    const caller = spec.delivery === 'caller' ? 'workflow' : spec.childId || usesNames ? 'other' : 'background'
    return start(spec.provider, { ...spec, ...spec.request }, caller, (changes) => original({ ...spec, ...changes }))
  }

  function send(original: Method<Send, unknown>, ...[sender, target, content, options]: Send): Promise<unknown> {
    if (usesNames || asRecord(options?.source).kind === 'user') return original(sender, target, content, options)
    const proceed = (signal: AbortSignal) => original(sender, target, content, { ...options, signal })
    return routes.message({ sender, target, signal: options?.signal, proceed })
  }

  wrap(ctx, service, 'followup', send)
  wrap(ctx, service, 'sendMessage', send)
  wrap(ctx, service, 'interrupt', (original: (target: string, by: Authority) => void, target, by) => {
    routes.interrupt(target, by.agent?.id ?? by.parentSessionId)
    original(target, by)
  })
  return [
    // Of the older release's callers, only a workflow gives no label.
    wrap(ctx, service, 'start', (original: Method<[string, Task]>, name, task) =>
      start(name, task, task.label === undefined ? 'workflow' : 'other', () => original(name, task)),
    ),
    wrap(ctx, service, 'startContinuable', startFromSpec),
    wrap(ctx, service, 'startActivation', startFromSpec),
  ].some(Boolean)
}

/** A switch in the model picker does not reach `options`. */
export function currentModel({ model, session, options }: Agent): ModelChoice {
  // A forked subagent's last request may be its parent's.
  const lastUsed = session.header.origin === 'subagent' ? undefined : session.requestHeader()?.config
  return model?.current() ?? lastUsed ?? options
}

/** Later releases can wake a subagent without its parent. The root of its tree then has to stand in. */
export function rootAgentOf(ctx: DshContext, id: string): Agent | undefined {
  const agent = ctx.get('agents')?.get(id)
  try {
    return agent && ctx.get('subagents')?.rootOf?.(agent)
  } catch {
    return undefined // Its tree has closed.
  }
}

/** DSH's own `maxActiveSubagents` is reached. */
export function isDshFull(error: unknown): boolean {
  return asRecord(error).code === 'ACTIVATION_LIMIT_REACHED'
}

/** DSH turns a person's message to an idle subagent away while its slots are full, and a queue keeps them full. */
export function makeRoomForPeople(ctx: DshContext, isWanted: () => boolean): void {
  const service = ctx.get('subagents')!
  const widened = new WeakSet<object>()
  let underWay = 0
  wrap(ctx, service, 'prompt', async (original: Method<unknown[], unknown>, ...args) => {
    const { manager } = service
    if (!manager || !isWanted()) return original(...args)
    if (!widened.has(manager)) {
      widened.add(manager)
      wrap(ctx, manager, 'maxActiveSubagents', (limit: () => number) => (underWay > 0 ? Infinity : limit()))
    }
    underWay++
    return original(...args).finally(() => underWay--)
  })
}

/** Current DSH ends a headless run when it has no children left, and knows nothing of a start that has only just left the queue. */
export function extendHeadlessRun(ctx: DshContext, startsUnderWay: (parent: Agent) => Promise<void>[]): void {
  wrap(ctx, ctx.get('subagents')!, 'waitForChildren', async (wait: Method<[Agent], boolean>, parent) => {
    const hadWork = await wait(parent)
    await setImmediate()
    return (await Promise.all(startsUnderWay(parent))).length > 0 || hadWork
  })
}

/** Current DSH writes its own context message afresh before it sends it, which would lose anything added to it. */
export const keepsAdditions = ({ source }: Message): boolean => source?.kind !== 'runtime-context'

/** A subagent's task is marked as the user's too, but only what a person typed has the id of their request. */
export function isTypedByPerson(source: unknown): boolean {
  const { kind, rpcId } = asRecord(source)
  return kind === 'user' && rpcId !== undefined
}

export function isScheduled(source: unknown): boolean {
  const { kind, plugin } = asRecord(source)
  return kind === 'schedule' || (kind === 'plugin' && plugin === 'schedule')
}

/** The receipt of a child that failed at once. A workflow's `agent()` gives null for it, and the script goes on. */
export function failedRun(diagnostic: string): Receipt {
  const id = randomUUID()
  const result = Promise.resolve({ output: [], stopReason: 'error', diagnostic })
  return { id, childId: id, result, dispose: () => Promise.resolve() }
}

/** The message with which DSH tells a parent that a background subagent is over. */
export function endNotice(childId: string, text: string): Json {
  const source = { kind: 'subagent-settled', form: 'notice', summary: text.slice(0, 120), senderSessionId: childId }
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}
