// `git add -A` names no file, so where an env file or a key is near, git is asked whether it would stage that.
import { posix } from 'node:path'
import { worstFirst } from '@dsh-gates/rules-core'
import { entryNow, isOnThisDisk, Listings, Repository, repositoryOf, type GitAccess } from '@dsh-gates/rules-core/facts'
import { cached, isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { mayTouch, type Effect, type GitEffect } from '@dsh-gates/rules-core/shell'
import { gitCommandOf, untracks } from '../engine/git-commands.ts'
import type { Judge } from '../engine/judge.ts'
import type { Finding } from '../engine/rule.ts'
import { ruleWithId } from '../packs/index.ts'
import type { JudgedCall } from '../stakes/assess.ts'
import { isRebuilt } from '../stakes/names.ts'
import { settingOf } from './own-rules.ts'
import { sparedBy } from './protected-reach.ts'

const RULE = ruleWithId('secrets/commit')
/** Listing more names would cost about as much as starting git, and would hold the event loop. */
const MAX_NAMES = 1000

type Staging = Extract<GitEffect, { op: 'add' | 'commit' }>

const stagings = new WeakMap<Judge, Staging[]>()

/** The steps that git must be asked about. An ordinary `git add` is not among them. */
export function doubtfulStagings(judge: Judge): Staging[] {
  if (!judge.effects.some(isStaging)) return []
  return cached(stagings, judge, () => {
    const steps = judge.effects.filter(isStaging).filter((step) => settingOf(RULE, step, judge))
    const sweeps = new Map(steps.map((step) => [step, foldersSweptBy(step, judge.surroundings.home)]))
    const isThere = steps.length > 0 && mayHoldSecret([...new Set([...sweeps.values()].flat())], steps[0]!, judge)
    // With force, git also takes what lies in the folders that the search leaves out.
    const mayTake = (step: Staging): boolean =>
      sweeps.get(step)!.length > 0 && (isThere || (step.op === 'add' && step.ignored))
    return steps.filter((step) => (mayTake(step) || RULE.git!(step, judge)) && !judge.isScratch(step.repository))
  })
}

function isStaging(effect: Effect): effect is Staging {
  if (effect.kind !== 'git' || (effect.op !== 'add' && effect.op !== 'commit') || effect.gitDir) return false
  return effect.repository.kind === 'exact' && !effect.repository.machine && isOnThisDisk(effect.repository.path)
}

/** None for files that are named one by one, at the cost of one `lstat` for each. */
function foldersSweptBy(step: Staging, home: string): string[] {
  const here = step.repository.path
  if ((step.op === 'commit' && step.all) || step.pathspecs.some((pathspec) => /^:|[*?[]/.test(pathspec)))
    return [repositoryOf(here, home) ?? here]
  return step.pathspecs.map((pathspec) => resolvePath(pathspec, here)).filter((path) => entryNow(path)?.isDirectory())
}

/** False only if neither these folders, nor the files that the call writes, have a secret's name in them. */
function mayHoldSecret(folders: readonly string[], step: Staging, judge: Judge): boolean {
  if (folders.length === 0) return false
  const enters = (folder: string) =>
    !folder.endsWith('/.git') && (!isRebuilt(folder) || judge.config.secrets !== undefined)
  const listings = new Listings(MAX_NAMES)
  const files = [
    ...folders.flatMap((top) => [...listings.filesBelow(top, enters)]),
    ...judge.effects.flatMap(untrackedAfter),
  ]
  return listings.isExhausted || files.some((path) => isSecretAt(path, step, judge))
}

function isSecretAt(path: string, step: Staging, judge: Judge): boolean {
  return Boolean(RULE.git!({ ...step, pathspecs: [path] }, judge))
}

/** Where git answers, its word replaces the finding about the command's text. */
export async function withStagedSecrets(judged: JudgedCall, access: GitAccess): Promise<JudgedCall> {
  let findings: readonly Finding[] = judged.ofText
  const told = new Set<string>()
  for (const effect of doubtfulStagings(judged.judge)) {
    const paths = await secretsStagedBy(effect, judged.judge, access).catch(() => undefined)
    if (!paths) continue
    const untold = paths.filter((path) => !told.has(path) && told.add(path)).toSorted()
    findings = worstFirst([
      ...findings.filter((finding) => finding.effect !== effect || finding.rule !== RULE.id),
      ...untold.map((path) => judged.judge.finding(RULE, effect, path)),
    ])
  }
  return { ...judged, ofText: findings }
}

async function secretsStagedBy(effect: Staging, judge: Judge, access: GitAccess): Promise<string[] | undefined> {
  const { effects } = judge
  const here = effect.repository.path
  const earlier = effects.slice(0, effects.indexOf(effect))
  const top = repositoryOf(here, judge.surroundings.home)
  const repository = new Repository(top ?? here, access)
  const pathspecs = effect.op === 'commit' && effect.all ? [':/'] : effect.pathspecs
  const [untracked, forced] = effect.op === 'add' ? [effect.untracked, effect.ignored] : [false, false]
  const isSecret = (path: string): boolean => isSecretAt(path, effect, judge)
  const isNamed = (path: string): boolean =>
    pathspecs.some((pathspec) => isWithin(path, pathspec === ':/' ? repository.top : resolvePath(pathspec, here)))

  // A secret that the command names, but that is not there yet, may come from any earlier step.
  const isComing = (pathspec: string): boolean => isSecret(pathspec) && !entryNow(resolvePath(pathspec, here))
  if (earlier.some((one) => one.origin !== effect.origin) && pathspecs.some(isComing)) return undefined
  if (top === undefined && !earlier.some((one) => gitCommandOf(one)?.name === 'init')) return undefined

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

function removes(effect: Effect, path: string): boolean {
  const takesAway = effect.kind === 'file' && (effect.op === 'delete' || effect.op === 'move')
  return takesAway && (effect.paths.kind === 'exact' || effect.paths.kind === 'glob') && mayTouch(effect, path)
}

/** The files that a step writes or takes out of the index. What git says of them now does not hold afterwards. */
function untrackedAfter(effect: Effect): string[] {
  const git = gitCommandOf(effect)
  if (git) return untracks(git) ? [...git.operands, ...git.paths].map((name) => resolvePath(name, git.folder)) : []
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
