// Asks git about a repository whose config cannot be trusted: the agent may have written it.
import { posix } from 'node:path'
import { cached } from '../cached.ts'
import { resolvePath } from '../shell/paths.ts'
import { blobIdOf, bytesOf, entryAt, forEach } from './disk.ts'
import { commitOf, gitFolderAt, headOf, isPlainIndex, type Head } from './git-files.ts'

export interface GitAccess {
  readonly signal: AbortSignal
  /** Wraps a command so that it can write nothing. It may throw if there is no sandbox. */
  readonly sandboxed?: ((argv: string[], folder: string) => Promise<string[]>) | undefined
}

/** A path whose content is not simply that of HEAD. An untracked or ignored folder stands for all that is in it. */
export interface GitChange {
  readonly path: string
  /** Every submodule is listed, changed or not, since git is not let into it. */
  readonly state: 'tracked' | 'untracked' | 'ignored' | 'submodule'
  /** The file differs from the index. */
  readonly edited?: boolean
  /** The ids of its content in HEAD and in the index, where it is in them. */
  readonly head?: string | undefined
  readonly index?: string | undefined
}

export interface Commit {
  readonly id: string
  readonly parents: readonly string[]
  /** In milliseconds, but exact only to the second. */
  readonly time: number
  readonly subject: string
  /** Empty for a merge. */
  readonly changes: readonly FileDifference[]
}

/** A file that differs between two commits, with the ids of its content in each. */
export interface FileDifference {
  readonly path: string
  readonly before: string | undefined
  readonly after: string | undefined
}

/** Every setting by which these read-only commands could start a program, apart from filters. */
const INERT = ['core.fsmonitor=', 'core.hooksPath=/dev/null', 'log.showSignature=false']
const ENVIRONMENT = { LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }
const WITH_CHANGES = ['--raw', '--root', '--no-abbrev', '--no-renames']
const LOG = ['log', '-z', '--no-notes', '--encoding=UTF-8', '--format=%H %ct %P%n%s', ...WITH_CHANGES]
const MAX_COMMITS = 1000
const MIN_CORES_FOR_THREADS = 4

let lastStart: Promise<unknown> = Promise.resolve()

const blob = (id: string | undefined): string | undefined => (/[^0]/.test(id ?? '') ? id : undefined)

/** Whether a folder is the top of a repository or of a worktree. */
export async function isRepository(folder: string): Promise<boolean> {
  const git = await entryAt(`${folder}/.git`)
  return git !== undefined && (git.isFile() || (await entryAt(`${folder}/.git/HEAD`)) !== undefined)
}

/** Finds the repository that a folder is in, and looks at each folder once. */
export function repositoryFinder(access: GitAccess): (folder: string) => Promise<Repository | undefined> {
  const known = new Map<string, Promise<Repository | undefined>>()
  const find = (folder: string): Promise<Repository | undefined> =>
    cached(known, folder, async () => {
      if (await isRepository(folder)) return new Repository(folder, access)
      const parent = posix.dirname(folder)
      return parent === folder || parent === '.' ? undefined : find(parent)
    })
  return find
}

/** Paths are absolute, with forward slashes. A method throws if git gives no answer. */
export class Repository {
  readonly top: string
  readonly #access: GitAccess
  readonly #gitDir: string | undefined
  #filtersOff: Promise<string[]> | undefined
  #index: Promise<Buffer> | undefined
  #allChanges: Promise<GitChange[]> | undefined

  constructor(top: string, access: GitAccess, gitDir?: string) {
    this.top = top
    this.#access = access
    this.#gitDir = gitDir
  }

  /** What `git status` says, and the edits that it is told to overlook. Pathspecs start at `folder`. */
  changes(pathspecs: readonly string[], folder: string, untracked: boolean): Promise<GitChange[]> {
    const isWhole = pathspecs.every((path) => path === ':/' || (path === '.' && folder === this.top))
    if (isWhole && untracked) return (this.#allChanges ??= this.#changes([], this.top, true))
    return this.#changes(pathspecs, folder, untracked)
  }

  async #changes(pathspecs: readonly string[], folder: string, untracked: boolean): Promise<GitChange[]> {
    const others = untracked ? ['--untracked-files=normal', '--ignored=matching'] : ['--untracked-files=no']
    const status = ['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=all', ...others]
    const listing = ['ls-files', '-z', '--stage', '-v', '--full-name', '--', ...pathspecs]
    const [records, special] = await Promise.all([
      this.#run([...status, '--', ...pathspecs], folder),
      this.#readIndex().then((index) => (isPlainIndex(index) ? [] : this.#run(listing, folder, /^[a-zS]|^. 160000/))),
    ])
    const changes: GitChange[] = []
    await forEach(records, async (record) => {
      const words = record.split(' ')
      const [kind, letters = '', , headMode, , mode] = words
      const pathFrom = (word: number): string => this.#absolute(words.slice(word).join(' '))
      if (kind === '?' || kind === '!')
        changes.push({ path: pathFrom(1), state: kind === '?' ? 'untracked' : 'ignored' })
      else if (kind === 'u')
        changes.push({
          path: pathFrom(10),
          state: 'tracked',
          edited: true,
          head: blob(words[8]),
          index: blob(words[8]),
        })
      else if (kind === '1') {
        const [path, head, index] = [pathFrom(8), blob(words[6]), blob(words[7])]
        const hasNewMode = head === index && headMode !== mode && mode !== '000000'
        if (!hasNewMode || (await blobIdOf(path)) !== head)
          changes.push({ path, state: 'tracked', edited: letters[1] !== '.', head, index })
      }
    })
    await forEach(special, async (record) => {
      const [, mode, id] = record.split(' ')
      const path = this.#absolute(record.slice(record.indexOf('\t') + 1))
      if (mode === '160000') return changes.push({ path, state: 'submodule' })
      const now = (await blobIdOf(path)) ?? id
      return now !== id && changes.push({ path, state: 'tracked', edited: true, head: id, index: id })
    })
    return changes
  }

  /**
   * Whether a file's bytes are those of a committed file, read from the index with no process. False where that leaves
   * any doubt, as when something is staged, which git marks by dropping the count of the index's top tree.
   */
  async hasCommitted(path: string): Promise<boolean> {
    const [index, id] = await Promise.all([this.#readIndex(), blobIdOf(path)])
    const trees = index.lastIndexOf('TREE')
    const isUnstaged = trees > 0 && /^\0\d/.test(index.toString('latin1', trees + 8, trees + 10))
    return isUnstaged && id !== undefined && index.includes(id, 0, 'hex')
  }

  /** The files that `git add` would take or remove, with or without the untracked and the ignored ones. */
  async addable(pathspecs: readonly string[], folder: string, untracked: boolean, ignored: boolean): Promise<string[]> {
    const others = untracked ? ['--others', ...(ignored ? [] : ['--exclude-standard'])] : []
    const paths = await this.#run(
      ['ls-files', '-z', '--full-name', '--modified', ...others, '--', ...pathspecs],
      folder,
    )
    return paths.map((path) => this.#absolute(path))
  }

  /** Whether git would ignore this file if it did not track it. It need not exist. */
  async ignores(path: string): Promise<boolean> {
    return this.#run(['check-ignore', '--quiet', '--no-index', '--', path]).then(() => true, ifNotFound(false))
  }

  /** The same for a file that has content, in a folder that is no repository yet. */
  async willIgnore(path: string): Promise<boolean> {
    const search = [
      'grep',
      '--no-index',
      '--exclude-standard',
      '--quiet',
      '-e',
      '',
      '--',
      `:(literal)${posix.relative(this.top, path)}`,
    ]
    return this.#run(search).then(() => false, ifNotFound(true))
  }

  /** How the index differs from a commit, which is `before`. */
  async indexAgainst(commit: string, pathspecs: readonly string[], folder: string): Promise<FileDifference[]> {
    const diff = ['diff-index', '--cached', '-z', revision(commit), '--', ...pathspecs]
    return this.#differencesIn(await this.#run(diff, folder))
  }

  /** Read with no process. Undefined if only git can tell. */
  get head(): Head | undefined {
    return headOf(this.#gitFolder)
  }

  /** Whether a branch, here or on a remote, is plainly at the commit that is checked out. It starts no process. */
  isAt(branch: string): boolean {
    const id = commitOf(`refs/heads/${branch}`, this.#gitFolder) ?? commitOf(`refs/remotes/${branch}`, this.#gitFolder)
    return id !== undefined && id === this.head?.id
  }

  /** Such as `refs/heads/main`. `HEAD` if that is detached, empty for a commit with no name, undefined for no commit. */
  async fullName(name: string): Promise<string | undefined> {
    const head = name === 'HEAD' && this.head
    if (head) return head.ref
    const args = ['rev-parse', '--quiet', '--verify', '--symbolic-full-name', revision(name)]
    return this.#run(args).then(([full = '']) => full.trim(), ifNotFound(undefined))
  }

  /** The refs that match a pattern such as `refs/heads/fix*`. */
  async refsLike(pattern: string): Promise<string[]> {
    const [names = ''] = await this.#run(['rev-parse', '--symbolic-full-name', `--glob=${pattern}`])
    return names.split('\n').filter(Boolean)
  }

  /** The commits that only `tip` leads to, newest first, if the refs in `gone` are gone and `kept` stays. */
  async commitsOnlyIn(tip: string, gone: readonly string[], kept: readonly string[]): Promise<Commit[]> {
    return this.#commits([revision(tip), '--not', ...staying(gone, kept)])
  }

  /** Whether commits that stay have brought each of these files to the same content since `base`, as a squash merge does. */
  async hasElsewhere(
    files: readonly FileDifference[],
    base: string,
    gone: readonly string[],
    kept: readonly string[],
  ): Promise<boolean> {
    const paths = files.map(({ path }) => `:(literal)${path.slice(this.top.length + 1)}`)
    const commits = await this.#commits([...staying(gone, kept), '--not', base], paths)
    const contents = new Set(commits.flatMap(({ changes }) => changes.map(({ after }) => after)))
    return files.every(({ after }) => contents.has(after))
  }

  /** Whether it has a commit or a stash that no remote is known to have. */
  async hasUnpushed(): Promise<boolean> {
    const args = ['rev-list', '--max-count=1', '--exclude=refs/tags/*', '--all', '--not', '--remotes']
    const [unpushed, remotes] = await Promise.all([this.#run(args), this.#run(['rev-parse', '--remotes'])])
    // A clone of one tag has no remote branch to compare with.
    const isTagClone = async (): Promise<boolean> =>
      remotes.length === 0 &&
      (await entryAt(`${this.top}/.git/shallow`)) !== undefined &&
      (await this.#run([...args, '--tags'])).length === 0
    return unpushed.length > 0 && !(await isTagClone())
  }

  /** Newest first, so that number `n` is `stash@{n}`. */
  async stashes(): Promise<Commit[]> {
    return (await this.fullName('refs/stash')) ? this.#commits(['--walk-reflogs', 'refs/stash']) : []
  }

  /** The files that `to` adds or changes. Without `from`, every file of a commit that has no parent. */
  async differences(from: string | undefined, to: string): Promise<FileDifference[]> {
    const diff = ['diff-tree', '-r', '-z', '--no-commit-id', '--diff-filter=d', from ?? '--root', revision(to), '--']
    return this.#differencesIn(await this.#run(diff))
  }

  /** Each takes two records: its modes and ids, and then its path. */
  #differencesIn(records: readonly string[]): Promise<FileDifference[]> {
    return forEach(
      records.filter((_, at) => at % 2 === 0),
      async (record, at) => {
        const [, , before, after] = record.split(' ')
        return { path: this.#absolute(records[2 * at + 1]!), before: blob(before), after: blob(after) }
      },
    )
  }

  async #commits(selection: readonly string[], paths: readonly string[] = []): Promise<Commit[]> {
    const records = await this.#run([...LOG, `--max-count=${MAX_COMMITS}`, ...selection, '--', ...paths])
    const commits: Commit[] = []
    for (let at = 0; at < records.length;) {
      const [header = '', subject = ''] = records[at++]!.split('\n')
      const [id = '', seconds, ...parents] = header.trim().split(' ')
      const first = at
      while (/^\n?:/.test(records[at] ?? '')) at += 2
      const changes = await this.#differencesIn(records.slice(first, at))
      commits.push({ id, parents, time: Number(seconds) * 1000, subject, changes })
    }
    return commits
  }

  get #gitFolder(): string {
    return gitFolderAt(this.#gitDir ?? `${this.top}/.git`)
  }

  #readIndex(): Promise<Buffer> {
    return (this.#index ??= bytesOf(`${this.#gitFolder}/index`).catch(() => Buffer.of()))
  }

  #absolute(path: string): string {
    return resolvePath(`${this.top}/${path}`, this.top)
  }

  async #run(args: readonly string[], folder: string = this.top, keep?: RegExp): Promise<string[]> {
    // Git LFS writes as it filters, so it would fail in the sandbox.
    const argv = this.#argv(folder, [...withoutFilter('lfs'), ...args])
    const confined = await this.#access.sandboxed?.(argv, this.top).catch(() => undefined)
    if (confined) return this.#spawn(confined, keep)
    // Only these compare files with the index, and so only they can run a filter.
    const filtersOff =
      args[0] === 'status' || args.includes('--modified') ? await (this.#filtersOff ??= this.#findFilters()) : []
    return this.#spawn(this.#argv(folder, [...filtersOff, ...args]), keep)
  }

  async #findFilters(): Promise<string[]> {
    const keys = await this.#spawn(this.#argv(this.top, ['config', '-z', '--list', '--name-only']), /^filter\./)
    const names = new Set(keys.map((key) => key.slice('filter.'.length, key.lastIndexOf('.'))))
    if ([...names].some((name) => !/^[\w.-]+$/.test(name))) throw new Error('a git filter cannot be switched off')
    return [...names].flatMap(withoutFilter)
  }

  #argv(folder: string, args: readonly string[]): string[] {
    const place = ['-C', folder, `--work-tree=${this.top}`, ...(this.#gitDir ? [`--git-dir=${this.#gitDir}`] : [])]
    // Git would look at files with 20 threads, which leave the host no turn on a small machine.
    const isSmall = process.getBuiltinModule('node:os').availableParallelism() < MIN_CORES_FOR_THREADS
    const settings = isSmall ? [...INERT, 'core.preloadIndex=false'] : INERT
    return ['git', '--no-pager', ...place, ...settings.flatMap((setting) => ['-c', setting]), ...args]
  }

  /** The records of the output, which is split as it arrives so that a long one never holds up the host. */
  async #spawn([program, ...args]: readonly string[], keep = /./s): Promise<string[]> {
    // Starting a process holds the event loop for some milliseconds, so each start gets a turn of its own.
    await (lastStart = lastStart.then(() => new Promise(setImmediate)))
    const { signal } = this.#access
    signal.throwIfAborted()
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^GIT_(?!CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM))/.test(name),
    )
    const env = { ...Object.fromEntries(inherited), ...ENVIRONMENT, GIT_CEILING_DIRECTORIES: posix.dirname(this.top) }
    // Started at the root, so that no `git` in the project is found first.
    const options = { cwd: '/', env, signal, killSignal: 'SIGKILL', windowsHide: true } as const
    const child = process
      .getBuiltinModule('node:child_process')
      .spawn(program!, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] })
    const records: string[] = []
    let [rest, complaint] = ['', '']
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const whole = (rest + text).split('\0')
      rest = whole.pop()!
      for (const record of whole) if (keep.test(record)) records.push(record)
    })
    child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint ||= text))
    return new Promise((resolve, reject) => {
      child.on('error', (error) => {
        for (const stream of [child.stdout, child.stderr]) stream.destroy()
        reject(error)
      })
      child.on('close', (code) => {
        if (code === 0) resolve(rest === '' ? records : [...records, rest])
        else
          reject(code === 1 && complaint === '' ? new NotFound() : new Error(`git said: ${complaint.split('\n')[0]}`))
      })
    })
  }
}

class NotFound extends Error {}

function ifNotFound<Answer>(answer: Answer): (error: unknown) => Answer | Promise<never> {
  return (error) => (error instanceof NotFound ? answer : Promise.reject(error))
}

/** Selects every ref but the stash and those in `gone`, and the commits in `kept`. */
function staying(gone: readonly string[], kept: readonly string[]): string[] {
  return [...[...gone, 'refs/stash'].map((ref) => `--exclude=${ref}`), '--glob=refs/*', ...kept.map(revision)]
}

function withoutFilter(name: string): string[] {
  return ['clean=', 'process=', 'required=false'].flatMap((setting) => ['-c', `filter.${name}.${setting}`])
}

/** A name from a command must never be taken for an option. */
function revision(name: string): string {
  if (name === '-') return '@{-1}'
  if (name.startsWith('-') || name.includes('*')) throw new Error(`the commit ${name} is not known before it runs`)
  return name
}
