// What the folders around a path hold. These look at once and start no process, for a verdict that cannot wait.
import type { Dirent } from 'node:fs'
import { posix } from 'node:path'
import { cached } from '../cached.ts'
import { gitFolderAt } from './git-files.ts'
import { exists } from './links.ts'
import { readScript } from './scripts.ts'

/** No project lies deeper than this many folders. */
export function nearTheRoot(folder: string): string {
  return /^[^/]*(?:\/[^/]*){0,32}/.exec(folder)![0]
}

/** Empty if there is no such folder. What this process cannot list, a command cannot either. */
export function entriesNow(folder: string): Dirent[] {
  try {
    return exists(`${folder}/`) ? process.getBuiltinModule('node:fs').readdirSync(folder, { withFileTypes: true }) : []
  } catch {
    return []
  }
}

/** The top of the repository around `folder`. The home folder does not count, even if dotfiles are kept in git. */
export function repositoryOf(folder: string, home: string): string | undefined {
  for (let at = nearTheRoot(folder); at !== home && at !== posix.dirname(at); at = posix.dirname(at)) {
    if (exists(`${at}/.git`)) return at
  }
  return undefined
}

/** The branch that is checked out. */
export function branchOf(dotGit: string): string | undefined {
  return /^ref: refs\/heads\/(.*)/.exec(readScript(`${gitFolderAt(dotGit)}/HEAD`) ?? '')?.[1]
}

/** The disk as one call sees it. It lists each folder once, and follows no link. */
export class Listings {
  readonly #known = new Map<string, readonly Dirent[]>()
  #namesLeft = 20_000

  foldersIn(folder: string): string[] {
    const folders = this.#entriesIn(folder).filter((entry) => entry.isDirectory())
    return folders.map(({ name }) => posix.join(folder, name))
  }

  /** The files below a folder, nearest first, until all searches together have met 20,000 names. */
  *filesBelow(top: string, enters: (folder: string) => boolean): Generator<string> {
    const folders = [top]
    for (const folder of folders) {
      for (const entry of this.#namesLeft > 0 && enters(folder) ? this.#entriesIn(folder) : []) {
        if (this.#namesLeft-- <= 0) return
        if (entry.isDirectory()) folders.push(posix.join(folder, entry.name))
        else yield posix.join(folder, entry.name)
      }
    }
  }

  #entriesIn(folder: string): readonly Dirent[] {
    return cached(this.#known, folder, () => entriesNow(folder))
  }
}

/** The regular files below some folders, or undefined if it takes more than `most` names to find them all. */
export function fewFilesBelow(
  tops: readonly string[],
  enters: (folder: string) => boolean,
  most: number,
): string[] | undefined {
  const [folders, files] = [[...tops], [] as string[]]
  let left = most
  try {
    for (const folder of folders) {
      // Unlike a whole listing, this reads no more of a huge folder than it needs.
      const listing = process.getBuiltinModule('node:fs').opendirSync(folder)
      try {
        for (let entry; left-- > 0 && (entry = listing.readSync());) {
          const path = `${folder}/${entry.name}`
          if (entry.isFile()) files.push(path)
          else if (entry.isDirectory() && enters(path)) folders.push(path)
        }
      } finally {
        listing.closeSync()
      }
      if (left < 0) return undefined
    }
  } catch {
    return undefined // What cannot be listed may hold anything.
  }
  return files
}
