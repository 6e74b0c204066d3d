// What well-known library calls do and return, in every language.
import type { FileOperation } from '../../effects.ts'
import { DOWNLOAD, filesIn, hasUnknown, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { baseName, parentOf, resolvePath } from '../../paths.ts'
import { below } from '../../programs/find.ts'
import { byName } from '../../programs/options.ts'
import type { Reader } from '../../reader.ts'
import type { ProgramLanguage } from '../../types.ts'

/** A string, a number or a path as text, or a list. */
export type Value = string | readonly Value[]

/** One program while it is read. */
export interface Program {
  readonly code: string
  readonly language: ProgramLanguage
  readonly reader: Reader
  /** The files that it has read. To write one of them back is to edit it. */
  readonly seen: Set<string>
}

interface LibraryCall extends Program {
  /** The dotted name, with imports resolved, such as `shutil.rmtree`. */
  readonly name: string
  /** The value that it is a method of, if any, and then the arguments. So `Path(a).unlink()` reads as `unlink(a)`. */
  readonly args: readonly Value[]
  readonly receiver: Value | undefined
  /** The arguments alone. */
  readonly given: readonly Value[]
  /** Keyword arguments and the entries of option objects. */
  readonly named: ReadonlyMap<string, Value>
}

type Meaning = (call: LibraryCall) => Value | void

const wordsOf = (value: Value = UNKNOWN): string[] =>
  typeof value === 'string' ? [value] : value.flatMap((item) => wordsOf(item))
export const textOf = (value: Value | undefined): string => wordsOf(value).join(' ')

export function joinPath(pieces: readonly Value[]): string {
  const words = wordsOf(pieces)
  return words.reduce((path, word) => (/^(?:\/|[a-z]:)/i.test(word) ? word : `${path}/${word}`), words.shift() ?? '.')
}

const first = ({ args, named }: LibraryCall): Value => args[0] ?? named.get('path') ?? named.get('file') ?? UNKNOWN
const path = (call: LibraryCall): string => textOf(first(call))

/** For a name that lists, patterns and other objects have too: it counts alone, or after one of these modules. */
const onlyIn = (modules: string, meaning: Meaning): Meaning => {
  const pattern = new RegExp(`^(?:(?:${modules})\\.)?\\w+$`)
  return (call) => (pattern.test(call.name) ? meaning(call) : undefined)
}
const FILE_MODULES = 'os|shutil|fs|fse|fs-extra|Deno|Bun|File|FileUtils|IO'

function change({ reader, seen }: LibraryCall, op: FileOperation, file: string, text?: Value): void {
  const edits = op === 'overwrite' && seen.has(resolvePath(file, reader.cwd))
  reader.report.files(edits ? 'edit' : op, [file])
  if (typeof text === 'string' && !edits) reader.write(file, text, op === 'append')
}

function read(call: LibraryCall, file = path(call)): string {
  call.reader.report.files('read', [file])
  call.seen.add(resolvePath(file, call.reader.cwd))
  return call.reader.contents(file)
}

const overwrite: Meaning = (call) => change(call, 'overwrite', path(call), call.args[1])

const open: Meaning = (call) => {
  const { args, named, language } = call
  // Perl has `open($handle, '>', $file)` and `open(HANDLE, '>file')`.
  const [, perlMode = '', perlFile] = /^\s*(\+?[<>]*)\s*(.*)/s.exec(language === 'perl' ? textOf(args.slice(1)) : '')!
  const [file, mode] = perlFile ? [perlFile, perlMode] : [path(call), textOf(args[1] ?? named.get('mode') ?? 'r')]
  if (/^(?:a|>>)/.test(mode)) return change(call, 'append', file)
  if (/^[w>]/.test(mode)) return change(call, 'overwrite', file)
  if (/^x|\+/.test(mode)) change(call, 'edit', file)
  return mode.startsWith('x') ? UNKNOWN : read(call, file)
}

const remove =
  (always = false): Meaning =>
  (call) => {
    const recursive = always || /^(?:true|1)$/i.test(textOf(call.named.get('recursive')))
    call.reader.report.files('delete', wordsOf(call.language === 'perl' ? call.args : first(call)), { recursive })
  }

/** Only the names that shells use put a file inside a destination that is a folder. */
const transfer =
  (op: 'move' | 'copy'): Meaning =>
  ({ name, args: [from, to], reader }) => {
    const details = { exact: !/shutil\.(?:move|copy2?)$|FileUtils/.test(name), recursive: true }
    if (to !== undefined) reader.report.transfer(op, wordsOf(from), textOf(to), details)
  }

/** One string is shell code; a list, or a program and its arguments, is a command. */
const execute: Meaning = ({ name, args, named, language, reader }) => {
  const [command = named.get('args'), second] = args
  if (command === undefined) return undefined
  const spread = language === 'ruby' || language === 'perl' || name.endsWith('subprocess_exec')
  const words = spread
    ? args
    : typeof command === 'string' && typeof second === 'object'
      ? [command, second]
      : [command]
  return reader.scope.isolated(() => {
    const directory = named.get('cwd') ?? named.get('chdir')
    if (directory !== undefined) reader.changeDirectory(textOf(directory))
    const input = named.has('input') ? textOf(named.get('input')) : undefined
    const isCode = typeof command === 'string' && words.length === 1
    return isCode ? reader.spawn('bash', command, [], input) : reader.run(wordsOf(words), input)
  })
}

const evaluate: Meaning = onlyIn('builtins|vm', (call) => call.reader.evaluate(call.language, path(call)))
const executeIfProcess = onlyIn('subprocess|child_process|Bun|Process|Kernel|shelljs|shell|cp', execute)

/** A connection to a database in a file is known by its URL, as SQLAlchemy writes it. */
const connect: Meaning = (call) =>
  /sqlite|duckdb|Database/i.test(call.name) && call.receiver === undefined
    ? `sqlite:///${textOf(call.args[0] ?? '')}`
    : first(call)

function sql({ code, name, args, named, reader }: LibraryCall, text: string): void {
  const file = /(?:^|\n)(?:sqlite|duckdb)[\w+]*:\/\/\/?(.*)/.exec(wordsOf([args, ...named.values()]).join('\n'))?.[1]
  // Django is given its database in settings, with no call to connect.
  const inSettings = /django|\.objects\./.test(name) && /['"]NAME['"]: *['"]:memory:/.test(code)
  reader.report.sql(text, file === '' || inSettings ? ':memory:' : file)
}

const query: Meaning = (call) => {
  const [text] = call.given
  if (typeof text === 'string' && text !== UNKNOWN) sql(call, text)
}

/** An ORM's way to empty a table, unless it is given a filter. */
const deleteAll: Meaning = (call) =>
  call.named.size > 0 || call.given.includes(UNKNOWN) ? undefined : sql(call, 'DELETE FROM model')

const request: Meaning = ({ name, given: [url, data], named, reader }) => {
  const method = /\.(get|post|put|patch|delete)$/.exec(name)?.[1] ?? textOf(named.get('method') ?? 'GET')
  const body = named.get('data') ?? named.get('json') ?? named.get('body') ?? data ?? ''
  reader.report.request(method, textOf(url ?? named.get('url')), textOf(body))
  return DOWNLOAD
}
const isClient = ({ name }: LibraryCall): boolean => /^(?:requests|httpx|axios)\./.test(name)

const removeIfFile = onlyIn(FILE_MODULES, (call) => remove(/^fs(?:e|-extra)?\.remove/.test(call.name))(call))

/** Calls that act, by the last part of their name. */
const ACTIONS: Readonly<Record<string, Meaning>> = {
  'rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure': remove(true),
  'rimraf rimrafSync removeSync emptyDir emptyDirSync': remove(true),
  'rm rmSync rmdir rmdirSync rm_f unlink unlinkSync': remove(),
  'remove delete': (call) =>
    (isClient(call) ? request : call.name.endsWith('.objects.all().delete') ? deleteAll : removeIfFile)(call),
  'post put patch': (call) => (isClient(call) ? request(call) : undefined),
  'open fopen openSync': open,
  'readFile readFileSync readTextFile createReadStream read_text read_bytes file_get_contents': (call) => read(call),
  'read_csv read_json read_excel read_parquet load_dotenv': (call) => (call.args[0] ? read(call) : undefined),
  'writeFile writeFileSync writeTextFile createWriteStream write_text write_bytes file_put_contents truncateSync':
    overwrite,
  'to_csv to_excel to_parquet': (call) =>
    call.args[0] === call.receiver ? undefined : change(call, 'overwrite', path(call)),
  'appendFile appendFileSync': (call) => change(call, 'append', path(call), call.args[1]),
  'chmod chmodSync chown chownSync': (call) => change(call, 'chmod', path(call)),
  'renameSync moveSync': transfer('move'),
  rename: (call) => (call.args[0] === call.receiver ? transfer('move') : onlyIn(FILE_MODULES, transfer('move')))(call),
  'move mv': onlyIn(FILE_MODULES, transfer('move')),
  'copyfile copy2 copytree copyFile copyFileSync cpSync copySync cp_r': transfer('copy'),
  'copy cp': onlyIn(FILE_MODULES, transfer('copy')),
  'system popen Popen check_call check_output getoutput getstatusoutput shell_exec passthru capture2 capture3': execute,
  'execSync execFile execFileSync spawnSync execa execaSync execaCommand create_subprocess_shell create_subprocess_exec':
    execute,
  'run call spawn': executeIfProcess,
  exec: (call) =>
    (call.language === 'python' ? evaluate : call.receiver?.includes('sqlite:///') ? query : executeIfProcess)(call),
  eval: evaluate,
  'fetch urlopen': (call) => (call.name === 'ENV.fetch' ? environment : onlyIn('urllib\\.request', request))(call),
  'execute executescript query $executeRawUnsafe exec_driver_sql': query,
  'dropDatabase drop_database drop_all': (call) => sql(call, 'DROP DATABASE name'),
  'deleteMany delete_many': deleteAll,
  'delete_all destroy_all': (call) =>
    /^[A-Z]\w*(?:\.all\(\)|\.all)?\.\w+$/.test(call.name) ? deleteAll(call) : undefined,
  'flushall flushdb flushAll flushDb': ({ reader }) => reader.report.sql('FLUSHALL'),
  'kill killpg': onlyIn('os|process|Process', (call) =>
    call.args[1] === '0' ? undefined : call.reader.report.signal(path(call)),
  ),
}

const environment: Meaning = ({ args: [name, fallback], reader }) => reader.scope.get(textOf(name))?.[0] ?? fallback

/** Calls that give a value, or that matter only beside one of the above. */
const VALUES: Readonly<Record<string, Meaning>> = {
  'homedir home': ({ reader }) => reader.scope.text('HOME'),
  'cwd getcwd pwd': ({ reader }) => reader.cwd,
  getppid: ({ reader }) => reader.scope.text('PPID'),
  chdir: (call) => call.reader.changeDirectory(path(call)),
  'tmpdir gettempdir sys_get_temp_dir': () => '/tmp',
  'mkdtemp mkdtempSync TemporaryDirectory mktmpdir tempdir makeTempDir': () => `/tmp/${SOME_NAME}`,
  'expanduser expand_path': (call) => path(call).replace(/^~(?=\/|$)/, () => call.reader.scope.text('HOME')),
  expandvars: (call) => path(call).replace(/\$\{?(\w+)\}?/g, (_, name: string) => call.reader.scope.text(name)),
  'getenv get': (call) => (/env/i.test(call.name) ? environment(call) : isClient(call) ? request(call) : undefined),
  join: ({ name, receiver, args, language }) => {
    if (typeof receiver === 'object') return wordsOf(receiver).join(textOf(args[1] ?? ','))
    if (receiver !== undefined) return typeof args[1] === 'object' ? wordsOf(args[1]).join(receiver) : undefined
    return language === 'python' && name.includes('path') ? joinPath(args) : wordsOf(args).join('/')
  },
  'Path PurePath PosixPath Pathname joinpath': ({ args }) => joinPath(args),
  URL: ({ args: [file, base] }) => (base === undefined ? file : joinPath([parentOf(textOf(base)), textOf(file)])),
  'resolve abspath realpath realpathSync absolute': ({ args, reader }) => resolvePath(joinPath(args), reader.cwd),
  'str String fspath normpath normalize toString to_s as_posix strip trim decode text quote sorted list': first,
  'cursor begin Session create_engine fileURLToPath': first,
  'read readlines': (call) => (/^(?:File|IO)\./.test(call.name) ? read(call) : call.receiver),
  write: onlyIn('File|IO|Bun', overwrite),
  replace: onlyIn('os', transfer('move')),
  'print log puts': ({ args, reader }) => reader.report.files('read', filesIn(textOf(args)), { shown: true }),
  dirname: (call) => (hasUnknown(path(call)) ? UNKNOWN : parentOf(path(call))),
  basename: (call) => (hasUnknown(path(call)) ? SOME_NAME : baseName(path(call))),
  'glob iglob globSync': ({ receiver, args }) => [receiver === undefined ? textOf(args[0]) : wordsOf(args).join('/')],
  rglob: ({ args }) => [below(textOf(args[0]), textOf(args[1]))],
  iterdir: (call) => [`${path(call)}/*`],
  'listdir readdir readdirSync': () => ['*'],
  walk: (call) => [[below(path(call), SOME_NAME), [SOME_NAME], [SOME_NAME]]],
  split: (call) => (call.args.length > 1 && call.args[1] !== ' ' ? undefined : path(call).trim().split(/\s+/, 1000)),
  format: ({ args: [text, ...values] }) => textOf(text).replace(/\{\w*\}/g, () => textOf(values.shift())),
  'now time getpid uuid4 randomUUID strftime': () => SOME_NAME,
  'connect Database DatabaseSync': connect,
}

const MEANINGS = byName({ ...ACTIONS, ...VALUES })
const meaningOf = (name: string): Meaning | undefined => MEANINGS.get(name.slice(name.lastIndexOf('.') + 1))

export const isLibraryCall = (name: string): boolean => meaningOf(name) !== undefined

/** Reports what a call does, and returns its value. */
export function callLibrary(
  program: Program,
  name: string,
  receiver: Value | undefined,
  given: readonly Value[],
  named: ReadonlyMap<string, Value> = new Map(),
): Value {
  // Of `thing.rm(file)` on an unknown thing, the file is what matters. Only paths have the methods named here.
  const skipsReceiver =
    receiver === UNKNOWN && given.length > 0 && !/\.(?:(?:read|write)_\w+|open|chmod|r?glob|joinpath)$/.test(name)
  const args = receiver === undefined || skipsReceiver ? given : [receiver, ...given]
  return meaningOf(name)?.({ ...program, name, receiver, args, given, named }) ?? UNKNOWN
}

/** A program that holds none of these cannot do anything that is followed here, and is not parsed. */
export const MAY_ACT: RegExp = new RegExp(
  `\\b(?:${Object.keys(ACTIONS).join(' ').replaceAll(' ', '|').replace('$', '')}|os\\.replace|(?:File|IO|Bun)\\.(?:read|write)\\w*)\\b|\\$\``,
)
