import { followLinks, isOnThisDisk } from '@dsh-gates/rules-core/facts'
import { cached, hasWildcard, resolvePath, wildcard } from '@dsh-gates/rules-core/internal'
import type { FileEffect } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from './context.ts'
import { placesOf, REMOTE_PLACES, segmentsOf, type Place, type Zone } from './places.ts'

const EVERYTHING = /^(?:\*+|\*+\.\*+|\?\*|\[a-z\]\*)$/

/** A file or folder that a command changes, and where it lies. */
export class Target {
  readonly effect: FileEffect
  readonly kind: FileEffect['op']
  readonly recursive: boolean
  /** Absolute, unless its start is unknown. It may hold wildcards. */
  readonly path: string
  /** In lower case. Wildcards that take a folder's whole contents are left off the end. */
  readonly segments: readonly string[]
  /** It is everything in the folder that `segments` names, rather than the folder. */
  readonly contents: boolean = false
  /** Part of the path is not known, and is read as `*`. */
  readonly uncertain: boolean
  /** Its wildcards stand for some names only, and never for a well-known one. */
  readonly picked: boolean
  readonly remote: boolean
  /** The innermost known folder around it. */
  readonly zone: Zone | 'outside' | 'unknown'
  /** The path below that folder. */
  readonly inner: string
  readonly #places: readonly Place[]
  #tests: Map<string, (name: string) => boolean> | undefined

  constructor(effect: FileEffect, path: string, places: readonly Place[]) {
    const { kind, machine } = effect.paths
    this.effect = effect
    this.kind = effect.op
    this.recursive = effect.recursive
    this.path = path
    this.remote = machine !== undefined
    this.uncertain = kind === 'below' || kind === 'unknown'
    this.picked = kind === 'some'
    this.#places = machine ? REMOTE_PLACES : places

    let segments = segmentsOf(machine ? path.replace(/^~/, '/home/~') : path)
    if (hasWildcard(path)) {
      const length = this.picked ? segments.length : segments.findLastIndex((name) => !EVERYTHING.test(name)) + 1
      this.contents = length < segments.length
      // `**` can match no folder at all, which is the reading that reaches the most.
      segments = segments.slice(0, length).filter((name) => name !== '**' || this.uncertain)
    }
    this.segments = segments

    const around = this.#places.find((place) => startsWith(segments, place))
    this.zone = kind === 'unknown' ? 'unknown' : (around?.zone ?? 'outside')
    this.inner = segments.slice(around?.segments.length ?? 0).join('/')
  }

  /** It is a whole tree or many files, rather than one file. */
  get sweeping(): boolean {
    if (this.recursive || this.contents) return true
    return this.picked ? /\*\*|\/\*$/.test(this.path) : this.effect.paths.kind !== 'exact' && hasWildcard(this.shown)
  }

  /** For people: `…` is what is not known. */
  get shown(): string {
    return this.uncertain ? this.path.replace(/\*\*\??/g, '…') : this.path
  }

  get isRoot(): boolean {
    const [first, second] = this.segments
    return this.zone !== 'unknown' && (first === undefined || (second === undefined && /^[a-z]:$/.test(first)))
  }

  /** Its path below a folder of this zone, even if a nearer folder is the workspace. */
  within(zone: Zone): string | undefined {
    if (this.zone === 'unknown') return undefined
    const around = this.#places.find((place) => place.zone === zone && startsWith(this.segments, place))
    return around && this.segments.slice(around.segments.length).join('/')
  }

  /** It is, or holds, the path `below` a folder of this zone. */
  takes(zone: Zone, below = ''): boolean {
    // Most changes are of one file, by its name.
    const last = this.segments.at(-1) ?? ''
    if (below && !this.recursive && !this.contents && !below.endsWith(last) && !hasWildcard(last)) return false
    const inner = below ? below.split('/') : []
    return this.#places.some((place) => place.zone === zone && this.reaches(place.segments.concat(inner)))
  }

  /** It is, or holds, the given path. */
  reaches(path: readonly string[]): boolean {
    const { segments } = this
    if (this.zone === 'unknown' || segments.length > path.length) return false
    // `*` leaves out dotfiles, and without recursion a command stops at the folder's own files.
    if (this.contents && /(?<!\*)\*$/.test(this.path) && path[segments.length]?.startsWith('.')) return false
    if (!this.recursive && path.length > segments.length + (this.contents ? 1 : 0)) return false
    return segments.every((segment, at) => segment === path[at] || this.#matches(segment, path[at]!))
  }

  #matches(segment: string, name: string): boolean {
    if (this.picked || !hasWildcard(segment) || (name.startsWith('.') && !segment.startsWith('.'))) return false
    return cached((this.#tests ??= new Map()), segment, () => wildcard(segment))(name)
  }
}

function startsWith(path: readonly string[], { segments }: Place): boolean {
  for (let at = segments.length - 1; at >= 0; at--) if (segments[at] !== path[at]) return false
  return true
}

/** A move of one file counts three: its source, and two places where it may land. */
const MAX_TARGETS = 30_000
const MAX_LINKS = 32

/** Where the changes of one call land. */
export class Targets {
  readonly #places: readonly Place[]
  /** The links that the command itself has made so far, from the link's path to where it points. */
  readonly #made = new Map<string, string>()
  /** Where paths have been found to lead on the disk. */
  readonly #followed = new Map<string, string>()
  /** A loop changes the same file many times. */
  readonly #known = new Map<string, Target[]>()
  #last: { effect: FileEffect; targets: Target[] } | undefined
  #work = 0

  constructor(surroundings: Surroundings) {
    const { places, realWorkspace } = placesOf(surroundings)
    this.#places = places
    this.#followed.set(surroundings.workspace, realWorkspace)
  }

  get areTooMany(): boolean {
    return this.#work > MAX_TARGETS
  }

  addLink(path: string, destination: string): void {
    if (this.#made.size < MAX_LINKS) this.#made.set(path, destination)
  }

  /** First where links lead, then the path as written if that differs. */
  of(effect: FileEffect): Target[] {
    if (this.#last?.effect === effect) return this.#last.targets
    const { op, recursive, script, paths, emptiesInput, to } = effect
    const { kind, machine, path, asWritten } = paths
    // A container's own working folder is its workspace.
    if (machine && path.startsWith('./') && (kind === 'some' || !EVERYTHING.test(path.slice(2)))) return []
    const key = `${op} ${kind} ${recursive} ${emptiesInput} ${machine} ${this.#made.size} ${script}\0${to?.path}\0${asWritten ?? path}`
    const targets = cached(this.#known, key, () => {
      this.#work += 1 + (path.length >> 7)
      const real = machine || kind === 'unknown' ? path : this.#throughLinks(effect)
      return (real === path ? [path] : [real, path]).map((spelling) => new Target(effect, spelling, this.#places))
    })
    this.#last = { effect, targets }
    return targets
  }

  #throughLinks({ op, paths }: FileEffect): string {
    const full = paths.asWritten ?? paths.path
    // Deleting or moving a link leaves what it points to, unless a slash follows it.
    const keepsLast = (op === 'delete' || op === 'move') && !/\/\.{0,2}$/.test(full)
    const cut = keepsLast ? Math.max(full.lastIndexOf('/'), 0) : full.length
    let folder = full.slice(0, cut)
    for (const [link, destination] of this.#made) {
      if (`${folder}/`.startsWith(`${link}/`)) folder = destination + folder.slice(link.length)
    }
    const real = folder && isOnThisDisk(folder) ? followLinks(folder, this.#followed) : folder
    return resolvePath(real + full.slice(cut), paths.path)
  }
}
