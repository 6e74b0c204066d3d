// Follows the strings, lists, variables, loops and functions of Python or JavaScript to the library calls that they
// reach. Conditions are ignored, but for the switches of its command line, so every call counts, wherever it stands.
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { baseName, parentOf } from '../../paths.ts'
import { someOf } from '../../programs/filters.ts'
import { byName } from '../../programs/options.ts'
import { parseArguments, type Argument } from './argparse.ts'
import { callLibrary, joinPath, TEMPORARY, textOf, type Program, type Value } from './calls.ts'
import { childrenOf, split, stringOf, type SyntaxNode } from './syntax.ts'

/** What is known of an expression. */
interface Term {
  /** Its dotted name, with imports resolved. */
  readonly name: string
  readonly value?: Value | undefined
  /** What a variable holds if the branch that set it did not run, and where that branch ends. */
  readonly otherwise?: Value | undefined
  readonly branchEnd?: number | undefined
  /** It is a switch that the command line does not give. */
  readonly isOff?: boolean
  /** It is true if this file is there, or if this one is not. */
  readonly finds?: string
  readonly lacks?: string | undefined
  /** The entries of an object or a dictionary. */
  readonly fields?: Fields
  /** Set for a function that the program defines. */
  readonly call?: (args: readonly Term[], named?: Fields) => Term
}

type Fields = ReadonlyMap<string, Value>
type Nodes = readonly SyntaxNode[]

const known = (value: Value | undefined): Term => ({ name: '', value })
const NOTHING = known(UNKNOWN)
const valueOf = ({ value }: Term): Value => value ?? UNKNOWN
const moduleNamed = (name: string): Term => ({ name: name.replace(/^node:|\/promises$/g, '') })
const someItems = (value: Value): Value => (typeof value === 'string' ? someOf(value) : value.map(someItems))
const MAX_ITEMS = 32
const PARSED = 'argparse.Namespace'

/** A loop that looks for some text works on only some of its items. One that leaves some text out works on the rest. */
function picksSome(loop: string): boolean {
  const [, condition = '', after = ''] = /\bif\b(.*['"].*)(\n.*)?/.exec(loop.slice(0, 400)) ?? []
  return condition !== '' && /!|\bnot\b/.test(condition) === /\bcontinue\b/.test(condition + after)
}

export function evaluateTree(program: Program, script: SyntaxNode): void {
  const { code, language, reader, missing } = program
  const source = (node: SyntaxNode | undefined): string => code.slice(node?.from ?? 0, node?.to ?? 0)
  /** A function's variables inherit from those around it. */
  let variables: Record<string, Term | undefined> = Object.create(null)
  const globals = variables
  const uncalled = new Set<NonNullable<Term['call']>>()
  const declared: Argument[] = []

  const kinds = byName<(parts: SyntaxNode[], node: SyntaxNode) => Term | void>({
    'String FormatString TemplateString': (_, node) => made(stringOf(node, code, (hole) => textIn(hole))),
    ContinuedString: (parts) => known(parts.map(textIn).join('')),
    'Number Boolean BooleanLiteral': (_, node) => known(source(node)),
    UnaryExpression: (parts, node) =>
      source(node) === '-1' ? known('-1') : { ...NOTHING, lacks: evaluate(parts[1]).finds },
    'VariableName PropertyDefinition ImportMeta': (_, node) => {
      const term = variables[source(node)] ?? { name: source(node) }
      return node.from < (term.branchEnd ?? 0) ? { ...term, otherwise: undefined } : term
    },
    'ParenthesizedExpression AwaitExpression': (parts) => parts.map(evaluate).at(-1),
    ConditionalExpression: (parts) => {
      const terms = parts.map(evaluate)
      return { ...(terms[language === 'python' ? 0 : 2] ?? NOTHING), otherwise: terms.at(-1)?.value }
    },
    BinaryExpression: (parts) => combine(evaluate(parts[0]), source(parts[1]), evaluate(parts.at(-1))),
    'ArrayExpression TupleExpression SetExpression': list,
    'ArrayComprehensionExpression SetComprehensionExpression ComprehensionExpression': list,
    'ObjectExpression DictionaryExpression': (parts) => {
      const entries = parts.flatMap((part) => (part.name === 'Property' ? childrenOf(part) : part))
      return { ...NOTHING, fields: items(entries, true).named }
    },
    MemberExpression: (parts) =>
      parts.at(-1)?.getChild('Slice') ? slice(parts) : member(evaluate(parts[0]), parts.at(-1)!),
    IfStatement: (parts) => {
      let before = NOTHING
      for (const part of parts) {
        const { isOff, lacks } = before
        if (lacks) missing.add(lacks)
        before = isOff && part.name === 'Body' ? NOTHING : evaluate(part)
        if (lacks) missing.delete(lacks)
      }
    },
    'CallExpression NewExpression': (parts, node) => call(parts.at(node.name === 'NewExpression' ? 1 : 0)!, node),
    DynamicImport: (parts) => moduleNamed(textIn(parts[1])),
    TaggedTemplateExpression: ([tag, text]) =>
      evaluate(tag).name.endsWith('$') ? known(reader.spawn('bash', textIn(text))) : void evaluate(text),
    'AssignStatement UpdateStatement AssignmentExpression NamedExpression': assign,
    PostfixExpression: (parts) => bind(parts.slice(0, 1), known(SOME_NAME)),
    VariableDeclaration: (parts) => split(parts.slice(1), ',').forEach(assign),
    WithStatement: (parts) =>
      parts.map((part, at) => bind(parts[at + 1]?.name === 'as' ? [parts[at + 2]!] : [], evaluate(part))).at(-1),
    ForStatement: (parts, node) => {
      const header = parts.slice(0, -1).flatMap((part) => (part.name.endsWith('Spec') ? childrenOf(part) : part))
      loop(header, source(node), parts.at(-1))
    },
    'FunctionDefinition FunctionDeclaration FunctionExpression MethodDeclaration ArrowFunction LambdaExpression':
      define,
    ReturnStatement: (parts) => (variables.return = evaluate(parts[1])),
    'ImportStatement ImportDeclaration': (_, node) => importNames(source(node)),
  })

  function evaluate(node: SyntaxNode | undefined): Term {
    reader.budget.spend(1)
    if (!node) return NOTHING
    const parts = node.name === 'String' ? [] : childrenOf(node)
    const kind = kinds.get(node.name)
    if (kind) return kind(parts, node) ?? NOTHING
    // JavaScript can call a function before its declaration.
    for (const part of parts) if (part.name === 'FunctionDeclaration') evaluate(part)
    for (const part of parts) if (part.name !== 'FunctionDeclaration') evaluate(part)
    return NOTHING
  }

  const textIn = (node: SyntaxNode | undefined): string => textOf(evaluate(node).value)
  /** A value that was put together, which a program could double again and again. */
  const made = (value: Value): Term => (reader.budget.spend(textOf(value).length >> 5), known(value))

  function combine(left: Term, operator: string, right: Term): Term {
    const [a, b] = [valueOf(left), valueOf(right)]
    if (operator === 'and') return { ...NOTHING, isOff: left.isOff === true || right.isOff === true }
    if (operator === 'or' && left.isOff) return right
    if (operator === '+') return made(typeof a === 'object' ? a.concat(b) : a + textOf(b))
    if (operator === '/') return made(joinPath([a, b]))
    if (/^(?:\|\||\?\?|or|as)$/.test(operator)) return a === UNKNOWN && operator !== 'as' ? right : left
    const values = [b].flat()
    return operator === '%' ? made(textOf(a).replace(/%[sdr]/g, () => textOf(values.shift()))) : NOTHING
  }

  /** The items of a list, the arguments of a call, or the entries of an object. */
  function items(nodes: Nodes, areEntries = false): { terms: Term[]; named: Fields } {
    const [terms, named] = [[] as Term[], new Map<string, Value>()]
    if (nodes.some(({ name }) => name === 'for'))
      return { terms: loop(nodes.slice(1), code.slice(nodes[1]?.from, nodes.at(-1)!.to), nodes[0]), named }
    for (const item of split(nodes, ',')) {
      const [head, term] = [item[0]!, evaluate(item.at(-1))]
      for (const [key, value] of term.fields ?? []) named.set(key, value)
      if (/^(?:\*|Spread)$/.test(head.name)) terms.push(...[valueOf(term)].flat().map(known))
      else if (areEntries || item.length > 2) named.set(source(head).replace(/['"]/g, ''), valueOf(term))
      else if (!term.fields) terms.push(term)
    }
    return { terms, named }
  }

  function list(nodes: Nodes): Term {
    return made(items(nodes).terms.map(valueOf))
  }

  /** Python's `list[from:to]`. */
  function slice([object, bounds]: Nodes): Term {
    const { value } = evaluate(object)
    const [isPlain, from, to] = /^\[(-?\d+)?:(-?\d+)?\]$/.exec(source(bounds)) ?? []
    return typeof value === 'object' && isPlain ? made(value.slice(Number(from ?? 0), Number(to ?? Infinity))) : NOTHING
  }

  function parsedArguments(): Term {
    reader.budget.spend(declared.length * args.length)
    for (const [key, value] of parseArguments(declared, args.slice(1)))
      globals[`${PARSED}.${key}`] = value === false ? { ...NOTHING, isOff: true } : known(value)
    return { name: PARSED }
  }

  function member(object: Term, property: SyntaxNode): Term {
    const isWord = /PropertyName|Definition/.test(property.name)
    const key = isWord ? source(property) : textIn(property.name === 'Subscript' ? childrenOf(property)[0] : property)
    const { value, fields } = object
    const name = `${object.name.slice(-100)}.${key.slice(0, 100)}`
    if (/^(?:os\.environ|(?:process|Bun)\.env)\.(?!get$)/.test(name)) return known(reader.scope.text(key))
    if (key === 'parent' && value) return known(`${textOf(value)}/..`)
    if (key === 'name' && value && value !== TEMPORARY && !fields) return known(baseName(textOf(value)))
    if (object.name === PARSED) return variables[name] ?? { name }
    if (/^(?:promises|default|sync|name|text|stdout)$/.test(key) && !fields) return object
    const item = typeof value === 'object' && /^-?\d+$/.test(key) ? value.at(Number(key)) : fields?.get(key)
    return variables[name] ?? { name, value: item }
  }

  function call(callee: SyntaxNode, node: SyntaxNode): Term {
    const parts = callee?.name === 'MemberExpression' ? childrenOf(callee) : []
    const object: Term = parts[0] ? evaluate(parts[0]) : { name: '' }
    const { name, call: own } = parts[0] ? member(object, parts.at(-1)!) : evaluate(callee)
    const { terms, named } = items(node.getChildren('ArgList').flatMap(childrenOf))
    const [first = NOTHING] = terms
    if (own) return own(terms, named)
    if (name === 'require' || name === '__import__') return moduleNamed(textOf(first.value))
    if (name.endsWith('.add_argument'))
      declared.push({ names: terms.map(({ value }) => textOf(value)), settings: named })
    if (name.endsWith('.parse_args') && terms.length === 0) return parsedArguments()
    if (name.endsWith('promisify')) return first
    if (/(?:^|\.)(?:exists|existsSync|isfile|is_file)$/.test(name))
      return { ...NOTHING, finds: reader.pathOf(textOf(first === NOTHING ? object.value : first.value)) }
    if (object.value && name.endsWith('.filter')) return known(someItems(object.value))
    if (first.call && /\.(?:forEach|map|flatMap)$/.test(name))
      return known(each(object.value, (item) => first.call!([known(item)])).map(valueOf))
    const { value } = made(callLibrary(program, name, object.value, terms.map(valueOf), named))
    if (!object.otherwise && !terms.some((term) => term.otherwise)) return { name: `${name}()`, value }
    const others = terms.map((term) => term.otherwise ?? valueOf(term))
    return {
      name: `${name}()`,
      value,
      otherwise: callLibrary(program, name, object.otherwise ?? object.value, others, named),
    }
  }

  function assign(nodes: Nodes): Term {
    const sides = split(nodes, 'AssignOp', 'Equals', 'UpdateOp')
    const last = sides.at(-1) ?? []
    let term = last.length > 1 ? list(last) : evaluate(last[0])
    if (nodes[1]?.name === 'UpdateOp') term = combine(evaluate(nodes[0]), source(nodes[1]).slice(0, -1), term)
    let branch = nodes[0]?.parent
    while (branch && !/^(?:If|Try)Statement$|Function/.test(branch.parent?.name ?? 'Function')) branch = branch.parent
    const old = nodes[0]?.name === 'VariableName' ? variables[source(nodes[0])]?.value : undefined
    if (old && old !== UNKNOWN && branch?.parent?.name.endsWith('Statement'))
      term = { ...term, otherwise: old, branchEnd: branch.to }
    for (const side of sides.slice(0, -1)) bind(side, term)
    return term
  }

  /** Gives a value to a name, or its parts to the names in a pattern. */
  function bind(targets: Nodes, term: Term): void {
    const [target] = targets
    if (targets.length > 1 || /^(?:Array|Tuple)/.test(target?.name ?? '')) {
      const parts = split(targets.length > 1 ? targets : childrenOf(target!), ',')
      parts.forEach(([part], at) => bind([part!], known(typeof term.value === 'object' ? term.value[at] : UNKNOWN)))
    } else if (target?.name === 'ObjectPattern') {
      for (const [key, colon, alias] of target.getChildren('PatternProperty').map(childrenOf))
        if (key) bind([colon?.name === ':' && alias ? alias : key], member(term, key))
    } else if (target?.name === 'MemberExpression' && variables[source(target.firstChild!)]?.name === PARSED) {
      globals[`${PARSED}.${source(target.lastChild!)}`] = term
    } else if (target) variables[source(target)] = { ...term, name: term.name || source(target) }
  }

  /** `header` is `for names in items`, and in a comprehension what follows that. */
  function loop(header: Nodes, text: string, body: SyntaxNode | undefined): Term[] {
    const at = header.findIndex(({ name }) => name === 'in' || name === 'of')
    if (at < 0) return [...header, body].map(evaluate).slice(-1)
    let end = at + 2
    while (header[end]?.name === ',') end += 2
    const value = valueOf(end > at + 2 ? list(header.slice(at + 1, end)) : evaluate(header[at + 1]))
    const names = header.slice(0, at).filter(({ name }) => /^[A-Z,]/.test(name))
    return each(picksSome(text) ? someItems(value) : value, (item) => {
      bind(names, known(item))
      return loop(header.slice(end), text, body).at(-1)!
    })
  }

  /** Only a body that does something, or that gives some text, is worth reading for more than the first item. */
  function each(values: Value | undefined, body: (item: Value) => Term): Term[] {
    const [head = UNKNOWN, ...tail] = typeof values === 'object' ? values : []
    const [before, result] = [reader.effects.length, body(head)]
    const isIdle = reader.effects.length === before && (typeof result.value === 'object' || valueOf(result) === UNKNOWN)
    return [
      result,
      ...(isIdle ? [] : tail.length > MAX_ITEMS ? [...tail.slice(0, MAX_ITEMS), UNKNOWN] : tail).map(body),
    ]
  }

  function define(parts: Nodes, node: SyntaxNode): Term {
    const [header, body, around] = [node.getChild('ParamList'), parts.at(-1), variables]
    const parameters = split(header ? childrenOf(header) : [], ',')
    /** What it returned when it did nothing else, by its arguments. This keeps a program that only computes cheap. */
    const results = new Map<string, Term>()
    const run = (args: readonly Term[], named: Fields = new Map()): Term => {
      uncalled.delete(run)
      const [key, outer, before] = [JSON.stringify([args, ...named]), variables, reader.effects.length]
      if (results.has(key) || reader.isRecursive(run)) return results.get(key) ?? NOTHING
      variables = Object.assign(Object.create(around), { return: undefined })
      for (const [at, [head, second, fallback]] of parameters.entries()) {
        const given = named.has(source(head)) ? known(named.get(source(head))) : args[at]
        if (second && /^(?:\*+|Spread)$/.test(head!.name)) bind([second], known(args.slice(at).map(valueOf)))
        else bind([head!], given ?? (fallback ? evaluate(fallback) : known(SOME_NAME)))
      }
      const last = reader.running(run, () => evaluate(body))
      const result = variables.return ?? last
      variables = outer
      if (reader.effects.length === before) results.set(key, result)
      return result
    }
    uncalled.add(run)
    const isNamed = node.name.startsWith('FunctionDe') && node.parent?.parent?.name !== 'ClassDefinition'
    if (isNamed && header?.prevSibling) bind([header.prevSibling], { name: '', call: run })
    return { name: '', call: run }
  }

  /** `import a as b`, `from m import a as b`, `import m from 'm'` and `import { a as b } from 'm'`. */
  function importNames(statement: string): void {
    const module = moduleNamed(/\bfrom\s*['"]?([^\s'"]+)/.exec(statement)?.[1] ?? '').name
    const names = statement.slice(statement.search(/\bimport\b/) + 6).replace(/\bfrom\b[^]*/, '')
    for (const { 1: name = '', 2: alias = name, index } of names.matchAll(/([\w$.*]+)(?:\s+as\s+([\w$]+))?/g)) {
      const isMember =
        (language === 'python' || names.lastIndexOf('{', index) >= 0) && !/^(?:promises|default)$/.test(name)
      const full = module === '' ? name : isMember ? `${module}.${name}` : module
      variables[alias] = variables[full] ?? { name: full }
    }
  }

  const [started, parent] = [reader.scope.text('0'), reader.scope.text('PPID')]
  const args = [reader.pathOf(started), ...(reader.scope.get('@') ?? [])]
  const builtIn = byName<Value>({
    '__file__ __filename import.meta.url': args[0]!,
    '__dirname import.meta.dirname': parentOf(args[0]!),
    'sys.argv': args,
    'process.argv': started.includes('/') ? ['node', ...args] : args,
    'process.ppid': parent,
    // A program that nothing started runs inside the host.
    'process.pid': reader.parent ? SOME_NAME : parent,
  })
  for (const [name, value] of builtIn) variables[name] = known(value)
  evaluate(script)
  // A callback or a command's handler is called by something else, so its parameters are some harmless name.
  for (const run of uncalled) run([])
}
