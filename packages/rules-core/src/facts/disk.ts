// What is at a path now. Nothing here follows a link at the end of a path, or opens anything but a regular file.
import type { Hash } from 'node:crypto'
import type { Dirent, Stats } from 'node:fs'
import type { FileHandle } from 'node:fs/promises'

const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const AT_ONCE = 16
const ITEMS_PER_TURN = 32
const SMALL_FILE = 2 << 20

/** Undefined if nothing is there. Throws if that cannot be known. */
export async function entryAt(path: string): Promise<Stats | undefined> {
  return fs.promises.lstat(path).catch((error: NodeJS.ErrnoException) => {
    // Node cannot spell a name that is not UTF-8, so such a file only seems to be missing.
    if (path.includes('\uFFFD')) throw new Error(`the name of ${path} is not UTF-8`)
    if (!isAbsence(error)) throw error
    return undefined
  })
}

/** For the path of an ordinary call, where a wait would cost more than the look. */
export function entryNow(path: string): Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined // What this process cannot reach, a command cannot either.
  }
}

/** Differs once a file has been changed or replaced. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`
}

/** Empty if there is no such folder. */
export async function entriesIn(folder: string): Promise<Dirent[]> {
  return fs.promises.readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
    if (!isAbsence(error)) throw error
    return []
  })
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await entriesIn(folder)).map(({ name }) => name)
}

function isAbsence({ code = '' }: NodeJS.ErrnoException): boolean {
  return /^(?:ENOENT|ENOTDIR|ELOOP|ENAMETOOLONG)$/.test(code)
}

/** Fails for a link, and does not wait for a FIFO that has taken the file's place. */
async function openFile(path: string): Promise<FileHandle> {
  const file = await fs.promises.open(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK)
  if ((await file.stat()).isFile()) return file
  await file.close()
  throw new Error(`${path} is not a regular file`)
}

export async function bytesOf(path: string): Promise<Buffer> {
  const file = await openFile(path)
  return file.readFile().finally(() => file.close())
}

/** A regular file's bytes, a piece at a time. */
export async function* piecesOf(path: string): AsyncGenerator<Buffer> {
  const file = await openFile(path)
  try {
    // Most files are small, and the read that only finds the end needs no large buffer either.
    for (let size = 16 << 10; ;) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size)
      if (bytesRead === 0) return
      yield buffer.subarray(0, bytesRead)
      if (bytesRead === size) size = 1 << 20
    }
  } finally {
    await file.close()
  }
}

/** The id that git gives to a file's bytes. Undefined if it is no regular file, or cannot be read. */
export async function blobIdOf(path: string): Promise<string | undefined> {
  try {
    const { size } = await fs.promises.lstat(path)
    const hash = blobHash(size)
    for await (const piece of piecesOf(path)) hash.update(piece)
    return hash.digest('hex')
  } catch {
    return undefined
  }
}

/** The ids that git may give to a small file: as it is, and with the line ends that git would store. */
export function blobIdsNow(path: string, stats: Stats): string[] {
  if (!stats.isFile() || stats.size > SMALL_FILE) return []
  try {
    const bytes = fs.readFileSync(path)
    const withLf = bytes.includes('\r\n')
      ? [Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')]
      : []
    return [bytes, ...withLf].map((content) => blobHash(content.length).update(content).digest('hex'))
  } catch {
    return []
  }
}

function blobHash(size: number): Hash {
  return process.getBuiltinModule('node:crypto').createHash('sha1').update(`blob ${size}\0`)
}

export async function haveSameBytes(one: string, other: string): Promise<boolean> {
  const [first, second] = await Promise.all([entryAt(one), entryAt(other)])
  if (!first || first.size !== second?.size) return false
  const id = await blobIdOf(one)
  return id !== undefined && id === (await blobIdOf(other))
}

/** Works through the items a few at a time, so that the host's own file work gets its turns. After an error it starts no more. */
export async function forEach<Item, Result>(
  items: readonly Item[],
  work: (item: Item, at: number) => Promise<Result>,
): Promise<Result[]> {
  let next = 0
  const [results, errors]: [Result[], unknown[]] = [[], []]
  async function worker(): Promise<void> {
    while (next < items.length && errors.length === 0) {
      const at = next++
      results[at] = await work(items[at]!, at).catch((error: unknown) => errors.push(error) as never)
      // Work that never waits would otherwise keep the event loop to itself.
      if (at % ITEMS_PER_TURN === ITEMS_PER_TURN - 1) await new Promise(setImmediate)
    }
  }
  await Promise.all(Array.from({ length: Math.min(AT_ONCE, items.length) }, worker))
  if (errors.length > 0) throw errors[0]
  return results
}

export async function where<Item>(items: readonly Item[], test: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const passes = await forEach(items, test)
  return items.filter((_, at) => passes[at])
}
