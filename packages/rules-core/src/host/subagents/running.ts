// Which subagents hold a slot, and the moment that each one gives it back.
import { extendHeadlessRun, isDshFull, type Receipt } from '../dsh/subagents.ts'
import { asRecord, type Agent, type DshContext, type Services } from '../dsh/types.ts'
import type { Release } from './admission.ts'

/** An admitted launch that DSH is still carrying out. Its child can take a first step before it returns. */
interface Attempt {
  readonly parent: string
  readonly child: string | undefined
  readonly over: Promise<void>
}

export class Running {
  readonly #agents: Services['agents']
  readonly #slots = new Map<string, Release>()
  readonly #attempts = new Set<Attempt>()
  readonly #neverIdle = new WeakSet<Agent>()
  readonly #labels = new WeakMap<Agent, string>()
  #exit = Promise.withResolvers<void>()

  constructor(ctx: DshContext) {
    this.#agents = ctx.get('agents')!
    ctx.on('agent/created', ({ agent }: { agent: Agent }) => void this.#neverIdle.add(agent))
    ctx.on('agent/disposed', ({ agent }: { agent: Agent }) => this.#finish(agent.id))
    ctx.on('agent/status', ({ agent, status }: { agent: Agent; status: string }) => {
      if (status !== 'idle') return
      this.#neverIdle.delete(agent)
      this.#finish(agent.id)
    })
    ctx.on('subagent/end', () => this.#announceExit(), { global: true })
    ctx.effect(() => () => this.#slots.keys().forEach((id) => this.#finish(id)))
    extendHeadlessRun(ctx, ({ id }) => [...this.#attempts].flatMap(({ parent, over }) => (parent === id ? over : [])))
  }

  /** Settles when DSH may have a free slot again. */
  readonly nextExit = (): Promise<void> => this.#exit.promise

  has(id: string): boolean {
    return this.#slots.has(id)
  }

  /** What the person knows it by. */
  labelOf(agent: Agent): string {
    return this.#labels.get(agent) ?? agent.id
  }

  /** It holds a slot, or is about to be handed one. */
  isCounted(agent: Agent): boolean {
    const parent = this.#neverIdle.has(agent) ? agent.session.header.parentSession : undefined
    const isOwn = (attempt: Attempt): boolean =>
      attempt.child === undefined ? attempt.parent === parent : attempt.child === agent.id
    return this.has(agent.id) || this.#attempts.values().some(isOwn)
  }

  /** Keeps the slots until the child is idle, or its result is in. */
  hold(id: string, release: Release, result?: Promise<unknown>): void {
    if (this.has(id) || !(result || this.#agents.get(id)?.status === 'running')) return release(true)
    this.#slots.set(id, release)
    const done = (): void => {
      if (this.#slots.get(id) === release) this.#finish(id)
    }
    result?.then(done, done)
  }

  /** Has DSH start a new child, or wake `child`, and hands it the slots. */
  async launch<T>(
    who: { parent: Agent; child?: string; label?: string },
    release: Release,
    go: () => Promise<T>,
  ): Promise<T> {
    const { parent, child, label } = who
    const { promise: over, resolve } = Promise.withResolvers<void>()
    const attempt = { parent: parent.id, child, over }
    this.#attempts.add(attempt)
    try {
      const started = await go()
      const { id, childId, result } = asRecord(started) as Receipt
      const startedId = child ?? childId ?? id!
      const agent = this.#agents.get(startedId)
      if (agent && label) this.#labels.set(agent, label)
      this.hold(startedId, release, result)
      return started
    } catch (error) {
      // DSH gives back the slot of a failed start with no event.
      if (!isDshFull(error)) this.#announceExit()
      throw error
    } finally {
      this.#attempts.delete(attempt)
      resolve()
    }
  }

  #finish(id: string): void {
    const release = this.#slots.get(id)
    this.#slots.delete(id)
    release?.(true)
  }

  #announceExit(): void {
    this.#exit.resolve()
    this.#exit = Promise.withResolvers()
  }
}
