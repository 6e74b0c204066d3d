// The recipes that `make` would run: explicit rules, their prerequisites, variables, conditions and includes.
import { joinWithin } from '../../limits.ts'
import { hasUnknown, UNKNOWN } from '../../marks.ts'
import { baseName, parentOf, resolvePath } from '../../paths.ts'
import { Options } from '../../programs/options.ts'
import type { Behaviour } from '../../programs/program.ts'
import type { Reader } from '../../reader.ts'
import { remembered } from '../remembered.ts'

interface Rule {
  /** As written. Expanding those of every rule would be most of the work on a large Makefile. */
  readonly needs: string[]
  recipe: string[]
  /** Assignments that hold only for this target and what it needs. */
  readonly settings: string[]
}

const ASSIGNMENT = /^(?:(?:export|override|private)\s+)*([^\s:#=?+!]+)\s*(:{0,3}|[?+!])=\s*(.*)/s
const wordsIn = (text: string): string[] => text.split(/\s+/).filter(Boolean)
const eachWord = (text: string, change: (word: string) => string): string => wordsIn(text).map(change).join(' ')

/** Lines with their continuations, and without comments. The space before a comment stays in a value, as in make. */
const linesOf = remembered((text) =>
  text
    .replaceAll('\r\n', '\n')
    .split(/(?<!\\)\n/)
    .map((line) =>
      line.startsWith('\t')
        ? line.replaceAll('\n\t', '\n')
        : line
            .replace(/\\\n\s*/g, ' ')
            .replace(/(?<!\\)#.*/, '')
            .trimStart(),
    )
    .filter(Boolean),
)

function substitute(from: string, to: string, text: string): string {
  const [start = '', end = ''] = from.split('%')
  return eachWord(text, (word) =>
    word.startsWith(start) && word.endsWith(end)
      ? to.replace('%', () => word.slice(start.length, word.length - end.length))
      : hasUnknown(word)
        ? UNKNOWN
        : word,
  )
}

/** Any other function gives unknown text. A wildcard stands for the files that it matches. */
const FUNCTIONS: Readonly<Record<string, (args: string[], reader: Reader) => string>> = {
  shell: (args, reader) => wordsIn(reader.spawn('bash', args.join(','))).join(' '),
  wildcard: ([text = '']) => text,
  strip: ([text = '']) => text.trim(),
  sort: ([text = '']) => text,
  subst: ([from = '', to = '', text = '']) => (from === '' ? UNKNOWN : joinWithin(text.split(from), to)),
  patsubst: ([from = '', to = '', text = '']) => substitute(from.trim(), to.trim(), text),
  addprefix: ([start = '', text = '']) => eachWord(text, (word) => start.trim() + word),
  addsuffix: ([end = '', text = '']) => eachWord(text, (word) => word + end.trim()),
  abspath: ([text = ''], reader) => eachWord(text, (word) => resolvePath(word, reader.cwd)),
  dir: ([text = '']) => eachWord(text, (word) => (hasUnknown(word) ? UNKNOWN : `${parentOf(word)}/`)),
  notdir: ([text = '']) => eachWord(text, baseName),
}

const exists = (path: string, reader: Reader): boolean =>
  reader.disk.isFolder(path)() || reader.textOf(path) !== undefined

class Makefile {
  readonly #reader: Reader
  readonly #rules = new Map<string, Rule>()
  /** Whether each target that has been considered was made. */
  readonly #made = new Map<string, boolean>()
  readonly #given: ReadonlyMap<string, string>
  #variables: Map<string, string>
  #phony: ReadonlySet<string> | undefined
  #firstTarget: string | undefined
  /** A variable that is not set may come from the environment, or from a file that was not read. */
  #unset: string = UNKNOWN

  constructor(given: ReadonlyMap<string, string>, reader: Reader) {
    this.#reader = reader
    this.#given = given
    this.#variables = new Map(Object.entries({ MAKE: 'make', RM: 'rm -f', CC: 'cc', CXX: 'g++', CURDIR: reader.cwd }))
  }

  load(path: string): void {
    const reader = this.#reader
    /** For each open condition: its branch is being read, has been read, or is still to come. */
    const conditions: ('reading' | 'done' | 'waiting')[] = []
    let [recipe, defining] = [undefined as string[] | undefined, false]
    for (const line of linesOf(reader.textOf(path) ?? '')) {
      reader.budget.spend(1)
      const isOn = conditions.every((state) => state === 'reading')
      const [, keyword = '', rest = ''] = /^(?:else\s+)?([\w-]+)(?:\s+|(?=\()|$)(?![:?+]?=)(.*)/s.exec(line) ?? []
      if (defining || keyword === 'define' || rest.startsWith('define ')) defining = keyword !== 'endef'
      else if (line.startsWith('\t') && recipe) {
        if (isOn) recipe.push(line)
      } else if (keyword === 'endif') conditions.pop()
      else if (keyword === 'else' || /^ifn?(?:eq|def)$/.test(keyword)) {
        const mayStart = line.startsWith('else') ? conditions.pop() === 'waiting' : isOn
        conditions.push(
          !mayStart ? 'done' : keyword === 'else' || this.#holds(keyword, rest.trim()) ? 'reading' : 'waiting',
        )
      } else if (!isOn || this.#assign(line.trimStart())) continue
      else if (/^[s-]?include$/.test(keyword)) {
        for (const file of wordsIn(this.#expand(rest)).map((word) => resolvePath(word, reader.cwd)))
          reader.unlessRecursive(file, () => (this.load(file), ''))
      } else recipe = this.#addRule(line)
    }
  }

  /** What cannot be known equals nothing else, and a variable that is not set is taken to be empty. */
  #holds(keyword: string, text: string): boolean {
    this.#unset = ''
    const sides = this.#expand(keyword.endsWith('def') ? `$(${text})` : text)
    this.#unset = UNKNOWN
    const [left, right] = sides
      .replace(/^\(|\)$/g, '')
      .split(sides.startsWith('(') ? ',' : /["']\s+["']/)
      .map((side) => side.replace(/["']/g, '').trim())
    return (keyword.endsWith('def') ? left !== '' : left === right && !hasUnknown(sides)) !== keyword.startsWith('ifn')
  }

  #assign(line: string): boolean {
    const [, name, operator, value = ''] = ASSIGNMENT.exec(line) ?? []
    if (name === undefined) return false
    const old = this.#variables.get(name) ?? this.#reader.scope.get(name)?.[0]
    const text = operator === '!' ? `$(shell ${value})` : operator === '+' && old ? `${old} ${value}` : value
    const isNow = operator === '!' || operator!.startsWith(':')
    if (operator !== '?' || old === undefined)
      this.#variables.set(name, isNow ? this.#expand(text).replaceAll('$', '$$$$') : text)
    return true
  }

  /** Returns the list that the rule's recipe goes in. */
  #addRule(line: string): string[] | undefined {
    const [, targets, colons, rest = ''] = /^((?:\$\([^()]*\)|[^:])+)(::?)\s*(.*)/s.exec(line) ?? []
    if (targets === undefined) return undefined
    const isSetting = ASSIGNMENT.test(rest)
    const [needs = '', ...inline] = isSetting ? [] : rest.split(';')
    const recipe = inline.length > 0 ? [inline.join(';')] : []
    for (const target of wordsIn(this.#expand(targets))) {
      if (!/^\.[^/]*$|%/.test(target) && !isSetting) this.#firstTarget ??= target
      const rule = this.#rules.get(target) ?? { needs: [], recipe: [], settings: [] }
      this.#rules.set(target, rule)
      if (isSetting) rule.settings.push(rest)
      else rule.needs.push(needs)
      if (colons === '::') recipe.unshift(...rule.recipe)
      if (colons === '::' || rule.recipe.length === 0) rule.recipe = recipe
    }
    return recipe
  }

  #expand(text: string): string {
    let [result, at] = ['', 0]
    for (let dollar; (dollar = text.indexOf('$', at)) >= 0;) {
      const opener = text[dollar + 1] ?? ''
      const closer = opener === '(' ? ')' : opener === '{' ? '}' : undefined
      let end = dollar + 2
      for (let open = closer ? 1 : 0; open > 0 && end < text.length; end++)
        open += Number(text[end] === opener) - Number(text[end] === closer)
      const value =
        opener === '$' ? '$' : this.#valueOf(closer ? this.#expand(text.slice(dollar + 2, end - 1)) : opener)
      this.#reader.budget.spend(1 + ((value.length + end - dollar) >> 5))
      result += text.slice(at, dollar) + value
      at = end
    }
    return result + text.slice(at)
  }

  #valueOf(reference: string): string {
    const [, called, args = ''] = /^([\w-]+)\s+(.*)/s.exec(reference) ?? []
    if (called) return Object.hasOwn(FUNCTIONS, called) ? FUNCTIONS[called]!(args.split(','), this.#reader) : UNKNOWN
    const [name = '', from, to = ''] = reference.split(/[:=]/)
    const text = this.#given.get(name) ?? this.#variables.get(name)
    const value =
      text === undefined
        ? (this.#reader.scope.get(name)?.[0] ?? this.#unset)
        : this.#reader.unlessRecursive(`$${name}`, () => this.#expand(text))
    if (from === undefined) return value
    return from.includes('%') ? substitute(from, to, value) : substitute(`%${from}`, `%${to}`, value)
  }

  #needsOf(target: string): string[] {
    return wordsIn(this.#expand(this.#rules.get(target)?.needs.join(' ') ?? ''))
  }

  defaultGoal(): string {
    return this.#variables.has('.DEFAULT_GOAL') ? this.#valueOf('.DEFAULT_GOAL').trim() : (this.#firstTarget ?? '')
  }

  /** Returns whether the target is made. A file that exists is taken to be up to date, unless what it needs is made. */
  make(target: string, always: boolean): boolean {
    const [reader, rule, outer] = [this.#reader, this.#rules.get(target), this.#variables]
    if (!rule || this.#made.has(target)) return this.#made.get(target) ?? false
    this.#made.set(target, false)
    if (rule.settings.length > 0) this.#variables = new Map(outer)
    for (const setting of rule.settings) this.#assign(setting)
    const needs = this.#needsOf(target)
    const made = needs.map((need) => this.make(need, always))
    this.#phony ??= new Set(this.#needsOf('.PHONY'))
    const isDue = made.includes(true) || always || this.#phony.has(target) || !exists(reader.pathOf(target), reader)
    if (isDue) {
      const automatic = { '@': target, '@D': parentOf(target), '<': needs[0] ?? '', '^': needs.join(' ') }
      for (const [name, value] of Object.entries(automatic)) this.#variables.set(name, value)
      // `$(Q)rm` is how a Makefile makes its `@` optional.
      const lines = rule.recipe.map((line) => this.#expand(line).replace(/^(?:[\s@+-]|\uFDD0(?=[a-z]))+/, ''))
      for (const code of this.#rules.has('.ONESHELL') ? [lines.join('\n')] : lines) reader.spawn('bash', code)
    }
    this.#variables = outer
    this.#made.set(target, isDue)
    return isDue
  }
}

export const make: Behaviour = ({ args }, reader) => {
  const options = new Options(args, '-C --directory -f --file --makefile -I -o -W')
  if (options.has('-n --dry-run --just-print -q --question -t --touch -v --version -h --help')) return UNKNOWN
  const given = new Map(
    options.operands.flatMap((word) => (word.includes('=') ? [word.split(/:?=(.*)/s, 2) as [string, string]] : [])),
  )
  const goals = options.operands.filter((word) => !/=|^\d+$/.test(word))
  return reader.scope.isolated(() => {
    for (const folder of options.values('-C --directory')) reader.changeDirectory(folder)
    const named = options.value('-f --file --makefile')
    const file = (named === undefined ? ['GNUmakefile', 'makefile', 'Makefile'] : [named])
      .map((name) => resolvePath(name, reader.cwd))
      .find((path) => reader.textOf(path) !== undefined)
    if (file === undefined) return UNKNOWN
    return reader.inFile(file, () =>
      reader.unlessRecursive(`${file} ${args.join(' ')}`, () => {
        for (const [name, value] of given) reader.scope.set(name, [value], true)
        const makefile = new Makefile(new Map([...given, ['MAKECMDGOALS', goals.join(' ')]]), reader)
        makefile.load(file)
        for (const goal of goals.length > 0 ? goals : [makefile.defaultGoal()])
          makefile.make(goal, options.has('-B --always-make'))
        return UNKNOWN
      }),
    )
  })
}
