// Safety copies, as plain files. A copy is built under a temporary name and then renamed, and it is renamed again before
// it is removed. So it is whole or absent at every moment, and hosts share the store without a lock.
import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { chmod, lstat, mkdir, open, readFile, readlink, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import type { Words } from '@dsh-gates/rules-core'
import { entryAt, followLinks, forEach, namesIn, piecesOf } from '@dsh-gates/rules-core/facts'
import { WordedError } from '@dsh-gates/rules-core/internal'
import { spaceFor, storeIn, tooLarge, type UndoLimits } from './limits.ts'

export interface CopiedFile {
  /** Absolute, with the links in its folders followed. */
  readonly path: string
  readonly mode: number
  readonly size: number
  /** When it was last changed, in milliseconds. */
  readonly modified: number
  /** For a symbolic link, where it points. Its bytes are not in the store. */
  readonly link?: string
  /** The command may not have deleted it, so it is restored only if it is missing. */
  readonly unsure?: true
}

/** Something that git still has, although no ref leads to it. */
export interface Revival {
  readonly what: Words
  /** The shell command that brings it back. */
  readonly command: string
}

export interface Copy {
  readonly version: 1
  readonly id: string
  /** ISO 8601, as are `expires` and `restored`. */
  readonly time: string
  readonly expires: string
  readonly restored?: string
  readonly workspace: string
  /** The command or the tool that it was made for. */
  readonly subject: string
  /** It holds nothing but the agent's own work and build output. */
  readonly own: boolean
  readonly files: readonly CopiedFile[]
  /** The folders around the files, and the empty ones among them. */
  readonly folders: readonly { readonly path: string; readonly mode: number }[]
  readonly commands: readonly Revival[]
  /** How to get back the committed files that were deleted along with `files`. */
  readonly afterwards?: readonly Revival[]
}

export interface CopyRequest extends Pick<Copy, 'workspace' | 'subject' | 'own' | 'commands' | 'afterwards'> {
  /** Files, links and folders. A folder's contents are copied only if they are listed too. */
  readonly paths: readonly string[]
  /** Those among them that the command may or may not delete. */
  readonly unsure?: readonly string[]
  /** It may turn out to hold nothing that was lost, so it ranks with the agent's own files until it is settled. */
  readonly tentative?: boolean
}

/** What a copy's folder name says, so that making room needs to open no copy. */
interface Label {
  readonly name: string
  readonly expires: number
  readonly id: string
  readonly bytes: number
  readonly own: boolean
}

const LABEL = /^(\d+)-([\da-f]{6})-(\d+)-(own|work)$/
const UNFINISHED = /^partial-(\d+)-/
const DAY = 86_400_000

const partialIn = (store: string): string => join(store, `partial-${process.pid}-${randomBytes(6).toString('hex')}`)
const totalOf = (labels: readonly Label[]): number => labels.reduce((sum, { bytes }) => sum + bytes, 0)

/** Throws if the copy cannot be made, and then leaves the store as it was. */
export async function makeCopy(
  dshHome: string,
  { paths, unsure, tentative = false, ...request }: CopyRequest,
  { days, maxMb }: UndoLimits,
  signal?: AbortSignal,
): Promise<Copy> {
  const store = storeIn(dshHome)
  const { files, folders } = await describe(paths, new Set(unsure))
  const bytes = spaceFor(files)
  const others = (await labelsIn(store)).filter(({ expires }) => expires > Date.now())
  // The agent's own files never push the user's work out.
  const isMinor = request.own || tentative
  const taken = isMinor ? totalOf(others.filter(({ own }) => !own)) : 0
  if (bytes + taken > maxMb * 2 ** 20) throw new WordedError(tooLarge(maxMb))

  let id: string
  do id = randomBytes(3).toString('hex')
  while (others.some((other) => other.id === id))
  const now = Date.now()
  const expires = Math.round(now + days * DAY)
  const dates = { time: new Date(now).toISOString(), expires: new Date(expires).toISOString() }
  const copy: Copy = { version: 1, id, ...dates, ...request, files, folders }

  const partial = partialIn(store)
  try {
    await mkdir(partial, { recursive: true, mode: 0o700 })
    await chmod(store, 0o700)
    await forEach(files, async (file, at) => {
      if (file.link === undefined) files[at] = { ...file, size: await save(file.path, join(partial, `${at}`), signal) }
    })
    await writeFile(join(partial, 'copy.json'), JSON.stringify(copy), { mode: 0o600, flush: true })
    await flush(partial)
    await rename(partial, join(store, `${expires}-${id}-${bytes}-${isMinor ? 'own' : 'work'}`))
  } catch (error) {
    await rm(partial, { recursive: true, force: true }).catch(() => {})
    throw error
  }
  await flush(store)
  await tidy(dshHome, maxMb, id)
  return copy
}

/**
 * Once the call has run, only the files that it left alone are `unsure`, so an undo keeps later changes to those. With
 * `isWork`, a tentative copy now ranks as the user's. It is done at once, so that an undo right after it finds the copy.
 */
export function settleCopy(
  dshHome: string,
  id: string,
  untouched: readonly string[] | undefined,
  isWork: boolean,
): void {
  const store = storeIn(dshHome)
  try {
    const folder = join(
      store,
      readdirSync(store).find((name) => LABEL.exec(name)?.[2] === id)!,
    )
    if (untouched) {
      const [file, spared] = [join(folder, 'copy.json'), new Set(untouched.map((path) => resolve(path)))]
      const copy = JSON.parse(readFileSync(file, 'utf8')) as Copy
      const files = copy.files.map((one) => ({ ...one, unsure: spared.has(one.path) || undefined }))
      writeFileSync(`${file}.new`, JSON.stringify({ ...copy, files }), { mode: 0o600, flush: true })
      renameSync(`${file}.new`, file)
    }
    if (isWork) renameSync(folder, folder.replace(/own$/, 'work'))
  } catch {
    // The copy is still whole, and an undo copies whatever it replaces.
  }
}

async function describe(
  paths: readonly string[],
  unsure: ReadonlySet<string>,
): Promise<{ files: CopiedFile[]; folders: Copy['folders'] }> {
  const folders = new Set<string>()
  const files = await forEach(paths, async (given): Promise<CopiedFile | []> => {
    const path = resolve(given)
    const stats = await entryAt(path)
    if (stats?.isDirectory()) folders.add(path)
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return []
    folders.add(dirname(path))
    const file = { path, mode: stats.mode & 0o7777, size: stats.size, modified: stats.mtimeMs }
    const link = stats.isSymbolicLink() && { link: await readlink(path), size: 0 }
    return { ...file, ...link, ...(unsure.has(given) && { unsure: true }) }
  })
  for (const folder of folders) folders.add(dirname(folder))
  const modes = await forEach([...folders], async (path) => {
    const stats = await lstat(path)
    if (!stats.isDirectory()) throw new Error(`${path} is a link to ${followLinks(path)}`)
    return { path, mode: stats.mode & 0o7777 }
  })
  return { files: files.flat(), folders: modes }
}

/** Returns the size, which may have changed since it was looked at. */
export async function save(from: string, to: string, signal?: AbortSignal): Promise<number> {
  const file = await open(to, 'wx', 0o600)
  try {
    let size = 0
    for await (const piece of piecesOf(from)) {
      signal?.throwIfAborted()
      await file.writeFile(piece)
      size += piece.length
    }
    await file.datasync()
    return size
  } finally {
    await file.close()
  }
}

/** Makes a folder's entries outlast a power cut. Windows has no such call, and needs none. */
async function flush(folder: string): Promise<void> {
  if (process.platform === 'win32') return
  const handle = await open(folder, 'r')
  await handle.sync().finally(() => handle.close())
}

async function labelsIn(store: string): Promise<Label[]> {
  return (await namesIn(store)).flatMap((name) => {
    const [, expires, id, bytes, kind] = LABEL.exec(name) ?? []
    return id === undefined ? [] : { name, id, expires: Number(expires), bytes: Number(bytes), own: kind === 'own' }
  })
}

/** Removes expired copies and what crashed hosts left. Then it makes room: first the agent's own files, oldest first. */
export async function tidy(dshHome: string, maxMb: number = Infinity, newest?: string): Promise<void> {
  const store = storeIn(dshHome)
  const labels = await labelsIn(store)
  const doomed = labels.filter(({ expires }) => expires <= Date.now())
  const live = labels.filter((label) => !doomed.includes(label))
  let excess = totalOf(live) - maxMb * 2 ** 20
  for (const label of live.toSorted((a, b) => Number(b.own) - Number(a.own) || a.expires - b.expires)) {
    if (excess <= 0 || label.id === newest) continue
    doomed.push(label)
    excess -= label.bytes
  }
  const abandoned = (await namesIn(store)).filter((name) => UNFINISHED.test(name) && !isAlive(name))
  for (const name of [...doomed.map((label) => label.name), ...abandoned]) {
    const partial = partialIn(store)
    // Another host may have been quicker.
    await rename(join(store, name), partial).catch(() => {})
    await rm(partial, { recursive: true, force: true })
  }
}

function isAlive(partial: string): boolean {
  try {
    return process.kill(Number(UNFINISHED.exec(partial)![1]), 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** The copies that can be restored, newest first. One that is damaged, or in a later format, is left out. */
export async function listCopies(dshHome: string): Promise<Copy[]> {
  const store = storeIn(dshHome)
  const copies: Copy[] = []
  await forEach(await labelsIn(store), async ({ name, expires }) => {
    if (expires > Date.now()) await read(join(store, name)).then(copies.push.bind(copies), () => {})
  })
  return copies.sort((a, b) => Date.parse(b.time) - Date.parse(a.time))
}

/** A copy, and the folder where its file number `n` is kept under the name `n`. */
export async function openCopy(dshHome: string, id: string): Promise<{ copy: Copy; folder: string } | undefined> {
  const label = (await labelsIn(storeIn(dshHome))).find((other) => other.id === id && other.expires > Date.now())
  const folder = label && join(storeIn(dshHome), label.name)
  return folder === undefined ? undefined : { copy: await read(folder), folder }
}

async function read(folder: string): Promise<Copy> {
  const copy = JSON.parse(await readFile(join(folder, 'copy.json'), 'utf8')) as Copy
  if (copy.version !== 1) {
    throw new WordedError({
      en: 'A newer version of dsh-gates made this copy. Upgrade dsh-gates to restore it.',
      zh: '此副本由更新版本的 dsh-gates 创建。请先升级 dsh-gates 再恢复。',
    })
  }
  const restored = await entryAt(join(folder, 'restored'))
  return restored ? { ...copy, restored: restored.mtime.toISOString() } : copy
}
