// Scaffolders, build tools, formatters and package managers.
import { just } from '../languages/recipes/just.ts'
import { make } from '../languages/recipes/make.ts'
import { nodeScripts, packageScripts, runAll } from '../languages/recipes/packages.ts'
import { UNKNOWN } from '../marks.ts'
import type { Family } from '../reader.ts'
import type { Describer, Report } from '../report.ts'
import { INTERPRETERS } from './interpreters.ts'
import { Options } from './options.ts'
import { wrapper } from './wrappers.ts'

const STARTER_VALUED = '-t --template -p --preset -m --manager --package-manager'
/** Starters that empty the folder with `--force`. Others only write over their own files. */
const EMPTY_WITH_FORCE = /^(?:create-)?(?:vue|tauri-app|tauri|vitepress|solid)$/

function empty(folders: readonly string[], report: Report, except: readonly string[] = []): void {
  // `**` takes dotfiles too.
  report.files(
    'delete',
    folders.map((folder) => `${folder}/**`),
    { recursive: true, except },
  )
}

function start(starter: string, args: readonly string[], report: Report): void {
  const options = new Options(
    args.filter((arg) => arg !== '--'),
    STARTER_VALUED,
  )
  const forced = options.has('-f --force') && EMPTY_WITH_FORCE.test(starter.replace(/(?<=.)@.*/, ''))
  const overwrites =
    options.has('--overwrite --force-clean') && !/^(?:no|false|ignore)$/.test(options.value('--overwrite') ?? '')
  if (forced || overwrites) empty([options.operands[0] ?? UNKNOWN], report, ['.git'])
}

const LOCK_FILES: Readonly<Record<string, string>> = {
  npm: 'package-lock.json',
  pnpm: 'pnpm-lock.yaml',
  yarn: 'yarn.lock',
  bun: 'bun.lock',
}

const packageManager: Describer = ({ program, args: [verb = '', ...rest] }, report) => {
  if (verb === 'create' || verb === 'init') {
    const at = rest.findIndex((arg) => !arg.startsWith('-'))
    if (at >= 0) start(rest[at]!, rest.slice(at + 1), report)
  } else if (/^(?:i|install|add|rm|remove|uninstall)$/.test(verb)) {
    const options = new Options(rest)
    if (options.operands.length > 0 && !options.has('-g --global --no-save --prefix -w --workspace --filter'))
      report.files('edit', ['package.json', LOCK_FILES[program]!])
  }
}

/** With one of the options `when`, it empties the folder that `option` names, or else its operands. */
function clears(when: string, option?: string, verb?: string): Describer {
  const valued = `${option ?? ''} -p --python --prompt`
  return ({ args }, report) => {
    const options = new Options(args, valued)
    if ((verb !== undefined && options.operands[0] !== verb) || (when !== '' && !options.has(when))) return
    empty(option ? options.values(option) : options.operands.slice(verb ? 1 : 0), report)
  }
}

/** Rewrites its operands if it has one of the options `when`, or else unless it only checks. */
function formatter(when?: string): Describer {
  return ({ args }, report) => {
    const options = new Options(args, '-c --config --ext -l --line-length --ignore-path')
    const writes = when ? options.has(when) : !options.has('--check --diff --check-only')
    const files = options.operands.filter((word) => /[./]/.test(word))
    report.files(writes ? 'edit' : 'read', files)
  }
}

/** A task that cannot be read, and whose name says that it may rewrite the project's files. Linters often mend too. */
const tidyingTask: Describer = ({ args }, report) => {
  const names = args.filter((arg) => !arg.startsWith('-')).slice(0, 2)
  if (names.some((name) => /^(?:\w+:)?(?:fmt|format|lint|fix)(?:[:-]|$)/.test(name) && !name.endsWith('check')))
    report.files('edit', ['.'])
}

export const PROJECTS: Family = {
  does: {
    'npm pnpm yarn bun': packageManager,
    'create-vite create-vue create-tauri-app create-solid': ({ program, args }, report) => start(program, args, report),
    giget: ({ args }, report) => start('giget', args.slice(1), report),
    'vue laravel': ({ args: [verb, ...rest] }, report) => {
      if (verb === 'create' || verb === 'new') start('vue', rest, report)
    },
    'venv virtualenv': clears('--clear'),
    uv: clears('--clear -c', undefined, 'venv'),
    vite: clears('--emptyOutDir', '--outDir'),
    tsup: clears('--clean', '-d --out-dir'),
    hugo: clears('--cleanDestinationDir', '-d --destination'),
    'jekyll mkdocs': clears('', '-d --destination --site-dir', 'build'),
    cargo: clears('', '--target-dir', 'clean'),
    expo: ({ args }, report) => {
      if (args[0] === 'prebuild' && args.includes('--clean'))
        report.files('delete', ['android', 'ios'], { recursive: true })
    },
    'prettier gofmt goimports shfmt biome': formatter('-w --write'),
    'eslint stylelint oxlint': formatter('--fix'),
    'mise task turbo nx rake': tidyingTask,
    'golangci-lint pre-commit': ({ args }, report) => {
      if (args[0] === 'run' || args[0] === 'fmt') report.files('edit', ['.'])
    },
    'clang-format autopep8': formatter('-i --in-place'),
    'black isort rustfmt oxfmt': formatter(),
    ruff: (call, report, reader) => formatter(call.args[0] === 'format' ? undefined : '--fix')(call, report, reader),
  },
  follow: {
    'npm pnpm yarn': packageScripts(wrapper),
    bun: packageScripts(INTERPRETERS['bun deno']!),
    node: nodeScripts(INTERPRETERS['node tsx ts-node zx']!),
    'npm-run-all run-s run-p': runAll,
    'make gmake': make,
    just,
  },
}
