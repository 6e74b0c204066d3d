import { createReadStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { parseArgs } from 'node:util'
import { maskCredentials, oneLine } from '@dsh-gates/rules-core'
import { counted } from '@dsh-gates/rules-core/internal'

/** The fields that every version of the audit file has, and that the summary needs. */
const FIELDS = ['time', 'gate', 'rule', 'action', 'subject'] as const
type Line = Record<(typeof FIELDS)[number], string> & { id: unknown; enforced: unknown }

interface RuleSummary {
  readonly gate: string
  readonly rule: string
  count: number
  /** How often each action was taken. */
  readonly actions: Record<string, number>
  /** The same for a gate that only watched. */
  readonly watched: Record<string, number>
  last: Line
}

function parseLine(text: string): Line | undefined {
  try {
    // Version 1 wrote a line straight after half a line. Inside a JSON string these quotes would be escaped.
    const line = JSON.parse(text.slice(Math.max(0, text.lastIndexOf('{"id":')))) as Line
    return FIELDS.every((field) => typeof line[field] === 'string') ? line : undefined
  } catch {
    return undefined
  }
}

async function* linesOf(file: string): AsyncGenerator<Line> {
  const name = oneLine(file, 300)
  const skipped: number[] = []
  let [number, found] = [0, false]
  for await (const text of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    number++
    const line = parseLine(text.trim())
    if (line) yield line
    else if (text.trim() !== '') skipped.push(number)
    found ||= line !== undefined
  }
  if (skipped.length === 0) return
  if (!found) throw new Error(`${name} is not an audit file: no line of it is a decision in JSON and UTF-8`)
  const more = skipped.length > 5 ? ` and ${skipped.length - 5} more` : ''
  console.error(`${name}: skipped what is not a whole decision, at line ${skipped.slice(0, 5).join(', ')}${more}`)
}

/** Lines of one decision share an id and a time. The id alone is not enough: version 1 began again at each start. */
const decisionOf = ({ id, time }: Line): string => `${String(id)} ${time}`

async function summarise(files: readonly string[]): Promise<{ decisions: number; rules: RuleSummary[] }> {
  const decisions = new Set<string>()
  const rules = new Map<string, RuleSummary>()
  for (const file of files) {
    for await (const line of linesOf(file)) {
      const { gate, rule, action } = line
      const key = JSON.stringify([gate, rule])
      const known = rules.get(key)
      if (known && decisionOf(known.last) === decisionOf(line)) continue
      const summary: RuleSummary = known ?? { gate, rule, count: 0, actions: {}, watched: {}, last: line }
      const counts = line.enforced === false ? summary.watched : summary.actions
      counts[action] = (Object.hasOwn(counts, action) ? counts[action]! : 0) + 1
      summary.count++
      if (line.time >= summary.last.time) summary.last = line
      rules.set(key, summary)
      decisions.add(decisionOf(line))
    }
  }
  return { decisions: decisions.size, rules: [...rules.values()].sort((a, b) => b.count - a.count) }
}

/** Old lines were masked less well than new ones. */
function shown({ last, ...counts }: RuleSummary) {
  return { ...counts, last: { time: last.time, subject: maskCredentials(last.subject) } }
}

function describe({ gate, rule, count, actions, watched, last }: ReturnType<typeof shown>): string[] {
  const outcomes = [
    ...Object.entries(actions).map(([action, times]) => `${times} ${action}`),
    ...Object.entries(watched).map(([action, times]) => `${times} would have ${action}`),
  ]
  return [
    `${String(count).padStart(5)}  ${rule} (${gate}): ${outcomes.join(', ')}`,
    `       last at ${last.time}: ${oneLine(last.subject, 100)}`,
  ].map((line) => oneLine(line))
}

/** `dsh-gates log`: what audit files hold, by rule, the busiest first. */
export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { json: { type: 'boolean' } }, allowPositionals: true })
  if (positionals.length === 0) throw new Error('give an audit file, as in: dsh-gates log ~/.dsh/gates.jsonl')
  const { decisions, rules } = await summarise(positionals)
  const lines = [counted(decisions, 'decision'), ...rules.map(shown).flatMap(describe)]
  console.log(values.json ? JSON.stringify({ decisions, rules: rules.map(shown) }) : lines.join('\n'))
  return 0
}
