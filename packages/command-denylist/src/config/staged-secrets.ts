// `git add -A` names no file, so git is asked whether an env file or a key is among those that it would stage.
import { posix } from 'node:path'
import { worstFirst } from '@dsh-gates/rules-core'
import { entryNow, isOnThisDisk, Listings, Repository, repositoryOf, type GitAccess } from '@dsh-gates/rules-core/facts'
import { isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { mayTouch, type Effect, type GitEffect } from '@dsh-gates/rules-core/shell'
import type { Finding } from '../engine/rule.ts'
import { ruleWithId } from '../packs/index.ts'
import type { JudgedCall } from '../stakes/assess.ts'
import { isRebuilt } from '../stakes/names.ts'
import { sparedBy } from './protected-reach.ts'

const RULE = ruleWithId('secrets/commit')

type Staging = Extract<GitEffect, { op: 'add' | 'commit' }>

/** False for `git add` of ordinary files by name, at the cost of one `lstat` for each. */
export function mayStageSecret(effect: Effect, { judge }: JudgedCall): effect is Staging {
  if (effect.kind !== 'git' || (effect.op !== 'add' && effect.op !== 'commit') || effect.gitDir) return false
  const { repository, pathspecs } = effect
  if (repository.kind !== 'exact' || repository.machine || !isOnThisDisk(repository.path)) return false
  const sweeps = (pathspec: string): boolean =>
    /^:|[*?[]/.test(pathspec) || entryNow(resolvePath(pathspec, repository.path))?.isDirectory() === true
  const mayTake = (effect.op === 'commit' && effect.all) || pathspecs.some(sweeps) || RULE.git!(effect, judge)
  return Boolean(mayTake) && !judge.isScratch(repository) && judge.finding(RULE, effect, '') !== undefined
}

/** Where git answers, its word replaces the finding about the command's text. */
export async function withStagedSecrets(judged: JudgedCall, access: GitAccess): Promise<JudgedCall> {
  let findings: readonly Finding[] = judged.ofText
  const told = new Set<string>()
  for (const effect of judged.effects.filter((one) => mayStageSecret(one, judged))) {
    const paths = await secretsStagedBy(effect, judged, access).catch(() => undefined)
    if (!paths) continue
    const untold = paths.filter((path) => !told.has(path) && told.add(path)).toSorted()
    findings = worstFirst([
      ...findings.filter((finding) => finding.effect !== effect || finding.rule !== RULE.id),
      ...untold.map((path) => judged.judge.finding(RULE, effect, path)),
    ])
  }
  return { ...judged, ofText: findings }
}

async function secretsStagedBy(effect: Staging, judged: JudgedCall, access: GitAccess): Promise<string[] | undefined> {
  const { effects, judge } = judged
  const here = effect.repository.path
  const earlier = effects.slice(0, effects.indexOf(effect))
  const top = repositoryOf(here, judge.surroundings.home)
  const repository = new Repository(top ?? here, access)
  const pathspecs = effect.op === 'commit' && effect.all ? [':/'] : effect.pathspecs
  const [untracked, forced] = effect.op === 'add' ? [effect.untracked, effect.ignored] : [false, false]
  const isSecret = (path: string): boolean => Boolean(RULE.git!({ ...effect, pathspecs: [path] }, judge))
  const isNamed = (path: string): boolean =>
    pathspecs.some((pathspec) => isWithin(path, pathspec === ':/' ? repository.top : resolvePath(pathspec, here)))

  // A secret that the command names, but that is not there yet, may come from any earlier step.
  const isComing = (pathspec: string): boolean => isSecret(pathspec) && !entryNow(resolvePath(pathspec, here))
  if (earlier.some((one) => one.origin !== effect.origin) && pathspecs.some(isComing)) return undefined
  if (top === undefined && !earlier.some((one) => isGit(one, 'init'))) return undefined

  const listed = top
    ? await repository.addable(pathspecs, here, untracked, forced)
    : [...new Listings().filesBelow(here, (folder) => !isRebuilt(folder))].filter(isNamed)
  const renewed = new Set(untracked ? earlier.flatMap(untrackedAfter).filter(isNamed) : [])
  const newlyIgnored = earlier.flatMap((one) => ignoredAfter(one) ?? [])
  async function isIgnored(path: string): Promise<boolean> {
    if (newlyIgnored.some((test) => test(path))) return true
    if (top) return renewed.has(path) && repository.ignores(path)
    return entryNow(path) ? repository.willIgnore(path) : entryNow(`${here}/.gitignore`) !== undefined
  }
  const found: string[] = []
  for (const [at, path] of [...new Set([...listed, ...renewed])].entries()) {
    if (at % 256 === 255) await new Promise(setImmediate)
    if (!isSecret(path)) continue
    const stats = entryNow(path)
    const lastStep = earlier.findLast((one) => removes(one, path) || untrackedAfter(one).includes(path))
    if (lastStep ? removes(lastStep, path) : !stats?.isFile() || stats.size === 0) continue
    if (forced || !(await isIgnored(path))) found.push(path)
  }
  return found
}

function isGit(effect: Effect, subcommand: string): boolean {
  return effect.kind === 'run' && effect.program === 'git' && effect.args.includes(subcommand)
}

function removes(effect: Effect, path: string): boolean {
  const takesAway = effect.kind === 'file' && (effect.op === 'delete' || effect.op === 'move')
  return takesAway && (effect.paths.kind === 'exact' || effect.paths.kind === 'glob') && mayTouch(effect, path)
}

/** The files that a step writes or takes out of the index. What git says of them now does not hold afterwards. */
function untrackedAfter(effect: Effect): string[] {
  if (effect.kind === 'run' && isGit(effect, 'rm') && effect.args.includes('--cached'))
    return effect.args.map((arg) => resolvePath(arg, effect.origin.cwd))
  const writes = effect.kind === 'file' && (effect.op === 'overwrite' || effect.op === 'append')
  if (!writes || effect.paths.kind !== 'exact' || effect.paths.machine) return []
  // `cp .env backup` may also land at `backup/.env`, but only if that folder is there.
  return entryNow(posix.dirname(effect.paths.path))?.isDirectory() ? [effect.paths.path] : []
}

/** `echo .env >> .gitignore && git add -A` is the right way to do it, and must not ask. */
function ignoredAfter(effect: Effect): ((path: string) => boolean) | undefined {
  if (effect.kind !== 'file' || !effect.redirect || !effect.paths.path.endsWith('/.gitignore')) return undefined
  const { args = [], input = '' } = effect.origin ?? {}
  return sparedBy(
    [...args, input].flatMap((text) => text.split(/\r?\n|\\n/)).filter(Boolean),
    posix.dirname(effect.paths.path),
  )
}
