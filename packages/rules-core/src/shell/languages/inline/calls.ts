// What well-known library calls do and return, in every language.
import type { FileOperation } from '../../effects.ts'
import { DOWNLOAD, filesIn, hasUnknown, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { baseName, parentOf } from '../../paths.ts'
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
  /** The files that cannot be there in the branch that is being read, as after `if not exists(file)`. */
  readonly missing: Set<string>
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

export const TEMPORARY: string = `/tmp/${SOME_NAME}`

type Meaning = (call: LibraryCall) => Value | void

/** A folder that `os.walk` gives. As the start of a longer path, it may be the top of the walk too. */
const WALKED = `/**/${SOME_NAME}/`

const wordsOf = (value: Value = UNKNOWN): string[] =>
  typeof value === 'string' ? [value.replace(WALKED, '/**/')] : value.flatMap((item) => wordsOf(item))
export const textOf = (value: Value | undefined): string => wordsOf(value).join(' ')

export function joinPath(pieces: readonly Value[]): string {
  const words = wordsOf(pieces)
  return words.reduce((path, word) => (/^(?:\/|[a-z]:)/i.test(word) ? word : `${path}/${word}`), words.shift() ?? '.')
}

const first = ({ args, named }: LibraryCall): Value => args[0] ?? named.get('path') ?? named.get('file') ?? UNKNOWN
const path = (call: LibraryCall): string => textOf(first(call))

function change({ reader, seen, missing }: LibraryCall, op: FileOperation, file: string, text?: Value): void {
  const replaces = op === 'overwrite'
  if (replaces && seen.has(reader.pathOf(file))) return reader.report.files('edit', [file], { thins: true })
  reader.report.files(replaces && missing.has(reader.pathOf(file)) ? 'append' : op, [file])
  if (typeof text === 'string') reader.write(file, text, op === 'append')
}

function read(call: LibraryCall, file = path(call)): string {
  call.reader.report.files('read', [file])
  call.seen.add(call.reader.pathOf(file))
  return call.reader.contents(file)
}

/** Node's flags `a` and `wx` leave what is there. */
const overwrite: Meaning = (call) =>
  change(call, /^a|^wx/.test(textOf(call.named.get('flag'))) ? 'append' : 'overwrite', path(call), call.args[1])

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

function remove(call: LibraryCall, recursive = /^(?:true|1)$/i.test(textOf(call.named.get('recursive')))): void {
  call.reader.report.files('delete', wordsOf(call.language === 'perl' ? call.args : first(call)), { recursive })
}

/** Only the names that shells use put a file inside a destination that is a folder. */
function transfer(op: 'move' | 'copy', { name, args: [from, to, mode], code, missing, reader }: LibraryCall): void {
  if (to === undefined) return
  reader.report.transfer(op, wordsOf(from), textOf(to), {
    exact: !/shutil\.(?:move|copy2?)$|FileUtils/.test(name),
    recursive: true,
    keeps: missing.has(reader.pathOf(textOf(to))) || (mode !== undefined && code.includes('COPYFILE_EXCL')),
  })
}

/** One string is shell code; a list, or a program and its arguments, is a command. */
const execute: Meaning = ({ name, args, named, language, reader }) => {
  const [command = named.get('args'), second] = args
  if (command === undefined) return undefined
  const isSpread = language === 'ruby' || language === 'perl' || name.endsWith('subprocess_exec')
  const words = isSpread ? args : [command, ...(typeof second === 'object' ? second : [])]
  return reader.scope.isolated(() => {
    const directory = named.get('cwd') ?? named.get('chdir')
    if (directory !== undefined) reader.changeDirectory(textOf(directory))
    const input = named.has('input') ? textOf(named.get('input')) : undefined
    const isCode = typeof command === 'string' && words.length === 1
    return isCode ? reader.spawn('bash', command, [], input) : reader.run(wordsOf(words), input)
  })
}

function sql({ code, name, args, named, reader }: LibraryCall, text: string): void {
  const file = /(?:^|\n)(?:sqlite|duckdb)[\w+]*:\/\/\/?(.*)/.exec(wordsOf([args, ...named.values()]).join('\n'))?.[1]
  // Django is given its database in settings, with no call to connect.
  const inSettings = /django|\.objects\./.test(name) && /['"]NAME['"]: *['"]:memory:/.test(code)
  reader.report.sql(text, file === '' || inSettings ? ':memory:' : file)
}

const query: Meaning = (call) => (typeof call.given[0] === 'string' ? sql(call, call.given[0]) : undefined)

/** An ORM's way to empty a table, unless it is given a filter. */
const deleteAll: Meaning = (call) =>
  call.named.size > 0 || call.given.includes(UNKNOWN) ? undefined : sql(call, 'DELETE FROM model')

const request: Meaning = ({ name, given: [url, data], named, reader }) => {
  const method = /\.(get|post|put|patch|delete)$/.exec(name)?.[1] ?? textOf(named.get('method') ?? 'GET')
  const body = named.get('data') ?? named.get('json') ?? named.get('body') ?? data ?? ''
  reader.report.request(method, textOf(url ?? named.get('url')), textOf(body))
  return DOWNLOAD
}

/**
 * Calls that act, by the last part of their name. A name that lists, patterns and other objects have too is given with
 * its module, or after a bare dot if it counts alone.
 */
const ACTIONS: Readonly<Record<string, Meaning>> = {
  'rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure': (call) => remove(call, true),
  'rimraf rimrafSync removeSync emptyDir emptyDirSync fs.remove fs-extra.remove': (call) => remove(call, true),
  'rm rmSync rmdir rmdirSync rm_f unlink unlinkSync .remove os.remove Deno.remove File.delete': (call) => remove(call),
  'open fopen openSync': open,
  'readFile readFileSync readTextFile createReadStream read_text read_bytes file_get_contents': (call) => read(call),
  'read_csv read_json read_excel read_parquet': (call) => read(call),
  'writeFile writeFileSync writeTextFile createWriteStream truncateSync': overwrite,
  'write_text write_bytes file_put_contents': overwrite,
  'to_csv to_excel to_parquet': (call) =>
    call.given[0] ? change(call, 'overwrite', textOf(call.given[0])) : undefined,
  'appendFile appendFileSync': (call) => change(call, 'append', path(call), call.args[1]),
  'chmod chmodSync chown chownSync': (call) => change(call, 'chmod', path(call)),
  'renameSync moveSync .rename os.rename fs.rename File.rename shutil.move FileUtils.mv': (call) =>
    transfer('move', call),
  rename: (call) => (call.args[0] === call.receiver ? transfer('move', call) : undefined),
  'copyfile copy2 copytree shutil.copy FileUtils.cp cp_r': (call) => transfer('copy', call),
  'copyFile copyFileSync cpSync copySync fs.cp fs-extra.copy': (call) => transfer('copy', call),
  'system popen Popen check_call check_output getoutput getstatusoutput shell_exec passthru capture2 capture3': execute,
  'execSync execFile execFileSync spawnSync execa execaSync execaCommand shelljs.exec shell.exec Bun.spawn': execute,
  '.run .call .spawn subprocess.run subprocess.call child_process.exec child_process.spawn cp.exec cp.spawn': execute,
  'create_subprocess_shell create_subprocess_exec Process.spawn Kernel.exec': execute,
  '.exec .eval': (call) =>
    call.language === 'python' || call.name === 'eval'
      ? call.reader.evaluate(call.language, path(call))
      : execute(call),
  '.fetch urlopen requests.delete requests.post requests.put httpx.delete httpx.post axios.delete axios.post': request,
  'execute executescript query $executeRawUnsafe exec_driver_sql': query,
  exec: (call) => (call.receiver?.includes('sqlite:///') ? query(call) : undefined),
  'dropDatabase drop_database drop_all': (call) => sql(call, 'DROP DATABASE name'),
  'deleteMany delete_many': deleteAll,
  'delete delete_all destroy_all': (call) =>
    /^[A-Z]\w*(?:\.all(?:\(\))?)?\.\w+_all$|\.objects\.all\(\)\.delete$/.test(call.name) ? deleteAll(call) : undefined,
  'flushall flushdb flushAll flushDb': ({ reader }) => reader.report.sql('FLUSHALL'),
  'os.kill killpg process.kill Process.kill': (call) =>
    call.args[1] === '0' ? undefined : call.reader.report.signal(path(call)),
}

/** Calls that give a value, and those whose last name is too common to make a program worth parsing. */
const VALUES: Readonly<Record<string, Meaning>> = {
  'homedir home': ({ reader }) => reader.scope.text('HOME'),
  'cwd getcwd pwd': ({ reader }) => reader.cwd,
  getppid: ({ reader }) => reader.scope.text('PPID'),
  chdir: (call) => call.reader.changeDirectory(path(call)),
  'tmpdir gettempdir sys_get_temp_dir': () => '/tmp',
  'mkdtemp mkdtempSync TemporaryDirectory NamedTemporaryFile mktmpdir tempdir makeTempDir': () => TEMPORARY,
  'expanduser expand_path': (call) => path(call).replace(/^~(?=\/|$)/, () => call.reader.scope.text('HOME')),
  expandvars: (call) => path(call).replace(/\$\{?(\w+)\}?/g, (_, name: string) => call.reader.scope.text(name)),
  'getenv environ.get env.get ENV.fetch': (call) => call.reader.scope.get(path(call))?.[0] ?? call.args[1],
  'requests.get httpx.get axios.get': request,
  join: ({ name, receiver, args, language }) => {
    if (typeof receiver === 'object') return wordsOf(receiver).join(textOf(args[1] ?? ','))
    if (receiver !== undefined) return typeof args[1] === 'object' ? wordsOf(args[1]).join(receiver) : undefined
    return language === 'python' && name.includes('path') ? joinPath(args) : wordsOf(args).join('/')
  },
  'Path PurePath PosixPath Pathname.new joinpath': ({ args }) => joinPath(args),
  URL: ({ args: [file, base] }) => (base === undefined ? file : joinPath([parentOf(textOf(base)), textOf(file)])),
  'resolve abspath realpath realpathSync absolute': ({ args, reader }) => reader.pathOf(joinPath(args)),
  'str String fspath normpath normalize toString to_s as_posix strip trim decode text quote sorted list': first,
  'read readlines connect cursor begin Session create_engine fileURLToPath': first,
  // A connection to a database in a file is known by its URL, as SQLAlchemy writes it.
  'sqlite3.connect aiosqlite.connect duckdb.connect Database DatabaseSync': ({ given }) =>
    `sqlite:///${textOf(given[0] ?? '')}`,
  'File.read File.readlines IO.read': (call) => read(call),
  'File.write IO.write Bun.write': overwrite,
  'fileinput.input FileInput': (call) =>
    call.reader.report.files(
      call.named.has('inplace') ? 'edit' : 'read',
      wordsOf(call.named.get('files') ?? first(call)),
      { thins: true },
    ),
  'os.replace': (call) => transfer('move', call),
  'print log puts': ({ args, reader }) => reader.report.files('read', filesIn(textOf(args)), { shown: true }),
  dirname: (call) => (hasUnknown(path(call)) ? UNKNOWN : parentOf(path(call))),
  basename: (call) => (hasUnknown(path(call)) ? SOME_NAME : baseName(path(call))),
  'glob iglob globSync': ({ receiver, args }) => [receiver === undefined ? textOf(args[0]) : wordsOf(args).join('/')],
  rglob: ({ args }) => [below(textOf(args[0]), textOf(args[1]))],
  iterdir: (call) => [`${path(call)}/*`],
  'listdir readdir readdirSync': () => ['*'],
  walk: (call) => [[below(path(call), SOME_NAME), [SOME_NAME], [SOME_NAME]]],
  range: () => [SOME_NAME],
  split: (call) => (call.args.length > 1 && call.args[1] !== ' ' ? undefined : path(call).trim().split(/\s+/, 1000)),
  format: ({ args: [text, ...values] }) => textOf(text).replace(/\{\w*\}/g, () => textOf(values.shift())),
  'now time getpid uuid4 randomUUID strftime': () => SOME_NAME,
}

const MEANINGS = byName({ ...ACTIONS, ...VALUES })
export function meaningOf(name: string): Meaning | undefined {
  const [last, module = ''] = name.split('.').reverse()
  return (name.startsWith('.') && !module ? undefined : MEANINGS.get(`${module}.${last}`)) ?? MEANINGS.get(last!)
}

/** Reports what a call does, and returns its value. */
export function callLibrary(
  program: Program,
  name: string,
  receiver: Value | undefined,
  given: readonly Value[],
  named: ReadonlyMap<string, Value> = new Map(),
): Value {
  const meaning = meaningOf(name)
  if (!meaning) return UNKNOWN
  // Of `thing.rm(file)` on an unknown thing, the file is what matters. Only paths have the methods named here.
  const skipsReceiver =
    receiver === UNKNOWN && given.length > 0 && !/\.(?:(?:read|write)_\w+|open|chmod|r?glob|joinpath)$/.test(name)
  const args = receiver === undefined || skipsReceiver ? given : [receiver, ...given]
  return meaning({ ...program, name, receiver, args, given, named }) ?? UNKNOWN
}

const ACTING_WORDS = Object.keys(ACTIONS)
  .join(' ')
  .replace(/\S*[.$]/g, '')
  .replaceAll(' ', '|')

/** A program that holds none of these cannot do anything that is followed here, and is not parsed. */
export const MAY_ACT: RegExp = new RegExp(
  `\\b(?:${ACTING_WORDS}|fileinput|os\\.replace|(?:File|IO|Bun)\\.(?:read|write)\\w*)\\b|\\$\``,
)
