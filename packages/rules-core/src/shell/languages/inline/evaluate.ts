import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { wordSet } from '../../programs/options.ts'
import { someOf } from '../../programs/outputs.ts'
import { parentOf, resolvePath } from '../../paths.ts'
import type { Evaluator, Reader } from '../../reader.ts'
import type { ProgramLanguage } from '../../types.ts'
import { EFFECTS, joinPath, MAY_ACT, textOf, type Value } from './calls.ts'
import { helperAt, type Helper } from './functions.ts'
import { tokenize, type Token } from './tokens.ts'

/** Part of an expression: a dotted name so far, and its value if it has one. */
interface Term {
  name: string
  value: Value | undefined
}

const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' }
const KEYWORDS = wordSet('await new return const let var my our yield not async print')
const ENVIRONMENT = /^(?:os\.environ|environ|process\.env|Bun\.env|\$?ENV|\$_ENV|\$_SERVER|ENVIRON)$/
const MAX_DEPTH = 200
const MAX_ITEMS = 32

export function programEvaluator(language: ProgramLanguage): Evaluator {
  const backticksRun = language !== 'python' && language !== 'javascript'
  return (code, reader) => {
    if (!MAY_ACT.test(code) && !(backticksRun && code.includes('`'))) return UNKNOWN
    // A framework is given its database in settings, with no call to connect.
    if (/['"](?:sqlite:\/*)?:memory:['"]/.test(code)) reader.scope.set(':memory:', ['only'])
    new Program(language, reader).read(code)
    return UNKNOWN
  }
}

/**
 * Reads Python, JavaScript, Ruby, Perl, PHP and awk by what they share: strings, names, assignments and calls.
 * Control flow is ignored, so every call counts, wherever it stands.
 */
class Program {
  readonly #language: ProgramLanguage
  readonly #reader: Reader
  readonly #variables = new Map<string, Term>()
  readonly #helpers = new Map<string, Helper>()
  /** Loop variables: a call that uses one is read once for each item. */
  readonly #loops = new Map<string, readonly string[]>()
  #item = 0
  #mostItems = 1
  #tokens: readonly Token[] = []
  #at = 0
  #depth = 0
  /** The `key: value` and `key=value` pairs inside the innermost call. */
  #named: Map<string, Value> | undefined

  constructor(language: ProgramLanguage, reader: Reader) {
    this.#language = language
    this.#reader = reader
  }

  read(code: string): Value {
    return this.#readTokens(tokenize(code, this.#language, (steps) => this.#reader.spend(steps)))
  }

  #readTokens(inner: readonly Token[]): Value {
    const [tokens, at] = [this.#tokens, this.#at]
    this.#tokens = inner
    this.#at = 0
    const [first = UNKNOWN] = this.#sequence('')
    this.#tokens = tokens
    this.#at = at
    return first
  }

  #peek(ahead = 0): string | undefined {
    const token = this.#tokens[this.#at + ahead]
    return token?.kind === 'name' || token?.kind === 'symbol' ? token.text : undefined
  }

  #take(text: string): boolean {
    if (this.#peek() !== text) return false
    this.#at++
    return true
  }

  /** Reads up to `closer`, and returns the first value of each comma-separated item. */
  #sequence(closer: string): Value[] {
    const values: Value[] = []
    let startsItem = true
    this.#depth++
    if (closer !== '' && this.#language === 'python') this.#comprehension()
    while (this.#at < this.#tokens.length && !this.#take(closer)) {
      if (this.#take(',')) startsItem = true
      // A spread list is flattened like any other.
      else if (!this.#take('\n') && !(startsItem && (this.#take('*') || this.#take('.')))) {
        const value = this.#statementForEachItem(closer)
        if (value !== undefined && startsItem) values.push(value)
        startsItem = false
      }
    }
    this.#depth--
    return values
  }

  /** In `[f(x) for x in items]` the loop comes after its body, so it is read first. */
  #comprehension(): void {
    const start = this.#at
    for (let ahead = 0, open = 0; ahead < 40 && open >= 0; ahead++) {
      const text = this.#peek(ahead) ?? ''
      if (text === 'for' && open === 0) {
        this.#at += ahead
        this.#loop()
        break
      }
      if (text.length === 1) open += Number('([{'.includes(text)) - Number(')]}'.includes(text))
    }
    this.#at = start
  }

  #statementForEachItem(closer: string): Value | undefined {
    if (this.#loops.size === 0 || this.#named) return this.#statement(closer)
    const [start, item, mostItems] = [this.#at, this.#item, this.#mostItems]
    let value: Value | undefined
    this.#mostItems = 1
    for (this.#item = 0; this.#item < this.#mostItems; this.#item++) {
      this.#at = start
      value = this.#statement(closer)
    }
    this.#item = item
    this.#mostItems = mostItems
    return value
  }

  #statement(closer: string): Value | undefined {
    const name = this.#tokens[this.#at]!.kind === 'name' ? this.#peek()! : undefined
    const next = this.#peek(1)
    if (name === 'for' || name === 'foreach') return this.#loop()
    if (name === 'def' || name === 'function' || name === 'sub') return this.#definition()
    if (name === 'import' && next !== '(') return this.#import()
    if (name === 'const' || name === 'let' || name === 'var') return this.#declaration()
    const isPair =
      closer !== '' &&
      (next === ':' || (next === '=' && closer === ')') || (next === '=>' && this.#language !== 'javascript'))
    if (name === undefined || !(isPair || next === '=')) {
      const { name: written, value } = this.#expression()
      if (this.#take('as')) this.#variables.set(this.#peek() ?? '', { name: written, value })
      if (this.#language === 'awk' && this.#take('|'))
        this.#reader.run([textOf(this.#expression().value)], textOf(value))
      return value ?? (written === '' ? undefined : UNKNOWN)
    }
    this.#at += 2
    this.#take('async')
    if (this.#language === 'javascript' && !isPair && (this.#peek() === '(' || this.#peek(1) === '=>'))
      this.#define(name)
    const term = this.#expression()
    if (isPair) this.#named?.set(name, term.value ?? term.name)
    else if (this.#item === 0 || !this.#loops.has(name)) {
      this.#loops.delete(name)
      this.#variables.set(name, term)
    }
    return undefined
  }

  /** The forms that a plain assignment lacks: `const dir: string = …` and `const { rmSync: wipe } = …`. */
  #declaration(): undefined {
    const name = this.#peek(1)
    this.#at++
    if (this.#take('{')) {
      for (; this.#at < this.#tokens.length && !this.#take('}'); this.#at++) {
        if (this.#peek(1) === ':')
          this.#variables.set(this.#peek(2) ?? '', { name: this.#peek() ?? '', value: undefined })
      }
    } else if (name !== undefined && this.#peek(1) === ':') {
      const equals = this.#tokens.slice(this.#at, this.#at + 12).findIndex(({ text }) => text === '=')
      this.#at += Math.max(equals, 0) + 1
      if (equals > 0) this.#variables.set(name, this.#expression())
    }
    return undefined
  }

  #definition(): undefined {
    const lineStart = this.#tokens[this.#at - (this.#peek(-1) === 'async' ? 2 : 1)]
    const name = this.#peek(1) === '(' ? '' : (this.#peek(1) ?? '')
    this.#at += name === '' ? 1 : 2
    if (this.#peek() === '(') this.#define(name, this.#language === 'python' ? (lineStart?.indent ?? 0) : undefined)
    return undefined
  }

  /** Where a function is written, its parameters are some harmless name. Each call reads it again with real values. */
  #define(name: string, indent?: number): void {
    const helper = helperAt(this.#tokens, this.#at, indent)
    this.#reader.spend(10 + ((helper?.body.length ?? 0) >> 2))
    if (!helper) return
    this.#helpers.set(name, helper)
    for (const parameter of helper.parameters) {
      if (!this.#variables.has(parameter)) this.#variables.set(parameter, { name: parameter, value: SOME_NAME })
    }
  }

  #callHelper(helper: Helper, args: readonly Value[], named: ReadonlyMap<string, Value>): Term {
    const before = helper.parameters.map((name) => [name, this.#variables.get(name), this.#loops.get(name)] as const)
    for (const [at, name] of helper.parameters.entries()) {
      this.#loops.delete(name)
      this.#variables.set(name, {
        name,
        value: named.get(name) ?? (at === helper.restAt ? args.slice(at).flat() : args[at]),
      })
    }
    this.#reader.unlessRecursive(helper, () => textOf(this.#readTokens(helper.body)))
    for (const [name, term, items] of before) {
      if (term) this.#variables.set(name, term)
      if (items) this.#loops.set(name, items)
    }
    return { name: '', value: UNKNOWN }
  }

  /** `import subprocess as sp`, `import { rmSync as wipe }` and `import cp from 'node:child_process'`. */
  #import(): undefined {
    for (this.#at++; this.#at < this.#tokens.length && !this.#take('\n') && !this.#take(';'); this.#at++) {
      const [name, module] = [this.#peek() ?? '', this.#tokens[this.#at + 2]]
      if (this.#peek(1) === 'as' && name !== '*') this.#variables.set(module?.text ?? '', { name, value: undefined })
      if (this.#peek(1) === 'from' && module?.kind === 'string') this.#variables.set(name, moduleTerm(module.text))
    }
    return undefined
  }

  /** `for x in items` and `for (const x of items)`. */
  #loop(): undefined {
    this.#at++
    const skipped = (this.#peek() === '(' ? 1 : 0) + (KEYWORDS.has(this.#peek(1) ?? '') ? 1 : 0)
    let ahead = skipped + 1
    while (this.#peek(ahead) === ',' && ahead < 8) ahead += 2
    if (this.#peek(ahead) !== 'in' && this.#peek(ahead) !== 'of') return undefined
    const names = this.#tokens.slice(this.#at + skipped, this.#at + ahead).filter((token) => token.kind === 'name')
    this.#at += ahead + 1
    const { value } = this.#expression()
    // A loop that starts by comparing with some text works on only some of its items.
    const next = this.#tokens.slice(this.#at, this.#at + 16)
    const picks = next.slice(0, 4).some(({ text }) => text === 'if') && next.some(({ kind }) => kind === 'string')
    const items = picks && typeof value === 'object' ? value.map(someOf) : value
    for (const [index, { text }] of names.entries()) this.#bind(text, index === 0 ? items : [SOME_NAME])
    if (skipped > 0) this.#take(')')
    return undefined
  }

  #bind(name: string, items: Value | undefined): void {
    const known = typeof items === 'object' && items.length > 0 ? items : [UNKNOWN]
    this.#loops.set(name, known.length > MAX_ITEMS ? [...known.slice(0, MAX_ITEMS), UNKNOWN] : known)
  }

  #expression(): Term {
    let left = this.#term()
    for (let operator; (operator = this.#operator(left));) {
      const right = this.#term().value
      left = { name: '', value: combine(operator, left.value, right) }
      this.#reader.spendOn(textOf(left.value))
    }
    return left
  }

  #operator({ name, value }: Term): string | undefined {
    const token = this.#tokens[this.#at]
    if (token === undefined || (name === '' && value === undefined)) return undefined
    // Strings side by side are joined in Python and awk.
    if (this.#language === 'awk' ? token.kind !== 'symbol' : token.kind === 'string' && value !== undefined) return '+'
    if (token.kind === 'string' || !wordSet('+ . / % || ?? or').has(token.text)) return undefined
    this.#at++
    return token.text
  }

  #term(): Term {
    while (KEYWORDS.has(this.#peek() ?? '') && this.#peek(2) !== '=') this.#at++
    const token = this.#tokens[this.#at]
    this.#reader.spend(1)
    if (token === undefined) return { name: '', value: undefined }
    this.#at++
    if (token.kind === 'name') return this.#suffixes(this.#lookUp(token.text))
    if (token.kind === 'command') return { name: '', value: this.#reader.spawn('bash', this.#string(token)) }
    if (token.kind === 'string') return this.#suffixes({ name: '', value: this.#string(token) })
    if (token.text === '-' && this.#peek() === '1') return { name: '', value: '-1' }
    const closer = CLOSERS[token.text]
    if (closer === undefined || this.#depth > MAX_DEPTH) return { name: '', value: undefined }
    const items = this.#sequence(closer)
    if (closer === '}') return { name: '', value: undefined }
    return this.#suffixes({ name: '', value: closer === ')' && items.length === 1 ? items[0] : items.flat() })
  }

  #string({ text, holes }: Token): string {
    if (!holes || this.#depth > MAX_DEPTH) return text
    return text.replace(holes, (_, ...groups: unknown[]) =>
      this.#reader.spendOn(textOf(this.read(String(groups.find(Boolean))))),
    )
  }

  #lookUp(name: string): Term {
    const items = this.#loops.get(name)
    if (items) {
      this.#mostItems = Math.max(this.#mostItems, items.length)
      return { name, value: items[this.#item % items.length] }
    }
    const { scope } = this.#reader
    if (name === '__file__' || name === '__dirname') {
      const file = resolvePath(scope.text('0'), this.#reader.cwd)
      return { name, value: name === '__file__' ? file : parentOf(file) }
    }
    const known = this.#variables.get(name)
    if (typeof known?.value === 'object') this.#reader.spend(known.value.length)
    return known
      ? { name: known.name || name, value: known.value }
      : { name, value: /^\d+$/.test(name) ? name : undefined }
  }

  /** Members, calls and subscripts. */
  #suffixes(start: Term): Term {
    let term = start
    let receiver: Value | undefined
    const dots = this.#language === 'perl' || this.#language === 'php' ? '-> ::' : '. ?. ::'
    for (let next; this.#at < this.#tokens.length && this.#depth <= MAX_DEPTH;) {
      next = this.#peek()
      const following = this.#tokens[this.#at + (next === undefined ? 0 : 1)]
      if (wordSet(dots).has(next ?? '') && following?.kind === 'name') {
        this.#at += 2
        receiver = term.value
        term = this.#member(term, following.text)
      } else if (next === '(' || this.#isBareCall(term)) {
        term = this.#call(term.name, receiver, this.#take('('))
        receiver = undefined
      } else if (next === '[' || (next === '{' && term.name === '$ENV')) {
        this.#at++
        const key = next === '{' ? (this.#tokens[this.#at]?.text ?? '') : undefined
        const [index] = this.#sequence(CLOSERS[next]!)
        term = this.#subscript(term, key ?? textOf(index))
      } else if (lastPart(term.name) === '$' && following?.kind === 'string') {
        this.#at++
        term = { name: '', value: this.#reader.spawn('bash', this.#string(following)) }
      } else break
    }
    return term
  }

  /** Ruby and Perl need no parentheses. */
  #isBareCall({ name }: Term): boolean {
    if ((this.#language !== 'ruby' && this.#language !== 'perl') || !EFFECTS.has(lastPart(name))) return false
    const next = this.#tokens[this.#at]!
    return (
      (next.kind !== 'symbol' || (next.text === '[' && name.startsWith('FileUtils.'))) &&
      !wordSet('if unless or and do end for').has(next.text)
    )
  }

  #member({ name, value }: Term, member: string): Term {
    const full = `${name.slice(-100)}.${member}`
    const { scope } = this.#reader
    if (ENVIRONMENT.test(name) && !EFFECTS.has(member)) return { name: full, value: scope.get(member)?.[0] }
    // A program that nothing started runs inside the host.
    if (full === 'process.pid') return { name: '', value: this.#reader.parent ? SOME_NAME : scope.text('PPID') }
    if (full === 'Dir.home' || full === 'Dir.pwd' || full === 'process.ppid') {
      return { name: '', value: scope.text(member.toUpperCase()) }
    }
    // Ruby calls a method that has no arguments by its bare name.
    if (
      this.#language === 'ruby' &&
      /_all$|tmpdir$|^rmtree$/.test(member) &&
      (member !== 'rmtree' || value !== undefined) &&
      this.#peek() !== '('
    )
      return this.#invoke(full, value, [], new Map())
    if (typeof value === 'object' && member === 'filter') return this.#afterCall(value.map(someOf))
    if (typeof value === 'object' && wordSet('forEach map each').has(member)) {
      const parameter = this.#tokens
        .slice(this.#at, this.#at + 5)
        .find((token) => token.kind === 'name' && !wordSet('async do').has(token.text))
      this.#bind(parameter?.text ?? '', value)
    }
    if (member === 'parent' && value !== undefined) return { name: full, value: `${textOf(value)}/..` }
    return { name: full, value: member === 'name' || member === 'text' || member === 'promises' ? value : undefined }
  }

  #afterCall(value: Value): Term {
    if (this.#take('(')) this.#sequence(')')
    return { name: '', value }
  }

  #subscript({ name, value }: Term, index: string): Term {
    const { scope } = this.#reader
    if (ENVIRONMENT.test(name)) return { name: '', value: scope.get(index)?.[0] }
    if (/argv$/i.test(name)) {
      const first =
        name === 'sys.argv' || (name === 'process.argv' && !scope.text('0').includes('/'))
          ? 1
          : name === 'process.argv'
            ? 2
            : 0
      return { name: '', value: scope.get('@')?.[Number(index) - first] ?? UNKNOWN }
    }
    return { name: '', value: (typeof value === 'object' ? value[Number(index)] : undefined) ?? UNKNOWN }
  }

  #call(name: string, receiver: Value | undefined, parenthesised: boolean): Term {
    const outer = this.#named
    const named = new Map<string, Value>()
    const helper = name !== '' ? this.#helpers.get(name) : undefined
    this.#named = helper || EFFECTS.has(lastPart(name)) ? named : undefined
    const args = parenthesised ? this.#sequence(')') : this.#bareArguments()
    this.#named = outer
    if (name === 'require' || name === 'import' || name === '__import__') return moduleTerm(textOf(args[0]))
    return helper ? this.#callHelper(helper, args, named) : this.#invoke(name, receiver, args, named)
  }

  #invoke(name: string, receiver: Value | undefined, args: readonly Value[], named: ReadonlyMap<string, Value>): Term {
    const value =
      EFFECTS.get(lastPart(name))?.({ name, receiver, args, named, language: this.#language, reader: this.#reader }) ??
      UNKNOWN
    this.#reader.spendOn(textOf(value))
    return { name: `${name}()`, value }
  }

  #bareArguments(): Value[] {
    const args: Value[] = []
    this.#depth++
    do args.push(this.#expression().value ?? UNKNOWN)
    while (this.#take(','))
    this.#depth--
    return args
  }
}

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1)
}

function moduleTerm(specifier: string): Term {
  return { name: specifier.replace(/^node:|\/promises$/g, ''), value: undefined }
}

function combine(operator: string, left: Value | undefined, right: Value | undefined): Value {
  if (operator === '/') return joinPath([textOf(left), textOf(right)])
  if (operator === '%') {
    const values = [right ?? []].flat()
    return textOf(left).replace(/%[sdr]/g, () => values.shift() ?? UNKNOWN)
  }
  if (operator !== '+' && operator !== '.') return left ?? right ?? UNKNOWN
  return typeof left === 'object' ? left.concat(right ?? UNKNOWN) : textOf(left) + textOf(right)
}
