import { capturing } from '../../streams.ts'
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { wordSet } from '../../programs/options.ts'
import { asLines } from '../../programs/outputs.ts'
import { parentOf } from '../../paths.ts'
import type { Evaluator, Reader } from '../../reader.ts'
import { instanceMember, staticMember } from './members.ts'
import { bindParameters, commandName, itemsOf, type Argument } from './parameters.ts'
import { parsePwsh, type Element, type Node, type Statement } from './parse.ts'

type Words = readonly string[]
type Block = Extract<Node, { type: 'block' }>

const CONSTANTS = new Map<string, Words>(
  Object.entries({ true: ['True'], false: ['False'], null: [], pid: [SOME_NAME] }),
)
const RUNS_BLOCKS = wordSet('foreach-object where-object invoke-command start-job start-threadjob measure-command')
/** Starts the word that a hashtable entry is kept as, so that splatting can make it a parameter. */
const ENTRY = '\uFDE3'

export const evaluatePwsh: Evaluator = (code, reader, input) => {
  const { body, errorAt } = parsePwsh(code)
  if (errorAt !== undefined) reader.addGap('unparsed', code.slice(errorAt))
  return asLines(new Walker(reader).statements(body, input))
}

/** The scope's name for a variable: `$env:Path` is `PATH`, as in the other shells, and `$Out` is `$out`. */
function keyOf(name: string): string {
  const lower = name.toLowerCase().replace(/^(?:script|global|local|private|using):/, '')
  if (lower.startsWith('env:')) return lower.slice(4).toUpperCase()
  if (lower === 'home' || lower === 'pwd') return lower.toUpperCase()
  return lower === 'args' ? '@' : lower === 'psitem' ? '$_' : `$${lower}`
}

/** Walks parsed PowerShell. Every value is a list of strings: a file is its path, and a script block its source. */
class Walker {
  readonly #reader: Reader

  constructor(reader: Reader) {
    this.#reader = reader
  }

  statements(body: readonly Statement[], input?: string): Words {
    this.#reader.descend()
    const output = body.flatMap((statement) => this.#statement(statement, input))
    this.#reader.ascend()
    return output
  }

  #statement(statement: Statement, input?: string): Words {
    this.#reader.spend(1)
    if (statement.type === 'keyword') return this.#keyword(statement)
    let output: Words = []
    this.#reader.scope.eachChoice(() => {
      output = statement.type === 'pipeline' ? this.#pipeline(statement.elements, input) : this.#assign(statement)
      return ''
    })
    return output
  }

  #assign({ target, operator, value }: Extract<Statement, { type: 'assignment' }>): Words {
    const words = capturing(this.#reader, () => this.#statement(value))
    // `$HOME` is read-only: the assignment fails, and the script goes on with the real one.
    if (target.type !== 'variable' || /^(?:null|home)$/i.test(target.name)) return []
    const key = keyOf(target.name)
    const before = operator === '+=' ? this.#value(target) : []
    const { scope } = this.#reader
    // `+=` joins text, but adds to an array, even one of a single item.
    const first = value.type === 'pipeline' ? value.elements[0]?.nodes[0] : undefined
    if (operator === '=') scope.set(`${key}[]`, first?.type === 'group' && first.isArray ? ['array'] : [])
    const joins = before.length === 1 && words.length === 1 && !scope.get(`${key}[]`)?.length
    scope.set(key, joins ? [before[0]! + words[0]!] : [...before, ...words], !key.startsWith('$'))
    return []
  }

  #keyword({ keyword, name, nodes }: Extract<Statement, { type: 'keyword' }>): Words {
    const { scope, functions } = this.#reader
    const block = nodes.findLast((node) => node.type === 'block')
    if (keyword === 'class' || keyword === 'enum') return []
    if (keyword === 'param') return this.#bindArguments(nodes[0])
    if (keyword === 'function' || keyword === 'filter') {
      const run = (reader: Reader, args: Words, input?: string): string => {
        const walker = new Walker(reader)
        reader.scope.set('@', args, false)
        reader.scope.set('$_', itemsOf(input ?? UNKNOWN))
        if (nodes[0]?.type === 'group') walker.#bindArguments(nodes[0])
        return asLines(walker.statements(block?.body ?? []))
      }
      functions.set(name.toLowerCase().replace(/^\w+:/, ''), { size: block?.source.length ?? 0, run })
      return []
    }
    if (keyword === 'foreach' && block && nodes[0]) return this.#forEach(keyOf(name), this.#value(nodes[0]), block)
    const output: Words[] = []
    for (const node of nodes) {
      if (node.type !== 'block') this.#value(node)
      else if (wordSet('try finally begin process end do').has(keyword)) output.push(this.statements(node.body))
      else scope.branches([() => void output.push(this.statements(node.body)), () => {}])
    }
    return output.flat()
  }

  /** Gives each declared parameter the argument that names it, the next unnamed one, or its default. */
  #bindArguments(declaration: Node | undefined): Words {
    if (declaration?.type !== 'group') return []
    const { scope } = this.#reader
    const names: string[] = []
    const collect = (statement: Statement): void => {
      const nodes = statement.type === 'pipeline' ? statement.elements[0]!.nodes : []
      for (const node of nodes) if (node.type === 'variable' && !CONSTANTS.has(node.name)) names.push(keyOf(node.name))
      if (statement.type !== 'assignment' || statement.target.type !== 'variable') return
      names.push(keyOf(statement.target.name))
      scope.set(keyOf(statement.target.name), this.#statement(statement.value).slice(0, 1))
      collect(statement.value)
    }
    declaration.body.forEach(collect)
    const args = scope.get('@') ?? []
    this.#reader.spend(names.length * args.length)
    for (let at = 0; at < args.length; at++) {
      const written = args[at]!.startsWith('-') ? keyOf(args[at]!.slice(1)) : undefined
      const index = written === undefined ? 0 : names.findIndex((name) => name.startsWith(written))
      const [name] = index < 0 ? [] : names.splice(index, 1)
      const isSwitch = written !== undefined && (args[at + 1] ?? '-').startsWith('-')
      if (name) scope.set(name, [isSwitch ? 'True' : args[written === undefined ? at : ++at]!])
    }
    return []
  }

  #forEach(key: string, items: Words, block: Block): Words {
    return (items.length > 0 ? items : [UNKNOWN]).flatMap((item) => {
      this.#reader.scope.set(key, [item])
      return this.statements(block.body)
    })
  }

  #pipeline(elements: readonly Element[], input: string | undefined): Words {
    let output: Words = []
    for (const [index, element] of elements.entries()) {
      const reader = this.#reader
      const files = element.redirects.map(({ target, operator }) => ({
        path: this.#value(target)[0] ?? '/dev/null',
        append: operator.endsWith('>>'),
        isOutput: /^[1*]?>/.test(operator),
      }))
      const piped = index === 0 ? input : asLines(output)
      output = element.kind === 'command' ? this.#command(element, piped) : this.#expression(element.nodes)
      if (files.length > 0) reader.record('', [], undefined, files)
      for (const { path, append, isOutput } of files) if (isOutput) reader.write(path, asLines(output), append)
      if (files.some((file) => file.isOutput)) output = []
    }
    return output
  }

  #command({ nodes: [first, ...rest], sourced }: Element, input: string | undefined): Words {
    const reader = this.#reader
    if (!first) return []
    const [word = UNKNOWN] = this.#value(first)
    if (/^cd(?:\.\.|\\|~)$/i.test(word)) return itemsOf(reader.evaluate('pwsh', `cd ${word.slice(2)}`))
    const name = commandName(word)
    const args = rest.flatMap((node) => this.#arguments(node))
    const words = bindParameters(name, args)
    const known = reader.functions.get(word.toLowerCase())
    if (known) return itemsOf(reader.unlessRecursive(known, () => known.run(reader, words, input)))
    if (first.type === 'block' || word.startsWith('{')) {
      reader.scope.set('@', words, false)
      return first.type === 'block' ? this.statements(first.body) : itemsOf(reader.evaluate('pwsh', word.slice(1, -1)))
    }
    if (sourced) return itemsOf(reader.runFile(word, 'pwsh', words, input, true))
    const output = itemsOf(reader.run([name, ...words], input))
    return RUNS_BLOCKS.has(name) ? this.#runBlocks(name, rest, words, input, output) : output
  }

  #runBlocks(cmdlet: string, nodes: readonly Node[], words: Words, input: string | undefined, output: Words): Words {
    const reader = this.#reader
    const items = itemsOf(input)
    const blocks = nodes.filter((node) => node.type === 'block')
    const run = (): string => {
      if (blocks.length > 0) return asLines(blocks.flatMap((block) => this.#forEach('$_', items, block)))
      const stored = words.find((word) => word.startsWith('{'))
      if (stored) return reader.evaluate('pwsh', stored.slice(1, -1))
      return asLines(instanceMember(items, words.at(-1)?.toLowerCase() ?? '', [], reader))
    }
    const remote =
      cmdlet === 'invoke-command' && words.some((word) => /^-(?:comp|cn$|session|hostname|vmname)/i.test(word))
    const printed = remote ? reader.elsewhere({ kind: 'remote' }, run) : run()
    return cmdlet === 'where-object' ? output : itemsOf(printed)
  }

  #arguments(node: Node): Argument[] {
    const words = this.#value(node)
    if (node.type === 'variable' && node.splat)
      return words.map((word) => ({ words: [word.replace(ENTRY, '-')], bare: true }))
    const first = node.type === 'list' ? node.items[0]! : node
    const home = (word: string): string => word.replace(/^~(?=$|[/\\])/, () => this.#reader.scope.text('HOME'))
    return [{ words: words.map(home), bare: first.type === 'text' && first.bare === true }]
  }

  /** Commas, `+`, `-f` and `-join` give a value; what other operators give is not known. */
  #expression(nodes: readonly Node[]): Words {
    let value: string[] | undefined
    let operator: string | undefined
    for (const node of nodes) {
      if (node.type === 'operator') operator = operator === '-f' && node.name === ',' ? operator : node.name
      if (node.type === 'operator' || node.type === 'type') continue
      const next = this.#value(node)
      if (value === undefined) value = operator === undefined || operator === ',' ? [...next] : [UNKNOWN]
      else if (operator === ',' || (operator === '+' && value.length !== 1)) for (const word of next) value.push(word)
      else value = [this.#reader.spendOn(combine(operator, value, next))]
      if (operator !== '-f') operator = undefined
    }
    return value ?? []
  }

  #value(node: Node): Words {
    const words = this.#valueOf(node)
    for (const word of words) this.#reader.spendOn(word)
    return words
  }

  #valueOf(node: Node): Words {
    const reader = this.#reader
    switch (node.type) {
      case 'text':
        return [node.parts.map((part) => (typeof part === 'string' ? part : this.#value(part).join(' '))).join('')]
      case 'variable': {
        const name = node.name.toLowerCase()
        if (name === 'psscriptroot')
          return [reader.scope.get('0')?.[0]?.includes('/') ? parentOf(reader.scope.text('0')) : reader.cwd]
        return CONSTANTS.get(name) ?? reader.scope.get(keyOf(name)) ?? [UNKNOWN]
      }
      case 'group':
        return this.statements(node.body)
      case 'block':
        return [node.source]
      case 'list':
        return node.items.flatMap((item) => this.#value(item))
      case 'table':
        return node.entries.flatMap(([key, value]) => this.#statement(value).map((word) => `${ENTRY}${key}:${word}`))
      case 'member':
        return this.#member(node)
      default:
        return [UNKNOWN]
    }
  }

  #member({ target, name, args: written }: Extract<Node, { type: 'member' }>): Words {
    const reader = this.#reader
    const args = written && this.statements(written)
    if (target.type === 'type') return staticMember(`${target.name}.${name}`, args ?? [], reader)
    const words = this.#value(target)
    if (words[0]?.startsWith(ENTRY)) {
      const key = `${ENTRY}${name === '[]' ? args?.[0] : name}:`.toLowerCase()
      const found = words.filter((word) => word.toLowerCase().startsWith(key)).map((word) => word.slice(key.length))
      return found.length > 0 ? found : [UNKNOWN]
    }
    const code = name === 'foreach' ? args?.[0] : name === 'invoke' ? words[0] : undefined
    if (!code?.startsWith('{')) return instanceMember(words, name, args, reader)
    reader.scope.set('$_', words)
    return itemsOf(reader.evaluate('pwsh', code.slice(1, -1)))
  }
}

function combine(operator: string | undefined, left: Words, right: Words): string {
  if (operator === '+') return left[0]! + right.join(' ')
  if (operator === '-join' && left.length * (right[0]?.length ?? 0) < 65_536) return left.join(right[0])
  if (operator === '-f')
    return right.reduce((text, word) => text.replace(/\{\d[^{}]{0,20}\}/, () => word), left.join(' '))
  return operator === '..' ? SOME_NAME : UNKNOWN
}
