// Joins the verdict on a call's text with a look at what is really there.
import { placeOf, type GitAccess } from '@dsh-gates/rules-core/facts'
import { isWithin } from '@dsh-gates/rules-core/internal'
import { fileEffect, type Effect } from '@dsh-gates/rules-core/shell'
import type { Judge } from '../engine/judge.ts'
import type { Finding } from '../engine/rule.ts'
import { ruleWithId } from '../packs/index.ts'
import type { UndoLimits } from '../undo/limits.ts'
import type { Authorship } from './authorship.ts'
import { look } from './look.ts'
import { weigh, type Policy, type Ruling, type Weighed } from './weigh.ts'

/** A call whose text has been judged. */
export interface JudgedCall {
  readonly ofText: readonly Finding[]
  readonly judge: Judge
  readonly undo: UndoLimits | false
}

export interface Assessment extends Weighed {
  readonly policy: Policy
}

export async function assess(
  { ofText, judge, undo }: JudgedCall,
  authorship: Authorship,
  access: GitAccess,
): Promise<Assessment> {
  const [workspace, home] = [judge.surroundings.workspace, judge.surroundings.home].map((path) =>
    placeOf(path, true),
  ) as [string, string]
  const isTemp = (path: string): boolean =>
    !isWithin(path, workspace) && judge.zoneOf(fileEffect('delete', path, '/')) === 'temp'
  function ruling(id: string, effect: Effect): Ruling | undefined {
    const rule = ruleWithId(id)
    const finding = judge.finding(rule, effect, '')
    return finding && { id, action: finding.action, instead: rule.instead, exemption: finding.exemption }
  }
  const policy: Policy = { surroundings: { ...judge.surroundings, workspace, home }, undo, ruling }
  const stakes = await look(judge.effects, { ...access, workspace, home, authorship, isTemp })
  // With thousands of files, both the end of the look and the weighing take some milliseconds.
  await new Promise(setImmediate)
  return { ...weigh(stakes, ofText, policy), policy }
}
