// One launch on its way past the gates: judged, given a slot or made to wait, and judged again.
import type { Stop } from '../../verdict.ts'
import { failure, findingsOf, type GateFinding } from '../calls/judge.ts'
import { tellPerson } from '../control/notices.ts'
import { isDshFull } from '../dsh/subagents.ts'
import type { Cause, Launch, Slot } from '../gate.ts'
import { isWatched, type GateCause, type Hub, type Mounted } from '../hub.ts'
import type { LiveSession } from '../sessions.ts'

export type Release = Slot['release']

export interface Ticket {
  readonly launch: Launch & { readonly parent: LiveSession }
  /** What the log calls it. */
  readonly subject: string
  readonly signal?: AbortSignal | undefined
  /** Called once, with the name of the limit, if it has to wait. */
  readonly onWait?: ((limit: string) => void) | undefined
  /** Settles when DSH next frees a slot of its own. Without it, DSH's refusal stands. */
  readonly nextExit?: (() => Promise<void>) | undefined
}

export class SubagentRefusal extends Error {
  constructor(stops: readonly GateFinding[]) {
    super(
      stops.map(({ mounted, rule, reason }) => `${mounted.name} (${rule}) stopped a subagent: ${reason}`).join('\n'),
    )
    // A workflow shows the model the stack.
    this.stack = this.message
  }
}

const DSH_IS_FULL: Cause = {
  rule: 'maxActiveSubagents',
  reason: 'DSH’s own limit on subagents is reached.',
  display: {
    en: 'Some subagents are waiting: DSH’s own limit is reached (maxActiveSubagents). They start as others finish.',
    zh: '部分子智能体正在等待：已达到 DSH 自身的上限（maxActiveSubagents）。其他子智能体完成后，它们会依次启动。',
  },
}

const CANCELLED = {
  reason: 'The subagent was cancelled while it waited for a free slot.',
  display: { en: 'A subagent was cancelled while it was waiting.', zh: '一个子智能体在等待时被取消。' },
}

export const isQueueing = ({ gate, enforce }: Mounted): boolean => enforce && gate.start !== undefined

/** DSH shows no cause for a child that fails or is late. Where there is no chat, the model's reply has to do. */
function tellOnce(hub: Hub, { root }: LiveSession, { display }: Cause, atOnce?: boolean): void {
  if (!display || !root.hasCommands || root.told.has(display.en)) return
  root.told.add(display.en)
  tellPerson(hub, root, display, atOnce)
}

/** Logs what a gate found against a subagent, and throws it if the gate is enforced. */
export function refuse(hub: Hub, stops: readonly GateFinding[], session: LiveSession, subject: string): void {
  if (stops.length === 0) return
  hub.record(stops, 'refused', { session, tool: 'subagent', subject })
  if (stops.every(isWatched)) return
  for (const stop of stops) tellOnce(hub, session, stop)
  throw new SubagentRefusal(stops)
}

function objections(mounted: Mounted, launch: Launch): GateFinding[] {
  return launch.forced ? [] : findingsOf(mounted, () => mounted.gate.mayStart?.(launch))
}

function slotFrom({ gate }: Mounted, launch: Launch): Stop | Slot | undefined {
  try {
    return gate.start?.(launch)
  } catch (error) {
    return failure(error)
  }
}

/** Calls `go` once every gate lets the launch through. `go` takes over the slots, unless it throws. */
export async function whenAdmitted<T>(hub: Hub, ticket: Ticket, go: (release: Release) => T | Promise<T>): Promise<T> {
  const { launch, subject, signal } = ticket
  const { parent } = launch
  const topic = { session: parent, tool: 'subagent', subject }
  const slots: Slot[] = []
  const release: Release = (started) => slots.splice(0).forEach((slot) => slot.release(started))
  let isWaiting = false

  async function wait(cause: GateCause, over: Promise<Stop | undefined | void>): Promise<void> {
    const { mounted } = cause
    if (!isWaiting) {
      isWaiting = true
      parent.root.waiting++
      hub.record([cause], 'queued', topic)
      tellOnce(hub, parent, cause, true)
      ticket.onWait?.(cause.rule)
    }
    const stop = await whileQueueing(hub, mounted.name, parent, over, signal)
    if (signal?.aborted) {
      hub.record([{ ...cause, ...CANCELLED }], 'cancelled', topic)
      // The signal's own reason is a bare object, which DSH would print as "[object Object]".
      throw new Error(CANCELLED.reason)
    }
    if (stop) refuse(hub, [{ ...stop, mounted }], parent, subject)
    for (const now of hub.gates) if (now.enforce) refuse(hub, objections(now, launch), parent, subject)
  }

  /** Returns a promise only if the launch has to wait. */
  function claim(mounted: Mounted): Promise<void> | undefined {
    const stops = objections(mounted, launch)
    const answer = stops.length === 0 ? slotFrom(mounted, launch) : undefined
    const slot = answer && 'release' in answer ? answer : undefined
    refuse(hub, answer && 'action' in answer ? [{ ...answer, mounted }] : stops, parent, subject)
    if (mounted.enforce) {
      if (slot) slots.push(slot)
      return slot?.wait && wait({ ...slot.wait, mounted }, slot.wait.over)
    }
    // A gate that only watches still has to count what runs.
    if (slot?.wait) hub.record([{ ...slot.wait, mounted }], 'queued', topic)
    slot?.release(false)
    const counted = slotFrom(mounted, { ...launch, forced: true })
    if (counted && 'release' in counted) slots.push(counted)
    return undefined
  }

  try {
    for (const mounted of hub.gates) {
      const waiting = claim(mounted)
      if (waiting) await waiting
    }
    // DSH keeps its own count, and frees a slot later than the gates do.
    for (;;) {
      const exit = ticket.nextExit?.()
      try {
        return await go(release)
      } catch (error) {
        const mounted = hub.gates.find(isQueueing)
        if (!exit || !mounted || !isDshFull(error)) throw error
        await wait({ ...DSH_IS_FULL, mounted }, exit)
      }
    }
  } catch (error) {
    release(false)
    throw error
  } finally {
    if (isWaiting) {
      parent.root.waiting--
      hub.changed()
    }
  }
}

/** Waits for `over`, but no longer than the caller does, or than the gate is enforced. */
function whileQueueing<T>(hub: Hub, gate: string, parent: LiveSession, over: Promise<T>, signal?: AbortSignal) {
  const { promise, resolve, reject } = Promise.withResolvers<T | undefined>()
  const giveUp = (): void => resolve(undefined)
  const reconsider = (): void => {
    if (hub.named(gate)?.enforce) hub.tell(parent, { type: 'config-change' })
    else giveUp()
  }
  if (signal?.aborted) giveUp()
  signal?.addEventListener('abort', giveUp)
  hub.events.on('gates', reconsider)
  over.then(resolve, reject)
  return promise.finally(() => {
    signal?.removeEventListener('abort', giveUp)
    hub.events.off('gates', reconsider)
  })
}
