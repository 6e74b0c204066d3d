import {
  hasUnknown,
  hasWildcard,
  replaceUnknown,
  resolvePath,
  SOME_NAME,
  wildcard,
  type Machine,
} from '@dsh-gates/rules-core/shell'
import type { Change } from './changes.ts'
import { followLinks, isOnThisDisk } from '@dsh-gates/rules-core/facts'
import { segmentsOf, SHARED_PLACES, type Place, type Zone } from './places.ts'

const EVERYTHING = /^(?:\*+|\*\.\*|\?\*|\[a-z\]\*)$/
const REMOTE_PLACES: readonly Place[] = [{ zone: 'home', segments: ['home', SOME_NAME] }, ...SHARED_PLACES]

/** A file or folder that a command changes, and where it lies. */
export class Target {
  readonly kind: Change['kind']
  readonly recursive: boolean
  /** Absolute, unless its start is unknown. It may hold wildcards and marks. */
  readonly path: string
  /** In lower case. Wildcards that take a folder's whole contents are left off the end. */
  readonly segments: readonly string[]
  /** It is everything in the folder that `segments` names, rather than the folder. */
  readonly contents: boolean
  /** Part of the path is not known, and is read as `*`. */
  readonly uncertain: boolean
  readonly remote: boolean
  /** The innermost known folder around it. */
  readonly zone: Zone | 'outside' | 'unknown'
  /** The path below that folder. */
  readonly inner: string
  readonly #places: readonly Place[]
  readonly #tests: (((name: string) => boolean) | undefined)[] = []

  /** Without `places`, the path is on another machine. */
  constructor({ kind, recursive }: Change, path: string, places: readonly Place[] | undefined) {
    this.kind = kind
    this.recursive = recursive
    this.path = path
    this.remote = places === undefined
    this.uncertain = hasUnknown(path)
    this.#places = places ?? REMOTE_PLACES

    const all = segmentsOf(this.uncertain ? replaceUnknown(path, '*') : path)
    const length = all.findLastIndex((segment) => !EVERYTHING.test(segment)) + 1
    this.contents = length < all.length
    // `**` can match no folder at all, which is the reading that reaches the most.
    this.segments = all.slice(0, length).filter((segment) => segment !== '**')

    let around: Place | undefined
    for (const place of this.#places) {
      if (place.segments.length <= (around?.segments.length ?? -1)) continue
      if (place.segments.every((name, at) => name === this.segments[at])) around = place
    }
    this.zone = hasUnknown(path.charAt(0)) ? 'unknown' : (around?.zone ?? 'outside')
    this.inner = this.segments.slice(around?.segments.length ?? 0).join('/')
  }

  /** It is a whole tree or many files, rather than one file. */
  get sweeping(): boolean {
    return this.recursive || this.contents || hasWildcard(this.path) || this.segments.at(-1) === SOME_NAME
  }

  get isRoot(): boolean {
    const [first, second] = this.segments
    return this.zone !== 'unknown' && (first === undefined || (second === undefined && /^[a-z]:$/.test(first)))
  }

  /** It is, or holds, the path `below` a folder of this zone. */
  takes(zone: Zone, below = ''): boolean {
    return this.#places.some(
      (place) => place.zone === zone && this.reaches(below ? [...place.segments, ...below.split('/')] : place.segments),
    )
  }

  /** It is, or holds, the given path. */
  reaches(path: readonly string[]): boolean {
    const { segments } = this
    if (this.zone === 'unknown' || segments.length > path.length) return false
    // `*` leaves out dotfiles, and without recursion a command stops at the folder's own files.
    if (this.contents && /(?<!\*)\*$/.test(this.path) && path[segments.length]?.startsWith('.')) return false
    if (!this.recursive && path.length > segments.length + (this.contents ? 1 : 0)) return false
    return segments.every((segment, at) => segment === path[at] || this.#matches(at, path[at]!))
  }

  #matches(at: number, name: string): boolean {
    const segment = this.segments[at]!
    if (!hasWildcard(segment) || (name.startsWith('.') && !segment.startsWith('.'))) return false
    return (this.#tests[at] ??= wildcard(segment))(name)
  }
}

/** Links that the command itself has made, from the link's path to where it points. */
export type NewLinks = ReadonlyMap<string, string>

export interface Origin {
  readonly cwd: string
  readonly machine: Machine | undefined
}

/** Where a change lands: first where links or mounts lead, then the path as written if that differs. */
export function targetsOf(
  change: Change,
  { cwd, machine }: Origin,
  places: readonly Place[],
  links: NewLinks,
): Target[] {
  if (change.remote) return [new Target(change, resolvePath(change.word, `/home/${SOME_NAME}`), undefined)]
  const path = resolvePath(change.word, cwd)
  if (machine) return mounted(change, path, machine, places)
  const real = hasUnknown(path.charAt(0)) ? path : throughLinks(change, path, cwd, links)
  return (real === path ? [path] : [real, path]).map((spelling) => new Target(change, spelling, places))
}

function throughLinks({ kind, word }: Change, path: string, cwd: string, links: NewLinks): string {
  // In `link/..`, the link is followed first.
  const climbs = path.startsWith('/') && /(?:^|\/)\.\.(?:\/|$)/.test(word)
  const full = climbs ? (word.startsWith('/') ? word : `${cwd}/${word}`) : path
  // Deleting or moving a link leaves what it points to, unless a slash follows it.
  const keepsLast = (kind === 'delete' || kind === 'move') && !/(?:^|[/\\])\.{0,2}$/.test(word)
  const cut = keepsLast ? Math.max(full.lastIndexOf('/'), 0) : full.length
  let folder = full.slice(0, cut)
  for (const [link, destination] of links) {
    if (`${folder}/`.startsWith(`${link}/`)) folder = destination + folder.slice(link.length)
  }
  return resolvePath((isOnThisDisk(folder) ? followLinks(folder) : folder) + full.slice(cut), cwd)
}

function mounted(change: Change, path: string, { kind, mounts = [] }: Machine, places: readonly Place[]): Target[] {
  const inside = new Target(change, path, undefined)
  const shared = mounts.flatMap(({ from, to }) => {
    const within = `${path}/`.startsWith(`${to}/`)
    if (!within && !inside.reaches(segmentsOf(to))) return []
    return from === undefined ? inside : new Target(change, within ? from + path.slice(to.length) : from, places)
  })
  // A container's own working folder is its workspace.
  const own = kind === 'disposable' || path.startsWith(`/${SOME_NAME}/`)
  return shared.length > 0 || (own && !(kind === 'container' && inside.contents && inside.segments.length === 1))
    ? shared
    : [inside]
}
