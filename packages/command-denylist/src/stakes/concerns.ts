// Which effects may lose work. Every call comes here, so nothing waits, and the look itself is loaded only on a yes.
import { posix } from 'node:path'
import { entryNow, isOnThisDisk } from '@dsh-gates/rules-core/facts'
import { hasWildcard, isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { fileEffect } from '@dsh-gates/rules-core/shell'
import type {
  FileEffect,
  GitEffect,
  MayReplaceEffect,
  PathSet,
  RunEffect,
  SqlEffect,
} from '@dsh-gates/rules-core/shell'
import { popsStash } from '../engine/git-commands.ts'
import type { JudgedCall } from './assess.ts'
import { isPrecious } from './names.ts'

export type Replacing = Pick<MayReplaceEffect, 'what' | 'paths'>

/** False for an ordinary call, at the cost of one `lstat` for each file that it writes. */
export function isWorthALook({ ofText, judge }: JudgedCall): boolean {
  if (ofText.some(({ localWork }) => localWork)) return true
  const { workspace } = judge.surroundings
  // After these, a file may be where none is now.
  let moves = 0
  return judge.effects.some((effect) => {
    if (effect.kind === 'run' && popsStash(effect.git)) moves++
    if (effect.kind === 'run') return isPopInTemp(effect, workspace)
    if (effect.kind === 'may-replace') return mayReplaceWork(effect, workspace)
    if (effect.kind === 'sql') return changedDatabase(effect) !== undefined
    if (effect.kind === 'git') return !effect.repository.machine && mayLoseWork(effect)
    if (effect.kind !== 'file' || effect.paths.machine) return false
    const { op, paths, from } = effect
    if (op === 'delete') return paths.kind !== 'unknown' || effect.script === undefined
    if (op === 'move' || op === 'link') moves++
    if (op === 'move' && isToTemp(effect, workspace)) return true
    if (op !== 'overwrite') return mayThin(effect)
    if (paths.kind !== 'exact') return paths.kind === 'glob' || guessedPlaceOf(effect, workspace) !== undefined
    if (moves > 0 || (from && from.kind !== 'exact')) return true
    const there = isOnThisDisk(paths.path) ? entryNow(paths.path) : undefined
    // A folder is written into, and only another folder can replace files inside it.
    if (there?.isDirectory())
      return from !== undefined && (from.machine !== undefined || entryNow(from.path)?.isFile() === false)
    return there !== undefined && there.size > 0
  })
}

export const isToTemp = ({ to }: FileEffect, workspace: string): boolean =>
  to !== undefined && !to.machine && isWithin(to.path, '/tmp') && !isWithin(to.path, workspace)

/** A stash that is popped in a worktree there is gone when the sandbox empties that folder. */
export const isPopInTemp = ({ git }: RunEffect, workspace: string): boolean =>
  git?.name === 'stash pop' && isWithin(git.folder, '/tmp') && !isWithin(git.folder, workspace)

/** An edit that is worth a copy: one that may leave little of its file, or a command's edit of an env file or a key. */
export function mayThin({ op, thins, paths, origin, script }: FileEffect): boolean {
  if (op !== 'edit' || (paths.kind === 'unknown' && script !== undefined)) return false
  return thins === true || (origin !== undefined && isPrecious(paths.path))
}

/**
 * Where a write may land whose file is picked when the call runs. A script on disk works out its own paths, in more ways
 * than can be followed, so only the part that is known counts there.
 */
export function guessedPlaceOf({ paths, script }: FileEffect, workspace: string): Replacing | undefined {
  const isAnywhere = paths.kind === 'unknown' || paths.kind === 'below' || isAnyPath(paths)
  const folder = paths.folder || workspace
  if (!isWithin(folder, workspace) || (isAnywhere && script !== undefined && folder === workspace)) return undefined
  return isAnywhere ? { what: 'tree', paths: fileEffect('edit', folder, '/').paths } : { what: 'file', paths }
}

export function changedDatabase({ database, text }: SqlEffect): PathSet | undefined {
  const isFile = typeof database === 'object' && database.kind === 'exact' && !database.machine
  // A URI, such as `file:dev.db`, names another file than it seems to.
  return isFile && !/\/\w{2,}:/.test(database.path) && /\b(?:delete\s+from|drop|update)\s/i.test(text)
    ? database
    : undefined
}

export function mayReplaceWork({ what, paths }: MayReplaceEffect, workspace: string): boolean {
  if (paths.machine || paths.kind === 'unknown' || !isOnThisDisk(paths.path)) return false
  if (what === 'edits') return paths.kind === 'exact'
  if (paths.kind !== 'exact') return what === 'file' && paths.kind !== 'below' && isWithin(paths.folder, workspace)
  const there = entryNow(paths.path)
  if (what === 'file') return there?.isDirectory() === false
  return there !== undefined && (isWithin(paths.path, workspace) || isWithin(workspace, paths.path))
}

/** Whether it can lose something on this computer. Most git commands cannot, and are not looked into. */
export function mayLoseWork(effect: GitEffect): boolean {
  switch (effect.op) {
    case 'reset':
      return effect.mode !== 'soft' && effect.mode !== 'mixed'
    case 'checkout':
      return effect.names.length > 1 || mayBeFile(effect.names[0]!, effect.repository.path)
    case 'switch':
      return effect.target !== 'HEAD' && !mayBeFile(effect.target, effect.repository.path)
    case 'remove':
    case 'delete-refs':
      return effect.force
    default:
      return !['erase-history', 'push', 'stash', 'add', 'commit'].includes(effect.op)
  }
}

export function mayBeFile(name: string, folder: string): boolean {
  return hasWildcard(name) || name.startsWith(':') || entryNow(resolvePath(name, folder)) !== undefined
}

/** Where one source of a move or copy lands. Undefined if that is not known. */
export function landingOf(
  { paths, to, orInside }: FileEffect,
  source: string,
  isFolder: (path: string) => boolean = isFolderNow,
): string | undefined {
  const landing = orInside && to?.kind === 'exact' && isFolder(to.path) ? orInside : to
  if (!landing || landing.machine) return undefined
  if (landing.kind === 'exact') return landing.path
  const name = posix.basename(source)
  // `mv src/* old/` lands each match under its own name.
  return landing.path === `${landing.folder}/${posix.basename(paths.path)}` ? `${landing.folder}/${name}` : undefined
}

/** A name that a program such as `git ls-files` prints may be a whole path. */
export const isAnyPath = ({ kind, path, folder }: PathSet): boolean => kind === 'some' && path === `${folder}/*`

export function isFolderNow(path: string): boolean {
  return entryNow(`${path}/`)?.isDirectory() === true
}
