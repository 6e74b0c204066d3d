// The judgement of what a look has found. It reads nothing and changes nothing.
import { worstFirst, type Words } from '@dsh-gates/rules-core'
import { isWithin } from '@dsh-gates/rules-core/internal'
import type { Effect, GitEffect } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import type { Finding, Rule } from '../engine/rule.ts'
import { spaceFor, tooLarge, type UndoLimits } from '../undo/limits.ts'
import { isPrecious, isUserData } from './names.ts'
import type { Dropped, Loss, Stakes, Unsaved } from './types.ts'
import { findingFor, withoutUndo, type Fate } from './wording.ts'

export type Ruling = Pick<Rule, 'id' | 'action' | 'instead'> & Pick<Finding, 'exemption'>

export interface Policy {
  /** With links followed. */
  readonly surroundings: Surroundings
  readonly undo: UndoLimits | false
  /** What a rule does about this effect. Undefined if the config lets it through. */
  ruling(id: string, effect: Effect): Ruling | undefined
}

/**
 * - `ask`: the person decides, and a copy is made on a yes.
 * - `copy`: it runs, but only if it can be undone.
 * - `courtesy`: probably nothing is lost, so it is copied if that is cheap.
 */
type Weight = 'ask' | 'copy' | 'courtesy'

/** One file, or one group of commits, with the effect that would destroy it. */
export interface Piece {
  readonly loss: Loss
  readonly file?: Unsaved
  readonly dropped?: Dropped
  readonly weight: Weight
  readonly own: boolean
  /** The rule that it falls under. Undefined if the config lets the effect through. */
  readonly rule: Ruling | undefined
}

export interface Weighed {
  /** Those about the text that still stand, and those about what is at stake. Worst first. */
  readonly findings: readonly Finding[]
  /** What to copy before the call runs. */
  readonly toCopy: readonly Piece[]
  readonly atStake: readonly string[]
  /** The work at stake that gets no copy, and why. */
  readonly uncopied: readonly Piece[]
  readonly noCopy?: Words | undefined
}

const COURTESY_BYTES = 128 << 20
const SWITCHED_OFF = { en: 'safety copies are switched off', zh: '安全副本已关闭' }
const TOO_MANY = { en: 'there are too many files', zh: '文件数量过多' }

const GIT_RULES: Partial<Record<GitEffect['op'], string>> = {
  discard: 'git/discard-changes',
  checkout: 'git/discard-changes',
  remove: 'git/discard-changes',
  'reset-submodules': 'git/discard-changes',
  switch: 'work/overwrite',
  clean: 'git/clean',
  'drop-stash': 'git/drop-stash',
  'delete-refs': 'git/force-remove',
  'remove-worktree': 'git/force-remove',
}

const filesOf = (pieces: readonly Piece[]): Unsaved[] => pieces.flatMap(({ file }) => file ?? [])
const isOverwrite = ({ effect }: Loss): boolean => effect.kind === 'file' && effect.op === 'overwrite'
const hasContent = ({ type, size }: Unsaved): boolean => type === 'file' && size > 0

export function weigh(stakes: Stakes, ofText: readonly Finding[], policy: Policy): Weighed {
  const textRules = new Map(ofText.filter(({ localWork }) => localWork).map(({ effect, rule }) => [effect, rule]))
  const all = distinct(stakes.losses.flatMap((loss) => piecesOf(loss, textRules.get(loss.effect), policy)))
  const atStake = all.filter(({ weight }) => weight !== 'courtesy')
  const { undo } = policy
  const room = undo ? undo.maxMb * 2 ** 20 - spaceFor(filesOf(atStake)) : -1
  const noCopy = !undo ? SWITCHED_OFF : stakes.tooMany ? TOO_MANY : room < 0 ? tooLarge(undo.maxMb) : undefined
  const fitting = room >= 0 ? atStake : undo ? smallest(atStake, undo.maxMb * 2 ** 20) : []
  const courtesy = all.filter(({ weight }) => weight === 'courtesy')
  const files = stakes.tooMany ? [] : [...fitting, ...smallest(courtesy, Math.min(room, COURTESY_BYTES))]
  // Git keeps commits, so the way back to them fits even where the files do not.
  const copied = [...all.filter(({ dropped }) => dropped && undo), ...files.filter(({ file }) => file)]
  const isCopied = new Set(copied)
  const uncopied = atStake.filter((piece) => !isCopied.has(piece))

  function fateOf(pieces: readonly Piece[]): Fate {
    const left = pieces.filter((piece) => !isCopied.has(piece))
    if (undo && left.length === 0) return { days: undo.days }
    return { noCopy: noCopy!, ...(left.length < pieces.length && { only: left }) }
  }
  const asked: Piece[][] = []
  const unasked: Piece[] = []
  const namedEffects = new Set<Effect>()
  // The agent's own files are named too, so that the finding reads the same in the next turn, when a pass is used.
  for (const pieces of Map.groupBy(atStake, ({ rule }) =>
    rule?.action === 'deny' ? `!${rule.id}` : rule?.id,
  ).values()) {
    const { rule } = pieces[0]!
    if (rule && pieces.some(({ weight }) => weight === 'ask')) {
      asked.push(pieces)
      for (const { loss } of pieces) namedEffects.add(loss.effect)
    } else if (rule) for (const piece of pieces) if (!isCopied.has(piece) && (undo || !piece.own)) unasked.push(piece)
  }
  const named = asked.map((pieces, at) => {
    // The call gets one copy, so the prompt mentions it once.
    const isToldLater = !noCopy && at < asked.length - 1
    return findingFor(pieces[0]!.rule!, pieces, isToldLater ? undefined : fateOf(pieces), policy.surroundings)
  })
  const irreversible = noCopyFinding(unasked, noCopy, policy)
  if (irreversible) for (const { loss } of unasked) namedEffects.add(loss.effect)

  const exposed = new Set(all.filter((piece) => !isCopied.has(piece) && isWork(piece)).map(({ loss }) => loss.effect))
  const isSettled = ({ localWork, effect }: Finding): boolean =>
    localWork === true && stakes.seen.has(effect!) && (namedEffects.has(effect!) || !exposed.has(effect!))
  // A worktree that cannot be looked at gets no copy, and git's own folder gets one only for unpushed history.
  const withHistory = new Set(all.filter(({ file }) => file?.state === 'history').map(({ loss }) => loss.effect))
  const isBeyondUndo = ({ rule, effect }: Finding): boolean =>
    effect?.kind === 'git'
      ? effect.op === 'remove-worktree' && rule === 'git/force-remove' && !stakes.seen.has(effect)
      : effect?.kind === 'file' && effect.op === 'delete' && rule === 'fs/git-dir' && !withHistory.has(effect)
  const standing = ofText
    .filter((finding) => !isSettled(finding))
    .map((finding) => (isBeyondUndo(finding) ? withoutUndo(finding) : finding))
  return {
    findings: worstFirst([...named, irreversible, ...standing]),
    toCopy: copied.some(({ file }) => !file || hasContent(file) || file.type === 'link') ? copied : [],
    atStake: filesOf(atStake).map(({ path }) => path),
    uncopied,
    noCopy: uncopied.length > 0 ? noCopy : undefined,
  }
}

/** The question to ask when these pieces, which some rule covers, cannot be copied. */
export function noCopyFinding(pieces: readonly Piece[], why: Words | undefined, policy: Policy): Finding | undefined {
  const rule = pieces[0] && policy.ruling('work/no-copy', pieces[0].loss.effect)
  return rule && why && findingFor(rule, pieces, { noCopy: why }, policy.surroundings)
}

/** As many of the files as fit, smallest first. */
function smallest(pieces: readonly Piece[], room: number): Piece[] {
  let used = spaceFor([])
  return pieces
    .filter(({ file }) => file)
    .sort((a, b) => a.file!.size - b.file!.size)
    .filter(({ file }) => (used += spaceFor([file!]) - spaceFor([])) <= room)
}

function isWork({ file }: Piece): boolean {
  return !file || (hasContent(file) && !file.output)
}

function piecesOf(loss: Loss, textRule: string | undefined, policy: Policy): Piece[] {
  const { effect, reach, scratch } = loss
  const [rule, outside] = [true, false].map((isInside) => policy.ruling(textRule ?? ruleId(effect, isInside), effect))
  const ruleFor = (path: string): Ruling | undefined => (isWithin(path, policy.surroundings.workspace) ? rule : outside)
  const isSingle = effect.kind === 'file' && effect.paths.kind === 'exact' && loss.files.length === 1
  const isOwn = ({ author, path }: Unsaved): boolean =>
    author === 'turn' || (author === 'session' && isSingle && isNamedBy(loss, path))
  const isOthers = (file: Unsaved): boolean => hasContent(file) && !file.output && !file.savedEarlier && !isOwn(file)
  const replacesOne = isOverwrite(loss) && loss.files.filter(isOthers).length === 1

  function weightOf(file: Unsaved): Weight {
    if (scratch || reach === 'any' || file.output || file.savedEarlier || !hasContent(file)) return 'courtesy'
    if (isOwn(file) || reach === 'some') return 'copy'
    if (isPrecious(file.path) || (isOverwrite(loss) && textRule !== undefined)) return 'ask'
    // A project's own script that clears an ignored folder is most likely about to build it again.
    if (
      effect.script !== undefined &&
      file.state === 'ignored' &&
      !isUserData(file.path, policy.surroundings.workspace)
    )
      return 'copy'
    return file.state === 'unanswered' || replacesOne ? 'copy' : 'ask'
  }

  return [
    ...loss.files
      .filter(({ output, author }) => !(output && author !== 'other'))
      .map((file) => ({ loss, file, weight: weightOf(file), own: isOwn(file), rule: ruleFor(file.path) })),
    ...loss.dropped.map((dropped): Piece => {
      const weight = scratch || dropped.savedEarlier ? 'courtesy' : dropped.own ? 'copy' : 'ask'
      return { loss, dropped, weight, own: dropped.own, rule }
    }),
  ]
}

/** The command names the file itself, and not a folder that happens to hold only that file. */
function isNamedBy({ effect }: Loss, path: string): boolean {
  const name = path.slice(path.lastIndexOf('/'))
  return effect.kind === 'file' && (effect.op === 'overwrite' || effect.paths.path.endsWith(name))
}

/** The rule that is about such an effect's text, if there is one, so that one `disable` covers both. */
function ruleId(effect: Effect, isInWorkspace: boolean): string {
  if (effect.kind === 'git')
    return effect.op === 'reset' && effect.mode === 'hard' ? 'git/reset-hard' : (GIT_RULES[effect.op] ?? 'work/delete')
  if (effect.kind === 'file' && effect.op === 'overwrite') return 'work/overwrite'
  return isInWorkspace ? 'work/delete' : 'fs/outside-workspace'
}

/** Of the steps that would destroy one file, the one that weighs most. */
function distinct(pieces: readonly Piece[]): Piece[] {
  const rank = ({ weight, rule }: Piece): number => (weight === 'courtesy' ? 0 : !rule ? 1 : weight === 'copy' ? 2 : 3)
  const worst = new Map<string, Piece>()
  for (const piece of pieces) {
    // The last resort of each command names what it brings back.
    const key = piece.file?.path ?? piece.dropped!.command.split(' || ').at(-1)!
    if (!worst.has(key) || rank(piece) > rank(worst.get(key)!)) worst.set(key, piece)
  }
  return [...worst.values()]
}
