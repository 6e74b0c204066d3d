// Compares what the patch files say with what the running DSH does.
import { statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Words } from '../../text.ts'
import { failedToStart, loaderEntries } from '../dsh/loader.ts'
import type { LoaderEntry } from '../dsh/types.ts'
import type { Hub, Mounted } from '../hub.ts'
import { GATE_IDS, readPatchFile, type GateRow } from './patch-file.ts'
import { patchFiles } from './paths.ts'
import { problemAt, type ConfigProblem, type FilePosition } from './problem.ts'
import { savedConfig, type SavedConfig } from './saved.ts'
import { problemOf } from './yaml.ts'

/** DSH applies a save within this time, if it applies it at all. */
const RELOAD_MS = 3000

interface Snapshot extends SavedConfig {
  readonly stamp: string
  readonly mounted: readonly Mounted[]
  readonly savedAt: number
  readonly broken: boolean
  /** The row that last gave each gate its config, even if it has since been removed. */
  readonly lastRows: ReadonlyMap<string, GateRow>
}

const snapshots = new WeakMap<Hub, Snapshot>()

/** Every mistake in the patch files that touches a gate, and any saved config that is not the one in force. */
export function configProblems(hub: Hub): ConfigProblem[] {
  const saved = snapshotOf(hub)
  const problems = saved.problems.map((problem) => {
    const mounted = hub.named(problem.gate)
    return mounted?.rejected ? withOutcome(problem, mounted) : problem
  })
  if (saved.broken) return problems
  const unexplained = [...entriesOf(hub)].filter(([gate]) => !problems.some((problem) => problem.gate === gate))
  return [...problems, ...unexplained.flatMap(([gate, entry]) => mismatch(hub, saved, gate, entry) ?? [])]
}

/** The gates that are installed in this profile, but do not run. */
export function gatesOff(hub: Hub): string[] {
  return [...entriesOf(hub).keys()].filter((gate) => !hub.named(gate)).sort()
}

/** The row whose `config` wins for a gate. Undefined if the user's patch files have none. */
export function configSource(hub: Hub, gate: string): FilePosition | undefined {
  const row = snapshotOf(hub).gates.get(gate)?.config
  return row?.yaml.positionOf(row.path)
}

const gateIds = (hub: Hub): string[] => [...new Set([...GATE_IDS, ...hub.gates.map(({ name }) => name)])]

function entriesOf(hub: Hub): Map<string, LoaderEntry> {
  const ids = gateIds(hub)
  const entries = loaderEntries(hub.root).filter(({ options }) => ids.includes(options.id))
  return new Map(entries.map((entry) => [entry.options.id, entry]))
}

function snapshotOf(hub: Hub): Snapshot {
  const existing = patchFiles(hub.root).flatMap((file) => {
    const stats = statSync(file, { throwIfNoEntry: false })
    return stats ? { file, size: stats.size, changedAt: stats.ctimeMs } : []
  })
  const modules = new Map([...entriesOf(hub)].map(([gate, { options }]) => [gate, options.name]))
  const stamp = JSON.stringify([existing, [...modules]])
  const before = snapshots.get(hub)
  if (before?.stamp === stamp && before.mounted === hub.gates) return before

  const files = existing.map(({ file }) => readPatchFile(file, gateIds(hub)))
  const validate = (gate: string, config: unknown): void => hub.named(gate)?.plugin?.validate(config)
  const saved = savedConfig(files, { modules, validate })
  const lastRows = new Map(before?.lastRows)
  for (const [gate, { config }] of saved.gates) if (config) lastRows.set(gate, config)
  const savedAt = Math.max(...existing.map(({ changedAt }) => changedAt))
  const snapshot = { ...saved, stamp, mounted: hub.gates, savedAt, broken: files.some((file) => file.broken), lastRows }
  snapshots.set(hub, snapshot)
  return snapshot
}

function withOutcome(problem: ConfigProblem, { name, settings }: Mounted): ConfigProblem {
  const outcome = settings
    ? { en: `${name} keeps its last good config`, zh: `${name} 仍在使用上一份正确的配置` }
    : { en: `${name} refuses every call until this is fixed`, zh: `改正之前，${name} 会拒绝所有调用` }
  const { en, zh } = problem.display
  return problemAt(problem, { en: `${en} (${outcome.en})`, zh: `${zh}（${outcome.zh}）` }, name)
}

/** What went wrong with a gate whose rows look right. */
function mismatch(hub: Hub, saved: Snapshot, gate: string, entry: LoaderEntry): ConfigProblem | undefined {
  const mounted = hub.named(gate)
  const { config, disabled } = saved.gates.get(gate) ?? {}
  const [file = entry.options.name] = patchFiles(hub.root)
  const at = (row: GateRow | undefined, words: Words): ConfigProblem =>
    problemAt(row?.yaml.positionOf(row.path) ?? { file }, words, gate)

  const doctor = `dsh plugin --profile ${basename(dirname(file))} exec dsh-gates doctor`
  if (mounted?.rejected) {
    const error = mounted.rejected
    const problem = config ? problemOf(error, config.yaml, [...config.path, 'config']) : at(config, error.display)
    return Date.now() - saved.savedAt < RELOAD_MS ? undefined : withOutcome(problem, mounted)
  }
  if (!mounted && failedToStart(entry)) {
    return at(config ?? disabled, {
      en: `${gate} is installed, but DSH could not start it; run "${doctor}" to see why`,
      zh: `${gate} 已安装，但 DSH 无法启动它；请运行“${doctor}”查看原因`,
    })
  }
  if (Date.now() - saved.savedAt < RELOAD_MS) return undefined
  const notApplied = {
    en: `what is saved for ${gate} is not in force, as DSH has not applied the edit; check it with "${doctor}", then restart DSH`,
    zh: `为 ${gate} 保存的配置没有生效，因为 DSH 没有应用这次修改；请先用“${doctor}”检查，再重启 DSH`,
  }
  if (disabled && !isDeepStrictEqual(disabled.fields.disabled, entry.options.disabled)) return at(disabled, notApplied)
  if (!mounted?.written) return undefined
  const inForce = (row: GateRow): boolean => isDeepStrictEqual(row.fields.config ?? {}, mounted.written)
  if (config) return inForce(config) ? undefined : at(config, notApplied)
  // With no row, config may come from another package, so only what a removed row held is known to be stale.
  const removed = saved.lastRows.get(gate)
  const isStale = removed && Object.keys(removed.fields.config ?? {}).length > 0 && inForce(removed)
  return isStale ? problemAt({ file: removed.yaml.positionOf([]).file }, notApplied, gate) : undefined
}
