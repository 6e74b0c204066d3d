// Tells the agent's work from the user's, without watching the disk: a file's own times say whether it was made and last
// changed while one of the agent's calls ran, and a file is noted just before the agent first changes it.
import type { Stats } from 'node:fs'
import { blobIdsNow, entryNow } from '@dsh-gates/rules-core/facts'
import { isWithin, upFrom } from '@dsh-gates/rules-core/internal'
import type { Author } from './types.ts'

/** A time during which at least one call ran. */
interface Span {
  readonly turn: number
  readonly start: number
  end: number
  /** False if a call may have replaced files of the user's with new ones, as `sed -i` and `git stash pop` do. */
  claimsNewFiles: boolean
  /** If a tool did the changing: whether a file had nobody's edits before. The tool can then make it again. */
  foundClean: ((path: string) => boolean) | undefined
}

/** What a call is known to do, beyond writing the files that it names. */
export interface Conduct extends Pick<Span, 'claimsNewFiles'> {
  /** A `formatter` rewrites a folder. A call that is only a `merge` stops at any file with edits. */
  readonly tool?: 'formatter' | 'merge' | undefined
}

interface Note {
  /** The turn in which the agent made it. */
  readonly madeIn: number | undefined
  /** The turn of the agent's latest change, and git's ids for the content that the file had before that turn's first. */
  readonly turn: number
  readonly before: readonly string[]
  /** Someone else had been the last to change it. */
  readonly afterOthers?: boolean
  /** It had no changes but a tool's. */
  readonly afterTool?: boolean
  /** It was made for the output of a job, which goes on writing between calls. */
  readonly isJobs?: boolean
}

/** A file system's clock runs up to one tick behind. */
const CLOCK_TICK = 20

/** One for a person's session and all its subagents. A new one takes everything for the user's. */
export class Authorship {
  #turn = 0
  #turnStart = Infinity
  readonly #spans: Span[] = []
  readonly #running = new Set<object>()
  readonly #notes = new Map<string, Note>()
  /** The user's files and folders that the agent has moved: where each is now, and where it was. */
  readonly #moved = new Map<string, string>()
  /** By repository, the files that had edits before this turn's first rewrite of files that it did not name. */
  #editedBefore = new Map<string, ReadonlySet<string>>()
  /** For a file or folder that the agent has copied, its latest copy, and for a copy, its source. */
  readonly #twins = new Map<string, string>()
  /** What was known before each stash that the agent has made in this turn. */
  #beforeStashes: { notes: ReadonlyMap<string, Note>; edited: Map<string, ReadonlySet<string>> }[] = []

  nextTurn(): void {
    this.#turn++
    this.#turnStart = Infinity
    this.#editedBefore = new Map()
    this.#beforeStashes = []
    for (const call of this.#running) this.end(call)
  }

  begin(call: object, { claimsNewFiles, tool }: Conduct): void {
    const start = Date.now() + 1
    this.#turnStart = Math.min(this.#turnStart, start)
    const [turn, edited] = [this.#turn, this.#editedBefore]
    const isUntouched = (path: string): boolean => isClean(path, edited) && (this.#notes.get(path)?.turn ?? -1) < turn
    const foundClean = tool && (tool === 'merge' ? () => true : isUntouched)
    if (this.#running.size === 0) this.#spans.push({ turn, start, end: Infinity, claimsNewFiles, foundClean })
    else {
      const shared = this.#spans.at(-1)!
      shared.claimsNewFiles &&= claimsNewFiles
      shared.foundClean = undefined
    }
    this.#running.add(call)
  }

  end(call: object): void {
    if (this.#running.delete(call) && this.#running.size === 0) this.#spans.at(-1)!.end = Date.now() + 1
  }

  /** Call it just before the agent writes to a file. */
  noteWrite(path: string, isJobs = false): void {
    const stats = entryNow(path)
    if (!stats) return void this.#notes.set(path, { madeIn: this.#turn, turn: this.#turn, before: [], isJobs })
    if (!stats.isFile() || (this.#notes.get(path)?.turn === this.#turn && this.#changedByAgent(path, stats))) return
    const madeIn = this.#madeIn(path, stats)
    this.#notes.set(path, {
      madeIn,
      turn: this.#turn,
      before: madeIn === this.#turn ? [] : blobIdsNow(path, stats),
      afterOthers: !this.#changedByAgent(path, stats),
      afterTool: this.isToolMade(path, stats),
      isJobs: isJobs && madeIn !== undefined,
    })
  }

  /** Call it just before a move. Returns whether what moves is the agent's own. */
  noteMove(from: string, to: string): boolean {
    this.noteWrite(to)
    const stats = entryNow(from)
    const isOwn = !stats || this.#madeIn(from, stats) !== undefined
    const origin = this.originOf(from)
    // A file that takes another's place is a change of that file, and goes by its note.
    const replaced = entryNow(to) ? this.#notes.get(to) : undefined
    this.#notes.delete(to)
    rename(this.#notes, from, to)
    rename(this.#moved, from, to)
    if (replaced && isOwn) this.#notes.set(to, replaced)
    if (!isOwn) this.#moved.set(to, origin)
    return isOwn
  }

  noteCopy(from: string, to: string): void {
    this.noteWrite(to)
    this.#twins.set(from, to).set(to, from)
  }

  twinsOf(path: string): string[] {
    return upFrom(path).flatMap((folder) => this.#twins.get(folder)?.concat(path.slice(folder.length)) ?? [])
  }

  /** Whether a file had this content before the agent changed it in this turn. */
  hadBefore(path: string, content: string): boolean {
    const note = this.#notes.get(path)
    return note?.turn === this.#turn && note.before.includes(content)
  }

  noteStash(): void {
    this.#beforeStashes.push({ notes: new Map(this.#notes), edited: new Map(this.#editedBefore) })
  }

  /** Edits come back from a stash or a commit. They may be the user's, so a file that seemed to have none may now. */
  noteReturn(from: 'stash' | 'commit'): void {
    const known = from === 'stash' ? this.#beforeStashes.pop() : undefined
    this.#editedBefore = known?.edited ?? new Map()
    if (from === 'commit') for (const span of this.#spans) span.foundClean = undefined
    for (const [path, note] of this.#notes) {
      // After a commit is undone, `before` matches HEAD only if the commit held nobody else's edits.
      const before = from === 'commit' ? note.before : []
      if (known?.notes.get(path) !== note) this.#notes.set(path, { ...note, before, afterTool: false })
    }
  }

  knowsEditsIn(repository: string): boolean {
    return this.#editedBefore.has(repository)
  }

  noteEditsIn(repository: string, edited: readonly { path: string }[]): void {
    this.#editedBefore.set(repository, new Set(edited.map(({ path }) => path)))
  }

  /** `base` is git's id for the content that it would keep of this file, if it tracks it; empty for a newly added one. */
  of(path: string, stats: Stats, base?: string): Author {
    if (!this.#changedByAgent(path, stats)) return 'other'
    // `sed -i.bak` leaves the old file under this name.
    const edited =
      path.endsWith('.bak') && this.originOf(path) === path ? this.#notes.get(path.slice(0, -4)) : undefined
    if (edited?.turn === this.#turn) return 'turn'
    const isComparable = base === '' ? this.#spanAt(stats.birthtimeMs, 0)?.turn === this.#turn : base !== undefined
    if (isComparable && this.#wasAsIn(path, base!)) return 'turn'
    // Many programs change a file by making a new one, so being new says nothing of a tracked file.
    const madeIn = base ? this.#notes.get(path)?.madeIn : this.#madeIn(path, stats)
    return madeIn === undefined ? 'other' : madeIn === this.#turn ? 'turn' : 'session'
  }

  /** Whether a tracked file's only changes are those of a formatter or a merge that the agent ran, in any turn. */
  isToolMade(path: string, stats: Stats | undefined = entryNow(path)): boolean {
    return stats !== undefined && this.#spanAt(stats.ctimeMs, 0)?.foundClean?.(path) === true
  }

  /** Whether a commit or stash of this time, which changes these files, holds only what the agent did in this turn. */
  committed(time: number, changes: readonly { path: string; before: string | undefined }[]): boolean {
    return (
      time + 1000 > this.#turnStart &&
      changes.every(({ path, before }) => {
        if (this.#notes.get(path)?.madeIn === this.#turn) return true
        const stats = before === undefined ? entryNow(path) : undefined
        return stats ? this.#madeIn(path, stats) === this.#turn : before !== undefined && this.#wasAsIn(path, before)
      })
    )
  }

  /** Where a file was before the agent moved it. */
  originOf(path: string): string {
    if (this.#moved.size === 0 || this.#notes.get(path)?.madeIn !== undefined) return path
    const moved = upFrom(path).find((folder) => this.#moved.has(folder))
    return moved === undefined ? path : this.#moved.get(moved)! + path.slice(moved.length)
  }

  /** The user's files and folders that the agent has moved to or below this path. */
  movedInto(path: string): string[] {
    return this.originOf(path) === path ? [...this.#moved.keys()].filter((now) => isWithin(now, path)) : [path]
  }

  #wasAsIn(path: string, base: string): boolean {
    const note = this.#notes.get(path)
    if (this.hadBefore(path, base) || (note?.turn === this.#turn && note.afterTool)) return true
    if (this.isToolMade(path)) return true
    if ((note?.turn === this.#turn && note.afterOthers) || this.originOf(path) !== path) return false
    return isClean(path, this.#editedBefore)
  }

  #madeIn(path: string, stats: Stats): number | undefined {
    if (!this.#changedByAgent(path, stats)) return undefined
    const note = this.#notes.get(path)
    if (note) return note.madeIn
    const span = this.#spanAt(stats.birthtimeMs, 0)
    return span?.claimsNewFiles ? span.turn : undefined
  }

  #changedByAgent(path: string, { ctimeMs }: Stats): boolean {
    return this.#spanAt(ctimeMs, CLOCK_TICK) !== undefined || this.#notes.get(path)?.isJobs === true
  }

  #spanAt(time: number, slack: number): Span | undefined {
    let [low, high] = [0, this.#spans.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (this.#spans[middle]!.end < time) low = middle + 1
      else high = middle
    }
    const span = this.#spans[low]
    return span && span.start - slack <= time ? span : undefined
  }
}

function isClean(path: string, editedBefore: ReadonlyMap<string, ReadonlySet<string>>): boolean {
  return [...editedBefore].some(([repository, edited]) => isWithin(path, repository) && !edited.has(path))
}

function rename<Value>(byPath: Map<string, Value>, from: string, to: string): void {
  for (const [path, value] of [...byPath].filter(([path]) => isWithin(path, from))) {
    byPath.delete(path)
    byPath.set(to + path.slice(from.length), value)
  }
}
