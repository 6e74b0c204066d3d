import { LimitError, LIMITS, TOO_DEEP, TOO_MUCH } from '../../limits.ts'
import { wordSet } from '../../programs/options.ts'

export type Node =
  /** A string or a bare word. */
  | { readonly type: 'text'; readonly parts: readonly (string | Node)[]; readonly bare?: true }
  | { readonly type: 'variable'; readonly name: string; readonly splat?: true }
  /** `(…)`, `$(…)` and `@(…)`, which run at once. */
  | { readonly type: 'group'; readonly body: readonly Statement[]; readonly isArray?: boolean }
  | { readonly type: 'block'; readonly body: readonly Statement[]; readonly source: string }
  | { readonly type: 'table'; readonly entries: readonly (readonly [string, Statement])[] }
  | { readonly type: 'type' | 'operator'; readonly name: string }
  | { readonly type: 'member'; readonly target: Node; readonly name: string; readonly args?: readonly Statement[] }
  | { readonly type: 'list'; readonly items: readonly Node[] }

export interface Element {
  /** A command's first node is its name; an expression is operands and operators in a row. */
  readonly kind: 'command' | 'expression'
  readonly nodes: readonly Node[]
  readonly redirects: readonly { readonly target: Node; readonly operator: string }[]
  /** Run with `.`, in the caller's scope. */
  readonly sourced?: boolean
}

export type Statement =
  | { readonly type: 'pipeline'; readonly elements: readonly Element[] }
  | { readonly type: 'assignment'; readonly target: Node; readonly operator: string; readonly value: Statement }
  /** Statements joined by `&&` and `||`. */
  | { readonly type: 'chain'; readonly statements: Statement[]; readonly operators: string[] }
  | { readonly type: 'jump'; readonly word: string; readonly value: Statement }
  /** `if`, `foreach`, `function` and the like, with their words, groups and blocks. */
  | {
      readonly type: 'keyword'
      readonly keyword: string
      readonly name: string
      readonly nodes: readonly Node[]
      readonly clauses: Clause[]
    }

/** An `elseif`, `else`, `catch` or `finally`, which belongs to the statement before it. */
export type Clause = Extract<Statement, { type: 'keyword' }>

export interface Script {
  readonly body: readonly Statement[]
  /** Where the text stops making sense. */
  readonly errorAt: number | undefined
  /** The start of a last statement that more text could complete. */
  readonly openAt: number | undefined
}

const KEYWORDS =
  wordSet(`if elseif else foreach for while until do switch try catch finally function filter param trap begin
  process end class enum data`)
const CLAUSE = /\s{0,200}(?:#.*\s{0,200}){0,20}(elseif|else|catch|finally)(?=[\s({[])/iy
const SPACE = /(?:[^\S\n]|`\r?\n|<#[^]*?(?:#>|$)|#.*)+/y
const VARIABLE = /\$(?:\{([^}]{1,200})\}|((?:\w+:(?=\w))?\w+|[$?^]))/y
const BARE_RUN = /[^\s;|&(){},'"‘’“”`$]+/y
const OPERATOR = /-[a-z]+\b|\+\+|--|\.\.|\?\?|[-+*/%!,?:]/iy
const ASSIGNMENT = /(?:[-+*/%]|\?\?)?=/y
const REDIRECT = /[1-6*]?>(?:&[12]|>)?/y
const TYPE = /\[[a-z_][\w.`+]*(?:\[[\w.,[\] ]{0,200}\])?\]/iy
const EXPRESSION_START = /[$('"‘“@[{!,+]|-(?![a-z])|-(?:not|join|split|bnot)\b|\.?\d[\d.]*(?:[kmgt]b)?(?![\w\\-])/iy
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '0': '\0' }

export function parsePwsh(code: string): Script {
  return new Parser(code).script()
}

/** A tolerant parser for as much of PowerShell as decides what runs. */
class Parser {
  readonly #code: string
  #at = 0
  #depth = 0
  #nodes = 0
  #errorAt: number | undefined
  #open = false
  #lastStatementAt = 0

  constructor(code: string) {
    this.#code = code
  }

  script(): Script {
    const body = this.#statements('')
    const open = this.#open || /`\r?\n$/.test(this.#code.slice(-3))
    return { body, errorAt: this.#errorAt, openAt: open ? this.#lastStatementAt : undefined }
  }

  get #next(): string {
    return this.#code.charAt(this.#at)
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at
    const match = pattern.exec(this.#code)
    if (match) this.#at = pattern.lastIndex
    return match
  }

  #sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at
    return pattern.test(this.#code)
  }

  #take(text: string): boolean {
    if (!this.#code.startsWith(text, this.#at)) return false
    this.#at += text.length
    return true
  }

  #skipSpace(): void {
    this.#match(SPACE)
  }

  #skipLines(): void {
    do this.#skipSpace()
    while (this.#take('\n'))
  }

  /** Skips to what must follow an operator. */
  #skipToOperand(): void {
    this.#skipLines()
    if (this.#next === '') this.#open = true
  }

  #unclosed(from: number): void {
    this.#errorAt ??= from
    this.#open = true
  }

  #count(): void {
    if (++this.#nodes > LIMITS.steps / 3) throw new LimitError(TOO_MUCH)
  }

  /** Calls `item` until `closer`, past separators and anything that it cannot read. */
  #until(closer: string, item: () => void): void {
    const from = this.#at
    for (;;) {
      this.#skipLines()
      if (this.#next === '') return closer === '' ? undefined : this.#unclosed(from)
      if (closer !== '' && this.#take(closer)) return
      if (this.#match(/;|&&|\|\||&(?=\s*(?:$|\n|;))/y)) continue
      const before = this.#at
      if (closer === '' && !this.#open) this.#lastStatementAt = before
      item()
      if (this.#at === before) this.#errorAt ??= this.#at
      if (this.#at === before) this.#at++
    }
  }

  #statements(closer: string): Statement[] {
    const body: Statement[] = []
    this.#until(closer, () => {
      const [statements, operators] = [[this.#statement()], [] as string[]]
      for (let operator; (operator = this.#match(/[ \t]*(&&|\|\|)/y)?.[1]); statements.push(this.#statement())) {
        operators.push(operator)
        this.#skipToOperand()
      }
      body.push(operators.length > 0 ? { type: 'chain', statements, operators } : statements[0]!)
    })
    return body
  }

  #statement(): Statement {
    if (++this.#depth > LIMITS.depth) throw new LimitError(TOO_DEEP)
    this.#count()
    const [, withValue, withLabel] =
      this.#match(/:\w+\s+|(return|throw|exit)\b(?![-.])[ \t]*|(?:(break|continue)|using)\b(?!-)[\w. \t]*/iy) ?? []
    const jump = (withValue ?? withLabel)?.toLowerCase()
    const from = this.#at
    const word = this.#match(/[a-z]+(?=[\s({[]|$)/iy)?.[0].toLowerCase()
    if (word === undefined || !KEYWORDS.has(word)) this.#at = from
    const statement = this.#at > from ? this.#keyword(word!) : this.#pipeline()
    const takesClauses = statement.type === 'keyword' && (word === 'if' || word === 'try')
    for (let clause; takesClauses && (clause = this.#match(CLAUSE)?.[1]);)
      statement.clauses.push(this.#keyword(clause.toLowerCase()))
    this.#depth--
    return jump ? { type: 'jump', word: jump, value: statement } : statement
  }

  #keyword(keyword: string): Clause {
    const nodes: Node[] = []
    let name = ''
    for (;;) {
      this.#skipLines()
      if (keyword === 'foreach' && name === '') {
        name = this.#match(/\(\s*(?:\[[\w.]+\])?\$(\w+)\s+in\b/iy)?.[1] ?? ''
        if (name !== '') nodes.push({ type: 'group', body: this.#statements(')') })
        if (name !== '') continue
      }
      if (this.#next === '(' || this.#next === '{') {
        const node =
          (keyword === 'switch' || keyword === 'enum') && this.#next === '{' ? this.#switchBody() : this.#primary()!
        nodes.push(node)
        if (node.type === 'block' || keyword === 'param' || keyword === 'until') break
        // The `while` that ends a `do` has no block.
        if (keyword === 'while' && !this.#sees(/\s*\{/y)) break
        continue
      }
      const word = this.#match(/[\w:.,$/\\[\]-]+/y)?.[0]
      if (word === undefined) break
      name ||= word
    }
    if (this.#next === '' && nodes.length === 0) this.#open = true
    return { type: 'keyword', keyword, name, nodes, clauses: [] }
  }

  /** The labels of a `switch` or an `enum` are not commands. */
  #switchBody(): Node {
    const nodes: Node[] = []
    this.#at++
    this.#until('}', () => {
      const node = this.#argument()
      if (node) nodes.push(node)
    })
    return { type: 'block', body: [{ type: 'keyword', keyword: 'case', name: '', nodes, clauses: [] }], source: '' }
  }

  #pipeline(): Statement {
    const elements = [this.#element()]
    const [first] = elements
    const operator = first!.kind === 'expression' && first!.nodes.length > 0 ? this.#match(ASSIGNMENT)?.[0] : undefined
    if (operator) {
      this.#skipToOperand()
      return { type: 'assignment', target: first!.nodes.at(-1)!, operator, value: this.#statement() }
    }
    while (this.#match(/(?:\r?\n[ \t]*)?\|(?!\|)/y)) {
      this.#skipToOperand()
      elements.push(this.#element())
    }
    return { type: 'pipeline', elements }
  }

  #element(): Element {
    const caller = this.#match(/&(?!&)|\.(?=[\s{$('"])/y)?.[0]
    const kind = caller || !this.#sees(EXPRESSION_START) ? 'command' : 'expression'
    const nodes: Node[] = []
    const redirects: { target: Node; operator: string }[] = []
    for (this.#skipSpace(); !this.#sees(/[\n;|&)}]|$/y); this.#skipSpace()) {
      this.#count()
      const operator = this.#match(REDIRECT)?.[0]
      if (operator) {
        this.#skipSpace()
        const target = operator.includes('&') ? undefined : this.#argument()
        if (target) redirects.push({ target, operator })
      } else if (kind === 'command' && this.#take('--% ')) {
        for (const word of this.#match(/[^\n|]*/y)![0].match(/"[^"]*"|\S+/g) ?? []) {
          nodes.push({ type: 'text', parts: [word.replaceAll('"', '')] })
        }
      } else {
        const node = kind === 'command' ? this.#arguments() : this.#operand()
        if (!node) break
        nodes.push(node)
      }
    }
    return { kind, nodes, redirects, sourced: caller === '.' }
  }

  #operand(): Node | undefined {
    if (this.#sees(ASSIGNMENT)) return undefined
    const name = this.#match(OPERATOR)?.[0].toLowerCase()
    if (name === undefined) return this.#withMembers(this.#primary() ?? this.#literal())
    if (name !== '++' && name !== '--') this.#skipToOperand()
    return { type: 'operator', name }
  }

  #literal(): Node | undefined {
    const type = this.#match(TYPE)?.[0]
    if (type)
      return {
        type: 'type',
        name: type
          .slice(1, -1)
          .toLowerCase()
          .replace(/^system\./, ''),
      }
    // An attribute, such as `[Parameter(Mandatory)]`, runs nothing.
    if (this.#match(/\[[\w.]+ ?\(/y)) {
      this.#statements(')')
      this.#take(']')
      return { type: 'type', name: 'attribute' }
    }
    const number = this.#match(/\.?\d\w*(?:\.\d+\w*)?/y)?.[0]
    return number === undefined ? undefined : { type: 'text', parts: [number] }
  }

  /** One argument, or several joined by commas. */
  #arguments(): Node | undefined {
    const items: Node[] = []
    do {
      if (items.length > 0) this.#skipToOperand()
      const item = this.#argument()
      if (item) items.push(item)
      this.#skipSpace()
    } while (this.#take(','))
    return items.length > 1 ? { type: 'list', items } : items[0]
  }

  #argument(): Node | undefined {
    this.#count()
    const first = this.#withMembers(this.#primary())
    if (first && (first.type === 'block' || first.type === 'text' || !this.#sees(/[^\s;|&(){},>]/y))) return first
    const parts: (string | Node)[] = first ? [first] : []
    for (;;) {
      const part =
        this.#match(BARE_RUN)?.[0] ?? this.#embedded() ?? (this.#sees(/['"‘“]/y) ? this.#primary() : undefined)
      if (
        part === undefined &&
        parts.length === 1 &&
        typeof parts[0] === 'string' &&
        /^-\w+:$/.test(parts[0]) &&
        this.#next === '('
      ) {
        parts.push(this.#primary()!)
      }
      if (part === undefined) return parts.length > 0 ? { type: 'text', parts, bare: true } : undefined
      parts.push(part)
    }
  }

  /** An escape, variable or subexpression inside a word or a string. */
  #embedded(): string | Node | undefined {
    this.#count()
    const escaped = this.#match(/`([^\r\n])/y)?.[1]
    if (escaped !== undefined) return ESCAPES[escaped] ?? escaped
    if (this.#next !== '$') return undefined
    if (this.#take('$(')) return { type: 'group', body: this.#statements(')') }
    const variable = this.#match(VARIABLE)
    return variable ? { type: 'variable', name: variable[1] ?? variable[2]! } : this.#code[this.#at++]
  }

  #primary(): Node | undefined {
    const from = this.#at
    if (this.#match(/[$@]?\(/y))
      return { type: 'group', body: this.#statements(')'), isArray: this.#code[from] === '@' }
    if (this.#take('{')) return { type: 'block', body: this.#statements('}'), source: this.#code.slice(from, this.#at) }
    if (this.#take('@{')) return this.#table()
    if (this.#match(/@'[ \t]*\r?\n/y)) return this.#string(from, /\r?\n'@/y, /[^\r\n]+|[^]/y, false)
    if (this.#match(/@"[ \t]*\r?\n/y)) return this.#string(from, /\r?\n"@/y, /[^\r\n`$]+|[^]/y, true)
    if (this.#match(/['‘’]/y)) return this.#string(from, /['‘’](?!')/y, /[^'‘’]+|'(')/y, false)
    if (this.#match(/["“”]/y)) return this.#string(from, /["“”](?!")/y, /[^"“”`$]+|"(")|[^]/y, true)
    const splat = this.#match(/@(\w+)(?![\w/-])/y)?.[1]
    if (splat) return { type: 'variable', name: splat, splat: true }
    const variable = this.#match(VARIABLE)
    return variable ? { type: 'variable', name: variable[1] ?? variable[2]! } : undefined
  }

  #string(from: number, end: RegExp, run: RegExp, expands: boolean): Node {
    const parts: (string | Node)[] = []
    while (!this.#match(end)) {
      const part = (expands ? this.#embedded() : undefined) ?? this.#match(run)?.findLast(Boolean)
      if (part === undefined) {
        this.#unclosed(from)
        break
      }
      parts.push(part)
    }
    return { type: 'text', parts }
  }

  #table(): Node {
    const entries: [string, Statement][] = []
    this.#until('}', () => {
      const key = this.#match(/('[^'\n]*'|"[^"\n]*"|[\w$.-]+)\s*=\s*/y)?.[1] ?? ''
      entries.push([key.replace(/['"]/g, ''), this.#statement()])
    })
    return { type: 'table', entries }
  }

  #withMembers(start: Node | undefined): Node | undefined {
    let node = start
    for (let links = 0; node; links++) {
      if (links > LIMITS.depth) throw new LimitError(TOO_DEEP)
      const name = this.#match(/(?:\??\.(?:\r?\n\s*)?|::)(\w+|(?=\()|\$\w+|'[^'\n]*'|"[^"\n]*")/y)?.[1]?.toLowerCase()
      if (name !== undefined) {
        const args = this.#take('(') ? this.#statements(')') : this.#next === '{' ? [this.#statement()] : undefined
        node = args ? { type: 'member', target: node, name, args } : { type: 'member', target: node, name }
      } else if (node.type !== 'type' && this.#take('[')) {
        node = { type: 'member', target: node, name: '[]', args: this.#statements(']') }
      } else break
    }
    return node
  }
}
