// Goes through the effects of a call in order, and finds what each would destroy.
import { entryNow, forEach, isOnThisDisk, placeOf } from '@dsh-gates/rules-core/facts'
import { isWithin } from '@dsh-gates/rules-core/internal'
import {
  fileEffect,
  mayTouch,
  type Effect,
  type FileEffect,
  type GitEffect,
  type PathSet,
  type RunEffect,
  type SqlEffect,
} from '@dsh-gates/rules-core/shell'
import { FileSteps, isListedPath } from './file-steps.ts'
import { GitSteps, mayLoseWork } from './git-steps.ts'
import { mayReplaceWork, replaceable } from './precautions.ts'
import { Survey, type Site } from './survey.ts'
import { asPrecaution, type Dropped, type Loss, type Stakes } from './types.ts'

const isTransfer = ({ op }: FileEffect): boolean => op === 'move' || op === 'copy' || op === 'link'

const isToTemp = ({ to }: FileEffect, workspace: string): boolean =>
  to !== undefined && !to.machine && isWithin(to.path, '/tmp') && !isWithin(to.path, workspace)

/** A stash that is popped in a worktree there is gone when the sandbox empties that folder. */
const isPopInTemp = ({ program, args, origin: { cwd } }: RunEffect, workspace: string): boolean =>
  program === 'git' && args.includes('pop') && isWithin(cwd, '/tmp') && !isWithin(cwd, workspace)

/** `sed -i` with `-n` or `d`, and `perl -ni`, keep only the lines that a pattern picks. */
function dropsLines({ op, paths, origin }: FileEffect): boolean {
  if (
    op !== 'edit' ||
    (paths.kind !== 'exact' && paths.kind !== 'glob') ||
    !/^(?:sed|perl)$/.test(origin?.program ?? '')
  )
    return false
  return origin!.args.some((arg) => /^-[a-zE]*n|^--quiet$|[\d/$!]d\s*(?:$|[;}])/.test(arg))
}

function changedDatabase({ database, text }: SqlEffect): PathSet | undefined {
  const isFile = typeof database === 'object' && database.kind === 'exact' && !database.machine
  return isFile && /\b(?:delete\s+from|drop|update)\s/i.test(text) ? database : undefined
}

/** False for an ordinary call, at the cost of one `lstat` for each file that it writes. */
export function needsLook(effects: readonly Effect[], workspace: string): boolean {
  // After these, a file may be where none is now.
  let moves = 0
  return effects.some((effect) => {
    if (effect.kind === 'run' && effect.program === 'git' && effect.args.some((arg) => /^(?:pop|branch)$/.test(arg))) moves++
    if (effect.kind === 'run') return isPopInTemp(effect, workspace)
    if (effect.kind === 'may-replace') return mayReplaceWork(effect, workspace)
    if (effect.kind === 'sql') return changedDatabase(effect) !== undefined
    if (effect.kind === 'git') return !effect.repository.machine && mayLoseWork(effect)
    if (effect.kind !== 'file' || effect.paths.machine) return false
    const { op, paths, from } = effect
    if (op === 'delete') return paths.kind !== 'unknown' || effect.script === undefined
    if (op === 'move' || op === 'link') moves++
    if (op === 'move' && isToTemp(effect, workspace)) return true
    if (op !== 'overwrite') return dropsLines(effect)
    if (paths.kind !== 'exact') return paths.kind === 'glob' || isListedPath(effect)
    if (moves > 0 || (from && from.kind !== 'exact')) return true
    const there = isOnThisDisk(paths.path) ? entryNow(paths.path) : undefined
    // A folder is written into, and only another folder can replace files inside it.
    if (there?.isDirectory())
      return from !== undefined && (from.machine !== undefined || entryNow(from.path)?.isFile() === false)
    return there !== undefined && there.size > 0
  })
}

export async function look(effects: readonly Effect[], site: Site): Promise<Stakes> {
  const survey = new Survey(site, expectedPaths(effects))
  const [files, git] = [new FileSteps(survey), new GitSteps(survey)]
  const losses: Loss[] = []
  const seen = new Set<Effect>()
  /** The overwrites that announce a move or copy, which says exactly what they replace. */
  let announced: FileEffect[] = []

  let hasMoves = false

  /** What earlier steps have moved, or popped from a stash, and this one would take. */
  async function displaced(effect: Effect): Promise<Pick<Loss, 'files' | 'dropped'>> {
    const popped = async (): Promise<Dropped[]> => (await git.poppedInto(() => true)).map(asPrecaution)
    if (effect.kind === 'file') {
      const inTheWay = await git.poppedInto((path) => mayTouch(effect, path))
      return { files: [], dropped: hasMoves && inTheWay.length === 0 ? await popped() : inTheWay }
    }
    if (effect.kind === 'git' && effect.op === 'switch') return { files: [], dropped: [] }
    // Otherwise only git could tell, once those steps have run, so all of it is kept in case.
    const sure = effect.kind === 'git' ? emptiedBy(effect) : undefined
    const moved = [...(sure ? await files.destroy(sure) : []), ...(await files.moved()).map(asPrecaution)]
    return { files: moved, dropped: await popped() }
  }

  async function step(about: readonly Effect[], find: () => Promise<Partial<Loss>>): Promise<void> {
    const before = survey.blindSpots
    const found = await survey.attempt(find)
    const [effect] = about
    if (!effect) return
    const more = await survey.attempt(() => displaced(effect))
    const unsaved = [...(found?.files ?? []), ...(more?.files ?? [])]
    const loss: Loss = {
      effect,
      files: unsaved.map((file) => (git.isSaved(file) ? asPrecaution(file) : file)),
      dropped: [...(found?.dropped ?? []), ...(more?.dropped ?? [])],
      reach: found?.reach ?? 'all',
      inGit: found?.inGit,
      scratch: found?.scratch ?? false,
    }
    if (isWhole(loss) && survey.blindSpots === before && !survey.tooMany) for (const one of about) seen.add(one)
    if (loss.files.length + loss.dropped.length > 0) losses.push(loss)
  }

  for (const [at, effect] of effects.entries()) {
    if (at % 64 === 63) await new Promise(setImmediate)
    if (effect.kind === 'run' && !effect.dryRun) {
      const stash = isPopInTemp(effect, site.workspace) ? git.newStash : undefined
      if (stash) await step([stash], () => git.stashed(stash))
      files.run(effect)
      git.run(effect)
    } else if (effect.kind === 'may-replace' && mayReplaceWork(effect, site.workspace)) {
      git.touch({ paths: effect.paths, recursive: true })
      await step([effect], async () => ({ reach: 'any', files: await replaceable(effect, survey) }))
    } else if (effect.kind === 'sql') {
      const database = changedDatabase(effect)
      if (database) await step([effect], () => files.thinned(database, ['', '-wal']))
    } else if (effect.kind === 'git' && !effect.repository.machine) {
      const scratch = site.isTemp((effect.op === 'remove-worktree' ? effect.worktree : effect.repository).path)
      if (mayLoseWork(effect)) await step([effect], async () => ({ ...(await git.lose(effect)), scratch }))
      else if (effect.op === 'checkout' && effect.repository.kind === 'exact') seen.add(effect)
      else git.pass(effect)
    } else if (effect.kind === 'file' && effect.op !== 'read' && !effect.paths.machine) {
      const { op, paths, from, script } = effect
      if (op !== 'copy' && op !== 'link') git.touch(effect)
      if (op === 'delete' && (paths.kind !== 'unknown' || script === undefined))
        await step([effect], () => files.delete(effect))
      else if (op === 'overwrite' && from && !from.machine) announced.push(effect)
      else if (op === 'overwrite') await step([effect], () => files.overwrite(effect))
      else if (dropsLines(effect)) await step([effect], () => files.thinned(paths))
      else if (isTransfer(effect)) {
        const overwrites = announced
        announced = []
        await step(overwrites, () => files.transfer(effect, overwrites.length > 0))
        if (op === 'move' && isToTemp(effect, site.workspace)) await step([effect], () => files.movedToTemp(effect))
        hasMoves ||= op === 'move'
      }
    }
  }
  // Only now is it known which of the places that a file was moved or copied to are left.
  const settled: Loss[] = []
  for (const loss of losses) {
    const marked = [...loss.files]
    await forEach(marked, async (file, at) => {
      if (files.isSaved(file.path) || (await files.hasCopy(file.path))) marked[at] = asPrecaution(file)
    })
    settled.push({ ...loss, files: marked })
  }
  return { losses: settled, seen, tooMany: survey.tooMany }
}

/** Whether a loss is all that its effect could destroy. Whichever branches go, each is known. */
function isWhole({ effect, reach, files }: Loss): boolean {
  if (effect.kind !== 'sql') return reach === 'all' || effect.kind === 'git'
  // What SQL does to a database is not known, but it does not matter in one that the agent made.
  return files.length > 0 && files.every(({ author }) => author !== 'other') && !/\battach\b/i.test(effect.text)
}

/** `git clean -fdx` takes whatever is new in its folder, under any name. */
function emptiedBy(effect: GitEffect): FileEffect | undefined {
  if (effect.op !== 'clean' || effect.ignored !== 'too' || !effect.folders || effect.excludes.length > 0)
    return undefined
  return effect.pathspecs.join() === '.' ? fileEffect('delete', effect.repository.path, '/', true) : undefined
}

function expectedPaths(effects: readonly Effect[]): string[] {
  const deleted = effects.flatMap((effect) => {
    if (effect.kind !== 'file' || effect.op !== 'delete' || effect.paths.machine || effect.paths.kind === 'unknown')
      return []
    return effect.paths.kind === 'exact' ? effect.paths.path : effect.paths.folder
  })
  // With many, git is soon asked about the whole repository anyway.
  return deleted.length > 1 ? deleted.slice(0, 100).map((path) => placeOf(path, false)) : []
}
