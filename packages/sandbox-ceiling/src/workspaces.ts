// How one entry of `workspaces` bears on a folder: it may cover the folder, or name another that lies inside it.
import { readdirSync, statSync } from 'node:fs'
import { isAbsolute, join, relative } from 'node:path'
import { pathPattern } from '@dsh-gates/rules-core'
import type { Host } from '@dsh-gates/rules-core/host'
import type { SomeCaps } from './caps.ts'
import { isWithin } from './paths.ts'

export type Entry = SomeCaps & { path: string }

/** A capped folder inside a workspace. `tooLarge` means that the search gave up, so that there may be one. */
export type Inside = { readonly folder: string } | { readonly tooLarge: true }

export const MAX_SEARCHED = 5000
const NOT_SEARCHED = new Set(['node_modules', '.git'])

export class FolderPattern {
  readonly #matches: (path: string) => boolean
  readonly #host: Pick<Host, 'home' | 'realPath'>
  /** The folder above the first wildcard, and how far below it a match can begin. Brackets are read both ways. */
  readonly #bases: { readonly path: string; readonly depth: number }[]

  constructor(glob: string, host: Pick<Host, 'home' | 'realPath'>) {
    this.#matches = pathPattern(glob, host.home)
    this.#host = host
    const named = glob.replace(/(?:[/\\]+\*\*)*[/\\]*$/, '')
    const cuts = new Set([/[/\\]?[^/\\]*[*?].*/s, /[/\\]?[^/\\]*[*?[{(].*/s].map((tail) => named.replace(tail, '')))
    this.#bases = [...cuts].map((fixed) => {
      const rest = named.slice(fixed.length)
      const depth = rest.includes('**') ? Infinity : rest.split(/[/\\]/).length - 1
      return { path: fixed.replace(/^~/, () => host.home), depth }
    })
  }

  covers(folder: string): boolean {
    const real = this.#host.realPath(folder)
    return this.#matches(folder) || this.#realBases().some((base) => base.matches(real))
  }

  findInside(folder: string): Inside | undefined {
    const real = this.#host.realPath(folder)
    for (const { path, depth, matches } of this.#realBases()) {
      if (path === undefined) return search(real, depth, matches)
      const found = isWithin(path, real)
        ? search(path, depth, matches)
        : isWithin(real, path) && search(real, depth - relative(path, real).split(/[/\\]/).length, matches)
      if (found) return found
    }
    return undefined
  }

  /** The sandbox goes by real paths, so a glob also has to match through links in its fixed part. */
  #realBases(): { path: string | undefined; depth: number; matches: (real: string) => boolean }[] {
    return this.#bases.map(({ path: fixed, depth }) => {
      if (!isAbsolute(fixed)) return { path: undefined, depth, matches: this.#matches }
      const path = this.#host.realPath(fixed)
      const matches = (real: string) => isWithin(real, path) && this.#matches(join(fixed, relative(path, real)))
      return { path, depth, matches }
    })
  }
}

function search(start: string, depth: number, matches: (folder: string) => boolean): Inside | undefined {
  if (matches(start) && statSync(start, { throwIfNoEntry: false })) return { folder: start }
  const pending: [string, number][] = depth > 0 ? [[start, depth]] : []
  for (const [index, [parent, left]] of pending.entries()) {
    if (index >= MAX_SEARCHED) return { tooLarge: true }
    for (const name of foldersIn(parent)) {
      const folder = join(parent, name)
      if (matches(folder)) return { folder }
      if (left > 1 && !NOT_SEARCHED.has(name)) pending.push([folder, left - 1])
    }
  }
  return undefined
}

function foldersIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []))
  } catch {
    return [] // It is gone or closed to this user, and so to the agent too.
  }
}
