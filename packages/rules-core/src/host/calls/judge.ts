// Asking every gate about one call, and applying the person's passes to what they find.
import { messageOf } from '../../text.ts'
import { deny, worstFirst, type Stop, type Verdict } from '../../verdict.ts'
import type { Pass } from '../decisions/passes.ts'
import type { Confinement, Escalation, Seam } from '../gate.ts'
import { isWatched, type Hub, type Mounted } from '../hub.ts'
import { digest, type ToolCall } from './call.ts'

export interface GateFinding extends Stop {
  readonly mounted: Mounted
}

export interface SortedFindings {
  /** What stops the call, worst first. */
  readonly stops: readonly GateFinding[]
  /** What would stop it but for a pass. */
  readonly lifted: readonly GateFinding[]
  /** What the gates that only watch, and the rules on trial, would have stopped. */
  readonly watched: readonly GateFinding[]
}

type Verdicts = Verdict | readonly (Verdict | undefined)[] | undefined

const SEAMS: Record<Seam, string> = { sandbox: 'sandbox policy service', subagents: 'known way to start subagents' }

export function missingSeams(hub: Hub, { gate }: Mounted): string[] {
  const wanted = (seam: Seam): boolean => seam !== 'subagents' || hub.service('subagents') !== undefined
  const missing = (gate.needs ?? []).filter((seam) => !hub.seams.has(seam) && wanted(seam)).map((seam) => SEAMS[seam])
  return hub.seams.has('guard') ? missing : [...missing, 'tool guard']
}

export function failure(error: unknown): Stop {
  const cause = messageOf(error)
  const display = {
    en: `A gate failed, so the call is refused: ${cause}`,
    zh: `关卡出错，因此拒绝了这次调用：${cause}`,
  }
  const reason = `The gate failed, so it cannot let this through: ${cause}. Tell the user.`
  return { ...deny('gate-error', reason, display), firm: true }
}

/** Equal only for a finding that reads the same, so that a yes or a pass lifts no more than was shown. */
export function keyOf({ mounted, rule, reason }: GateFinding): string {
  return digest([mounted.name, rule, reason])
}

/** Equal whenever the same rule asks about the same command in the same place. */
export function questionOf({ mounted, rule, action, covers }: GateFinding, call: ToolCall): string {
  // Another machine is named in the arguments of the program that reaches it.
  const places = new Set(call.reading?.invocations.map(({ cwd, machine, parent }) => (machine ? parent?.args : cwd)))
  // A variable such as DATABASE_URL can aim the same command at something else.
  const variables = call.shell?.command.match(/\b[A-Z][A-Z\d_]* ?= ?\S*/g)
  return digest([mounted.name, rule, action, call.cwd, [...places], variables, covers ?? call.identity])
}

export function isPassable({ action, firm, mounted }: GateFinding): boolean {
  return !firm && (action === 'ask' || !mounted.gate.firm)
}

/** A call at one moment, with what the gates have found out about it. */
export class Examination {
  readonly call: ToolCall
  /** The open passes that may apply to it. */
  readonly passes: readonly Pass[]
  readonly confinements: Map<Mounted, Confinement>
  readonly facts: Map<Mounted, unknown> = new Map()
  /** The gates that threw. */
  readonly #failures = new Map<Mounted, Stop>()
  readonly #hub: Hub

  /** Settles which wider access the call goes on to ask for, unless it is too late, as it was `admitted` already. */
  constructor(hub: Hub, call: ToolCall, admitted?: Examination) {
    this.#hub = hub
    this.call = call
    const applies = ({ scope, decision }: Pass): boolean => scope === 'session' || decision.retry.call === call.identity
    this.passes = admitted?.passes ?? hub.passes.open(call.session.root.id).filter(applies)
    this.confinements = admitted?.confinements ?? new Map()
    call.escalation = admitted?.call.escalation ?? widenedBy(this.passes, call) ?? call.requested
    if (call.escalation?.by !== 'model') return
    for (const mounted of hub.gates) {
      try {
        const confinement = mounted.gate.confine?.(call)
        if (confinement) this.confinements.set(mounted, confinement)
      } catch (error) {
        this.#failures.set(mounted, failure(error))
      }
    }
    if (this.confinements.keys().some(({ enforce }) => enforce)) call.escalation = undefined
  }

  /** Has each gate gather the facts that are still missing. Those that need no wait are there when this returns. */
  gather(signal: AbortSignal = new AbortController().signal): Promise<unknown> {
    const due = this.#hub.gates.filter((one) => one.gate.gather && !this.facts.has(one) && !this.#failures.has(one))
    return Promise.all(
      due.map(async (mounted) => {
        try {
          const facts = mounted.gate.gather!(this.call, signal)
          this.facts.set(mounted, facts instanceof Promise ? await facts : facts)
        } catch (error) {
          this.#failures.set(mounted, failure(error))
        }
      }),
    )
  }

  /** Changes nothing. */
  judge(): SortedFindings {
    return this.sort(this.#hub.gates.flatMap((mounted) => findingsOf(mounted, () => this.#decide(mounted))))
  }

  sort(found: readonly GateFinding[]): SortedFindings {
    const kindOf = (one: GateFinding) => (isWatched(one) ? 'watched' : this.#isLifted(one) ? 'lifted' : 'stops')
    return { stops: [], lifted: [], watched: [], ...Object.groupBy(worstFirst(found), kindOf) }
  }

  #decide(mounted: Mounted): Verdicts {
    const [missing] = missingSeams(this.#hub, mounted)
    if (missing) {
      this.#hub.warn(mounted, `this DSH has no ${missing}, so tool calls are refused`)
      throw new Error(`this DSH has no ${missing}`)
    }
    if (this.#failures.has(mounted)) return this.#failures.get(mounted)
    if (mounted.gate.gather && !this.facts.has(mounted))
      throw new Error('it had no time to look at what the call would touch')
    // Had it been enforced, the call would have lost its request before it was judged.
    if (!mounted.enforce && this.confinements.has(mounted)) return undefined
    return mounted.gate.decide?.(this.call, this.facts.get(mounted))
  }

  #isLifted(finding: GateFinding): boolean {
    const lifts = ({ scope, onlyWider, decision: { retry } }: Pass): boolean =>
      scope === 'session'
        ? retry.questions.includes(questionOf(finding, this.call))
        : retry.findings.includes(keyOf(finding)) && (!onlyWider || this.call.dshWillAsk)
    return isPassable(finding) && this.passes.some(lifts)
  }
}

function widenedBy(passes: readonly Pass[], call: ToolCall): Escalation | undefined {
  const retry = passes.find(({ decision: { retry } }) => retry.widen && retry.call === call.identity)?.decision.retry
  if (!retry || !call.escalatable) return undefined
  const { requested, session } = call
  const mode = [requested?.mode, retry.widen].find((one) => session.escalations.some((grantable) => grantable === one))
  const allowed = session.language === 'zh' ? '你已放行这次调用。' : 'You allowed this call to ask for it.'
  return mode === undefined ? undefined : { mode, justification: requested?.justification || allowed, by: 'person' }
}

/** What one of a gate's hooks finds, worst first. If it throws, that is the finding. */
export function findingsOf(mounted: Mounted, hook: () => Verdicts): GateFinding[] {
  try {
    const verdicts = hook()
    return verdicts ? worstFirst([verdicts].flat().map(checked)).map((stop) => ({ ...stop, mounted })) : []
  } catch (error) {
    return [{ ...failure(error), mounted }]
  }
}

/** An async `decide` would otherwise pass every call in silence. */
function checked(verdict: Verdict | undefined): Verdict | undefined {
  if (!verdict || verdict.action === 'allow') return verdict
  if (['ask', 'deny'].includes(verdict.action) && verdict.rule && verdict.reason) return verdict
  throw new Error('decide() must return allow, ask(rule, reason), deny(rule, reason), a list of those, or undefined')
}
