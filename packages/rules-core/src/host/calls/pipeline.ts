import { isMode, isWider } from '../../modes.ts'
import { ToolCall } from './call.ts'
import {
  wrap,
  type ApprovalOutcome,
  type ApprovalRequest,
  type DshContext,
  type Execution,
  type Result,
} from '../dsh/types.ts'
import type { Feature, Hub, Topic } from '../hub.ts'
import { failure, judge, type Finding, type Judgement } from './judge.ts'
import type { Action } from '../decisions/log.ts'
import { label, passHint, promptText, refusalText } from './messages.ts'
import { advise, noteTerminal, readOutcome, type PostDecision } from './results.ts'
import { messageOf } from '../../text.ts'

type PreDecision = { kind: string; reason?: string }

/** One call on its way through DSH. */
interface Passage {
  readonly call: ToolCall
  /** What the user has said yes to. */
  approved?: readonly Finding[]
  /** The judgement that let it run. */
  admitted?: Judgement
  /** DSH's prompt for its escalation got a no, or no answer. */
  rejected?: boolean
}

const ANSWERS: Record<ApprovalOutcome, Action> = {
  'allowed-once': 'approved',
  rejected: 'rejected',
  cancelled: 'cancelled',
  unavailable: 'refused',
}

function topicOf(call: ToolCall, passable: boolean): Topic {
  const { session, tool, subject } = call
  return { session, tool, subject, fingerprint: passable ? call.fingerprint : undefined }
}

/** DSH is about to ask for this call's escalation, so the gates' question can ride on that prompt. */
function dshWillAsk(call: ToolCall): boolean {
  const { escalation } = call
  if (!escalation?.justification || !call.escalatable) return false
  return call.session.escalations.some((mode) => mode === call.args.sandbox_permissions)
}

function unanswered(questions: readonly Finding[], { approved = [] }: Passage): Finding[] {
  return questions.filter((question) => !approved.some((yes) => label(yes) === label(question)))
}

function install(ctx: DshContext, hub: Hub): void {
  const passages = new WeakMap<symbol, Passage>()
  /** Admitted calls that DSH has yet to ask about, by call id within each agent. */
  const escalating = new WeakMap<object, Map<string, Passage>>()

  function passageOf(exec: Execution): Passage {
    const passage = passages.get(exec.token) ?? { call: new ToolCall(hub, exec) }
    passages.set(exec.token, passage)
    return passage
  }

  /** Logs the stops and words them for the model. */
  function refuse(call: ToolCall, stops: readonly Finding[], answer?: ApprovalOutcome): string {
    const log = (stop: Finding): number =>
      hub.record(stop.mounted, answer ? ANSWERS[answer] : 'refused', stop, topicOf(call, stop.passable)).id
    return stops.map((stop) => refusalText(stop, log(stop), answer)).join('\n')
  }

  /** Asks where a gate wants to, and refuses early so that nobody asks about a call that the guard would refuse. */
  async function beforePrompt(exec: Execution, next: () => Promise<PreDecision>): Promise<PreDecision> {
    const passage = passageOf(exec)
    const { call } = passage
    const { stops } = judge(hub, call)
    if (stops.length === 0) return next()
    if (stops[0]!.action === 'deny' || !call.session.canAsk) return { kind: 'deny', reason: refuse(call, stops) }

    const others = await next()
    if ((others.kind !== 'allow' && others.kind !== 'ask') || dshWillAsk(call)) return others
    const answer = await hub.root.get('approval')!.request({
      agent: exec.agent!,
      toolName: exec.name,
      callId: exec.callId,
      reason: [promptText(call, stops), others.reason].filter(Boolean).join(' '),
      signal: exec.signal,
    })
    if (answer !== 'allowed-once') return { kind: 'deny', reason: refuse(call, stops, answer) }
    passage.approved = stops
    for (const stop of stops) hub.record(stop.mounted, 'approved', stop, topicOf(call, false))
    return { kind: 'allow' }
  }

  /** The enforcement. It judges afresh: the listener above can be skipped, and a prompt can stay open for long. */
  function guard(exec: Execution): string | undefined {
    const passage = passageOf(exec)
    const { call } = passage
    const judgement = judge(hub, call)
    const { stops, watched, confinements, passes } = judgement
    if (stops[0]?.action === 'deny') return refuse(call, stops)
    const questions = unanswered(stops, passage)
    if (questions.length > 0 && !dshWillAsk(call)) return refuse(call, questions)

    for (const mounted of hub.gates) {
      try {
        mounted.gate.admit?.(call)
      } catch (error) {
        if (mounted.enforce) return refuse(call, [{ ...failure(error), mounted, passable: false }])
      }
    }
    for (const [pass, mounted] of passes) {
      hub.log.spend(pass)
      hub.record(mounted, 'passed', pass, topicOf(call, false))
    }
    for (const finding of watched) {
      hub.record(finding.mounted, finding.action === 'ask' ? 'asked' : 'refused', finding, topicOf(call, false))
    }
    for (const [mounted, { rule, reason = '' }] of confinements) {
      if (rule) hub.record(mounted, 'confined', { rule, reason }, topicOf(call, true))
    }
    passage.admitted = judgement
    hub.keepsEscalation.set(exec.token, call.escalation !== undefined)
    if (call.escalation && exec.agent) {
      escalating.set(exec.agent, (escalating.get(exec.agent) ?? new Map<string, Passage>()).set(exec.callId, passage))
    }
    return undefined
  }

  /** DSH's own prompt for an escalation. It is only watched, unless another question rides on it. */
  async function onEscalation(
    ask: (request: ApprovalRequest) => Promise<ApprovalOutcome>,
    request: ApprovalRequest,
  ): Promise<ApprovalOutcome> {
    const passage = escalating.get(request.agent)?.get(request.callId ?? '')
    if (!passage?.admitted) return ask(request)
    const { call } = passage
    const questions = unanswered(passage.admitted.stops, passage)
    const { displayReason: _displayReason, ...plain } = request
    const answer = await ask(
      questions.length > 0 ? { ...plain, reason: `${promptText(call, questions)} Also: ${request.reason}` } : request,
    )
    passage.rejected = answer === 'rejected' || answer === 'unavailable'
    for (const question of questions) hub.record(question.mounted, ANSWERS[answer], question, topicOf(call, false))
    // The guard is behind it, and a cap may have been lowered while the prompt was open.
    const mode = call.args.sandbox_permissions
    const isOverCap = isMode(mode) && isWider(mode, call.session.escalationCap) && isWider(mode, call.session.mode)
    return answer === 'allowed-once' && isOverCap ? 'cancelled' : answer
  }

  async function afterRun(exec: Execution, result: Result, next: () => Promise<PostDecision>): Promise<PostDecision> {
    const decision = await next()
    const { call, admitted, rejected = false } = passages.get(exec.token) ?? {}
    if (!call || !admitted) return decision
    const outcome = readOutcome(call, result, decision, rejected)
    noteTerminal(call, result, outcome)
    const advice = hub.gates.flatMap((mounted) => {
      const settle = () => mounted.gate.settle?.(call, outcome, admitted.confinements.get(mounted))
      const said = hub.safely(mounted, settle, undefined)
      if (!said || !mounted.enforce) return []
      const entry = said.passable && hub.record(mounted, 'confined', said.passable, topicOf(call, true))
      const insteadOfRetry = entry
        ? `${said.passable.reason} If it is needed, ${passHint(entry.id)}`
        : said.insteadOfRetry
      return [{ gate: mounted.name, note: said.note, insteadOfRetry }]
    })
    return advise(call, result, decision, advice, call.nested ? [] : hub.takeNotices(call.session))
  }

  ctx.on('tools/pre-execute', beforePrompt, { prepend: true })
  ctx.on('tools/post-execute', afterRun, { prepend: true })
  ctx.on('tools/result', (exec: Execution) => {
    if (exec.agent) escalating.get(exec.agent)?.delete(exec.callId)
  })
  const isGuarded = ctx.get('tools')!.guard?.((exec) => {
    try {
      return guard(exec)
    } catch (error) {
      return `dsh-gates could not judge this call, so it is refused: ${messageOf(error)}. Tell the user.`
    }
  })
  if (isGuarded) hub.provide(ctx, 'guard')
  ctx.inject(['approval'], (inner) => void wrap(inner, inner.get('approval')!, 'request', onEscalation))
}

export const pipeline: Feature = { services: ['tools'], wanted: () => true, install }
