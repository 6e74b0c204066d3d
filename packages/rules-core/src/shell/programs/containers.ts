// Programs that run a command in a container or a virtual machine.
import { SOME_NAME } from '../marks.ts'
import type { Machine } from '../types.ts'
import { Options } from './options.ts'
import { processes } from './processes.ts'
import type { Behaviour, Programs } from './program.ts'
import { unwrap, wraps, type Wrapper } from './wrappers.ts'

const KUBECTL = '-n --namespace --context --kubeconfig -c --container --cluster'

const inContainer = (machine: Machine['kind']): Wrapper => ({
  valued: `-e --env --env-file -u --user --name -v --volume --mount -p --publish --network --net --entrypoint --platform
    -l --label -m --memory --cpus --gpus --add-host -h --hostname --pull --restart --cap-add --cap-drop --device --tmpfs
    --security-opt --shm-size --volumes-from --index --link --ulimit --pid --ipc`,
  directory: '-w --workdir',
  skip: 1,
  machine,
})

const COMPOSE: Wrapper = {
  valued: '-f --file -p --project-name --profile --env-file --project-directory',
  subcommands: { 'exec run': inContainer('container') },
}
const STARTS = { exec: inContainer('container'), run: inContainer('disposable') }
const dockerRuns = unwrap({
  valued: '-H --host -c --context --config -l --log-level',
  subcommands: { ...STARTS, container: { subcommands: STARTS }, compose: COMPOSE },
})

/** `docker ps -q` lists every container, unless it is filtered. */
const docker: Behaviour = (call, reader) => {
  if (call.args[0] !== 'ps' && call.args[1] !== 'ls') return dockerRuns(call, reader)
  return new Options(call.args).has('-f --filter -l -n') ? `${SOME_NAME}\n` : processes('')
}

export const CONTAINERS: Programs = {
  'docker podman nerdctl': { follows: docker },
  'docker-compose podman-compose': wraps(COMPOSE),
  'kubectl oc': wraps({
    valued: KUBECTL,
    subcommands: {
      'exec rsh': { valued: KUBECTL, skip: 1, machine: 'container' },
      run: { afterDashes: true, machine: 'disposable' },
    },
  }),
  'multipass lxc incus limactl': wraps({
    valued: '--project',
    subcommands: { 'exec shell': { skip: 1, machine: 'container' } },
  }),
  vagrant: wraps({ subcommands: { ssh: { code: '-c --command', afterDashes: true, machine: 'remote' } } }),
  chroot: wraps({ skip: 1, shell: true, machine: 'container' }),
}
