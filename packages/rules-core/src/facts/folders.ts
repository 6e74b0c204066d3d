// What the folders around a path hold. These look at once and start no process, for a verdict that cannot wait.
import type { Dirent } from 'node:fs'
import { posix } from 'node:path'
import { cached } from '../cached.ts'
import { exists } from './links.ts'

/** No project lies deeper than this many folders. */
export function nearTheRoot(folder: string): string {
  return /^[^/]*(?:\/[^/]*){0,32}/.exec(folder)![0]
}

/** At most `most` of them, by name. Empty if there is no such folder. What this process cannot list, a command cannot either. */
export function entriesNow(folder: string, most: number = Infinity): Dirent[] {
  const entries: Dirent[] = []
  try {
    // Unlike a whole listing, this reads no more of a huge folder than it needs.
    const listing = exists(`${folder}/`) ? process.getBuiltinModule('node:fs').opendirSync(folder) : undefined
    try {
      for (let entry; entries.length < most && (entry = listing?.readSync());) entries.push(entry)
    } finally {
      listing?.closeSync()
    }
  } catch {
    return []
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1))
}

/** The top of the repository around `folder`. The home folder does not count, even if dotfiles are kept in git. */
export function repositoryOf(folder: string, home: string): string | undefined {
  for (let at = nearTheRoot(folder); at !== home && at !== posix.dirname(at); at = posix.dirname(at)) {
    if (exists(`${at}/.git`)) return at
  }
  return undefined
}

/** The disk as one call sees it. It lists each folder once, and follows no link. */
export class Listings {
  readonly #known = new Map<string, readonly Dirent[]>()
  readonly #most: number
  #met = 0

  constructor(most = 20_000) {
    this.#most = most
  }

  /** Its searches together have met the most names that they may, and so may have missed some files. */
  get isExhausted(): boolean {
    return this.#met >= this.#most
  }

  foldersIn(folder: string): string[] {
    const folders = this.#entriesIn(folder).filter((entry) => entry.isDirectory())
    return folders.map(({ name }) => posix.join(folder, name))
  }

  /** The files below a folder, nearest first, until the search is exhausted. */
  *filesBelow(top: string, enters: (folder: string) => boolean): Generator<string> {
    const folders = [top]
    for (const folder of folders) {
      for (const entry of !this.isExhausted && enters(folder) ? this.#entriesIn(folder) : []) {
        if (this.#met++ >= this.#most) return
        if (entry.isDirectory()) folders.push(posix.join(folder, entry.name))
        else yield posix.join(folder, entry.name)
      }
    }
  }

  #entriesIn(folder: string): readonly Dirent[] {
    return cached(this.#known, folder, () => entriesNow(folder, this.#most))
  }
}
