import { ConfigError, type ConfigPath } from '../../config.ts'
import { messageOf, type Words } from '../../text.ts'
import { asRecord, type Json } from '../dsh/types.ts'
import { isPackageOf, type GateRow, type PatchFile } from './patch-file.ts'
import { positionText, type ConfigProblem } from './problem.ts'
import { isComputed, problemOf } from './yaml.ts'

/** What is known about the gates, beyond the files. */
interface Installation {
  /** Throws a ConfigError for config that the gate would not take. */
  validate(gate: string, config: unknown): void
  /** The module name of each installed gate, by id. Undefined where no one profile is meant. */
  readonly modules?: ReadonlyMap<string, string> | undefined
}

/** The rows that win for one gate. */
export interface SavedGate {
  config?: GateRow
  disabled?: GateRow
  inserted?: boolean
}

export interface SavedConfig {
  readonly gates: ReadonlyMap<string, SavedGate>
  readonly problems: readonly ConfigProblem[]
}

/** Lays patch files over each other as DSH does: for each key of a row, the last row that has it wins whole. */
export function savedConfig(files: readonly PatchFile[], installation: Installation): SavedConfig {
  const gates = new Map<string, SavedGate>()
  const problems = files.flatMap((file) => file.problems)
  const report = ({ yaml, path, gate }: GateRow, error: unknown, ...below: ConfigPath): void =>
    void problems.push(problemOf(error, yaml, [...path, ...below], gate))
  const rows = files.flatMap((file) => file.rows)
  const applied = rows.filter((row) => {
    const why = whySkipped(row, installation.modules)
    if (why) report(row, why)
    return !why
  })
  for (const row of applied) {
    const saved = gates.get(row.gate) ?? {}
    gates.set(row.gate, saved)
    if (row.inserted && saved.inserted) report(row, new ConfigError([], insertedTwice(row.gate)))
    saved.inserted ||= row.inserted
    if ('disabled' in row.fields) saved.disabled = row
    if ('config' in row.fields) saved.config = row
  }
  for (const row of applied) {
    const saved = gates.get(row.gate)!
    if (row === saved.disabled) for (const error of syntaxErrors({ disabled: row.fields.disabled })) report(row, error)
    if (!('config' in row.fields) || isOff(saved)) continue
    try {
      if (row === saved.config) checkConfig(row, installation)
      else checkNothingLost(row, saved.config!)
    } catch (error) {
      report(row, error, 'config')
    }
  }
  return { gates, problems }
}

/** A `!!js` value counts as on, since only DSH can work it out. */
export function isOff(saved: SavedGate | undefined): boolean {
  const disabled = saved?.disabled?.fields.disabled
  return Boolean(disabled) && !isComputed(disabled)
}

/** The source of every `!!js` value inside `value`. */
export function expressionsIn(value: unknown): string[] {
  return isComputed(value) ? [value.__jsExpr] : Object.values(asRecord(value)).flatMap(expressionsIn)
}

/** The config as a gate can check it. The name of a computed setting stays, but only DSH can work out its value. */
export function withoutComputed(config: unknown): unknown {
  const computed = Object.entries(asRecord(config)).filter(([, value]) => expressionsIn(value).length > 0)
  return computed.reduce((known, [key]) => ({ ...asRecord(known), [key]: undefined }), config)
}

function whySkipped({ gate, fields, inserted }: GateRow, modules: Installation['modules']): ConfigError | undefined {
  if (inserted) return undefined
  if (modules && !modules.has(gate)) {
    if (!fields.config) return undefined
    return new ConfigError([], {
      en: `${gate} is not installed in this profile, so this row does nothing`,
      zh: `这个 profile 没有安装 ${gate}，所以这项配置不起作用`,
    })
  }
  if (!fields.name || (modules ? modules.get(gate) === fields.name : isPackageOf(gate, fields.name))) return undefined
  return new ConfigError(['name'], {
    en: `DSH skips this whole row, as ${gate} is installed under another name; remove this line`,
    zh: `${gate} 是以另一个名称安装的，所以 DSH 会跳过整项配置；请删掉这一行`,
  })
}

function checkConfig({ gate, fields }: GateRow, installation: Installation): void {
  const config = fields.config ?? {}
  if (isComputed(config)) return
  for (const error of syntaxErrors(asRecord(config))) throw error
  installation.validate(gate, withoutComputed(config))
}

/** Compiles each `!!js` value, and does not run it. */
function* syntaxErrors(fields: Json): Generator<ConfigError> {
  for (const [key, value] of Object.entries(fields)) {
    try {
      expressionsIn(value).forEach((source) => new (process.getBuiltinModule('node:vm').Script)(source))
    } catch (error) {
      const cause = messageOf(error)
      yield new ConfigError([key], { en: `not valid JavaScript: ${cause}`, zh: `不是有效的 JavaScript：${cause}` })
    }
  }
}

function insertedTwice(gate: string): Words {
  return {
    en: `${gate} is inserted twice, which can stop DSH from starting; keep one`,
    zh: `${gate} 被插入了两次，这可能导致 DSH 无法启动；请只保留一处`,
  }
}

/** A later row may set a value anew, but one that drops a key or a list's item was meant to add to the first. */
function checkNothingLost(earlier: GateRow, winner: GateRow): void {
  const kept: Json = asRecord(winner.fields.config)
  if (isComputed(kept) || isComputed(earlier.fields.config)) return
  // An import would load all that `node:util` offers, which takes milliseconds of the library's start.
  const { isDeepStrictEqual } = process.getBuiltinModule('node:util')
  const keeps = (items: unknown[], item: unknown): boolean => items.some((other) => isDeepStrictEqual(other, item))
  for (const [key, value] of Object.entries(asRecord(earlier.fields.config))) {
    const now = kept[key]
    const dropsItem = Array.isArray(value) && Array.isArray(now) && !value.every((item) => keeps(now, item))
    if (key in kept && !dropsItem) continue
    const { file, line } = winner.yaml.positionOf(winner.path)
    const there = positionText({ file, line })
    throw new ConfigError([key], {
      en: `not in force, as the row at ${there} replaces this whole config; keep one row for ${earlier.gate}`,
      zh: `没有生效，因为 ${there} 的配置项整个替换了这里的 config；请只为 ${earlier.gate} 保留一项`,
    })
  }
}
