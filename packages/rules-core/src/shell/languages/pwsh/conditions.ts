// The tests that guard a path or a value in PowerShell. Any other may go either way.
import { negated, type Endings } from '../../flow.ts'
import { isExact } from '../../marks.ts'
import type { Reader } from '../../reader.ts'
import type { WordList } from '../../scope.ts'
import type { Node } from './parse.ts'

const isOperator = (node: Node | undefined, ...names: string[]): boolean =>
  node?.type === 'operator' && names.includes(node.name)
const isNothing = (node: Node | undefined): boolean =>
  node?.type === 'text' ? node.parts.length === 0 : node?.type === 'variable' && node.name.toLowerCase() === 'null'

export function testCondition(nodes: readonly Node[], valueOf: (node: Node) => WordList, reader: Reader): Endings {
  const { flow, scope } = reader
  const test = (part: readonly Node[]): Endings => testCondition(part, valueOf, reader)
  const at = nodes.length < 32 ? nodes.findLastIndex((node) => isOperator(node, '-and', '-or')) : -1
  if (at > 0)
    return flow.chain([isOperator(nodes[at], '-or') ? '||' : '&&'], (side) =>
      test(side ? nodes.slice(at + 1) : nodes.slice(0, at)),
    )
  const [first, second, third] = nodes
  if (nodes.length === 2 && isOperator(first, '-not', '!')) return negated(test([second!]))
  if (nodes.length === 3 && isOperator(second, '-ne', '-eq') && (isNothing(first) || isNothing(third))) {
    // `''` is not `$null`, so only a comparison with `''`, or a variable that is unset, is decided.
    const [nothing, other] = isNothing(first) ? [first!, third!] : [third!, first!]
    const hasValue = flow.each(() => {
      const words = valueOf(other)
      return flow.end((nothing.type === 'text' ? words.join() === '' : words.length === 0) ? false : undefined)
    })
    return isOperator(second, '-ne') ? hasValue : negated(hasValue)
  }
  const only = nodes.length === 1 ? first : undefined
  if (only?.type === 'member' && only.args?.length === 1 && /^isnullor(?:empty|whitespace)$/.test(only.name))
    return negated(test([{ type: 'group', body: only.args }]))
  const [statement] = only?.type === 'group' && only.body.length === 1 ? only.body : []
  if (statement?.type === 'pipeline' && statement.elements.length === 1 && statement.elements[0]!.kind === 'expression')
    return test(statement.elements[0]!.nodes)
  return flow.each(() => {
    const from = reader.invocations.length
    const words = nodes.flatMap(valueOf)
    const last = reader.invocations.length > from ? reader.invocations.at(-1) : undefined
    if (statement && last?.program === 'test-path') {
      const path = last.args.find((arg) => !arg.startsWith('-'))
      const failed = flow.end(false)
      if (!path) return failed
      reader.disk.setFolder(path, 'there')
      return [...flow.end(true), ...failed]
    }
    if (only?.type !== 'variable') return flow.end()
    if (only.name === '?') return flow.end(isExact(words.join()) ? words[0] === 'True' : undefined)
    return flow.end(words.join() === '' && !scope.guessing ? false : undefined)
  })
}
