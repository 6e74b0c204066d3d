// Which files a set of paths names now.
import { posix } from 'node:path'
import type { PathSet } from '../shell/effects.ts'
import { resolvePath } from '../shell/paths.ts'
import { hasWildcard, wildcard } from '../shell/wildcard.ts'
import { entryAt, entryNow, forEach, namesIn } from './disk.ts'
import { followLinks, isOnThisDisk } from './links.ts'

const MAX_MATCHES = 20_000

/** A file or folder that exists, with the links on the way to it followed. */
export interface Match {
  readonly path: string
  /** For a glob with `**`: the rest of it, which is matched from this folder down. */
  readonly below?: string
}

/** Where a path leads, in the spelling that effects have. Deleting or moving a link leaves what it points to. */
export function placeOf(path: string, followsLast: boolean): string {
  if (!isOnThisDisk(path)) return resolvePath(path, path)
  const isKept = !followsLast && entryNow(path)?.isSymbolicLink() === true
  const real = isKept ? `${followLinks(posix.dirname(path))}/${posix.basename(path)}` : followLinks(path)
  // macOS takes either form of an accent, and git there reports the composed one.
  return resolvePath(process.platform === 'darwin' ? real.normalize() : real, path)
}

/** Expands wildcards as a shell does, as far as the first `**`. With `dotfiles`, a `*` takes those too. */
export async function expand(paths: PathSet, followsLast: boolean, dotfiles = false): Promise<Match[]> {
  if (paths.machine || !isOnThisDisk(paths.path)) throw new Error('it is not on this disk')
  if (paths.kind === 'exact') {
    const path = placeOf(paths.asWritten ?? paths.path, followsLast)
    return (await entryAt(path)) ? [{ path }] : []
  }
  const parts = paths.path.slice(paths.folder.length).split('/').filter(Boolean)
  let found = [placeOf(paths.folder, true)]
  for (const [at, part] of parts.entries()) {
    if (part.includes('**')) return found.map((path) => ({ path, below: parts.slice(at).join('/') }))
    const fits = wildcard(part)
    const isHidden = (name: string): boolean => !dotfiles && name.startsWith('.') && !part.startsWith('.')
    const next: string[] = []
    await forEach(found, async (folder) => {
      // A name such as `[id]` may have been quoted, so it stands for itself too.
      const names = hasWildcard(part) ? await namesIn(folder) : (await entryAt(`${folder}/${part}`)) ? [part] : []
      for (const name of names)
        if (name === part || (fits(name) && !isHidden(name))) next.push(posix.join(folder, name))
      if (next.length > MAX_MATCHES) throw new Error(`more than ${MAX_MATCHES} files match`)
    })
    found = at < parts.length - 1 || followsLast || paths.asWritten ? next.map((path) => placeOf(path, true)) : next
  }
  // After a last slash, a wildcard matches only folders, and links to them.
  if (paths.asWritten) found = found.filter((path) => entryNow(path)?.isDirectory())
  return found.toSorted().map((path) => ({ path }))
}
