// The unsaved work near a step that may take some of it, though nothing says which. It is copied, and nobody is asked.
import { posix } from 'node:path'
import { expand, placeOf } from '@dsh-gates/rules-core/facts'
import { isWithin, Options, resolvePath } from '@dsh-gates/rules-core/internal'
import { mayTouch, type Effect, type MayReplaceEffect, type RunEffect } from '@dsh-gates/rules-core/shell'
import type { History } from './history.ts'
import { isPrecious } from './names.ts'
import { spotOf, type Spot, type Survey } from './survey.ts'
import { asPrecaution, type Loss, type Unsaved } from './types.ts'

/** Most of these steps replace nothing, so they must stay cheap in a project full of data. */
const MAX_FILES = 500
const MAX_FILE_BYTES = 8 << 20

/** Git commands that only read, or only take edits away. What git says before them still holds after them. */
const SETTLED =
  /^(?:status|diff|log|show|grep|ls-files|rev-parse|archive|config|remote|fetch|push|branch|tag|worktree|clean|stash (?:list|show))\b|^(?:checkout (?:-- |\.$)|restore [^-]*$|reset --hard(?: HEAD)?$)/
const STASHES_IGNORED = /^stash (?:\S+ )*(?:-[a-z]*a[a-z]*|--all)(?: |$)/
const TAKES_STASH = /^stash (?:-\S+ )*(?:pop|branch|drop|clear)\b/

/** A git command that changes what git tracks, has committed or has stashed. `line` starts at its subcommand. */
interface Upheaval {
  readonly run: RunEffect
  readonly line: string
  readonly folder: string
}

type Replacing = Pick<MayReplaceEffect, 'what' | 'paths'>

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
    const upheaval = effect.kind === 'run' && upheavalOf(effect)
    if (upheaval) upheavals.push(upheaval)
    if (!destructive.has(effect) || !upheavals[0] || upheavals[0].run.origin === effect.origin) continue
    if (effect.kind === 'git' && effect.op === 'switch') continue
    takesFiles ||= mayTakeFiles(effect, upheavals)
    takesStash ||= upheavals.some(({ line }) => TAKES_STASH.test(line))
  }
  const losses: Loss[] = []
  for (const [folder, here] of takesFiles || takesStash ? Map.groupBy(upheavals, (one) => one.folder) : []) {
    const files = await editsAround(folder, survey, true)
    const repository = await survey.repositoryOf(placeOf(folder, true))
    if (repository && here.some(({ line }) => STASHES_IGNORED.test(line))) {
      const all = await survey.below([repository.top], firstFew())
      files.push(...all.filter((file) => file.state === 'ignored' && isCheap(file)))
    }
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

function upheavalOf(run: RunEffect): Upheaval | false {
  if (run.program !== 'git' || run.dryRun || run.origin.machine) return false
  const globals = new Options(run.args, '-C -c', true)
  const line = globals.operands.join(' ')
  return !SETTLED.test(line) && { run, line, folder: resolvePath(globals.value('-C') ?? '.', run.origin.cwd) }
}

/** A file step is judged by the files themselves. A ref can take files along only if the call commits them. */
function mayTakeFiles(effect: Effect, upheavals: readonly Upheaval[]): boolean {
  if (effect.kind !== 'git') return effect.kind === 'run' || (effect.kind === 'may-replace' && effect.what === 'edits')
  const isAboutRef = effect.op === 'delete-refs' || effect.op === 'move-ref'
  return !isAboutRef || upheavals.some(({ line }) => line.startsWith('commit'))
}

/** The call first makes a stash, and later takes the newest. That is its own, if there were edits to stash. */
function isRoundTrip(upheavals: readonly Upheaval[]): boolean {
  const [made, taken, ...more] = upheavals.filter(({ line }) => line.startsWith('stash'))
  const takesNewest = /^stash (?:pop|drop)(?: -\S+)*$/.test(taken?.line ?? '')
  return made === upheavals[0] && !/^stash (?!-|push|save)/.test(made!.line) && takesNewest && more.length === 0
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
