import { deny, isMode, isWider, namePattern } from '@dsh-gates/rules-core'
import type { Call, Gate, Session } from '@dsh-gates/rules-core/host'
import { cached } from '@dsh-gates/rules-core/internal'
import { Leases, type Lease } from './leases.ts'
import * as say from './sentences.ts'

export interface EscalationConfig {
  tools: string[]
  evidence: 'denial' | 'failure'
  ttlMs: number
  maxLeases: number
  speculative: 'confine' | 'refuse'
  schema: 'reveal' | 'stable'
}

const SHELLS = new Set(['bash', 'pwsh'])

/** DSH sees a denial only in the stderr and exit code of a foreground command. */
const mayHideDenial = ({ background, shell }: Call): boolean =>
  background || /[|;\n]|[2&*]>|(?<!&)&(?!&)/.test(shell?.command.trim() ?? '')

/** Where the model can call a tool directly, it has to: a program can repeat a call any number of times. */
const canHoldLease = ({ nested, session }: Call): boolean => !nested || session.programsOnly

export type SessionLeases = WeakMap<Session, Leases>

/** `sessions` outlives an edit of the config, so that rejections do. */
export function createGate(config: EscalationConfig, sessions: SessionLeases, now: () => number = Date.now): Gate {
  const covers = namePattern(config.tools)
  // In every lease's scope, so that none outlives this gate.
  const instance = crypto.randomUUID()
  const scopeOf = ({ mode, canAsk, workspace, cwd }: Session): string =>
    JSON.stringify([instance, mode, canAsk, workspace, cwd])
  const epochs = new WeakMap<Call, number>()

  const stateOf = (session: Session): Leases => cached(sessions, session, () => new Leases())
  const leasesOf = (session: Session): Lease[] =>
    stateOf(session).open.filter(({ scope, expires }) => scope === scopeOf(session) && now() < expires)

  function kindOf(call: Call): 'plain' | 'noise' | 'leased' | 'speculative' {
    const { escalation, session } = call
    if (escalation?.by !== 'model' || !covers(call.tool)) return 'plain'
    const { mode } = escalation
    if (mode === '' || (isMode(mode) && !isWider(mode, session.mode))) return 'noise'
    const isLeased = canHoldLease(call) && leasesOf(session).some(({ fingerprint }) => fingerprint === call.fingerprint)
    return isLeased && session.escalations.some((grantable) => grantable === mode) ? 'leased' : 'speculative'
  }

  /** Why no denial of this call could be escalated. */
  function obstacle(call: Call): string | undefined {
    if (call.session.escalations.length === 0) return say.NONE_TO_GRANT
    if (!canHoldLease(call)) return say.CALL_DIRECTLY
    return stateOf(call.session).rejected.has(call.fingerprint) ? say.ALREADY_REJECTED : undefined
  }

  /** Without this, a model that asks for a mode above the cap would go on asking for it. */
  function outOfReach({ args, session: { escalations } }: Call): string | undefined {
    const isGrantable = escalations.length === 0 || escalations.some((mode) => mode === args.sandbox_permissions)
    return isGrantable ? undefined : `Only ${escalations.join(' or ')} can be granted here.`
  }

  /** `witness` is the call whose result shows the evidence: the call itself, or the one that read its job. */
  function earnLease(call: Call, witness: Call): boolean {
    const { session, tool, fingerprint } = call
    const state = stateOf(session)
    // A run that was already widened says nothing about the session's own mode.
    if (call.escalation || !covers(tool) || epochs.get(witness) !== state.epoch || obstacle(call)) return false
    return state.earn({ tool, fingerprint, scope: scopeOf(session), expires: now() + config.ttlMs }, config.maxLeases)
  }

  /** What is left to try after a request was ignored. */
  function wayOn(call: Call): string | undefined {
    if (obstacle(call)) return undefined
    return say.joined(mayHideDenial(call) && say.RUN_PLAINLY, call.session.hasCommands && say.ASK_FOR_PASS)
  }

  return {
    offer(session, tool, modes) {
      if (config.schema === 'stable' || !covers(tool)) return modes
      if (!leasesOf(session).some((lease) => lease.tool === tool)) return []
      return session.escalations.filter((mode) => modes.includes(mode))
    },

    toolNote: (session, tool) => (SHELLS.has(tool) && covers(tool) ? say.hiddenMarker(session) : undefined),

    confine(call) {
      const kind = kindOf(call)
      if (kind === 'noise') return {}
      if (kind !== 'speculative' || config.speculative === 'refuse') return undefined
      return { rule: 'no-denial', reason: outOfReach(call) ?? say.NO_DENIAL.en, display: say.NO_DENIAL }
    },

    decide(call) {
      const kind = kindOf(call)
      if (kind === 'speculative') {
        const advice = say.joined(outOfReach(call), say.RUN_WITHOUT, mayHideDenial(call) && say.RUN_PLAINLY)
        return deny('no-denial', obstacle(call) ?? advice, say.NO_DENIAL)
      }
      if (kind !== 'leased' || call.escalation?.justification) return undefined
      return deny('blank-justification', say.GIVE_REASON, say.NO_REASON)
    },

    admit(call) {
      if (kindOf(call) === 'leased') stateOf(call.session).use(call.fingerprint)
      epochs.set(call, stateOf(call.session).epoch)
    },

    settle(call, outcome, confined) {
      const { denied, failed, rejected, invitation, deniedEarlier } = outcome
      if (invitation !== 'job' && !covers(call.tool)) return undefined
      if (rejected) stateOf(call.session).rejected.add(call.fingerprint)
      const evidence = deniedEarlier ?? (denied || (failed && config.evidence === 'failure') ? call : undefined)
      const isLeased = evidence !== undefined && earnLease(evidence, call)
      const ignored = confined?.rule && say.joined(say.IGNORED, outOfReach(call), !isLeased && wayOn(call))
      if (!isLeased) {
        const again = invitation === 'job' && !deniedEarlier ? say.AFTER_JOB : say.RUN_AGAIN
        return { note: ignored, insteadOfRetry: invitation && (obstacle(deniedEarlier ?? call) ?? again) }
      }
      if (!invitation)
        return { note: say.joined(ignored, `If the sandbox caused this failure: ${say.retry(evidence)}`) }
      // DSH's own invitation is right only for a direct call that has just ended.
      const isPlain = evidence === call && !call.nested && !call.program
      return { note: ignored, insteadOfRetry: isPlain ? undefined : say.retry(evidence) }
    },

    observe(session, { type }) {
      if (type === 'step-end' || type === 'turn-end' || type === 'policy-change') stateOf(session).end(type)
    },
  }
}
