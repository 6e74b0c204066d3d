// One call on its way through DSH: looked at, asked about, admitted and prepared for.
import { isMode, isWider, type Mode } from '../../modes.ts'
import { withoutClientLines } from '../../internal/index.ts'
import type { Deed, Retry } from '../decisions/log.ts'
import type { Pass } from '../decisions/passes.ts'
import { ledBy } from '../dsh/audience.ts'
import type { ApprovalOutcome, ApprovalRequest, Execution } from '../dsh/types.ts'
import type { GateCause, Hub } from '../hub.ts'
import { ToolCall } from './call.ts'
import { Examination, failure, isPassable, keyOf, questionOf, type GateFinding } from './judge.ts'
import { promptWords, refusalText, type WhyRefused } from './messages.ts'

export type Ask = (request: ApprovalRequest) => Promise<ApprovalOutcome>

const DEEDS: Partial<Record<WhyRefused | ApprovalOutcome, Deed>> = {
  'allowed-once': 'approved',
  rejected: 'rejected',
  cancelled: 'cancelled',
}

export const deedOf = (answer: WhyRefused | ApprovalOutcome): Deed => DEEDS[answer] ?? 'refused'

export class Passage {
  examination: Examination
  /** It got past the guard. */
  admitted = false
  /** The person has answered a prompt about it. */
  asked = false
  /** DSH's prompt for its escalation got a no, or no answer. */
  rejected = false
  /** The gates stopped it after the guard, and this is what the model should read. */
  lateRefusal: string | undefined
  /** The examination that `before` was given, which `settle` has to get too. */
  prepared: Examination | undefined
  /** One of the calls that this program made has failed. */
  hadFailure = false
  /** What its passes lifted, and the passes that it used up. */
  lifted: readonly GateFinding[] = []
  spent: readonly Pass[] = []
  /** Lines from the calls that this program made, whose own results the model does not see. */
  readonly notes: Set<string> = new Set()
  readonly exec: Execution
  readonly #hub: Hub
  readonly #approved = new Set<string>()

  constructor(hub: Hub, exec: Execution) {
    this.#hub = hub
    this.exec = exec
    this.examination = new Examination(hub, new ToolCall(hub, exec))
  }

  get call(): ToolCall {
    return this.examination.call
  }

  gather(): Promise<unknown> {
    return this.examination.gather(this.exec.signal)
  }

  /** A prompt can stay open for long, and meanwhile a script, a rule or the folder may change. */
  async examineAgain(): Promise<void> {
    const call = new ToolCall(this.#hub, this.exec)
    this.examination = new Examination(this.#hub, call, this.admitted ? this.examination : undefined)
    await this.gather()
  }

  /** The findings that neither a yes nor a pass has lifted, worst first. */
  openFindings(): GateFinding[] {
    return this.#unapproved(this.examination.judge().stops)
  }

  /** Why these findings cannot be put to the person, if they cannot. */
  obstacle(stops: readonly GateFinding[]): WhyRefused | undefined {
    if (stops[0]!.action === 'deny') return 'denied'
    if (!this.call.session.canAsk) return 'unasked'
    return this.call.session.rejected.has(this.call.identity) ? 'rejected-before' : undefined
  }

  /** Logs the refusal, and words it for the model. */
  refuse(stops: readonly GateFinding[], why: WhyRefused): string {
    const { call } = this
    // Stop makes the hooks that were waiting throw, which is no failure of their gate.
    if (why === 'denied' && this.exec.signal?.aborted) return 'the call was cancelled.'
    // Nobody said no, so the repeat needs the passes that brought it this far.
    if (why !== 'rejected' && why !== 'cancelled') for (const pass of this.spent) this.#hub.passes.add(pass)
    const id = this.record(stops, deedOf(why), stops.every(isPassable) ? this.retryOf(stops) : undefined)
    call.session.root.lastStop = id
    return refusalText(call, stops, id, why)
  }

  /** Shows the questions, before whatever else the request asks. Returns the refusal unless the answer is yes. */
  async put(
    questions: readonly GateFinding[],
    ask: Ask,
    request?: ApprovalRequest,
  ): Promise<{ answer: ApprovalOutcome; refusal: string | undefined }> {
    const { call, exec } = this
    const ours = promptWords(call, questions, this.#askedBefore(questions))
    const { agent, name: toolName, callId, signal } = exec
    const answer = await ask(
      ledBy(ours, call.session.language, { agent: agent!, toolName, callId, signal, ...request }),
    )
    if (answer === 'rejected') call.session.rejected.add(call.identity)
    if (answer !== 'allowed-once') return { answer, refusal: this.refuse(questions, answer) }
    for (const question of questions) this.#approved.add(keyOf(question))
    this.record(questions, 'approved', questions.every(isPassable) ? this.retryOf(questions, false) : undefined)
    return { answer, refusal: undefined }
  }

  /** The enforcement. It judges again, since another plugin can skip the listener that asks. */
  guard(): string | undefined {
    void this.gather()
    const { call, passes } = this.examination
    const { stops, lifted, watched } = this.examination.judge()
    const open = this.#unapproved(stops)
    const why = open.length > 0 && (this.obstacle(open) ?? (call.dshWillAsk ? undefined : 'changed'))
    if (why) return this.refuse(open, why === 'changed' && !this.asked ? 'unasked' : why)

    for (const mounted of this.#hub.gates) {
      try {
        mounted.gate.admit?.(call)
      } catch (error) {
        if (mounted.enforce) return this.refuse([{ ...failure(error), mounted }], 'denied')
      }
    }
    const once = passes.filter(({ scope, onlyWider }) => scope === 'once' && (!onlyWider || call.dshWillAsk))
    this.spent = once.filter(({ decision }) => this.#hub.passes.delete(decision.id))
    // A twin of this call, judged at the same moment, was quicker.
    if (this.spent.length < once.length) return 'the pass for this call has just been used. Do not repeat the call.'
    this.lifted = lifted
    this.admitted = true
    this.#logAdmission(watched)
    return undefined
  }

  /** Runs the gates' last step before the tool. Returns the refusal, if one of them stops the call after all. */
  async prepare(ask: Ask): Promise<string | undefined> {
    const examination = (this.prepared = this.examination)
    const { call, facts } = examination
    for (const mounted of this.#hub.gates.filter(({ gate, enforce }) => enforce && gate.before !== undefined)) {
      // A gate that was started again since the guard has yet to look.
      if (mounted.gate.gather && !facts.has(mounted)) await this.gather()
      const before = async () => mounted.gate.before!(call, facts.get(mounted), this.exec.signal)
      const stop = await before().catch(failure)
      const open = this.#unapproved(examination.sort(stop ? [{ ...stop, mounted }] : []).stops)
      if (open.length === 0) continue
      const why = this.obstacle(open)
      const refusal = why ? this.refuse(open, why) : (await this.put(open, ask)).refusal
      if (refusal) return refusal
    }
    return undefined
  }

  /** The text is about to reach its persistent shell. */
  noteInput(): void {
    const { shell, session } = this.call
    if (shell?.terminal === undefined) return
    const { cwd, terminalAfter: state } = this.call
    // A statement that was stopped once, and let through, is not to be judged again with the next line.
    const wasStopped = this.#approved.size > 0 || this.lifted.length > 0
    session.terminals.set(shell.terminal, { cwd, state: state && wasStopped ? withoutClientLines(state) : state })
  }

  /** Logs a decision about this call, and returns its id. */
  record(causes: readonly GateCause[], deed: Deed, retry?: Retry): number {
    const { session, tool, subject } = this.call
    const { id } = this.#hub.record(causes, deed, { session, tool, subject, retry })
    if (retry) session.root.asked.set(retry.questions.toSorted().join(), id)
    return id
  }

  /** What a pass for this call would lift. If the model wanted wider access, the pass goes on to ask for that. */
  retryOf(findings: readonly GateFinding[], mayWiden = true): Retry {
    const { call } = this
    const asked = call.requested?.by === 'model' && call.escalatable ? call.requested.mode : ''
    const wantsMore = mayWiden && asked !== '' && (!isMode(asked) || isWider(asked, call.session.mode))
    const { escalations } = call.session
    const widen: Mode | undefined = escalations.find((mode) => mode === asked) ?? escalations.at(-1)
    return {
      call: call.identity,
      folder: call.cwd,
      findings: findings.map(keyOf),
      questions: findings.map((finding) => questionOf(finding, call)),
      widen: wantsMore ? widen : undefined,
    }
  }

  #logAdmission(watched: readonly GateFinding[]): void {
    const { root } = this.call.session
    if (this.lifted.length > 0) this.record(this.lifted, 'passed')
    else if (this.spent.length > 0) this.#hub.changed()
    if (watched.length > 0) this.record(watched, watched[0]!.action === 'ask' ? 'asked' : 'refused')
    if (root.lastStop === root.earlierStop) root.lastStop = 'none'
    for (const [mounted, { rule, reason = '', display }] of this.examination.confinements) {
      if (!rule) continue
      const retry = mounted.enforce ? this.retryOf(this.lifted) : undefined
      const id = this.record([{ mounted, rule, reason, display }], 'confined', retry?.widen && retry)
      if (retry?.widen) root.lastStop = id
    }
  }

  #unapproved(stops: readonly GateFinding[]): GateFinding[] {
    return stops.filter((stop) => stop.action === 'deny' || !this.#approved.has(keyOf(stop)))
  }

  #askedBefore(questions: readonly GateFinding[]): number | undefined {
    const { session } = this.call
    const id = session.root.asked.get(this.retryOf(questions).questions.toSorted().join())
    return id !== undefined && session.hasCommands ? this.#hub.log.get(id)?.id : undefined
  }
}
