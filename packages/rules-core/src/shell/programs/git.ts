import type { GitCommand, GitOperation } from '../effects.ts'
import { SOME_NAME, UNKNOWN } from '../marks.ts'
import { asGlob } from '../path-sets.ts'
import { isWithin, resolvePath } from '../paths.ts'
import type { Reader } from '../reader.ts'
import type { Report } from '../report.ts'
import { wildcard } from '../wildcard.ts'
import { aliasOf } from './git-aliases.ts'
import { Options, wordSet } from './options.ts'
import { patchedNames } from './patches.ts'
import type { Behaviour, Describer, Programs } from './program.ts'
import { unwrap, type Wrapper } from './wrappers.ts'

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env'
const WHOLE_TREE = [':/']

type Does = (options: Options, git: Git) => GitOperation | readonly (GitOperation | false)[] | false

interface Subcommand {
  readonly valued?: string
  /** The long options that matter. Git takes any start of one for the whole. */
  readonly long?: string
  /** Options with which it changes nothing. */
  readonly unless?: string
  /** Options with which it asks about each change, and so does nothing unless its input answers. */
  readonly asks?: string
  /** Options with which it puts an end to some edits, such as conflicts that were resolved by hand. */
  readonly undoes?: string
  readonly does?: Does
}

interface Git {
  readonly args: readonly string[]
  /** What `-c` sets. */
  readonly settings: readonly string[]
  readonly folder: string
  readonly report: Report
}

function pathspecsOf(options: Options, from = 0, otherwise: readonly string[] = []): readonly string[] {
  if (options.has('--pathspec-from-file')) return ['*']
  return options.operands.length > from ? options.operands.slice(from) : otherwise
}

const discardAll = (source = 'HEAD'): GitOperation => ({ op: 'discard', pathspecs: WHOLE_TREE, source, staged: true })

function moveBranch(name: string | undefined, target = 'HEAD'): GitOperation | false {
  return name !== undefined && { op: 'move-ref', ref: `refs/heads/${name}`, target }
}

function switchTo(target: string | undefined, merges = false): GitOperation | false {
  return target !== undefined && { op: 'switch', target: target === '-' ? '@{-1}' : target, merges }
}

const checkout: Does = (options, { args }) => {
  const { operands, dashesAt } = options
  const force = options.has('-f --force')
  if (options.has('-b -B --orphan -t --track --detach'))
    return [force ? discardAll(operands[0]) : switchTo(operands[0]), moveBranch(options.value('-B'), operands[0])]
  if (!force && options.has('--ours --theirs -m --merge --conflict')) return false
  const pathspecs = pathspecsOf(options, dashesAt ?? Infinity)
  const source = dashesAt === 0 ? undefined : operands[0]
  if (pathspecs.length > 0) return { op: 'discard', pathspecs, staged: source !== undefined, ...(source && { source }) }
  if (force && operands.length < 2) return discardAll(operands[0] === '.' ? undefined : operands[0])
  // One name that is not known is a branch, unless it ends as a file does.
  if (operands.length === 1 && !args.includes(operands[0]!) && !/\.[a-z]+$/.test(operands[0]!)) return false
  return [
    dashesAt === undefined && operands.length > 0 && { op: 'checkout', names: operands },
    operands.length === 1 && switchTo(operands[0]),
  ]
}

const restore: Does = (options) => {
  const staged = options.has('-S --staged')
  const source = options.value('-s --source') ?? (staged ? 'HEAD' : undefined)
  if ((staged && !options.has('-W --worktree')) || options.has('--ours --theirs')) return false
  return { op: 'discard', pathspecs: pathspecsOf(options), staged, ...(source && { source }) }
}

const reset: Does = (options) => {
  const mode = (['hard', 'keep', 'merge', 'soft'] as const).find((name) => options.has(`--${name}`))
  // With paths, it only unstages.
  if (!mode && options.operands.length > Math.min(options.dashesAt ?? 1, 1)) return false
  return { op: 'reset', mode: mode ?? 'mixed', target: options.operands[0] ?? 'HEAD' }
}

const clean: Does = (options, { settings }) => {
  const forces = options.values('-f --force').length
  if (forces === 0 && !settings.some((setting) => /^clean\.requireforce=/i.test(setting))) return false
  return {
    op: 'clean',
    pathspecs: pathspecsOf(options, 0, ['.']),
    folders: options.has('-d') || options.operands.length > 0,
    ignored: options.has('-X') ? 'only' : options.has('-x') ? 'too' : 'kept',
    nested: forces > 1,
    excludes: options.values('-e --exclude'),
  }
}

const branch: Does = (options) => {
  const { operands } = options
  const force = options.has('-D -M -C -f --force')
  const folder = options.has('-r --remotes') ? 'remotes' : 'heads'
  if (options.has('-d -D --delete'))
    return { op: 'delete-refs', refs: operands.map((name) => `refs/${folder}/${name}`), force }
  if (!options.has('-m -M -c -C --move --copy')) return force && moveBranch(operands[0], operands[1])
  return force && moveBranch(operands.at(-1), operands.at(-2))
}

const stash: Does = (options) => {
  const [verb = 'push', name = '0'] = options.dashesAt === 0 ? [] : options.operands
  if (verb === 'clear') return { op: 'drop-stash', stash: 'all' }
  if (verb === 'drop') return { op: 'drop-stash', stash: /^\d+$/.test(name) ? `stash@{${name}}` : name }
  if (verb !== 'push' && verb !== 'save') return false
  const pathspecs = verb === 'save' ? WHOLE_TREE : pathspecsOf(options, options.dashesAt === 0 ? 0 : 1, WHOLE_TREE)
  return {
    op: 'stash',
    pathspecs,
    untracked: options.has('-u -a --include-untracked --all'),
    ignored: options.has('-a --all'),
  }
}

const push: Does = (options) => {
  const refspecs = options.operands.slice(1)
  return {
    op: 'push',
    force: options.has('-f --force --mirror') || refspecs.some((refspec) => refspec.startsWith('+')),
    deletes: options.has('-d --delete --prune') || refspecs.some((refspec) => /^\+?:./.test(refspec)),
    refspecs,
  }
}

/** A plain rebase keeps every change. With a new base, or a list that a script edits, it may leave commits out. */
const rebase: Does = (options) => {
  if (options.has('--abort')) return switchTo('ORIG_HEAD')
  const [upstream = '@{upstream}', name] = options.operands
  const target = options.value('--onto') ?? (options.has('-i --interactive') ? upstream : undefined)
  return target !== undefined && { op: 'move-ref', ref: name ?? 'HEAD', target, replays: true }
}

/** What the remote has is not known, so its branch as last fetched stands for it. */
const fetch: Does = (options) => {
  const [remote, ...refspecs] = options.operands
  return refspecs.map((refspec) => {
    const [, plus, from, name] =
      /^(\+?)(?:refs\/heads\/)?([^:*]+):(?:refs\/heads\/)?(?!refs\/)([^*]+)$/.exec(refspec) ?? []
    return (plus === '+' || options.has('-f --force')) && moveBranch(name, remote === '.' ? from : `${remote}/${from}`)
  })
}

const ERASE: GitOperation = { op: 'erase-history' }

const OTHER: Subcommand = {}

const SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  reset: { long: '--hard --keep --merge --soft', unless: '-p --patch', does: reset },
  checkout: {
    valued: '-b -B --orphan --pathspec-from-file',
    long: '--force --ours --theirs --detach --track',
    asks: '-p --patch',
    undoes: '--ours --theirs -m --merge --conflict',
    does: checkout,
  },
  restore: {
    valued: '-s --source --pathspec-from-file',
    long: '--staged --worktree --source --ours --theirs',
    asks: '-p --patch',
    undoes: '--ours --theirs',
    does: restore,
  },
  switch: {
    valued: '-c -C --create --force-create --orphan',
    long: '--force --discard-changes',
    does: (options) => [
      options.has('-f --force --discard-changes') ? discardAll(options.operands[0]) : switchTo(options.operands[0]),
      moveBranch(options.value('-C --force-create'), options.operands[0]),
    ],
  },
  merge: {
    valued: '-m -F -s -X --strategy --strategy-option',
    undoes: '--abort',
    does: ({ operands }) => switchTo(operands[0], true),
  },
  rebase: { valued: '--onto -x --exec -s -X', undoes: '--abort --skip', does: rebase },
  'cherry-pick': { valued: '-m -X --strategy', undoes: '--abort --skip' },
  revert: { undoes: '--abort --skip' },
  am: { undoes: '--abort --skip' },
  apply: { unless: '--check --cached', undoes: '-R --reverse' },
  'for-each-ref': { valued: '--format --sort --count' },
  fetch: { valued: '--depth -j', does: fetch },
  mv: { long: '--force', unless: '-n' },
  'read-tree': { does: (options) => options.has('--reset') && options.has('-u') && discardAll(options.operands[0]) },
  'checkout-index': {
    long: '--force',
    unless: '--prefix',
    does: (options) =>
      options.has('-f --force') && { op: 'discard', pathspecs: pathspecsOf(options, 0, ['.']), staged: false },
  },
  clean: { valued: '-e --exclude', long: '--force', unless: '-n', asks: '-i --interactive', does: clean },
  rm: {
    long: '--force --cached',
    unless: '-n --cached',
    does: (options) => ({ op: 'remove', pathspecs: pathspecsOf(options), force: options.has('-f --force') }),
  },
  submodule: {
    long: '--force',
    does: (options, { args, folder, report }) => {
      if (options.operands[0] === 'foreach' && /\b(?:reset|checkout|restore)\b/.test(args.join(' ')))
        report.mayReplace('edits', folder)
      const deinit = options.operands[0] === 'deinit'
      const resets = options.has('-f --force') && (deinit || options.operands[0] === 'update')
      return resets && { op: 'reset-submodules', pathspecs: pathspecsOf(options, 1, WHOLE_TREE), deinit }
    },
  },
  branch: { valued: '-u --format --sort', long: '--delete --force --move', does: branch },
  tag: {
    valued: '-m -F -u',
    long: '--delete',
    does: (options) =>
      options.has('-d --delete') && {
        op: 'delete-refs',
        refs: options.operands.map((name) => `refs/tags/${name}`),
        force: true,
      },
  },
  'update-ref': {
    valued: '-m',
    does: (options) => {
      const [ref = '*', target = '*'] = options.operands
      return options.has('-d') ? { op: 'delete-refs', refs: [ref], force: true } : { op: 'move-ref', ref, target }
    },
  },
  stash: { valued: '-m --message', long: '--include-untracked --all', unless: '-p --patch -S --staged', does: stash },
  worktree: {
    valued: '-b -B --reason',
    long: '--force',
    does: (options, { folder, report }) => {
      const [verb, path, commit] = options.operands
      if (verb === 'add') return moveBranch(options.value('-B'), commit)
      if (verb !== 'remove' || path === undefined) return false
      return {
        op: 'remove-worktree',
        worktree: report.place(resolvePath(path, folder)),
        force: options.has('-f --force'),
      }
    },
  },
  push: { valued: '-o --push-option --repo', long: '--force --mirror --delete --prune', unless: '-n', does: push },
  add: {
    long: '--force --all --update',
    unless: '-n -p -i -N --patch --intent-to-add',
    does: (options) => ({
      op: 'add',
      pathspecs: pathspecsOf(options, 0, options.has('-A -u --all --update') ? WHOLE_TREE : []),
      untracked: !options.has('-u --update'),
      ignored: options.has('-f --force'),
    }),
  },
  commit: {
    valued: '-m --message -F --file -C -c --author --date --fixup --squash --trailer',
    does: (options) => ({ op: 'commit', pathspecs: pathspecsOf(options), all: options.has('-a --all') }),
  },
  // It deletes the ignored files of each folder that it leaves out.
  'sparse-checkout': {
    does: ({ operands: [verb = ''] }, { folder, report }) => {
      if (/^(?:set|init|reapply)$/.test(verb)) report.mayReplace('tree', folder)
      return false
    },
  },
  'filter-branch': { does: () => ERASE },
  'filter-repo': { unless: '--analyze --version', does: () => ERASE },
  prune: { unless: '-n', does: () => ERASE },
  reflog: { unless: '-n', does: ({ operands: [verb] }) => (verb === 'expire' || verb === 'delete') && ERASE },
  gc: { long: '--prune', does: (options) => /^(?:now|all)$/.test(options.value('--prune') ?? '') && ERASE },
}

function spelledOut(arg: string, long: string): string {
  if (!arg.startsWith('--')) return arg
  const name = /^--[a-z-]{2,}/.exec(arg)?.[0]
  const whole = name && [...wordSet(long), '--dry-run'].find((option) => option.startsWith(name))
  return whole ? whole + arg.slice(name.length) : arg
}

const startOf = (globals: Options, cwd: string, reader: Reader): string =>
  globals.values('-C').reduce((folder, next) => reader.pathOf(next, folder), cwd)

function commandOf(name: string, { all, operands, dashesAt = operands.length }: Options, folder: string): GitCommand {
  const words = operands.slice(0, dashesAt)
  const whole = name === 'stash' ? `stash ${words.shift() ?? 'push'}` : name
  return { name: whole, options: all, operands: words, paths: operands.slice(dashesAt), folder }
}

const git: Describer = ({ program, args, cwd, input = '' }, report, reader) => {
  const { scope } = reader
  const globals = new Options(program === 'git' ? args : [program.slice(4), ...args], GLOBAL_VALUED, true)
  const name = globals.operands[0] ?? ''
  const rest = globals.operands.slice(1)
  const start = startOf(globals, cwd, reader)
  const located = (option: string, variable: string): string | undefined => {
    const word = globals.value(option) ?? (scope.variables.has(variable) ? scope.text(variable) : '')
    return word ? resolvePath(word, start) : undefined
  }
  const folder = located('--work-tree', 'GIT_WORK_TREE') ?? start
  const {
    valued,
    long = '',
    unless,
    asks,
    undoes,
    does,
  } = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name]! : OTHER
  const options = new Options(
    rest.map((arg) => asGlob(spelledOut(arg, long))),
    valued,
  )
  if (options.has('-h --dry-run')) return
  report.gitCommand(commandOf(asGlob(name), options, asGlob(folder)))
  if (wordSet('diff log show archive').has(name) && options.has('-o --output'))
    report.files(
      'overwrite',
      new Options(rest, '-o --output').values('-o --output').map((word) => resolvePath(word, start)),
    )
  if (options.has(unless)) return
  if (options.has(asks)) return input === '' ? undefined : report.mayReplace('tree', folder)
  if (options.has(undoes)) report.mayReplace('edits', folder)
  for (const operation of [does?.(options, { args, settings: globals.values('-c'), folder: start, report })].flat())
    if (operation) report.git(operation, folder, located('--git-dir', 'GIT_DIR'))
  if (name === 'apply' || name === 'am') return report.files('edit', patchedPaths(rest, input, folder, reader))
  if (name !== 'rm' && name !== 'mv') return
  const named = new Options(rest).operands.filter((word) => name === 'mv' || !/^[./*:]+$/.test(word))
  const paths = named.map((word) => resolvePath(word, folder))
  // Git keeps a copy of what it removes, so that counts as an edit.
  if (name === 'rm') report.files('edit', paths, { recursive: true })
  else report.transfer('move', paths.slice(0, -1), paths.at(-1) ?? '', { keeps: !options.has('-f --force') })
}

/** Below the top of a repository, git reads a patch's names from the top, and leaves out what lies elsewhere. */
function patchedPaths(args: readonly string[], input: string, folder: string, reader: Reader): string[] {
  const options = new Options(args, '-p -C --directory --exclude --include --whitespace')
  if (options.has('--stat --numstat --summary') && !options.has('--apply')) return []
  const files = options.operands.map((word) => resolvePath(word, folder))
  const excluded = options.values('--exclude').map(wildcard)
  return patchedNames(files, input, options.value('-p') ?? '1', reader)
    .filter((name) => !excluded.some((test) => test(name)))
    .map((name) => {
      const inner = `${options.value('--directory') ?? '.'}/${name}`
      const fromTop = resolvePath(inner, topOf(folder, reader))
      return isWithin(fromTop, folder) ? fromTop : resolvePath(inner, folder)
    })
}

/** An alias cannot hide a command of git's own, so these everyday ones need no look at its config. */
const BUILT_IN = `status diff log show grep blame pull remote config init clone describe rev-parse rev-list ls-files ls-tree
  ls-remote cat-file merge-base diff-tree show-ref check-ignore shortlog archive bisect`

function followAlias(globals: Options, folder: string, input: string | undefined, reader: Reader): string | undefined {
  const [name, ...rest] = globals.operands
  if (name === undefined || Object.hasOwn(SUBCOMMANDS, name) || wordSet(BUILT_IN).has(name)) return undefined
  const alias = aliasOf(name, globals.values('-c'), folder, reader)
  if (!alias) return undefined
  const isShell = alias.startsWith('!')
  return reader.unlessRecursive(`git ${name}`, () =>
    reader.scope.isolated(() => {
      reader.changeDirectory(isShell ? topOf(folder, reader) : folder)
      return reader.spawn('bash', `${isShell ? alias.slice(1) : `git ${alias}`} "$@"`, ['git', ...rest], input)
    }),
  )
}

/** The workspace is taken to be a repository. */
function topOf(folder: string, { machine, start: { workspace } }: Reader): string {
  return !machine && `${folder}/`.startsWith(`${workspace}/`) ? workspace : folder
}

/** A clone from another machine often fails, so its folder is not counted on. */
function folderMadeBy([subcommand, ...args]: readonly string[]): string | undefined {
  if (subcommand !== 'init' && subcommand !== 'worktree' && subcommand !== 'clone') return undefined
  const [first, second] = new Options(args, '-b -B --branch --depth').operands
  if (subcommand === 'init') return first
  return (subcommand === 'worktree' ? first === 'add' : !first?.includes(':')) ? second : undefined
}

/** What `git` prints, where it is a path or a name. */
function gitOutput(args: readonly string[], folder: string, reader: Reader): string | undefined {
  const [subcommand] = args
  const made = folderMadeBy(args)
  if (made !== undefined) reader.disk.setFolder(resolvePath(made, folder), 'there')
  if (subcommand === 'ls-files') return args.length === 1 || args.join(' ') === 'ls-files -z' ? '*\n' : `${SOME_NAME}\n`
  if (subcommand === 'diff' && args.includes('--name-only')) return `${SOME_NAME}\n`
  if (subcommand === 'branch' || subcommand === 'describe') return `${SOME_NAME}\n`
  if (subcommand !== 'rev-parse') return undefined
  const root = topOf(folder, reader)
  if (args.includes('--show-toplevel')) return `${root}\n`
  return args.some((arg) => /^--(?:absolute-)?git-(?:common-)?dir$/.test(arg)) ? `${root}/.git\n` : `${SOME_NAME}\n`
}

const RUN_COMMANDS: Readonly<Record<string, Wrapper>> = {
  submodule: { subcommands: { foreach: { joins: true, inside: SOME_NAME } } },
  bisect: { subcommands: { run: {} } },
  rebase: { code: '-x --exec', afterDashes: true },
}
const runsCommand = unwrap({ valued: '-c --git-dir --work-tree', directory: '-C', subcommands: RUN_COMMANDS })

const follows: Behaviour = (call, reader) => {
  const globals = new Options(call.args, GLOBAL_VALUED, true)
  const folder = startOf(globals, call.cwd, reader)
  if (Object.hasOwn(RUN_COMMANDS, globals.operands[0] ?? '')) return runsCommand(call, reader)
  return gitOutput(globals.operands, folder, reader) ?? followAlias(globals, folder, call.input, reader) ?? UNKNOWN
}

export const GIT: Programs = {
  git: { does: git, follows },
  // Its subcommands are programs too, such as `git-reset`.
  ...Object.fromEntries(Object.keys(SUBCOMMANDS).map((name) => [`git-${name}`, { does: git }])),
}
