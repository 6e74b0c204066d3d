// How DSH changes a session's mode, and how such a change can be stopped.
import type { Mode } from '../../modes.ts'
import { wrap, type Agent, type DshContext, type DshEvent, type DshSession } from './types.ts'

export interface ModeChange {
  readonly session: DshSession
  /** Not validated: a plugin can write anything. */
  readonly mode: unknown
  /** A preset is logged before its mode, so it has to be stopped first or it would stay in the log. */
  readonly preset: string | undefined
}

class Veto extends Error {}

/** Asks `objection` before each change of mode. Any text that it returns stops the change, and is shown instead. */
export function vetoModeChanges(ctx: DshContext, objection: (change: ModeChange) => string | undefined): void {
  /** The id of the slash command that each session ran last. */
  const lastCommand = new WeakMap<DshSession, unknown>()

  function beforeEvent(_mode: string, name: string, [session, event]: [DshSession, DshEvent]): void {
    if (name !== 'session/event') return
    if (event.type === 'command/run') lastCommand.set(session, event.data.commandId)
    const preset = event.type === 'permission/preset' ? String(event.data.preset) : undefined
    if (!preset && event.type !== 'sandbox/mode') return
    const mode = preset ? ctx.get('permissionPresets')?.resolve(preset).sandbox : event.data.mode
    const text = objection({ session, mode, preset })
    if (text !== undefined) throw new Veto(text)
  }

  /** The web shows a command that throws as an internal error. */
  async function execute(run: (...args: unknown[]) => Promise<unknown>, ...args: unknown[]): Promise<unknown> {
    try {
      return await run(...args)
    } catch (error) {
      if (!(error instanceof Veto)) throw error
      return { commandId: lastCommand.get((args[0] as Agent).session), result: { kind: 'error', text: error.message } }
    }
  }

  ctx.on('internal/dispatch', beforeEvent, { global: true })
  ctx.inject(['commands'], (inner) => void wrap(inner, inner.get('commands')!, 'execute', execute))
}

/** Writes the mode to the session, so that the web UI and a later resume show it. False while a shell is open. */
export function writeMode(session: DshSession, mode: Mode): boolean {
  try {
    session.append('sandbox/mode', { mode })
    return true
  } catch {
    return false
  }
}
