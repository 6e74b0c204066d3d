import { wordSet } from '@dsh-gates/rules-core/internal'
import type { Effect, GitCommand } from '@dsh-gates/rules-core/shell'

/** The run of git that an effect is, if it is one on this computer. */
export const gitCommandOf = (effect: Effect): GitCommand | undefined =>
  effect.kind === 'run' && !effect.origin.machine ? effect.git : undefined

/** `names` is a list such as `'merge, stash pop'`. */
export const isOneOf = (git: GitCommand | undefined, names: string): boolean =>
  git !== undefined && names.split(', ').includes(git.name)

/** `options` is a list such as `'-a --all'`. */
export const hasOption = (git: GitCommand | undefined, options: string): boolean =>
  git !== undefined && Object.keys(git.options).some((option) => wordSet(options).has(option))

/** It takes files out of the index, and leaves them on the disk. */
export const untracks = (git: GitCommand | undefined): boolean => git?.name === 'rm' && hasOption(git, '--cached')

/** It turns a stash back into edits, and drops it. */
export const popsStash = (git: GitCommand | undefined): boolean => isOneOf(git, 'stash pop, stash branch')

/** The branch that a checkout or a switch makes. */
export function newBranchOf({ options }: GitCommand): string | undefined {
  return ['-b', '-B', '-c', '-C', '--create', '--force-create', '--orphan'].map((name) => options[name]).find(Boolean)
}
