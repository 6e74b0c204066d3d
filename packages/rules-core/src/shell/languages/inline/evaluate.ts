import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { parentOf, resolvePath } from '../../paths.ts'
import { someOf } from '../../programs/filters.ts'
import { callLibrary, isLibraryCall, joinPath, textOf, type Program, type Value } from './calls.ts'
import { childrenOf, split, stringOf, type SyntaxNode } from './syntax.ts'

/** What is known of an expression. */
interface Term {
  /** Its dotted name, with imports resolved. */
  readonly name: string
  readonly value?: Value | undefined
  /** The entries of an object or a dictionary. */
  readonly fields?: ReadonlyMap<string, Value>
  /** For a variable: what it holds if the branch that set it did not run. */
  readonly otherwise?: Term
  /** Set for a function that the program defines. */
  readonly call?: (args: readonly Term[], named?: ReadonlyMap<string, Value>) => Term
}

/** A function's variables inherit from those around it. */
type Variables = Record<string, Term | undefined>
type Nodes = readonly SyntaxNode[]

const known = (value: Value | undefined): Term => ({ name: '', value })
const NOTHING = known(UNKNOWN)
const valueOf = ({ value }: Term): Value => value ?? UNKNOWN
const moduleNamed = (name: string): Term => ({ name: name.replace(/^node:|\/promises$/g, '') })
const MAX_ITEMS = 32

/**
 * Follows the strings, lists, variables, loops and functions of Python or JavaScript to the library calls that they
 * reach. Conditions are ignored, so every call counts, wherever it stands.
 */
export class Evaluation {
  readonly #program: Program
  /** Functions that nothing has called yet. */
  readonly #uncalled = new Set<() => unknown>()
  #variables: Variables = Object.create(null)
  /** What the innermost branch's assignments replaced. */
  #replaced = new Map<string, Term | undefined>()
  /** A statement that uses a variable with two values is read once for each. */
  #reading: 'first' | 'both' | 'second' = 'first'

  constructor(program: Program) {
    this.#program = program
  }

  run(script: SyntaxNode): void {
    const { scope, cwd } = this.#program.reader
    const file = resolvePath(scope.text('0'), cwd)
    const args = [file, ...(scope.get('@') ?? [])]
    const facts: Record<string, Value> = {
      __file__: file,
      __filename: file,
      'import.meta.url': file,
      __dirname: parentOf(file),
      'import.meta.dirname': parentOf(file),
      'sys.argv': args,
      'process.argv': scope.text('0').includes('/') ? ['node', ...args] : args,
      'process.ppid': scope.text('PPID'),
      // A program that nothing started runs inside the host.
      'process.pid': this.#program.reader.parent ? SOME_NAME : scope.text('PPID'),
    }
    for (const [name, value] of Object.entries(facts)) this.#variables[name] = known(value)
    this.#evaluate(script)
    // A callback or a command's handler is called by something else, so its parameters are some harmless name.
    for (const call of this.#uncalled) call()
  }

  #text({ from, to }: SyntaxNode): string {
    return this.#program.code.slice(from, to)
  }

  #evaluate(node: SyntaxNode | undefined): Term {
    if (!node) return NOTHING
    this.#program.reader.spend(1)
    const parts = node.name === 'String' ? [] : childrenOf(node)
    switch (node.name) {
      case 'String':
      case 'FormatString':
      case 'TemplateString':
        return this.#made(stringOf(node, this.#program.code, (hole) => textOf(this.#evaluate(hole).value)))
      case 'Number':
      case 'Boolean':
      case 'BooleanLiteral':
        return known(this.#text(node))
      case 'VariableName':
      case 'PropertyDefinition':
      case 'ImportMeta':
        return this.#variable(this.#text(node))
      case 'ParenthesizedExpression':
      case 'AwaitExpression':
        return parts.map((part) => this.#evaluate(part)).at(-1) ?? NOTHING
      case 'ExpressionStatement':
        return this.#statement(parts[0])
      case 'IfStatement':
      case 'TryStatement':
        for (const part of parts) this.#branch(part)
        return NOTHING
      case 'ConditionalExpression':
        return parts.map((part) => this.#evaluate(part))[this.#program.language === 'python' ? 0 : 2] ?? NOTHING
      case 'UnaryExpression':
        return this.#evaluate(parts[1]).value === '1' && this.#text(node) === '-1' ? known('-1') : NOTHING
      case 'ContinuedString':
        return known(parts.map((part) => textOf(this.#evaluate(part).value)).join(''))
      case 'BinaryExpression':
        return this.#combine(
          this.#evaluate(parts[0]),
          parts[1] ? this.#text(parts[1]) : '',
          this.#evaluate(parts.at(-1)),
        )
      case 'ArrayExpression':
      case 'TupleExpression':
      case 'SetExpression':
      case 'ArrayComprehensionExpression':
      case 'SetComprehensionExpression':
      case 'ComprehensionExpression':
        return known(this.#items(parts).terms.map(valueOf))
      case 'ObjectExpression':
      case 'DictionaryExpression':
        return {
          ...NOTHING,
          fields: this.#items(
            parts.flatMap((part) => (part.name === 'Property' ? childrenOf(part) : part)),
            true,
          ).named,
        }
      case 'MemberExpression':
        return this.#member(this.#evaluate(parts[0]), this.#key(parts.at(-1)!))
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(parts[node.name === 'NewExpression' ? 1 : 0], node.getChild('ArgList'))
      case 'DynamicImport':
        return moduleNamed(textOf(this.#evaluate(parts[1]).value))
      case 'TaggedTemplateExpression': {
        const [tag, text] = parts.map((part) => this.#evaluate(part))
        return tag?.name.endsWith('$') ? known(this.#program.reader.spawn('bash', textOf(text?.value))) : NOTHING
      }
      case 'AssignStatement':
      case 'UpdateStatement':
      case 'AssignmentExpression':
      case 'NamedExpression':
        return this.#assign(parts)
      case 'PostfixExpression':
        this.#bind(parts.slice(0, 1), known(SOME_NAME))
        return NOTHING
      case 'VariableDeclaration':
        for (const declaration of split(parts.slice(1), ',')) this.#assign(declaration)
        return NOTHING
      case 'WithStatement':
        for (const [at, part] of parts.entries()) {
          const term = this.#evaluate(part)
          if (parts[at + 1]?.name === 'as') this.#bind(parts.slice(at + 2, at + 3), term)
        }
        return NOTHING
      case 'ForStatement': {
        const all = parts.flatMap((part) => (part.name.endsWith('Spec') ? childrenOf(part) : part))
        this.#loop(all.slice(0, -1), this.#text(node), () => this.#evaluate(all.at(-1)))
        return NOTHING
      }
      case 'FunctionDefinition':
      case 'FunctionDeclaration':
      case 'FunctionExpression':
      case 'MethodDeclaration':
      case 'ArrowFunction':
      case 'LambdaExpression':
        return this.#function(node, parts)
      case 'ReturnStatement':
        return (this.#variables.return = this.#evaluate(parts[1]))
      case 'ImportStatement':
      case 'ImportDeclaration':
        return this.#import(node)
      default: {
        // JavaScript can call a function before its declaration.
        const isHoisted = ({ name }: SyntaxNode): number => Number(name === 'FunctionDeclaration')
        for (const part of parts.sort((a, b) => isHoisted(b) - isHoisted(a))) this.#evaluate(part)
        return NOTHING
      }
    }
  }

  #variable(name: string): Term {
    const term = this.#variables[name] ?? { name }
    if (term.otherwise && this.#reading === 'first') this.#reading = 'both'
    return (this.#reading === 'second' && term.otherwise) || term
  }

  #statement(expression: SyntaxNode | undefined): Term {
    if (this.#reading === 'second' || expression?.name === 'AssignmentExpression') return this.#evaluate(expression)
    const outer = this.#reading
    for (const reading of ['first', 'second'] as const) {
      this.#reading = reading
      this.#evaluate(expression)
      if (this.#reading === reading) break
    }
    this.#reading = outer
    return NOTHING
  }

  #branch(node: SyntaxNode): void {
    const [outer, replaced] = [this.#replaced, new Map<string, Term | undefined>()]
    this.#replaced = replaced
    this.#evaluate(node)
    this.#replaced = outer
    for (const [name, old] of replaced) {
      const now = this.#variables[name]
      if (now && old?.value && old.value !== UNKNOWN) this.#variables[name] = { ...now, otherwise: known(old.value) }
    }
  }

  /** A value that was put together, which a program could double again and again. */
  #made(value: Value): Term {
    this.#program.reader.spend(textOf(value).length >> 5)
    return known(value)
  }

  #combine(left: Term, operator: string, right: Term): Term {
    const [a, b] = [valueOf(left), valueOf(right)]
    if (operator === '+') return this.#made(typeof a === 'object' ? a.concat(b) : a + textOf(b))
    if (operator === '/') return this.#made(joinPath([a, b]))
    if (/^(?:\|\||\?\?|or)$/.test(operator)) return a === UNKNOWN ? right : left
    if (operator === 'as' || operator === 'satisfies') return left
    const values = [b].flat()
    return operator === '%' ? this.#made(textOf(a).replace(/%[sdr]/g, () => textOf(values.shift()))) : NOTHING
  }

  /** The items of a list, the arguments of a call, or the entries of an object. */
  #items(nodes: Nodes, areEntries = false): { terms: Term[]; named: Map<string, Value> } {
    const [terms, named] = [[] as Term[], new Map<string, Value>()]
    if (nodes.some(({ name }) => name === 'for')) {
      const source = this.#program.code.slice(nodes[1]!.from, nodes.at(-1)!.to)
      return { terms: this.#loop(nodes.slice(1), source, () => this.#evaluate(nodes[0])), named }
    }
    for (const item of split(nodes, ',')) {
      const [head, term] = [item[0]!, this.#evaluate(item.at(-1))]
      if (term.fields) for (const [key, value] of term.fields) named.set(key, value)
      if (/^(?:\*|Spread)$/.test(head.name)) terms.push(...[valueOf(term)].flat().map(known))
      else if (areEntries || item.length > 2) named.set(this.#text(head).replace(/['"]/g, ''), valueOf(term))
      else if (!term.fields) terms.push(term)
    }
    return { terms, named }
  }

  #key(node: SyntaxNode): string {
    if (/PropertyName|Definition/.test(node.name)) return this.#text(node)
    return textOf(this.#evaluate(node.name === 'Subscript' ? childrenOf(node)[0] : node).value)
  }

  #member(object: Term, key: string): Term {
    const { value, fields } = object
    const name = `${object.name.slice(-100)}.${key.slice(0, 100)}`
    if (/^(?:os\.environ|(?:process|Bun)\.env)\./.test(name) && !isLibraryCall(name))
      return known(this.#program.reader.scope.text(key))
    if (key === 'parent' && value !== undefined) return known(`${textOf(value)}/..`)
    if (/^(?:promises|default|sync|name|text|stdout)$/.test(key) && !fields) return object
    const item = typeof value === 'object' ? value.at(Number(/^-?\d+$/.exec(key)?.[0] ?? Infinity)) : fields?.get(key)
    return this.#variables[name] ?? { name, value: item }
  }

  #call(callee: SyntaxNode | undefined, list: SyntaxNode | null): Term {
    const parts = callee?.name === 'MemberExpression' ? childrenOf(callee) : undefined
    const object = parts && this.#evaluate(parts[0])
    const { name, call } = object ? this.#member(object, this.#key(parts.at(-1)!)) : this.#evaluate(callee)
    const { terms, named } = this.#items(list ? childrenOf(list) : [])
    const [first = NOTHING] = terms
    if (call) return call(terms, named)
    if (name === 'require' || name === '__import__') return moduleNamed(textOf(first.value))
    if (name.endsWith('promisify')) return first
    if (typeof object?.value === 'object' && name.endsWith('.filter')) return known(someItems(object.value))
    if (first.call && /\.(?:forEach|map|flatMap)$/.test(name))
      return known(this.#each(object?.value, (item) => first.call!([known(item)])).map(valueOf))
    const value = callLibrary(this.#program, name, object?.value, terms.map(valueOf), named)
    return { ...this.#made(value), name: `${name}()` }
  }

  /** Python needs no brackets around a tuple. */
  #oneOrMany(nodes: Nodes): Term {
    return nodes.length > 1 ? known(this.#items(nodes).terms.map(valueOf)) : this.#evaluate(nodes[0])
  }

  #assign(nodes: Nodes): Term {
    const sides = split(nodes, 'AssignOp', 'Equals', 'UpdateOp')
    let term = this.#oneOrMany(sides.at(-1) ?? [])
    if (nodes[1]?.name === 'UpdateOp')
      term = this.#combine(this.#evaluate(nodes[0]), this.#text(nodes[1]).slice(0, -1), term)
    for (const side of sides.slice(0, -1)) this.#bind(side, term)
    return term
  }

  /** Gives a value to a name, or its parts to the names in a pattern. */
  #bind(targets: Nodes, term: Term): void {
    const [target] = targets
    if (!target) return
    if (targets.length > 1 || /^(?:Array|Tuple)/.test(target.name)) {
      for (const [at, [part]] of split(targets.length > 1 ? targets : childrenOf(target), ',').entries())
        this.#bind([part!], known(typeof term.value === 'object' ? term.value[at] : UNKNOWN))
    } else if (target.name === 'ObjectPattern') {
      for (const [key, colon, alias] of target.getChildren('PatternProperty').map(childrenOf))
        this.#bind([colon?.name === ':' && alias ? alias : key!], this.#member(term, this.#key(key!)))
    } else {
      const name = this.#text(target)
      if (!this.#replaced.has(name) && target.name === 'VariableName' && target.parent?.name.startsWith('Assign'))
        this.#replaced.set(name, this.#variables[name])
      this.#variables[name] = { ...term, name: term.name || name }
    }
  }

  /** `header` is `for names in items`, and in a comprehension what follows that. */
  #loop(header: Nodes, source: string, body: () => Term): Term[] {
    const at = header.findIndex(({ name }) => name === 'in' || name === 'of')
    if (at < 0) return [...header.map((node) => this.#evaluate(node)), body()]
    let end = at + 2
    while (header[end]?.name === ',') end += 2
    const { value } = this.#oneOrMany(header.slice(at + 1, end))
    const names = header.slice(0, at).filter(({ name }) => /^[A-Z,]/.test(name))
    const rest = header.slice(end)
    return this.#each(picksSome(source) ? someItems(value ?? UNKNOWN) : value, (item) => {
      this.#bind(names, known(item))
      return this.#loop(rest, source, body).at(-1)!
    })
  }

  /** Only a body that does something, or that gives a value, is worth reading for more than the first item. */
  #each(list: Value | undefined, body: (item: Value) => Term): Term[] {
    const { effects } = this.#program.reader
    const [head = UNKNOWN, ...tail] = typeof list === 'object' ? list : []
    const before = effects.length
    const result = body(head)
    if (effects.length === before && (typeof result.value === 'object' || valueOf(result) === UNKNOWN)) return [result]
    return [result, ...tail.slice(0, MAX_ITEMS).map(body), ...(tail.length > MAX_ITEMS ? [body(UNKNOWN)] : [])]
  }

  #function(node: SyntaxNode, parts: Nodes): Term {
    const { reader } = this.#program
    const list = node.getChild('ParamList')
    const parameters = split(list ? childrenOf(list) : [], ',')
    const body = parts.at(-1)
    const around = this.#variables
    /** What it returned when it did nothing else, by its arguments. This keeps a program that only computes cheap. */
    const results = new Map<string, Term>()
    const call: Term['call'] = (args, named) => {
      this.#uncalled.delete(callAlone)
      const key = JSON.stringify([args, [...(named ?? [])]])
      if (results.has(key)) return results.get(key)!
      const [outer, before] = [this.#variables, reader.effects.length]
      let result = NOTHING
      this.#variables = Object.assign(Object.create(around), { return: NOTHING })
      for (const [at, [head, second, fallback]] of parameters.entries()) {
        const given = named?.has(this.#text(head!)) ? known(named.get(this.#text(head!))) : args[at]
        if (second && /^(?:\*+|Spread)$/.test(head!.name)) this.#bind([second], known(args.slice(at).map(valueOf)))
        else this.#bind([head!], given ?? (fallback ? this.#evaluate(fallback) : known(SOME_NAME)))
      }
      reader.unlessRecursive(call, () => {
        const last = this.#evaluate(body)
        result = /^(?:Body|Block)$/.test(body?.name ?? '') ? this.#variables.return! : last
        return ''
      })
      this.#variables = outer
      if (reader.effects.length === before) results.set(key, result)
      return result
    }
    const callAlone = (): Term => call([])
    this.#uncalled.add(callAlone)
    const name = /Definition|FunctionDeclaration/.test(node.name) ? list?.prevSibling : undefined
    const isMethod = node.parent?.parent?.name === 'ClassDefinition'
    if (name && !isMethod) this.#bind([name], { name: '', call })
    return { name: '', call }
  }

  /** `import a as b`, `from m import a as b`, `import m from 'm'` and `import { a as b } from 'm'`. */
  #import(node: SyntaxNode): Term {
    const source = this.#text(node)
    const module = /\bfrom\s*['"]?([^\s'"]+)/.exec(source)?.[1]
    const list = source.slice(source.search(/\bimport\b/) + 6).replace(/\bfrom\b[^]*/, '')
    for (const { 1: name = '', 2: alias = name, index } of list.matchAll(/([\w$.*]+)(?:\s+as\s+([\w$]+))?/g)) {
      const isMember = this.#program.language === 'python' || (index > list.indexOf('{') && list.includes('{'))
      const whole = module === undefined ? name : moduleNamed(module).name
      const full = module !== undefined && isMember && !/^(?:promises|default)$/.test(name) ? `${whole}.${name}` : whole
      this.#variables[alias] = this.#variables[full] ?? { name: full }
    }
    return NOTHING
  }
}

const someItems = (value: Value): Value => (typeof value === 'string' ? someOf(value) : value.map(someItems))

/** A loop that looks for some text works on only some of its items. One that leaves some text out works on the rest. */
function picksSome(loop: string): boolean {
  const [, condition = '', after = ''] = /\bif\b(.*['"].*)(\n.*)?/.exec(loop.slice(0, 400)) ?? []
  return condition !== '' && /!|\bnot\b/.test(condition) === /\bcontinue\b/.test(condition + after)
}
