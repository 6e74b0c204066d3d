import type { ParameterExpansionPart, ParameterOperation, Word } from 'unbash'
import { isLiteral, SOME_NAME, UNKNOWN } from '../../marks.ts'
import type { Reader } from '../../reader.ts'
import { hasWildcard, wildcard } from '../../wildcard.ts'

type Words = readonly string[]

/** The words that a parameter holds, or undefined if nothing has set it. */
export function lookUp(name: string, { scope }: Reader): Words | undefined {
  if (name === '*') return scope.get('@')
  if (name === 'BASH_SOURCE' || name === '0') return scope.get('0') ?? ['bash']
  if (/^[1-9]\d*$/.test(name)) {
    const args = scope.get('@')
    return args && [args[Number(name) - 1] ?? (args.at(-1) === UNKNOWN ? UNKNOWN : '')]
  }
  return name.length === 1 && '$!?#-'.includes(name) ? [SOME_NAME] : scope.get(name)
}

/** `${…}`. It gives several words for `${list[@]}` and `${@}`. */
export function expandParameter(part: ParameterExpansionPart, reader: Reader, textOf: (word: Word) => string): Words {
  const { parameter, prefix, operation } = part
  const index = part.index && textOf(part.index)
  if (prefix === '#') return [SOME_NAME]
  if (prefix === '!' && index !== undefined) return [SOME_NAME]
  let words = lookUp(prefix === '!' ? reader.scope.text(parameter) : parameter, reader)
  const whole = index === '@' || index === '*' || parameter === '@' || parameter === '*'
  if (words && !whole) {
    // With an index that is not known, any element may be meant.
    words = index === undefined || /^-?\d+$/.test(index) ? [words.at(Number(index ?? 0)) ?? ''] : words
  }
  if (operation?.type !== 'Default') {
    words ??= [UNKNOWN]
    if (operation?.type === 'Slice' && whole) {
      return words.slice(Math.max(0, Number(textOf(operation.offset)) - (part.index ? 0 : 1)) || 0)
    }
    return operation ? words.map((word) => reader.spendOn(edit(word, operation, reader, textOf))) : words
  }

  const fallback = textOf(operation.operand)
  const missing = words === undefined || (operation.operator.startsWith(':') && words.every((word) => word === ''))
  if (operation.operator.endsWith('+')) return [missing && words ? '' : fallback]
  if (!missing) return words!
  // `${x:?}` ends the command when `x` is empty, so the word is never the dangerous empty one.
  if (operation.operator.endsWith('?')) return [words ? SOME_NAME : UNKNOWN]
  if (operation.operator.endsWith('=')) reader.scope.set(parameter, [fallback])
  return [fallback]
}

function edit(value: string, operation: ParameterOperation, reader: Reader, textOf: (word: Word) => string): string {
  switch (operation.type) {
    case 'Remove':
      reader.spend(value.length >> 2)
      return trim(value, textOf(operation.operand), operation.operator)
    case 'Replace': {
      const [pattern, replacement] = [textOf(operation.pattern), textOf(operation.replacement)]
      if (hasWildcard(pattern) || pattern === '') return value.includes('/') ? UNKNOWN : SOME_NAME
      if (operation.operator !== '//') return value.replace(pattern, () => replacement)
      const pieces = value.split(pattern)
      reader.spend(pieces.length * (1 + (replacement.length >> 5)))
      return pieces.join(replacement)
    }
    case 'Slice': {
      const [offset, length] = [Number(textOf(operation.offset)), operation.length && Number(textOf(operation.length))]
      if (value === SOME_NAME) return value
      return isLiteral(value) && !Number.isNaN(offset + (length ?? 0)) ? value.slice(offset).slice(0, length) : UNKNOWN
    }
    case 'CaseModification':
      return operation.operator.startsWith('^') ? value.toUpperCase() : value.toLowerCase()
    default:
      return UNKNOWN
  }
}

function trim(value: string, pattern: string, operator: '#' | '##' | '%' | '%%'): string {
  if (value.length > 512) return UNKNOWN
  const matches = wildcard(pattern)
  const fromStart = operator.startsWith('#')
  for (let step = 0; step <= value.length; step++) {
    const size = operator.length === 1 ? step : value.length - step
    const cut = fromStart ? size : value.length - size
    if (!matches(fromStart ? value.slice(0, cut) : value.slice(cut))) continue
    const kept = fromStart ? value.slice(cut) : value.slice(0, cut)
    // The stem of `*.zip` is some name, not every name.
    return /[^*/]/.test(pattern) ? kept.replace(/(?<=^|\/)\*$/, SOME_NAME) : kept
  }
  return value
}
