// The one place where Python and JavaScript are parsed. Lezer gives both the same kind of tree, and goes on after an error.
import { wordSet } from '../../programs/options.ts'

type Parser = (typeof import('@lezer/python'))['parser']
export type SyntaxNode = ReturnType<Parser['parse']>['topNode']

/** A grammar is loaded when it is first needed, which takes some milliseconds. */
function parserOf(language: string): Parser {
  const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
  if (language === 'python') return (require('@lezer/python') as typeof import('@lezer/python')).parser
  const { parser } = require('@lezer/javascript') as typeof import('@lezer/javascript')
  return language === 'typescript' ? parser.configure({ dialect: 'ts' }) : parser
}

const MAX_REPAIRS = 500
const parsers: Record<string, Parser> = {}

/** `onStep` is called about once for each token, and may throw to stop. */
export function parseProgram(
  code: string,
  language: 'python' | 'javascript' | 'typescript',
  onStep?: () => void,
): SyntaxNode {
  const parse = (parsers[language] ??= parserOf(language)).startParse(code)
  for (let repairs = 0; ;) {
    // Mending errors is slow, and a text with this many is no program.
    if ('recovering' in parse && parse.recovering && ++repairs === MAX_REPAIRS) parse.stopAt(parse.parsedPos)
    const tree = parse.advance()
    if (tree) return tree.topNode
    onStep?.()
  }
}

const SKIPPED = wordSet(`( ) [ ] { } ; Comment LineComment BlockComment TypeDef TypeAnnotation TypeArgList
  InterpolationStart InterpolationEnd`)

/** Without comments, brackets and TypeScript's or Python's annotations. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = []
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!SKIPPED.has(child.name)) children.push(child)
  }
  return children
}

/** The runs of nodes between those that have one of these names. */
export function split(nodes: readonly SyntaxNode[], ...names: string[]): SyntaxNode[][] {
  const runs: SyntaxNode[][] = [[]]
  for (const node of nodes) {
    if (names.includes(node.name)) runs.push([])
    else runs.at(-1)!.push(node)
  }
  return runs.filter((run) => run.length > 0)
}

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\n': '' }

export function unescape(text: string): string {
  return text.replace(/\\(?:(x[\da-f]{2}|u[\da-f]{4})|([ntr\n\\"'`$]))/g, (_, hex?: string, letter = '') =>
    hex ? String.fromCharCode(parseInt(hex.slice(1), 16)) : (ESCAPES[letter] ?? letter),
  )
}

/** The text of a string in `code`, with `fill`'s answer for the expression in each of its holes. */
export function stringOf(node: SyntaxNode, code: string, fill: (expression: SyntaxNode) => string): string {
  const [opening = '', prefix = '', quote = ''] =
    /^([a-z]*)("""|'''|.)/i.exec(code.slice(node.from, Math.min(node.to, node.from + 5))) ?? []
  const literal = (from: number, to: number): string => {
    const text = /r/i.test(prefix) ? code.slice(from, to) : unescape(code.slice(from, to))
    return /f/i.test(prefix) ? text.replace(/([{}])\1/g, '$1') : text
  }
  let [text, at] = ['', node.from + opening.length]
  for (const hole of node.name === 'String' ? [] : childrenOf(node)) {
    const [expression] = childrenOf(hole)
    if (!expression) continue
    text += literal(at, hole.from) + fill(expression)
    at = hole.to
  }
  return text + literal(at, node.to - quote.length)
}
