// What a person can see and do. `/gates` and the bundle's page are both views of this.
import { oneLine, WordedError, type Words } from '../../text.ts'
import { ToolCall } from '../calls/call.ts'
import { Examination } from '../calls/judge.ts'
import type { Decision, LoggedFinding } from '../decisions/log.ts'
import { PASS_MINUTES, type Pass, type PassScope } from '../decisions/passes.ts'
import { NATIVE_SHELL } from '../dsh/arguments.ts'
import type { GateCommand } from '../gate.ts'
import type { Hub } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { grantedWords, requestToRepeat } from './pass-words.ts'
import { statusOf, type Status } from './status.ts'

export interface ShownDecision extends Decision {
  /** The passes that it can be given. */
  readonly scopes: readonly PassScope[]
  /** The pass that is open for it. */
  readonly allowed: PassScope | undefined
}

export interface TestResult {
  /** Worst first. */
  readonly findings: readonly (LoggedFinding & { readonly action: 'ask' | 'deny'; readonly enforced: boolean })[]
  /** How the command was read. */
  readonly lines: readonly string[]
}

/** A call that was approved has had its one run. */
const scopesOf = ({ retry, action }: Decision): PassScope[] =>
  !retry ? [] : action === 'approved' ? ['session'] : ['once', 'session']

export class Control {
  readonly #hub: Hub

  constructor(hub: Hub) {
    this.#hub = hub
  }

  /** With no session, it covers all that are open. */
  status(sessionId?: string): Status {
    const everyone = (this.#hub.root.get('agents')?.list() ?? []).map(({ session }) => sessionOf(this.#hub, session))
    const session = this.#live(sessionId)
    return statusOf(this.#hub, session ?? sessionOf(this.#hub, undefined), session ? [session] : everyone)
  }

  /** Newest first: those of a session and its subagents, or all. */
  decisions(sessionId?: string): ShownDecision[] {
    const root = this.#rootOf(sessionId)
    const scopes = new Map(this.#hub.passes.open().map(({ decision, scope }) => [decision.id, scope]))
    return this.#hub.log
      .all()
      .filter((decision) => root === undefined || decision.root === root)
      .map((decision) => ({ ...decision, scopes: scopesOf(decision), allowed: scopes.get(decision.id) }))
  }

  passes(sessionId?: string): Pass[] {
    return this.#hub.passes.open(this.#rootOf(sessionId))
  }

  /** Gives a pass, and sets the agent going. With `sessionId`, the decision has to be that session's. */
  allow(id: number, scope: PassScope, sessionId?: string): Words {
    const decision = this.#hub.log.get(id)
    if (!decision || (sessionId !== undefined && decision.root !== this.#rootOf(sessionId))) {
      throw new WordedError({
        en: `This session has no decision #${id}. /gates log lists those that it has.`,
        zh: `本会话没有 #${id} 这条记录。/gates log 会列出已有的记录。`,
      })
    }
    const { retry, action, enforced, findings } = decision
    if (!retry && enforced && action === 'refused') {
      const gates = [...new Set(findings.map(({ gate }) => gate))].join(', ')
      throw new WordedError({
        en: `No pass for #${id}: only a change to the config of ${gates} lifts it.`,
        zh: `无法放行 #${id}：只有修改 ${gates} 的配置才能解除。`,
      })
    }
    if (!retry || !scopesOf(decision).includes(scope)) {
      throw new WordedError({
        en: `No pass for #${id}: it stopped no call.`,
        zh: `无法放行 #${id}：它没有拦下任何调用。`,
      })
    }
    // A prompt offers the id of the question's first time, and the person may just have said yes to its second.
    const hasRun = scope === 'session' && this.#wasApprovedSince({ ...decision, retry })
    const passed = { ...decision, retry: hasRun ? { ...retry, widen: undefined } : retry }
    const expires = scope === 'once' ? Date.now() + PASS_MINUTES * 60_000 : Infinity
    this.#hub.passes.add({ decision: passed, scope, expires })
    const session = this.#live(decision.root)
    session?.rejected.delete(retry.call)
    const repeat = hasRun ? undefined : this.#resume(passed, session) ? 'under-way' : 'to-ask-for'
    this.#hub.changed()
    return grantedWords(passed, scope, repeat)
  }

  /** The id of the last stopped or failed call, from the log after a restart. A failed one gets its id now. */
  lastStop(sessionId: string): number {
    const session = this.#live(sessionId)?.root
    const last = session?.lastStop ?? this.decisions(sessionId).find(({ scopes }) => scopes.includes('once'))?.id
    if (typeof last === 'number') return last
    if (!session || !last || last === 'none') {
      throw new WordedError({
        en: 'No call has been stopped or has failed just now in a way that a pass can help. For an earlier one, find it in /gates log and type /gates allow <id>.',
        zh: '刚才没有可以放行的调用。若要放行更早的调用，请在 /gates log 中找到它，再输入 /gates allow <id>。',
      })
    }
    const { id } = this.#hub.record([], 'failed', { session, ...last })
    return (session.lastStop = id)
  }

  withdraw(id: number, sessionId?: string): Words {
    if (!this.passes(sessionId).some(({ decision }) => decision.id === id)) {
      throw new WordedError({
        en: `There is no open pass #${id}. It was used, or has run out.`,
        zh: `#${id} 没有有效的放行：已用过或已过期。`,
      })
    }
    this.#hub.passes.delete(id)
    this.#hub.changed()
    return { en: `The pass #${id} is withdrawn.`, zh: `已撤回 #${id} 的放行。` }
  }

  /** Judges a command as a call would be judged. It runs nothing and logs nothing. */
  async test(
    command: string,
    where: { sessionId?: string | undefined; cwd?: string | undefined } = {},
  ): Promise<TestResult> {
    const hub = this.#hub
    const live = this.#live(where.sessionId)
    const session = live ?? sessionOf(hub, undefined)
    if (!live && where.cwd) session.folders.policy = { mode: session.mode, workspaceRoot: where.cwd }
    const request = { name: NATIVE_SHELL, arguments: { command, workdir: where.cwd }, agent: live?.agent }
    const examination = new Examination(hub, new ToolCall(hub, request, session))
    await examination.gather()
    const { stops, watched } = examination.judge()
    const findings = [...stops, ...watched].map(({ mounted, ...stop }, at) => ({
      ...stop,
      gate: mounted.name,
      enforced: at < stops.length,
    }))
    const lines = hub.gates.flatMap(
      (mounted) => hub.safely(mounted, () => mounted.gate.explain?.(examination.call), []) ?? [],
    )
    return { findings, lines: lines.map((line) => oneLine(line)) }
  }

  /** The commands that the gates add to `/gates`, by their first word. */
  commands(): Map<string, GateCommand> {
    return new Map(this.#hub.gates.flatMap(({ gate }) => Object.entries(gate.commands ?? {})))
  }

  #live(sessionId: string | undefined): LiveSession | undefined {
    const agent = sessionId === undefined ? undefined : this.#hub.root.get('agents')?.get(sessionId)
    return agent && sessionOf(this.#hub, agent.session)
  }

  #rootOf(sessionId: string | undefined): string | undefined {
    return this.#live(sessionId)?.root.id ?? sessionId
  }

  #wasApprovedSince({ id, root, retry }: Pass['decision']): boolean {
    const approved = this.#hub.log.all().filter((one) => one.id >= id && one.root === root && one.action === 'approved')
    return approved.some((one) => one.retry?.questions.some((question) => retry.questions.includes(question)))
  }

  /** Tells the agent to repeat the call, in a message of the kind that every DSH stores and shows. */
  #resume(decision: Pass['decision'], session: LiveSession | undefined): boolean {
    if (!session?.agent) return false
    const id = crypto.randomUUID()
    // It shows as the person's own message, and a model answers in the language of the last one.
    const text = requestToRepeat(decision)[session.language]
    this.#hub.ownMessages.add(id)
    session.agent.steer({ id, role: 'user', source: { kind: 'user' }, content: [{ type: 'text', text }] })
    return true
  }
}
