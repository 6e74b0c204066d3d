// Lines that the person has to see without asking for them.
import { oneLine, type Words } from '../../text.ts'
import { located } from '../config/problem.ts'
import type { Agent, DshContext } from '../dsh/types.ts'
import type { Session } from '../gate.ts'
import type { Feature, Hub } from '../hub.ts'
import { sessionOf } from '../sessions.ts'
import { problemsOf } from './status.ts'

/** DSH keeps a command's output in the chat and away from the model, so a notice is the output of this one. */
const SHOW = '/gates notice'

const pending = new WeakMap<Session, Words[]>()
/** Lines about what is happening now, which do not wait for the end of the turn. */
const urgent = new WeakMap<Session, Words[]>()

const notInForce = ({ en, zh }: Words): Words => ({
  en: `Some config is not in force. ${en}`,
  zh: `部分配置未生效。${zh}`,
})

export function takePending(session: Session): Words[] {
  const first = urgent.get(session)?.shift()
  if (first) return [first]
  const notices = pending.get(session) ?? []
  pending.delete(session)
  return notices
}

function install(ctx: DshContext, hub: Hub): void {
  const agents = ctx.get('agents')!
  const told = new WeakMap<Session, Set<string>>()

  /** The chat shows nothing before its first message, and folds away what arrives in the middle of a turn. */
  function show(agent: Agent | undefined): void {
    if (!agent || !pending.has(sessionOf(hub, agent.session))) return
    if (agent.status !== 'running' && agent.session.requestHeader()) run(agent)
  }

  function run(agent: Agent | undefined): void {
    if (!agent) return
    // If the session has closed meanwhile, there is nobody to tell.
    hub.root
      .get('commands')
      ?.execute(agent, SHOW, [], new AbortController().signal)
      .catch(() => {})
  }

  function tellPerson({ root }: Session, words: Words, when?: 'at-once'): void {
    if (root.hasCommands && when) {
      urgent.set(root, [...(urgent.get(root) ?? []), words])
      return void setImmediate(() => run(agents.get(root.id)))
    }
    if (root.hasCommands) {
      pending.set(root, [...(pending.get(root) ?? []).filter(({ en }) => en !== words.en), words])
      // Later, since a session cannot be written to from inside one of its events.
      return void setImmediate(() => show(agents.get(root.id)))
    }
    process.stderr.write(`dsh-gates: ${oneLine(words.en)}\n`)
    // The SDK hides stderr, so the model's reply is the only thing that a person is sure to see.
    hub.tellModel(root, `[dsh-gates: tell the user this in your reply. ${oneLine(words.en)}]`)
  }

  function reportProblems(session: Session): void {
    const problems = problemsOf(hub, [session]).map(located).map(notInForce)
    for (const words of problems) if (!told.get(session)?.has(words.en)) tellPerson(session, words)
    told.set(session, new Set(problems.map(({ en }) => en)))
  }

  hub.tellPerson = tellPerson
  ctx.on('agent/status', ({ agent }: { agent: Agent }) => void setImmediate(() => show(agent)))
  hub.follow(ctx, (raw, { type }) => {
    if (type === 'turn/start' && raw.header.origin !== 'subagent') reportProblems(sessionOf(hub, raw))
  })
}

export const notices: Feature = { services: ['agents'], wanted: () => true, install }
