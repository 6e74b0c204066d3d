// Says what is at stake, and what was copied.
import { posix } from 'node:path'
import type { Words } from '@dsh-gates/rules-core'
import { counted, fromHome, isWithin } from '@dsh-gates/rules-core/internal'
import type { Surroundings } from '../engine/context.ts'
import type { Finding } from '../engine/rule.ts'
import { commandLine, printable } from '../engine/text.ts'
import { listed, shortPath } from '../undo/words.ts'
import { isPrecious } from './names.ts'
import type { FileState, Unsaved } from './types.ts'
import type { Piece, Ruling } from './weigh.ts'

export type Fate = { readonly days: number } | { readonly noCopy: Words; readonly only?: readonly Piece[] }

const MAX_NAMES = 5
const NEW = { en: 'new', zh: '新增' }
const LABELS: Partial<Record<FileState, Words>> = {
  edited: { en: 'edited', zh: '已修改' },
  untracked: { en: 'untracked', zh: '未跟踪' },
  ignored: { en: 'ignored by git', zh: '被 git 忽略' },
  history: { en: 'history that no remote has', zh: '远程仓库没有的历史' },
}

export function findingFor(
  rule: Ruling,
  pieces: readonly Piece[],
  fate: Fate | undefined,
  surroundings: Surroundings,
): Finding {
  const { effect } = pieces[0]!.loss
  const files = pieces.flatMap(({ file }) => file ?? [])
  const folder = folderOf(pieces, surroundings)
  const names = namesOf(pieces, folder, true)
  const isGit = files.some(({ state }) => state === 'edited' || state === 'untracked')
  const what =
    isGit && files.length === pieces.length
      ? { en: 'uncommitted work', zh: '未提交的工作' }
      : { en: 'the only copy of work', zh: '别处没有副本的工作' }
  const verb = pieces.every(({ loss }) => loss.reach === 'all')
    ? { en: 'would', zh: '会' }
    : { en: 'may', zh: '可能会' }
  const place = printable(fromHome(folder, surroundings.home), 200)
  const end = fate ? fateWords(fate, files.length > 0, folder) : { en: '', zh: '' }

  const origins = [...new Set(pieces.map(({ loss }) => loss.effect.origin))]
  const line = effect.origin && commandLine(effect.origin)
  const script = effect.script && printable(shortPath(effect.script, surroundings.workspace))
  const subject = line && origins.length === 1 ? `\`${line}\`${script ? ` in ${script}` : ''}` : 'This call'
  // A prompt shows the command, but not what a script does.
  const step =
    script && line && !line.includes(script)
      ? { en: ` Command in ${script}: ${line}`, zh: `${script} 中的命令：${line}` }
      : { en: '', zh: '' }
  const isOneEffect = pieces.every(({ loss }) => loss.effect === effect)
  return {
    action: rule.action,
    rule: rule.id,
    reason: `${subject} ${verb.en} destroy ${what.en} in ${place}: ${names.en}.${fate && 'noCopy' in fate ? ` ${end.en}` : ''} ${rule.instead}.`,
    display: {
      en: `This ${verb.en} destroy ${what.en} in ${place}: ${names.en}.${end.en && ` ${end.en}`}${step.en}`,
      zh: `这${verb.zh}销毁 ${place} 中${what.zh}：${names.zh}。${end.zh}${step.zh}`,
    },
    // An `allow` for one step would leave the others.
    exemption: rule.exemption && (isOneEffect ? rule.exemption : `disable: [${rule.id}]`),
    effect,
  }
}

/** Adds a warning to a finding about the call's text, before the command that it may quote. */
export function withoutUndo(finding: Finding): Finding {
  if (!finding.display) return finding
  const { en, zh } = finding.display
  return {
    ...finding,
    display: {
      en: en.replace(/\.(?= Command|$)/, '. It may not be possible to undo this.'),
      zh: zh.replace('。', '。此操作可能无法撤销。'),
    },
  }
}

function fateWords(fate: Fate, hasFiles: boolean, folder = '/'): Words {
  if ('noCopy' in fate && fate.only) {
    const names = namesOf(fate.only, folder, false)
    return {
      en: `This cannot be undone for ${names.en}, because ${fate.noCopy.en}. The rest is copied.`,
      zh: `其中 ${names.zh} 无法恢复，因为${fate.noCopy.zh}。其余内容会创建安全副本。`,
    }
  }
  if ('noCopy' in fate)
    return { en: `This cannot be undone, because ${fate.noCopy.en}.`, zh: `此操作无法撤销，因为${fate.noCopy.zh}。` }
  const days = counted(fate.days, 'day')
  return hasFiles
    ? { en: `A copy is kept for ${days}.`, zh: `安全副本将保留 ${fate.days} 天。` }
    : { en: `It can be brought back for ${days}.`, zh: `${fate.days} 天内可以找回。` }
}

/** For the person, after the call. `ranWell` is false if it failed, or has not ended. */
export function copiedWords(
  pieces: readonly Piece[],
  days: number,
  ranWell: boolean,
  surroundings: Surroundings,
): Words {
  const names = copiedNames(pieces, surroundings)
  if (!ranWell || pieces.some(({ loss, file }) => loss.reach !== 'all' || file?.savedEarlier))
    return {
      en: `A copy of ${names.en} is kept for ${counted(days, 'day')}.`,
      zh: `${names.zh} 的安全副本将保留 ${days} 天。`,
    }
  const ops = new Set(
    pieces.map(({ loss: { effect } }) => (effect.kind === 'file' || effect.kind === 'git') && effect.op),
  )
  const only = (...wanted: string[]): boolean => [...ops].every((op) => wanted.includes(op || ''))
  const verb = only('delete', 'clean')
    ? { en: 'Deleted', zh: '已删除' }
    : only('overwrite')
      ? { en: 'Replaced', zh: '已替换' }
      : { en: 'Discarded', zh: '已丢弃' }
  const end = fateWords(
    { days },
    pieces.some(({ file }) => file),
  )
  return { en: `${verb.en} ${names.en}. ${end.en}`, zh: `${verb.zh} ${names.zh}。${end.zh}` }
}

export function copiedNames(pieces: readonly Piece[], { workspace }: Surroundings): Words {
  return namesOf(pieces, workspace, false)
}

/** The workspace if they all lie in it, or else the innermost folder that holds them. */
function folderOf(pieces: readonly Piece[], { workspace }: Surroundings): string {
  const paths = pieces.map(
    ({ file, loss: { effect } }) => file?.path ?? `${effect.kind === 'git' ? effect.repository.path : workspace}/.`,
  )
  if (paths.every((path) => isWithin(path, workspace))) return workspace
  let folder = posix.dirname(paths[0]!.replace(/\/\.git\/.*/s, '/.git'))
  for (const path of paths) while (!isWithin(path, folder) && folder !== '.') folder = posix.dirname(folder)
  return folder
}

/** What a person would miss most comes first. Neither a save nor a new turn changes it, since a yes holds only for the same words. */
function rankOf({ state, path, author }: Unsaved): number {
  if (state === 'history') return 0
  if (state === 'edited') return 2
  return author !== 'other' ? 4 : isPrecious(path) ? 1 : 3
}

function namesOf(pieces: readonly Piece[], folder: string, labelled: boolean): Words {
  const dropped = pieces.flatMap((piece) => piece.dropped?.what ?? []).map(({ en, zh }) => ({ en, zh: zh.trim() }))
  const ranked = new Map<string, { path: string; file: Unsaved; rank: number }>()
  for (const { file, weight } of pieces) {
    // A repository's history is named once, as its `.git`.
    const path = file?.state === 'history' ? /^.*?\/\.git(?=\/)/s.exec(file.path)?.[0] : file?.path
    if (file && path !== undefined && file.type !== 'folder')
      ranked.set(path, { path, file, rank: weight === 'courtesy' ? 5 : rankOf(file) })
  }
  const first = [...ranked.values()]
    .sort((a, b) => a.rank - b.rank || (a.path < b.path ? -1 : 1))
    .slice(0, MAX_NAMES)
    .map(({ path, file }) => {
      const [name, label] = [shortPath(path, folder), labelled ? (file.isNew ? NEW : LABELS[file.state]) : undefined]
      return { en: label ? `${name} (${label.en})` : name, zh: label ? `${name}（${label.zh}）` : name }
    })
  const names = [...dropped.slice(0, first.length > 0 ? 2 : MAX_NAMES), ...first].slice(0, MAX_NAMES)
  return names.length > 0
    ? listed(names, dropped.length + ranked.size)
    : { en: counted(pieces.length, 'file'), zh: `${pieces.length} 个文件` }
}
