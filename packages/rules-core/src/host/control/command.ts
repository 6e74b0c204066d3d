// `/gates`. The web folds the output to its first hundred characters, so the answer comes first.
import { oneLine } from '../../text.ts'
import { NATIVE_SHELL, ToolCall } from '../calls/call.ts'
import type { Agent } from '../dsh/types.ts'
import type { Session } from '../gate.ts'
import type { Feature, Hub, Mounted } from '../hub.ts'
import { judge, missingSeams } from '../calls/judge.ts'
import { PASS_MINUTES, type Entry } from '../decisions/log.ts'
import { sessionOf } from '../sessions.ts'
import { forLog } from '../decisions/mask.ts'

const USAGE = 'log | test <command> | allow <id>'
const ONLY_IN_SUBAGENT =
  'The pass holds only in the subagent that made the call. If that has ended, have this agent make it.'
const LOG_LINES = 12

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

function show(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`
  return typeof value === 'string' ? value : JSON.stringify(value)
}

function describeGate(hub: Hub, mounted: Mounted, session: Session): string[] {
  const { name, enforce, settings, warnings, lasting } = mounted
  const missing = missingSeams(hub, mounted).map((seam) => `this DSH has no ${seam}`)
  const state = !settings || missing.length > 0 ? 'refusing every call' : enforce ? 'on' : 'only watching'
  const counts = Array.from(lasting.counts, ([action, count]) => `${count} ${action}`).join(', ')
  const effective = hub.safely(mounted, () => mounted.gate.effective?.(session), undefined)
  const values = Object.entries({ ...settings, ...effective })
    .filter(([key, value]) => key !== 'enforce' && value !== undefined && !/^(?:\[\]|\{\})$/.test(show(value)))
    .map(([key, value]) => `${key}: ${oneLine(show(value), 120)}`)
  return [
    `${name}: ${state}; ${counts || 'nothing stopped'}`,
    ...(settings ? [`  ${forLog(values.join(', ')) || 'default settings'}`] : []),
    ...[...missing, ...warnings].map((warning) => `  ! ${oneLine(warning)}`),
  ]
}

function status(hub: Hub, agent: Agent): string[] {
  const total = hub.gates.flatMap(({ lasting }) => [...lasting.counts.values()]).reduce((sum, count) => sum + count, 0)
  return [
    `${counted(hub.gates.length, 'gate')}, ${counted(total, 'decision')} since DSH started. More: /gates ${USAGE}`,
    ...hub.gates.flatMap((mounted) => describeGate(hub, mounted, sessionOf(hub, agent.session))),
  ]
}

function entriesFor(hub: Hub, agent: Agent): Entry[] {
  const { id } = sessionOf(hub, agent.session).root
  return hub.log.entries.filter(({ root }) => root === id)
}

function log(hub: Hub, agent: Agent): string[] {
  const recent = entriesFor(hub, agent).slice(-LOG_LINES).reverse()
  if (recent.length === 0) return ['No gate has acted in this session.']
  return recent.map(({ id, enforced, action, tool, subject, gate, rule, session }) => {
    const where = session === agent.id ? '' : ' in a subagent'
    return `#${id} ${enforced ? '' : 'would have '}${action}${where}: ${tool} ${oneLine(subject, 80)} (${gate}, ${oneLine(rule, 100)})`
  })
}

function test(hub: Hub, agent: Agent, command: string): string[] {
  const call = new ToolCall(hub, { name: NATIVE_SHELL, arguments: { command }, agent })
  const { stops, watched } = judge(hub, call)
  const shown = stops[0] ?? watched[0]
  const watching = stops.length > 0 ? '' : ', not enforced'
  return [
    shown
      ? `${shown.action} (${shown.mounted.name}, ${shown.rule}${watching}): ${shown.reason}`
      : 'allow: no gate stops it.',
    ...hub.gates.flatMap((mounted) => hub.safely(mounted, () => mounted.gate.explain?.(call), undefined) ?? []),
  ].map((line) => oneLine(line))
}

function allow(hub: Hub, agent: Agent, id: string): string[] {
  const entry = entriesFor(hub, agent).find((candidate) => `${candidate.id}` === id.replace(/^#/, ''))
  if (!entry) throw new Error(`This session has no decision ${oneLine(id, 20)}. /gates log lists them.`)
  if (!entry.fingerprint) {
    const why =
      entry.action === 'refused' && entry.enforced
        ? `only a change to ${entry.gate}'s config lifts it`
        : 'it stopped no call'
    throw new Error(`No pass for #${entry.id}: ${why}.`)
  }
  hub.log.grant(entry)
  return [
    `#${entry.id} may run once in the next ${PASS_MINUTES} minutes. Ask the agent to repeat the call exactly:`,
    `${entry.tool} ${entry.subject}`,
    ...(entry.session === agent.id ? [] : [ONLY_IN_SUBAGENT]),
  ]
}

function run(hub: Hub, agent: Agent, input: string): string[] {
  const verb = input.trim().split(/\s/, 1)[0]!
  const rest = input.trim().slice(verb.length).trim()
  if ((verb === '' || verb === 'status') && !rest) return status(hub, agent)
  if (verb === 'log' && !rest) return log(hub, agent)
  if (verb === 'test' && rest) return test(hub, agent, rest)
  if (verb === 'allow' && rest) return allow(hub, agent, rest)
  throw new Error(`Usage: /gates [${USAGE}]`)
}

export const command: Feature = {
  services: ['commands'],
  wanted: () => true,
  install(ctx, hub) {
    ctx.get('commands')!.register({
      name: 'gates',
      description: 'Show what the gates did, test a command, or let a stopped call run once',
      input: { hint: USAGE },
      handler({ agent, rawInput }: { agent: Agent; rawInput: string }) {
        try {
          return { kind: 'success', text: run(hub, agent, rawInput).join('\n') }
        } catch (error) {
          return { kind: 'error', text: (error as Error).message }
        }
      },
    })
  },
}
