// Goes through the effects of a call in order, and finds what each would destroy.
import { entryNow, forEach, placeOf } from '@dsh-gates/rules-core/facts'
import { fileEffect, mayTouch, type Effect, type FileEffect, type GitEffect } from '@dsh-gates/rules-core/shell'
import { changedDatabase, isPopInTemp, isToTemp, mayLoseWork, mayReplaceWork, mayThin } from './concerns.ts'
import { FileSteps } from './file-steps.ts'
import { GitSteps } from './git-steps.ts'
import { History } from './history.ts'
import { isPrecious } from './names.ts'
import { replaceable, unsettled } from './precautions.ts'
import { Survey, type Site } from './survey.ts'
import { asPrecaution, type Loss, type Stakes, type Unsaved } from './types.ts'

const isTransfer = ({ op }: FileEffect): boolean => op === 'move' || op === 'copy' || op === 'link'

export async function look(effects: readonly Effect[], site: Site): Promise<Stakes> {
  const survey = new Survey(site, expectedPaths(effects))
  const history = new History(site.authorship)
  const gitRuns = effects.filter((effect) => effect.kind === 'run' && effect.git)
  const [files, git] = [new FileSteps(survey), new GitSteps(survey, history, gitRuns.length > 1)]
  const destructive = new Set<Effect>()
  const losses: Loss[] = []
  const seen = new Set<Effect>()
  /** The overwrites that announce a move or copy, which says exactly what they replace. */
  let announced: FileEffect[] = []

  /** What earlier steps have popped from a stash, or moved, and this one would take. */
  async function displaced(effect: Effect): Promise<Partial<Loss>> {
    if (effect.kind === 'file') return { dropped: await git.poppedInto((path) => mayTouch(effect, path)) }
    if (effect.kind === 'git' && effect.op === 'switch') return {}
    // Otherwise only git could tell, once those steps have run, so all of it is kept in case.
    const sure = effect.kind === 'git' ? emptiedBy(effect) : undefined
    return { files: [...(sure ? await files.destroy(sure) : []), ...(await files.moved()).map(asPrecaution)] }
  }

  async function step(about: readonly Effect[], find: () => Promise<Partial<Loss>>): Promise<void> {
    const before = survey.blindSpots
    const found = await survey.attempt(find)
    const [effect] = about
    if (!effect) return
    destructive.add(effect)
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
      if (isPopInTemp(effect, site.workspace)) destructive.add(effect)
      files.run(effect)
      if (effect.git) git.run(effect.git)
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
      else if (mayThin(effect)) await step([effect], () => files.thinned(paths))
      else if (isTransfer(effect)) {
        const overwrites = announced
        announced = []
        await step(overwrites, () => files.transfer(effect, overwrites))
        if (op === 'move' && isToTemp(effect, site.workspace)) await step([effect], () => files.movedToTemp(effect))
      }
    }
  }
  losses.push(...((await survey.attempt(() => unsettled(effects, destructive, survey, history))) ?? []))
  // Only now is it known which of the places that a file was moved or copied to are left.
  const settle = async (file: Unsaved): Promise<Unsaved> => ((await files.isSaved(file)) ? asPrecaution(file) : file)
  const settled = await forEach(losses, async (loss) => ({ ...loss, files: await forEach(loss.files, settle) }))
  return { losses: settled, seen, tooMany: survey.tooMany }
}

/** Whether a loss is all that its effect could destroy. Whichever branches go, each is known. */
function isWhole({ effect, reach, files }: Loss): boolean {
  if (effect.kind !== 'sql') return reach === 'all' || effect.kind === 'git'
  // What SQL does to a database is not known, but it does not matter in a new one, or in one that the agent made.
  const { path } = changedDatabase(effect)!
  // A missing file that is not named like a database may be a word that was misread.
  const isFound = files.length > 0 || (isPrecious(path) && !entryNow(path))
  return isFound && files.every(({ author }) => author !== 'other') && !/\battach\b/i.test(effect.text)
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
