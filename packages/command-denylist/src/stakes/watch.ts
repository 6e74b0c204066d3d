// Tells an Authorship what a call is about to change.
import { entryNow, expand, isOnThisDisk, placeOf, type GitAccess } from '@dsh-gates/rules-core/facts'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Effect, FileEffect, GitEffect, RunEffect } from '@dsh-gates/rules-core/shell'
import type { Authorship } from './authorship.ts'
import { landingOf } from './file-steps.ts'
import { repositoryFinder } from './survey.ts'

/** Past this, what a call makes is left to count as the user's. */
const MAX_NOTED = 200
const BASELINE_SECONDS = 5

/** Notes the files that the call names, and starts its time. Returns a promise only for a call that changes many. */
export function watch(
  call: object,
  effects: readonly Effect[],
  authorship: Authorship,
  access: GitAccess,
): Promise<void> | undefined {
  let claimsNewFiles = true
  let noted = 0
  const rewritten = new Set<string>()
  const later: FileEffect[] = []
  const returning: ('stash' | 'commit')[] = []

  function noteTransfer(effect: FileEffect, source: string): void {
    const landing = landingOf(effect, source)
    if (landing === undefined || ++noted > MAX_NOTED) claimsNewFiles &&= effect.op !== 'move'
    else if (effect.op === 'move') {
      const to = placeOf(landing, false)
      authorship.noteWrite(to)
      if (!authorship.noteMove(source, to)) claimsNewFiles = false
    } else authorship.noteCopy(source, placeOf(landing, true))
  }

  for (const effect of effects) {
    if (effect.kind === 'run' && !effect.origin.machine && bringsFilesBack(effect)) claimsNewFiles = false
    if (effect.kind === 'run' && !effect.origin.machine && appliesChanges(effect)) rewritten.add(effect.origin.cwd)
    if (effect.kind === 'run' && gitDoes(effect, /^stash$/) && gitDoes(effect, /^(?:pop|apply|branch)$/))
      returning.push('stash')
    if (effect.kind === 'git' && takesOtherVersion(effect)) rewritten.add(effect.repository.path)
    if (effect.kind === 'git' && effect.op === 'stash') authorship.noteStash()
    if (effect.kind === 'git' && effect.op === 'reset' && effect.target !== 'HEAD') returning.push('commit')
    if (effect.kind !== 'file' || effect.paths.machine) continue
    const { op, paths, from } = effect
    const isOne = paths.kind === 'exact' && isOnThisDisk(paths.path)
    if (op === 'move' || op === 'copy') {
      if (isOne) noteTransfer(effect, placeOf(paths.path, op === 'copy'))
      else if (paths.kind === 'glob' && op === 'move') later.push(effect)
      else claimsNewFiles &&= op !== 'move'
    } else if (op === 'edit' || op === 'append' || (op === 'overwrite' && !from)) {
      if (isOne && ++noted <= MAX_NOTED && !(op === 'edit' && entryNow(paths.path)?.isDirectory()))
        authorship.noteWrite(placeOf(paths.path, true))
      else if (op === 'edit') {
        claimsNewFiles = false
        if (effect.origin?.program !== 'git')
          rewritten.add(isOne ? paths.path : paths.folder || (effect.origin?.cwd ?? ''))
      }
    }
  }
  function begin(): undefined {
    for (const from of returning) authorship.noteReturn(from)
    authorship.begin(call, claimsNewFiles)
  }
  if (later.length + rewritten.size === 0) return begin()

  async function finish(): Promise<void> {
    for (const effect of later) {
      for (const { path, below } of await expand(effect.paths, false))
        if (below === undefined) noteTransfer(effect, path)
        else claimsNewFiles = false
    }
    const signal = AbortSignal.any([access.signal, AbortSignal.timeout(BASELINE_SECONDS * 1000)])
    const repositoryOf = repositoryFinder({ ...access, signal })
    for (const folder of [...rewritten].filter((path) => path === resolvePath(path, '/'))) {
      const repository = await repositoryOf(placeOf(folder, true))
      if (!repository || authorship.knowsEditsIn(repository.top)) continue
      const changes = await repository.changes([], repository.top, false)
      authorship.noteEditsIn(
        repository.top,
        changes.map(({ path }) => path),
      )
    }
  }
  // What could not be noted counts as the user's.
  return finish()
    .catch(() => void (claimsNewFiles = false))
    .then(begin)
}

function takesOtherVersion(effect: GitEffect): boolean {
  if (effect.repository.machine) return false
  return effect.op === 'discard'
    ? (effect.source ?? 'HEAD') !== 'HEAD'
    : effect.op === 'checkout' && effect.names.length > 1
}

const gitDoes = ({ program, args }: RunEffect, verbs: RegExp): boolean =>
  program === 'git' && args.some((arg) => verbs.test(arg))

/** It may write the user's own files anew, and they would then look newly made. */
function bringsFilesBack(run: RunEffect): boolean {
  return (
    appliesChanges(run) ||
    (run.program === 'zip' && run.args.some((arg) => /^-\w*m/.test(arg))) ||
    gitDoes(run, /^(?:stash|--autostash|mv)$/) ||
    /^(?:g(?:un)?zip|b(?:un)?zip2|(?:un)?xz|dsh-gates)$/.test(run.program)
  )
}

/** It changes tracked files that its text does not name. */
function appliesChanges(run: RunEffect): boolean {
  if (run.dryRun) return false
  return (
    run.program === 'patch' ||
    (gitDoes(run, /^(?:apply|am|merge|cherry-pick|revert)$/) && !gitDoes(run, /^(?:stash|--check|--abort|log)$/))
  )
}
