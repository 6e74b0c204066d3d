import { cached, hasWildcard, programName, wildcard } from '@dsh-gates/rules-core/internal'
import type { Effect, Invocation } from '@dsh-gates/rules-core/shell'
import { pushSpellings } from './pushes.ts'

type Test = (text: string) => boolean

/** A pattern's word: `a|b` is either, and `*` is any text. `keys` are its spellings if it has no wildcard. */
interface Term {
  readonly test: Test
  readonly keys: readonly string[] | undefined
}

interface Flag {
  readonly spellings: readonly string[]
  readonly value?: Test | undefined
}

/** An operand, or `undefined` for a lone `*`, which is any number of them. */
type Operand = Term | undefined

interface Shape {
  readonly operands: readonly Operand[]
  readonly flags: readonly Flag[]
}

export interface Pattern {
  readonly words: readonly string[]
  /** A word after a flag may be an operand or the flag's value, so a pattern has up to two shapes. */
  readonly shapes: readonly Shape[]
}

interface Word {
  readonly text: string
  /** The same path from `~`. */
  readonly fromHome: string | undefined
  /** It follows a flag, and so may be that flag's value. */
  readonly optional: boolean
}

/** A command's arguments, sorted for matching. */
interface Arguments {
  readonly words: readonly Word[]
  readonly flags: readonly { readonly name: string; readonly value: string | undefined; readonly joined: boolean }[]
}

const isFlag = (word: string): boolean => word.length > 1 && word.startsWith('-') && word !== '--'

function canonical(word: string): string {
  const lower = word.slice(0, 4096).toLowerCase()
  return /[/\\]/.test(lower) ? lower.replaceAll('\\', '/').replace(/^\.\/(?=.)|(?<=.)\/$/g, '') : lower
}

export function termOf(word: string): Term {
  const spellings = word.split('|').map(canonical)
  if (!spellings.some(hasWildcard)) return { test: (text) => spellings.includes(text), keys: spellings }
  const tests = spellings.map(wildcard)
  return { test: (text) => tests.some((test) => test(text)), keys: undefined }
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

function compile(pattern: string): Pattern {
  const words = wordsOf(pattern)
  const shapeOf = (takesValues: boolean): Shape => {
    const operands: Operand[] = []
    const flags: Flag[] = []
    for (let at = 1; at < words.length; at++) {
      const word = words[at]!
      if (isFlag(word)) {
        const [names = '', joined] = word.split(/=(.*)/s)
        const value = joined ?? (takesValues && !isFlag(words[at + 1] ?? '-x') ? words[++at] : undefined)
        flags.push({ spellings: names.split('|'), value: value === undefined ? undefined : termOf(value).test })
      } else if (word !== '--') operands.push(word === '*' ? undefined : termOf(word))
    }
    return { operands, flags }
  }
  const ambiguous = words.some((word, at) => isFlag(word) && !isFlag(words[at + 1] ?? '-x'))
  return { words, shapes: ambiguous ? [shapeOf(false), shapeOf(true)] : [shapeOf(false)] }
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
      words.push({
        text: canonical(arg),
        fromHome: arg.startsWith(home) ? canonical(`~${arg.slice(home.length)}`) : undefined,
        optional,
      })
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

function matches({ shapes }: Pattern, args: Arguments): boolean {
  return shapes.some(
    ({ operands, flags }) => flags.every((flag) => hasFlag(args, flag)) && hasOperands(args.words, operands),
  )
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
  let reached = new Set<number>()
  const reach = (set: Set<number>, from: number): void => {
    let at = from
    do set.add(at)
    while (at < operands.length && operands[at++] === undefined)
  }
  reach(reached, 0)
  for (const { text, fromHome, optional } of words) {
    if (reached.size === 0 || reached.has(operands.length)) break
    const next = new Set<number>()
    for (const at of reached) {
      const term = operands[at]
      if (!term || optional) reach(next, at)
      if (term && (term.test(text) || (fromHome !== undefined && term.test(fromHome)))) reach(next, at + 1)
    }
    reached = next
  }
  return reached.has(operands.length)
}

interface Entry<T> {
  readonly pattern: Pattern
  readonly value: T
}

/** The patterns of one program, each filed under a word that a command must have to match it. */
class ProgramPatterns<T> {
  readonly #byWord = new Map<string, Entry<T>[]>()
  readonly #others: Entry<T>[] = []

  constructor(sources: readonly (readonly [string, T])[]) {
    const crowd = (keys: readonly string[]): number =>
      keys.reduce((sum, key) => sum + (this.#byWord.get(key)?.length ?? 0), 0)
    for (const [source, value] of sources) {
      const entry = { pattern: compile(source), value }
      const { operands, flags } = entry.pattern.shapes.at(-1)!
      const longFlags = flags.filter(({ spellings }) => spellings.every((name) => /^--[^*?[]*$/.test(name)))
      const choices = [
        ...operands.map((term) => term?.keys),
        ...longFlags.map(({ spellings }) => spellings.map(canonical)),
      ]
      const [keys] = choices.filter((choice) => choice !== undefined).sort((a, b) => crowd(a) - crowd(b))
      if (!keys) this.#others.push(entry)
      for (const key of keys ?? []) if (!this.#byWord.get(key)?.push(entry)) this.#byWord.set(key, [entry])
    }
  }

  find(call: Invocation, home: string, found: Entry<T>[]): void {
    const args = argumentsOf(call.args, home)
    let filed: Set<Entry<T>> | undefined
    const lookUp = (key: string): void =>
      this.#byWord.get(key)?.forEach((entry) => (filed ??= new Set(this.#others)).add(entry))
    for (const { text, fromHome } of args.words) {
      lookUp(text)
      if (fromHome !== undefined) lookUp(fromHome)
    }
    for (const { name } of args.flags) lookUp(name.toLowerCase())
    for (const entry of filed ?? this.#others) if (matches(entry.pattern, args)) found.push(entry)
  }
}

/** Finds the patterns that match a command, in a time that hardly depends on how many there are. */
export class PatternIndex<T> {
  readonly #sources = new Map<string, [string, T][]>()
  /** Built when a program is first seen. */
  readonly #byProgram = new Map<string, ProgramPatterns<T>>()
  readonly #wildPrograms: [name: string, test: Test][] = []

  add(pattern: string, value: T): void {
    const first = /^\w/.test(pattern) ? pattern.split(/\s/, 1)[0]! : wordsOf(pattern)[0]!
    for (const program of first.split('|').map(programName)) {
      if (this.#sources.get(program)?.push([pattern, value])) continue
      this.#sources.set(program, [[pattern, value]])
      if (hasWildcard(program)) this.#wildPrograms.push([program, wildcard(program)])
    }
  }

  get isEmpty(): boolean {
    return this.#sources.size === 0
  }

  covers(program: string): boolean {
    return this.#sources.has(program)
  }

  find(call: Invocation, home: string): readonly Entry<T>[] {
    const found: Entry<T>[] = []
    if (this.#sources.has(call.program)) this.#patternsOf(call.program).find(call, home, found)
    for (const [name, test] of this.#wildPrograms)
      if (test(call.program)) this.#patternsOf(name).find(call, home, found)
    return found
  }

  /** For examples, which have no repository to say what a bare `git push` pushes. */
  matchesAny(effects: readonly Effect[], home: string): boolean {
    const calls = effects.flatMap((effect) => (effect.kind === 'run' ? effect.origin : pushSpellings(effect)))
    return calls.some((call) => this.find(call, home).length > 0)
  }

  #patternsOf(program: string): ProgramPatterns<T> {
    return cached(this.#byProgram, program, () => new ProgramPatterns(this.#sources.get(program)!))
  }
}
