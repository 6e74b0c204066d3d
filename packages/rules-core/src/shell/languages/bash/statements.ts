import { parse } from 'unbash'
import type * as Syntax from 'unbash'
import { ARGUMENTS, INPUT, negated, possibleOf, SUBSTITUTION, withStatus, type Endings, type Step } from '../../flow.ts'
import { LimitError, TOO_DEEP } from '../../limits.ts'
import { SOME_NAME, somethingLike, UNKNOWN } from '../../marks.ts'
import { EXITS_ON_ERROR, setOptions } from '../../programs/builtins.ts'
import { wordSet } from '../../programs/options.ts'
import { OWN_SHELL } from '../../programs/processes.ts'
import { SOURCE_FILE, TRAPS, type Caller, type Evaluator, type Reader } from '../../reader.ts'
import type { Variable, WordList } from '../../scope.ts'
import { capturing, markEmptied, piping, sendToFile } from '../../streams.ts'
import type { Invocation } from '../../types.ts'
import { matches, testArguments, testArithmetic, testExpression } from './conditions.ts'
import { checkShape } from './nesting.ts'
import { lookUp } from './parameters.ts'
import { NO_STREAMS, streamsOf, type Streams } from './redirections.ts'
import { assign, declare, expandAssignment } from './variables.ts'
import { Expander } from './words.ts'

type Node = Syntax.Statement['command'] | Syntax.CompoundList

/** Holds what has been printed so far. It is unset where nothing would read it. */
const OUTPUT = '>'
const DECLARATIONS = wordSet('export local declare typeset readonly')

/** A word whose spelling means something to `rm` or `ps` alone. */
function specialWord(program: string, text: string): string | undefined {
  if (program === 'ps') return /^"?\$(?:\$|BASHPID)"?$/.test(text) ? OWN_SHELL : undefined
  // Elsewhere a quoted star may still be a pattern, but to `rm` it is one file with an awkward name.
  return /^(?:\.\/)?(?:\\\*|(['"])(?:\.\/)?\*\1)$/.test(text) ? SOME_NAME : undefined
}

export function parseBash(code: string): Syntax.ParsedScript {
  checkShape(code)
  return parse(code)
}

export const evaluateBash: Evaluator = (code, reader, input) => new Walker(code, reader).run(parseBash(code), input)

function pipesIntoItself(name: string, body: Node): boolean {
  const first = body.type === 'BraceGroup' ? body.body.commands[0]?.command : undefined
  return (
    first?.type === 'Pipeline' && first.commands.every((part) => part.type === 'Command' && part.name?.text === name)
  )
}

/** The program whose ending is that of the command recorded at `index`. */
function decidingCall(calls: readonly Invocation[], index: number): Invocation {
  const first = calls[index]!
  const inner = calls.at(index + 1)
  if (inner?.parent !== first) return first
  const { program } = first
  return program === 'command' || program === 'builtin' || (program === 'sudo' && inner.program === 'mkdir')
    ? inner
    : first
}

/** Walks one parsed script in the order that it would run. Each method returns the ways in which its node can end. */
class Walker {
  readonly #code: string
  readonly #reader: Reader
  readonly #expand: Expander
  /** Whether something looks at the status of the current command, so that `set -e` leaves it alone. */
  #isTested = false
  /** How the latest substitution ended, which is how an assignment ends. */
  #substitutionOk: boolean | undefined

  constructor(code: string, reader: Reader) {
    this.#code = code
    this.#reader = reader
    this.#expand = new Expander(reader, (script) => capturing(reader, () => this.#substitute(script)))
  }

  /** Reads a whole script, and returns what it prints. */
  run(script: Syntax.ParsedScript, input: string | undefined): string {
    const reader = this.#reader
    const { scope, flow, parent } = reader
    if (reader.isOutermost) {
      // In a terminal, `exit` may leave only an inner shell.
      const isExit = ({ pos, end }: Syntax.Statement): boolean => /^exit(?: \d+)?;?$/.test(this.#code.slice(pos, end))
      const endings = this.#script(
        this.#code.includes('exit') ? { ...script, commands: script.commands.filter((one) => !isExit(one)) } : script,
      )
      if (reader.staysOpen || reader.hasTraps) this.#finish(endings)
      return ''
    }
    const outer = [scope.variables.get(INPUT), scope.variables.get(OUTPUT)]
    scope.set(INPUT, input === undefined ? [] : [input], false)
    scope.set(OUTPUT, [''], false)
    if (parent?.program.endsWith('sh')) setOptions(parent.args, scope)
    if (script.shebang) setOptions(script.shebang.split(/\s+/).slice(1), scope)
    const endings = this.#script(script)
    flow.resume(endings)
    const printed = scope.variables.get(OUTPUT)!.map(({ words }) => words[0] ?? '')
    const restore = (): void => {
      scope.put(INPUT, outer[0])
      scope.put(OUTPUT, outer[1])
    }
    const jumps = parent?.program === 'eval' ? endings.filter(({ jump }) => jump) : []
    flow.mayAlsoEnd(
      flow.amend(jumps, () => {
        const text = scope.text(OUTPUT)
        restore()
        this.#print(text, NO_STREAMS)
      }),
    )
    this.#finish(endings)
    restore()
    return printed.length === 1 ? printed[0]! : somethingLike(printed[0]!)
  }

  /** Reads the traps where the shell exits early, and goes on from where it does not. */
  #finish(endings: Endings): void {
    const { scope, flow } = this.#reader
    const rest = endings.filter(({ jump }) => jump !== 'exit')
    const states = new Set(rest.map(({ state }) => state))
    const trapped =
      rest.length === 0 || !this.#reader.hasTraps
        ? []
        : endings.filter(({ state }) => !states.has(state) && (scope.goTo(state), scope.variables.has(TRAPS)))
    if (flow.resume(trapped)) this.#reader.runTraps()
    flow.resume(rest.length > 0 ? rest : endings)
  }

  #script(script: Syntax.ParsedScript): Endings {
    const error = script.errors?.[0]
    if (error?.message.includes('nesting')) throw new LimitError(TOO_DEEP)
    if (error) this.#reader.addGap('unparsed', (script.source ?? this.#code).slice(error.pos, script.end))
    return this.#list(script.commands)
  }

  #list(statements: readonly Syntax.Statement[]): Endings {
    const reader = this.#reader
    reader.budget.descend()
    const endings = reader.flow.sequence(statements, ({ command, background, pos }, before) => {
      if (background) return this.#job(command)
      if (before.length < 2 || !this.#code.slice(pos, pos + 24).includes('$?')) return this.#node(command)
      // Only a builtin, such as `cd`, is known to fail with 1.
      const isBuiltin = withStatus(before, false).every(({ possible }) => possible)
      return reader.flow.byStatus(before, '?', '0', isBuiltin ? '1' : SOME_NAME, () => this.#node(command))
    })
    reader.budget.ascend()
    return endings
  }

  #node(node: Node): Endings {
    if (node.type !== 'Command') return this.#compound(node)
    const { budget, flow, scope } = this.#reader
    return flow.each(() => {
      budget.spend(1 + ((node.end - node.pos) >> 5))
      const exitsOnError = !this.#isTested && scope.get(EXITS_ON_ERROR)?.[0] === 'on'
      const endings = this.#command(node)
      return exitsOnError ? flow.orExit(endings) : endings
    })
  }

  #compound(node: Exclude<Node, Syntax.Command>): Endings {
    const reader = this.#reader
    const { flow } = reader
    reader.budget.spend(1)
    switch (node.type) {
      case 'CompoundList':
        return this.#list(node.commands)
      case 'BraceGroup':
        return this.#node(node.body)
      case 'Subshell':
      case 'Coproc':
        return this.#subshell(() => flow.within({ ...flow.frame, loops: 0 }, () => this.#node(node.body)))
      case 'Pipeline':
        return node.commands.length > 1 ? piping(reader, () => this.#pipeline(node)) : this.#prefixed(node)
      case 'AndOr':
        return flow.chain(node.operators, (at) =>
          at < node.operators.length ? this.#tested(node.commands[at]!) : this.#node(node.commands[at]!),
        )
      case 'Redirected':
        return flow.each(() =>
          this.#redirected(streamsOf(node.redirects, this.#expand, reader), () => this.#node(node.command)),
        )
      case 'If':
        return flow.firstOf([
          ...[node, ...node.elif].map(({ clause, then }) => ({
            test: () => this.#tested(clause),
            body: () => this.#node(then),
          })),
          ...(node.else ? [{ test: () => flow.end(true), body: () => this.#node(node.else!) }] : []),
        ])
      case 'Case':
        return flow.each(() => this.#case(node))
      case 'For':
      case 'Select':
        return flow.each(() => {
          const words = node.wordlist ? this.#expand.fields(node.wordlist) : (reader.scope.get(ARGUMENTS) ?? [UNKNOWN])
          const { guessing } = reader.scope
          return flow.forEach(node, words, (word) => {
            reader.scope.guessing = guessing
            reader.scope.set(node.name.text, [word])
            return this.#node(node.body)
          })
        })
      case 'While':
        return flow.while(
          () => (node.kind === 'until' ? negated(this.#tested(node.clause)) : this.#tested(node.clause)),
          () => this.#node(node.body),
        )
      case 'ArithmeticFor':
        return flow.while(
          () => flow.each(() => (this.#expand.visit(node), flow.end())),
          () => this.#node(node.body),
        )
      case 'ArithmeticCommand':
        return flow.each(() => {
          this.#expand.visit(node)
          return testArithmetic(node.body, () => lookUp('#', reader)![0]!, reader)
        })
      case 'TestCommand':
        return testExpression(node.expression, this.#expand, reader)
      default:
        this.#define(node)
        return flow.usually(true)
    }
  }

  #tested(node: Node): Endings {
    const outer = this.#isTested
    this.#isTested = true
    const endings = this.#node(node)
    this.#isTested = outer
    return endings
  }

  #case({ word: written, items }: Syntax.Case): Endings {
    const { flow, scope, script } = this.#reader
    const word = this.#expand.text(written)
    const patterns = items.map((item) => item.pattern.map(this.#expand.text))
    // No program's output is guessed to be an option. A script on disk offers many actions and is asked for one.
    const isKnown = !scope.guessing || word.startsWith('-') || script !== undefined
    const done: Endings[] = []
    let unmatched = flow.end(true)
    let fallingIn: Endings = []
    for (const [at, { pattern, body, terminator = ';;' }] of items.entries()) {
      const answers = new Set(
        pattern.map((one, index) => matches(isKnown ? word : UNKNOWN, patterns[at]![index]!, one)),
      )
      const entering = answers.has(true) || answers.has(undefined) ? [...fallingIn, ...unmatched] : fallingIn
      const endings = flow.from(entering, () => this.#node(body))
      const goingOn = terminator === ';;' ? [] : endings.filter(({ jump }) => !jump)
      done.push(terminator === ';;' ? endings : endings.filter(({ jump }) => jump))
      fallingIn = terminator === ';&' ? goingOn : []
      unmatched = [...(answers.has(true) ? [] : unmatched), ...(terminator === ';;&' ? goingOn : [])]
    }
    return [...done.flat(), ...fallingIn, ...unmatched]
  }

  /** A command after `!` or `time`. */
  #prefixed({ commands: [command], prefixes }: Syntax.Pipeline): Endings {
    if (!command) return this.#reader.flow.end()
    const negations = prefixes.filter(({ type }) => type === 'Negation')
    return negations.reduce(negated, negations.length > 0 ? this.#tested(command) : this.#node(command))
  }

  #pipeline({ commands }: Syntax.Pipeline): Endings {
    const { scope, flow } = this.#reader
    let piped = scope.variables.get(INPUT)
    for (const command of commands) {
      const step = (): Endings => {
        scope.put(INPUT, piped)
        return this.#node(command)
      }
      if (command === commands.at(-1)) this.#subshell(step)
      else piped = this.#printedBy(() => (this.#capture(), step()))
    }
    return flow.end()
  }

  #job(node: Node): Endings {
    const reader = this.#reader
    const outer = reader.background
    reader.background = true
    const endings = this.#subshell(() => this.#node(node))
    reader.background = outer
    return endings
  }

  #subshell(step: Step): Endings {
    this.#reader.scope.put(OUTPUT, this.#printedBy(step))
    return this.#reader.flow.end()
  }

  /** Reads `step` in a subshell, and returns the output as that leaves it. */
  #printedBy(step: Step): Variable | undefined {
    const reader = this.#reader
    const { scope, flow } = reader
    return scope.isolated(() => {
      if (reader.hasTraps) scope.put(TRAPS, undefined)
      flow.resume(step())
      reader.runTraps()
      return scope.variables.get(OUTPUT)
    })
  }

  /** What programs print is only estimated, so whatever is made from it is a guess. */
  #capture(): void {
    const { scope } = this.#reader
    const { guessing } = scope
    scope.guessing = true
    scope.set(OUTPUT, [''], false)
    scope.guessing = guessing
  }

  #substitute(script: Syntax.ParsedScript): string {
    const { scope } = this.#reader
    const isChecked = this.#isTested || scope.get(EXITS_ON_ERROR)?.[0] === 'on'
    const printed = this.#printedBy(() => {
      this.#capture()
      scope.put(EXITS_ON_ERROR, undefined)
      scope.set(SUBSTITUTION, [isChecked ? 'checked' : 'unchecked'], false)
      const all = this.#script(script)
      const endings = possibleOf(all).length > 0 ? possibleOf(all) : all
      // `$(cd x && pwd)` prints nothing where it fails, and `|| exit` after it must know which is which.
      const differ = endings.some(({ state }) => state !== endings[0]!.state)
      const statuses = [...new Set(endings.map(({ ok }) => ok))]
      const chosen = differ || statuses.length === 1 ? scope.choose(statuses.map((ok) => ({ ok }))) : undefined
      this.#substitutionOk = chosen?.ok
      return chosen ? endings.filter(({ ok }) => ok === chosen.ok) : endings
    })
    const text = scope.choose(printed ?? [])?.words[0] ?? UNKNOWN
    // A word with a mark in it never passes for exact.
    if (/(?:^|\s)[^\s\uFDD0-\uFDD4]+(?:\s|$)/.test(text)) scope.guessing = true
    return text
  }

  #define({ name: { value: name }, body, pos, end }: Syntax.Function): void {
    const code = this.#code
    const source = this.#reader.scope.variables.get(SOURCE_FILE)
    const run = (reader: Reader, { isTested = false }: Caller): Endings => {
      if (pipesIntoItself(name, body)) reader.addGap('self-forking', name)
      const walker = new Walker(code, reader)
      walker.#isTested = isTested
      return reader.flow.call(() => {
        reader.flow.makeLocal(SOURCE_FILE)
        reader.scope.put(SOURCE_FILE, source)
        return walker.#node(body)
      })
    }
    this.#reader.define(name, code.slice(pos, end), { size: code.length, run })
  }

  /** Reads `step` with its own values for these variables. */
  #shadowing(names: WordList, step: Step): Endings {
    const { scope, flow } = this.#reader
    const outer = names.map((name) => scope.variables.get(name))
    return flow.restore(step(), () => names.forEach((name, at) => scope.put(name, outer[at])))
  }

  #command(node: Syntax.Command): Endings {
    const reader = this.#reader
    const words: string[] = []
    let redirections: Syntax.Redirection[] | undefined
    let assignments: Syntax.Assignment[] | undefined
    this.#substitutionOk = true
    const outerSplit = this.#expand.hasSplitUnknown
    this.#expand.hasSplitUnknown = false
    if (node.name) this.#expand.addFields(node.name, words)
    const isSpecial = words[0] === 'rm' || words[0] === 'ps'
    for (const item of node.prefix.length > 0 ? [...node.prefix, ...node.suffix] : node.suffix) {
      if (item.type === 'Word') {
        const special = isSpecial ? specialWord(words[0]!, item.text) : undefined
        if (special) words.push(special)
        else this.#expand.addFields(item, words)
      } else if (item.type !== 'Assignment') (redirections ??= []).push(item)
      else if (item.value.type === 'Word' && words[0] === 'alias')
        words.push(`${item.name}=${this.#expand.text(item.value)}`)
      else (assignments ??= []).push(item)
    }
    if (this.#expand.hasSplitUnknown && this.#takesByNumber(words[0] ?? '')) this.#expand.doubtPositions(words)
    this.#expand.hasSplitUnknown = outerSplit
    const streams = redirections ? streamsOf(redirections, this.#expand, reader) : NO_STREAMS
    if (!assignments && words.length > 0 && !DECLARATIONS.has(words[0]!)) return this.#call(words, streams, node)
    const assignAll = (exported?: true): void => {
      for (const assignment of assignments ?? [])
        assign(expandAssignment(assignment, this.#expand), reader.scope, exported)
    }

    if (words.length === 0 || DECLARATIONS.has(words[0]!)) {
      if (words.length === 0) assignAll()
      else declare(words, assignments?.map((assignment) => expandAssignment(assignment, this.#expand)) ?? [], reader)
      if (streams.redirects.length > 0) reader.record('', [], undefined, streams.redirects)
      // `$(< file)` is the file's text.
      this.#print(words.length === 0 && !assignments ? (streams.input ?? '') : '', streams)
      if (words[0] === 'local' && !reader.flow.frame.locals) return reader.flow.end()
      const ok = words.length > 0 || this.#substitutionOk
      return ok ? reader.flow.usually(true) : reader.flow.end(ok)
    }
    return this.#shadowing(
      assignments!.map(({ name }) => name),
      () => (assignAll(true), this.#call(words, streams, node)),
    )
  }

  #takesByNumber(name: string): boolean {
    return name === 'set' || name === 'printf' || name.endsWith('sh') || this.#reader.functionNamed(name) !== undefined
  }

  #call(words: WordList, streams: Streams, node: Syntax.Command): Endings {
    const reader = this.#reader
    const { scope } = reader
    const name = words[0]!
    const known = reader.functionNamed(name)
    // `alias rm='rm -i'` ends in the real program.
    if (known && !reader.isRecursive(known)) {
      return this.#redirected(streams, () =>
        this.#shadowing([ARGUMENTS], () => {
          scope.set(ARGUMENTS, words.slice(1), false)
          return reader.running(known, () => known.run(reader, { isTested: this.#isTested }))
        }),
      )
    }
    if (name === '[' || name === 'test') {
      const { guessing } = scope
      reader.run(words, undefined, streams.redirects)
      scope.guessing = guessing
      return testArguments(words.slice(1, name === '[' ? -1 : undefined), this.#code.slice(node.pos, node.end), reader)
    }
    if (streams.input === undefined)
      return this.#start(words, streams, scope.variables.has(INPUT) ? scope.get(INPUT)?.[0] : undefined)
    if (name === 'exec' && words.length === 1) scope.set(INPUT, [streams.input], false)
    // `read` uses up its input, which must not be that of the loop around it.
    return name === 'read'
      ? this.#shadowing([INPUT], () => this.#start(words, streams, streams.input))
      : this.#start(words, streams, streams.input)
  }

  /** Runs a program or a builtin. */
  #start(words: WordList, streams: Streams, input: string | undefined): Endings {
    const reader = this.#reader
    const { stdout, redirects } = streams
    const before = reader.scope.now
    const firstCall = reader.invocations.length
    const firstEffect = reader.effects.length
    const isUsed = stdout ? stdout.path !== '/dev/null' : reader.scope.variables.has(OUTPUT)
    const output = reader.run(words, input, redirects, isUsed)
    if (stdout) sendToFile(reader, firstEffect, stdout.path)
    if (isUsed) this.#print(output, streams)
    return reader.endingsOf(decidingCall(reader.invocations, firstCall), before) ?? reader.flow.end()
  }

  /** Reads a block or a function with its own input and output. */
  #redirected({ input, redirects, stdout }: Streams, step: Step): Endings {
    const reader = this.#reader
    const { scope, flow } = reader
    const from = reader.effects.length
    if (redirects.length > 0) reader.record('', [], undefined, redirects)
    if (input === undefined && !stdout) return step()
    return this.#shadowing([...(input === undefined ? [] : [INPUT]), ...(stdout ? [OUTPUT] : [])], () => {
      if (input !== undefined) scope.set(INPUT, [input], false)
      if (!stdout) return step()
      const path = reader.pathOf(stdout.path)
      if (path === '/dev/null') return (scope.put(OUTPUT, undefined), step())
      this.#capture()
      const endings = step()
      sendToFile(reader, from, path)
      markEmptied(
        reader.effects
          .slice(from)
          .filter((effect) => effect.origin?.program === '' || effect.kind !== 'file' || !effect.redirect),
      )
      return flow.amend(endings, () =>
        scope.eachChoice(() => (reader.write(path, scope.text(OUTPUT), stdout.append), '')),
      )
    })
  }

  #print(text: string, { stdout }: Streams): void {
    if (stdout) this.#reader.write(stdout.path, text, stdout.append)
    else if (text !== '') this.#reader.scope.update(OUTPUT, ([before = '']) => [before + text])
  }
}
