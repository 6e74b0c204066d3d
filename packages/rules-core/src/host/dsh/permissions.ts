// How DSH changes a session's mode, and how such a change can be stopped.
import { cached } from '../../cached.ts'
import type { Mode } from '../../modes.ts'
import { wrap, type Agent, type DshContext, type DshSession, type Json } from './types.ts'

export interface ModeChange {
  readonly session: DshSession
  /** Not validated: a plugin can write anything. */
  readonly mode: unknown
  /** A preset is logged before its mode, so it has to be stopped first or it would stay in the log. */
  readonly preset: string | undefined
}

class Veto extends Error {}

/**
 * Returns a function that has `objection` asked before each change of an agent's mode, from then on. Any text that it
 * returns stops the change, and is shown instead.
 */
export function vetoModeChanges(
  ctx: DshContext,
  objection: (change: ModeChange) => string | undefined,
): (agent: Agent) => void {
  /** The id of the slash command that each session ran last. */
  const lastCommand = new WeakMap<DshSession, unknown>()
  const undos = new Map<DshSession, (() => unknown) | undefined>()

  function check(session: DshSession, type: string, data: Json): void {
    if (type === 'command/run') lastCommand.set(session, data.commandId)
    const preset = type === 'permission/preset' ? String(data.preset) : undefined
    if (!preset && type !== 'sandbox/mode') return
    const mode = preset ? ctx.get('permissionPresets')?.resolve(preset).sandbox : data.mode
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

  ctx.inject(['commands'], (inner) => void wrap(inner, inner.get('commands')!, 'execute', execute))
  ctx.on('agent/disposed', ({ agent: { session } }: { agent: Agent }) => {
    undos.get(session)?.()
    undos.delete(session)
  })
  // A listener on `internal/dispatch` could do this too, but it would slow down every event in DSH.
  return ({ session }) =>
    void cached(undos, session, () =>
      wrap(ctx, session, 'append', (append: DshSession['append'], ...args) => {
        check(session, args[0], args[1])
        return append(...args)
      }),
    )
}

/** Current DSH's optional preset in which a model reviews each call. It has full access. */
export const AUTO_REVIEW = 'auto'

/** Writes the mode to the session, so that the web UI and a later resume show it. False while a shell is open. */
export function writeMode(session: DshSession, mode: Mode): boolean {
  try {
    session.append('sandbox/mode', { mode })
    return true
  } catch {
    return false
  }
}
