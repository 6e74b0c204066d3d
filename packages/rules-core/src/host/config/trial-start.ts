// Asks the user's own DSH to start a profile's gates, with every other plugin off, so nothing else runs or listens.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { asRecord, type Json } from '../dsh/types.ts'
import { parsePatchFile } from './patch-file.ts'

/** Runs `dsh` with these arguments, and returns what it printed. */
export type RunDsh = (...args: string[]) => { ok: boolean; stdout: string; stderr: string }

export interface StartedGate {
  /** Its row, after all patch files. */
  readonly row: Json
  /** Undefined if DSH did not get as far as to say. */
  readonly state: 'on' | 'off' | 'failed' | undefined
  readonly error?: string | undefined
}

export interface TrialStart {
  /** Undefined if DSH could not read the profile. */
  readonly gates: ReadonlyMap<string, StartedGate> | undefined
  /** What DSH and the gates wrote to standard error. */
  readonly complaints: readonly string[]
}

const MARK = 'dsh-gates-report:'

const REPORTER = `
async function stateOf(entry) {
  if (entry.disabled) return { state: 'off' }
  await (entry.fiber ? entry.fiber.await() : entry.parent.tree.import(entry.options.name))
  return { state: entry.fiber ? 'on' : 'failed' }
}
export function apply(ctx, { ids }) {
  setTimeout(async () => {
    const loader = ctx.get('loader')
    await loader.await().catch(() => {})
    const states = {}
    for (const entry of loader.entries()) {
      if (!ids.includes(entry.options.id)) continue
      states[entry.options.id] = await stateOf(entry).catch((error) => ({ state: 'failed', error: error.message }))
    }
    process.stdout.write('${MARK}' + JSON.stringify(states) + '\\n', () => process.exit(0))
  })
}`

export function trialStart(dsh: RunDsh, profile: string): TrialStart {
  const dump = dsh('--profile', profile, '--dump-config')
  if (!dump.ok) return { gates: undefined, complaints: complaintsIn(dump.stderr) }
  const { rows } = parsePatchFile(dump.stdout, profile)
  if (rows.length === 0) return { gates: new Map(), complaints: complaintsIn(dump.stderr) }

  const others = (rows[0]!.yaml.value as Json[]).filter((_row, at) => !rows.some(({ path }) => path[0] === at))
  const folder = mkdtempSync(join(tmpdir(), 'dsh-gates-'))
  try {
    const [reporter, overlay] = [join(folder, 'reporter.mjs'), join(folder, 'overlay.json')]
    const insert = [{ id: 'dsh-gates-doctor', name: reporter, config: { ids: rows.map(({ gate }) => gate) } }]
    // A row with no id cannot be switched off, and starting it could do anything.
    if (others.some(({ id }) => typeof id !== 'string')) return { gates: statesOf(rows, {}), complaints: [] }
    writeFileSync(reporter, REPORTER)
    writeFileSync(overlay, JSON.stringify([...others.map(({ id }) => ({ id, disabled: true })), { insert }]))
    const { stdout, stderr } = dsh('--profile', profile, '--patch', overlay)
    const states = asRecord(JSON.parse(stdout.split(MARK)[1]?.split('\n')[0] ?? '{}'))
    return { gates: statesOf(rows, states), complaints: complaintsIn(stderr) }
  } finally {
    rmSync(folder, { recursive: true })
  }
}

function statesOf(rows: readonly { gate: string; fields: Json }[], states: Json): Map<string, StartedGate> {
  return new Map(rows.map(({ gate, fields }) => [gate, { state: undefined, ...asRecord(states[gate]), row: fields }]))
}

/** Leaves out stack traces, a count of failures, and the harmless line about a gate's other package that is not installed. */
function complaintsIn(stderr: string): string[] {
  const lines = stderr.split('\n').filter((line) => /^(?:\w*Error|dsh|[a-z]+(?:-[a-z]+)+): /.test(line))
  return [...new Set(lines)].filter((line) => !/entry "dsh-gates-[\w-]+" not found|did not activate$/.test(line))
}
