// Tells an Authorship what a call is about to change.
import { homedir } from 'node:os'
import {
  entryNow,
  expand,
  forEach,
  isOnThisDisk,
  mergesStashEdits,
  placeOf,
  repositoryFinder,
  repositoryOf,
  where,
  type GitAccess,
} from '@dsh-gates/rules-core/facts'
import type { Call } from '@dsh-gates/rules-core/host'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Effect, FileEffect, GitCommand, GitEffect, RunEffect } from '@dsh-gates/rules-core/shell'
import { gitCommandOf, hasOption, isOneOf, popsStash } from '../engine/git-commands.ts'
import type { Authorship, Conduct } from './authorship.ts'
import { landingOf } from './concerns.ts'

/** Past this, what a call makes is left to count as the user's. */
const MAX_NOTED = 200
const BASELINE_SECONDS = 5

/** Notes the files that the call names, and starts its time. Returns a promise only for a call that changes many. */
export function watch(
  call: Call,
  effects: readonly Effect[],
  authorship: Authorship,
  access: GitAccess,
): Promise<void> | undefined {
  let claimsNewFiles = true
  let tool: Conduct['tool'] = isOnlyMerge(effects, call.cwd) ? 'merge' : undefined
  let noted = 0
  /** Folders in which it changes files that it does not name. */
  const rewritten = new Set<string>()
  const globs: FileEffect[] = []
  const returning: ('stash' | 'commit')[] = []

  function noteRewrite({ paths, origin }: FileEffect): void {
    claimsNewFiles = false
    if (origin?.program !== 'git')
      rewritten.add(paths.kind === 'exact' ? paths.path : paths.folder || (origin?.cwd ?? ''))
  }

  /** `path` is one of the effect's paths. */
  function note(effect: FileEffect, path: string): void {
    const { op } = effect
    const isPastLimit = ++noted > MAX_NOTED
    if (op === 'move' || op === 'copy') {
      const source = placeOf(path, op === 'copy')
      const landing = landingOf(effect, source)
      if (landing === undefined || isPastLimit) claimsNewFiles &&= op !== 'move'
      else if (op === 'copy') authorship.noteCopy(source, placeOf(landing, true))
      else if (!authorship.noteMove(source, placeOf(landing, false))) claimsNewFiles = false
    } else if (op === 'edit' && (isPastLimit || entryNow(path)?.isDirectory())) {
      noteRewrite(effect)
      if (!isPastLimit && effect.origin?.program !== 'git') tool = 'formatter'
    } else if (!isPastLimit) authorship.noteWrite(placeOf(path, true), isJobOutput(effect, call))
  }

  for (const effect of effects) {
    if (effect.kind === 'run' && !effect.origin.machine) {
      if (bringsFilesBack(effect)) claimsNewFiles = false
      if (appliesChanges(effect) && tool !== 'merge' && !namesItsFiles(effect, effects))
        rewritten.add(effect.git?.folder ?? effect.origin.cwd)
      if (popsStash(effect.git) || effect.git?.name === 'stash apply') returning.push('stash')
    } else if (effect.kind === 'git') {
      if (takesOtherVersion(effect)) rewritten.add(effect.repository.path)
      if (effect.op === 'stash') authorship.noteStash()
      if (effect.op === 'reset' && effect.target !== 'HEAD') returning.push('commit')
    } else if (effect.kind === 'file' && !effect.paths.machine && changesContent(effect)) {
      const { op, paths } = effect
      if (paths.kind === 'exact' && isOnThisDisk(paths.path)) note(effect, paths.path)
      else if (op !== 'move' && op !== 'edit') continue
      else if (paths.kind === 'glob') globs.push(effect)
      else if (op === 'edit') noteRewrite(effect)
      else claimsNewFiles = false
    }
  }
  function begin(): undefined {
    for (const from of returning) authorship.noteReturn(from)
    authorship.begin(call, { claimsNewFiles, tool })
  }
  if (globs.length + rewritten.size === 0) return begin()

  async function finish(): Promise<void> {
    for (const effect of globs) {
      await forEach(await expand(effect.paths, false), async ({ path, below }) => {
        if (below === undefined) note(effect, path)
        else if (effect.op === 'edit') noteRewrite(effect)
        else claimsNewFiles = false
      })
    }
    await noteEdits(rewritten, authorship, access)
  }
  // What could not be noted counts as the user's.
  return finish()
    .catch(() => void (claimsNewFiles = false))
    .then(begin)
}

/** Once in a turn for each repository. After the rewrite, nothing could tell which files had edits before it. */
async function noteEdits(folders: ReadonlySet<string>, authorship: Authorship, access: GitAccess): Promise<void> {
  const signal = AbortSignal.any([access.signal, AbortSignal.timeout(BASELINE_SECONDS * 1000)])
  const find = repositoryFinder({ ...access, signal })
  for (const folder of [...folders].filter((path) => path === resolvePath(path, '/'))) {
    const repository = await find(placeOf(folder, true))
    if (!repository || authorship.knowsEditsIn(repository.top)) continue
    const changes = await repository.changes([], repository.top, false)
    authorship.noteEditsIn(
      repository.top,
      await where(changes, async ({ path, head }) => !head || !authorship.isToolMade(path)),
    )
  }
}

const changesContent = ({ op, from }: FileEffect): boolean =>
  op === 'overwrite' ? !from : op === 'edit' || op === 'append' || op === 'move' || op === 'copy'

function isJobOutput({ op, redirect, origin }: FileEffect, call: Call): boolean {
  const isTyped = redirect && (origin?.input !== undefined || /^(?:echo|printf|cat)$/.test(origin?.program ?? ''))
  if (op === 'edit' || isTyped) return false
  return call.background || origin?.background === true
}

function takesOtherVersion(effect: GitEffect): boolean {
  if (effect.repository.machine) return false
  return effect.op === 'discard'
    ? (effect.source ?? 'HEAD') !== 'HEAD'
    : effect.op === 'checkout' && effect.names.length > 1
}

const merges = (git: GitCommand | undefined): boolean =>
  isOneOf(git, 'merge, cherry-pick, revert') && !hasOption(git, '--abort')

const movesFiles = (git: GitCommand | undefined): boolean =>
  /^(?:stash|mv$)/.test(git?.name ?? '') || hasOption(git, '--autostash')

/** Nothing else in the call could write to a file that has edits. */
function isOnlyMerge(effects: readonly Effect[], folder: string): boolean {
  const isHarmless = (effect: Effect): boolean => {
    if (effect.kind === 'file') return effect.op === 'read' || !isOnThisDisk(effect.paths.path)
    if (effect.kind === 'git') return ['switch', 'checkout', 'add', 'commit'].includes(effect.op)
    if (effect.kind !== 'run' || movesFiles(effect.git) || isOneOf(effect.git, 'apply, am')) return false
    return /^(?:git|cd|echo|head|tail|grep)$/.test(effect.program)
  }
  if (!effects.some((effect) => merges(gitCommandOf(effect))) || !effects.every(isHarmless)) return false
  return !mergesStashEdits(repositoryOf(folder, homedir()) ?? folder, homedir())
}

/** It may write the user's own files anew, and they would then look newly made. */
function bringsFilesBack(run: RunEffect): boolean {
  return (
    appliesChanges(run) ||
    (run.program === 'zip' && run.args.some((arg) => /^-\w*m/.test(arg))) ||
    movesFiles(run.git) ||
    /^(?:g(?:un)?zip|b(?:un)?zip2|(?:un)?xz|dsh-gates)$/.test(run.program)
  )
}

/** As a patch does that could be read. */
const namesItsFiles = ({ origin }: RunEffect, effects: readonly Effect[]): boolean =>
  effects.some((effect) => effect.kind === 'file' && effect.op === 'edit' && effect.origin === origin)

/** It changes tracked files that its arguments do not name. */
function appliesChanges({ git, program, dryRun }: RunEffect): boolean {
  const applies = isOneOf(git, 'apply, am') && !hasOption(git, '--check --abort')
  return applies || merges(git) || (program === 'patch' && !dryRun)
}
