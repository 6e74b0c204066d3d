import { createRequire } from 'node:module'
import type * as JsYaml from 'js-yaml'
import { mistakeIn, type ConfigPath } from '../../config.ts'
import { messageOf, type Words } from '../../text.ts'
import { problemAt, type ConfigProblem, type FilePosition } from './problem.ts'

export interface YamlFile {
  readonly value: unknown
  /** Where the key or list item at `path` is written, or else the nearest thing around it. */
  positionOf(path: ConfigPath): FilePosition
}

interface Node {
  readonly line: number
  readonly column: number
  readonly children: Node[]
  value?: unknown
}

/** A few nested aliases can stand for billions of values. */
const MAX_VALUES = 1_000_000

/** Loaded on first use, as most runs have no file to read. */
const loadYaml = (): typeof JsYaml => createRequire(import.meta.url)('js-yaml')

/** One row of a patch file, on one line. */
export function rowText(row: object): string {
  return loadYaml().dump([row], { flowLevel: 1, lineWidth: -1, noRefs: true }).trim()
}

/** Reads YAML with DSH's own parser and settings, so that a file means here what it means to DSH. */
export function parseYaml(text: string, file: string): YamlFile | ConfigProblem {
  const yaml = loadYaml()
  const js = new yaml.Type('tag:yaml.org,2002:js', {
    kind: 'scalar',
    resolve: (source) => typeof source === 'string',
    construct: (source: string) => ({ __jsExpr: source }),
  })
  const top: Node = { line: 1, column: 1, children: [] }
  const open = [top]
  const listener = (event: JsYaml.EventType, state: JsYaml.State): void => {
    if (event === 'close') return void (open.pop()!.value = state.result)
    const node = { ...startOf(state), children: [] }
    open.at(-1)!.children.push(node)
    open.push(node)
  }
  try {
    const value = yaml.load(text, { schema: yaml.JSON_SCHEMA.extend(js), listener })
    let count = 0
    JSON.stringify(value, (_key, item: unknown) => {
      if (++count > MAX_VALUES) throw new Error('it holds more than a million values')
      return typeof item === 'string' ? '' : item
    })
    return { value, positionOf: (path) => ({ file, ...find(top.children[0] ?? top, path) }) }
  } catch (error) {
    const { mark, reason = messageOf(error) } = error as Partial<JsYaml.YAMLException>
    const position = { file, line: mark && mark.line + 1, column: mark && mark.column + 1 }
    return problemAt(position, syntaxAdvice(text, reason))
  }
}

/** The parser opens a node before it skips the blanks and comments in front of it. */
function startOf({ input, position, line, lineStart }: JsYaml.State): Pick<Node, 'line' | 'column'> {
  const blanks = /(?:[ \t\r\n]|#[^\r\n]*)*/y
  blanks.lastIndex = position
  const skipped = blanks.exec(input)![0].split(/\r\n?|\n/)
  const indent = skipped.length === 1 ? position - lineStart : 0
  return { line: line + skipped.length, column: indent + skipped.at(-1)!.length + 1 }
}

function find(node: Node, [step, ...rest]: ConfigPath): Pick<Node, 'line' | 'column'> {
  const { line, column, children, value } = node
  if (step === undefined) return { line, column }
  // What the parser first tried as a key, and then kept as the whole value, lies one level deeper.
  if (children.length === 1 && children[0]!.value === value) return find(children[0]!, [step, ...rest])
  if (typeof step === 'number') return children[step] ? find(children[step], rest) : { line, column }
  const at = children.findIndex((child, index) => index % 2 === 0 && String(child.value) === step)
  if (at < 0) return { line, column }
  return find((rest.length > 0 && children[at + 1]) || children[at]!, rest)
}

function syntaxAdvice(text: string, reason: string): Words {
  if (text.includes('\0')) return { en: 'not UTF-8 text; save it as UTF-8', zh: '不是 UTF-8 文本，请另存为 UTF-8' }
  const advice = ADVICE.find(({ when }) => when.test(text))
  return {
    en: `not valid YAML: ${reason}${advice ? `; ${advice.en}` : ''}`,
    zh: `不是有效的 YAML：${reason}${advice ? `；${advice.zh}` : ''}`,
  }
}

/** Common causes that the parser's own message does not name. */
const ADVICE: readonly (Words & { when: RegExp })[] = [
  { when: /^```/m, en: 'remove the lines that start with ```', zh: '请删掉以 ``` 开头的行' },
  {
    when: /[:-][\u00a0\u3000]/,
    en: 'after ":" or "-", type a plain space in place of the special one',
    zh: '“:”或“-”后面有特殊空格，请改用半角空格',
  },
  { when: /^\[\]/m, en: 'remove the line "[]"', zh: '请删掉“[]”那一行' },
  { when: /^ *[\t\u00a0\u3000]+[^\s#]/m, en: 'indent with plain spaces', zh: '请用半角空格缩进' },
  {
    when: /^[ -]*\w+：/m,
    en: 'write ":" and a space after a key, not "："',
    zh: '键的后面请写半角冒号加空格，而不是“：”',
  },
  {
    when: /^[^#\n'"]*['"][^#\n'"]*['"] ?，/m,
    en: 'write "," between items, not "，"',
    zh: '各项之间请用半角逗号，而不是“，”',
  },
  {
    when: /^[^#\n'"]*[-[,] ?(?:\*|!(?!!js))/m,
    en: 'put quotes around an entry that starts with * or !',
    zh: '以 * 或 ! 开头的条目要加引号',
  },
]

/** Whether it is a `!!js` value, which only DSH can work out. */
export function isComputed(value: unknown): value is { __jsExpr: string } {
  return typeof value === 'object' && value !== null && '__jsExpr' in value
}

/** The problem that `error` names, at its key below `base`. */
export function problemOf(error: unknown, yaml: YamlFile, base: ConfigPath = [], gate?: string): ConfigProblem {
  const { path, display } = mistakeIn(error)
  return problemAt(yaml.positionOf([...base, ...path]), display, gate)
}
