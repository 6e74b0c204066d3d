import { ConfigError, nearest, type ConfigPath } from '@dsh-gates/rules-core'
import { createDenylist, type DenylistOptions } from '../denylist.ts'
import { parseProjectFile } from '../config/project-file.ts'
import { COMPUTED, FileError, parseYamlFile, type YamlFile } from '../config/yaml-file.ts'

/** By row id: a function that throws a ConfigError for bad config. */
export type RowValidators = Readonly<Record<string, (config: unknown) => void>>

export interface Report {
  /** Each starts with `file:line:column`. */
  readonly problems: string[]
  /** What was left unchecked. */
  readonly notes: string[]
  denylistConfig?: DenylistOptions
}

type Row = Readonly<Record<string, unknown>>

const GATES = ['bash-escalation-gate', 'sandbox-ceiling', 'command-denylist', 'delegate-policy']
const ROW_KEYS = ['id', 'name', 'config', 'disabled', 'group', 'inject', 'insert', 'intercept', 'isolate']

/** Checks a DSH patch file, which is a list of rows, or else a project's rule file. */
export function validate(text: string, name: string, moreRows: RowValidators): Report {
  const report: Report = { problems: [], notes: [] }
  const attempt = (body: () => void): void => {
    try {
      body()
    } catch (error) {
      if (!(error instanceof FileError)) throw error
      report.problems.push(error.message)
    }
  }
  attempt(() => {
    const file = parseYamlFile(text, name)
    if (!Array.isArray(file.value) || /(?:^|[/\\])gates\.yml$/.test(name)) return void parseProjectFile(text, name)
    for (const [row, path] of rowsIn(file.value, [])) attempt(() => checkRow(row, path, file, moreRows, report))
  })
  return report
}

function* rowsIn(list: unknown, path: ConfigPath): Generator<[Row, ConfigPath]> {
  for (const [at, row] of Array.isArray(list) && path.length < 32 ? list.entries() : []) {
    if (typeof row !== 'object' || row === null) continue
    yield [row as Row, [...path, at]]
    for (const key of ['insert', 'config']) yield* rowsIn((row as Row)[key], [...path, at, key])
  }
}

function checkRow(row: Row, path: ConfigPath, file: YamlFile, moreRows: RowValidators, report: Report): void {
  const gate = GATES.find(
    (id) => row.id === id || row.name === `dsh-gates/${id}` || String(row.name).startsWith(`@dsh-gates/${id}`),
  )
  file.locating(path, () => {
    const meant =
      gate === undefined && row.name === undefined && typeof row.id === 'string' ? gateMeantBy(row.id) : undefined
    if (meant) throw new ConfigError(['id'], `no gate is called "${String(row.id)}"; did you mean "${meant}"?`)
    const stray = gate && Object.keys(row).find((key) => !ROW_KEYS.includes(key))
    if (stray) throw new ConfigError([stray], "not a key of a row; a gate's settings go under `config`")
  })
  if (gate === undefined) return

  const config = row.config ?? {}
  const validator =
    gate === 'command-denylist' ? (given: unknown) => createDenylist(given as DenylistOptions) : moreRows[gate]
  if (!validator) report.notes.push(`${gate}: its config was not checked; the dsh-gates package can check it`)
  else if (isComputed(config)) report.notes.push(`${gate}: its config was not checked, as it holds !!js`)
  else {
    file.locating([...path, 'config'], () => validator(config))
    if (gate === 'command-denylist') report.denylistConfig = config
  }
}

function gateMeantBy(id: string): string | undefined {
  const bare = id.toLowerCase().replace(/^@?dsh-gates\/|^dsh-/, '')
  // A decoy three edits away wins unless a gate's id is at least as near.
  const near = nearest(bare, [...GATES, `${bare.slice(0, 64)}###`])
  return GATES.find(
    (gate) => gate === near || (bare.length > 7 && `-${gate}-`.includes(`-${bare}-`) && bare !== 'delegate'),
  )
}

function isComputed(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null || depth > 16) return value === COMPUTED
  return Object.values(value).some((item) => isComputed(item, depth + 1))
}
