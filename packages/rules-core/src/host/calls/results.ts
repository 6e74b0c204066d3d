// After a call has run: what the session has to remember of it, and what the gates add to its result.
import { isMode, isWider, MODES } from '../../modes.ts'
import { closedTerminal, deniedJob, hasFailed, invitationIn, isJobNotice } from '../dsh/outcomes.ts'
import { openedTerminal, promotedTo, replaceInvitation, wasDenied } from '../dsh/outcomes.ts'
import type { Agent, Block, Result, StepDecision } from '../dsh/types.ts'
import type { Outcome } from '../gate.ts'
import type { Hub } from '../hub.ts'
import { sessionOf } from '../sessions.ts'
import type { Passage } from './passage.ts'
import { offeredModes } from './variants.ts'

export type PostDecision = { kind: string; content?: Block[]; feedback?: Block[]; value?: unknown }

const MAX_JOBS = 32
const MAX_NOTES = 12
const NEVER_RAN: Outcome = {
  denied: false,
  failed: false,
  rejected: false,
  invitation: undefined,
  deniedEarlier: undefined,
}

/** `program` is the call whose program made this one. */
export function settle(
  hub: Hub,
  passage: Passage,
  result: Result,
  decision: PostDecision,
  program: Passage | undefined,
): PostDecision {
  const { call, confinements } = passage.prepared ?? passage.examination
  const { rejected, lateRefusal } = passage
  if (lateRefusal) {
    for (const one of hub.gates) hub.safely(one, () => one.gate.settle?.(call, NEVER_RAN, undefined), undefined)
    return { kind: 'block', feedback: [{ type: 'text', text: `Error: ${lateRefusal}` }] }
  }
  const isAccepted = decision.kind === 'accept'
  const outcome: Outcome = {
    denied: isAccepted && wasDenied(call, result),
    failed: isAccepted && !rejected && hasFailed(call, result),
    rejected,
    invitation: invitationIn(call, result),
    deniedEarlier: call.session.promoted.get(deniedJob(call, result) ?? ''),
  }
  noteShells(passage, result)
  noteFailure(hub, passage, outcome, program)

  const canReword = isAccepted && !('value' in decision)
  const notes = [...(canReword && !call.nested ? call.session.takeNotices() : []), ...passage.notes]
  let instead: string | undefined
  for (const mounted of hub.gates) {
    const advise = () => mounted.gate.settle?.(call, outcome, confinements.get(mounted))
    const { note, insteadOfRetry, copy } = hub.safely(mounted, advise, undefined) ?? {}
    if (!mounted.enforce) continue
    if (note) notes.push(`[${mounted.name}: ${note}]`)
    if (insteadOfRetry && outcome.invitation) instead = `[${mounted.name}: ${insteadOfRetry}]`
    if (!copy) continue
    const { session, tool, subject } = call
    hub.record([{ ...copy, mounted }], 'copied', { session, tool, subject, copy: { id: copy.id, own: copy.own } })
  }
  // A program gets only the value of a call that succeeds, so the model reads these with the program's own result.
  const wayOn = instead && (outcome.denied || outcome.deniedEarlier) ? [instead] : []
  for (const line of program && !result.isError ? [...notes, ...wayOn] : []) {
    if (program!.notes.size < MAX_NOTES) program!.notes.add(line)
  }
  if ((notes.length === 0 && !instead) || !canReword) return decision

  const blocks = (decision.content ?? result.content).map((block) =>
    instead && block.text ? { ...block, text: replaceInvitation(block.text, instead) } : block,
  )
  // Notes go first and in the same block: the web card wants one block that ends with the exit code.
  const lead = blocks[0]?.type === 'text' ? [blocks.shift()!.text] : []
  const content = [{ type: 'text', text: [...notes, ...lead].join('\n') }, ...blocks]
  // A program sees only the message of a failure, and blocking is the one way to reword that.
  return call.nested && result.isError ? { ...decision, kind: 'block', feedback: content } : { ...decision, content }
}

/** Later calls do not say where a terminal was opened, nor which call a job came from. */
function noteShells({ call }: Passage, result: Result): void {
  const { terminals, promoted } = call.session
  const [opened, closed, job] = [openedTerminal(call, result), closedTerminal(call, result), promotedTo(result)]
  if (opened !== undefined) terminals.set(opened, { cwd: call.cwd })
  if (closed !== undefined) terminals.delete(closed)
  if (job !== undefined) promoted.set(job, call)
  if (promoted.size > MAX_JOBS) promoted.delete(promoted.keys().next().value!)
}

/** DSH misses some denials, so a person can send any failed command to its prompt for wider access. */
function noteFailure(hub: Hub, passage: Passage, { denied, failed }: Outcome, program: Passage | undefined): void {
  const { call } = passage
  // A file tool's denial is never missed, and a program that fails after one of its calls did is not the cause.
  const mayBeSandbox = denied || (failed && (call.shell || call.program))
  if (!mayBeSandbox || passage.hadFailure || !call.escalatable) return
  if (program) program.hadFailure = true
  const ranIn = call.escalation?.mode
  const widen = call.session.escalations.find((mode) => !isMode(ranIn) || isWider(mode, ranIn))
  if (!widen) return
  if (!call.dshWillAsk) for (const pass of passage.spent) hub.passes.add({ ...pass, onlyWider: true })
  const retry = { ...passage.retryOf(passage.lifted), widen }
  call.session.root.lastStop = { tool: call.tool, subject: call.subject, retry }
}

/** A job's end is announced with DSH's invitation to retry, at a time when the model cannot see the fields for it. */
export function rewordJobNotices(
  hub: Hub,
): (step: { agent: Agent }, next: () => Promise<StepDecision>) => Promise<StepDecision> {
  const advice = '[read the job with job_output before you retry it]'
  return async ({ agent }, next) => {
    const decision = await next()
    if (!decision.messages?.some(isJobNotice)) return decision
    if (offeredModes(hub, sessionOf(hub, agent.session), 'bash', MODES).length === MODES.length) return decision
    const reword = (block: Block): Block =>
      block.text ? { ...block, text: replaceInvitation(block.text, advice) } : block
    const messages = decision.messages.map((one) =>
      isJobNotice(one) ? { ...one, content: one.content.map(reword) } : one,
    )
    return { ...decision, messages }
  }
}
