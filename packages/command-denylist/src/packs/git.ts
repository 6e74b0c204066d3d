import { hasWildcard, Options, wordSet, type Invocation } from '@dsh-gates/rules-core/shell'
import type { Facts, Pack } from '../engine/rule.ts'

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace'
/** What a file is called and a branch is not. Git itself asks the index. */
const FILE_LIKE =
  /^\.|^:|^\/|\/$|\.(?!x$)[a-z][a-z\d]{0,7}$|^(?:src|lib)(?:\/|$)|^(?:Makefile|Dockerfile|Gemfile|LICENSE)$/

/** What a branch or tag is called, even if it ends like a file, as `dependabot/next.js` does. */
const REF_LIKE =
  /^(?:feat|feature|fix|bugfix|hotfix|chore|release|dependabot|renovate|origin|upstream)\/.*[^/]$|^v\d+\.\d/

/** The options of the subcommand. */
function optionsOf(call: Invocation, valued?: string): Options {
  return new Options(new Options(call.args, GLOBAL_VALUED, true).operands.slice(1), valued)
}

/** A clone in a temp folder may be deleted outright, so it may be reset too. */
function inKeptRepository(call: Invocation, facts: Facts): boolean {
  const options = new Options(call.args, GLOBAL_VALUED, true)
  return !facts.isScratch(options.value('-C --work-tree') ?? '.', call)
}

function checksOutFiles(call: Invocation): boolean {
  const options = optionsOf(call, '-b -B --orphan')
  const { operands, dashesAt } = options
  if (options.has('-f --force --pathspec-from-file')) return true
  if (options.has('-b -B --orphan -t --track --detach -p --patch --ours --theirs -m --merge --conflict')) return false
  if (dashesAt !== undefined) return operands.length > dashesAt
  return (
    operands.length > 1 || operands.some((word) => (FILE_LIKE.test(word) && !REF_LIKE.test(word)) || hasWildcard(word))
  )
}

export const git: Pack = {
  id: 'git',
  about: 'Discarding uncommitted work and rewriting a remote. Dry runs and clones in temp folders pass.',
  rules: [
    {
      id: 'git/reset-hard',
      action: 'ask',
      reason: 'discards all uncommitted changes',
      instead: 'Keep them with `git stash -u`, or move the branch with `git reset --keep HEAD~1`',
      commands: [
        'git reset --hard|--har',
        'git read-tree --reset -u',
        'git checkout-index -f|--force',
        'hg update|up -C|--clean',
      ],
      when: inKeptRepository,
      match: ['git reset --hard', 'git -C api reset origin/main --hard'],
      notMatch: ['git reset --soft HEAD~1', 'cd /tmp/clone && git reset --hard'],
    },
    {
      id: 'git/discard-changes',
      action: 'ask',
      reason: 'overwrites uncommitted changes',
      instead: 'Set them aside with `git stash push -- path`',
      commands: [
        'git checkout|restore',
        'git switch -f|--force|--discard-changes',
        'git submodule deinit|update -f|--force',
        'git rm -f|--force',
      ],
      when: (call, facts) => {
        const [subcommand] = new Options(call.args, GLOBAL_VALUED, true).operands
        const options = optionsOf(call, '-s --source')
        if (subcommand === 'checkout' && !checksOutFiles(call)) return false
        if (
          subcommand === 'rm' &&
          (options.has('--cached -n') || !options.operands.some((word) => wordSet('. ./ * :/').has(word)))
        )
          return false
        const keepsFiles =
          options.has('-p --patch --ours --theirs') || (options.has('-S --staged') && !options.has('-W --worktree'))
        return !(subcommand === 'restore' && keepsFiles) && inKeptRepository(call, facts)
      },
      match: [
        'git checkout -- .',
        'git checkout src/app.ts',
        'git restore -SW .',
        'git switch -f main',
        'git rm -rf .',
      ],
      notMatch: ['git checkout main', 'git checkout v1.2.3', 'git restore --staged .', 'git checkout --theirs a.lock'],
    },
    {
      id: 'git/clean',
      action: 'ask',
      reason: 'deletes untracked files, which git cannot bring back',
      instead: 'List them with `git clean -nd`, then remove the ones that you mean',
      commands: ['git clean'],
      when: (call, facts) => {
        const options = optionsOf(call, '-e --exclude')
        const forced = options.has('-f --force') || call.args.some((arg) => /^clean\.requireforce=/i.test(arg))
        return forced && !options.has('-n -i --interactive') && inKeptRepository(call, facts)
      },
      match: ['git clean -fdx', 'git clean --force -d'],
      notMatch: ['git clean -fdn', 'git clean -fd --dry-run'],
    },
    {
      id: 'git/drop-stash',
      action: 'ask',
      reason: 'deletes stashed work',
      instead: 'Leave it, or look at it with `git stash show -p`',
      commands: ['git stash drop|clear'],
      when: inKeptRepository,
      match: ['git stash clear', 'git stash drop stash@{1}'],
      notMatch: ['git stash pop', 'git stash push -m drop'],
    },
    {
      id: 'git/force-remove',
      action: 'ask',
      reason: 'deletes work that may exist nowhere else',
      instead: 'Without force, as in `git branch -d name`, git checks that first',
      commands: ['git branch -D', 'git branch -d|--delete -f|--force', 'git worktree remove -f|--force'],
      when: (call, facts) => {
        const [first, path] = optionsOf(call).operands
        return (
          inKeptRepository(call, facts) && !(first === 'remove' && path !== undefined && facts.isScratch(path, call))
        )
      },
      match: ['git branch -D feature', 'git worktree remove --force ../wip'],
      notMatch: ['git branch -d feature', 'git worktree remove ../wip', 'git worktree remove --force /tmp/base'],
    },
    {
      id: 'git/force-push',
      action: 'ask',
      reason: "overwrites the remote's history, other people's commits included",
      instead: 'Use `git push --force-with-lease`',
      commands: ['git push -f|--force|--mirror', 'git push * +*'],
      when: (call) => !optionsOf(call, '-o').has('-n'),
      match: ['git push -fu origin main', 'git push origin +main', 'git push --mirror'],
      notMatch: ['git push --force-with-lease', 'git push -f --dry-run', 'git push --follow-tags'],
    },
    {
      id: 'git/delete-remote',
      action: 'ask',
      reason: 'deletes branches or tags on the remote',
      instead: 'Leave that to the user, or preview it with `git push --dry-run --delete origin name`',
      commands: ['git push -d|--delete|--prune', 'git push * :?*'],
      when: (call) => !optionsOf(call, '-o').has('-n'),
      match: ['git push origin --delete release', 'git push origin :main'],
      notMatch: ['git push origin HEAD:main', 'git fetch --prune'],
    },
    {
      id: 'git/erase-history',
      action: 'ask',
      reason: 'rewrites history, or removes what could recover it',
      instead: 'Work on a copy from `git clone --mirror . /tmp/copy`; plain `git gc` is safe',
      commands: [
        'git filter-branch|filter-repo|prune',
        'git reflog expire|delete',
        'git gc --prune=now|all',
        'git update-ref -d',
      ],
      when: (call, facts) => !optionsOf(call).has('-n --analyze') && inKeptRepository(call, facts),
      match: [
        'git reflog expire --expire=now --all',
        'git gc --prune=now',
        'git filter-repo --path secrets --invert-paths',
      ],
      notMatch: ['git reflog', 'git gc', 'git remote prune origin'],
    },
  ],
}
