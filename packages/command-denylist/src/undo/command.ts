// `/gates undo` and `dsh-gates undo`.
import { homedir } from 'node:os'
import { oneLine, type Words } from '@dsh-gates/rules-core'
import { entryNow } from '@dsh-gates/rules-core/facts'
import { fromHome, WordedError } from '@dsh-gates/rules-core/internal'
import { restoreCopy } from './restore.ts'
import { listCopies, type Copy } from './store.ts'
import { listedPaths } from './words.ts'

export interface UndoPlace {
  readonly dshHome: string
  /** What the person types to get here. */
  readonly command: string
  /** Whether a copy belongs to the project that they are in. `last` restores no other. */
  isHere(copy: Copy): boolean
  /** The most copies to list. */
  readonly limit: number
}

/** With no argument it lists the copies. With an id or `last` it restores one, or throws a WordedError. */
export async function undo(argument: string, place: UndoPlace): Promise<readonly Words[]> {
  if (argument === '') return list(await listCopies(place.dshHome), place)
  const id =
    argument === 'last'
      ? (await listCopies(place.dshHome)).find((copy) => place.isHere(copy) && isPending(copy))?.id
      : argument
  if (id !== undefined) return (await restoreCopy(place.dshHome, id)).lines
  throw new WordedError({
    en: `There is no copy for this workspace that is still to be restored. ${place.command} lists all copies.`,
    zh: `此工作区没有待恢复的副本。${place.command} 可列出全部副本。`,
  })
}

/** It has not been restored, and was not made for a delete that took none of its files. */
function isPending({ restored, files, commands }: Copy): boolean {
  return restored === undefined && (commands.length > 0 || files.some(({ unsure, path }) => !unsure || !entryNow(path)))
}

function list(copies: readonly Copy[], place: UndoPlace): Words[] {
  if (copies.length === 0) return [{ en: 'There are no safety copies.', zh: '没有安全副本。' }]
  const { command, limit } = place
  const hereFirst = copies.toSorted((a, b) => Number(place.isHere(b)) - Number(place.isHere(a)))
  const [count, more] = [copies.length, copies.length - limit]
  return [
    {
      en: `${count} safety ${count === 1 ? 'copy' : 'copies'}. Restore one with ${command} <id>, or the newest with ${command} last.`,
      zh: `共 ${count} 个安全副本。用 ${command} <id> 恢复其中一个，或用 ${command} last 恢复最新的。`,
    },
    ...hereFirst.slice(0, limit).map(rowOf),
    ...(more > 0
      ? [{ en: `and ${more} more, which dsh-gates undo lists`, zh: `另有 ${more} 个，可用 dsh-gates undo 列出` }]
      : []),
  ]
}

function rowOf({ id, time, workspace, subject, files, commands, restored }: Copy): Words {
  const [paths, others] = [files.map(({ path }) => path), commands.map(({ what }) => what)]
  const contents = listedPaths(paths, workspace, others)
  // The Swedish form of a date is the ISO one, in local time.
  const start = `${id}  ${new Date(time).toLocaleString('sv').slice(0, -3)}  ${oneLine(fromHome(workspace, homedir()))}`
  return {
    en: `${start}: ${contents.en}, from before: ${oneLine(subject, 60)}${restored ? ' (restored)' : ''}`,
    zh: `${start}：${contents.zh}，创建于此命令之前：${oneLine(subject, 60)}${restored ? '（已恢复）' : ''}`,
  }
}
