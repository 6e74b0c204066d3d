// Holding sessions to the gates' caps. No one seam covers every route to a mode, so there are three.
import { isMode, isWider, narrowest, type Mode } from '../../modes.ts'
import { deny, type Stop } from '../../verdict.ts'
import type { ToolCall } from '../calls/call.ts'
import { wrap, type Agent, type DshContext, type DshEvent, type DshSession, type Services } from '../dsh/types.ts'
import type { Cap } from '../gate.ts'
import type { Feature, Hub, Mounted } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'

type Resolve = Services['sandboxPolicy']['resolve']
type Breach = Cap & { mounted: Mounted }

const AFTER_ERROR: Cap = { mode: 'read-only', rule: 'gate-error', reason: 'The gate failed; see /gates.' }

const exceeds = (mode: unknown, cap: Mode): boolean => !isMode(mode) || isWider(mode, cap)

function breaches(hub: Hub, session: LiveSession, mode: unknown): Breach[] {
  if (mode === 'read-only') return []
  return hub.gates.flatMap((mounted) => {
    const cap = hub.safely(mounted, () => mounted.gate.cap?.(session), AFTER_ERROR)
    return cap && exceeds(mode, cap.mode) ? { ...cap, mounted } : []
  })
}

function tightest(found: readonly Breach[]): Breach | undefined {
  const enforced = found.filter(({ mounted }) => mounted.enforce)
  return enforced.find(({ mode }) => !enforced.some((other) => isWider(mode, other.mode)))
}

/** DSH does not let a session's mode change while it has a shell open, so one that stays too wide has a wide shell. */
export function wideShell({ gate }: Mounted, { shell, session }: ToolCall): Stop | undefined {
  if (shell?.terminal === undefined || shell.command.trim() === 'exit') return undefined
  const cap = gate.cap?.(session)
  if (!cap || !exceeds(session.standingMode ?? cap.mode, cap.mode)) return undefined
  const close = shell.typed
    ? 'Close every terminal with terminal_close and open a new one'
    : 'Run `exit` to get a new one'
  return deny('wide-shell', `This shell was opened in a wider mode than ${cap.mode}, which is now the cap. ${close}.`)
}

function install(ctx: DshContext, hub: Hub): void {
  const agents = ctx.get('agents')!
  /** Sessions past their creation. Before that a refusal would stop them from opening at all. */
  const armed = new WeakSet<DshSession>()
  const stillWide = new WeakSet<DshSession>()
  const reported = new WeakMap<DshSession, string>()

  function announce(from: unknown, { mounted, mode, reason }: Breach): void {
    hub.warn(mounted, `${mounted.enforce ? 'narrowed' : 'would narrow'} ${String(from)} to ${mode}. ${reason}`)
  }

  /** Writes the narrower mode to the session, so that the web UI and a later resume show it. */
  function narrow({ session: raw }: Agent): void {
    armed.add(raw)
    stillWide.delete(raw)
    const session = sessionOf(hub, raw)
    const from = session.standingMode
    const found = breaches(hub, session, from)
    const breach = tightest(found) ?? found[0]
    if (!breach) return
    const subject = `${from} to ${breach.mode}`
    if (reported.get(raw) !== subject) {
      hub.record(breach.mounted, 'narrowed', breach, { session, tool: 'sandbox mode', subject })
      if (session.depth === 0) announce(from, breach)
    }
    reported.set(raw, subject)
    if (!breach.mounted.enforce) return
    try {
      raw.append('sandbox/mode', { mode: breach.mode })
      // Full access turns prompts off, and the session needs them now. A child's stay off.
      if (from === 'danger-full-access' && session.depth === 0) raw.append('approval/policy', { policy: 'ask' })
      reported.delete(raw)
    } catch {
      stillWide.add(raw)
    }
  }

  /** Later, since a session cannot be written to from inside one of its events. */
  function narrowSoon(which: (agent: Agent) => boolean): void {
    Promise.resolve()
      .then(() => agents.list().filter(which).forEach(narrow))
      .catch(() => {}) // The backstop below still holds, and it fails aloud.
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

  function veto(_mode: string, name: string, [raw, event]: [DshSession, DshEvent]): void {
    if (name !== 'session/event' || (event.type !== 'sandbox/mode' && event.type !== 'permission/preset')) return
    if (!armed.has(raw)) return
    // A preset is logged before its mode, so it has to be stopped first or it would stay in the log.
    const { mode: named, preset = '' } = event.data as { mode?: string; preset?: string }
    const mode = named ?? ctx.get('permissionPresets')?.resolve(preset).sandbox
    const session = sessionOf(hub, raw)
    const found = breaches(hub, session, mode)
    const breach = tightest(found) ?? (event.type === 'sandbox/mode' ? found[0] : undefined)
    if (!breach) return
    hub.record(breach.mounted, 'refused', breach, { session, tool: 'sandbox mode', subject: String(mode) })
    if (breach.mounted.enforce) throw new Error(`${breach.mounted.name}: ${breach.reason}`)
  }

  const policy = ctx.get('sandboxPolicy')!
  if (typeof policy.overrideOf !== 'function' || !wrap(ctx, policy, 'resolve', backstop)) return
  hub.provide(ctx, 'sandbox')
  ctx.on('agent/created', ({ agent }: { agent: Agent }) => narrow(agent))
  ctx.on('internal/dispatch', veto, { global: true })
  ctx.on('session/event', (raw: DshSession, { type }: DshEvent) => {
    if (type === 'sandbox/mode') narrowSoon(({ session }) => session.header.origin === 'subagent')
    const moved = type === 'workspace-root/change'
    if (moved || (type === 'step/end' && stillWide.has(raw))) narrowSoon(({ session }) => session === raw)
  })
  hub.watch(ctx, () => {
    const breach = tightest(breaches(hub, sessionOf(hub, undefined), policy.defaultMode))
    if (breach) announce(policy.defaultMode, breach)
    narrowSoon(() => true)
  })
}

export const caps: Feature = {
  services: ['sandboxPolicy', 'agents'],
  wanted: ({ gate }) => gate.cap !== undefined || gate.needs?.includes('sandbox') === true,
  install,
}
