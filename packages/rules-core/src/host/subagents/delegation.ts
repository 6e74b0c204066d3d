// Every route to a running subagent, and the moment that each one stops.
import type { Stop } from '../../verdict.ts'
import { asRecord, modelNames, wrap, type Agent, type Block, type DshContext, type ModelChoice } from '../dsh/types.ts'
import type { Session, Slot, Start } from '../gate.ts'
import type { Feature, Hub, Mounted } from '../hub.ts'
import { failure } from '../calls/judge.ts'
import { sessionOf } from '../sessions.ts'

type Request = { parent: Agent; signal?: AbortSignal; label?: string; agentOptions?: ModelChoice }
type Spec = Request & { provider: string; request?: Request }
type Started = { id?: string; childId?: string; result?: Promise<unknown> }
type StepDecision = { kind: string; messages?: { content: Block[] }[] }
type Release = Slot['release']
type Method<Args extends unknown[]> = (...args: Args) => Promise<unknown>

function refusal(hub: Hub, mounted: Mounted, stop: Stop, session: Session, subject: string): Error {
  hub.record(mounted, 'refused', stop, { session, tool: 'subagent', subject })
  const error = new Error(`${mounted.name} (${stop.rule}) stopped a subagent: ${stop.reason}`)
  // A workflow shows the model the stack.
  return Object.assign(error, { stack: error.message })
}

function orFailure<T>(hook: () => T): T | Stop {
  try {
    return hook()
  } catch (error) {
    return failure(error)
  }
}

/** Waits for a slot. The wait is over too when the caller gives up, or the gate stops enforcing. */
function turnOf(hub: Hub, gate: string, parent: Session, over: Promise<Stop | undefined>, signal?: AbortSignal) {
  const { promise, resolve, reject } = Promise.withResolvers<Stop | undefined>()
  const giveUp = (): void => resolve(undefined)
  const reconsider = (): void => {
    if (hub.gates.some(({ name, enforce }) => name === gate && enforce)) hub.tell(parent, { type: 'config-change' })
    else giveUp()
  }
  if (signal?.aborted) giveUp()
  signal?.addEventListener('abort', giveUp)
  hub.watchers.add(reconsider)
  over.then(resolve, reject)
  return promise.finally(() => {
    signal?.removeEventListener('abort', giveUp)
    hub.watchers.delete(reconsider)
  })
}

/** Gets every gate's slot for a start, or throws the refusal. */
async function admit(hub: Hub, start: Start, subject: string, signal: AbortSignal | undefined): Promise<Release> {
  const { parent } = start
  const slots: Slot[] = []
  const release: Release = (started) => slots.splice(0).forEach((slot) => slot.release(started))
  try {
    for (const mounted of hub.gates.filter(({ gate }) => gate.start !== undefined)) {
      const claim = (more?: Partial<Start>): Stop | Slot => orFailure(() => mounted.gate.start!({ ...start, ...more }))
      const answer = claim()
      const [slot, stop] = 'release' in answer ? [answer, undefined] : [undefined, answer]
      if (slot?.wait) hub.record(mounted, 'queued', slot.wait, { session: parent, tool: 'subagent', subject })
      if (mounted.enforce) {
        if (slot) slots.push(slot)
        const last = slot?.wait ? await turnOf(hub, mounted.name, parent, slot.wait.over, signal) : stop
        if (last) throw refusal(hub, mounted, last, parent, subject)
        signal?.throwIfAborted()
        continue
      }
      // A gate that only watches still has to count what runs.
      if (stop) refusal(hub, mounted, stop, parent, subject)
      slot?.release(false)
      const counted = claim({ forced: true })
      if ('release' in counted) slots.push(counted)
    }
    return release
  } catch (error) {
    release(false)
    throw error
  }
}

function install(ctx: DshContext, hub: Hub): void {
  const agents = ctx.get('agents')!
  const subagents = ctx.get('subagents')!
  const running = new Map<string, Release>()
  /** Admitted starts that DSH is still carrying out. Their child can take its first step before they return. */
  const starting = new Set<{ parent: string; child: string | undefined }>()
  const neverIdle = new WeakSet<Agent>()

  function finish(id: string): void {
    const release = running.get(id)
    running.delete(id)
    release?.(true)
  }

  function hold(id: string, release: Release, result?: Promise<unknown>): void {
    if (running.has(id) || !(result || agents.get(id)?.status === 'running')) return release(true)
    running.set(id, release)
    const done = (): void => {
      if (running.get(id) === release) finish(id)
    }
    result?.then(done, done)
  }

  async function carryOut(release: Release, parent: Agent, child: string | undefined, go: () => Promise<unknown>) {
    const pending = { parent: parent.id, child }
    starting.add(pending)
    try {
      const started = await go()
      const { id, childId, result } = asRecord(started) as Started
      hold(child ?? childId ?? id!, release, result)
      return started
    } catch (error) {
      release(false)
      throw error
    } finally {
      starting.delete(pending)
    }
  }

  async function begin(name: string, request: Request, go: () => Promise<unknown>): Promise<unknown> {
    const found = subagents.getProvider(name)
    if (!found) return go()
    const { parent, agentOptions, label, signal } = request
    // Only a provider that keeps its children in this process can continue them.
    const inProcess = typeof found.prepareContinuable === 'function'
    const inherited = inProcess ? (parent.model?.current() ?? parent.options) : {}
    const model = modelNames({
      provider: agentOptions?.provider ?? inherited.provider,
      model: agentOptions?.model ?? inherited.model,
    })
    const start: Start = { kind: 'new', parent: sessionOf(hub, parent.session), provider: { name, inProcess }, model }
    return carryOut(await admit(hub, start, label ?? name, signal), parent, undefined, go)
  }

  const fromSpec = (original: Method<[Spec]>, spec: Spec): Promise<unknown> =>
    begin(spec.provider, { ...spec, ...spec.request }, () => original(spec))

  async function message(
    original: Method<[Agent, string, unknown, unknown]>,
    ...args: [sender: Agent, target: string, content: unknown, options: unknown]
  ): Promise<unknown> {
    const [sender, target, , options] = args
    const { signal, source } = asRecord(options) as { signal?: AbortSignal; source?: { kind?: string } }
    const parent = sessionOf(hub, sender.session)
    if (source?.kind === 'user') hub.tell(parent.root, { type: 'person-spoke' })
    // Newer releases also send messages up the tree, and a child must always be able to report.
    const receiver = agents.get(target)
    const goesUp = receiver && sessionOf(hub, receiver.session).depth < parent.depth
    if (goesUp || running.has(target)) return original(...args)
    const release = await admit(hub, { kind: 'revived', parent }, target, signal)
    return carryOut(release, sender, target, () => original(...args))
  }

  function isCounted(agent: Agent): boolean {
    const parent = neverIdle.has(agent) ? agent.session.header.parentSession : undefined
    const isOwnStart = (start: { parent: string; child: string | undefined }): boolean =>
      start.child === undefined ? start.parent === parent : start.child === agent.id
    return running.has(agent.id) || starting.values().some(isOwnStart)
  }

  /** Throws the refusal if a subagent may not take its next step. */
  async function checkStep(agent: Agent, signal: AbortSignal): Promise<void> {
    const session = sessionOf(hub, agent.session)
    for (const mounted of hub.gates) {
      const stop = orFailure(() => mounted.gate.step?.(session))
      const error = stop && refusal(hub, mounted, stop, session, agent.id)
      if (error && mounted.enforce) throw error
    }
    if (isCounted(agent)) return
    hold(agent.id, await admit(hub, { kind: 'woken', parent: session.parent ?? session }, agent.id, signal))
  }

  async function beforeStep(
    { agent, signal }: { agent: Agent; signal: AbortSignal },
    next: () => Promise<StepDecision>,
  ): Promise<StepDecision> {
    const session = sessionOf(hub, agent.session)
    try {
      if (session.depth > 0) await checkStep(agent, signal)
    } catch (error) {
      signal.throwIfAborted()
      // DSH would only say that the subagent declined.
      const { parent } = session
      if (parent) hub.notices.set(parent, new Set(hub.notices.get(parent)).add(`[${(error as Error).message}]`))
      return { kind: 'reject' }
    }
    const decision = await next()
    // A notice rides on a tool result or on a message that is coming anyway, so the log gets nothing new in kind.
    const last = decision.messages?.at(-1)
    if (!last || !hub.notices.has(session)) return decision
    const content = [...last.content, { type: 'text', text: `\n${hub.takeNotices(session).join('\n')}` }]
    return { ...decision, messages: decision.messages!.with(-1, { ...last, content }) }
  }

  const wrapped = [
    wrap(ctx, subagents, 'start', (original: Method<[string, Request]>, name, request) =>
      begin(name, request, () => original(name, request)),
    ),
    wrap(ctx, subagents, 'startContinuable', fromSpec),
    wrap(ctx, subagents, 'startActivation', fromSpec),
  ]
  wrap(ctx, subagents, 'followup', message)
  wrap(ctx, subagents, 'sendMessage', message)
  if (wrapped.includes(true)) hub.provide(ctx, 'subagents')

  ctx.on('agent/pre-step', beforeStep, { prepend: true })
  ctx.on('agent/created', ({ agent }: { agent: Agent }) => void neverIdle.add(agent))
  ctx.on('agent/disposed', ({ agent }: { agent: Agent }) => finish(agent.id))
  ctx.on('agent/status', ({ agent, status }: { agent: Agent; status: string }) => {
    if (status !== 'idle') return
    neverIdle.delete(agent)
    finish(agent.id)
  })
  ctx.effect(() => () => running.keys().forEach(finish))

  for (const { id, session, status } of agents.list()) {
    const { parent } = sessionOf(hub, session)
    if (!parent || status !== 'running') continue
    admit(hub, { kind: 'woken', forced: true, parent }, id, undefined).then(
      (release) => hold(id, release),
      () => {}, // Logged already, and its next step is judged again.
    )
  }
}

export const delegation: Feature = {
  services: ['subagents', 'agents'],
  wanted: ({ gate }) => gate.start !== undefined || gate.step !== undefined,
  install,
}
