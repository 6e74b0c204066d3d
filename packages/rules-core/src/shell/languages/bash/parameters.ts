import type { ParameterExpansionPart, ParameterOperation, Word } from 'unbash'
import { joinWithin } from '../../limits.ts'
import { ARGUMENTS } from '../../flow.ts'
import { hasUnknown, isExact, NOT_EMPTY, SOME_NAME, standsForMany, UNKNOWN } from '../../marks.ts'
import type { Reader } from '../../reader.ts'
import type { WordList } from '../../scope.ts'
import { wildcard } from '../../wildcard.ts'
import { HOLE, unordered } from './variables.ts'

/** `set -u`. */
export const REFUSES_UNSET = '--nounset'

function elementAt(words: WordList, at: number): WordList {
  const word = words.at(at)
  if (word === HOLE) return []
  return word === undefined
    ? words
        .filter((one) => one !== HOLE && standsForMany(one))
        .slice(-1)
        .map((many) => (hasUnknown(many) ? UNKNOWN : many))
    : [word]
}

function valueOf(name: string, { scope }: Reader): WordList | undefined {
  if (name === '*') return scope.get(ARGUMENTS)
  if (name === '0') return scope.get('0') ?? ['bash']
  if (name === 'BASH_SOURCE') return scope.get(name) ?? ['bash']
  if (name === 'PWD') scope.guessing = true
  if (name === '#' || /^[1-9]\d*$/.test(name)) {
    const args = scope.get(ARGUMENTS)
    if (name === '#') return [args?.every(isExact) ? String(args.length) : SOME_NAME]
    return args && elementAt(args, Number(name) - 1)
  }
  return scope.get(name) ?? (name.length === 1 && '$!?-'.includes(name) ? [SOME_NAME] : undefined)
}

/** An unset variable ends the command under `set -u` and in `${x:?}`, so the word is never the dangerous empty one. */
function required(words: WordList | undefined, { flow }: Reader): WordList {
  if (words) flow.mayAlsoEnd(flow.end(false, 'exit'))
  return words ? [SOME_NAME] : [NOT_EMPTY]
}

/** The words that a parameter holds, or undefined if nothing has set it. */
export function lookUp(name: string, reader: Reader): WordList | undefined {
  const words = valueOf(name, reader)
  return name === '@' || name === '*' ? words : unlessUnset(words?.[0] === HOLE ? [] : words, reader)
}

function unlessUnset(words: WordList | undefined, reader: Reader): WordList | undefined {
  return !words?.length && reader.scope.get(REFUSES_UNSET)?.[0] === 'on' ? required(words, reader) : words
}

const isSet = (word: string): boolean => word !== HOLE

/** `${…}`. It gives several words for `${list[@]}` and `${@}`. `inPlace` expands an operand that replaces it. */
export function expandParameter(
  part: ParameterExpansionPart,
  reader: Reader,
  textOf: (word: Word) => string,
  inPlace: (word: Word) => string,
): WordList {
  const { scope } = reader
  const { parameter, prefix, operation } = part
  const index = part.index && textOf(part.index)
  if (prefix === '#' || (prefix === '!' && index !== undefined)) return [SOME_NAME]
  const name = prefix === '!' ? (valueOf(parameter, reader)?.[0] ?? UNKNOWN) : parameter
  const whole = index === '@' || index === '*' || name === '@' || name === '*'
  let words = valueOf(name, reader)
  if (words && !whole) {
    const isOrdered = (words.length < 2 && index === undefined) || !scope.get(unordered(name))?.length
    // With an index that is not known, any element may be meant.
    if (isOrdered && /^-?\d+$/.test(index ?? '0')) words = elementAt(words, Number(index ?? 0))
    else if (words.length > 0)
      [words, scope.guessing] = [
        scope.choose([
          ...words.filter(isSet).map((word) => [word]),
          ...(operation?.type === 'Default' ? [[]] : []),
        ]) ?? [UNKNOWN],
        true,
      ]
  }
  if (operation?.type !== 'Default') {
    words = (whole ? words : unlessUnset(words, reader)) ?? [UNKNOWN]
    if (operation?.type === 'Slice' && whole) {
      const [offset, length] = [Number(textOf(operation.offset)), operation.length && Number(textOf(operation.length))]
      if (Number.isNaN(offset + (length ?? 0)) || scope.get(unordered(name))?.length) return words.filter(isSet)
      const all = part.index ? words : [...valueOf('0', reader)!, ...words]
      // Counting stops at a word that may be many.
      const many = all.findIndex((word) => isSet(word) && standsForMany(word))
      if (length !== undefined && many >= 0 && many < offset + length && hasUnknown(all[many]!)) return [UNKNOWN]
      return many >= 0 && many < offset
        ? all.slice(many).filter(isSet)
        : all.slice(offset).filter(isSet).slice(0, length)
    }
    words = words.filter(isSet)
    return operation ? words.map((word) => reader.budget.spendOn(edit(word, operation, reader, textOf))) : words
  }

  // A variable that the command never sets is taken to be unset, since the command offers a default for it.
  if (words === undefined) scope.guessing = true
  words = words?.filter(isSet)
  const { operator, operand } = operation
  const missing = !words?.length || (operator.startsWith(':') && words.every((word) => word === ''))
  // Where it is not known whether the operand is needed, what it runs still counts.
  const isOpen = !missing && (scope.guessing || !words!.every(isExact))
  if (operator.endsWith('+')) {
    if (missing && words) return whole ? [] : ['']
    const text = inPlace(operand)
    return [missing || isOpen ? (scope.choose([text, '']) ?? UNKNOWN) : text]
  }
  if (!missing) {
    if (isOpen) textOf(operand)
    return operator.startsWith(':') ? words!.map((word) => (word === UNKNOWN ? NOT_EMPTY : word)) : words!
  }
  if (operator.endsWith('-')) return [inPlace(operand)]
  const fallback = operator.endsWith('?') ? (textOf(operand), required(words, reader)) : [textOf(operand)]
  if (!/^\d|^[@*]/.test(name)) scope.set(name, fallback)
  return fallback
}

function edit(value: string, operation: ParameterOperation, reader: Reader, textOf: (word: Word) => string): string {
  reader.budget.spend(value.length >> 2)
  switch (operation.type) {
    case 'Remove':
      return trim(value, textOf(operation.operand), operation.operator)
    case 'Replace': {
      const [pattern, replacement] = [textOf(operation.pattern), textOf(operation.replacement)]
      if (value === UNKNOWN) return value
      if (!isExact(pattern))
        return /^[^/]+$/.test(value) && /^[\w-]+$/.test(replacement) && !hasUnknown(value) ? SOME_NAME : UNKNOWN
      if (operation.operator === '/#')
        return value.startsWith(pattern) ? replacement + value.slice(pattern.length) : value
      if (operation.operator === '/%')
        return value.endsWith(pattern) ? value.slice(0, value.length - pattern.length) + replacement : value
      if (pattern === '') return value
      return operation.operator === '//'
        ? joinWithin(value.split(pattern), replacement)
        : value.replace(pattern, () => replacement)
    }
    case 'Slice': {
      const [offset, length] = [Number(textOf(operation.offset)), operation.length && Number(textOf(operation.length))]
      if (value === SOME_NAME) return value
      return isExact(value) && !Number.isNaN(offset + (length ?? 0)) ? value.slice(offset).slice(0, length) : UNKNOWN
    }
    case 'CaseModification': {
      if (operation.operand?.text || hasUnknown(value)) return UNKNOWN
      const end = operation.operator.length === 1 ? 1 : value.length
      const start = value.slice(0, end)
      return (operation.operator.startsWith('^') ? start.toUpperCase() : start.toLowerCase()) + value.slice(end)
    }
    default:
      return UNKNOWN
  }
}

function trim(value: string, pattern: string, operator: '#' | '##' | '%' | '%%'): string {
  if (value.length > 512 || hasUnknown(pattern)) return UNKNOWN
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
