// Asking every gate about one call, and applying the person's passes to what they find.
import { messageOf } from '../../text.ts'
import { deny, worstFirst, type Stop, type Verdict } from '../../verdict.ts'
import type { Pass } from '../decisions/passes.ts'
import type { Confinement, Escalation, Seam } from '../gate.ts'
import type { Hub, Mounted } from '../hub.ts'
import { digest, type ToolCall } from './call.ts'

export interface GateFinding extends Stop {
  readonly mounted: Mounted
}

/** A call at one moment, with what the gates have found out about it. */
export interface Examination {
  readonly call: ToolCall
  /** The open passes that may apply to it. */
  readonly passes: readonly Pass[]
  readonly confinements: Map<Mounted, Confinement>
  readonly facts: Map<Mounted, unknown>
  /** The gates that threw. */
  readonly failures: Map<Mounted, Stop>
}

export interface SortedFindings {
  /** What stops the call, worst first. */
  readonly stops: readonly GateFinding[]
  /** What would stop it but for a pass. */
  readonly lifted: readonly GateFinding[]
  /** What the gates that only watch, and the rules on trial, would have stopped. */
  readonly watched: readonly GateFinding[]
}

const SEAMS: Record<Seam, string> = { sandbox: 'sandbox policy service', subagents: 'known way to start subagents' }
const NEVER_ABORTED = new AbortController().signal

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
export function questionOf({ mounted, rule, action, exemption }: GateFinding, call: ToolCall): string {
  // Another machine is named in the arguments of the program that reaches it.
  const places = new Set(call.reading?.invocations.map(({ cwd, machine, parent }) => (machine ? parent?.args : cwd)))
  // An `allow` line names the command, whatever stands around it. Another line may switch off a whole rule.
  const command = exemption?.startsWith('allow:') ? exemption : call.identity
  // A variable such as DATABASE_URL can aim the same command at something else.
  const variables = call.shell?.command.match(/\b[A-Z][A-Z\d_]* ?= ?\S*/g)
  return digest([mounted.name, rule, action, call.cwd, [...places], variables, command])
}

export function isPassable({ action, firm, mounted }: GateFinding): boolean {
  return !firm && (action === 'ask' || !mounted.gate.firm)
}

/** Settles which wider access the call goes on to ask for. `settled` is one that the gates are too late to drop. */
export function examine(hub: Hub, call: ToolCall, settled?: Escalation): Examination {
  const open = hub.passes.isEmpty ? [] : hub.passes.open(call.session.root.id)
  const passes = open.filter(({ scope, decision }) => scope === 'session' || decision.retry.call === call.identity)
  const examination: Examination = { call, passes, confinements: new Map(), facts: new Map(), failures: new Map() }
  call.escalation = settled ?? widenedBy(passes, call) ?? call.requested
  for (const mounted of call.escalation?.by === 'model' ? hub.gates : []) {
    try {
      const confinement = mounted.gate.confine?.(call)
      if (confinement) examination.confinements.set(mounted, confinement)
    } catch (error) {
      examination.failures.set(mounted, failure(error))
    }
  }
  if (examination.confinements.keys().some(({ enforce }) => enforce)) call.escalation = undefined
  return examination
}

function widenedBy(passes: readonly Pass[], call: ToolCall): Escalation | undefined {
  const retry = passes.find(({ decision: { retry } }) => retry.widen && retry.call === call.identity)?.decision.retry
  if (!retry || !call.escalatable) return undefined
  const { requested, session } = call
  const mode = [requested?.mode, retry.widen].find((one) => session.escalations.some((grantable) => grantable === one))
  const allowed = session.language === 'zh' ? '你已放行这次调用。' : 'You allowed this call to ask for it.'
  return mode === undefined ? undefined : { mode, justification: requested?.justification || allowed, by: 'person' }
}

/** Has each gate gather the facts that the examination lacks. Undefined if there is nothing to wait for. */
export function gather(
  hub: Hub,
  examination: Examination,
  signal: AbortSignal = NEVER_ABORTED,
): Promise<unknown> | undefined {
  const waits: Promise<unknown>[] = []
  for (const mounted of hub.gates) {
    if (!mounted.gate.gather || examination.facts.has(mounted) || examination.failures.has(mounted)) continue
    const keep = (facts: unknown): unknown => examination.facts.set(mounted, facts)
    const fail = (error: unknown): unknown => examination.failures.set(mounted, failure(error))
    try {
      const facts = mounted.gate.gather(examination.call, signal)
      if (facts instanceof Promise) waits.push(facts.then(keep, fail))
      else keep(facts)
    } catch (error) {
      fail(error)
    }
  }
  return waits.length > 0 ? Promise.all(waits) : undefined
}

function findingsOf(hub: Hub, mounted: Mounted, { call, facts, failures, confinements }: Examination): Stop[] {
  try {
    const [missing] = missingSeams(hub, mounted)
    if (missing) {
      hub.warn(mounted, `this DSH has no ${missing}, so tool calls are refused`)
      throw new Error(`this DSH has no ${missing}`)
    }
    if (failures.has(mounted)) return [failures.get(mounted)!]
    if (mounted.gate.gather && !facts.has(mounted))
      throw new Error('it had no time to look at what the call would touch')
    // Had it been enforced, the call would have lost its request before it was judged.
    if (!mounted.enforce && confinements.has(mounted)) return []
    const verdicts = mounted.gate.decide?.(call, facts.get(mounted))
    return verdicts ? worstFirst([verdicts].flat().map(checked)) : []
  } catch (error) {
    return [failure(error)]
  }
}

export function isLifted(finding: GateFinding, { call, passes }: Examination): boolean {
  if (passes.length === 0 || !isPassable(finding)) return false
  return passes.some(({ scope, onlyWider, decision: { retry } }) =>
    scope === 'session'
      ? retry.questions.includes(questionOf(finding, call))
      : retry.findings.includes(keyOf(finding)) && (!onlyWider || call.dshWillAsk),
  )
}

/** Changes nothing. */
export function judge(hub: Hub, examination: Examination): SortedFindings {
  const sorted = { stops: [] as GateFinding[], lifted: [] as GateFinding[], watched: [] as GateFinding[] }
  const found = hub.gates.flatMap((mounted) =>
    findingsOf(hub, mounted, examination).map((stop) => ({ ...stop, mounted })),
  )
  for (const finding of found.length > 1 ? worstFirst(found) : found) {
    if (!finding.mounted.enforce || finding.trial) sorted.watched.push(finding)
    else sorted[isLifted(finding, examination) ? 'lifted' : 'stops'].push(finding)
  }
  return sorted
}

/** An async `decide` would otherwise pass every call in silence. */
function checked(verdict: Verdict | undefined): Verdict | undefined {
  if (!verdict || verdict.action === 'allow') return verdict
  if (['ask', 'deny'].includes(verdict.action) && verdict.rule && verdict.reason) return verdict
  throw new Error('decide() must return allow, ask(rule, reason), deny(rule, reason), a list of those, or undefined')
}
