import { missingSeams } from '../calls/judge.ts'
import type { ConfigProblem } from '../config/problem.ts'
import { configProblems, gatesOff } from '../config/problems.ts'
import type { Description, Session } from '../gate.ts'
import type { Hub, Mounted } from '../hub.ts'
import type { LiveSession } from '../sessions.ts'

export interface GateStatus extends Omit<Description, 'problems'> {
  readonly name: string
  readonly state: 'on' | 'watching' | 'refusing' | 'off'
  /** Its config, with the values that depend on the session filled in. */
  readonly settings: Record<string, unknown>
  /** How often it has done what since DSH started. */
  readonly counts: Record<string, number>
  readonly warnings: readonly string[]
}

export interface Status {
  /** What someone wrote that is not in force. */
  readonly problems: readonly ConfigProblem[]
  readonly gates: readonly GateStatus[]
  /** How many subagents are waiting for a slot. */
  readonly waiting: number
  /** When the person last wrote in the session, or else when DSH started. */
  readonly since: string
}

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()]

function descriptionsOf(hub: Hub, mounted: Mounted, sessions: readonly Session[]): Description[] {
  return sessions.flatMap((session) => hub.safely(mounted, () => mounted.gate.describe?.(session), undefined) ?? [])
}

export function problemsOf(hub: Hub, sessions: readonly Session[]): ConfigProblem[] {
  const described = hub.gates.flatMap((mounted) => descriptionsOf(hub, mounted, sessions))
  return distinct([...configProblems(hub), ...described.flatMap(({ problems }) => problems)])
}

/** Settings are those of `session`, and rule files those of all `sessions`. */
export function statusOf(hub: Hub, session: LiveSession, sessions: readonly Session[]): Status {
  const gates = hub.gates.map((mounted): GateStatus => {
    const { name, enforce, settings, warnings, lasting } = mounted
    const missing = missingSeams(hub, mounted).map((seam) => `this DSH has no ${seam}`)
    const described = descriptionsOf(hub, mounted, sessions.length > 0 ? sessions : [session])
    return {
      name,
      state: !settings || missing.length > 0 ? 'refusing' : enforce ? 'on' : 'watching',
      settings: { ...settings, ...hub.safely(mounted, () => mounted.gate.effective?.(session), undefined) },
      counts: Object.fromEntries(lasting.counts),
      warnings: [...missing, ...warnings],
      ruleFiles: distinct(described.flatMap(({ ruleFiles }) => ruleFiles)),
      rules: distinct(described.flatMap(({ rules }) => rules)),
    }
  })
  for (const name of gatesOff(hub)) {
    gates.push({ name, state: 'off', settings: {}, counts: {}, warnings: [], ruleFiles: [], rules: [] })
  }
  const { waiting, spoke } = session.root
  return { problems: problemsOf(hub, sessions), gates, waiting, since: spoke?.time ?? hub.started }
}
