// Tells an Authorship what a call is about to change.
import { homedir } from 'node:os'
import {
  entryNow,
  expand,
  forEach,
  isOnThisDisk,
  placeOf,
  readScript,
  repositoryFinder,
  repositoryOf,
  where,
  type GitAccess,
} from '@dsh-gates/rules-core/facts'
import type { Call } from '@dsh-gates/rules-core/host'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Effect, FileEffect, GitEffect, RunEffect } from '@dsh-gates/rules-core/shell'
import type { Authorship, Conduct } from './authorship.ts'
import { landingOf } from './concerns.ts'

/** Past this, what a call makes is left to count as the user's. */
const MAX_NOTED = 200
const BASELINE_SECONDS = 5
/** As in `npm start > server.out 2>&1 &`. */
const REDIRECTS_OF_JOB = />(?:(?!&&)[^\n;]){1,300}?\s&(?![&>])/g

/** Notes the files that the call names, and starts its time. Returns a promise only for a call that changes many. */
export function watch(
  call: Call,
  effects: readonly Effect[],
  authorship: Authorship,
  access: GitAccess,
): Promise<void> | undefined {
  let claimsNewFiles = true
  let tool: Conduct['tool'] = isOnlyMerge(effects) && !mergesStashEdits(call.cwd) ? 'merge' : undefined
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
        rewritten.add(effect.origin.cwd)
      if (gitDoes(effect, /^stash$/) && gitDoes(effect, /^(?:pop|apply|branch)$/)) returning.push('stash')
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

function isJobOutput({ redirect, origin, paths }: FileEffect, { background, shell }: Call): boolean {
  if (!redirect || origin?.input !== undefined || /^(?:echo|printf|cat)$/.test(origin?.program ?? '')) return false
  const name = paths.path.slice(paths.folder.length + 1)
  return background || (shell?.command.match(REDIRECTS_OF_JOB) ?? []).some((text) => text.includes(name))
}

/** A merge then takes the edits away and puts them back, and does not stop at them. */
function mergesStashEdits(folder: string): boolean {
  const home = homedir()
  const configs = [`${repositoryOf(folder, home)}/.git/config`, `${home}/.gitconfig`, `${home}/.config/git/config`]
  return configs.some((path) => /\[merge\][^[]*autostash/i.test(readScript(path) ?? ''))
}

function takesOtherVersion(effect: GitEffect): boolean {
  if (effect.repository.machine) return false
  return effect.op === 'discard'
    ? (effect.source ?? 'HEAD') !== 'HEAD'
    : effect.op === 'checkout' && effect.names.length > 1
}

const gitDoes = ({ program, args }: RunEffect, verbs: RegExp): boolean =>
  program === 'git' && args.some((arg) => verbs.test(arg))

const merges = (run: RunEffect): boolean =>
  gitDoes(run, /^(?:merge|cherry-pick|revert)$/) && !gitDoes(run, /^(?:stash|--abort|log)$/)

/** Nothing else in the call could write to a file that has edits. */
function isOnlyMerge(effects: readonly Effect[]): boolean {
  const isHarmless = (effect: Effect): boolean => {
    if (effect.kind === 'file') return effect.op === 'read' || !isOnThisDisk(effect.paths.path)
    if (effect.kind === 'git') return ['switch', 'checkout', 'add', 'commit'].includes(effect.op)
    if (effect.kind !== 'run') return false
    return /^(?:git|cd|echo|head|tail|grep)$/.test(effect.program) && !gitDoes(effect, /stash$|^(?:apply|am|mv)$/)
  }
  return effects.some((effect) => effect.kind === 'run' && merges(effect)) && effects.every(isHarmless)
}

/** It may write the user's own files anew, and they would then look newly made. */
function bringsFilesBack(run: RunEffect): boolean {
  return (
    appliesChanges(run) ||
    (run.program === 'zip' && run.args.some((arg) => /^-\w*m/.test(arg))) ||
    gitDoes(run, /^(?:stash|--autostash|mv)$/) ||
    /^(?:g(?:un)?zip|b(?:un)?zip2|(?:un)?xz|dsh-gates)$/.test(run.program)
  )
}

/** As a patch does that could be read. */
const namesItsFiles = ({ origin }: RunEffect, effects: readonly Effect[]): boolean =>
  effects.some((effect) => effect.kind === 'file' && effect.op === 'edit' && effect.origin === origin)

/** It changes tracked files that its arguments do not name. */
function appliesChanges(run: RunEffect): boolean {
  if (run.dryRun) return false
  const applies = gitDoes(run, /^(?:apply|am)$/) && !gitDoes(run, /^(?:stash|--check|--abort|log)$/)
  return applies || merges(run) || run.program === 'patch'
}
