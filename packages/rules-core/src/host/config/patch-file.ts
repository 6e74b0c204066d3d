import { ConfigError, nearest, type ConfigPath } from '../../config.ts'
import { messageOf, type Words } from '../../text.ts'
import { asRecord, type Json } from '../dsh/types.ts'
import { problemAt, type ConfigProblem } from './problem.ts'
import { isComputed, parseYaml, problemOf, type YamlFile } from './yaml.ts'

export const GATE_IDS: readonly string[] = [
  'bash-escalation-gate',
  'command-denylist',
  'delegate-policy',
  'sandbox-ceiling',
]

const ROW_KEYS = ['id', 'name', 'config', 'disabled', 'group', 'inject', 'insert', 'intercept', 'isolate']

/** A row of a patch file that is about a gate. */
export interface GateRow {
  readonly gate: string
  readonly fields: Json
  /** It adds the gate, rather than changing one that a package added. */
  readonly inserted: boolean
  readonly yaml: YamlFile
  readonly path: ConfigPath
}

export interface PatchFile {
  readonly rows: readonly GateRow[]
  readonly problems: readonly ConfigProblem[]
  /** DSH takes nothing from it: it does not start, and one that is running ignores every edit. */
  readonly broken: boolean
}

/** The gates' rows in the text of a patch file, and the mistakes that show without any gate's schema. */
export function parsePatchFile(text: string, file: string, gates: readonly string[] = GATE_IDS): PatchFile {
  // Every profile starts with such a file, which is not worth loading a parser for.
  if (text.replace(/^#.*/gm, '').trim() === '[]') return { rows: [], problems: [], broken: false }
  const yaml = parseYaml(text, file)
  if ('display' in yaml) return broken(yaml)
  const rows: GateRow[] = []
  const problems: ConfigProblem[] = []
  try {
    for (const [fields, path, inserted] of rowsIn(yaml.value, [])) {
      const gate = gates.find((id) => fields.id === id || (inserted && isPackageOf(id, fields.name)))
      if (gate !== undefined) rows.push({ gate, fields, inserted, yaml, path })
      const followsGate = rows.at(-1)?.path[0] === Number(path[0]) - 1
      const mistakes = gate !== undefined ? rowMistakes(fields) : inserted ? [] : missedGate(fields, gates, followsGate)
      for (const mistake of mistakes) problems.push(problemOf(mistake, yaml, path, gate))
    }
  } catch (error) {
    return broken(problemOf(error, yaml))
  }
  return { rows, problems, broken: false }
}

export function readPatchFile(file: string, gates?: readonly string[]): PatchFile {
  let text: string
  try {
    text = process.getBuiltinModule('node:fs').readFileSync(file, 'utf8')
  } catch (error) {
    const cause = messageOf(error)
    return broken(problemAt({ file }, { en: `cannot be read: ${cause}`, zh: `无法读取：${cause}` }))
  }
  return parsePatchFile(text, file, gates)
}

function broken(problem: ConfigProblem): PatchFile {
  const display = {
    en: `${problem.display.en}. Until this is fixed, DSH applies no edit and will not start again`,
    zh: `${problem.display.zh}。改正之前，DSH 不会应用任何修改，也无法再次启动`,
  }
  return { rows: [], problems: [problemAt(problem, display)], broken: true }
}

export function isPackageOf(gate: string, name: unknown): boolean {
  return [`dsh-gates/${gate}`, `@dsh-gates/${gate}`, `@dsh-gates/${gate}/plugin`].includes(name as string)
}

/** Throws a ConfigError where DSH would not start. */
function* rowsIn(list: unknown, path: ConfigPath): Generator<[fields: Json, path: ConfigPath, inserted: boolean]> {
  if (!Array.isArray(list)) {
    throw new ConfigError(path, {
      en: 'expected a list of rows that each start with "- id:", or "[]" for none',
      zh: '应为一个列表，每一项以“- id:”开头；没有内容时写“[]”',
    })
  }
  for (const [at, row] of list.entries()) {
    if (asRecord(row) !== row || Array.isArray(row)) {
      throw new ConfigError([...path, at], {
        en: 'expected a row, such as "- id: command-denylist"',
        zh: '应为一个配置项，例如“- id: command-denylist”',
      })
    }
    const fields = row as Json
    yield [fields, [...path, at], path.length > 0]
    if (fields.insert) yield* rowsIn(fields.insert, [...path, at, 'insert'])
    if (fields.group && Array.isArray(fields.config)) yield* rowsIn(fields.config, [...path, at, 'config'])
  }
}

function rowMistakes(fields: Json): ConfigError[] {
  const strays = Object.keys(fields).filter((key) => !ROW_KEYS.includes(key))
  const mistakes = strays.map((key) => new ConfigError([key], strayAdvice(key)))
  const { disabled } = fields
  if (disabled && !isComputed(disabled) && !/^(?:true|yes|on|1)$/i.test(JSON.stringify(disabled).replaceAll('"', ''))) {
    const advice = {
      en: `DSH reads ${JSON.stringify(disabled)} as true, so the gate is off; write false, without quotes, to keep it on`,
      zh: `DSH 把 ${JSON.stringify(disabled)} 当作 true，所以这个关卡已关闭；要保持开启，请写不带引号的 false`,
    }
    mistakes.push(new ConfigError(['disabled'], advice))
  }
  return mistakes
}

function strayAdvice(key: string): Words {
  const meant = /^enabled?$/.test(key) ? 'disabled' : closeTo(key, ['config', 'disabled', 'name'])
  // `disable` is also a setting of the denylist.
  return meant && key !== 'disable'
    ? { en: `DSH ignores this key; did you mean "${meant}"?`, zh: `DSH 会忽略这个键，是不是想写“${meant}”？` }
    : {
        en: 'DSH ignores this key here; a gate\'s settings go under "config:", indented more than it',
        zh: 'DSH 会忽略写在这里的键；关卡的设置要写在“config:”下面，并且比它多缩进一级',
      }
}

/** DSH skips a row whose id it does not know, in silence. */
function missedGate(fields: Json, gates: readonly string[], followsGate: boolean): ConfigError[] {
  const { id, insert } = fields
  if (typeof id === 'string') {
    const meant = gateMeantBy(id, gates)
    if (!meant) return []
    const advice = {
      en: `no gate is called "${id}"; did you mean "${meant}"?`,
      zh: `没有名为“${id}”的关卡，是不是想写“${meant}”？`,
    }
    return [new ConfigError(['id'], advice)]
  }
  const text = JSON.stringify([Object.keys(fields), Object.values(fields).filter((value) => typeof value === 'string')])
  if (insert || !(followsGate || gates.some((gate) => text.includes(gate)))) return []
  const advice = {
    en: 'DSH ignores a row without "id:"; a row has one "-", in front of "id:"',
    zh: 'DSH 会忽略没有“id:”的配置项；每一项只写一个“-”，放在“id:”前面',
  }
  return [new ConfigError([], advice)]
}

function gateMeantBy(id: string, gates: readonly string[]): string | undefined {
  const bare = id.toLowerCase().replace(/^@?dsh-gates\/|^dsh-|\/plugin$/g, '')
  // Shorter parts, such as "sandbox" and "policy", are ids of DSH's own rows.
  const isPartOf = (gate: string): boolean => `-${gate}-`.includes(`-${bare}-`) && /deny|ceiling|escalation/.test(bare)
  return closeTo(bare, gates) ?? gates.find(isPartOf)
}

/** The candidate that is at most three edits from `word`, or two from a short one. */
function closeTo(word: string, candidates: readonly string[]): string | undefined {
  const decoy = word.slice(0, 64) + (word.length > 8 ? '###' : '##')
  const near = nearest(word, [...candidates, decoy])
  return near === decoy ? undefined : near
}
