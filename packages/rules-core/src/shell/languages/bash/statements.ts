import { parse } from 'unbash'
import type * as Syntax from 'unbash'
import { LimitError, TOO_DEEP } from '../../limits.ts'
import { isLiteral, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { wordSet } from '../../programs/options.ts'
import { NO_REDIRECTS, type Evaluator, type Reader } from '../../reader.ts'
import { capturing, piping } from '../../streams.ts'
import type { Redirect } from '../../types.ts'
import { hasWildcard, wildcard } from '../../wildcard.ts'
import { checkShape } from './nesting.ts'
import { Expander } from './words.ts'

type Input = string | undefined
type Node = Syntax.Statement['command'] | Syntax.CompoundList

interface Streams {
  readonly input: Input
  readonly redirects: readonly Redirect[]
  /** The file that takes standard output. */
  readonly stdout?: Redirect | undefined
}

const DECLARATIONS = wordSet('export local declare typeset readonly')
/** Elsewhere a quoted star may still be a pattern, but to `rm` it is one file with an awkward name. */
const QUOTED_STAR = /^(?:\.\/)?(?:\\\*|(['"])(?:\.\/)?\*\1)$/
const MAX_LINES_READ = 64

export function parseBash(code: string): Syntax.ParsedScript {
  checkShape(code)
  return parse(code)
}

export const evaluateBash: Evaluator = (code, reader, input) => new Walker(code, reader).script(parseBash(code), input)

function pipesIntoItself(name: string, body: Node): boolean {
  const first = body.type === 'BraceGroup' ? body.body.commands[0]?.command : undefined
  return (
    first?.type === 'Pipeline' && first.commands.every((part) => part.type === 'Command' && part.name?.text === name)
  )
}

/** Walks one parsed script in the order that it would run. Each method returns what its node prints. */
class Walker {
  readonly #code: string
  readonly #reader: Reader
  readonly #expand: Expander
  /** Inside a function: what its `local` variables held before. */
  #shadowed: Map<string, readonly string[]> | undefined
  #input: Input
  #loops = 0

  constructor(code: string, reader: Reader) {
    this.#code = code
    this.#reader = reader
    this.#expand = new Expander(reader, (script) =>
      capturing(reader, () => reader.scope.isolated(() => this.script(script, this.#input))),
    )
  }

  script(script: Syntax.ParsedScript, input: Input): string {
    const error = script.errors?.[0]
    if (error?.message.includes('nesting')) throw new LimitError(TOO_DEEP)
    if (error) this.#reader.addGap('unparsed', (script.source ?? this.#code).slice(error.pos, script.end))
    return this.#list(script.commands, input)
  }

  #list(statements: readonly Syntax.Statement[], input: Input): string {
    let output = ''
    this.#reader.descend()
    for (const { command, background } of statements) {
      output += background ? this.#subshell(command, input) : this.#node(command, input)
    }
    this.#reader.ascend()
    return output
  }

  #subshell(node: Node, input: Input): string {
    return this.#reader.scope.isolated(() => this.#node(node, input))
  }

  #node(node: Node, input: Input): string {
    const reader = this.#reader
    reader.spend(node.type === 'Command' ? 1 + ((node.end - node.pos) >> 5) : 1)
    switch (node.type) {
      case 'Command':
        return reader.scope.eachChoice(() => this.#command(node, input))
      case 'CompoundList':
        return this.#list(node.commands, input)
      case 'BraceGroup':
        return this.#node(node.body, input)
      case 'Subshell':
      case 'Coproc':
        return reader.scope.isolated(() => reader.withTraps(() => this.#node(node.body, input)))
      case 'Pipeline':
        if (node.commands.length === 1) return this.#node(node.commands[0]!, input)
        return (
          piping(reader, () =>
            node.commands.reduce<Input>((piped, command) => this.#subshell(command, piped), input),
          ) ?? ''
        )
      case 'AndOr':
        return this.#andOr(node, input)
      case 'Redirected': {
        const streams = this.#streams(node.redirects, input)
        if (streams.redirects.length > 0) reader.record('', [], undefined, streams.redirects)
        return this.#deliver(this.#node(node.command, streams.input), streams)
      }
      case 'If':
        for (const { clause } of [node, ...node.elif]) this.#node(clause, input)
        return this.#oneOf([node.then, ...node.elif.map((branch) => branch.then), node.else], input)
      case 'Case':
        return this.#case(node, input)
      case 'For':
      case 'Select': {
        const words = node.wordlist ? this.#expand.fields(node.wordlist) : (reader.scope.get('@') ?? [UNKNOWN])
        return this.#repeat(words.length > 0 ? words : [UNKNOWN], (word) => {
          reader.scope.set(node.name.text, [word])
          return this.#node(node.body, input)
        })
      }
      case 'While':
        return this.#while(node, input)
      case 'ArithmeticFor':
        this.#expand.visit(node)
        return this.#repeat([''], () => this.#node(node.body, input))
      case 'Function':
        this.#define(node)
        return ''
      default:
        this.#expand.visit(node)
        return ''
    }
  }

  /** Commands are taken to succeed, so what follows `&&` runs and what follows `||` only may. */
  #andOr({ commands, operators }: Syntax.AndOr, input: Input): string {
    let output = ''
    for (const [index, command] of commands.entries()) {
      if (operators[index - 1] === '||') this.#oneOf([undefined, command], input)
      else output += this.#node(command, input)
    }
    return output
  }

  #oneOf(branches: readonly (Node | undefined)[], input: Input): string {
    let output = ''
    this.#reader.scope.branches(
      branches.map((branch) => () => void (output += branch ? this.#node(branch, input) : '')),
    )
    return output
  }

  /** A script on disk often offers many actions and is asked for one, so only that arm counts. */
  #case(node: Syntax.Case, input: Input): string {
    const word = this.#expand.text(node.word)
    const patterns = node.items.map((item) => item.pattern.map(this.#expand.text))
    const decided =
      this.#reader.script !== undefined &&
      this.#loops === 0 &&
      !hasWildcard(word) &&
      isLiteral(word + patterns.join()) &&
      node.items.every(({ terminator = ';;' }) => terminator === ';;')
    if (!decided) return this.#oneOf([...node.items.map((item) => item.body), undefined], input)
    const arm = node.items[patterns.findIndex((choices) => choices.some((pattern) => wildcard(pattern)(word)))]
    return arm ? this.#node(arm.body, input) : ''
  }

  #while({ clause, body }: Syntax.While, input: Input): string {
    const lines = input?.split(/[\n\0]/, MAX_LINES_READ + 1).filter(Boolean) ?? []
    if (lines.length > MAX_LINES_READ) lines.push(UNKNOWN)
    return this.#repeat(
      lines.length > 0 ? lines : [UNKNOWN],
      (line) => this.#node(clause, line) + this.#node(body, undefined),
    )
  }

  #repeat(items: readonly string[], body: (item: string) => string): string {
    this.#loops++
    const output = items.map(body).join('')
    this.#loops--
    return output
  }

  #define({ name, body }: Syntax.Function): void {
    const code = this.#code
    const run = (reader: Reader, _: readonly string[], input: Input): string => {
      if (pipesIntoItself(name.value, body)) reader.addGap('self-forking', name.value)
      const walker = new Walker(code, reader)
      const shadowed = (walker.#shadowed = new Map<string, readonly string[]>())
      const output = walker.#node(body, input)
      for (const [variable, words] of shadowed) reader.scope.set(variable, words)
      return output
    }
    this.#reader.functions.set(name.value, { size: code.length, run })
  }

  #command(node: Syntax.Command, piped: Input): string {
    const reader = this.#reader
    this.#input = piped
    const words: string[] = []
    let redirections: Syntax.Redirection[] | undefined
    let assignments: Syntax.Assignment[] | undefined
    if (node.name) this.#expand.addFields(node.name, words)
    for (const item of node.prefix.length > 0 ? [...node.prefix, ...node.suffix] : node.suffix) {
      if (item.type === 'Word' && words[0] === 'rm' && QUOTED_STAR.test(item.text)) words.push(SOME_NAME)
      else if (item.type === 'Word') this.#expand.addFields(item, words)
      else if (item.type === 'Assignment' && item.value.type === 'Word' && words[0] === 'alias')
        words.push(`${item.name}=${this.#expand.text(item.value)}`)
      else if (item.type === 'Assignment') (assignments ??= []).push(item)
      else (redirections ??= []).push(item)
    }
    const streams = redirections ? this.#streams(redirections, piped) : { input: piped, redirects: NO_REDIRECTS }

    if (words.length === 0 || DECLARATIONS.has(words[0]!)) {
      this.#declare(words, assignments ?? [])
      if (streams.redirects.length > 0) reader.record('', [], undefined, streams.redirects)
      // `$(< file)` is the file's text.
      return this.#deliver(words.length === 0 && !assignments ? (streams.input ?? '') : '', streams)
    }
    if (!assignments || words[0] === 'read') return this.#deliver(this.#call(words, streams), streams)
    const output = reader.scope.isolated(() => {
      for (const assignment of assignments) this.#assign(assignment, true)
      return this.#call(words, streams)
    })
    return this.#deliver(output, streams)
  }

  #call(words: readonly string[], { input, redirects, stdout }: Streams): string {
    const reader = this.#reader
    const known = reader.functions.size > 0 ? reader.functions.get(words[0]!) : undefined
    if (!known && stdout && !/^\/dev\/(?:std|tty)/.test(stdout.path))
      return capturing(reader, () => reader.run(words, input, redirects))
    if (!known) return reader.run(words, input, redirects)
    if (redirects.length > 0) reader.record('', [], undefined, redirects)
    const outerArgs = reader.scope.get('@') ?? [UNKNOWN]
    let followed = false
    const output = reader.unlessRecursive(known, () => {
      followed = true
      reader.scope.set('@', words.slice(1))
      return known.run(reader, words.slice(1), input)
    })
    reader.scope.set('@', outerArgs)
    // `alias rm='rm -i'` ends in the real program.
    return followed ? output : reader.run(words, input)
  }

  #declare([keyword, ...names]: readonly string[], assignments: readonly Syntax.Assignment[]): void {
    const { scope } = this.#reader
    const exported = keyword === 'export' || names.includes('-x') || undefined
    if (keyword === 'local') {
      for (const name of [...names, ...assignments.map((assignment) => assignment.name)]) {
        if (!this.#shadowed?.has(name)) this.#shadowed?.set(name, scope.get(name) ?? [UNKNOWN])
      }
    }
    for (const name of exported ? names : []) {
      const words = scope.get(name)
      if (words) scope.set(name, words, true)
    }
    for (const assignment of assignments) this.#assign(assignment, exported)
  }

  #assign({ name, value, append, index }: Syntax.Assignment, exported: boolean | undefined): void {
    const reader = this.#reader
    const before = append || index ? (reader.scope.get(name) ?? []) : []
    if (index) this.#expand.text(index)
    if (value.type === 'ArrayValue') {
      const elements = this.#expand.fields(value.elements).map((element) => element.replace(/^\[[^\]]*\]=/, ''))
      return reader.scope.set(name, [...before, ...elements], exported)
    }
    const text = this.#expand.text(value)
    reader.scope.set(name, index ? [...before, text] : [(before[0] ?? '') + text], exported)
  }

  #streams(redirections: readonly Syntax.Redirection[], piped: Input): Streams {
    let input = piped
    let stdout: Redirect | undefined
    const redirects: Redirect[] = []
    for (const redirection of redirections) {
      if (redirection.type === 'HereDoc') {
        input = this.#expand.heredoc(redirection)
        continue
      }
      const { operator, target, descriptor } = redirection
      const path = target ? this.#expand.text(target) : ''
      if (operator === '<<<') input = `${path}\n`
      else if (operator === '<') {
        this.#reader.report.files('read', [path])
        input = this.#reader.contents(path)
      } else if (operator !== '<&' && path !== '' && !(operator === '>&' && /^(?:\d+|-)$/.test(path))) {
        const redirect = { path, append: operator.endsWith('>>') || operator === '<>' }
        redirects.push(redirect)
        if (descriptor === undefined || (descriptor.type === 'FileDescriptor' && descriptor.value === 1))
          stdout = redirect
      } else if (path === '2' && !descriptor) stdout = { path: '/dev/null', append: true }
    }
    return { input, redirects, stdout }
  }

  #deliver(output: string, { stdout }: Streams): string {
    if (!stdout) return output
    this.#reader.write(stdout.path, output, stdout.append)
    return ''
  }
}
