// `test`, `[[ ]]` and `case`. A test is decided only on values that the command itself spells out.
import type * as Syntax from 'unbash'
import { negated, type Endings } from '../../flow.ts'
import { hasUnknown, isExact, isLiteral, NOT_EMPTY } from '../../marks.ts'
import { wordSet } from '../../programs/options.ts'
import type { Reader } from '../../reader.ts'
import { wildcard } from '../../wildcard.ts'
import type { Expander } from './words.ts'

const COMPARISONS = new Map<string, (left: number, right: number) => boolean>([
  ['-eq', (left, right) => left === right],
  ['-ne', (left, right) => left !== right],
  ['-gt', (left, right) => left > right],
  ['-ge', (left, right) => left >= right],
  ['-lt', (left, right) => left < right],
  ['-le', (left, right) => left <= right],
])
const IN_ARITHMETIC: Readonly<Record<string, string>> = {
  '==': '-eq',
  '!=': '-ne',
  '>': '-gt',
  '>=': '-ge',
  '<': '-lt',
}
const EQUALITY = wordSet('= == !=')
const FILE_TESTS = wordSet('-d -e -f -r -w -x -s -L -h')

/** `source` is the test as written, which names the variable that it guards. */
export function testArguments(args: readonly string[], source: string, reader: Reader): Endings {
  const { flow } = reader
  const [first = '', second = '', third = ''] = args
  const at = args.length > 3 && args.length < 32 ? Math.max(args.indexOf('-o'), 0) || args.indexOf('-a') : -1
  if (at > 0) {
    const sides = [args.slice(0, at), args.slice(at + 1)]
    return args.includes('(') || sides.some((side) => side.length < 3 && !side[0]?.startsWith('-'))
      ? flow.end()
      : flow.chain([args[at] === '-o' ? '||' : '&&'], (side) => testArguments(sides[side]!, source, reader))
  }
  if (args.length === 3 && (first !== '!' || EQUALITY.has(second))) return binary(first, second, third, source, reader)
  if (first === '!' && args.length > 1 && args.length < 5) return negated(testArguments(args.slice(1), source, reader))
  if (args.length === 2) return unary(first, second, source, reader)
  return args.length < 2 ? unary('-n', first, source, reader) : flow.end()
}

export function testExpression(node: Syntax.TestExpression, expand: Expander, reader: Reader): Endings {
  const { flow } = reader
  switch (node.type) {
    case 'TestGroup':
      return testExpression(node.expression, expand, reader)
    case 'TestNot':
      return node.negations.reduce(negated, testExpression(node.operand, expand, reader))
    case 'TestLogical':
      return flow.chain(
        node.operands.slice(1).map(() => node.operator),
        (at) => testExpression(node.operands[at]!, expand, reader),
      )
    case 'TestUnary':
      return flow.each(() => unary(node.operator, expand.text(node.operand), node.operand.text, reader))
    default:
      return flow.each(() => {
        const { left, operator, right } = node
        const [value, pattern] = [expand.text(left), expand.text(right)]
        if (!EQUALITY.has(operator) || (isExact(pattern) && !right.text.includes('(')))
          return binary(value, operator, pattern, left.text, reader)
        const same = flow.end(reader.scope.guessing ? undefined : matches(value, pattern, right))
        return operator === '!=' ? negated(same) : same
      })
  }
}

/** Of all arithmetic, only the count of arguments is followed, as option loops end on it. */
export function testArithmetic(body: string, count: () => string, reader: Reader): Endings {
  const found = /^\$#(?:(==|!=|>=?|<)(\d+))?$/.exec(body.replace(/[\s"]/g, ''))
  return found ? binary(count(), IN_ARITHMETIC[found[1] ?? '!=']!, found[2] ?? '0', '', reader) : reader.flow.end()
}

/** Whether a word matches the pattern that `written` gave. Undefined if that cannot be told. */
export function matches(word: string, pattern: string, written: Syntax.Word): boolean | undefined {
  if (written.text === '*') return true
  const mayQuoteWildcard = /['"\\]/.test(written.text) && !isExact(pattern)
  if (!isExact(word) || !isLiteral(pattern) || mayQuoteWildcard || /\(|\[[:\]]/.test(written.text)) return undefined
  return wildcard(pattern)(word)
}

function unary(operator: string, value: string, source: string, reader: Reader): Endings {
  if (operator === '-z') return negated(unary('-n', value, source, reader))
  const { flow, scope, disk } = reader
  if (operator !== '-n' && !FILE_TESTS.has(operator)) return flow.end()
  if (value === '') return flow.end(false)
  if (operator === '-n' && isExact(value) && !scope.guessing) return flow.end(true)
  const before = scope.now
  if (operator === '-e' || operator === '-f' || operator === '-s') disk.noteMissing(value)
  const failed = flow.end(false)
  scope.goTo(before)
  const names = new Set(source.match(/(?<=\$\{?)[a-z_]\w*/gi))
  const [name = ''] = names
  if (names.size === 1 && hasUnknown(value.slice(-1)) && scope.text(name) === value) scope.set(name, [NOT_EMPTY])
  if (operator !== '-n') disk.setFolder(operator === '-d' || operator === '-e' ? value : `${value}/..`, 'there')
  return [...flow.end(true), ...failed]
}

function binary(left: string, operator: string, right: string, source: string, reader: Reader): Endings {
  const { flow, scope } = reader
  if (operator === '!=') return negated(binary(left, '=', right, source, reader))
  if (EQUALITY.has(operator) && (left === '' || right === '')) return unary('-z', left + right, source, reader)
  if (scope.guessing || !isExact(left + right)) return flow.end()
  if (EQUALITY.has(operator)) return flow.end(left === right)
  const areNumbers = [left, right].every((word) => /^(?:0|-?[1-9]\d{0,14})$/.test(word))
  return flow.end(areNumbers ? COMPARISONS.get(operator)?.(Number(left), Number(right)) : undefined)
}
