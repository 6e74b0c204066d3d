// Finds the files below some paths that git could not bring back. It asks git first, so that it never walks what git keeps.
import type { Stats } from 'node:fs'
import { posix } from 'node:path'
import {
  entriesIn,
  entryAt,
  entryNow,
  forEach,
  isOnThisDisk,
  isRepository,
  namesIn,
  Repository,
  repositoryFinder,
  type GitAccess,
  type GitChange,
} from '@dsh-gates/rules-core/facts'
import { cached, isWithin, upFrom } from '@dsh-gates/rules-core/internal'
import type { Authorship } from './authorship.ts'
import {
  isBuildInput,
  isHardWon,
  isJunk,
  isLockFile,
  isManifest,
  isOutputFile,
  isPrecious,
  isRebuilt,
  isToolMarker,
  isUserData,
  outputFolder,
} from './names.ts'
import type { FileState, Unsaved } from './types.ts'

const MAX_FILES = 20_000
/** Output is copied only as a courtesy. */
const MAX_OUTPUT_FILES = 1000
const MAX_PATHSPECS = 100
const GIT_SECONDS = 10
const DISK_SECONDS = 20

/** What a look needs to know of where it is. */
export interface Site extends GitAccess {
  /** With links followed, as is `home`. */
  readonly workspace: string
  readonly home: string
  readonly authorship: Authorship
  readonly isTemp: (path: string) => boolean
}

/** A path to look at, and what is known of it from above. */
export interface Spot {
  readonly path: string
  readonly state: FileState
  /** Git's id for the content that would be left of a tracked file. */
  readonly base?: string | undefined
}

export interface Sweep {
  /** Whether the effect takes this file. Default: it takes all. */
  readonly takes?: ((path: string) => boolean) | undefined
  /** What git says of paths further down. Null for those that are left alone. */
  readonly states?: ReadonlyMap<string, FileState | null>
  readonly keepsRepositories?: boolean
}

/** `built` is certainly output, and `likely` probably. `scratch` is a place for files that nobody means to keep. */
type Kind = 'work' | 'likely' | 'scratch' | 'built'
type Step = Spot & { readonly kind: Kind }

const mayBeHandMade = (path: string): boolean => isPrecious(path) || isBuildInput(path)

/** One look, for one call. Its methods do not throw: what cannot be seen is counted in `blindSpots`. */
export class Survey {
  readonly site: Site
  blindSpots = 0
  tooMany = false
  /** The paths looked at so far that are, or hold, committed files. */
  readonly inGit: { top: string; path: string }[] = []
  readonly #access: GitAccess
  readonly #deadline = Date.now() + DISK_SECONDS * 1000
  /** Every path that the call names, so that one question to git serves all its steps. */
  readonly #expected: readonly string[]
  readonly #find: (folder: string) => Promise<Repository | undefined>
  readonly #answers = new Map<Repository, { about: readonly string[]; changes: Promise<GitChange[]> }>()
  readonly #manifests = new Map<string, Promise<boolean>>()
  readonly #links = new Map<string, boolean>()
  #files = 0
  #outputFiles = 0

  constructor(site: Site, expected: readonly string[] = []) {
    this.site = site
    this.#expected = expected
    this.#access = { ...site, signal: AbortSignal.any([site.signal, AbortSignal.timeout(GIT_SECONDS * 1000)]) }
    this.#find = repositoryFinder(this.#access)
  }

  /** Runs a part of the look, and goes on without its result if it fails. */
  async attempt<Result>(part: () => Promise<Result>): Promise<Result | undefined> {
    try {
      this.site.signal.throwIfAborted()
      if (Date.now() < this.#deadline) return await part()
    } catch {
      // Counted below.
    }
    this.blindSpots++
    return undefined
  }

  /** The repository that a folder is in. `gitDir` is for one whose history is kept elsewhere. */
  repositoryOf(folder: string, gitDir?: string): Promise<Repository | undefined> {
    if (gitDir !== undefined) return Promise.resolve(new Repository(folder, this.#access, gitDir))
    return this.#find(folder)
  }

  /** What is unsaved at or below these paths, which exist. */
  async below(roots: readonly string[], takes?: Sweep['takes']): Promise<Unsaved[]> {
    const groups = new Map<Repository | undefined, string[]>()
    for (const root of roots) {
      const isBeyondGit = `${root}/`.includes('/.git/') || this.#ancestry(root).some(this.#isRebuilt)
      const repository = isBeyondGit ? undefined : await this.attempt(() => this.repositoryOf(posix.dirname(root)))
      cached(groups, repository, () => []).push(root)
    }
    const found: Unsaved[][] = []
    for (const [repository, paths] of groups) {
      const spots = paths.map((path): Spot => ({ path, state: 'plain' }))
      found.push(await (repository ? this.#inRepository(repository, paths, takes) : this.walk(spots, { takes })))
    }
    return found.flat()
  }

  async #inRepository(repository: Repository, roots: readonly string[], takes: Sweep['takes']): Promise<Unsaved[]> {
    const changes = await this.attempt(() => this.#changesAt(repository, roots))
    if (!changes)
      return this.walk(
        roots.map((path) => ({ path, state: 'unanswered' })),
        { takes },
      )
    const isRoot = new Set(roots)
    const states = new Map(changes.map((change) => [change.path, spotOf(change).state]))
    const inside = changes.filter(({ path }) => upFrom(path).some((folder) => isRoot.has(folder)))
    const within = roots.flatMap((path): Spot | [] => {
      const around = upFrom(path).find((folder) => states.has(folder))
      if (around === undefined) this.inGit.push({ top: repository.top, path })
      return around === undefined || around === path ? [] : { path, state: states.get(around)! }
    })
    return this.walk([...inside.map(spotOf), ...within], { takes, states })
  }

  #changesAt(repository: Repository, roots: readonly string[]): Promise<GitChange[]> {
    const { top } = repository
    const known = this.#answers.get(repository)
    if (known && roots.every((root) => known.about.some((path) => isWithin(root, path)))) return known.changes
    const wanted = [...new Set([...roots, ...this.#expected.filter((path) => isWithin(path, top))])]
    const about = known || wanted.length > MAX_PATHSPECS || wanted.includes(top) ? [top] : wanted
    // Git leaves out a nested repository if it is also asked about a path inside it.
    const outermost = about.filter((path) => !about.some((other) => other !== path && isWithin(path, other)))
    const pathspecs =
      about[0] === top ? [] : outermost.map((path) => `:(literal)${posix.relative(`/${top}`, `/${path}`)}`)
    const changes = repository.changes(pathspecs, top, true)
    this.#answers.set(repository, { about, changes })
    return changes
  }

  /** Everything at or below these spots, except what tools make again and what a repository further down keeps. */
  async walk(spots: readonly Spot[], sweep: Sweep = {}): Promise<Unsaved[]> {
    const found = new Map<string, Unsaved>()
    const visited = new Set<string>()
    const starts = await forEach([...spots, ...spots.flatMap((spot) => this.#movedInto(spot, sweep))], async (spot) => {
      const kind = await this.attempt(() => this.#kindAt(spot))
      return kind ? [{ ...spot, kind }] : []
    })
    for (let steps: Step[] = starts.flat(); steps.length > 0;) {
      const next = await forEach(steps, async (step) => {
        if (this.tooMany || visited.size === visited.add(step.path).size) return []
        if (step.kind !== 'work' && this.#outputFiles > MAX_OUTPUT_FILES) return []
        return (await this.attempt(() => this.#visit(step, sweep, found))) ?? []
      })
      steps = next.flat()
    }
    return [...found.values()]
  }

  /** The user's work is still theirs after the agent has moved it into a folder of output, which a walk would skip. */
  #movedInto(spot: Spot, { states }: Sweep): Spot[] {
    return this.site.authorship.movedInto(spot.path).flatMap((path) => {
      const known = states?.get(upFrom(path).find((folder) => states.has(folder)) ?? '')
      return known === null || path === spot.path ? [] : { path, state: known ?? spot.state }
    })
  }

  /** Adds what is at one path to `found`, and returns what lies below it. */
  async #visit(step: Step, sweep: Sweep, found: Map<string, Unsaved>): Promise<Step[]> {
    const { path, state, kind } = step
    const { takes = () => true, states } = sweep
    const stats = isOnThisDisk(path) ? await entryAt(path) : undefined
    if (!stats) return []
    if (kind !== 'work') this.#outputFiles++
    const children = stats.isDirectory() ? await entriesIn(path) : []
    if (children.length === 0) {
      const file = takes(path) ? await this.#describe(step, stats) : undefined
      if (file) found.set(path, file)
      return []
    }
    if (state !== 'history') {
      if (children.some(({ name }) => isToolMarker(name))) return []
      const isGitFolder = path.endsWith('/.git')
      if (isGitFolder || (children.some(({ name }) => name === '.git') && (await isRepository(path)))) {
        if (sweep.keepsRepositories) return []
        const repository = (await this.repositoryOf(isGitFolder ? posix.dirname(path) : path))!
        const [files, isOnlyCopy] = await Promise.all([
          isGitFolder ? [] : this.#inRepository(repository, [path], sweep.takes),
          takes(`${repository.top}/.git/HEAD`) && this.#holdsOnlyCopy(repository),
        ])
        for (const file of files) found.set(file.path, file)
        return isOnlyCopy
          ? this.#visit({ path, state: 'history', kind: 'work' }, { takes: (at) => takes(at) && !found.has(at) }, found)
          : []
      }
    }
    const steps: Step[] = []
    for (const child of children) {
      const below = posix.join(path, child.name)
      const known = states?.get(below)
      if (known === null || (child.isDirectory() ? this.#isRebuilt(below) : !takes(below))) continue
      // Of real output, only the top and the folders for data are worth a thought.
      if (kind === 'built' && !mayBeHandMade(below) && !isUserData(`${below}/`, path)) continue
      const spot = { path: below, state: known ?? state }
      steps.push({
        ...spot,
        kind: kind === 'work' && child.isDirectory() ? await this.#kindOfFolder(below, spot.state) : kind,
      })
    }
    return steps
  }

  /** A worktree's or submodule's commits are kept by the repository that it belongs to. */
  async #holdsOnlyCopy(repository: Repository): Promise<boolean> {
    if (!(await entryAt(`${repository.top}/.git`))?.isDirectory()) return false
    return (await this.attempt(() => repository.hasUnpushed())) ?? true
  }

  async #describe({ path, state, base, kind }: Step, stats: Stats): Promise<Unsaved | undefined> {
    const type = stats.isFile() ? 'file' : stats.isSymbolicLink() ? 'link' : stats.isDirectory() ? 'folder' : undefined
    const { authorship } = this.site
    const origin = authorship.originOf(path)
    const isKept = state === 'edited' || state === 'history'
    if (!type || (!isKept && (isJunk(origin, state === 'ignored') || (kind === 'built' && !mayBeHandMade(path)))))
      return undefined
    if (origin !== path && (await (await this.repositoryOf(posix.dirname(origin)))?.hasCommitted(path)))
      return undefined
    const inOutput =
      kind === 'built' || kind === 'scratch' || (kind === 'likely' && !isPrecious(path) && !isHardWon(path))
    const output =
      (state !== 'history' && isLockFile(origin)) ||
      (!isKept && (inOutput || isOutputFile(origin, stats.mode, state === 'ignored')))
    if (++this.#files > MAX_FILES) this.tooMany = true
    const size = type === 'file' ? stats.size : 0
    return {
      path,
      type,
      size,
      state,
      isNew: base === '',
      author: authorship.of(path, stats, base),
      output,
    }
  }

  /** By the folders around it, or those that it was moved from. Undefined for what tools make again. */
  async #kindAt({ path, state }: Spot): Promise<Kind | undefined> {
    // Git still lists the files of a folder that has become a link, but never writes through it.
    const isLink = (folder: string): boolean =>
      cached(this.#links, folder, () => entryNow(folder)?.isSymbolicLink() === true)
    if (state !== 'plain' && upFrom(posix.dirname(path)).some(isLink)) return undefined
    if (state === 'edited') return 'work'
    const origin = this.site.authorship.originOf(path)
    const folders = this.#ancestry(origin)
    if (folders.some(this.#isRebuilt)) return undefined
    if (this.site.isTemp(origin)) return 'scratch'
    if (origin.includes('/.git/')) return 'likely'
    const isFolder = (await entryAt(path))?.isDirectory()
    for (const folder of folders.slice(isFolder ? 0 : 1).toReversed()) {
      const kind = await this.#kindOfFolder(folder, state)
      if (kind !== 'work') return kind
    }
    return 'work'
  }

  async #kindOfFolder(path: string, state: FileState): Promise<Kind> {
    if (state === 'history') return 'work'
    if (path.endsWith('/.cache')) return 'scratch'
    const named = outputFolder(posix.basename(path))
    if (!named) return 'work'
    const parent = posix.dirname(path)
    const hasManifest = await cached(this.#manifests, parent, async () => (await namesIn(parent)).some(isManifest))
    // With no manifest beside it, it may be source that a pattern such as `build` ignores by accident.
    if (state === 'ignored') return named === 'usual' && hasManifest ? 'built' : 'likely'
    return (named === 'usual' || path.endsWith('/out')) && hasManifest ? 'likely' : 'work'
  }

  /** People do put their own files in a project's `.cache`, but not in that of their home folder. */
  readonly #isRebuilt = (folder: string): boolean => isRebuilt(folder) || folder === `${this.site.home}/.cache`

  /** The path and the folders around it, up to the workspace or the home folder, whose own names say nothing. */
  #ancestry(path: string): string[] {
    const { workspace, home } = this.site
    return upFrom(path).filter((folder) => !isWithin(workspace, folder) && !isWithin(home, folder))
  }
}

/** A submodule is found again as the repository that it is. */
export function spotOf({ path, state, head }: GitChange): Spot {
  return {
    path,
    state: state === 'tracked' ? 'edited' : state === 'submodule' ? 'untracked' : state,
    base: state === 'tracked' ? (head ?? '') : undefined,
  }
}
