// Joins each call's passage to the stages of DSH's tool pipeline.
import { cached } from '../../cached.ts'
import { isMode, modeName } from '../../modes.ts'
import { messageOf } from '../../text.ts'
import { wrap, type ApprovalOutcome, type ApprovalRequest, type DshContext } from '../dsh/types.ts'
import type { Execution, Result } from '../dsh/types.ts'
import type { Feature, Hub } from '../hub.ts'
import { deedOf, Passage, type Ask } from './passage.ts'
import { rewordJobNotices, settle, type PostDecision } from './results.ts'

type PreDecision = Pick<ApprovalRequest, 'reason' | 'displayReason'> & { kind: string }

/** How DSH words every request for wider access, whichever tool makes it. */
const ESCALATION = /^escalate sandbox to (\S+): (.*)/s

function install(ctx: DshContext, hub: Hub): void {
  /** The calls that are under way, by token. */
  const passages = new Map<symbol, Passage>()
  const ownRequests = new WeakSet<ApprovalRequest>()

  const passageOf = (exec: Execution): Passage => cached(passages, exec.token, () => new Passage(hub, exec))

  const ask: Ask = (request) => {
    ownRequests.add(request)
    return hub.root.get('approval')!.request(request)
  }

  /** Asks where a gate wants to, and refuses early so that nobody is asked about a call that the guard would refuse. */
  async function beforePrompt(exec: Execution, next: () => Promise<PreDecision>): Promise<PreDecision> {
    const passage = passageOf(exec)
    await passage.gather()
    const stops = passage.openFindings()
    if (stops.length === 0) return next()
    const why = passage.obstacle(stops)
    if (why) return { kind: 'deny', reason: passage.refuse(stops, why) }

    const { kind, ...theirs } = await next()
    if ((kind !== 'allow' && kind !== 'ask') || passage.call.dshWillAsk) return { kind, ...theirs }
    const { refusal } = await passage.put(stops, ask, { agent: exec.agent!, toolName: exec.name, ...theirs })
    if (refusal) return { kind: 'deny', reason: refusal }
    passage.asked = true
    await passage.examineAgain()
    return { kind: 'allow' }
  }

  function guard(exec: Execution): string | undefined {
    try {
      return passageOf(exec).guard()
    } catch (error) {
      return `dsh-gates could not judge this call, so it is refused: ${messageOf(error)}. Tell the user.`
    }
  }

  /** No plugin can skip this and still run the tool, so here the call gets the escalation that the gates left it. */
  async function aroundTool(exec: Execution, next: () => Promise<Result>): Promise<Result> {
    const passage = passages.get(exec.token)
    if (!passage?.admitted) return next()
    if (!passage.call.dshWillAsk) passage.lateRefusal = await passage.prepare(ask)
    // `afterRun` words it. A throw would skip that stage.
    if (passage.lateRefusal) return { isError: true, content: [], error: { message: passage.lateRefusal } }
    passage.noteInput()
    const [written, final] = [exec.arguments, passage.call.finalArguments]
    if (final === written) return next()
    exec.arguments = final
    return next().finally(() => (exec.arguments = written))
  }

  /** A prompt that is not ours: another plugin's before the guard, or DSH's for wider access after it. */
  async function onPrompt(show: Ask, request: ApprovalRequest): Promise<ApprovalOutcome> {
    const passage = [...passages.values()].findLast(
      ({ exec }) => exec.agent === request.agent && exec.callId === request.callId,
    )
    if (!passage || ownRequests.has(request)) return show(request)
    const [, mode, justification = ''] = ESCALATION.exec(request.reason ?? '') ?? []
    if (passage.admitted) return mode ? onEscalation(passage, show, request, mode, justification) : show(request)
    const answer = await show(request)
    passage.asked = true
    if (answer === 'allowed-once') await passage.examineAgain()
    return answer
  }

  async function onEscalation(
    passage: Passage,
    show: Ask,
    request: ApprovalRequest,
    mode: string,
    justification: string,
  ): Promise<ApprovalOutcome> {
    const stopWith = (refusal: string): ApprovalOutcome => ((passage.lateRefusal = refusal), 'cancelled')
    const wasForeseen = passage.call.dshWillAsk
    const by = passage.call.escalation?.by === 'tool' || !passage.call.escalation ? 'tool' : 'person'
    passage.call.escalation = { mode, justification, by }
    // The facts are a moment old. Only a gate that was started again since the guard has none.
    await passage.gather()
    const questions = passage.openFindings()
    const why = questions.length > 0 && passage.obstacle(questions)
    if (why) return stopWith(passage.refuse(questions, why))

    const put = questions.length > 0 ? await passage.put(questions, show, request) : undefined
    const answer = put?.answer ?? (await show(request))
    passage.rejected = answer === 'rejected' || answer === 'unavailable'
    const mounted = hub.gates.find(({ gate, enforce }) => enforce && ('confine' in gate || 'escalationCap' in gate))
    const { en, zh } = modeName(mode)
    const display = { en: `It asked for ${en}: ${justification}`, zh: `它请求“${zh}”：${justification}` }
    // After a no, a pass leads to this prompt again.
    const canRetry = answer !== 'allowed-once' && isMode(mode) && passage.call.escalatable && wasForeseen
    const retry = canRetry ? { ...passage.retryOf(passage.lifted), widen: mode } : undefined
    const cause = { rule: 'escalation', reason: request.reason!, display }
    if (mounted) passage.record([{ mounted, ...cause }], deedOf(answer), retry)
    if (answer !== 'allowed-once') return answer

    await passage.examineAgain()
    const fresh = passage.openFindings()
    if (fresh.length > 0) return stopWith(passage.refuse(fresh, passage.obstacle(fresh) ?? 'changed'))
    const refusal = wasForeseen ? await passage.prepare(ask) : undefined
    return refusal ? stopWith(refusal) : answer
  }

  async function afterRun(exec: Execution, result: Result, next: () => Promise<PostDecision>): Promise<PostDecision> {
    const decision = await next()
    const passage = passages.get(exec.token)
    if (!passage?.admitted) return decision
    return settle(hub, passage, result, decision, exec.parent && passages.get(exec.parent))
  }

  ctx.on('tools/pre-execute', beforePrompt, { prepend: true })
  ctx.on('tools/execute', aroundTool, { prepend: true })
  ctx.on('tools/post-execute', afterRun, { prepend: true })
  ctx.on('tools/result', (exec: Execution) => void passages.delete(exec.token))
  ctx.on('agent/pre-step', rewordJobNotices(hub))
  if (ctx.get('tools')!.guard?.(guard)) hub.provide(ctx, 'guard')
  ctx.inject(['approval'], (inner) => void wrap(inner, inner.get('approval')!, 'request', onPrompt))
}

export const pipeline: Feature = { services: ['tools'], wanted: () => true, install }
