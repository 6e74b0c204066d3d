// What the git effects of one call would discard from the working tree, step by step.
import { posix } from 'node:path'
import {
  blobIdOf,
  type FileDifference,
  entryNow,
  forEach,
  haveSameBytes,
  placeOf,
  where,
  type GitChange,
  type Repository,
} from '@dsh-gates/rules-core/facts'
import { hasWildcard, isWithin, resolvePath, wildcard } from '@dsh-gates/rules-core/internal'
import { mayTouch, type FileEffect, type GitCommand, type GitEffect } from '@dsh-gates/rules-core/shell'
import { hasOption, isOneOf, popsStash, untracks } from '../engine/git-commands.ts'
import { stagedVersion, type History } from './history.ts'
import { isPrecious, excluding } from './names.ts'
import { spotOf, type Spot, type Survey, type Sweep } from './survey.ts'
import { asPrecaution, type Dropped, type Loss, type Unsaved } from './types.ts'

type Of<Op> = Extract<GitEffect, { op: Op }>
type GitLoss = Pick<Loss, 'files' | 'dropped'> & Partial<Loss>
type Discard = Pick<Of<'discard'>, 'pathspecs' | 'source' | 'staged'>
/** An earlier `git stash`, `git add` or `git commit` of the same call. */
interface Saving {
  readonly effect: Of<'stash' | 'add' | 'commit'>
  readonly folder: string
}

const NOTHING: GitLoss = { files: [], dropped: [] }
const WHOLE_TREE = [':/']

export class GitSteps {
  readonly #survey: Survey
  readonly #history: History
  /** One answer about untracked files too then serves them all. */
  readonly #hasManySteps: boolean
  #savings: Saving[] = []
  /** An earlier step takes changes out of the index, so that being staged no longer protects them. */
  #unstaged = false
  /** An earlier step turns commits back into edits. */
  #uncommitted: Of<'reset'> | undefined
  /** Every earlier `git add`, whether or not a commit still holds what it took. */
  readonly #adds: Saving[] = []
  /** An earlier step may change what git tracks or ignores. `restored` does so only if a `.gitignore` has edits. */
  #ignores: 'same' | 'restored' | 'changed' = 'same'
  /** A later step has put a new branch or tag on the latest commit of this call. */
  #isCommitKept = false
  #hasChangedFiles = false
  /** An older stash that an earlier step turns back into edits. */
  #popped: { folder: string; at: number } | undefined

  constructor(survey: Survey, history: History, hasManySteps: boolean) {
    this.#survey = survey
    this.#history = history
    this.#hasManySteps = hasManySteps
  }

  run(git: GitCommand): void {
    const { name, options, operands, paths, folder } = git
    const unstages = name === 'reset' ? !hasOption(git, '--hard') : name === 'restore' && hasOption(git, '-S --staged')
    if (unstages || untracks(git)) this.#unstaged = true
    const takesOtherFiles =
      name === 'reset'
        ? [...operands, ...paths].some((word) => word !== 'HEAD')
        : isOneOf(git, 'checkout, switch') && operands.some((word) => !word.startsWith('.'))
    if (takesOtherFiles || untracks(git)) this.#ignores = 'changed'
    else if (/^(?:reset|checkout|restore|stash)\b/.test(name) && this.#ignores === 'same') this.#ignores = 'restored'
    if (popsStash(git)) {
      const made = this.#savings.findLast(({ effect }) => effect.op === 'stash')
      this.#savings = this.#savings.filter((saving) => saving !== made)
      const stash = operands[name === 'stash pop' ? 0 : 1] ?? ''
      if (!made) this.#popped = { folder, at: Number(/\d+/.exec(stash)?.[0] ?? 0) }
    }
    if (name === 'commit') this.#isCommitKept = false
    else if (isOneOf(git, 'branch, tag'))
      this.#isCommitKept ||= operands.length === 1 && Object.keys(options).length === 0
    else if (isOneOf(git, 'checkout, switch')) this.#isCommitKept ||= operands.length === 0 && hasOption(git, '-b -c')
    this.#history.note(git)
  }

  /** Notes a step that changes, moves or deletes files. */
  touch(effect: Pick<FileEffect, 'paths' | 'recursive'>): void {
    this.#hasChangedFiles = true
    const isIgnoreFile = /\/(?:\.gitignore|info\/exclude)$/.test(effect.paths.path)
    if (isIgnoreFile || mayTouch(effect, `${this.#survey.site.workspace}/.gitignore`)) this.#ignores = 'changed'
  }

  /** The stash that an earlier step pops, if its edits are in the way of this one. */
  async poppedInto(reaches: (path: string) => boolean): Promise<Dropped[]> {
    const popped = this.#popped
    const repository = popped && (await this.#survey.repositoryOf(placeOf(popped.folder, true)))
    return repository ? this.#history.poppedStash(repository, popped.at, reaches) : []
  }

  /** Notes a step that loses nothing by itself. */
  pass(effect: GitEffect): void {
    if (effect.op === 'reset' && effect.target !== 'HEAD') this.#uncommitted = effect
    if (effect.op === 'push' && effect.deletes) this.#history.noteRemoteDeletion(effect.refspecs)
    if (effect.op === 'stash' || effect.op === 'add' || effect.op === 'commit')
      this.#savings.push({ effect, folder: placeOf(effect.repository.path, true) })
    if (effect.op === 'add') this.#adds.push(this.#savings.at(-1)!)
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

    switch (effect.op) {
      case 'reset': {
        const { mode, target } = effect
        const isCommitting = this.#savings.some((saving) => saving.effect.op === 'commit')
        if (target !== 'HEAD' && !this.#isCommitKept)
          this.#savings = this.#savings.filter((saving) => saving.effect.op === 'stash')
        const whole = { pathspecs: WHOLE_TREE, source: target, staged: true }
        const [commits, loss] = await Promise.all([
          this.#move(repository, 'HEAD', target),
          mode === 'keep' && !isCommitting ? NOTHING : this.#discard(repository, folder, whole),
        ])
        // `--merge` is how a merge is given up, and git keeps the edits that are not staged.
        const files = mode === 'merge' ? loss.files.map(asPrecaution) : loss.files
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
        if (covers(effect.pathspecs, folder, `${repository.top}/.gitignore`)) this.#ignores = 'changed'
        return this.#discard(repository, folder, { pathspecs: effect.pathspecs, staged: true })
      case 'clean':
        return this.#clean(repository, folder, effect)
      case 'reset-submodules': {
        const changes = await repository.changes(effect.pathspecs, folder, false)
        const files = await this.#survey.walk(changes.filter(({ state }) => state === 'submodule').map(spotOf))
        return { files: files.filter(({ state }) => effect.deinit || state === 'edited'), dropped: [] }
      }
      case 'remove-worktree': {
        const path = placeOf(effect.worktree.path, true)
        const worktree = await this.#survey.repositoryOf(path)
        if (worktree?.top !== path) throw new Error('git knows the worktree by another name')
        // A worktree is often given a copy of the main one's env files.
        const files = await forEach(await this.#survey.walk([{ path, state: 'plain' }]), async (file) => {
          const twin = repository.top + file.path.slice(path.length)
          return repository !== worktree && (await haveSameBytes(file.path, twin)) ? asPrecaution(file) : file
        })
        return {
          files: files.filter(({ state }) => effect.force || state === 'ignored'),
          dropped: await this.#leave(worktree),
          inGit: [{ top: path, path }],
        }
      }
      case 'delete-refs':
        return {
          files: [],
          dropped: await this.#history.delete(repository, effect.refs),
          reach: effect.refs.some(hasWildcard) ? 'some' : 'all',
        }
      case 'move-ref': {
        const commits = await this.#move(repository, effect.ref, effect.target)
        return { files: [], dropped: effect.replays ? commits.map(asPrecaution) : commits }
      }
      case 'switch': {
        const { target, merges } = effect
        if (repository.isAt(target)) return NOTHING
        // Commits on no branch are often just fetched ones, so only the way back to them is kept.
        const left = merges ? [] : await this.#leave(repository, target)
        // A merge leaves out a file that this side has stopped tracking.
        const files = await this.#ignoredIn(repository, target)
        return { files: merges ? files.map(asPrecaution) : files, dropped: left.map(asPrecaution) }
      }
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
      return (
        (isTracked || takes(effect, state)) &&
        (effect.op === 'stash' || at < commitAt) &&
        covers(effect.pathspecs, folder, path)
      )
    })
  }

  /** If its target is not known, all that only the ref leads to is noted, in case it is left behind. */
  async #move(repository: Repository, ref: string, target: string): Promise<Dropped[]> {
    const known = await this.#survey.attempt(() => this.#history.move(repository, ref, target))
    return known ?? (await this.#survey.attempt(() => this.#history.onlyIn(repository, ref)))?.map(asPrecaution) ?? []
  }

  async #leave(repository: Repository, target?: string): Promise<Dropped[]> {
    return (await this.#survey.attempt(() => this.#history.leave(repository, target))) ?? []
  }

  async #discard(repository: Repository, folder: string, { pathspecs, source, staged }: Discard): Promise<GitLoss> {
    if (pathspecs.length === 0) return NOTHING
    const earlier = this.#uncommitted
    this.#uncommitted = undefined
    // After an earlier reset, HEAD and the index hold the files of its target.
    const otherCommit = source !== undefined && source !== 'HEAD' ? source : earlier?.target
    const [changes, incoming, commits = []] = await Promise.all([
      repository.changes(pathspecs, folder, this.#hasManySteps),
      otherCommit ? this.#survey.attempt(() => repository.indexAgainst(otherCommit, pathspecs, folder)) : undefined,
      earlier && this.#survey.attempt(() => this.#history.move(repository, 'HEAD', earlier.target)),
    ])
    const losesStaged = staged || this.#unstaged
    // What is staged just as the commit has it is not lost.
    const differing = incoming && new Set(incoming.map(({ path }) => path))
    const tracked = changes.filter(
      ({ path, state, edited }) => state === 'tracked' && (edited || (losesStaged && differing?.has(path) !== false)),
    )
    const spots = tracked.map((change): Spot => ({
      ...spotOf(change),
      base: (losesStaged ? change.head : change.index) ?? '',
    }))
    const files = [...(await this.#survey.walk(spots)), ...(losesStaged ? await this.#added(changes) : [])]
    const stash = await this.poppedInto((path) => covers(pathspecs, folder, path))
    // What the commit puts in the way of an untracked file may be a build's output, but is rarely the same.
    const inTheWay = incoming?.filter(({ after }) => after === undefined) ?? []
    const untracked = await this.#survey.walk(inTheWay.map(({ path }) => ({ path, state: 'untracked' })))
    const isOwn = new Set(files.filter(({ author }) => author === 'turn').map(({ path }) => path))
    const versions = tracked.filter(({ edited, head, index }) => losesStaged && edited && index && index !== head)
    const isSaved = this.#savings.some(({ effect }) => effect.op !== 'add')
    return {
      files: [...files, ...untracked],
      dropped: [
        ...commits,
        ...stash,
        ...versions.map((change) => stagedVersion(repository, change, isOwn.has(change.path), isSaved)),
      ],
    }
  }

  /** Git refuses to write a commit's file over an untracked one, but not over one that is ignored. */
  async #ignoredIn(repository: Repository, commit: string): Promise<Unsaved[]> {
    const differences = (name: string): Promise<FileDifference[]> => repository.differences('HEAD', name)
    // Git makes a missing branch from the remote's. A name that is neither is no commit, and replaces nothing.
    const changes = await differences(commit).catch(() => differences(`origin/${commit}`).catch(() => []))
    const added = changes.filter(({ before }) => before === undefined)
    const inTheWay = await where(added, async ({ path, after }) => ((await blobIdOf(path)) ?? after) !== after)
    const files = await this.#survey.below(inTheWay.map(({ path }) => path))
    return files
      .filter(({ state }) => state === 'ignored')
      .map((file) => (isPrecious(file.path) ? file : asPrecaution(file)))
  }

  /** The untracked files among these that an earlier `git add` takes. */
  async #added(changes: readonly GitChange[]): Promise<Unsaved[]> {
    const isAdded = ({ path, state }: Unsaved): boolean =>
      this.#adds.some(({ effect, folder }) => takes(effect, state) && covers(effect.pathspecs, folder, path))
    const forced = this.#adds.some(({ effect }) => takes(effect, 'ignored'))
    const files = await this.#among(changes, ({ state }) => state === 'untracked' || (forced && state === 'ignored'))
    return files.filter(isAdded)
  }

  /** The files of the changes that go, without those further down that stay. */
  #among(changes: readonly GitChange[], goes: (change: GitChange) => boolean, sweep: Sweep = {}): Promise<Unsaved[]> {
    // A file that was taken out of the index is untracked too, and goes by that.
    const known = changes.filter(({ state, index }) => state !== 'tracked' || index !== undefined)
    const states = new Map(known.map((change) => [change.path, goes(change) ? spotOf(change).state : null]))
    return this.#survey.walk(changes.filter(goes).map(spotOf), { states, keepsRepositories: true, ...sweep })
  }

  async #clean(repository: Repository, folder: string, effect: Of<'clean'>): Promise<GitLoss> {
    const { pathspecs, ignored, excludes, folders, nested } = effect
    const changes = await repository.changes(pathspecs, folder, true)
    const isExcluded = excluding(excludes, repository.top)
    const goes = ({ path, state, head }: GitChange): boolean => {
      if (state === 'ignored') return ignored !== 'kept'
      const isUntracked = state === 'untracked' || (state === 'tracked' && head === undefined && this.#unstaged)
      const isKeptFolder = !folders && entryNow(path)?.isDirectory() === true && path !== folder
      return isUntracked && (ignored !== 'only' || excludes.length > 0) && !isKeptFolder
    }
    // Git names a whole ignored folder even if the pathspec lies inside it.
    const sweep = { takes: (path: string) => covers(pathspecs, folder, path), keepsRepositories: !nested }
    // What `-e` names counts as ignored.
    const files = (await this.#among(changes, goes, sweep)).filter(({ path, state }) =>
      ignored === 'only' ? state !== 'untracked' || isExcluded(path) : !isExcluded(path),
    )
    const hasNewRules = changes.some(({ path }) => path.endsWith('/.gitignore'))
    const isUnsure = this.#ignores === 'changed' || (this.#ignores === 'restored' && hasNewRules)
    const others = isUnsure
      ? await this.#among(changes, (change) => change.state !== 'submodule' && !goes(change), sweep)
      : []
    return { files: [...files, ...others.map(asPrecaution)], dropped: [] }
  }

  async #dropStash(repository: Repository, { stash }: Of<'drop-stash'>): Promise<GitLoss> {
    const made = this.#savings.findLast(({ effect }) => effect.op === 'stash')
    if (made?.effect.op !== 'stash') return { files: [], dropped: await this.#history.dropStash(repository, stash) }
    // The stash that goes is one that this call makes, of files that are still in the working tree.
    this.#savings = this.#savings.filter((saving) => saving !== made)
    const { pathspecs, untracked, ignored } = made.effect
    const changes = await repository.changes(pathspecs, made.folder, true)
    const goes = ({ state }: GitChange): boolean =>
      state === 'tracked' || (state === 'untracked' ? untracked : state === 'ignored' && ignored)
    const files = [...(await this.#among(changes, goes)), ...(await this.#added(changes))]
    // With nothing to stash, git makes none, and the newest is someone else's.
    const isNewest = stash === 'stash@{0}'
    const isOwn = isNewest && changes.some(goes)
    const older = isOwn ? [] : await this.#history.dropStash(repository, isNewest ? stash : 'all')
    return {
      files: files.map((file) => ({ ...file, savedEarlier: this.#history.hasAppliedStash })),
      dropped: isNewest && this.#hasChangedFiles ? older.map(asPrecaution) : older,
    }
  }
}

/** Whether a stash or an add takes a file that git does not track. */
function takes(effect: Saving['effect'], state: Unsaved['state']): boolean {
  return (
    effect.op !== 'commit' && ((state === 'untracked' && effect.untracked) || (state === 'ignored' && effect.ignored))
  )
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
