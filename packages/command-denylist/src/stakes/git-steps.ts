// What the git effects of one call would discard from the working tree, step by step.
import { posix } from 'node:path'
import { entryNow, placeOf, type GitChange, type Repository } from '@dsh-gates/rules-core/facts'
import { hasWildcard, resolvePath, wildcard } from '@dsh-gates/rules-core/internal'
import type { GitEffect, RunEffect } from '@dsh-gates/rules-core/shell'
import { History, stagedVersion } from './history.ts'
import { excluding, isWithin } from './names.ts'
import { spotOf, type Spot, type Survey } from './survey.ts'
import type { Dropped, Loss, Unsaved } from './types.ts'

type Of<Op> = Extract<GitEffect, { op: Op }>
type GitLoss = Pick<Loss, 'files' | 'dropped'>
type Discard = Pick<Of<'discard'>, 'pathspecs' | 'source' | 'staged'>

/** An earlier `git stash`, `git add` or `git commit` of the same call. */
interface Saving {
  readonly effect: Of<'stash' | 'add' | 'commit'>
  readonly folder: string
}

const NOTHING: GitLoss = { files: [], dropped: [] }
const WHOLE_TREE = [':/']

/** Whether it can lose something on this computer. Most git commands cannot, and are not looked into. */
export function mayLoseWork(effect: GitEffect): boolean {
  switch (effect.op) {
    case 'reset':
      return effect.mode !== 'soft' && effect.mode !== 'mixed'
    case 'checkout':
      return effect.names.length > 1 || mayBeFile(effect.names[0]!, effect.repository.path)
    case 'remove':
    case 'delete-refs':
      return effect.force
    default:
      return !['erase-history', 'push', 'stash', 'add', 'commit'].includes(effect.op)
  }
}

function mayBeFile(name: string, folder: string): boolean {
  return hasWildcard(name) || name.startsWith(':') || entryNow(resolvePath(name, folder)) !== undefined
}

export class GitSteps {
  readonly #survey: Survey
  readonly #history: History
  #savings: Saving[] = []
  /** An earlier step takes changes out of the index, so that being staged no longer protects them. */
  #unstaged = false
  /** An earlier step turns commits back into edits. */
  #uncommitted: Of<'reset'> | undefined

  constructor(survey: Survey) {
    this.#survey = survey
    this.#history = new History(survey.site.authorship)
  }

  run({ program, args }: RunEffect): void {
    if (program !== 'git') return
    const line = args.join(' ')
    if (/\breset\b|\brestore\b.* (?:--staged|-S)\b|\brm\b.* --cached\b/.test(line) && !line.includes('--hard'))
      this.#unstaged = true
    if (/\bstash pop\b/.test(line)) this.#savings = this.#savings.filter(({ effect }) => effect.op !== 'stash')
    this.#history.note(args)
  }

  /** Notes a step that loses nothing by itself. */
  pass(effect: GitEffect): void {
    if (effect.op === 'reset' && effect.target !== 'HEAD') this.#uncommitted = effect
    if (effect.op === 'push' && effect.deletes) this.#history.noteRemoteDeletion(effect.refspecs)
    if (effect.op === 'stash' || effect.op === 'add' || effect.op === 'commit')
      this.#savings.push({ effect, folder: placeOf(effect.repository.path, true) })
  }

  /** Throws if git cannot be asked. */
  async lose(effect: GitEffect): Promise<GitLoss> {
    const { repository: place, gitDir } = effect
    if ([place, gitDir].some((paths) => paths && (paths.machine || paths.kind !== 'exact')))
      throw new Error('not known')
    const folder = placeOf(place.path, true)
    const repository = await this.#survey.repositoryOf(folder, gitDir?.path)
    // An earlier step may make the folder, by a clone or a move.
    if (!repository || !entryNow(folder)) throw new Error('there is no repository yet')
    const dropped = async (find: () => Promise<Dropped[]>): Promise<Dropped[]> =>
      (await this.#survey.attempt(find)) ?? []

    switch (effect.op) {
      case 'reset': {
        const { mode, target } = effect
        if (target !== 'HEAD') this.#savings = this.#savings.filter((saving) => saving.effect.op === 'stash')
        const everything = { pathspecs: WHOLE_TREE, source: target, staged: true }
        const [commits, loss] = await Promise.all([
          dropped(() => this.#history.move(repository, 'HEAD', target)),
          mode === 'keep' ? NOTHING : this.#discard(repository, folder, everything),
        ])
        // `--merge` is how a merge is given up, and git keeps the edits that are not staged.
        const files = mode === 'merge' ? loss.files.map((file) => ({ ...file, savedEarlier: true })) : loss.files
        return { files, dropped: [...commits, ...loss.dropped] }
      }
      case 'checkout': {
        const [first, ...pathspecs] = effect.names
        const isCommit =
          !hasWildcard(first!) && !/^[.:/]/.test(first!) && (await repository.fullName(first!)) !== undefined
        if (!isCommit) return this.#discard(repository, folder, { pathspecs: effect.names, staged: false })
        return pathspecs.length > 0
          ? this.#discard(repository, folder, { pathspecs, source: first!, staged: true })
          : NOTHING
      }
      case 'discard':
        return this.#discard(repository, folder, effect)
      case 'remove':
        return this.#discard(repository, folder, { pathspecs: effect.pathspecs, staged: true })
      case 'clean':
        return { files: await this.#clean(repository, folder, effect), dropped: [] }
      case 'reset-submodules': {
        const changes = await repository.changes(effect.pathspecs, folder, false)
        const files = await this.#survey.walk(changes.filter(({ state }) => state === 'submodule').map(spotOf))
        return { files: files.filter(({ state }) => effect.deinit || state === 'edited'), dropped: [] }
      }
      case 'remove-worktree': {
        const path = placeOf(effect.worktree.path, true)
        const worktree = await this.#survey.repositoryOf(path)
        if (worktree?.top !== path) throw new Error('git knows the worktree by another name')
        const files = await this.#survey.walk([{ path, state: 'plain' }])
        return {
          files: files.filter(({ state }) => effect.force || state === 'ignored'),
          dropped: await dropped(() => this.#history.leaveWorktree(worktree)),
        }
      }
      case 'delete-refs':
        return { files: [], dropped: await this.#history.delete(repository, effect.refs) }
      case 'move-ref':
        return { files: [], dropped: await this.#history.move(repository, effect.ref, effect.target) }
      case 'drop-stash':
        return this.#dropStash(repository, effect)
      default:
        return NOTHING
    }
  }

  /** Whether an earlier step stashes or commits a file. */
  isSaved({ path, state }: Unsaved): boolean {
    const commitAt = this.#savings.findLastIndex(({ effect }) => effect.op === 'commit')
    return this.#savings.some(({ effect, folder }, at) => {
      const isTracked = state === 'edited' || state === 'plain'
      if (effect.op === 'commit') return isTracked && covers(effect.all ? WHOLE_TREE : effect.pathspecs, folder, path)
      const takes = isTracked || (state === 'untracked' && effect.untracked) || (state === 'ignored' && effect.ignored)
      return takes && (effect.op === 'stash' || at < commitAt) && covers(effect.pathspecs, folder, path)
    })
  }

  async #discard(repository: Repository, folder: string, { pathspecs, source, staged }: Discard): Promise<GitLoss> {
    if (pathspecs.length === 0) return NOTHING
    const earlier = this.#uncommitted
    this.#uncommitted = undefined
    const isOtherCommit = source !== undefined && source !== 'HEAD'
    const [changes, inTheWay = [], commits = []] = await Promise.all([
      repository.changes(pathspecs, folder, false),
      isOtherCommit ? this.#survey.attempt(() => repository.untrackedIn(source, pathspecs, folder)) : [],
      earlier && this.#survey.attempt(() => this.#history.move(repository, 'HEAD', earlier.target)),
    ])
    const losesStaged = staged || this.#unstaged
    const tracked = changes.filter(({ state, edited }) => state === 'tracked' && (edited || losesStaged))
    const spots = tracked.map((change): Spot => ({
      ...spotOf(change),
      base: (losesStaged ? change.head : change.index) ?? '',
    }))
    const files = await this.#survey.walk(spots)
    // What the commit puts in the way of an untracked file may be a build's output, but is rarely the same.
    const untracked = await this.#survey.walk(inTheWay.map((path) => ({ path, state: 'untracked' })))
    const isOwn = new Set(files.filter(({ author }) => author === 'turn').map(({ path }) => path))
    const versions = tracked.filter(({ edited, head, index }) => losesStaged && edited && index && index !== head)
    const isSaved = this.#savings.some(({ effect }) => effect.op !== 'add')
    return {
      files: [...files, ...untracked],
      dropped: [
        ...commits,
        ...versions.map((change) => stagedVersion(repository, change, isOwn.has(change.path), isSaved)),
      ],
    }
  }

  async #clean(repository: Repository, folder: string, effect: Of<'clean'>): Promise<Unsaved[]> {
    const changes = await repository.changes(effect.pathspecs, folder, true)
    const isExcluded = excluding(effect.excludes, repository.top)
    const goes = ({ path, state, head }: GitChange): boolean => {
      if (state === 'ignored') return effect.ignored !== 'kept'
      const isUntracked = state === 'untracked' || (state === 'tracked' && head === undefined && this.#unstaged)
      const isKeptFolder = !effect.folders && entryNow(path)?.isDirectory() === true && path !== folder
      return isUntracked && effect.ignored !== 'only' && !isKeptFolder
    }
    const states = new Map(changes.map((change) => [change.path, goes(change) ? spotOf(change).state : null]))
    // Git names a whole ignored folder even if the pathspec lies inside it.
    const takes = (path: string): boolean =>
      covers(effect.pathspecs, folder, path) && (effect.ignored === 'only' || !isExcluded(path))
    return this.#survey.walk(changes.filter(goes).map(spotOf), { takes, states, keepsRepositories: !effect.nested })
  }

  async #dropStash(repository: Repository, { stash }: Of<'drop-stash'>): Promise<GitLoss> {
    const made = this.#savings.findLast(({ effect }) => effect.op === 'stash')
    if (made?.effect.op !== 'stash') return { files: [], dropped: await this.#history.dropStash(repository, stash) }
    // The stash that goes is one that this call makes, of files that are still in the working tree.
    this.#savings = this.#savings.filter((saving) => saving !== made)
    const { pathspecs, untracked, ignored } = made.effect
    const changes = await repository.changes(pathspecs, made.folder, untracked)
    const stashed = changes.filter(({ state }) => state !== 'submodule' && (state !== 'ignored' || ignored))
    const states = new Map(changes.filter((change) => !stashed.includes(change)).map(({ path }) => [path, null]))
    const files = await this.#survey.walk(stashed.map(spotOf), { states, keepsRepositories: true })
    return {
      files: files.map((file) => ({ ...file, savedEarlier: this.#history.hasAppliedStash })),
      dropped: stash === 'stash@{0}' ? [] : await this.#history.dropStash(repository, 'all'),
    }
  }
}

/** Errs towards yes for pathspec magic, which only git can work out. */
function covers(pathspecs: readonly string[], folder: string, path: string): boolean {
  return pathspecs.some((pathspec) => {
    if (pathspec.startsWith(':')) return true
    const whole = resolvePath(pathspec, folder)
    const fits = wildcard(`${posix.relative(`/${folder}`, `/${whole}`)}*`)
    return isWithin(path, whole) || (hasWildcard(pathspec) && fits(posix.relative(`/${folder}`, `/${path}`)))
  })
}
