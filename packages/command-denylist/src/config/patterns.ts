import { cached, hasWildcard, programName, wildcard } from '@dsh-gates/rules-core/internal'
import type { Invocation } from '@dsh-gates/rules-core/shell'

type Test = (text: string) => boolean

interface Flag {
  readonly spellings: readonly string[]
  readonly value?: Test | undefined
}

interface Operand {
  readonly word: string
  readonly test: Test
  /** A lone `*` stands before it, which is any number of words. */
  readonly afterAny: boolean
}

interface Shape {
  readonly operands: readonly Operand[]
  readonly flags: readonly Flag[]
}

interface Entry<T> {
  readonly value: T
  /** A word after a flag may be an operand or the flag's value, so a pattern has two shapes. */
  readonly shapes: readonly [Shape, Shape]
}

interface Word {
  readonly spellings: readonly string[]
  /** It follows a flag, and so may be that flag's value. */
  readonly optional: boolean
}

/** A command's arguments, sorted for matching. */
interface Arguments {
  readonly words: readonly Word[]
  readonly flags: readonly { readonly name: string; readonly value: string | undefined; readonly joined: boolean }[]
}

const isFlag = (word: string): boolean => word.length > 1 && word.startsWith('-') && word !== '--'

export function canonical(word: string): string {
  const lower = word.slice(0, 4096).toLowerCase()
  return /[/\\]/.test(lower) ? lower.replaceAll('\\', '/').replace(/^\.\/(?=.)|(?<=.)\/$/g, '') : lower
}

/** An argument as it is, and from `~` if it is a path in the home folder. */
function spellingsOf(arg: string, home: string): string[] {
  return arg.startsWith(home) ? [canonical(arg), canonical(`~${arg.slice(home.length)}`)] : [canonical(arg)]
}

/** A pattern's word: `a|b` is either, and `*` is any text. */
export function testOf(word: string): Test {
  const tests = word.split('|').map(canonical).map(wildcard)
  return (text) => tests.some((test) => test(text))
}

/** An entry as it was meant: with no curly quotes around it, which YAML keeps, and with `~` for the home folder. */
export function tidied(entry: string): string {
  return entry
    .trim()
    .replace(/^[“”‘’]([^“”‘’]*)[“”‘’]$/, '$1')
    .replace(/(?<=^|[\s"'=!|])(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=$|[\s"'/\\|])/gi, '~')
}

export function wordsOf(pattern: string): string[] {
  const words = tidied(pattern).match(/(?:"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|\S)+/g) ?? []
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'|“([^”]*)”|‘([^’]*)’/g, '$1$2$3$4'))
}

function shapeOf(words: readonly string[], takesValues: boolean): Shape {
  const operands: Operand[] = []
  const flags: Flag[] = []
  let afterAny = false
  for (let at = 1; at < words.length; at++) {
    const word = words[at]!
    if (isFlag(word)) {
      const [names = '', joined] = word.split(/=(.*)/s)
      const value = joined ?? (takesValues && !isFlag(words[at + 1] ?? '-x') ? words[++at] : undefined)
      flags.push({ spellings: names.split('|'), value: value === undefined ? undefined : testOf(value) })
    } else if (word !== '--') {
      if (word !== '*') operands.push({ word, test: testOf(word), afterAny })
      afterAny = word === '*'
    }
  }
  return { operands, flags }
}

function argumentsOf(args: readonly string[], home: string): Arguments {
  const words: Word[] = []
  const flags: Arguments['flags'][number][] = []
  let ended = false
  let optional = false
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]!
    if (arg === '--' && !ended) [ended, optional] = [true, false]
    else if (ended || !isFlag(arg)) {
      words.push({ spellings: spellingsOf(arg, home), optional })
      optional = false
    } else {
      const equals = arg.indexOf('=')
      optional = equals < 0
      flags.push({
        name: optional ? arg : arg.slice(0, equals),
        value: optional ? args[at + 1] : arg.slice(equals + 1),
        joined: !optional,
      })
    }
  }
  return { words, flags }
}

function hasFlag({ flags }: Arguments, { spellings, value }: Flag): boolean {
  const hasLetter = (letter: string): boolean =>
    flags.some(({ name }) => /^-\w{1,6}$/.test(name) && name.includes(letter))
  return spellings.some((spelling) => {
    const lower = spelling.toLowerCase()
    const fits = hasWildcard(lower) ? wildcard(lower) : (name: string) => spelling.length > 2 && name === lower
    const named = flags.some((flag) => {
      if (flag.name !== spelling && !fits(flag.name.toLowerCase())) return false
      return value ? flag.value !== undefined && value(canonical(flag.value)) : !(flag.joined && flag.value === 'false')
    })
    // `-rf` is also `-fr` and `-r -f`.
    return named || (!value && /^-[a-z]{1,3}$/i.test(spelling) && spelling.slice(1).split('').every(hasLetter))
  })
}

/** Follows every way of matching at once, so the cost is words times terms at worst. */
function hasOperands(words: readonly Word[], operands: readonly Operand[]): boolean {
  let counts = new Set([0])
  for (const { spellings, optional } of words) {
    if (counts.size === 0 || counts.has(operands.length)) break
    const next = new Set<number>()
    for (const matched of counts) {
      const { test, afterAny } = operands[matched]!
      if (optional || afterAny) next.add(matched)
      if (spellings.some(test)) next.add(matched + 1)
    }
    counts = next
  }
  return counts.has(operands.length)
}

/** Each pattern under its last plain word, which a command must have to match it. One with none is under ''. */
function filed<T>(patterns: readonly (readonly [string, T])[]): Map<string, Entry<T>[]> {
  const byWord = new Map<string, Entry<T>[]>()
  for (const [pattern, value] of patterns) {
    const words = wordsOf(pattern)
    const shapes = [shapeOf(words, false), shapeOf(words, true)] as const
    const plain = shapes[1].operands.findLast(({ word }) => !hasWildcard(word))?.word ?? ''
    const entry = { value, shapes }
    for (const word of plain.split('|')) cached(byWord, canonical(word), () => []).push(entry)
  }
  return byWord
}

/** Finds the patterns that match a command, in a time that hardly depends on how many there are. */
export class PatternIndex<T> {
  readonly #byProgram = new Map<string, [string, T][]>()
  /** A program's patterns are compiled when it is first seen. */
  readonly #compiled = new Map<string, Map<string, Entry<T>[]>>()
  readonly #wildPrograms: { name: string; test: Test }[] = []
  /** Their first letters, so that most programs need no test. Undefined stands for a leading wildcard. */
  readonly #wildInitials = new Set<string | undefined>()

  add(pattern: string, value: T): this {
    const first = /^\w/.test(pattern) ? pattern.split(/\s/, 1)[0]! : wordsOf(pattern)[0]!
    for (const program of first.split('|').map(programName)) {
      if (hasWildcard(program) && !this.covers(program)) {
        this.#wildPrograms.push({ name: program, test: wildcard(program) })
        this.#wildInitials.add(program.split(/[*?[]/)[0]![0])
      }
      cached(this.#byProgram, program, () => []).push([pattern, value])
    }
    return this
  }

  get isEmpty(): boolean {
    return this.#byProgram.size === 0
  }

  covers(program: string): boolean {
    return this.#byProgram.has(program)
  }

  /** The values of the patterns that match, once each. */
  find({ program, args }: Invocation, home: string): T[] {
    const names = this.covers(program) ? [program] : []
    if (this.#wildInitials.has(program[0]) || this.#wildInitials.has(undefined))
      for (const { name, test } of this.#wildPrograms) if (test(program)) names.push(name)
    if (names.length === 0) return []
    const entries = new Set<Entry<T>>()
    for (const name of names) {
      const byWord = cached(this.#compiled, name, () => filed(this.#byProgram.get(name)!))
      for (const arg of ['', ...args])
        for (const word of spellingsOf(arg, home)) for (const entry of byWord.get(word) ?? []) entries.add(entry)
    }
    if (entries.size === 0) return []
    const given = argumentsOf(args, home)
    const fits = ({ operands, flags }: Shape): boolean =>
      flags.every((flag) => hasFlag(given, flag)) && hasOperands(given.words, operands)
    return [...new Set([...entries].filter(({ shapes }) => shapes.some(fits)).map(({ value }) => value))]
  }
}
