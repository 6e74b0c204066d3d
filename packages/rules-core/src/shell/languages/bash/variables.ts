// Assignments and declarations.
import type * as Syntax from 'unbash'
import { SOME_NAME, standsForMany, UNKNOWN } from '../../marks.ts'
import { functionVariable, type Reader } from '../../reader.ts'
import type { Scope, WordList } from '../../scope.ts'
import type { Expander } from './words.ts'

interface Assigned {
  readonly name: string
  readonly words: WordList
  readonly isArray: boolean
  readonly append: boolean
  readonly index: string | undefined
}

/** Keeps the place of an array's element that is not set. */
export const HOLE: string = `${UNKNOWN}\uFDE3`

export const isSmallIndex = (index: string): boolean => /^(?:0|[1-9]\d?)$/.test(index)

/** An array with one element replaced. Where the words before it cannot be counted, none is known to be gone. */
export function withElement(words: WordList, at: number, word: string): WordList {
  const many = words.findIndex((one, index) => one.includes('*') || (index === words.length - 1 && standsForMany(one)))
  if (many >= 0 && many <= at)
    return word === HOLE ? words : [...words.slice(0, many < at ? many + 1 : many), word, ...words.slice(many)]
  const all = Array.from({ length: Math.max(words.length, at + 1) }, (_, index) =>
    index === at ? word : (words[index] ?? HOLE),
  )
  return all.slice(0, all.findLastIndex((one) => one !== HOLE) + 1)
}

/** Names what is set beside an array whose indexes are not followed. Any element may then be at any index. */
export const unordered = (name: string): string => `[]${name}`
/** Names what is set beside a variable that `declare` told to change what it is given. */
const attributes = (name: string): string => `-${name}`

export function expandAssignment(
  { name, value, append = false, index }: Syntax.Assignment,
  expand: Expander,
): Assigned {
  const isArray = value.type === 'ArrayValue'
  const words = isArray ? expand.list(value.elements) : [expand.text(value)]
  return { name, words, isArray, append, index: index && expand.text(index) }
}

/** `NAME=value` in a word that had to be expanded first, as in `export "$pair"`. */
function parseAssignment(word: string): Assigned | undefined {
  const [, name, append, value = ''] = /^(\w+)(\+?)=(.*)$/s.exec(word) ?? []
  return name ? { name, words: [value], isArray: false, append: append === '+', index: undefined } : undefined
}

export function assign({ name, words, isArray, append, index }: Assigned, scope: Scope, exported?: boolean): void {
  // The shell stays where it is, whatever `PWD` is set to.
  if (name === 'PWD') return
  const [attribute, target] = scope.get(attributes(name)) ?? []
  if (target !== undefined) scope.set(target, words)
  if (attribute !== undefined) return scope.set(name, [attribute], exported)
  const isPlain = !append && index === undefined
  if (isArray) {
    const elements = words.map((word) => word.replace(/^\[[^\]]*\]=/, ''))
    if (words.some((word, at) => word !== elements[at])) scope.set(unordered(name), [''])
    return scope.set(name, append ? [...(scope.get(name) ?? []), ...elements] : elements, exported)
  }
  if (isPlain && !scope.variables.get(name)?.some((value) => value.words.length > 1))
    return scope.set(name, words, exported)
  const before = scope.get(name) ?? []
  if (!isSmallIndex(index ?? '0') || scope.get(unordered(name))?.length) {
    scope.set(unordered(name), [''])
    return scope.set(name, [...before, words[0]!], exported)
  }
  const at = Number(index ?? 0)
  const word = (append && before[at] !== HOLE ? (before[at] ?? '') : '') + words[0]!
  scope.set(name, index === undefined ? before.toSpliced(0, 1, word) : withElement(before, at, word), exported)
}

/** `export`, `local` and their kin. */
export function declare(
  [keyword, ...words]: WordList,
  assignments: readonly Assigned[],
  { scope, flow }: Reader,
): void {
  const { locals } = flow.frame
  if (keyword === 'local' && !locals) return
  const flags = words.filter((word) => word.startsWith('-')).join('')
  const operands = words
    .filter((word) => !word.startsWith('-'))
    .map((word) => (flags.includes('f') ? functionVariable(word) : word))
  const exported = keyword === 'export' ? !flags.includes('n') : flags.includes('x') || undefined
  const isLocal = keyword !== 'export' && keyword !== 'readonly' && !/[fFgp]/.test(flags)
  for (const item of [...operands.map((word) => parseAssignment(word) ?? word), ...assignments]) {
    const [name, assigned] = typeof item === 'string' ? [item] : [item.name, item]
    if (isLocal && locals && flow.makeLocal(name)) {
      for (const note of namesOf(name).slice(1)) if (flow.makeLocal(note)) scope.put(note, undefined)
      scope.set(name, [])
    }
    const held = !assigned && exported !== undefined ? scope.get(name) : undefined
    if (assigned) assign(assigned, scope, exported)
    else if (held) scope.set(name, held, exported)
    if (keyword !== 'export') applyAttributes(name, flags, assigned?.words[0], scope)
  }
}

/** What `declare -i`, `-l`, `-u`, `-A` and `-n` mean for later assignments. `value` is the declaration's own. */
function applyAttributes(name: string, flags: string, value: string | undefined, scope: Scope): void {
  if (flags.includes('A')) scope.set(unordered(name), [''])
  if (!/[ilun]/.test(flags)) return
  const word = flags.includes('i') ? SOME_NAME : UNKNOWN
  scope.set(attributes(name), flags.includes('n') && value !== undefined ? [word, value] : [word])
  scope.set(name, [word])
}

/** A variable and what is set beside it, all of which `local` hides. */
export function namesOf(name: string): string[] {
  return [name, unordered(name), attributes(name)]
}
