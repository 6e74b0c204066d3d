// Holding sessions to the gates' caps. No one seam covers every route to a mode, so there are three:
// narrowing a session that is too wide, vetoing a change that would widen it, and a backstop behind both.
import { isMode, isWider, narrowest, type Mode } from '../../modes.ts'
import { tellPerson } from '../control/notices.ts'
import { AUTO_REVIEW, vetoModeChanges, writeMode, type ModeChange } from '../dsh/permissions.ts'
import { changesWorkspace } from '../dsh/sessions.ts'
import { wrap, type Agent, type DshContext, type DshSession, type Services } from '../dsh/types.ts'
import type { Cap } from '../gate.ts'
import type { Feature, Hub } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { breachWords, forAutoReview, withWayBack, type Breach } from './way-back.ts'

type Resolve = Services['sandboxPolicy']['resolve']

const AFTER_ERROR: Cap = {
  mode: 'read-only',
  rule: 'gate-error',
  reason: 'The gate failed; see /gates.',
  display: { en: 'A gate failed. Type /gates to see why.', zh: '关卡出错。输入 /gates 查看原因。' },
}

function breaches(hub: Hub, session: LiveSession, mode: unknown): Breach[] {
  if (mode === 'read-only') return []
  return hub.gates.flatMap((mounted) => {
    const cap = hub.safely(mounted, () => mounted.gate.cap?.(session), AFTER_ERROR)
    return cap && (!isMode(mode) || isWider(mode, cap.mode)) ? { ...cap, mounted } : []
  })
}

function tightest(found: readonly Breach[]): Breach | undefined {
  const enforced = found.filter(({ mounted }) => mounted.enforce)
  return enforced.find(({ mode }) => !enforced.some((other) => isWider(mode, other.mode)))
}

function install(ctx: DshContext, hub: Hub): void {
  const agents = ctx.get('agents')!
  /** Sessions whose open shell kept DSH from taking the new mode. */
  const unwritten = new WeakSet<DshSession>()
  const reported = new WeakMap<DshSession, string>()
  /** The mode that each narrowed subagent had, by id. A person cannot give it back, so that is done here. */
  const taken = new Map<string, Mode>()

  function report(session: LiveSession, from: unknown, breach: Breach): void {
    const { mounted, mode, reason } = breach
    const display = breachWords('narrowed', from, breach)
    const subject = `${String(from)} to ${mode}`
    hub.record([{ ...breach, display }], 'narrowed', { session, tool: 'sandbox mode', subject })
    if (session.depth > 0) return
    if (mounted.enforce) tellPerson(hub, session, withWayBack(hub, display, from, breach))
    // Where there is no chat, that has gone to stderr already.
    if (!mounted.enforce || session.hasCommands) {
      hub.warn(mounted, `${mounted.enforce ? 'narrowed' : 'would narrow'} ${subject}. ${reason}`)
    }
  }

  /** Brings a session's own mode into line with the caps. */
  function align(agent: Agent): void {
    // Only now: while a session is being made, a refusal would stop it from opening at all.
    startVetoing(agent)
    const raw = agent.session
    unwritten.delete(raw)
    const session = sessionOf(hub, raw)
    const from = session.standingMode
    const found = breaches(hub, session, from)
    const breach = tightest(found) ?? found[0]
    const change = breach && `${from} to ${breach.mode}`
    if (change && reported.get(raw) !== change) report(session, from, breach)
    reported.set(raw, change ?? '')

    const had = taken.get(raw.id) ?? from
    const mode = tightest(had === from ? found : breaches(hub, session, had))?.mode ?? had
    if (mode === undefined || mode === from) return
    if (!writeMode(raw, mode)) return void unwritten.add(raw)
    reported.delete(raw)
    if (session.depth > 0 && isMode(had) && had !== mode) taken.set(raw.id, had)
    // Full access turns prompts off, and the session needs them now. A child's stay off.
    if (session.depth === 0 && from === 'danger-full-access') raw.append('approval/policy', { policy: 'ask' })
  }

  /** Later, since a session cannot be written to from inside one of its events. */
  function alignSoon(which: (agent: Agent) => boolean): void {
    Promise.resolve()
      .then(() => agents.list().filter(which).forEach(align))
      .catch(() => {}) // The backstop below still holds, and it fails aloud.
  }

  function objection({ session: raw, mode, preset }: ModeChange): string | undefined {
    const session = sessionOf(hub, raw)
    const found = breaches(hub, session, mode)
    const breach = tightest(found) ?? (preset ? undefined : found[0])
    if (!breach) return undefined
    // Later releases set a headless run's mode just after its session is made, and would exit on a refusal.
    if (breach.mounted.enforce && isMode(mode) && !session.hasCommands && !raw.requestHeader()) {
      alignSoon((agent) => agent.session === raw)
      return undefined
    }
    const why = breachWords('refused', mode, breach)
    const display = preset === AUTO_REVIEW ? forAutoReview(why) : why
    hub.record([{ ...breach, display }], 'refused', { session, tool: '/permission', subject: String(mode) })
    if (!breach.mounted.enforce) return undefined
    const words = withWayBack(hub, display, mode, breach)
    // The web's mode selector shows nothing of a refusal.
    if (session.depth === 0) tellPerson(hub, session, words)
    return words[session.language]
  }

  /** What the tools and the model's policy text follow. */
  function backstop(resolve: Resolve, request: Parameters<Resolve>[0] = {}): ReturnType<Resolve> {
    const policy = resolve(request)
    if (policy.mode === 'read-only') return policy
    const session = sessionOf(hub, request.session)
    if (request.mode === undefined) {
      return { ...policy, mode: tightest(breaches(hub, session, policy.mode))?.mode ?? policy.mode }
    }
    return isWider(policy.mode, session.mode)
      ? { ...policy, mode: narrowest(policy.mode, session.escalationCap) }
      : policy
  }

  const policy = ctx.get('sandboxPolicy')!
  if (typeof policy.overrideOf !== 'function' || !wrap(ctx, policy, 'resolve', backstop)) return
  hub.provide(ctx, 'sandbox')
  const startVetoing = vetoModeChanges(ctx, objection)
  ctx.on('agent/created', ({ agent }: { agent: Agent }) => align(agent))
  hub.on(ctx, 'session', (raw, { type }) => {
    if (type === 'sandbox/mode') {
      // A mode that someone else has set stands. `align` notes its own again.
      taken.delete(raw.id)
      alignSoon(({ session }) => session.header.origin === 'subagent')
    }
    // A cap can depend on the workspace, and on what is in it.
    const mayHaveChanged = changesWorkspace(type) || type === 'user/message'
    if (mayHaveChanged || (type === 'step/end' && unwritten.has(raw))) alignSoon(({ session }) => session === raw)
  })
  hub.on(ctx, 'gates', () => alignSoon(() => true))
  alignSoon(() => true)
}

export const caps: Feature = {
  services: ['sandboxPolicy', 'agents'],
  wanted: ({ gate }) => gate.cap !== undefined || gate.needs?.includes('sandbox') === true,
  install,
}
