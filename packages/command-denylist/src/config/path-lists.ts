// The lists of path globs that people write, under `protect` and `secrets`.
import { ConfigError, pathPattern } from '@dsh-gates/rules-core'
import { Listings, realPathOf } from '@dsh-gates/rules-core/facts'
import { cached, resolvePath, upFrom } from '@dsh-gates/rules-core/internal'
import { keepingLast } from '../engine/keeping-last.ts'
import { segmentsOf } from '../engine/places.ts'
import { checkGlob } from './entry-checks.ts'
import { tidied } from './patterns.ts'

/** What a list names if a relative glob starts at `base`. */
export type PathList = (base: string, home: string) => ListedPaths

/** Undefined for an empty list. Throws a ConfigError for a bad entry. */
export function pathList(key: string, entries: readonly string[], source: 'config' | 'project'): PathList | undefined {
  if (entries.length === 0) return undefined
  const globs = entries.map(tidied)
  for (const [at, glob] of globs.entries()) checkGlob(glob, [key, at])
  if (globs[0]!.startsWith('!')) {
    throw new ConfigError([key, 0], {
      en: 'an entry with ! is an exception to the entries before it, so it cannot come first',
      zh: '以 ! 开头的条目是它前面各条目的例外，所以不能放在第一位',
    })
  }
  return keepingLast((base, home) => {
    const guards = globs.flatMap((entry, order) => {
      const readings = readingsOf(entry.replace(/^!/, ''), source)
      return readings.flatMap((glob) => guardsOf(glob, base, home, { order, excepts: entry.startsWith('!') }))
    })
    return new ListedPaths(guards)
  })
}

/** One reading of one entry. */
export interface Guard {
  /** The plain path before its first wildcard. */
  readonly start: string
  readonly segments: readonly string[]
  /** The glob below `start`, in lower case. Empty if it is all of `start`. */
  readonly rest: string
  /** Text that every match holds. Looking for it is far quicker than matching. */
  readonly clue: string
  readonly order: number
  readonly excepts: boolean
  matches?: (path: string) => boolean
}

/** Each thing that the author may have meant. */
function readingsOf(entry: string, source: 'config' | 'project'): string[] {
  const glob = entry.replace(/\\(?![[\](){}])/g, '/')
  // `app/[id]/page.tsx` is a real file in many web projects.
  const readings = /(?<!\\)\[/.test(glob) ? [glob, glob.replace(/(?<!\\)[[\]]/g, '\\$&')] : [glob]
  // In .gitignore, `/data` is at the top of the project.
  return source === 'project' && /^\/[^/]/.test(glob) ? [...readings, ...readings.map((one) => `.${one}`)] : readings
}

function guardsOf(glob: string, base: string, home: string, entry: Pick<Guard, 'order' | 'excepts'>): Guard[] {
  const names = glob.split('/')
  const wildAt = names.findIndex((name) => /[*?]|(?<!\\)[[{]|[+@!]\(/.test(name))
  const plain = (wildAt < 0 ? glob : [...names.slice(0, wildAt), ''].join('/')).replaceAll('\\', '')
  const rest = (wildAt < 0 ? '' : names.slice(wildAt).join('/')).toLowerCase().replace(/^\*\*\/?$/, '')
  const path = /^~(?:\/|$)/.test(plain) ? resolvePath(`.${plain.slice(1)}`, home) : resolvePath(plain || '.', base)
  const clue = rest.split(/[+@!]?[[{(\\].*[\]})]|[*?/\\]/).sort((a, b) => b.length - a.length)[0]!
  const starts = new Set([path, realPathOf(path)])
  return [...starts].map((start) => ({ start, segments: segmentsOf(start), rest, clue, ...entry }))
}

/** The path, and each folder around it. */
function foldersOf(path: string): string[] {
  return path.length > 1 && path.startsWith('/') ? [...upFrom(path), '/'] : upFrom(path)
}

const MAX_STEPS = 4_000_000
const STEPS_OF_A_MATCH = 20

/** One call's search for protected files. Without limits, thousands of paths and globs would hold up the host for seconds. */
export class Search extends Listings {
  /** How many more folders may be searched for rule files. */
  folders = 300
  #left = MAX_STEPS

  spend(steps: number): void {
    this.#left -= steps
    if (this.#left < 0) throw new Error('it names too many paths to compare with the "protect" lists')
  }
}

/** Case is ignored, as Windows and macOS do. Finding a path's guards takes about as long for a thousand as for one. */
export class ListedPaths {
  /** One path that each entry stands for. */
  readonly samples: string[] = []
  readonly #byStart = new Map<string, { guards: Guard[]; clues?: RegExp }>()
  readonly #byFolderAbove = new Map<string, Guard[]>()

  constructor(guards: readonly Guard[]) {
    for (const guard of guards) {
      const start = guard.start.toLowerCase()
      cached(this.#byStart, start, () => ({ guards: [] })).guards.push(guard)
      if (guard.excepts) continue
      for (const folder of foldersOf(start)) cached(this.#byFolderAbove, folder, () => []).push(guard)
      this.samples.push(resolvePath(`./${guard.rest.replaceAll('**/', '').replace(/[*?]+/g, 'a')}`, guard.start))
    }
  }

  /** The last entry that matches the path, or a folder around it, decides. */
  has(absolute: string, search?: Search): boolean {
    const path = absolute.slice(0, 4096).toLowerCase()
    let last: Guard | undefined
    for (const folder of foldersOf(path)) {
      const group = this.#byStart.get(folder)
      if (!group) continue
      group.clues ??= new RegExp(group.guards.map(({ clue }) => clue.replace(/\W/g, '\\$&')).join('|'))
      const below = path.slice(folder.length)
      if (!group.clues.test(below)) continue
      search?.spend(group.guards.length)
      for (const guard of group.guards) {
        if (guard.order < (last?.order ?? 0) || !below.includes(guard.clue)) continue
        search?.spend(STEPS_OF_A_MATCH)
        if (guard.rest === '' || (guard.matches ??= pathPattern(`~/${guard.rest}`, folder))(path)) last = guard
      }
    }
    return last?.excepts === false
  }

  /** The guards that start at or below a folder. */
  below(folder: string): readonly Guard[] {
    return this.#byFolderAbove.get(folder.toLowerCase()) ?? []
  }

  /** Whether some of what is in a folder may be protected. */
  mayBeIn(folder: string): boolean {
    const isOpen = (above: string): boolean | undefined =>
      this.#byStart.get(above)?.guards.some(({ excepts }) => !excepts)
    return this.below(folder).length > 0 || foldersOf(folder.toLowerCase()).some(isOpen)
  }
}
