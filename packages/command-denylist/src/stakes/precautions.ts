// The unsaved work near a step that may take some of it, though nothing says which. It is copied, and nobody is asked.
import { posix } from 'node:path'
import { entryNow, expand, placeOf } from '@dsh-gates/rules-core/facts'
import { isWithin, resolvePath, upFrom } from '@dsh-gates/rules-core/internal'
import { mayTouch, type Effect, type GitCommand } from '@dsh-gates/rules-core/shell'
import { gitCommandOf, hasOption, isOneOf, popsStash } from '../engine/git-commands.ts'
import type { Replacing } from './concerns.ts'
import type { History } from './history.ts'
import { isPrecious } from './names.ts'
import { spotOf, type Spot, type Survey } from './survey.ts'
import { asPrecaution, type Loss, type Unsaved } from './types.ts'

/** Most of these steps replace nothing, so they must stay cheap in a project full of data. */
const MAX_FILES = 500
const MAX_FILE_BYTES = 8 << 20

/** These change neither what git tracks, nor what it has committed or stashed. */
const SETTLED =
  /^(?:status|diff|log|show|grep|ls-|rev-|archive|config|remote|fetch|push|branch|tag|worktree|clean|stash (?:list|show))/

/** A git command that changes one of those. */
type Upheaval = GitCommand & { readonly run: Effect }

export async function replaceable(effect: Replacing, survey: Survey): Promise<Unsaved[]> {
  const { what, paths } = effect
  const files = await (what === 'edits' ? editsAround(paths.path, survey, false) : filesAt(effect, survey))
  return files.filter(({ type, output }) => type !== 'folder' && !output)
}

/**
 * Git is asked before the call, and its answers may not hold after the call's own git commands: an untracked file may be
 * tracked by then, and a stash may have become edits. So if a destructive step follows one, all of these are kept.
 */
export async function unsettled(
  effects: readonly Effect[],
  destructive: ReadonlySet<Effect>,
  survey: Survey,
  history: History,
): Promise<Loss[]> {
  const upheavals: Upheaval[] = []
  let [takesFiles, takesStash] = [false, false]
  for (const effect of effects) {
    const git = gitCommandOf(effect)
    if (git && !SETTLED.test(git.name) && !onlyTakesEditsAway(git)) upheavals.push({ ...git, run: effect })
    if (!destructive.has(effect) || !upheavals[0] || upheavals[0].run.origin === effect.origin) continue
    if (effect.kind === 'git' && effect.op === 'switch') continue
    takesFiles ||= mayTakeFiles(effect, upheavals)
    takesStash ||= upheavals.some((one) => popsStash(one) || isOneOf(one, 'stash drop, stash clear'))
  }
  const losses: Loss[] = []
  for (const [folder, here] of takesFiles || takesStash ? Map.groupBy(upheavals, (one) => one.folder) : []) {
    const files = await editsAround(folder, survey, true)
    const repository = await survey.repositoryOf(placeOf(folder, true))
    if (repository && here.some((one) => one.name.startsWith('stash') && hasOption(one, '-a --all'))) {
      const all = await survey.below([repository.top], firstFew())
      files.push(...all.filter((file) => file.state === 'ignored' && isCheap(file)))
    }
    files.push(...(await survey.below(repositoriesMovedInto(here), firstFew())).filter(isCheap))
    const isOwnStash = isRoundTrip(upheavals) && files.some(({ state }) => state === 'edited')
    const stashes = repository && takesStash && !isOwnStash ? await history.stashesIn(repository) : []
    losses.push({
      effect: here[0]!.run,
      files: takesFiles ? files.filter(({ output }) => !output).map(asPrecaution) : [],
      dropped: stashes.map(asPrecaution),
      reach: 'any',
      scratch: false,
    })
  }
  return losses
}

/** Git spares a repository inside its own, but only until it tracks a file there. */
function repositoriesMovedInto(upheavals: readonly Upheaval[]): string[] {
  return upheavals.flatMap(({ name, operands, paths, folder }) => {
    const target = name === 'mv' ? (paths.at(-1) ?? operands.at(-1)) : undefined
    if (target === undefined) return []
    const [here, landing] = [placeOf(folder, true), placeOf(resolvePath(target, folder), true)]
    return upFrom(landing).filter((path) => !isWithin(here, path) && entryNow(`${path}/.git`))
  })
}

function onlyTakesEditsAway({ name, options, operands }: GitCommand): boolean {
  const words = [name, ...Object.keys(options), ...operands].join(' ')
  return /^(?:checkout(?: \.)?|restore(?: [^-]\S*)*|reset --hard(?: HEAD)?)$/.test(words)
}

/** A file step is judged by the files themselves. A ref can take files along only if the call commits them. */
function mayTakeFiles(effect: Effect, upheavals: readonly Upheaval[]): boolean {
  if (effect.kind !== 'git') return effect.kind === 'run' || (effect.kind === 'may-replace' && effect.what === 'edits')
  const isAboutRef = effect.op === 'delete-refs' || effect.op === 'move-ref'
  return !isAboutRef || upheavals.some(({ name }) => name === 'commit')
}

/** The call first makes a stash, and later takes the newest. That is its own, if there were edits to stash. */
function isRoundTrip(upheavals: readonly Upheaval[]): boolean {
  const [made, taken, ...more] = upheavals.filter(({ name }) => name.startsWith('stash'))
  const takesNewest = isOneOf(taken, 'stash pop, stash drop') && taken!.operands.length === 0
  const takesAll =
    made?.name === 'stash save' || (made?.name === 'stash push' && made.operands.length + made.paths.length === 0)
  return made === upheavals[0] && takesAll && takesNewest && more.length === 0
}

/** In the repository and its submodules. */
async function editsAround(folder: string, survey: Survey, untracked: boolean): Promise<Unsaved[]> {
  const repository = await survey.repositoryOf(placeOf(folder, true))
  const changes = (await repository?.changes([], repository.top, untracked)) ?? []
  const spotsOf = (...states: string[]): Spot[] => changes.filter(({ state }) => states.includes(state)).map(spotOf)
  const edits = await survey.walk(spotsOf('tracked', 'submodule'))
  const states = new Map(spotsOf('ignored').map(({ path }) => [path, null]))
  const others = await survey.walk(spotsOf('untracked'), { states, takes: firstFew(), keepsRepositories: true })
  return [...edits.filter(({ state }) => state === 'edited'), ...others.filter(isCheap)]
}

async function filesAt({ what, paths }: Replacing, survey: Survey): Promise<Unsaved[]> {
  const { workspace, isTemp } = survey.site
  const matches = (await expand(paths, true)).filter(({ path }) => !isTemp(path))
  const isNamed = (path: string): boolean =>
    matches.some(
      ({ path: found, below }) =>
        found === path ||
        (below !== undefined &&
          mayTouch({ paths: { ...paths, path: posix.join(found, below) }, recursive: false }, path)),
    )
  const roots = matches.map(({ path }) => (isWithin(workspace, path) ? workspace : path))
  const files = await survey.below(roots, firstFew(what === 'tree' ? undefined : isNamed))
  return what === 'file' ? files : files.filter(isCheap)
}

const isCheap = ({ path, size }: Unsaved): boolean => size <= MAX_FILE_BYTES || isPrecious(path)

/** A walk meets edits and files near the top first. */
function firstFew(test: (path: string) => boolean = () => true): (path: string) => boolean {
  const taken = new Set<string>()
  return (path) =>
    taken.has(path) || (taken.size < MAX_FILES && !path.includes('/.git/') && test(path) && taken.add(path).has(path))
}
