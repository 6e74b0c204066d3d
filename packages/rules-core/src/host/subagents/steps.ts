// Each model step of a subagent. This is also where a child shows up that DSH or a person has woken.
import { cached } from '../../cached.ts'
import { messageOf } from '../../text.ts'
import { findingsOf } from '../calls/judge.ts'
import { isTypedByPerson, keepsAdditions } from '../dsh/subagents.ts'
import type { Agent, DshContext, StepDecision } from '../dsh/types.ts'
import type { Hub } from '../hub.ts'
import { sessionOf } from '../sessions.ts'
import { refuse, whenAdmitted } from './admission.ts'
import type { Running } from './running.ts'

export function watchSteps(ctx: DshContext, hub: Hub, running: Running): void {
  /** Aborted once a person writes to that subagent, since a person never waits for a slot. */
  const patience = new WeakMap<Agent, AbortController>()
  const patienceOf = (agent: Agent): AbortController => cached(patience, agent, () => new AbortController())

  function takeSlot(agent: Agent, how: { forced: true } | { signal: AbortSignal }): Promise<void> {
    const session = sessionOf(hub, agent.session)
    const launch = { kind: 'woken', forced: 'forced' in how, parent: session.parent ?? session } as const
    return whenAdmitted(hub, { launch, subject: running.labelOf(agent), ...how }, (release) =>
      running.hold(agent.id, release),
    )
  }

  /** Throws the refusal if a subagent may not take its next step. */
  async function checkStep(agent: Agent, signal: AbortSignal): Promise<void> {
    const session = sessionOf(hub, agent.session)
    for (const mounted of hub.gates) {
      const stops = findingsOf(mounted, () => mounted.gate.step?.(session))
      refuse(hub, stops, session, running.labelOf(agent))
    }
    if (running.isCounted(agent)) return
    const personWrote = patienceOf(agent).signal
    try {
      if (!personWrote.aborted) return await takeSlot(agent, { signal: AbortSignal.any([signal, personWrote]) })
    } catch (error) {
      if (signal.aborted || !personWrote.aborted) throw error
    }
    await takeSlot(agent, { forced: true })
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
      session.parent?.notices.add(`[${messageOf(error)}]`)
      // After a mere rejection, DSH would say that the subagent declined its task.
      agent.cancel({ kind: 'hook', reason: messageOf(error) })
      return { kind: 'reject' }
    }
    const decision = await next()
    // A notice rides on a tool result or on a message that is coming anyway, so the log gets nothing new in kind.
    const last = decision.messages?.findLast(keepsAdditions)
    if (!last || session.notices.size === 0) return decision
    const content = [...last.content, { type: 'text', text: `\n${session.takeNotices().join('\n')}` }]
    return { ...decision, messages: decision.messages!.map((one) => (one === last ? { ...last, content } : one)) }
  }

  ctx.on('agent/pre-step', beforeStep, { prepend: true })
  ctx.on('agent/inbox/inserted', ({ agent, message }: { agent: Agent; message: { source?: unknown } }) => {
    const session = sessionOf(hub, agent.session)
    if (session.depth === 0 || !isTypedByPerson(message.source)) return
    hub.tell(session.root, { type: 'person-spoke' })
    patienceOf(agent).abort()
  })
  ctx.on('agent/status', ({ agent, status }: { agent: Agent; status: string }) => {
    if (status === 'idle') patience.delete(agent)
  })

  for (const agent of ctx.get('agents')!.list()) {
    if (agent.status !== 'running' || !sessionOf(hub, agent.session).parent) continue
    takeSlot(agent, { forced: true }).catch(() => {}) // Logged already, and its next step is judged again.
  }
}
