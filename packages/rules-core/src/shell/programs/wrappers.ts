import { SOME_NAME, UNKNOWN } from '../marks.ts'
import { Options, wordSet } from './options.ts'
import { asLines } from './outputs.ts'
import { resolvePath } from '../paths.ts'
import type { Behaviour, Reader } from '../reader.ts'
import type { Machine } from '../types.ts'

/** How a program that runs another takes its arguments. Lists of options are space-separated. */
interface Wrapper {
  /** Options that take a value. Those in `directory` and `code` are added. */
  readonly valued?: string
  /** Operands before the command, such as a duration or a host. */
  readonly skip?: number
  /** Options that name the directory to run in. */
  readonly directory?: string
  /** Options whose value is shell code. */
  readonly code?: string
  /** Options with which nothing is run. */
  readonly unless?: string
  /** The command's words are joined and given to a shell. */
  readonly joins?: true
  /** Each operand is a command for a shell. */
  readonly each?: true
  /** Without a command it starts a shell, which reads the input. */
  readonly shell?: true
  /** It runs nothing itself: see the entries for its subcommands. */
  readonly group?: true
  /** The command comes only after `--`. */
  readonly afterDashes?: true
  /** Options that stand for that `--`. */
  readonly dashes?: string
  /** Its own subcommands, which are not programs. */
  readonly except?: string
  /** What it runs may change this shell, as `builtin cd` does. */
  readonly sameShell?: true
  readonly machine?: Machine['kind']
}

const DOCKER = '-H --host -c --context --config -l --log-level'
const COMPOSE = '-f --file -p --project-name --profile --env-file --project-directory'
const CONTAINER = `-e --env --env-file -u --user --name -v --volume --mount -p --publish --network --net --entrypoint --platform
  -l --label -m --memory --cpus --gpus --add-host -h --hostname --pull --restart --cap-add --cap-drop --device --tmpfs
  --security-opt --shm-size --volumes-from --index --link --ulimit --pid --ipc`
const KUBECTL = '-n --namespace --context --kubeconfig -c --container --cluster'
const PACKAGE_COMMANDS =
  'rm remove run install add link unlink format find env kill del shutdown reboot halt time watch'
const inContainer = (machine: Machine['kind']): Wrapper => ({
  valued: CONTAINER,
  directory: '-w --workdir',
  skip: 1,
  machine,
})

/** Keys are names, separated by commas; a name with spaces is a subcommand. */
const TABLE: Readonly<Record<string, Wrapper>> = {
  'nohup, setsid, unbuffer, busybox, chronic, winpty, shx, cross-env, corepack, torsocks, proxychains, gsudo': {},
  'sudo, doas, pkexec, run0': {
    valued: '-u --user -g --group -p --prompt -h --host -C -r -t -U -T',
    directory: '-D --chdir',
    unless: '-l --list -v -e',
    shell: true,
  },
  'su, runuser': { valued: '-s --shell -g -u', code: '-c --command', shell: true, afterDashes: true },
  'gosu, su-exec, taskset, chrt, direnv exec': { skip: 1 },
  env: { valued: '-u --unset', directory: '-C --chdir', code: '-S --split-string' },
  'command, builtin': { unless: '-v -V', sameShell: true },
  exec: { valued: '-a' },
  time: { valued: '-f --format -o --output' },
  timeout: { valued: '-k --kill-after -s --signal', skip: 1 },
  'nice, ionice': { valued: '-n --adjustment -c --class' },
  stdbuf: { valued: '-i -o -e' },
  caffeinate: { valued: '-t -w' },
  'strace, ltrace': { valued: '-o -e -p -s' },
  'xvfb-run, systemd-run, unshare, fakeroot': { valued: '-s -n -p -u --unit' },
  sshpass: { valued: '-p -f' },
  flock: { valued: '-w --timeout -E', skip: 1, code: '-c --command' },
  script: { code: '-c --command', afterDashes: true },
  'nix-shell': { code: '--run --command', afterDashes: true },
  'nix develop, nix shell': { afterDashes: true, dashes: '-c --command' },
  watch: { valued: '-n --interval', joins: true },
  'at, batch': { shell: true, afterDashes: true },
  chroot: { skip: 1, shell: true, machine: 'container' },
  wsl: {
    valued: '-d --distribution -u --user',
    directory: '--cd',
    unless: '--unregister -l --list -t --terminate',
    joins: true,
  },
  screen: { valued: '-S', unless: '-X -r -ls' },
  tmux: { valued: '-L -S', group: true },
  'tmux new, tmux new-session, tmux new-window, tmux split-window': {
    valued: '-s -n -t -x -y',
    directory: '-c',
    joins: true,
  },
  'tmux send-keys, tmux send': { valued: '-t', joins: true },

  'npx, bunx, pnpx, uvx, npm exec, npm x, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x': {
    valued: '-p --package --from --with -w --workspace',
    code: '-c --call',
  },
  npm: { valued: '-w --workspace', directory: '--prefix', group: true },
  'pnpm, yarn': { valued: '--filter -F', directory: '-C --dir --cwd', except: PACKAGE_COMMANDS },
  'yarn workspace': { skip: 1, except: PACKAGE_COMMANDS },
  'uv, poetry, pipenv, pdm, hatch, rye, pipx, pixi, bundle, composer, conda, mamba, micromamba': {
    directory: '--directory -C',
    group: true,
  },
  'direnv, mise, asdf, rbenv, pyenv, doppler, op, infisical, dotenvx, railway, aws-vault, nix, heroku, vagrant, devbox, devenv, lerna, nx':
    {
      group: true,
    },
  'uv run, poetry run, pipenv run, pdm run, hatch run, rye run, pipx run, pixi run, bundle exec, composer exec': {
    valued: '--with --python -p --project --package --extra --group --env-file --spec -e',
    directory: '--directory',
  },
  'asdf exec, rbenv exec, pyenv exec, railway run': { valued: '-s --service -e --environment' },
  'conda run, mamba run, micromamba run': { valued: '-n --name -p --prefix', directory: '--cwd' },
  'mise exec, mise x, doppler run, op run, infisical run, dotenvx run, aws-vault exec': { afterDashes: true },
  'devbox run, devenv shell, lerna exec, nx exec': {
    valued: '--scope --ignore --concurrency -c --config',
    joins: true,
  },
  concurrently: { valued: '-n --names -c --prefix-colors -p --prefix -s --success', each: true },
  'dotenv, env-cmd': { valued: '-e -f -v -c' },
  sail: {},

  git: { valued: '-c --git-dir --work-tree', directory: '-C', group: true },
  'git submodule, git bisect': { group: true },
  'git submodule foreach': { joins: true },
  'git bisect run': {},
  'git rebase': { code: '-x --exec', afterDashes: true },

  ssh: {
    valued: '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w',
    skip: 1,
    joins: true,
    shell: true,
    machine: 'remote',
  },
  'heroku run': { valued: '-a --app -r --remote', joins: true, machine: 'container' },
  'gcloud, gcloud compute, fly, flyctl, fly ssh, flyctl ssh, multipass, lxc, incus, limactl': {
    valued: '--project -a --app',
    group: true,
  },
  'gcloud compute ssh, fly ssh console, flyctl ssh console': {
    code: '--command -C',
    afterDashes: true,
    joins: true,
    machine: 'remote',
  },
  'multipass exec, lxc exec, incus exec, limactl shell': { skip: 1, machine: 'container' },
  'vagrant ssh': { code: '-c --command', afterDashes: true, machine: 'remote' },
  'docker, podman, nerdctl': { valued: DOCKER, group: true },
  'docker compose, podman compose, docker-compose, podman-compose, docker container': { valued: COMPOSE, group: true },
  'docker exec, podman exec, nerdctl exec, docker container exec': inContainer('container'),
  'docker compose exec, docker compose run, docker-compose exec, docker-compose run': inContainer('container'),
  'podman compose exec, podman-compose exec': inContainer('container'),
  'docker run, podman run, nerdctl run, docker container run': inContainer('disposable'),
  'kubectl, oc': { valued: KUBECTL, group: true },
  'kubectl exec, oc exec, oc rsh': { valued: KUBECTL, skip: 1, machine: 'container' },
  'kubectl run': { afterDashes: true, machine: 'disposable' },
}

const WRAPPERS = new Map<string, Wrapper>()
for (const [names, wrapper] of Object.entries(TABLE)) {
  const valued = `${wrapper.valued ?? ''} ${wrapper.directory ?? ''} ${wrapper.code ?? ''}`
  for (const name of names.split(', ')) WRAPPERS.set(name, { ...wrapper, valued })
}

function unwrap(name: string, args: readonly string[], input: string | undefined, reader: Reader): string {
  const wrapper = WRAPPERS.get(name)!
  const dashesAt = wrapper.dashes ? args.findIndex((arg) => wordSet(wrapper.dashes!).has(arg)) : -1
  const options = new Options(dashesAt < 0 ? args : args.with(dashesAt, '--'), wrapper.valued, !wrapper.afterDashes)
  const subcommand = `${name} ${options.operands[0]}`
  const descends = WRAPPERS.has(subcommand)
  if (name === 'command' && options.has('-v')) return asLines(options.operands)
  if ((wrapper.group && !descends) || (wrapper.unless && options.has(wrapper.unless))) return UNKNOWN

  // Options may also follow the skipped operands, as in `ssh host -t command`.
  const rest = wrapper.skip ? new Options(options.operands.slice(wrapper.skip), wrapper.valued, true) : options
  const words = wrapper.afterDashes ? rest.operands.slice(rest.dashesAt ?? Infinity) : rest.operands
  const code = options.value(wrapper.code) ?? rest.value(wrapper.code)
  const body = (): string => {
    const directory = options.value(wrapper.directory)
    if (directory !== undefined) reader.changeDirectory(directory)
    if (descends) return unwrap(subcommand, options.operands.slice(1), input, reader)
    if (name === 'git submodule foreach') reader.changeDirectory(SOME_NAME)
    if (code !== undefined) return reader.spawn('bash', code, [], input)
    if (wrapper.each) return words.map((word) => reader.spawn('bash', word)).join('')
    const command = withoutAssignments(words, reader)
    if (command.length === 0) return wrapper.shell ? reader.run(['sh'], input) : UNKNOWN
    if (wrapper.except && wordSet(wrapper.except).has(command[0]!)) return UNKNOWN
    if (name === 'wsl' && command.some((word) => word.includes(' '))) return reader.run(command, input)
    return wrapper.joins ? reader.spawn('bash', command.join(' '), [], input) : reader.run(command, input)
  }
  if (wrapper.sameShell) return body()
  if (!wrapper.machine) return reader.scope.isolated(body)
  return reader.elsewhere({ kind: wrapper.machine, mounts: mountsOf(options, reader.cwd) }, body)
}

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

export const wrapper: Behaviour = ({ program, args, input }, reader) => unwrap(program, args, input, reader)

export const WRAPPER_NAMES: readonly string[] = [...WRAPPERS.keys()].filter((name) => !name.includes(' '))
