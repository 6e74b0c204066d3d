import { randomBytes } from 'node:crypto'
import { chmod, mkdir, readlink, rename, rm, symlink, utimes, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { oneLine, type Words } from '@dsh-gates/rules-core'
import { entryAt, forEach, haveSameBytes } from '@dsh-gates/rules-core/facts'
import { counted, inBoth, WordedError } from '@dsh-gates/rules-core/internal'
import { makeCopy, openCopy, save, type CopiedFile, type Copy } from './store.ts'
import { causeOf, listedPaths } from './words.ts'

export interface Restored {
  readonly copy: Copy
  /** The files that were put back. The others were already as the copy has them. */
  readonly paths: readonly string[]
  /** The id of the copy of what they replaced. */
  readonly replaced?: string
  /** What happened, the main point first. A command that the person should run has a line of its own. */
  readonly lines: readonly Words[]
}

/** Puts a copy's files back, after it has copied whatever they would replace. Throws a WordedError. */
export async function restoreCopy(dshHome: string, id: string): Promise<Restored> {
  try {
    const found = await openCopy(dshHome, id)
    if (found) return await restore(dshHome, found.copy, found.folder)
  } catch (error) {
    if (error instanceof WordedError) throw error
    const cause = causeOf(error)
    throw new WordedError({
      en: `The copy could not be restored in full: ${cause.en}. The copy is still kept.`,
      zh: `无法完整恢复此副本：${cause.zh}。副本仍然保留。`,
    })
  }
  throw new WordedError({
    en: `There is no copy "${oneLine(id, 40)}". It may have expired.`,
    zh: `没有名为“${oneLine(id, 40)}”的副本，它可能已过期。`,
  })
}

async function restore(dshHome: string, copy: Copy, stored: string): Promise<Restored> {
  const missingFolders: Copy['folders'][number][] = []
  // Outermost first, so that nothing is looked up through a link.
  for (const folder of copy.folders.toSorted((a, b) => a.path.length - b.path.length)) {
    const stats = await entryAt(folder.path)
    if (!stats) missingFolders.push(folder)
    else if (!stats.isDirectory()) throw inTheWay(folder.path)
  }

  const differing = new Set<CopiedFile>()
  const inPlace: string[] = []
  await forEach(copy.files, async (file, at) => {
    const source = join(stored, `${at}`)
    if (file.link === undefined && (await entryAt(source))?.size !== file.size)
      throw new Error(`its file ${source} is damaged`)
    const stats = await entryAt(file.path)
    if (stats && file.unsure) return
    if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(file.path)
    const isSame = stats?.isSymbolicLink()
      ? (await readlink(file.path)) === file.link
      : stats && (stats.mode & 0o7777) === file.mode && (await haveSameBytes(source, file.path))
    if (isSame) return
    differing.add(file)
    if (stats) inPlace.push(file.path)
  })

  const days = (Date.parse(copy.expires) - Date.parse(copy.time)) / 86_400_000
  const request = { workspace: copy.workspace, subject: `undo ${copy.id}`, own: false, commands: [], paths: inPlace }
  // With no size limit, since making room could remove the very copy that is being restored.
  const replaced = inPlace.length > 0 ? await makeCopy(dshHome, request, { days, maxMb: Infinity }) : undefined

  for (const { path } of missingFolders) await mkdir(path, { mode: 0o700 })
  await forEach(copy.files, async (file, at) => differing.has(file) && putBack(file, join(stored, `${at}`)))
  for (const { path, mode } of missingFolders.toReversed()) await chmod(path, mode)
  // Only a mark for the list, so a store that cannot be written to is no reason to report a failure.
  await writeFile(join(stored, 'restored'), '', { mode: 0o600 }).catch(() => {})

  const paths = copy.files.filter((file) => differing.has(file)).map(({ path }) => path)
  return { copy, paths, ...(replaced && { replaced: replaced.id }), lines: linesFor(copy, paths, replaced) }
}

/** A rename replaces a link instead of writing through it, and never leaves half a file. */
async function putBack({ path, mode, modified, link }: CopiedFile, source: string): Promise<void> {
  const temporary = join(dirname(path), `.undo-${randomBytes(6).toString('hex')}`)
  try {
    if (link === undefined) {
      await save(source, temporary)
      await chmod(temporary, mode)
      await utimes(temporary, new Date(), modified / 1000)
    } else await symlink(link, temporary)
    await rename(temporary, path)
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}

function inTheWay(path: string): WordedError {
  return new WordedError({
    en: `Nothing was restored, because something of another kind is now at ${oneLine(path)}. Move it away, and undo again.`,
    zh: `未恢复任何内容，因为 ${oneLine(path)} 现在是另一种类型的文件。请先将其移走，再重新撤销。`,
  })
}

function linesFor(copy: Copy, paths: readonly string[], replaced: Copy | undefined): Words[] {
  const lines: Words[] = []
  const names = listedPaths(paths, copy.workspace)
  if (paths.length > 0) lines.push({ en: `Restored ${names.en}.`, zh: `已恢复 ${names.zh}。` })
  else if (copy.files.length > 0)
    lines.push({ en: 'Nothing to restore: the files are as the copy has them.', zh: '无需恢复：文件与副本一致。' })
  if (replaced) {
    lines.push({
      en: `This replaced ${counted(replaced.files.length, 'file')}, now kept as copy ${replaced.id}.`,
      zh: `被替换的 ${replaced.files.length} 个文件已保存为副本 ${replaced.id}。`,
    })
  }
  for (const { what, command } of [...copy.commands, ...(copy.afterwards ?? [])])
    lines.push(
      { en: `To bring back ${what.en}, run:`, zh: `要找回${what.zh}，请运行：` },
      inBoth(`  ${oneLine(command, 9000)}`),
    )
  return lines
}
