import { joinWithin } from '../limits.ts'
import { hasUnknown, SOME_NAME, UNKNOWN } from '../marks.ts'
import { Options, wordSet } from './options.ts'
import { unescape } from './filters.ts'
import type { Reader } from '../reader.ts'
import type { Behaviour, Programs } from './program.ts'

const NAME_TESTS = '-name -iname'
const PATH_TESTS = '-path -ipath -wholename -iwholename'
/** Any other option is a test that picks some files. */
const PICKS_NONE = `-type -maxdepth -mindepth -depth -xdev -mount -follow -daystart -noleaf -regextype -true -a -and -prune -ls
  -printf -fprint -ignore_readdir_race`
const RUNS = '-exec -execdir -ok -okdir'

/** Paths below `root` as one glob. `name` is a wildcard, or `SOME_NAME` when another kind of test picks them. */
export function below(root: string, name: string): string {
  return `${root}/**/${name}`
}

/** The tests of one `find` expression, as the names that could pass them. */
class Selection {
  readonly #alternatives: string[] = []
  #name: string | undefined
  /** Inside parentheses, `-o` widens a test; outside, it starts afresh. */
  #groups: (string | undefined)[] = []

  get names(): string[] {
    return [...new Set([...this.#alternatives, this.#name ?? '**'])]
  }

  narrow(name: string): void {
    if (name !== SOME_NAME || this.#name === undefined || this.#name === '*' || this.#name === '*.*') this.#name = name
  }

  punctuate(word: string): void {
    if (word === '(') this.#groups.push(this.#name)
    else if (word === ')') this.#groups.pop()
    else {
      if (this.#groups.length > 0 && this.#alternatives.length < 32) this.#alternatives.push(this.#name ?? '**')
      else this.#alternatives.length = 0
      this.#name = this.#groups.at(-1)
    }
  }
}

/** `-delete` and `-exec` become the commands that they amount to. */
const find: Behaviour = ({ args }, reader) => {
  let at = 0
  while (/^-[HLPEXdsx]$|^-O\d$/.test(args[at] ?? '')) at++
  const roots: string[] = []
  while (at < args.length && !/^[-(!]/.test(args[at]!)) roots.push(args[at++]!)
  if (roots.length === 0) roots.push('.')

  const selection = new Selection()
  const valueOf = (test: string): string | undefined => (args.includes(test) ? args[args.indexOf(test) + 1] : undefined)
  const rootsOnly = valueOf('-maxdepth') === '0'
  const topFilesOnly = valueOf('-maxdepth') === '1' && valueOf('-type') === 'f'
  // `-delete` removes a folder only if it is empty.
  const foldersOnly = valueOf('-type') === 'd' && !args.includes('-o')
  const found = (names = selection.names): string[] =>
    rootsOnly
      ? roots
      : roots.flatMap((root) => names.map((name) => below(root, topFilesOnly && name === '**' ? '*' : name)))
  let printed: string[] | undefined
  for (; at < args.length; at++) {
    const word = args[at]!
    if (word === '!' || word === '-not') at = endOfTest(args, at + 1)
    else if (wordSet(NAME_TESTS).has(word)) selection.narrow(args[++at] ?? '*')
    else if (wordSet(PATH_TESTS).has(word)) selection.narrow((args[++at] ?? '*').replace(/^(?:\.|\*)\//, ''))
    else if (word === '-type' && args[at + 1] === 'l') selection.narrow(SOME_NAME)
    else if (wordSet('( ) -o -or').has(word)) selection.punctuate(word)
    else if (word === '-print' || word === '-print0') printed = selection.names
    else if (word === '-delete') reader.report.files('delete', foldersOnly ? [] : found(), { recursive: true })
    else if (wordSet(RUNS).has(word)) {
      const command: string[] = []
      while (++at < args.length && args[at] !== ';' && args[at] !== '+') command.push(args[at]!)
      runForEach(command, '{}', found(), reader)
      selection.narrow(SOME_NAME)
    } else if (/^-[a-z]/.test(word) && !wordSet(PICKS_NONE).has(word)) selection.narrow(SOME_NAME)
  }
  return `${found(printed).join('\n')}\n`
}

/** A negated test leaves nearly everything selected, so it is skipped. */
function endOfTest(args: readonly string[], from: number): number {
  if (args[from] !== '(') return args[from + 1]?.startsWith('-') ? from : from + 1
  const end = args.indexOf(')', from)
  return end < 0 ? args.length : end
}

function runForEach(command: readonly string[], placeholder: string, items: readonly string[], reader: Reader): string {
  const pieces = command.map((word) => word.split(placeholder))
  return items.map((item) => reader.run(pieces.map((word) => joinWithin(word, item)))).join('')
}

const fd: Behaviour = ({ args }, reader) => {
  const runsAt = args.findIndex((arg) => wordSet('-x -X --exec --exec-batch').has(arg))
  const options = new Options(
    runsAt < 0 ? args : args.slice(0, runsAt),
    '-e --extension -t --type -d --max-depth -E --exclude',
  )
  const [pattern = '', ...roots] = options.operands
  const picksAll = /^\.?\*?$/.test(pattern) && !options.has('-e --extension')
  const found = (roots.length > 0 ? roots : ['.']).map((root) => below(root, picksAll ? '*' : SOME_NAME))
  if (runsAt < 0) return `${found.join('\n')}\n`
  const command = args.slice(runsAt + 1)
  return runForEach(command.some((word) => word.includes('{}')) ? command : [...command, '{}'], '{}', found, reader)
}

const XARGS_VALUED = '-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs'

/** `xargs` and GNU `parallel`. */
const xargs: Behaviour = ({ program, args, input }, reader) => {
  const options = new Options(args, XARGS_VALUED, true)
  const listAt = options.operands.indexOf(':::')
  const command = listAt < 0 ? options.operands : options.operands.slice(0, listAt)
  const file = options.value('-a --arg-file')
  const text = file === undefined && input !== undefined ? input : reader.contents(file ?? '/dev/stdin')
  const implied = options.has('-i --replace') || (program === 'parallel' && command.some((word) => word.includes('{}')))
  const placeholder = options.value('-I -J') || (implied ? '{}' : undefined)
  const delimiter = options.has('-0 --null') ? '\0' : options.value('-d --delimiter')
  const items =
    listAt < 0
      ? itemsIn(text, delimiter, placeholder !== undefined || program === 'parallel')
      : options.operands.slice(listAt + 1)
  if (command.length === 0) return `${items.join(' ')}\n`
  if (program === 'parallel' && command[0]!.includes(' ')) {
    return runForEach(['sh', '-c', command.join(' ') + (placeholder ? '' : ' {}')], placeholder ?? '{}', items, reader)
  }
  if (placeholder) return runForEach(command, placeholder, items, reader)
  // Each run of `xargs -n 2 mv` takes its own source and destination.
  const size = Number(options.value('-n --max-args')) || items.length || 1
  const runs = Array.from({ length: Math.ceil(items.length / size) || 1 }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  )
  // Unknown text may be any number of items, after which any of them may share a run.
  if (size > 1 && runs.length > 1 && items.some(hasUnknown)) runs.push([UNKNOWN])
  return runs.map((some) => reader.run([...command, ...some])).join('')
}

function itemsIn(text: string, delimiter: string | undefined, byLine: boolean): string[] {
  if (delimiter !== undefined) {
    // A listing is kept in lines, whatever its program puts between the names.
    const items = text.split(delimiter === '\0' ? /[\n\0]/ : unescape(delimiter))
    return items.at(-1) === '' ? items.slice(0, -1) : items
  }
  const items = text.match(byLine ? /[^\s\0][^\n\0]*/g : /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s\0])+/g) ?? []
  return items.map((item) => item.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, '$1$2$3'))
}

export const FINDERS: Programs = { find: { follows: find }, fd: { follows: fd }, 'xargs parallel': { follows: xargs } }
