// What the folders around a path hold. These look at once and start no process, for a verdict that cannot wait.
import type { Dirent } from 'node:fs'
import { posix } from 'node:path'
import { cached } from '../cached.ts'
import { resolvePath } from '../shell/paths.ts'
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

/** The branch that is checked out. In a worktree or a submodule, `.git` is a file that names the real folder. */
export function branchOf(dotGit: string): string | undefined {
  const folder = /^gitdir: (.*)/.exec(readScript(dotGit) ?? '')?.[1] ?? dotGit
  return /^ref: refs\/heads\/(.*)/.exec(readScript(`${resolvePath(folder, posix.dirname(dotGit))}/HEAD`) ?? '')?.[1]
}

type Enters = (folder: string, level: number) => boolean

/** The disk as one call sees it. It lists each folder once, and follows no link. */
export class Listings {
  readonly #known = new Map<string, readonly Dirent[]>()
  #namesLeft = 20_000;

  /** `top` and the folders below it that hold something, nearest first. */
  *below(top: string, enters: Enters): Generator<{ folder: string; entries: readonly Dirent[] }> {
    const queue = [{ folder: top, level: 0 }]
    for (const { folder, level } of queue) {
      const entries = enters(folder, level) ? cached(this.#known, folder, () => entriesNow(folder)) : []
      if (entries.length > 0) yield { folder, entries }
      for (const entry of entries)
        if (entry.isDirectory()) queue.push({ folder: posix.join(folder, entry.name), level: level + 1 })
    }
  }

  /** The files in them, until all searches together have met 20,000 names. */
  *filesBelow(top: string, enters: Enters): Generator<string> {
    for (const { folder, entries } of this.#namesLeft > 0 ? this.below(top, enters) : []) {
      for (const entry of entries) {
        if (this.#namesLeft-- <= 0) return
        if (!entry.isDirectory()) yield posix.join(folder, entry.name)
      }
    }
  }
}
