// Package managers, and the tools that give a command its environment.
import { packageScripts, runAll } from '../languages/recipes/packages.ts'
import { runtime } from './interpreters.ts'
import { Options } from './options.ts'
import type { Describer, Programs } from './program.ts'
import { clears, startProject, tidyingTask } from './projects.ts'
import { unwrap, wraps, type Wrapper } from './wrappers.ts'

function installs(lockFile: string): Describer {
  return ({ args: [verb = '', ...rest] }, report) => {
    if (verb === 'create' || verb === 'init') {
      const at = rest.findIndex((arg) => !arg.startsWith('-'))
      if (at >= 0) startProject(rest[at]!, rest.slice(at + 1), report)
    } else if (/^(?:i|install|add|rm|remove|uninstall)$/.test(verb)) {
      const options = new Options(rest)
      if (options.operands.length > 0 && !options.has('-g --global --no-save --prefix -w --workspace --filter'))
        report.files('edit', ['package.json', lockFile])
    } else if (verb === 'pkg' && rest[0] !== 'get') report.files('edit', ['package.json'])
  }
}

const NPX: Wrapper = { valued: '-p --package --from --with -w --workspace', code: '-c --call' }
const OWN_COMMANDS = 'rm remove run install add link unlink format find env kill del shutdown reboot halt time watch'
const npm = unwrap({ valued: '-w --workspace', directory: '--prefix', subcommands: { 'exec x': NPX } })
const pnpmOrYarn = unwrap({
  valued: '--filter -F',
  directory: '-C --dir --cwd',
  except: OWN_COMMANDS,
  subcommands: { 'exec dlx': NPX, workspace: { skip: 1, except: OWN_COMMANDS } },
})

const inEnvironment = (verb: string): Wrapper => ({
  directory: '--directory -C',
  subcommands: {
    [verb]: {
      valued: '--with --python -p --project --package --extra --group --env-file --spec -e',
      directory: '--directory',
    },
  },
})
const IN_SHELL: Wrapper = { valued: '--scope --ignore --concurrency -c --config', joins: true }

export const PACKAGE_MANAGERS: Programs = {
  npm: { does: installs('package-lock.json'), follows: packageScripts(npm) },
  pnpm: { does: installs('pnpm-lock.yaml'), follows: packageScripts(pnpmOrYarn) },
  yarn: { does: installs('yarn.lock'), follows: packageScripts(pnpmOrYarn) },
  bun: { does: installs('bun.lock'), follows: packageScripts(runtime) },
  'npx bunx pnpx uvx': wraps(NPX),
  'npm-run-all run-s run-p': { follows: runAll },
  uv: { does: clears('--clear -c', undefined, 'venv'), follows: unwrap(inEnvironment('run')) },
  'poetry pipenv pdm hatch rye pipx pixi': wraps(inEnvironment('run')),
  'bundle composer': wraps(inEnvironment('exec')),
  'conda mamba micromamba': wraps({ subcommands: { run: { valued: '-n --name -p --prefix', directory: '--cwd' } } }),
  'asdf rbenv pyenv': wraps({ subcommands: { exec: {} } }),
  mise: { does: tidyingTask, follows: unwrap({ subcommands: { 'exec x': { afterDashes: true } } }) },
  nx: { does: tidyingTask, follows: unwrap({ subcommands: { exec: IN_SHELL } }) },
  lerna: wraps({ subcommands: { exec: IN_SHELL } }),
  'devbox devenv': wraps({ subcommands: { 'run shell': IN_SHELL } }),
  nix: wraps({ subcommands: { 'develop shell': { afterDashes: true, dashes: '-c --command' } } }),
  'nix-shell': wraps({ code: '--run --command', afterDashes: true }),
}
