import { cached } from '../cached.ts'
import type { Effect } from './effects.ts'
import { contentsOf, hasUnknown, isExact, isLiteral, SOME_NAME, somethingLike, UNKNOWN } from './marks.ts'
import { asGlob } from './path-sets.ts'
import { isWindowsPath, isWithin, resolvePath } from './paths.ts'
import type { Reader } from './reader.ts'
import { ON_DISK } from './scope.ts'

/** `unchecked` is a temp folder whose name is empty if making it failed, as the command never looked. */
type FolderState = 'there' | 'unchecked' | 'gone'

/** One look at the real disk takes about as long as this many steps. */
const LOOK = 20
/** Such as `job-$$`. */
const NAME_WITH_NUMBER = new RegExp(`[\\w-]${SOME_NAME}`)

/** Holds the file that a test has last found missing. It ends with its process, since that may have exited early. */
const MISSING = '?missing'

/** What the real disk knows better by the time of a shell's next input. */
export function isPassingNote(variable: string): boolean {
  return variable === MISSING || (variable.startsWith(ON_DISK) && variable.endsWith('/'))
}

/** The disk as the command has left it so far. The real one is asked only about what the command did not touch. */
export class Disk {
  readonly #reader: Reader
  #hasRemoved = false
  /** Steps so far that may have put someone's work where no file was. */
  #arrivals = 0
  /** For each file that output was sent to, the files whose text was in that output. */
  #sources: Map<string, Set<string>> | undefined

  constructor(reader: Reader) {
    this.#reader = reader
  }

  /** The text that the command has put in a file. */
  written(path: string): string | undefined {
    return this.#reader.scope.get(ON_DISK + path)?.[0]
  }

  /** A file's text if the command wrote it, or else a mark that stands for it. */
  contents(path: string): string {
    return path === '/dev/null' ? '' : (this.written(path) ?? this.#unread(path))
  }

  write(path: string, text: string, append: boolean): void {
    const { scope } = this.#reader
    // An append never reads the text so far, which would make a long run of them quadratic.
    if (append && scope.variables.get(ON_DISK + path)?.every(({ words }) => words.length > 0))
      scope.update(ON_DISK + path, ([before]) => [before + text])
    else scope.set(ON_DISK + path, [append ? `${this.written(path) ?? `${this.#unread(path)}\n`}${text}` : text], true)
  }

  /** Takes note of what a program does to the files and folders that later commands may use. */
  apply(effect: Effect): void {
    const mayBringWork =
      effect.kind === 'file'
        ? effect.to !== undefined && effect.op !== 'copy'
        : effect.kind === 'git' || effect.kind === 'may-replace'
    if (mayBringWork) this.#arrivals++
    if (effect.kind !== 'file' || effect.paths.kind !== 'exact' || effect.paths.machine) return
    const { op, paths, recursive, to } = effect
    if (op === 'overwrite') this.#sources?.delete(paths.path)
    if (op === 'edit' || (op === 'overwrite' && !effect.redirect)) this.#blur(paths.path)
    if (recursive && (op === 'move' || (op === 'delete' && !effect.from))) this.setFolder(paths.path, 'gone')
    if (recursive && to?.kind === 'exact' && !to.machine) this.setFolder(to.path, 'there')
  }

  noteSource(path: string, source: string): void {
    cached((this.#sources ??= new Map<string, Set<string>>()), path, () => new Set()).add(source)
  }

  /** As `a.tmp` is made from `a` by `sort a > a.tmp`. */
  isMadeFrom(word: string, source: string): boolean {
    const pathOf = (one: string): string => asGlob(this.#reader.pathOf(one))
    return this.#sources?.get(pathOf(word))?.has(pathOf(source)) === true
  }

  noteMissing(word: string): void {
    const path = this.#reader.pathOf(word)
    if (isExact(path)) this.#reader.scope.set(MISSING, [`${this.#arrivals} ${path}`], true)
  }

  /** Whether every way here has found no file at this path, as in `[ -f .env ] || cp .env.example .env`. */
  isMissing(word: string): boolean {
    const reader = this.#reader
    const noted = reader.scope.variables.get(MISSING)
    if (!noted || reader.machine) return false
    const path = resolvePath(word, reader.cwd)
    return noted.every(({ words }) => words[0] === `${this.#arrivals} ${path}`) && this.isFolder(path)() !== true
  }

  /** Something has changed a file in a way that is not followed. What it held may still be part of it. */
  #blur(path: string): void {
    this.#reader.scope.update(ON_DISK + path, (words) =>
      words.map((text) => (somethingLike(text) === text ? text : this.#reader.budget.spendOn(somethingLike(text)))),
    )
  }

  /** The file's text on the real disk. */
  read(path: string): string | undefined {
    const reader = this.#reader
    const text = reader.machine || !isLiteral(path) ? undefined : reader.start.readFile?.(path)
    reader.budget.spend(LOOK + ((text?.length ?? 0) >> 9))
    return text
  }

  folder(path: string): FolderState | undefined {
    return this.#reader.scope.get(`${ON_DISK}${path}/`)?.[0] as FolderState | undefined
  }

  /** A folder that is there has all its parents too. */
  setFolder(word: string, state: FolderState): void {
    const { scope } = this.#reader
    const path = this.#reader.pathOf(word)
    this.#hasRemoved ||= state === 'gone'
    for (const folder of state === 'there' ? this.#inDoubt(path) : [path])
      scope.set(`${ON_DISK}${folder}/`, [state], true)
  }

  /** A question for later, so that the real disk is asked only if the answer matters. Undefined where it cannot be. */
  isFolder(path: string): () => boolean | undefined {
    const reader = this.#reader
    const { isFolder } = reader.start
    const state = this.folder(path)
    if (state !== undefined) return () => state !== 'gone'
    if (!isFolder) return () => undefined
    if (reader.machine || !isExact(path)) {
      // It cannot be looked for. A name from a listing is there, and a script on disk knows its own folders.
      const isMadeUp = isLiteral(path.charAt(0)) && (isExact(path) || hasUnknown(path) || NAME_WITH_NUMBER.test(path))
      return () => (isMadeUp && reader.script === undefined && path !== '/' && path !== '/tmp' ? false : undefined)
    }
    if (this.#hasRemoved && this.#inDoubt(path).some((folder) => this.folder(folder) === 'gone')) return () => false
    let answer: boolean | undefined
    return () => (answer ??= this.#inDoubt(path).length === 0 || (reader.budget.spend(LOOK), isFolder(path)))
  }

  /** A folder and its parents, up to one that must exist as the command starts in it or below it, or Windows keeps it. */
  #inDoubt(path: string): string[] {
    const { cwd, workspace, home } = this.#reader.start
    const known = [cwd, workspace, isWindowsPath(home) ? `${home}/AppData/Local/Temp` : home]
    const folders: string[] = []
    for (let end = path.length; end > 1 && folders.length < 32; end = path.lastIndexOf('/', end - 1)) {
      const folder = path.slice(0, end)
      if (known.some((inner) => isWithin(inner, folder))) break
      folders.push(folder)
    }
    return folders
  }

  #unread(path: string): string {
    return this.#reader.machine ? UNKNOWN : contentsOf(path)
  }
}
