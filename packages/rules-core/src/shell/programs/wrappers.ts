// Programs that run another program.
import { UNKNOWN } from '../marks.ts'
import { resolvePath } from '../paths.ts'
import type { Reader } from '../reader.ts'
import type { Invocation, Machine } from '../types.ts'
import { byName, Options, wordSet } from './options.ts'
import { asLines } from './outputs.ts'
import type { Behaviour, Program, Programs } from './program.ts'

/** How a wrapper takes its arguments. Lists of options are space-separated. */
export interface Wrapper {
  /** Options that take a value. Those in `directory` and `code` are added. */
  readonly valued?: string
  /** Operands before the command, such as a duration or a host. */
  readonly skip?: number
  /** Options that name the directory to run in. */
  readonly directory?: string
  /** The directory that it runs in without being told. */
  readonly inside?: string
  /** Options whose value is shell code. */
  readonly code?: string
  /** Options with which nothing is run. */
  readonly unless?: string
  /** The command's words are joined and given to a shell. With `unquoted`, only if none of them holds a space. */
  readonly joins?: true | 'unquoted'
  /** Each operand is a command for a shell. */
  readonly each?: true
  /** Without a command it starts a shell, which reads the input. */
  readonly shell?: true
  /** The command comes only after `--`. */
  readonly afterDashes?: true
  /** Options that stand for that `--`. */
  readonly dashes?: string
  /** Only these run a command, unless `except` is given too. */
  readonly subcommands?: Readonly<Record<string, Wrapper>>
  /** Its other subcommands, which are not programs. */
  readonly except?: string
  /** What it runs may change this shell, as `builtin cd` does. */
  readonly sameShell?: true
  readonly machine?: Machine['kind']
}

export function unwrap(wrapper: Wrapper): (call: Pick<Invocation, 'args' | 'input'>, reader: Reader) => string {
  const valued = `${wrapper.valued ?? ''} ${wrapper.directory ?? ''} ${wrapper.code ?? ''}`
  let subcommands: ReadonlyMap<string, Wrapper> | undefined
  return ({ args, input }, reader) => {
    const dashesAt = wrapper.dashes ? args.findIndex((arg) => wordSet(wrapper.dashes!).has(arg)) : -1
    const options = new Options(dashesAt < 0 ? args : args.with(dashesAt, '--'), valued, !wrapper.afterDashes)
    const subcommand = (subcommands ??= byName(wrapper.subcommands ?? {})).get(options.operands[0] ?? '')
    if ((wrapper.subcommands && !subcommand && !wrapper.except) || options.has(wrapper.unless)) return UNKNOWN

    // Options may also follow the skipped operands, as in `ssh host -t command`.
    const rest = wrapper.skip ? new Options(options.operands.slice(wrapper.skip), valued, true) : options
    const words = wrapper.afterDashes ? rest.operands.slice(rest.dashesAt ?? Infinity) : rest.operands
    const code = options.value(wrapper.code) ?? rest.value(wrapper.code)
    const body = (): string => {
      const directory = options.value(wrapper.directory) ?? wrapper.inside
      if (directory !== undefined) reader.changeDirectory(directory)
      if (subcommand) return unwrap(subcommand)({ args: options.operands.slice(1), input }, reader)
      if (code !== undefined) return reader.spawn('bash', code, [], input)
      if (wrapper.each) return words.map((word) => reader.spawn('bash', word)).join('')
      const command = withoutAssignments(words, reader)
      if (command.length === 0) return wrapper.shell ? reader.run(['sh'], input) : UNKNOWN
      if (wrapper.except && wordSet(wrapper.except).has(command[0]!)) return UNKNOWN
      const joins = wrapper.joins === 'unquoted' ? !command.some((word) => word.includes(' ')) : wrapper.joins
      return joins ? reader.spawn('bash', command.join(' '), [], input) : reader.run(command, input)
    }
    if (wrapper.sameShell) return body()
    if (!wrapper.machine) return reader.scope.isolated(body)
    return reader.elsewhere({ kind: wrapper.machine, mounts: mountsOf(options, reader.cwd) }, body)
  }
}

/** The entry of a program that only wraps. */
export const wraps = (wrapper: Wrapper = {}): Program => ({ follows: unwrap(wrapper) })

function withoutAssignments(words: readonly string[], reader: Reader): readonly string[] {
  let at = words[0] === '-' ? 1 : 0
  for (let match; (match = /^(\w+)=(.*)$/s.exec(words[at] ?? '')); at++) reader.scope.set(match[1]!, [match[2]!], true)
  return words.slice(at)
}

function mountsOf(options: Options, cwd: string): NonNullable<Machine['mounts']> {
  const short = options.values('-v --volume').map((volume) => /^(.+?):(\/[^:]*)/.exec(volume)?.slice(1) ?? [])
  const long = options
    .values('--mount')
    .map((mount) => [/(?:source|src)=([^,]*)/.exec(mount)?.[1], /(?:target|dst|destination)=([^,]*)/.exec(mount)?.[1]])
  return [...short, ...long].slice(0, 32).flatMap(([from, to]) => {
    if (from === undefined || to === undefined) return []
    return [{ from: /^\w[\w.-]*$/.test(from) ? undefined : resolvePath(from, cwd), to: resolvePath(to, '/') }]
  })
}

const inThisShell = unwrap({ unless: '-V', sameShell: true })
const command: Behaviour = (call, reader) => {
  const options = new Options(call.args, '', true)
  return options.has('-v') ? asLines(options.operands) : inThisShell(call, reader)
}

export const WRAPPERS: Programs = {
  'nohup setsid unbuffer busybox chronic winpty shx cross-env corepack torsocks proxychains gsudo sail': wraps(),
  'sudo doas pkexec run0': wraps({
    valued: '-u --user -g --group -p --prompt -h --host -C -r -t -U -T',
    directory: '-D --chdir',
    unless: '-l --list -v -e',
    shell: true,
  }),
  'su runuser': wraps({ valued: '-s --shell -g -u', code: '-c --command', shell: true, afterDashes: true }),
  'gosu su-exec taskset chrt': wraps({ skip: 1 }),
  env: wraps({ valued: '-u --unset', directory: '-C --chdir', code: '-S --split-string' }),
  'command builtin': { follows: command },
  exec: wraps({ valued: '-a' }),
  time: wraps({ valued: '-f --format -o --output' }),
  timeout: wraps({ valued: '-k --kill-after -s --signal', skip: 1 }),
  'nice ionice': wraps({ valued: '-n --adjustment -c --class' }),
  stdbuf: wraps({ valued: '-i -o -e' }),
  caffeinate: wraps({ valued: '-t -w' }),
  'strace ltrace': wraps({ valued: '-o -e -p -s' }),
  'xvfb-run systemd-run unshare fakeroot': wraps({ valued: '-s -n -p -u --unit' }),
  sshpass: wraps({ valued: '-p -f' }),
  flock: wraps({ valued: '-w --timeout -E', skip: 1, code: '-c --command' }),
  script: wraps({ code: '-c --command', afterDashes: true }),
  watch: wraps({ valued: '-n --interval', joins: true }),
  'at batch': wraps({ shell: true, afterDashes: true }),
  wsl: wraps({
    valued: '-d --distribution -u --user',
    directory: '--cd',
    unless: '--unregister -l --list -t --terminate',
    joins: 'unquoted',
  }),
  screen: wraps({ valued: '-S', unless: '-X -r -ls' }),
  tmux: wraps({
    valued: '-L -S',
    subcommands: {
      'new new-session new-window split-window': { valued: '-s -n -t -x -y', directory: '-c', joins: true },
      'send-keys send': { valued: '-t', joins: true },
    },
  }),
  concurrently: wraps({ valued: '-n --names -c --prefix-colors -p --prefix -s --success', each: true }),
  'dotenv env-cmd': wraps({ valued: '-e -f -v -c' }),
  direnv: wraps({ subcommands: { exec: { skip: 1 } } }),
  'doppler op infisical dotenvx aws-vault': wraps({ subcommands: { 'run exec': { afterDashes: true } } }),
}
