// `/gates undo` and `dsh-gates undo`.
import { homedir } from 'node:os'
import { oneLine } from '@dsh-gates/rules-core'
import { restoreCopy } from './restore.ts'
import { listCopies, type Copy } from './store.ts'
import { listed, listedPaths, shortPath, UndoError } from './words.ts'

export interface UndoPlace {
  readonly dshHome: string
  /** What the person types to get here. */
  readonly command: string
  /** Whether a copy belongs to the project that they are in. `last` restores no other. */
  isHere(copy: Copy): boolean
  /** The most copies to list. */
  readonly limit: number
}

/** With no argument it lists the copies. With an id or `last` it restores one, or throws an UndoError. */
export async function undo(argument: string, place: UndoPlace): Promise<string[]> {
  if (argument === '') return list(await listCopies(place.dshHome), place)
  const id = argument === 'last' ? (await listCopies(place.dshHome)).find((copy) => place.isHere(copy))?.id : argument
  if (id !== undefined) return (await restoreCopy(place.dshHome, id)).lines.map(({ en }) => en)
  throw new UndoError({
    en: `There is no copy for this workspace. ${place.command} lists all copies.`,
    zh: `此工作区没有副本。${place.command} 可列出全部副本。`,
  })
}

function list(copies: readonly Copy[], place: UndoPlace): string[] {
  if (copies.length === 0) return ['There are no safety copies.']
  const { command, limit } = place
  const hereFirst = copies.toSorted((a, b) => Number(place.isHere(b)) - Number(place.isHere(a)))
  const rows = hereFirst.slice(0, limit).map((copy) => {
    const paths = copy.files.map(({ path }) => path)
    const contents = [
      ...(paths.length > 0 ? [listedPaths(paths, copy.workspace)] : []),
      ...copy.commands.map(({ what }) => what),
    ]
    const where = ` in ${shortPath(copy.workspace, homedir(), '~')}`
    const state = copy.restored === undefined ? '' : ' (restored)'
    const time = new Date(copy.time).toLocaleString('sv').slice(0, -3)
    return `${copy.id}  ${time}  ${listed(contents.slice(0, 3), contents.length).en}${where}, before: ${oneLine(copy.subject, 60)}${state}`
  })
  const count = copies.length === 1 ? '1 safety copy' : `${copies.length} safety copies`
  return [
    `${count}. Restore one with ${command} <id>, or the newest with ${command} last.`,
    ...rows,
    ...(copies.length > limit ? [`and ${copies.length - limit} more, which dsh-gates undo lists`] : []),
  ]
}
