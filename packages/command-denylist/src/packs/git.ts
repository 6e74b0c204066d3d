import { hasWildcard } from '@dsh-gates/rules-core/internal'
import type { GitEffect } from '@dsh-gates/rules-core/shell'
import type { Pack } from '../engine/rule.ts'

/** What a file is called and a branch is not. Git itself asks the index. */
const FILE_LIKE =
  /^\.|^:|^\/|\/$|\.(?!x$)[a-z][a-z\d]{0,7}$|^(?:src|lib)(?:\/|$)|^(?:Makefile|Dockerfile|Gemfile|LICENSE)$/

/** What a branch or tag is called, even if it ends like a file, as `dependabot/next.js` does. */
const REF_LIKE =
  /^(?:feat|feature|fix|bugfix|hotfix|chore|release|dependabot|renovate|origin|upstream)\/.*[^/]$|^v\d+\.\d/

function discardsChanges(effect: GitEffect): boolean {
  if (effect.op === 'checkout')
    return (
      effect.names.length > 1 ||
      effect.names.some((name) => (FILE_LIKE.test(name) && !REF_LIKE.test(name)) || hasWildcard(name))
    )
  if (effect.op === 'remove') return effect.force && effect.origin!.args.some((arg) => /^(?:\.\/?|\*|:\/)$/.test(arg))
  return effect.op === 'discard' || effect.op === 'reset-submodules'
}

export const git: Pack = {
  id: 'git',
  about: 'Discarding uncommitted work and rewriting a remote. Dry runs and clones in temp folders pass.',
  rules: [
    {
      id: 'git/reset-hard',
      action: 'ask',
      would: { en: 'discard all uncommitted changes', zh: '丢弃所有未提交的更改' },
      instead:
        'Use `git stash push`, which cleans the tree and keeps them. Before you move the branch, keep its commits with `git branch backup`',
      localWork: true,
      commands: ['hg update|up -C|--clean'],
      git: (effect) => effect.op === 'reset' && effect.mode === 'hard',
      match: ['git reset --hard', 'git -C api reset origin/main --hard', 'hg update -C'],
      notMatch: ['git reset --soft HEAD~1', 'cd /tmp/clone && git reset --hard'],
    },
    {
      id: 'git/discard-changes',
      action: 'ask',
      would: { en: 'overwrite uncommitted changes', zh: '覆盖未提交的更改' },
      instead: 'Use `git stash push -- path`, which restores the file and keeps them',
      localWork: true,
      git: discardsChanges,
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
      would: { en: 'delete untracked files, which git cannot bring back', zh: '删除未跟踪的文件，git 无法恢复它们' },
      instead:
        'Leave them, or set them aside with `git stash push --include-untracked -- path`. Do not delete them in another way',
      localWork: true,
      git: ({ op }) => op === 'clean',
      match: ['git clean -fdx', 'git clean --force -d'],
      notMatch: ['git clean -fdn', 'git clean -fd --dry-run'],
    },
    {
      id: 'git/drop-stash',
      action: 'ask',
      would: { en: 'delete stashed work', zh: '删除 stash 中保存的工作' },
      instead: 'Leave it, or look at it with `git stash show -p`',
      localWork: true,
      git: ({ op }) => op === 'drop-stash',
      match: ['git stash clear', 'git stash drop stash@{1}'],
      notMatch: ['git stash pop', 'git stash push -m drop'],
    },
    {
      id: 'git/force-remove',
      action: 'ask',
      would: {
        en: 'delete a branch or worktree whose work may exist nowhere else',
        zh: '删除分支或工作树，其中的工作可能没有别的副本',
      },
      instead: 'Leave it, or go without force, as in `git branch -d name`, so that git checks first',
      localWork: true,
      git: (effect, check) =>
        effect.op === 'remove-worktree'
          ? effect.force && !check.isScratch(effect.worktree)
          : effect.op === 'delete-refs' &&
            effect.force &&
            effect.refs.some((ref) => !/^refs\/(?:tags|remotes)\//.test(ref)),
      match: ['git branch -D feature', 'git worktree remove --force ../wip'],
      notMatch: ['git branch -d feature', 'git worktree remove ../wip', 'git worktree remove --force /tmp/base'],
    },
    {
      id: 'git/force-push',
      action: 'ask',
      would: {
        en: "overwrite the remote's history, other people's commits included",
        zh: '覆盖远程仓库的历史，包括其他人的提交',
      },
      instead:
        'Push to a new branch. If the user asked for a rewrite, use `git push --force-with-lease --force-if-includes`',
      git: (effect) => effect.op === 'push' && effect.force,
      match: ['git push -fu origin main', 'git push origin +main', 'git push --mirror'],
      notMatch: ['git push --force-with-lease', 'git push -f --dry-run', 'git push --follow-tags'],
    },
    {
      id: 'git/delete-remote',
      action: 'ask',
      would: { en: 'delete branches or tags on the remote', zh: '删除远程仓库的分支或标签' },
      instead: 'Leave that to the user, or preview it with `git push --dry-run --delete origin name`',
      git: (effect) => effect.op === 'push' && effect.deletes,
      match: ['git push origin --delete release', 'git push origin :main'],
      notMatch: ['git push origin HEAD:main', 'git fetch --prune'],
    },
    {
      id: 'git/erase-history',
      action: 'ask',
      would: { en: 'rewrite history, or remove what could recover it', zh: '改写历史，或清除可用于恢复历史的记录' },
      instead: 'Work on a copy from `git clone --mirror . /tmp/copy`',
      git: ({ op }) => op === 'erase-history',
      match: [
        'git reflog expire --expire=now --all',
        'git gc --prune=now',
        'git filter-repo --path secrets --invert-paths',
      ],
      notMatch: ['git reflog', 'git gc', 'git remote prune origin'],
    },
  ],
}
