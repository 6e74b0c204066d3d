import { joinWithin } from '../../limits.ts'
import { capturing, piping } from '../../streams.ts'
import { ARGUMENTS, type Ending, type Endings, type Jump } from '../../flow.ts'
import { ENTRY, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { wordSet } from '../../programs/options.ts'
import { asLines } from '../../programs/outputs.ts'
import { parentOf } from '../../paths.ts'
import type { Caller, Evaluator, Reader } from '../../reader.ts'
import type { State, WordList } from '../../scope.ts'
import { testCondition } from './conditions.ts'
import { instanceMember, staticMember } from './members.ts'
import { bindParameters, commandName, itemsOf, type Argument } from './parameters.ts'
import { parsePwsh, type Clause, type Element, type Node, type Statement } from './parse.ts'

type Block = Extract<Node, { type: 'block' }>

interface Result {
  readonly output: WordList
  readonly endings: Endings
}

const CONSTANTS = new Map<string, WordList>(
  Object.entries({ true: ['True'], false: ['False'], null: [], pid: [SOME_NAME] }),
)
const MAX_PARAMETERS = 64
const RUNS_BLOCKS = wordSet('foreach-object where-object invoke-command start-job start-threadjob measure-command')

export const evaluatePwsh: Evaluator = (code, reader, input) => {
  const { body, errorAt } = parsePwsh(code)
  if (errorAt !== undefined) reader.addGap('unparsed', code.slice(errorAt))
  const output: string[] = []
  const endings = new Walker(reader).run(body, output, input)
  const rest = endings.filter(({ jump }) => jump !== 'exit')
  if (!reader.isOutermost || reader.staysOpen) reader.flow.resume(rest.length > 0 ? rest : endings)
  return asLines(output)
}

const blockOf = ({ nodes }: Clause): Block | undefined => nodes.findLast((node) => node.type === 'block')

function isPlainValue(statement: Statement): boolean {
  return (
    statement.type === 'pipeline' &&
    statement.elements.every(
      ({ kind, nodes }) => kind === 'expression' && nodes.every(({ type }) => type === 'text' || type === 'variable'),
    )
  )
}

/** Whether a condition is about `$?`, such as `(-not $?)`. */
function mentionsStatus(condition: Node | undefined): boolean {
  const [first] = condition?.type === 'group' ? condition.body : []
  return (
    first?.type === 'pipeline' && first.elements[0]!.nodes.some((node) => node.type === 'variable' && node.name === '?')
  )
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

  /** Reads statements that others follow, and adds what they print to `output`. */
  run(body: readonly Statement[], output: string[], input?: string): Endings {
    const reader = this.#reader
    reader.budget.descend()
    const endings = reader.flow.sequence(body, (statement, before) => {
      const step = (): Endings => this.#statement(statement, output, input)
      return statement.type === 'keyword' && mentionsStatus(statement.nodes[0])
        ? reader.flow.byStatus(before, '$?', 'True', 'False', step)
        : step()
    })
    reader.budget.ascend()
    return endings
  }

  /** What statements give as a value. Of the blocks of an `if`, that is one. */
  #valuesOf(body: readonly Statement[]): WordList {
    const reader = this.#reader
    reader.budget.descend()
    const values = body.flatMap((statement) => {
      if (statement.type === 'pipeline') return this.#pipeline(statement.elements, undefined).output
      if (statement.type === 'assignment') return this.#assign(statement)
      if (statement.type === 'keyword' && statement.keyword === 'if') {
        const arms = [statement, ...statement.clauses].map(({ nodes }) => nodes)
        for (const [test] of arms) if (test?.type === 'group') this.#value(test)
        const block = reader.scope.choose(arms)?.at(-1)
        return block?.type === 'block' ? this.#valuesOf(block.body) : [UNKNOWN]
      }
      const output: string[] = []
      reader.flow.resume(this.#statement(statement, output))
      return output
    })
    reader.budget.ascend()
    return values
  }

  #statement(statement: Statement, output: string[], input?: string): Endings {
    const { flow } = this.#reader
    switch (statement.type) {
      case 'keyword':
        return this.#keyword(statement, output)
      case 'chain':
        return flow.chain(statement.operators, (at) => this.#statement(statement.statements[at]!, output, input))
      case 'jump': {
        const jump = statement.word === 'throw' ? 'exit' : (statement.word as Jump)
        const leadsAway = flow.frame.loops > 0 || jump === 'exit' || jump === 'return'
        return flow.from(this.#statement(statement.value, output), () =>
          flow.end(undefined, leadsAway ? jump : undefined),
        )
      }
      case 'assignment':
        return flow.each(() => (this.#assign(statement), flow.usually(true)))
      default:
        return flow.each(() => {
          const run = (): Result => this.#pipeline(statement.elements, input)
          // In `(Get-Content a) > a`, the file is read first.
          const result = statement.elements[0]?.kind === 'command' ? piping(this.#reader, run) : run()
          for (const word of result.output) output.push(word)
          return result.endings
        })
    }
  }

  #assign({ target, operator, value }: Extract<Statement, { type: 'assignment' }>): WordList {
    const words = capturing(this.#reader, () => this.#valuesOf([value]))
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

  #keyword(statement: Clause, output: string[]): Endings {
    const reader = this.#reader
    const { flow } = reader
    const { keyword, name, nodes } = statement
    const block = blockOf(statement)
    const body = (): Endings => this.run(block?.body ?? [], output)
    const test = (arm: Clause): Endings =>
      testCondition(
        arm.nodes.filter((node) => node.type !== 'block'),
        (node) => this.#value(node),
        reader,
      )
    switch (keyword) {
      case 'class':
      case 'enum':
        return flow.end()
      case 'param':
        return flow.each(() => (this.#bindArguments(nodes[0]), flow.end()))
      case 'function':
      case 'filter': {
        const run = (later: Reader, { input, output: printed = [] }: Caller): Endings => {
          const walker = new Walker(later)
          later.scope.set('$_', itemsOf(input ?? UNKNOWN))
          if (nodes[0]?.type === 'group') walker.#bindArguments(nodes[0])
          return later.flow.call(() => walker.run(block?.body ?? [], printed))
        }
        const source = `${name} ${block?.source}`
        reader.define(name.toLowerCase().replace(/^\w+:/, ''), source, { size: source.length, run })
        return flow.end()
      }
      case 'foreach':
        return flow.each(() =>
          block && nodes[0] ? this.#forEach(keyOf(name), this.#value(nodes[0]), block, output) : flow.end(),
        )
      case 'if':
        return flow.firstOf(
          [statement, ...statement.clauses].map((arm) => ({
            test: () => (arm.keyword === 'else' ? flow.end(true) : test(arm)),
            body: () => this.run(blockOf(arm)?.body ?? [], output),
          })),
        )
      case 'try':
        return this.#try(statement, output)
      case 'while':
      case 'for':
        return flow.while(() => test(statement), body)
      case 'do':
        return flow.forEach(statement, [SOME_NAME], body)
      case 'begin':
      case 'process':
      case 'end':
      case 'finally':
        return body()
      case 'case': {
        // `break` leaves a `switch` as it leaves a loop.
        const arms = nodes.flatMap((node) =>
          node.type === 'block' ? () => flow.forEach(node, [''], () => this.run(node.body, output)) : [],
        )
        const labels = flow.each(() => (nodes.forEach((node) => this.#value(node)), flow.end()))
        const hasDefault = nodes.some((node) => node.type === 'text' && node.parts[0] === 'default')
        return flow.from(labels, () => flow.either(hasDefault ? arms : [...arms, () => flow.end()]))
      }
      default:
        return flow.from(test(statement), keyword === 'switch' ? body : () => flow.either([body, () => flow.end()]))
    }
  }

  /** Any statement of a `try` but a plain assignment may throw before it has changed anything. */
  #try(statement: Clause, output: string[]): Endings {
    const { flow } = this.#reader
    const thrown: Ending[] = []
    const endings = flow.sequence(blockOf(statement)?.body ?? [], (inner) => {
      if (inner.type !== 'assignment' || !isPlainValue(inner.value)) thrown.push(...flow.end(false, 'exit'))
      return this.#statement(inner, output)
    })
    const exits = [...thrown, ...endings.filter(({ jump }) => jump === 'exit')]
    const read = (clause: Clause): Endings => this.run(blockOf(clause)?.body ?? [], output)
    const catches = statement.clauses.filter(({ keyword }) => keyword === 'catch')
    const caught = catches.length === 0 ? thrown : catches.flatMap((clause) => flow.from(exits, () => read(clause)))
    const last = statement.clauses.find(({ keyword }) => keyword === 'finally')
    return last ? flow.finally([...endings, ...caught], () => read(last)) : [...endings, ...caught]
  }

  /** Gives each declared parameter the argument that names it, the next unnamed one, or its default. */
  #bindArguments(declaration: Node | undefined): WordList {
    if (declaration?.type !== 'group') return []
    const { scope } = this.#reader
    const names: string[] = []
    const collect = (statement: Statement): void => {
      const nodes = statement.type === 'pipeline' ? statement.elements[0]!.nodes : []
      for (const node of nodes) if (node.type === 'variable' && !CONSTANTS.has(node.name)) names.push(keyOf(node.name))
      if (statement.type !== 'assignment' || statement.target.type !== 'variable') return
      names.push(keyOf(statement.target.name))
      scope.set(keyOf(statement.target.name), this.#valuesOf([statement.value]).slice(0, 1))
      collect(statement.value)
    }
    declaration.body.forEach(collect)
    const args = scope.get('@') ?? []
    names.splice(MAX_PARAMETERS)
    for (let at = 0; at < args.length; at++) {
      const written = args[at]!.startsWith('-') ? keyOf(args[at]!.slice(1)) : undefined
      const index = written === undefined ? 0 : names.findIndex((name) => name.startsWith(written))
      const [name] = index < 0 ? [] : names.splice(index, 1)
      const isSwitch = written !== undefined && (args[at + 1] ?? '-').startsWith('-')
      if (name) scope.set(name, [isSwitch ? 'True' : args[written === undefined ? at : ++at]!])
    }
    return []
  }

  #forEach(key: string, items: WordList, block: Block, output: string[], isCmdlet = false): Endings {
    const { flow, scope } = this.#reader
    return flow.forEach(block, items.length > 0 ? items : [UNKNOWN], (item) => {
      scope.set(key, [item])
      return isCmdlet ? flow.call(() => this.run(block.body, output)) : this.run(block.body, output)
    })
  }

  #pipeline(elements: readonly Element[], input: string | undefined): Result {
    const reader = this.#reader
    let output: WordList = []
    let endings: Endings | undefined
    let endedIn: State | undefined
    for (const [index, element] of elements.entries()) {
      const files = element.redirects.map(({ target, operator }) => ({
        path: this.#value(target)[0] ?? '/dev/null',
        append: operator.endsWith('>>'),
        isOutput: /^[1*]?>/.test(operator),
      }))
      const piped = index === 0 ? input : asLines(output)
      const result =
        element.kind === 'command' ? this.#command(element, piped) : { output: this.#expression(element.nodes) }
      output = result.output
      if ('endings' in result) [endings, endedIn] = [result.endings, reader.scope.now]
      if (files.length > 0) reader.record('', [], undefined, files)
      for (const { path, append, isOutput } of files) if (isOutput) reader.write(path, asLines(output), append)
      if (files.some((file) => file.isOutput)) output = []
    }
    // `cd x | Out-Null` ends as the `cd` does, as nothing has changed since.
    return { output, endings: (endedIn === reader.scope.now && endings) || reader.flow.end() }
  }

  #command(
    { nodes: [first, ...rest], sourced }: Element,
    input: string | undefined,
  ): Partial<Result> & { output: WordList } {
    const reader = this.#reader
    const { scope, flow } = reader
    if (!first) return { output: [] }
    const [word = UNKNOWN] = this.#value(first)
    if (/^cd(?:\.\.|\\|~)$/i.test(word)) return { output: itemsOf(reader.evaluate('pwsh', `cd ${word.slice(2)}`)) }
    const name = commandName(word)
    const args = rest.flatMap((node) => this.#arguments(node))
    const words = bindParameters(name, args)
    const known = reader.functionNamed(word.toLowerCase())
    if (known || first.type === 'block' || word.startsWith('{')) {
      const output: string[] = []
      scope.set(ARGUMENTS, words, false)
      if (known && reader.isRecursive(known)) return { output: [UNKNOWN] }
      if (!known && first.type !== 'block') return { output: itemsOf(reader.evaluate('pwsh', word.slice(1, -1))) }
      const endings = known
        ? reader.running(known, () => known.run(reader, { input, output }))
        : flow.call(() => this.run((first as Block).body, output))
      flow.resume(endings)
      return { output, endings }
    }
    if (sourced) return { output: itemsOf(reader.runFile(word, 'pwsh', words, input, true)) }
    const [before, at] = [scope.now, reader.invocations.length]
    const output = itemsOf(reader.run([name, ...words], input))
    if (RUNS_BLOCKS.has(name)) return { output: this.#runBlocks(name, rest, words, input, output) }
    const endings = name.includes('-') ? reader.endingsOf(reader.invocations[at]!, before) : undefined
    return endings ? { output, endings } : { output }
  }

  #runBlocks(
    cmdlet: string,
    nodes: readonly Node[],
    words: WordList,
    input: string | undefined,
    output: WordList,
  ): WordList {
    const reader = this.#reader
    const items = itemsOf(input)
    const blocks = nodes.filter((node) => node.type === 'block')
    const run = (): string => {
      const printed: string[] = []
      for (const block of blocks) reader.flow.resume(this.#forEach('$_', items, block, printed, true))
      if (blocks.length > 0) return asLines(printed)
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
  #expression(nodes: readonly Node[]): WordList {
    let value: string[] | undefined
    let operator: string | undefined
    for (const node of nodes) {
      if (node.type === 'operator') operator = operator === '-f' && node.name === ',' ? operator : node.name
      if (node.type === 'operator' || node.type === 'type') continue
      const next = this.#value(node)
      if (value === undefined) value = operator === undefined || operator === ',' ? [...next] : [UNKNOWN]
      else if (operator === ',' || (operator === '+' && value.length !== 1)) for (const word of next) value.push(word)
      else value = [this.#reader.budget.spendOn(combine(operator, value, next))]
      if (operator !== '-f') operator = undefined
    }
    return value ?? []
  }

  #value(node: Node): WordList {
    const words = this.#valueOf(node)
    for (const word of words) this.#reader.budget.spendOn(word)
    return words
  }

  #valueOf(node: Node): WordList {
    const reader = this.#reader
    switch (node.type) {
      case 'text':
        return [node.parts.map((part) => (typeof part === 'string' ? part : this.#value(part).join(' '))).join('')]
      case 'variable': {
        const name = node.name.toLowerCase()
        if (name === 'profile')
          return [`${reader.scope.text('HOME')}/Documents/PowerShell/Microsoft.PowerShell_profile.ps1`]
        if (name === 'psscriptroot')
          return [reader.scope.get('0')?.[0]?.includes('/') ? parentOf(reader.scope.text('0')) : reader.cwd]
        return CONSTANTS.get(name) ?? reader.scope.get(keyOf(name)) ?? [UNKNOWN]
      }
      case 'group':
        return this.#valuesOf(node.body)
      case 'block':
        return [node.source]
      case 'list':
        return node.items.flatMap((item) => this.#value(item))
      case 'table':
        return node.entries.flatMap(([key, value]) => this.#valuesOf([value]).map((word) => `${ENTRY}${key}:${word}`))
      case 'member':
        return this.#member(node)
      default:
        return [UNKNOWN]
    }
  }

  #member({ target, name, args: written }: Extract<Node, { type: 'member' }>): WordList {
    const reader = this.#reader
    const args = written && this.#valuesOf(written)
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

function combine(operator: string | undefined, left: WordList, right: WordList): string {
  if (operator === '+') return left[0]! + right.join(' ')
  if (operator === '-join') return joinWithin(left, right[0] ?? ',')
  if (operator === '-f')
    return right.reduce((text, word) => text.replace(/\{\d[^{}]{0,20}\}/, () => word), left.join(' '))
  return operator === '..' ? SOME_NAME : UNKNOWN
}
