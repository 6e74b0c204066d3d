// Scaffolders, build tools, formatters and task runners.
import { just } from '../languages/recipes/just.ts'
import { make } from '../languages/recipes/make.ts'
import { UNKNOWN } from '../marks.ts'
import type { Report } from '../report.ts'
import { Options } from './options.ts'
import type { Describer, Programs } from './program.ts'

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

export function startProject(starter: string, args: readonly string[], report: Report): void {
  const options = new Options(
    args.filter((arg) => arg !== '--'),
    STARTER_VALUED,
  )
  const forced = options.has('-f --force') && EMPTY_WITH_FORCE.test(starter.replace(/(?<=.)@.*/, ''))
  const overwrites =
    options.has('--overwrite --force-clean') && !/^(?:no|false|ignore)$/.test(options.value('--overwrite') ?? '')
  if (forced || overwrites) empty([options.operands[0] ?? UNKNOWN], report, ['.git'])
}

/** With one of the options `when`, it empties the folder that `option` names, or else its operands. */
export function clears(when: string, option?: string, verb?: string): Describer {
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
export const tidyingTask: Describer = ({ args }, report) => {
  const names = args.filter((arg) => !arg.startsWith('-')).slice(0, 2)
  if (names.some((name) => /^(?:\w+:)?(?:fmt|format|lint|fix)(?:[:-]|$)/.test(name) && !name.endsWith('check')))
    report.files('edit', ['.'])
}

export const PROJECTS: Programs = {
  'create-vite create-vue create-tauri-app create-solid': {
    does: ({ program, args }, report) => startProject(program, args, report),
  },
  giget: { does: ({ args }, report) => startProject('giget', args.slice(1), report) },
  'vue laravel': {
    does: ({ args: [verb, ...rest] }, report) => {
      if (verb === 'create' || verb === 'new') startProject('vue', rest, report)
    },
  },
  'venv virtualenv': { does: clears('--clear') },
  vite: { does: clears('--emptyOutDir', '--outDir') },
  tsup: { does: clears('--clean', '-d --out-dir') },
  hugo: { does: clears('--cleanDestinationDir', '-d --destination') },
  'jekyll mkdocs': { does: clears('', '-d --destination --site-dir', 'build') },
  cargo: { does: clears('', '--target-dir', 'clean') },
  expo: {
    does: ({ args }, report) => {
      if (args[0] === 'prebuild' && args.includes('--clean'))
        report.files('delete', ['android', 'ios'], { recursive: true })
    },
  },
  'prettier gofmt goimports shfmt biome': { does: formatter('-w --write') },
  'eslint stylelint oxlint': { does: formatter('--fix') },
  'golangci-lint pre-commit': {
    does: ({ args }, report) => report.files('edit', args[0] === 'run' || args[0] === 'fmt' ? ['.'] : []),
  },
  'clang-format autopep8': { does: formatter('-i --in-place') },
  'black isort rustfmt oxfmt': { does: formatter() },
  ruff: { does: (call, ...rest) => formatter(call.args[0] === 'format' ? undefined : '--fix')(call, ...rest) },
  'task turbo rake': { does: tidyingTask },
  'make gmake': { follows: make },
  just: { follows: just },
}
