import type { Endings, Step } from '../../flow.ts'
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { below } from '../../programs/find.ts'
import type { Evaluator, Reader } from '../../reader.ts'
import type { State } from '../../scope.ts'
import type { Redirect } from '../../types.ts'

const TOKEN = /&&?|\|\|?|[()]|\d?>>?(?:&\d)?|<|(?:"[^"]*"?|\^.?|[^\s"^&|()<>])+/g
const COMMENT = /^[\s@]*(?:rem\b|:)/i
const SAME_COMMAND = new Map(Object.entries({ rmdir: 'rd', erase: 'del', chdir: 'cd', mkdir: 'md' }))

/** Reads `cmd.exe` text. Labels are not followed, so every line is taken to run. */
export const evaluateCmd: Evaluator = (code, reader) => {
  const lines = code.replace(/\^\r?\n/g, '').split('\n')
  const tokens = lines.flatMap((line) =>
    COMMENT.test(line) ? [] : [...(line.replace(/\bcd(?=\.\.|\\)/gi, 'cd ').match(TOKEN) ?? []), '\n'],
  )
  const script = new Script(tokens, reader)
  reader.flow.resume(script.lines()())
  return script.output
}

/** The text that `cmd /c` runs. Its caller quotes each word with a space, and cmd drops the first and the last quote. */
export function commandLineOf(words: readonly string[]): string {
  const line = words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ')
  const startsWithProgram = /^"(?:[a-z]:|%\w+%|\.{1,2})?[\\/][^"&<>()@^|]*"[^"]*$/i.test(line)
  return line.startsWith('"') && !startsWithProgram ? line.slice(1).replace(/"([^"]*)$/, '$1') : line
}

/** Turns tokens into steps that can be read any number of times. */
class Script {
  output = ''
  readonly #tokens: readonly string[]
  readonly #reader: Reader
  #at = 0
  #groups = 0

  constructor(tokens: readonly string[], reader: Reader) {
    this.#tokens = tokens
    this.#reader = reader
  }

  lines(): Step {
    const steps: Step[] = []
    while (this.#next !== undefined && !this.#closesGroup) if (!this.#take('\n')) steps.push(this.#line())
    return () => this.#reader.flow.sequence(steps, (step) => step())
  }

  get #next(): string | undefined {
    return this.#tokens[this.#at]?.toLowerCase().replace(/^@/, '')
  }

  get #closesGroup(): boolean {
    return this.#groups > 0 && this.#next === ')'
  }

  #take(token: string): boolean {
    return this.#next === token && ++this.#at > 0
  }

  #line(): Step {
    this.#reader.budget.descend()
    const chains: Step[] = []
    do {
      const [steps, operators] = [[this.#command()], [] as string[]]
      while (this.#next === '&&' || this.#next === '||') {
        operators.push(this.#tokens[this.#at++]!)
        steps.push(this.#command())
      }
      chains.push(() => this.#reader.flow.chain(operators, (at) => steps[at]!()))
    } while (this.#take('&') || this.#take('|'))
    this.#reader.budget.ascend()
    return () => this.#reader.flow.sequence(chains, (chain) => chain())
  }

  #command(): Step {
    const reader = this.#reader
    if (this.#take('if')) return this.#if()
    if (this.#take('for')) return this.#for()
    if (this.#take('(')) {
      this.#groups++
      const group = this.lines()
      this.#groups--
      this.#take(')')
      return group
    }
    this.#take('call')
    if (this.#take('start')) while (/^["/]/.test(this.#next ?? '')) this.#at++
    const stages: string[][] = [[]]
    // Parentheses that open among the arguments are text, and the program may read them as code.
    for (
      let open = 0;
      !/^(?:[&\n]|\|\||$)/.test(this.#tokens[this.#at] ?? '') && (open > 0 || !this.#closesGroup);
      this.#at++
    ) {
      const token = this.#tokens[this.#at]!
      if (token === '|' && /^[(]|^for$|^if$/i.test(this.#tokens[this.#at + 1] ?? '')) break
      if (token === '|') stages.push([])
      else if (token !== ')' || open > 0) stages.at(-1)!.push(token)
      open = token === '(' ? open + 1 : token === ')' ? Math.max(open - 1, 0) : open
    }
    return () =>
      reader.flow.each(() => {
        const before = reader.scope.now
        const output = stages.reduce<string | undefined>(
          (input, tokens) => runProgram(tokens, input, reader),
          undefined,
        )
        this.output += output ?? ''
        return endingsOf(stages[0]![0] ?? '', before, reader)
      })
  }

  /** The rest of the line belongs to the `if`. Only whether a folder exists is kept from its test. */
  #if(): Step {
    const reader = this.#reader
    const { flow } = reader
    this.#take('/i')
    const isNegated = this.#take('not')
    const [kind = '', operand = ''] = [this.#next, this.#tokens[this.#at + 1]]
    this.#at += /^(?:exist|defined|errorlevel)$/.test(kind) ? 2 : /.==./.test(kind) ? 1 : 3
    const then = this.#line()
    const otherwise = this.#take('else') ? this.#line() : undefined
    const test = (): Endings => {
      const failed = flow.end(isNegated)
      if (kind === 'exist') reader.disk.setFolder(expand(operand, reader), 'there')
      return [...flow.end(!isNegated), ...failed]
    }
    return () => flow.branch(flow.each(test), then, otherwise)
  }

  #for(): Step {
    const reader = this.#reader
    const head: string[] = []
    while (this.#next !== undefined && this.#next !== '\n' && !this.#take('do')) head.push(this.#tokens[this.#at++]!)
    const body = this.#line()
    const lower = head.map((token) => token.toLowerCase())
    const inAt = lower.indexOf('in')
    const loop = (): Endings => {
      const root = lower.includes('/r') && !/^[/%]/.test(head[inAt - 2] ?? '/') ? expand(head[inAt - 2]!, reader) : '.'
      const items = lower.includes('/f')
        ? [UNKNOWN]
        : head.slice(inAt + 2, -1).flatMap((item) => expand(item, reader).split(','))
      return reader.flow.forEach(head, items.filter(Boolean), (item) => {
        reader.scope.set(`%${head[inAt - 1]?.at(-1)}`, [
          lower.includes('/r') ? below(root, item === '.' ? SOME_NAME : item) : item,
        ])
        return body()
      })
    }
    return () => reader.flow.each(loop)
  }
}

function endingsOf(word: string, before: State, reader: Reader): Endings {
  const name = word.toLowerCase().replace(/^@/, '')
  if (/^(?:cd|chdir|pushd)\b/.test(name)) return reader.afterChangingDirectory(before)
  // `exit` and `goto` lead away from here, but a label may lead to the lines below.
  if (name === 'exit' || name === 'goto') return reader.flow.usually(true).slice(1)
  return /^(?:md|mkdir|set|echo)$/.test(name) ? reader.flow.usually(true) : reader.flow.end()
}

function expand(token: string, reader: Reader): string {
  const { scope } = reader
  const text = token.replace(
    /%~dp0|%%?~?[a-z]\b(?![%\w])|%~?\d|%([\w()]+)%|!(\w+)!/gi,
    (written, plain?: string, delayed?: string) => {
      const name = (plain ?? delayed)?.toUpperCase()
      if (name !== undefined) return reader.budget.spendOn(scope.text(name === 'CD' ? 'PWD' : name))
      if (written.toLowerCase() === '%~dp0') return `${scope.text('0')}/../`
      const last = written.at(-1)!
      return /\d/.test(last) ? (scope.get('@')?.[Number(last) - 1] ?? '') : scope.text(`%${last}`)
    },
  )
  return text.replace(/\^(.)|"/g, '$1')
}

function runProgram(tokens: readonly string[], input: string | undefined, reader: Reader): string {
  const words: string[] = []
  const redirects: Redirect[] = []
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at]!
    if (token === '<') input = reader.contents(expand(tokens[++at] ?? '', reader))
    else if (/^\d?>>?$/.test(token))
      redirects.push({ path: expand(tokens[++at] ?? '', reader), append: token.endsWith('>>') })
    else if (!/^\d?>/.test(token)) {
      // `rd/s/q` needs no spaces, and Git Bash users double the slash.
      const switches = /^(?:@?[a-z]+|\/)?(?:\/[a-z](?::\w+)?)+$/i.test(token) && (at === 0 || token.startsWith('/'))
      for (const word of switches ? token.replace('//', '/').split(/(?=\/)/) : [expand(token, reader)]) words.push(word)
    }
  }
  const [first, ...args] = words
  if (first === undefined) return ''
  const written = first.replace(/^@/, '')
  const name = SAME_COMMAND.get(written.toLowerCase()) ?? written
  const operand = args.filter((arg) => !/^\/[a-z]$/i.test(arg)).join(' ')
  switch (name.toLowerCase()) {
    case 'cd':
      // Without `/d`, a `cd` to another drive succeeds and leaves this shell where it was.
      if (
        args.some((arg) => /^\/d$/i.test(arg)) ||
        reader.pathOf(operand)[0] === reader.cwd[0] ||
        !/^[a-z]:/i.test(operand)
      )
        reader.changeDirectory(operand)
      return ''
    case 'pushd':
      reader.pushDirectory(operand)
      return ''
    case 'popd':
      reader.popDirectory()
      return ''
    case 'set': {
      const [, variable, value] = /^([^=]+)=(.*)$/s.exec(operand) ?? []
      if (variable) reader.scope.set(variable.toUpperCase(), [args[0]?.startsWith('/') ? UNKNOWN : value!], true)
      return ''
    }
    default:
      if (name.toLowerCase() === 'md') for (const folder of args) reader.disk.setFolder(folder, 'there')
      if (/^[a-z]:$/i.test(name)) reader.changeDirectory(`${name}/`)
      return reader.run(
        [name, ...args],
        input,
        redirects.filter(({ path }) => path.toLowerCase() !== 'nul'),
      )
  }
}
