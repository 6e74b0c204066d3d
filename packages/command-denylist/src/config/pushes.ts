// A pattern such as `git push * main` is about the branch that would change, however the command spells it.
import { branchOf, exists, repositoryOf } from '@dsh-gates/rules-core/facts'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Effect, GitCommand, GitEffect, Invocation } from '@dsh-gates/rules-core/shell'
import { isOneOf, newBranchOf } from '../engine/git-commands.ts'

/** What `--all` and `--mirror` are taken to push, besides the current branch. */
const USUAL_BRANCHES = ['main', 'master']

/** A push as `git push <remote> <branch> <flags>`, once for each branch. Nothing for any other effect. */
export function pushSpellings(effect: Effect, branchOfHead?: (push: GitEffect) => string | undefined): Invocation[] {
  if (effect.kind !== 'git' || effect.op !== 'push' || !effect.origin) return []
  const { origin, refspecs } = effect
  const args = origin.args.slice(origin.args.indexOf('push') + 1)
  const flags = args.filter((arg) => arg.startsWith('-') && arg !== '--')
  const remote = args.filter((arg) => !arg.startsWith('-')).at(-1 - refspecs.length) ?? 'origin'
  const pushesAll = flags.some((flag) => /^--(?:all|branches|mirror)$/.test(flag))
  const implied = pushesAll ? ['HEAD', ...USUAL_BRANCHES] : flags.includes('--tags') ? [] : ['HEAD']
  const impliedFlags = [...(effect.force ? ['--force', '-f'] : []), ...(effect.deletes ? ['--delete', '-d'] : [])]
  return (refspecs.length > 0 ? refspecs : implied).flatMap((refspec) => {
    const target = refspec.replace(/^.*:|^\+/, '').replace(/^(?:refs\/)?heads\//, '')
    // A name that is worked out when the command runs is nearly always that of the current branch.
    const branch = ['HEAD', '@', '*'].includes(target) ? branchOfHead?.(effect) : target
    return branch ? { ...origin, args: ['push', remote, branch, ...flags, ...impliedFlags] } : []
  })
}

export function branchOnDisk({ repository: { path, machine }, gitDir }: GitEffect, home: string): string | undefined {
  return machine ? undefined : branchOf(gitDir?.path ?? `${repositoryOf(path, home) ?? path}/.git`)
}

/** The branch that a run of git switches to, if it does. */
export function branchSwitchedTo(git: GitCommand): string | undefined {
  if (!isOneOf(git, 'checkout, switch') || git.paths.length > 0) return undefined
  const [name, ...more] = git.operands
  const isFile = git.name === 'checkout' && (more.length > 0 || exists(resolvePath(name ?? '', git.folder)))
  return newBranchOf(git) ?? (isFile ? undefined : name)
}
