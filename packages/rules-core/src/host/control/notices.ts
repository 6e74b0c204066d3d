// Lines that the person has to see without asking for them.
import { oneLine, type Words } from '../../text.ts'
import { located } from '../config/problem.ts'
import type { Agent, DshContext } from '../dsh/types.ts'
import type { Feature, Hub } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { problemsOf } from './status.ts'

/** `atOnce` is for what is happening now, which does not wait for the end of the turn. */
export function tellPerson(hub: Hub, { root }: LiveSession, words: Words, atOnce = false): void {
  if (root.hasCommands) {
    root.unshown = [...root.unshown.filter(({ en }) => en !== words.en), { ...words, atOnce }]
    return showSoon(hub, root)
  }
  process.stderr.write(`dsh-gates: ${oneLine(words.en)}\n`)
  // The SDK hides stderr, so the model's reply is the only thing that a person is sure to see.
  root.notices.add(`[dsh-gates: tell the user this in your reply. ${oneLine(words.en)}]`)
}

/** The chat shows nothing before its first message, and folds away what arrives in the middle of a turn. */
export function dueIn({ unshown, agent }: LiveSession): Words[] {
  return unshown.filter(({ atOnce }) => atOnce || (agent?.status === 'idle' && agent.session.requestHeader()))
}

/** Later, since a session cannot be written to from inside one of its events. */
function showSoon(hub: Hub, session: LiveSession): void {
  setImmediate(() => {
    if (!session.agent || dueIn(session).length === 0) return
    // DSH keeps a command's output in the chat and away from the model, so a notice is the output of this one.
    const shown = hub.root.get('commands')?.execute(session.agent, '/gates notice', [], new AbortController().signal)
    shown?.catch(() => {}) // If the session has closed meanwhile, there is nobody to tell.
  })
}

function install(ctx: DshContext, hub: Hub): void {
  const told = new WeakMap<LiveSession, string[]>()
  ctx.on('agent/status', ({ agent }: { agent: Agent }) => showSoon(hub, sessionOf(hub, agent.session)))
  hub.on(ctx, 'session', (raw, { type }) => {
    if (type !== 'turn/start' || raw.header.origin === 'subagent') return
    const session = sessionOf(hub, raw)
    const problems = problemsOf(hub, [session]).map(located)
    for (const { en, zh } of problems.filter(({ en }) => !told.get(session)?.includes(en))) {
      tellPerson(hub, session, { en: `Some config is not in force. ${en}`, zh: `部分配置未生效。${zh}` })
    }
    told.set(
      session,
      problems.map(({ en }) => en),
    )
  })
}

export const notices: Feature = { services: ['agents'], wanted: () => true, install }
