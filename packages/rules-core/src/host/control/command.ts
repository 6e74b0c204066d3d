// `/gates`: turns what was typed into a call of the control.
import { oneLine, WordedError, wordsOf } from '../../text.ts'
import type { Agent } from '../dsh/types.ts'
import type { Feature } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { Control } from './control.ts'
import { dueIn } from './notices.ts'
import { helpLines, logLines, passesLines, statusLines, testLines, type Say } from './wording.ts'

/** People quote a command here as they would for the CLI. */
function unquoted(command: string): string {
  const [, single, double, ...others] =
    /^(?:'([^']*)'|"((?:[^"\\]|\\.)*)"|`([^`]*)`|‘(.*)’|“(.*)”)$/s.exec(command) ?? []
  return single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? others.find(Boolean) ?? command
}

async function run(control: Control, say: Say, session: LiveSession, input: string): Promise<string[]> {
  const [, verb = '', rest = ''] = /^\s*(\S*)\s*(.*)$/s.exec(input.trimEnd())!
  const [, id, scope] = /^(?:#?(\d+))?\s*(once|session)?$/.exec(rest) ?? []
  const gateCommand = control.commands().get(verb)

  if (gateCommand) return (await gateCommand.run(rest, session)).map((line) => oneLine(say(line)))
  if (verb === 'test' && rest) return testLines(say, await control.test(unquoted(rest), { sessionId: session.id }))
  if (verb === 'withdraw' && id) return [say(control.withdraw(Number(id), session.id))]
  if (verb === 'allow' && (id || scope || !rest)) {
    const chosen = id ? Number(id) : control.lastStop(session.id)
    const granted = control.allow(chosen, scope === 'session' ? 'session' : 'once', session.id)
    const { tool, subject } = control.decisions(session.id).find((decision) => decision.id === chosen)!
    return [say(granted), `${tool} ${subject}`]
  }
  const help = helpLines(say, control.commands().values())
  switch (rest ? undefined : verb) {
    case 'notice': {
      const due = dueIn(session)
      session.unshown = session.unshown.filter((notice) => !due.includes(notice))
      return due.length > 0 ? due.map((words) => say(words)) : statusLines(say, control.status(session.id))
    }
    case '':
    case 'status':
      return statusLines(say, control.status(session.id))
    case 'log':
      return logLines(say, control.decisions(session.id), session.id)
    case 'passes':
      return passesLines(say, control.passes(session.id))
    case 'help':
      return help
    default:
      throw new WordedError({ en: ['Usage:', ...help].join('\n'), zh: ['用法：', ...help].join('\n') })
  }
}

export const command: Feature = {
  services: ['commands'],
  wanted: () => true,
  install(ctx, hub) {
    const control = new Control(hub)
    ctx.get('commands')!.register({
      name: 'gates',
      description: 'Show what the gates did, test a command, allow a stopped call, or undo a loss',
      input: { hint: 'log | test <command> | allow [id] [session] | undo | help' },
      async handler({ agent, rawInput }: { agent: Agent; rawInput: string }) {
        const session = sessionOf(hub, agent.session)
        const { language } = session
        const say: Say = (words, zh) => (typeof words === 'string' ? { en: words, zh: zh ?? words } : words)[language]
        try {
          return { kind: 'success', text: (await run(control, say, session, rawInput)).join('\n') }
        } catch (error) {
          return { kind: 'error', text: say(wordsOf(error)) }
        }
      },
    })
  },
}
