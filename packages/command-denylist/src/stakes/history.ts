// The commits and stashes that the steps of one call would leave with no ref, and how to get each back.
import { oneLine } from '@dsh-gates/rules-core'
import {
  blobIdOf,
  worktreeAt,
  type Commit,
  type FileDifference,
  type GitChange,
  type Repository,
} from '@dsh-gates/rules-core/facts'
import { counted, hasWildcard, shellQuoted } from '@dsh-gates/rules-core/internal'
import type { GitCommand } from '@dsh-gates/rules-core/shell'
import { hasOption, isOneOf, newBranchOf } from '../engine/git-commands.ts'
import type { Revival } from '../undo/store.ts'
import { shortPath } from '../undo/words.ts'
import type { Authorship } from './authorship.ts'
import { mayBeFile } from './concerns.ts'
import { asPrecaution, type Dropped, type Loss } from './types.ts'

const MAX_COMPARED_FILES = 200
const MAX_NAMED_PATHS = 20
/** `--merged` with no value means HEAD. */
const TRUNK = /^(?:origin\/.*|HEAD|main|master|develop|refs\/heads\/?|)$/
const MAX_REFS = 50
const quoted = (word: string): string => (/^[\w./:@+-]+$/.test(word) ? word : shellQuoted(word))
const gitIn = ({ top }: Pick<Repository, 'top'>, ...words: string[]): string =>
  ['git', '-C', top, ...words].map(quoted).join(' ')
const shortName = (ref: string): string => ref.replace(/^refs\/(?:heads|tags)\//, '')

export class History {
  /** An earlier step puts a stash's changes in the working tree. */
  hasAppliedStash = false
  readonly #authorship: Authorship
  /** The refs that earlier steps delete or move, as patterns. */
  readonly #gone: string[] = []
  /** The names whose commits an earlier step merges, pushes or gives another name. */
  readonly #kept = new Set<string>()
  /** What an earlier step checks out. */
  #head = 'HEAD'
  /** The step that is being looked at has not happened yet. */
  #latest: GitCommand | undefined
  #droppedStashes: number[] = []
  /** Every earlier step that lists branches lists only merged ones. Undefined if none does. */
  #listsMerged: boolean | undefined

  constructor(authorship: Authorship) {
    this.#authorship = authorship
  }

  /** Takes each git command in turn. */
  note(next: GitCommand): void {
    const git = this.#latest
    this.#latest = next
    if (!git) return
    const { name, operands, options, folder } = git
    const [first, second] = operands
    if (name === 'for-each-ref' || (name === 'branch' && !hasOption(git, '-d -D --delete --show-current'))) {
      // The branch that they are merged into is listed too, and it may be the only one that has their commits.
      const isMerged = '--merged' in options && [options['--merged'], ...operands].every((word) => TRUNK.test(word))
      this.#listsMerged = this.#listsMerged !== false && isMerged
    }
    if (name === 'stash apply') this.hasAppliedStash = true
    else if (isOneOf(git, 'checkout, switch') && git.paths.length === 0) {
      if (hasOption(git, '--orphan')) this.#head = options['--orphan']!
      else if (newBranchOf(git)) this.#kept.add((this.#head = this.#named(first)))
      else if (first !== undefined && second === undefined && !mayBeFile(first, folder))
        this.#head = first === '-' ? '@{-1}' : first
    } else if (isOneOf(git, 'merge, cherry-pick')) for (const merged of operands) this.#kept.add(merged)
    else if (name === 'push' && !hasOption(git, '-d --delete')) this.#kept.add(this.#named(second?.split(':')[0]))
    else if (isOneOf(git, 'branch, tag') && first && !hasOption(git, '-d -D -l -v --delete --list --contains --merged'))
      this.#kept.add(this.#named(second))
  }

  /** A revision as git would take it before the call. */
  #named(revision = 'HEAD'): string {
    return revision.replace(/^(?:HEAD|@)(?=$|[~^])/, () => this.#head)
  }

  noteRemoteDeletion(refspecs: readonly string[]): void {
    for (const refspec of refspecs) this.#gone.push(`refs/remotes/*/${shortName(refspec.replace(/^\+?:/, ''))}`)
  }

  /** A name with `*` is picked when the command runs, and may be any that fits. */
  async delete(repository: Repository, names: readonly string[]): Promise<Dropped[]> {
    const picked = new Set<string>()
    for (const pattern of names.filter(hasWildcard))
      for (const ref of await repository.refsLike(pattern)) picked.add(ref)
    // Git refuses to delete the branch that is checked out.
    if (this.#head === 'HEAD') picked.delete(repository.head?.ref ?? '')
    const refs = [...names.filter((name) => !hasWildcard(name)), ...picked]
    if (refs.length > MAX_REFS) throw new Error('too many refs')
    this.#gone.push(...refs)
    const dropped: Dropped[] = []
    for (const ref of refs.filter((name) => !name.startsWith('refs/remotes/'))) {
      const commits = await this.onlyIn(repository, ref, [], true)
      dropped.push(...(picked.has(ref) && this.#listsMerged ? commits.map(asPrecaution) : commits))
    }
    return dropped
  }

  async move(repository: Repository, ref: string, target: string): Promise<Dropped[]> {
    if (ref === target) return []
    const [tip, to] = [this.#named(ref), this.#named(target)]
    if (tip !== ref && (await repository.fullName(tip)) === undefined) throw new Error(`${tip} does not exist yet`)
    const dropped = await this.onlyIn(repository, tip, [to])
    return this.#kept.has(tip) ? dropped.map(asPrecaution) : dropped
  }

  /** The commits that were made on no branch, once HEAD has moved to `target` or its worktree is gone. */
  async leave(repository: Repository, target?: string): Promise<Dropped[]> {
    if ((target && this.#head !== 'HEAD') || (await repository.fullName('HEAD')) !== 'HEAD') return []
    const isCommit = target !== undefined && (await repository.fullName(target)) !== undefined
    return this.onlyIn(repository, 'HEAD', isCommit ? [target] : [])
  }

  /** The commits that only `tip` leads to, once its ref is gone and `kept` stay. */
  async onlyIn(
    repository: Repository,
    tip: string,
    kept: readonly string[] = [],
    isDeleted = false,
  ): Promise<Dropped[]> {
    const ref = await repository.fullName(tip)
    if (!ref) return []
    this.#gone.push(ref)
    const commits = await repository.commitsOnlyIn(tip, this.#gone, kept)
    const [newest, oldest] = [commits[0], commits.at(-1)]
    if (!newest || !oldest) return []
    const [base] = oldest.parents
    const isOne = newest === oldest && newest.parents.length < 2
    const changes = isOne ? newest.changes.filter(({ after }) => after) : await repository.differences(base, newest.id)
    const isComparable = base !== undefined && changes.length > 0 && changes.length <= MAX_COMPARED_FILES
    const isMerged = isComparable && (await repository.hasElsewhere(changes, base, this.#gone, kept))
    const [name, subject] = [shortName(ref), oneLine(newest.subject, 50)]
    // A worktree may be gone by then. The old name may be in use again, and moving it back could lose what is on it.
    const place = { top: worktreeAt(repository.top)?.shared ?? repository.top }
    const underOldName = gitIn(place, ref.startsWith('refs/tags/') ? 'tag' : 'branch', name, newest.id)
    const underNewName = gitIn(place, 'branch', `restored-${newest.id.slice(0, 7)}`, newest.id)
    return [
      {
        what: {
          en: `${counted(commits.length, 'commit')} on ${oneLine(name, 60)} ("${subject}")`,
          zh: ` ${oneLine(name, 60)} 上的 ${commits.length} 个提交（“${subject}”）`,
        },
        command: isDeleted ? `${underOldName} || ${underNewName}` : underNewName,
        own: this.#authorship.committed(Math.min(...commits.map(({ time }) => time)), changes),
        savedEarlier: isMerged || this.#kept.has(name) || (this.#kept.has('HEAD') && ref === repository.head?.ref),
      },
    ]
  }

  async dropStash(repository: Repository, name: string): Promise<Dropped[]> {
    const left = (await repository.stashes())
      .map((stash, at) => ({ stash, at }))
      .filter(({ at }) => !this.#droppedStashes.includes(at))
    const number = /^stash@\{(\d+)\}$/.exec(name)?.[1]
    if (name !== 'all' && number === undefined) throw new Error(`${name} is not known before it runs`)
    const going = name === 'all' ? left : left.slice(Number(number), Number(number) + 1)
    this.#droppedStashes.push(...going.map(({ at }) => at))
    const dropped: Dropped[] = []
    for (const { stash, at } of going) {
      const changes = await changesIn(repository, stash)
      let isInTree = changes.length <= MAX_COMPARED_FILES
      for (const { path, after } of changes) isInTree &&= (await blobIdOf(path)) === after
      const savedEarlier = isInTree || (this.hasAppliedStash && name !== 'all')
      dropped.push({ ...this.#stash(repository, stash, at, changes), savedEarlier })
    }
    return dropped
  }

  /** A stash that has been popped, if a later step reaches one of its files. */
  async poppedStash(repository: Repository, at: number, reaches: (path: string) => boolean): Promise<Dropped[]> {
    const stash = (await repository.stashes())[at]
    const changes = stash ? await changesIn(repository, stash) : []
    return stash && changes.some(({ path }) => reaches(path)) ? [this.#stash(repository, stash, at, changes)] : []
  }

  /** The way back to each stash. */
  async stashesIn(repository: Repository): Promise<Dropped[]> {
    return (await repository.stashes()).map((stash, at) => this.#stash(repository, stash, at, []))
  }

  #stash(repository: Repository, stash: Commit, at: number, changes: readonly FileDifference[]): Dropped {
    const subject = oneLine(stash.subject, 50)
    return {
      what: { en: `stash@{${at}} ("${subject}")`, zh: ` stash@{${at}}（“${subject}”）` },
      command: gitIn(repository, 'stash', 'store', '-m', stash.subject.slice(0, 200), stash.id),
      own: this.#authorship.committed(stash.time, changes),
      savedEarlier: false,
    }
  }
}

async function changesIn(
  repository: Repository,
  { id, parents: [base, , untracked] }: Commit,
): Promise<FileDifference[]> {
  const parts = await Promise.all([
    repository.differences(base, id),
    untracked ? repository.differences(undefined, untracked) : [],
  ])
  return parts.flat()
}

/** A file that was staged and then changed again has a version in the index alone. */
export function stagedVersion(
  repository: Repository,
  { path, index }: GitChange,
  own: boolean,
  savedEarlier: boolean,
): Dropped {
  const name = shortPath(path, repository.top)
  // At the top, since the file's own folder may be gone.
  const copy = `${repository.top}/${path.slice(repository.top.length + 1).replaceAll('/', '-')}.staged`
  return {
    what: { en: `the staged version of ${name}`, zh: ` ${name} 的暂存版本` },
    command: `${gitIn(repository, 'cat-file', 'blob', index!)} > ${quoted(copy)}`,
    own,
    savedEarlier,
  }
}

/** The commands that bring back the committed files which went with some unsaved ones, and touch no file that is there. */
export function committedFiles(losses: readonly Loss[]): Revival[] {
  const byRepository = Map.groupBy(
    losses.flatMap(({ inGit = [] }) => inGit),
    ({ top }) => top,
  )
  return [...byRepository].flatMap(([top, places]) => {
    if (places.some(({ path }) => path === top)) return worktreeRevival(top) ?? []
    const paths = places.length > MAX_NAMED_PATHS ? [] : places.map(({ path }) => path.slice(top.length + 1))
    const missing = gitIn({ top }, '--literal-pathspecs', 'ls-files', '--deleted', '-z', '--', ...paths)
    return {
      what: { en: 'any committed files that went too', zh: '同时被删除的已提交文件' },
      command: `${missing} | ${gitIn({ top }, 'checkout-index', '-z', '--stdin')}`,
    }
  })
}

/** Any other repository that goes itself can give nothing back. */
function worktreeRevival(top: string): Revival | undefined {
  const worktree = worktreeAt(top)
  if (!worktree) return undefined
  const { shared, ref, id } = worktree
  const add = (name: string): string => gitIn({ top: shared }, 'worktree', 'add', '--force', top, name)
  // Git makes a worktree only in an empty folder, and the branch may be gone by then.
  const remake = ref === 'HEAD' ? add(id) : `(${add(shortName(ref))} || ${add(id)})`
  const [here, aside] = [quoted(top), quoted(`${top}.${id.slice(0, 7)}`)]
  return {
    what: { en: 'the worktree around these files', zh: '这些文件所在的工作树' },
    command: `mv ${here} ${aside} && ${remake} && cp -RPp ${aside}/. ${here} && rm -rf ${aside}`,
  }
}
