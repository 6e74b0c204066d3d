// `git reset --hard`, `git clean` and `git add` sweep a whole tree, and only git knows which of its files they take.
import { Repository, repositoryOf, type GitAccess, type GitChange } from '@dsh-gates/rules-core/facts'
import { cached } from '@dsh-gates/rules-core/internal'
import type { Effect, GitEffect } from '@dsh-gates/rules-core/shell'
import type { Finding } from '../engine/rule.ts'
import type { JudgedCall } from '../stakes/assess.ts'
import { doubtfulStagings, withStagedSecrets } from './staged-secrets.ts'

const TIME_LIMIT_MS = 10_000

export function awaitsGit(judged: JudgedCall): boolean {
  return judged.ofText.some(({ protects }) => protects) || doubtfulStagings(judged.judge).length > 0
}

/**
 * Without the `protect` findings of git commands that would change no protected file, and with the secrets that git
 * would really stage. Any doubt leaves the findings about the text as they are.
 */
export async function confirmedByGit(judged: JudgedCall, access: GitAccess): Promise<JudgedCall> {
  const { ofText: findings, judge } = judged
  const { effects } = judge
  const { home } = judge.surroundings
  const inTime = { ...access, signal: AbortSignal.any([access.signal, AbortSignal.timeout(TIME_LIMIT_MS)]) }
  const kept: Finding[] = []
  const answers = new Map<GitEffect, Promise<string[] | undefined>>()
  for (const finding of findings) {
    const { effect, protects } = finding
    if (protects && effect?.kind === 'git') {
      const changed = await cached(answers, effect, () =>
        changedBy(effect, effects, home, inTime).catch(() => undefined),
      )
      if (changed?.some(protects) === false) continue
    }
    kept.push(finding)
  }
  return withStagedSecrets({ ...judged, ofText: kept }, inTime)
}

/** The files and folders that it would change, or undefined if `git status` cannot tell. */
async function changedBy(
  effect: GitEffect,
  effects: readonly Effect[],
  home: string,
  access: GitAccess,
): Promise<string[] | undefined> {
  const top = repositoryOf(effect.repository.path, home)
  if (top === undefined || !goesBackToHead(effect) || effect.gitDir) return undefined
  if (effects.slice(0, effects.indexOf(effect)).some(changesWhatIsTracked)) return undefined
  const pathspecs = 'pathspecs' in effect ? effect.pathspecs : [':/']
  const withOthers = takes(effect, 'untracked') || takes(effect, 'ignored')
  const changes = await new Repository(top, access).changes(pathspecs, effect.repository.path, withOthers)
  return changes.filter(({ state }) => takes(effect, state)).map(({ path }) => path)
}

/** `git status` compares with HEAD, and so says nothing of files that come from another commit. */
function goesBackToHead(effect: GitEffect): boolean {
  if (effect.op === 'discard') return (effect.source ?? 'HEAD') === 'HEAD'
  if (effect.op === 'checkout') return effect.names.length === 1 || effect.names[0] === 'HEAD'
  return effect.op !== 'reset-submodules'
}

function takes(effect: GitEffect, state: GitChange['state']): boolean {
  if (state === 'tracked' || state === 'submodule') return state === 'tracked' && effect.op !== 'clean'
  if (effect.op === 'clean') return effect.ignored !== (state === 'ignored' ? 'kept' : 'only')
  return effect.op === 'stash' && effect[state]
}

/** After such a step, what git says now no longer holds. */
function changesWhatIsTracked(effect: Effect): boolean {
  if (effect.kind === 'file') return effect.op !== 'read' && effect.paths.path.endsWith('/.gitignore')
  if (effect.kind === 'run') return effect.git?.name === 'rm'
  if (effect.kind !== 'git') return false
  return effect.op === 'add'
    ? effect.ignored
    : effect.op === 'reset' && effect.mode !== 'hard' && effect.target !== 'HEAD'
}
