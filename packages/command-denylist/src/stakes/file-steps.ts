// What the file effects of one call would destroy, step by step.
import { posix } from 'node:path'
import {
  blobIdOf,
  entryAt,
  entryNow,
  expand,
  forEach,
  haveSameBytes,
  placeOf,
  where,
  type Match,
} from '@dsh-gates/rules-core/facts'
import { isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { mayTouch, type FileEffect, type PathSet, type RunEffect } from '@dsh-gates/rules-core/shell'
import { guessedPlaceOf, isAnyPath, isFolderNow, landingOf } from './concerns.ts'
import { excluding, isPrecious } from './names.ts'
import { replaceable } from './precautions.ts'
import type { Survey } from './survey.ts'
import { asPrecaution, type Loss, type Unsaved } from './types.ts'

/** What an earlier step would have put at `at`, as the command spells it. It is at `source` now. */
interface Placed {
  readonly by: FileEffect
  readonly source: string
  readonly at: string
  /** It lands somewhere below `at`, under a name that is not known. */
  readonly isVague?: boolean
  /** How many destructive steps came before it. */
  readonly since: number
}

type Reach = Pick<FileEffect, 'paths' | 'recursive'>
export type FileLoss = Pick<Loss, 'files' | 'reach' | 'inGit'>

/** Above this size, asking git is quicker than reading the file. */
const MAX_HASHED_BYTES = 4 << 20

const MAX_COMPARED_BYTES = 128 << 20

/** Its files are picked when the call runs, so they cannot be listed now. */
const isPicked = ({ kind }: PathSet): boolean => kind !== 'exact' && kind !== 'glob'

const exactly = (path: string): Reach => ({
  paths: { kind: 'exact', path, folder: posix.dirname(path) },
  recursive: false,
})

export class FileSteps {
  readonly #survey: Survey
  readonly #placed: Placed[] = []
  readonly #destroyed: Reach[] = []
  readonly #newFolders = new Set<string>()

  constructor(survey: Survey) {
    this.#survey = survey
  }

  run({ program, args, origin }: RunEffect): void {
    if (program === 'mkdir') for (const word of args) this.#newFolders.add(resolvePath(word, origin.cwd))
  }

  async delete(effect: FileEffect): Promise<FileLoss> {
    const { paths, recursive, from } = effect
    const { workspace, authorship, isTemp } = this.#survey.site
    if (paths.kind === 'unknown') return this.#anyIn(workspace)
    // A generated name in the temp folder is no one else's file.
    if (isPicked(paths) && isTemp(`${paths.folder}/_`)) return { reach: 'some', files: await this.destroy(effect) }
    if (isAnyPath(paths) && !recursive) return this.#anyIn(placeOf(paths.folder, true), effect)
    const matches = await expand(paths, false, from !== undefined || paths.kind !== 'glob')
    const roots = await forEach(matches, async ({ path, below }) => {
      const stats = await entryAt(path)
      if (!stats || (stats.isDirectory() && !recursive && below === undefined)) return []
      return authorship.of(path, stats) !== 'other' && isTemp(path) ? authorship.movedInto(path) : [path]
    })
    // The rest of the glob is matched from each real folder, whose name may differ from the one that was written.
    const globs = matches.flatMap(({ path, below }) => (below === undefined ? [] : restOf(effect, path, below)))
    const isLeftOut = excluding(effect.except ?? [], placeOf(paths.folder, true))
    const takes = (path: string): boolean =>
      (globs.length === 0 || globs.some((glob) => mayTouch(glob, path))) && !isLeftOut(path)
    const known = this.#survey.inGit.length
    let files = await this.#survey.below(roots.flat(), takes)
    const inGit = this.#survey.inGit.slice(known)
    if (from?.kind === 'exact' && !from.machine) {
      // A mirror deletes only what its source lacks.
      const mirror = placeOf(paths.kind === 'exact' ? paths.path : paths.folder, true)
      files = await where(files, async ({ path }) => !(await entryAt(from.path + path.slice(mirror.length))))
    }
    const isSure = !isPicked(paths) && !from?.machine
    return {
      reach: isSure ? 'all' : 'some',
      inGit: isSure && globs.length === 0 ? inGit : [],
      files: [...files, ...(await this.destroy(effect))],
    }
  }

  /** A write that is no copy of a file on this computer. */
  async overwrite(effect: FileEffect): Promise<FileLoss> {
    const { paths, from } = effect
    if (isPicked(paths)) return { reach: 'any', files: await this.#nearGuess(effect) }
    const matches = await expand(paths, true)
    const targets = matches.map(({ path }) => path)
    const files = await this.#replaced(targets.filter((path) => !isFolderNow(path)))
    // What a folder from another machine holds is not known.
    const folders = from && effect.origin?.program !== 'scp' ? targets.filter(isFolderNow) : []
    const maybe = await this.#survey.below(folders)
    const deeper = await this.#deeper(paths, matches)
    const earlier = await this.destroy({ paths, recursive: false })
    return {
      reach: folders.length > 0 ? 'any' : effect.reworks ? 'some' : 'all',
      files: [...files, ...maybe, ...deeper, ...earlier],
    }
  }

  /** Files that a step changes in a way that may leave little of them. */
  async thinned(paths: PathSet, suffixes: readonly string[] = ['']): Promise<FileLoss> {
    if (paths.kind === 'unknown') return this.#anyIn(this.#survey.site.workspace)
    if (isPicked(paths)) return this.#anyIn(placeOf(paths.folder, true))
    const matches = await expand(paths, true)
    const named = matches.filter(({ path, below }) => below === undefined && !isFolderNow(path))
    const files = await this.#replaced(named.flatMap(({ path }) => suffixes.map((end) => path + end)).filter(entryNow))
    const deeper = await this.#deeper(paths, matches)
    return { reach: 'any', files: [...files, ...deeper, ...(await this.destroy({ paths, recursive: false }))] }
  }

  /** DSH's sandbox may give each command a new, empty temp folder, so what is moved there can be gone for good. */
  async movedToTemp(effect: FileEffect): Promise<FileLoss> {
    const { isTemp } = this.#survey.site
    const moved = this.#placed.filter(({ by, source, at }) => by === effect && isTemp(at) && !isTemp(source))
    return { reach: 'some', files: await this.#survey.below(moved.map(({ source }) => source)) }
  }

  /** A move, copy or link. It has no `overwrites` if it leaves what is already there. */
  async transfer(effect: FileEffect, overwrites: readonly FileEffect[]): Promise<FileLoss> {
    const replaces = overwrites.length > 0
    const { op, paths, recursive, to, orInside } = effect
    const isFolder = (path: string): boolean => this.#newFolders.has(path) || isFolderNow(path)
    const matches = paths.kind === 'unknown' ? [] : await expand(paths, op === 'copy')
    const sources = [
      ...matches.flatMap(({ path, below }) => (below === undefined ? { source: path, name: path, rest: '' } : [])),
      ...this.#placed.flatMap(({ source, at, isVague }) => {
        if (isVague) return []
        if (paths.kind !== 'exact')
          return mayTouch({ paths, recursive: false }, at) ? { source, name: at, rest: '' } : []
        if (isWithin(at, paths.path)) return { source, name: paths.path, rest: at.slice(paths.path.length) }
        return isWithin(paths.path, at)
          ? { source: source + paths.path.slice(at.length), name: paths.path, rest: '' }
          : []
      }),
    ]
    // What moves on is no longer where an earlier step put it.
    if (op === 'move') this.#destroyed.push(effect)
    // A source that an earlier step makes, or whose name is not known, still replaces what is where it lands.
    const all = sources.length > 0 ? sources : [{ source: undefined, name: paths.path, rest: '' }]
    const landings = new Map<string, string | undefined>()
    const files: Unsaved[] = []
    let isVague = false
    for (const { source, name, rest } of all) {
      const landing = landingOf(effect, name, isFolder)
      if (landing === undefined) {
        isVague = true
        if (source !== undefined && to && !to.machine)
          this.#placed.push({ by: effect, source, at: to.folder || '/', isVague, since: 0 })
        continue
      }
      const at = landing + rest
      if (source !== undefined && op === 'copy' && !recursive && isFolderNow(source)) continue
      if (replaces) {
        landings.set(placeOf(at, op === 'copy'), source)
        files.push(...(await this.destroy(exactly(at))))
      }
      if (source !== undefined) this.#placed.push({ by: effect, source, at, since: this.#destroyed.length })
    }
    // An earlier step may add matches, so even the last to land on one name may be replaced.
    if (op === 'move' && replaces && paths.kind !== 'exact' && to?.kind === 'exact' && !isFolder(to.path))
      files.push(...(await this.#survey.below(sources.map(({ source }) => source))).map(asPrecaution))
    // A destination such as `*.md`, in a loop or not, may be any of its matches.
    for (const place of isVague && replaces ? [to, orInside] : []) {
      if (place?.kind !== 'glob') continue
      const matched = (await expand(place, op === 'copy')).map(({ path }) => path)
      files.push(...(await this.#survey.below(matched.filter((path) => recursive || !isFolderNow(path)))))
      files.push(...(await this.destroy({ paths: place, recursive: false })))
    }
    const picked = overwrites.find((overwrite) => isPicked(overwrite.paths))
    if (picked) files.push(...(await this.#nearGuess(picked)))
    return {
      reach: isVague || overwrites[0]?.reworks ? 'some' : 'all',
      files: [...files, ...(await this.#landedOn(landings))],
    }
  }

  /** Whether an earlier step has put a file's content in a place that no later step destroys. */
  #isPlaced(path: string): boolean {
    // A step that comes after the file is destroyed is too late to save it.
    const first = this.#placed.find(({ by, source }) => by.op !== 'link' && isWithin(path, source))
    const earlier = this.#destroyed.slice(0, first?.since ?? 0)
    if (earlier.some((reach) => reach !== first?.by && mayTouch(reach, path))) return false
    return this.#placed.some(({ by: { op }, source, at, since, isVague }) => {
      if (op === 'link' || isVague || !isWithin(path, source)) return false
      if (op === 'move' && this.#survey.site.isTemp(at)) return false
      const there = at + path.slice(source.length)
      return !this.#destroyed.some((reach, step) => step >= since && mayTouch(reach, there))
    })
  }

  /** Whether that is so, or an earlier call copied it, or made it as a copy, and this call leaves its twin as it is. */
  async isSaved({ path, size }: Unsaved): Promise<boolean> {
    if (this.#isPlaced(path)) return true
    for (const twin of size > MAX_COMPARED_BYTES ? [] : this.#survey.site.authorship.twinsOf(path)) {
      const goes = this.#destroyed.some((reach) => mayTouch(reach, twin)) && !this.#isPlaced(twin)
      if (!goes && (await this.#survey.attempt(() => haveSameBytes(path, twin)))) return true
    }
    return false
  }

  /** All that earlier steps have moved. */
  moved(): Promise<Unsaved[]> {
    return this.#survey.below(this.#placed.flatMap(({ by, source }) => (by.op === 'move' ? source : [])))
  }

  /** Notes a destructive step, and returns what earlier steps have moved or linked into its way. */
  async destroy(reach: Reach): Promise<Unsaved[]> {
    this.#destroyed.push(reach)
    const { paths } = reach
    const area = paths.kind === 'exact' ? paths.path : paths.folder
    const files: Unsaved[][] = []
    for (const { by, source, at, isVague } of this.#placed) {
      if (by.op === 'copy' || !(isWithin(area, at) || isWithin(at, area))) continue
      if (by.op === 'link' && !goesThrough(reach, at)) continue
      const takes = (file: string): boolean => isVague === true || mayTouch(reach, at + file.slice(source.length))
      const found = await this.#survey.below([source], takes)
      files.push(isVague ? found.map(asPrecaution) : found)
    }
    return files.flat()
  }

  /** What a glob with `**` matches at any depth. */
  async #deeper(paths: PathSet, matches: readonly Match[]): Promise<Unsaved[]> {
    return matches.some(({ below }) => below !== undefined) ? replaceable({ what: 'file', paths }, this.#survey) : []
  }

  /** For a write whose file is picked when the call runs. */
  async #nearGuess(effect: FileEffect): Promise<Unsaved[]> {
    const place = guessedPlaceOf(effect, this.#survey.site.workspace)
    return place ? (await replaceable(place, this.#survey)).map(asPrecaution) : []
  }

  /** For a step whose files are not known: all that is unsaved in a folder. */
  async #anyIn(folder: string, reach?: Reach): Promise<FileLoss> {
    const files = await this.#survey.below([folder], (path) => !path.includes('/.git/'))
    return { reach: 'any', files: reach ? [...files, ...(await this.destroy(reach))] : files }
  }

  /** The unsaved files that these sources, by where each lands, would replace with something else. */
  async #landedOn(landings: ReadonlyMap<string, string | undefined>): Promise<Unsaved[]> {
    const present = await where([...landings.keys()], async (path) => (await entryAt(path)) !== undefined)
    const folders = present.filter((path) => isFolderNow(path) && isFolderNow(landings.get(path) ?? '\0'))
    const sourceOf = (path: string): string | undefined => {
      const folder = landings.has(path) ? path : folders.find((one) => isWithin(path, one))!
      return landings.get(folder)?.concat(path.slice(folder.length))
    }
    const inFolders = await this.#survey.below(folders, (path) => entryNow(sourceOf(path)!)?.isDirectory() === false)
    const files = [...(await this.#replaced(present.filter((path) => !isFolderNow(path)))), ...inFolders]
    const differing = await where(files, async ({ path }) => !(await haveSameBytes(path, sourceOf(path) ?? '/')))
    // Putting back what was there before undoes only the agent's own change.
    const { authorship } = this.#survey.site
    const isPutBack = async ({ path }: Unsaved): Promise<boolean> =>
      isPrecious(path) && authorship.hadBefore(path, (await blobIdOf(sourceOf(path) ?? '/')) ?? '')
    return forEach(differing, async (file) => ((await isPutBack(file)) ? { ...file, author: 'turn' } : file))
  }

  /** Writing over one ordinary file is how agents edit, so that starts no process. */
  async #replaced(paths: readonly string[]): Promise<Unsaved[]> {
    const { isTemp, authorship } = this.#survey.site
    const kept = paths.filter((path) => !isTemp(path) || authorship.movedInto(path).length > 0)
    const [path] = kept
    if (path === undefined) return []
    if (kept.length > 1 || isPrecious(path) || (entryNow(path)?.size ?? 0) > MAX_HASHED_BYTES)
      return this.#survey.below(kept)
    const repository = await this.#survey.repositoryOf(posix.dirname(path))
    return (await repository?.hasCommitted(path)) ? [] : this.#survey.walk([{ path, state: 'plain' }])
  }
}

/** Deleting a link, or a folder around it, leaves what it points to. */
function goesThrough({ paths, recursive }: Reach, link: string): boolean {
  if (mayTouch({ paths, recursive: false }, link)) return paths.asWritten !== undefined || !recursive
  return !mayTouch({ paths, recursive }, link)
}

/** Text that is not known may hold slashes, so a name with such a part is taken with all below it. */
function restOf({ paths, recursive }: FileEffect, folder: string, below: string): Reach {
  const isOpen = paths.kind === 'below'
  const rest = isOpen ? below.replace(/\*\*.*/s, '*') : below
  return { paths: { ...paths, kind: 'some', folder, path: posix.join(folder, rest) }, recursive: recursive || isOpen }
}
