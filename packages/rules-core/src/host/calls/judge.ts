import { deny, type Stop, type Verdict } from '../../verdict.ts'
import type { ToolCall } from './call.ts'
import { wideShell } from '../sandbox/caps.ts'
import type { Confinement, Seam } from '../gate.ts'
import type { Hub, Mounted } from '../hub.ts'
import type { Entry } from '../decisions/log.ts'
import { messageOf } from '../../text.ts'

export interface Finding extends Stop {
  readonly mounted: Mounted
  /** A person's pass can lift it. */
  readonly passable: boolean
}

export interface Judgement {
  /** The enforced denials, or failing those the enforced questions. What a pass lifts is left out. */
  readonly stops: readonly Finding[]
  /** What the gates that only watch would have stopped. */
  readonly watched: readonly Finding[]
  readonly confinements: ReadonlyMap<Mounted, Confinement>
  /** The passes that it needs. */
  readonly passes: ReadonlyMap<Entry, Mounted>
}

const SEAMS: Record<Seam, string> = { sandbox: 'sandbox policy service', subagents: 'known way to start subagents' }

export function missingSeams(hub: Hub, { gate }: Mounted): string[] {
  const wanted = (seam: Seam): boolean => seam !== 'subagents' || hub.root.get('subagents') !== undefined
  const missing = (gate.needs ?? []).filter((seam) => !hub.seams.has(seam) && wanted(seam)).map((seam) => SEAMS[seam])
  return hub.seams.has('guard') ? missing : [...missing, 'tool guard']
}

export function failure(error: unknown): Stop {
  return deny('gate-error', `The gate failed, so it cannot let this through: ${messageOf(error)}. Tell the user.`)
}

/** Asks every gate about a call. It changes nothing but `call.escalation`. */
export function judge(hub: Hub, call: ToolCall): Judgement {
  const open = hub.log.passes(call.session.id, call.tool).filter(({ fingerprint }) => fingerprint === call.fingerprint)
  const passes = new Map<Entry, Mounted>()
  /** A pass lifts only what the person saw: one rule of one gate. */
  const isLifted = (mounted: Mounted, rule: string | undefined): boolean => {
    const pass = open.find((entry) => entry.gate === mounted.name && entry.rule === rule)
    if (pass) passes.set(pass, mounted)
    return pass !== undefined
  }
  const confinements = new Map<Mounted, Confinement>()
  const findings: Finding[] = []
  const attempt = (mounted: Mounted, hook: () => void): void => {
    try {
      hook()
    } catch (error) {
      findings.push({ ...failure(error), mounted, passable: false })
    }
  }

  call.escalation = call.requested
  const confinable = call.session.confinable.has(call.tool)
  for (const mounted of call.requested ? hub.gates : []) {
    attempt(mounted, () => {
      const confinement = confinable || !mounted.enforce ? mounted.gate.confine?.(call) : undefined
      if (confinement && !isLifted(mounted, confinement.rule)) confinements.set(mounted, confinement)
    })
  }
  if (confinements.keys().some(({ enforce }) => enforce)) call.escalation = undefined

  for (const mounted of hub.gates) {
    attempt(mounted, () => {
      const [missing] = missingSeams(hub, mounted)
      if (missing) {
        hub.warn(mounted, `this DSH has no ${missing}, so tool calls are refused`)
        throw new Error(`this DSH has no ${missing}`)
      }
      if (!mounted.enforce && confinements.has(mounted)) return
      const wide = wideShell(mounted, call)
      const verdict = wide ?? checked(mounted.gate.decide?.(call))
      if (!verdict || verdict.action === 'allow') return
      const passable = !wide && (verdict.action === 'ask' || !mounted.gate.firm)
      if (!(passable && isLifted(mounted, verdict.rule))) findings.push({ ...verdict, mounted, passable })
    })
  }
  const enforced = findings.filter(({ mounted }) => mounted.enforce)
  const denials = enforced.filter(({ action }) => action === 'deny')
  const watched = findings.filter(({ mounted }) => !mounted.enforce)
  return { stops: denials.length > 0 ? denials : enforced, watched, confinements, passes }
}

/** An async `decide` would otherwise pass every call in silence. */
function checked(verdict: Verdict | undefined): Verdict | undefined {
  if (!verdict || verdict.action === 'allow') return verdict
  if (['ask', 'deny'].includes(verdict.action) && verdict.rule && verdict.reason) return verdict
  throw new Error('decide() must return allow, ask(rule, reason), deny(rule, reason) or undefined')
}
