// What well-known library calls do, as the commands that they amount to, and what they return.
import { below } from '../../programs/find.ts'
import { DOWNLOAD, hasUnknown, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { byName, wordSet } from '../../programs/options.ts'
import { baseName, parentOf, resolvePath } from '../../paths.ts'
import type { Reader } from '../../reader.ts'
import type { ProgramLanguage } from '../../types.ts'

/** A string, or a list of them. */
export type Value = string | readonly string[]

interface Call {
  /** The dotted name as written, with imports resolved, such as `shutil.rmtree`. */
  readonly name: string
  /** The value that it is a method of, where the program gave it one. */
  readonly receiver: Value | undefined
  readonly args: readonly Value[]
  /** Keyword arguments and the entries of option objects. */
  readonly named: ReadonlyMap<string, Value>
  readonly language: ProgramLanguage
  readonly reader: Reader
}

type Effect = (call: Call) => Value | undefined

export function textOf(value: Value | undefined): string {
  return typeof value === 'object' ? value.join(' ') : (value ?? UNKNOWN)
}

export function joinPath(pieces: readonly string[]): string {
  return pieces.reduce((path, piece) => (/^(?:\/|[a-z]:)/i.test(piece) ? piece : `${path}/${piece}`), pieces[0] ?? '.')
}

const subject = ({ receiver, args, named }: Call): Value => args[0] ?? receiver ?? named.get('path') ?? UNKNOWN
const path = (call: Call): string => textOf(subject(call))
const pathOrReceiver = (call: Call): Value => (call.language === 'python' && call.receiver) || subject(call)

const command =
  (words: readonly string[], target: (call: Call) => Value = subject): Effect =>
  (call) =>
    call.reader.run([...words, '--', ...[target(call)].flat()])

const remove: Effect = (call) => {
  const recursive =
    /^(?:true|1)$/i.test(textOf(call.named.get('recursive') ?? '')) || /^(?:fs|fse|fs-extra)\.remove/.test(call.name)
  if (call.name.endsWith('.objects.all().delete')) return wipes('DELETE FROM model')(call)
  // Lists and DOM nodes have a `remove` too.
  if (/\.(?:remove|delete)$/.test(call.name) && !/^(?:os|fs|fse|fs-extra|Deno|File|FileUtils)\./.test(call.name))
    return undefined
  return command(recursive ? ['rm', '-r'] : ['rm'], pathOrReceiver)(call)
}

/** One string is shell code; a list, or a program and a list, is a command. */
const execute: Effect = ({ name, args, named, language, reader }) => {
  const method = name.slice(name.lastIndexOf('.') + 1)
  const ambiguous = wordSet('run call exec spawn').has(method)
  if (language === 'python' && name === 'exec') return reader.spawn('python', textOf(args[0]))
  if (ambiguous && name !== method && !/^(?:subprocess|child_process|Bun|Process|Kernel|shelljs|shell|cp)\./.test(name))
    return undefined
  const [first = named.get('args') ?? UNKNOWN, second] = args
  return reader.scope.isolated(() => {
    const directory = named.get('cwd') ?? named.get('chdir')
    if (directory !== undefined) reader.changeDirectory(textOf(directory))
    const input = named.has('input') ? textOf(named.get('input')) : undefined
    const spread = args.length > 1 && (language === 'ruby' || language === 'perl')
    if (typeof first === 'string' && typeof second !== 'object' && !spread)
      return reader.spawn('bash', first, [], input)
    return reader.run((spread ? args : args.slice(0, typeof first === 'string' ? 2 : 1)).flat(), input)
  })
}

const overwrite: Effect = (call) => command(['tee'], pathOrReceiver)(call)

const open: Effect = (call) => {
  const mode = textOf(call.args[1] ?? call.named.get('mode') ?? '')
  if (/^[wa>]/.test(mode))
    call.reader.run(['tee', ...(/^a|>>/.test(mode) ? ['-a'] : []), '--', textOf(call.args[2] ?? call.args[0])])
  return UNKNOWN
}

/** A statement given to a database driver is recorded as the program `sql`. */
const query: Effect = ({ args, reader }) => {
  const inMemory = reader.scope.text(':memory:') === 'only'
  return inMemory || typeof args[0] !== 'string' ? undefined : reader.run(['sql', args[0]])
}

/** A driver's or an ORM's way to say `statement`. With a filter, it says less. */
const wipes =
  (statement: string): Effect =>
  (call) =>
    call.named.size > 0 || call.args.some((arg) => arg === UNKNOWN) ? undefined : query({ ...call, args: [statement] })

const connect: Effect = ({ args, reader }) => {
  const target = textOf(args[0])
  const scratch = target === ':memory:' || resolvePath(target, reader.cwd).startsWith('/tmp/')
  reader.scope.set(':memory:', [scratch && reader.scope.text(':memory:') !== 'not' ? 'only' : 'not'])
  return UNKNOWN
}

const environment: Effect = ({ args, reader }) => reader.scope.get(textOf(args[0]))?.[0] ?? args[1] ?? UNKNOWN
const temporary: Effect = () => `/tmp/${SOME_NAME}`

const join: Effect = ({ name, receiver, args }) => {
  if (typeof receiver === 'object') return receiver.join(textOf(args[0] ?? ','))
  if (typeof args[0] === 'object' && receiver !== undefined) return args[0].join(receiver)
  return name.includes('path') && args.length > 0 ? args.map(textOf).join('/') : joinPath(args.map(textOf))
}

const glob: Effect = ({ name, receiver, args }) => {
  const pattern = textOf(args[0])
  if (receiver === undefined) return [pattern]
  return [name.endsWith('rglob') ? below(textOf(receiver), pattern) : `${textOf(receiver)}/${pattern}`]
}

/** Calls that act, by the last part of their name. */
const ACTIONS: Readonly<Record<string, Effect>> = {
  'rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure': command(['rm', '-r']),
  'rimraf rimrafSync removeSync emptyDir emptyDirSync': command(['rm', '-r']),
  'rm rmSync rmdir rmdirSync rm_f unlink unlinkSync remove delete': remove,
  'system popen Popen run call check_call check_output getoutput getstatusoutput shell_exec passthru': execute,
  'exec execSync execFile execFileSync spawn spawnSync execa execaSync execaCommand capture2 capture3': execute,
  'writeFile writeFileSync write_text write_bytes file_put_contents truncateSync': overwrite,
  'appendFile appendFileSync': command(['tee', '-a']),
  'move rename renameSync': (call) =>
    call.args.length === 2 ? command(['mv'], ({ args }) => args.flat())(call) : undefined,
  open,
  'execute executescript query $executeRawUnsafe exec_driver_sql': query,
  'dropDatabase drop_database drop_all': wipes('DROP DATABASE name'),
  'deleteMany delete_many': wipes('DELETE FROM model'),
  'delete_all destroy_all': (call) =>
    /^[A-Z]\w*(?:\.all)?\.\w+$/.test(call.name) ? wipes('DELETE FROM model')(call) : undefined,
  'flushall flushdb flushAll flushDb': ({ reader }) => reader.run(['redis-cli', 'flushall']),
  'kill killpg': ({ args, reader }) =>
    args.length > 0 ? reader.run(['kill', '-s', 'TERM', textOf(args[0])]) : undefined,
  eval: ({ args, language, reader }) => (args[0] === DOWNLOAD ? reader.spawn(language, DOWNLOAD) : undefined),
}

/** Calls that only give a value. */
const VALUES: Readonly<Record<string, Effect>> = {
  'homedir home': ({ reader }) => reader.scope.text('HOME'),
  'cwd getcwd pwd': ({ reader }) => reader.cwd,
  getppid: ({ reader }) => reader.scope.text('PPID'),
  chdir: (call) => call.reader.run(['cd', path(call)]),
  'tmpdir gettempdir sys_get_temp_dir': () => '/tmp',
  'mkdtemp mkdtempSync TemporaryDirectory mktmpdir tempdir makeTempDir': temporary,
  'expanduser expand_path': (call) => path(call).replace(/^~(?=\/|$)/, () => call.reader.scope.text('HOME')),
  expandvars: (call) => path(call).replace(/\$\{?(\w+)\}?/g, (_, name: string) => call.reader.scope.text(name)),
  'getenv get': (call) =>
    /env/i.test(call.name) ? environment(call) : /requests|httpx/.test(call.name) ? DOWNLOAD : undefined,
  fetch: (call) => (call.name === 'ENV.fetch' ? environment(call) : DOWNLOAD),
  urlopen: () => DOWNLOAD,
  join,
  'Path PurePath PosixPath Pathname joinpath': ({ receiver, args }) => joinPath([receiver ?? [], ...args].flat()),
  new: (call) => (call.name === 'Pathname.new' ? subject(call) : undefined),
  'resolve abspath realpath realpathSync absolute': ({ receiver, args, reader }) =>
    resolvePath(joinPath([receiver ?? [], ...args].flat()), reader.cwd),
  'str String fspath normpath normalize toString to_s as_posix strip trim read decode text quote sorted list': subject,
  dirname: (call) => (hasUnknown(path(call)) ? UNKNOWN : parentOf(path(call))),
  basename: (call) => (hasUnknown(path(call)) ? SOME_NAME : baseName(path(call))),
  'glob iglob rglob globSync': glob,
  iterdir: (call) => [`${path(call)}/*`],
  'listdir readdir readdirSync': ({ args, reader: { cwd } }) => [
    resolvePath(textOf(args[0] ?? '.'), cwd) === cwd ? '*' : SOME_NAME,
  ],
  walk: (call) => [below(path(call), SOME_NAME)],
  split: (call) => (call.name === 'shlex.split' ? path(call) : textOf(call.receiver)).trim().split(/\s+/, 1000),
  format: ({ receiver, args }) => {
    let next = 0
    return textOf(receiver).replace(/\{\w*\}/g, () => textOf(args[next++]))
  },
  'now time getpid uuid4 randomUUID strftime': () => SOME_NAME,
  'connect Database DatabaseSync': connect,
}

export const EFFECTS: ReadonlyMap<string, Effect> = byName({ ...ACTIONS, ...VALUES })

/** A program that holds none of these cannot do anything that is followed here, and is not read. */
export const MAY_ACT: RegExp = new RegExp(
  `\\b(?:${Object.keys(ACTIONS).join(' ').replaceAll(' ', '|').replace('$', '')}|qx)\\b|%x|\\$\`|\\| *"`,
)
