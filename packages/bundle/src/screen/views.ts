// The host's records, as the banner and the page show them.
import { homedir } from 'node:os'
import type { Copy } from '@dsh-gates/command-denylist/undo/index'
import { shortPath } from '@dsh-gates/command-denylist/undo/words'
import { oneLine } from '@dsh-gates/rules-core'
import type { ConfigProblem } from '@dsh-gates/rules-core/host'
import { fromHome, inBoth } from '@dsh-gates/rules-core/internal'
import type { CopyView, Notice, ShownDecision, Status } from './api.ts'

const FILES_SHOWN = 50

export const shownPath = (path: string): string => oneLine(fromHome(path, homedir()))

export const placeOf = ({ file, line }: Pick<ConfigProblem, 'file' | 'line'>): string =>
  line === undefined ? shownPath(file) : `${shownPath(file)}:${line}`

export function statusView({ gates, problems, ...rest }: Status): Status {
  return {
    ...rest,
    // The page has no use for the settings in force, and a `!!js` value may have put a secret among them.
    gates: gates.map((gate) => ({ ...gate, settings: {}, rules: [], ruleFiles: gate.ruleFiles.map(shownPath) })),
    problems: problems.map((problem) => ({ ...problem, file: placeOf(problem) })),
  }
}

export function decisionView(decision: ShownDecision): ShownDecision {
  const { action, tool, subject, workspace } = decision
  const call = tool === 'bash' || tool === 'pwsh' ? subject : `${tool} ${subject}`
  // A narrowing is about no call, and its finding names the modes.
  return { ...decision, workspace: shownPath(workspace), subject: action === 'narrowed' ? '' : call }
}

export function copyView({ id, time, restored, workspace, subject, files, commands }: Copy): CopyView {
  return {
    id,
    time,
    restored: restored !== undefined,
    workspace: shownPath(workspace),
    subject,
    files: files
      .slice(0, FILES_SHOWN)
      .map(({ path }) => shortPath(path, workspace))
      .sort(),
    fileCount: files.length,
    dropped: commands.map(({ what }) => what),
  }
}

function noticeOf(decision: ShownDecision): Notice | undefined {
  const { id, action, tool, copy, findings } = decision
  const says = findings.map(({ display, reason }) => display ?? inBoth(reason))
  const gate = findings[0]?.gate ?? ''
  const key = `decision ${id}`
  if (copy) return copy.own ? undefined : { kind: 'copy', key, says, copy: copy.id }
  // A subagent is narrowed as a matter of course.
  if (action === 'narrowed') return decision.session === decision.root ? { kind: 'limit', key, says, gate } : undefined
  if (action !== 'refused' || decision.allowed) return undefined
  if (tool === '/permission') return { kind: 'limit', key, says, gate }
  // With no words for a person and no pass, a refusal only corrects the model's mistake.
  if (decision.scopes.length === 0 && !findings.some(({ display }) => display)) return undefined
  return { kind: 'refused', key, says, gate, decision: decisionView(decision) }
}

/** What still needs the person, of all that has happened since their last message. `decisions` are newest first. */
export function noticesOf(
  { since, waiting, problems }: Status,
  decisions: readonly ShownDecision[],
  isSettled: (decision: ShownDecision) => boolean,
): Notice[] {
  const recent = decisions.filter(({ time, enforced }) => enforced && time >= since)
  // Only the last word on a call counts: it may have been repeated, or let through since. Every copy counts.
  const byCall = Map.groupBy(recent, ({ copy, tool, subject }) => copy?.id ?? `${tool} ${subject}`)
  const notices = [...byCall.values()].flatMap(([last]) => (isSettled(last!) ? [] : (noticeOf(last!) ?? [])))
  if (waiting > 0) {
    const en = `${waiting === 1 ? '1 subagent is' : `${waiting} subagents are`} waiting for others to finish.`
    const says = [{ en, zh: `${waiting} 个子智能体正在排队，等待其他子智能体结束。` }]
    notices.push({ kind: 'limit', key: `waiting ${since}`, says, gate: 'delegate-policy' })
  }
  for (const problem of problems) {
    const key = `problem ${problem.file} ${problem.display.en}`
    notices.push({ kind: 'problem', key, says: [problem.display], place: placeOf(problem) })
  }
  return notices
}
