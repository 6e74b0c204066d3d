// What common programs print, as far as it decides a later command's target or code.
import { SUBSTITUTION } from '../flow.ts'
import { edited, FILTERS, someLines, unescape } from './filters.ts'
import { below } from './find.ts'
import { DOWNLOAD, isExact, isLiteral, PROCESSES, SOME_NAME, UNKNOWN } from '../marks.ts'
import { Options } from './options.ts'
import { baseName, parentOf, resolvePath } from '../paths.ts'
import type { Behaviour, Reader } from '../reader.ts'
import type { Invocation } from '../types.ts'
import { hasWildcard } from '../wildcard.ts'

export function asLines(items: readonly string[]): string {
  return items.length === 0 ? '' : `${items.join('\n')}\n`
}

export function printf([format = '', ...values]: readonly string[], reader: Reader): string {
  const template = unescape(format)
  let output = ''
  let used = 0
  do {
    const before = used
    output += reader.spendOn(
      template.replace(/%[-+ #\d.]{0,12}[a-z%]/gi, (slot) => (slot === '%%' ? '%' : (values[used++] ?? ''))),
    )
    if (used === before) break
  } while (used < values.length)
  return output
}

const echo: Behaviour = ({ args }) => {
  if (!/^-[neE]+$/.test(args[0] ?? '')) return `${args.join(' ')}\n`
  const text = args.slice(1).join(' ')
  return (args[0]!.includes('e') ? unescape(text) : text) + (args[0]!.includes('n') ? '' : '\n')
}

const cat: Behaviour = ({ args, input = UNKNOWN }, reader) => {
  const { operands } = new Options(args)
  return operands.length === 0 ? input : operands.map((file) => (file === '-' ? input : reader.contents(file))).join('')
}

const tee: Behaviour = ({ args, input = UNKNOWN }, reader) => {
  const options = new Options(args)
  for (const file of options.operands) reader.write(file, input, options.has('-a --append'))
  return input
}

const copy: Behaviour = ({ args }, reader) => {
  const [from, to, more] = new Options(args).operands
  const text = from === undefined ? undefined : reader.disk.written(reader.pathOf(from))
  if (text !== undefined && to !== undefined && more === undefined) reader.write(to, text)
  return ''
}

const grep: Behaviour = ({ program, args, input }, reader) => {
  const options = new Options(args, '-e -m -A -B -C -g -t --include --exclude --exclude-dir')
  const [pattern = '', ...roots] = [...options.values('-e').slice(0, 1), ...options.operands]
  if (options.has('-l -L --files-with-matches') || (program === 'rg' && options.has('--files'))) {
    return asLines((roots.length > 0 ? roots : ['.']).map((root) => below(root, SOME_NAME)))
  }
  if (input === undefined || roots.length > 0) return UNKNOWN
  if (options.has('-c --count')) return `${SOME_NAME}\n`
  if (options.has('-v')) return isExact(input) ? someLines(input, reader) : input
  if (!input.startsWith(PROCESSES))
    return options.has('-o --only-matching -n') ? edited(input, false) : someLines(input, reader)
  return processes(`${input.slice(1, 200).trim()} ${pattern.replace(/\[(.)\]/, '$1')}`.trim())
}

const ls: Behaviour = ({ args }) => {
  const options = new Options(args)
  const listed = options.operands.length > 0 ? options.operands : ['.']
  const entry = (word: string): string => {
    if (options.has('-d') || hasWildcard(word)) return word
    return word === '.' ? '*' : SOME_NAME
  }
  return asLines(listed.map(entry))
}

const mktemp: Behaviour = ({ args }, reader) => {
  const options = new Options(args, '-p --suffix')
  const template = options.operands[0]?.replace(/X{3,}/, SOME_NAME)
  const folder = options.value('-p --tmpdir') || (template === undefined || options.has('-t --tmpdir') ? '/tmp' : '.')
  const path = resolvePath(
    template ?? `tmp.${SOME_NAME}${reader.flow.loopDepth > 0 ? '' : reader.invocations.length}`,
    reader.pathOf(folder),
  )
  if (reader.scope.get(SUBSTITUTION)?.[0] === 'unchecked') reader.disk.setFolder(path, 'unchecked')
  return asLines([path])
}

const base64: Behaviour = ({ args, input = UNKNOWN }) => {
  if (!isLiteral(input)) return input
  return new Options(args).has('-d -D --decode') ? Buffer.from(input, 'base64').toString() : UNKNOWN
}

const CURL_VALUED =
  '-o --output -H --header -d --data -X --request -u --user -A -m --max-time -w -F -T -b -c -e -x --retry'

/** The files that a `curl` or `wget` call saves. */
export function downloadedFiles({ program, args }: Invocation): string[] {
  const curl = program === 'curl'
  const options = new Options(args, curl ? CURL_VALUED : '-O --output-document -P -o -T -t --header')
  const named = options.values(curl ? '-o --output' : '-O --output-document')
  if (named.length > 0 || (curl && !options.has('-O --remote-name'))) return named.filter((file) => file !== '-')
  return options.operands.map((url) => `${options.value('-P') ?? '.'}/${baseName(url.split('?')[0]!)}`)
}

const download: Behaviour = (call, reader) => {
  for (const file of downloadedFiles(call)) reader.write(file, DOWNLOAD)
  return DOWNLOAD
}

/** One word for the ids of the processes called `name`; an empty name is every process. */
export function processes(name: string): string {
  return `${PROCESSES}${name.replace(/\s/g, '_')}\n`
}

/** A clone from another machine often fails, so its folder is not counted on. */
function folderMadeBy([subcommand, ...args]: readonly string[]): string | undefined {
  if (subcommand !== 'init' && subcommand !== 'worktree' && subcommand !== 'clone') return undefined
  const [first, second] = new Options(args, '-b -B --branch --depth').operands
  if (subcommand === 'init') return first
  return (subcommand === 'worktree' ? first === 'add' : !first?.includes(':')) ? second : undefined
}

/** What `git` prints, where it is a path or a name. */
export function gitOutput({ args: all, cwd, machine }: Invocation, reader: Reader): string | undefined {
  const [folder, args] = all[0] === '-C' ? [resolvePath(all[1] ?? '.', cwd), all.slice(2)] : [cwd, all]
  const [subcommand] = args
  const made = folderMadeBy(args)
  if (made !== undefined) reader.disk.setFolder(resolvePath(made, folder), 'there')
  if (subcommand === 'ls-files') return args.length === 1 || args.join(' ') === 'ls-files -z' ? '*\n' : `${SOME_NAME}\n`
  if (subcommand === 'diff' && args.includes('--name-only')) return `${SOME_NAME}\n`
  if (subcommand === 'branch' || subcommand === 'describe') return `${SOME_NAME}\n`
  if (subcommand !== 'rev-parse') return undefined
  const { workspace } = reader.start
  const root = !machine && `${folder}/`.startsWith(`${workspace}/`) ? workspace : folder
  if (args.includes('--show-toplevel')) return `${root}\n`
  return args.some((arg) => /^--(?:absolute-)?git-(?:common-)?dir$/.test(arg)) ? `${root}/.git\n` : `${SOME_NAME}\n`
}

/** `docker ps -q` lists every container, unless it is filtered. */
export function dockerOutput({ args }: Invocation): string | undefined {
  if (args[0] !== 'ps' && args[1] !== 'ls') return undefined
  return new Options(args).has('-f --filter -l -n') ? `${SOME_NAME}\n` : processes('')
}

const eachOperand =
  (print: (word: string, cwd: string) => string): Behaviour =>
  ({ args, cwd }) =>
    asLines(new Options(args).operands.map((word) => print(word, cwd)))

export const OUTPUTS: Readonly<Record<string, Behaviour>> = {
  echo,
  cat,
  tee,
  'cp mv': copy,
  'grep egrep rg': grep,
  ls,
  mktemp,
  base64,
  'curl wget': download,
  'redis-cli': ({ args }) => (args.at(-1) === '*' || args.at(-1) === '--scan' ? '*\n' : UNKNOWN),
  'http https xh fetch': () => DOWNLOAD,
  ...FILTERS,
  pwd: ({ cwd }) => `${cwd}\n`,
  whoami: (_, reader) => `${reader.scope.text('USER')}\n`,
  dirname: eachOperand((word) => (isLiteral(word.charAt(0)) || word.includes('/') ? parentOf(word) : word)),
  basename: ({ args: [path = '', suffix] }) =>
    `${isLiteral(path) && !hasWildcard(path) ? baseName(suffix && path.endsWith(suffix) ? path.slice(0, -suffix.length) : path) : SOME_NAME}\n`,
  'realpath readlink': eachOperand(resolvePath),
  'which cygpath wslpath': eachOperand((word) => word),
  'date seq uuidgen hostname uname id nproc wc lsof': () => `${SOME_NAME}\n`,
  'pgrep pidof': ({ args }) => {
    const options = new Options(args, '-u -U -P -g -d')
    return options.has('-P -g') ? `${SOME_NAME}\n` : processes(options.operands[0] ?? '')
  },
  ps: ({ args }) => {
    const options = new Options(args, '-C -o -p -u --ppid')
    return options.has('-p --pid --ppid -s -g') ? `${SOME_NAME}\n` : processes(options.value('-C') ?? '')
  },
  mkdir: ({ args }, { disk }) => {
    for (const word of new Options(args, '-m --mode').operands) disk.setFolder(word, 'there')
    return ''
  },
  'true false : test [ touch sleep': () => '',
}
