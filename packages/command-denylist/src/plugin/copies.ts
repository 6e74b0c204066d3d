// The safety copy of one call: making it, and saying so afterwards.
import { maskCredentials, oneLine, type Stop } from '@dsh-gates/rules-core'
import type { Advice, Call, Outcome } from '@dsh-gates/rules-core/host'
import type { Assessment } from '../stakes/assess.ts'
import { noCopyFinding, type Piece } from '../stakes/weigh.ts'
import { copiedNames, copiedWords } from '../stakes/wording.ts'
import { causeOf } from '../undo/words.ts'

export interface CopyAttempt {
  /** The copy was needed and could not be made. */
  readonly stop?: Stop | undefined
  advice(outcome: Outcome): Advice | undefined
}

const isAtStake = ({ weight }: Piece): boolean => weight !== 'courtesy'

export async function copyFor(call: Call, assessment: Assessment, signal: AbortSignal): Promise<CopyAttempt> {
  const { toCopy, noCopy, policy } = assessment
  const { undo, surroundings } = policy
  const warning = (why: string): Advice => ({ note: `No safety copy could be made, because ${why}.` })
  if (!undo || toCopy.length === 0) return { advice: () => (undo && noCopy ? warning(noCopy.en) : undefined) }

  const own = toCopy.every((piece) => piece.own || !isAtStake(piece))
  const paths = (pieces: readonly Piece[]): string[] => pieces.flatMap(({ file }) => file?.path ?? [])
  const request = {
    workspace: surroundings.workspace,
    subject: oneLine(maskCredentials(call.shell?.command ?? call.tool), 300),
    own,
    paths: paths(toCopy),
    unsure: paths(
      toCopy.filter(({ loss: { reach, effect } }) => reach !== 'all' && 'op' in effect && effect.op === 'delete'),
    ),
    commands: toCopy.flatMap(({ dropped }) => (dropped ? { what: dropped.what, command: dropped.command } : [])),
  }
  try {
    const { makeCopy } = await import('../undo/store.ts')
    const { id } = await makeCopy(surroundings.dshHome, request, undo, signal)
    const command = `${call.session.hasCommands ? '/gates' : 'dsh-gates'} undo ${id}`
    const isToTemp = toCopy.some(({ loss: { effect } }) => effect.kind === 'file' && effect.op === 'move')
    const rest = noCopy
      ? ` The files have no copy, because ${noCopy.en}.`
      : isToTemp
        ? ' The sandbox may empty /tmp after each command, so set files aside inside the workspace.'
        : ''
    const note = `A safety copy of ${copiedNames(toCopy, surroundings).en} was made first. The user can restore it with ${command}.${rest}`
    const rule = toCopy.find(isAtStake)?.rule?.id ?? 'work/copy'
    return {
      advice({ failed, denied, rejected }) {
        const display = copiedWords(toCopy, undo.days, !(failed || denied || rejected || call.background), surroundings)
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
