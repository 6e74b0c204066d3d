// The safety copy of one call: making it, and saying so afterwards.
import { maskCredentials, oneLine, type Stop } from '@dsh-gates/rules-core'
import { entriesIn, entryNow, forEach, stampOf } from '@dsh-gates/rules-core/facts'
import type { Advice, Call, Outcome } from '@dsh-gates/rules-core/host'
import type { Assessment } from '../stakes/assess.ts'
import { committedFiles } from '../stakes/history.ts'
import { isRebuilt } from '../stakes/names.ts'
import { noCopyFinding, type Piece } from '../stakes/weigh.ts'
import { copiedNames, copiedWords } from '../stakes/wording.ts'
import { makeCopy, settleCopy } from '../undo/store.ts'
import { causeOf } from '../undo/words.ts'

export interface CopyAttempt {
  /** The copy was needed and could not be made. */
  readonly stop?: Stop | undefined
  advice(outcome: Outcome): Advice | undefined
}

const isAtStake = ({ weight }: Piece): boolean => weight !== 'courtesy'

const isUnsure = ({ file, loss: { reach, effect } }: Piece): boolean =>
  file !== undefined && reach !== 'all' && effect.kind === 'file' && effect.op === 'delete'

const mayBeSpared = (piece: Piece): boolean =>
  isUnsure(piece) || (piece.file !== undefined && (piece.file.savedEarlier || piece.loss.effect.kind === 'may-replace'))

function stampNow({ file }: Piece): string | undefined {
  const stats = entryNow(file!.path)
  return stats && stampOf(stats)
}

/** More than this would hold up the host, so then all are taken to be gone. */
const MAX_CHECKED = 2000
const MAX_SEARCHED_FOLDERS = 2000

/** Git neither keeps nor lists an empty folder among committed files, so a look never meets one. */
async function emptyFoldersIn(folders: readonly string[], room = MAX_SEARCHED_FOLDERS): Promise<string[]> {
  const level = folders.filter((folder) => !isRebuilt(folder) && !folder.endsWith('/.git')).slice(0, room)
  if (level.length === 0) return []
  const lists = await forEach(level, entriesIn).catch(() => [])
  const below = lists.flatMap((entries, at) =>
    entries.flatMap((one) => (one.isDirectory() ? `${level[at]}/${one.name}` : [])),
  )
  return [...level.filter((_, at) => lists[at]?.length === 0), ...(await emptyFoldersIn(below, room - level.length))]
}

export async function copyFor(call: Call, assessment: Assessment, signal: AbortSignal): Promise<CopyAttempt> {
  const { toCopy, noCopy, policy } = assessment
  const { undo, surroundings } = policy
  const warning = (why: string): Advice => ({ note: `No safety copy could be made, because ${why}.` })
  if (!undo || toCopy.length === 0) return { advice: () => (undo && noCopy ? warning(noCopy.en) : undefined) }

  const own = toCopy.every((piece) => piece.own || !isAtStake(piece))
  const paths = (pieces: readonly Piece[]): string[] => pieces.flatMap(({ file }) => file?.path ?? [])
  const losses = [...new Set(toCopy.filter(isAtStake).map(({ loss }) => loss))]
  const tracked = losses.flatMap(({ inGit = [] }) => inGit.map(({ path }) => path))
  const request = {
    workspace: surroundings.workspace,
    subject: oneLine(maskCredentials(call.shell?.command ?? call.tool), 300),
    own,
    paths: [...paths(toCopy), ...(await emptyFoldersIn(tracked.filter((path) => entryNow(path)?.isDirectory())))],
    unsure: paths(toCopy.filter(isUnsure)),
    tentative: toCopy.every(mayBeSpared),
    afterwards: committedFiles(losses),
    commands: toCopy.flatMap(({ dropped }) => (dropped ? { what: dropped.what, command: dropped.command } : [])),
  }
  try {
    const canCheck = !call.background && !call.shell?.typed && toCopy.length <= MAX_CHECKED
    const stamps = new Map((canCheck ? toCopy.filter(mayBeSpared) : []).map((piece) => [piece, stampNow(piece)]))
    const { id } = await makeCopy(surroundings.dshHome, request, undo, signal)
    const command = `${call.session.hasCommands ? '/gates' : 'dsh-gates'} undo ${id}`
    const rule = toCopy.find(isAtStake)?.rule?.id ?? 'work/copy'
    return {
      advice({ failed, denied, rejected }) {
        const untouched = new Set([...stamps.keys()].filter((piece) => stampNow(piece) === stamps.get(piece)))
        const lost = toCopy.filter((piece) => !untouched.has(piece))
        const spared = stamps.size > 0 ? paths([...untouched]) : undefined
        if (spared || request.tentative)
          settleCopy(surroundings.dshHome, id, spared, request.tentative && lost.length > 0)
        if (lost.length === 0) return undefined
        const note = `${noteOn(lost, assessment)} The user can restore it with ${command}.${caveatOf(assessment)}`
        const display = copiedWords(lost, undo.days, !(failed || denied || rejected || call.background), surroundings)
        return { note, copy: { id, own, rule, reason: note, display } }
      },
    }
  } catch (error) {
    signal.throwIfAborted()
    const why = causeOf(error)
    const needed = toCopy.filter(isAtStake)
    const stop = noCopyFinding(
      needed.filter(({ rule }) => rule),
      why,
      policy,
    )
    return { stop, advice: () => (needed.length > 0 ? warning(why.en) : undefined) }
  }
}

/** For a call that only a pass has let through, so that no prompt has said what cannot be undone. */
export const untoldIn = ({ uncopied, noCopy, policy }: Assessment): Stop | undefined =>
  noCopyFinding(uncopied, noCopy, policy)

function noteOn(pieces: readonly Piece[], { policy }: Assessment): string {
  const names = copiedNames(pieces, policy.surroundings).en
  return pieces.some(({ file }) => file)
    ? `A safety copy of ${names} was made first.`
    : `A safety record of ${names} was made first.`
}

function caveatOf({ toCopy, uncopied, noCopy, policy }: Assessment): string {
  if (noCopy) return ` There is no copy of ${copiedNames(uncopied, policy.surroundings).en}, because ${noCopy.en}.`
  const isToTemp = toCopy.some(({ loss: { effect } }) => effect.kind === 'file' && effect.op === 'move')
  return isToTemp ? ' The sandbox may empty /tmp after each command, so set files aside inside the workspace.' : ''
}
