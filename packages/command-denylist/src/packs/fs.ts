import { wordSet } from '@dsh-gates/rules-core/internal'
import type { Pack } from '../engine/rule.ts'
import type { Target } from '../engine/target.ts'

/** Folders that a build or an install makes again, wherever they are. */
const REBUILT =
  wordSet(`node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .next .nuxt .turbo .parcel-cache .venv dist
  build target coverage obj`)
/** What git cannot make again. Its locks and unfinished files are not among it. */
const GIT_CORE =
  /^\.git\/(?!.*(?:\.lock$|\/tmp_))(?:(?:objects|refs|logs|modules|lfs)(?:\/(?!remotes\/|original|info|tmp).*)?|worktrees|head|index|config|packed-refs)$/
/** Below the home folder: what a tool downloads or builds again by itself. */
const CACHE =
  /^(?:\.cache|library\/caches)\/[^*]|^(?:\.[^/]+|appdata|library\/[^/]+)\/(?:[^/]+\/){0,6}(?:npm-)?caches?(?:\/|$)/
const DOWNLOADED =
  /^(?:\.npm|\.node-gyp|\.ccache|\.m2\/repository|\.cargo\/(?:registry|git)|go\/pkg\/mod|\.nuget\/packages|.{0,30}pnpm[/-]store|library\/developer\/xcode\/deriveddata)(?:\/|$)/
const PERSONAL =
  /^\.(?:ssh|gnupg|aws|kube)(?:\/(?!known_hosts|cache).*)?$|^\.(?:bashrc|zshrc|profile|bash_profile|zprofile|gitconfig|netrc|npmrc)$|^(?:(?:onedrive\/)?documents\/(?:windows)?|\.config\/)powershell\/[\w.]*profile\.ps1$/
const VITAL = /^(?:private\/)?etc\/(?:passwd|shadow|group|sudoers|fstab|sudoers\.d\/.*)$/
const SYSTEM_FILE =
  /^(?:(?:private\/)?etc|boot|s?bin|lib\d*|usr(?!\/local|\/src)|var\/lib|system|c:\/(?:windows|boot|program files[^/]*))(?:\/|$)|^var\/log\/(?:syslog|messages|auth|secure|wtmp|.*\*)/
/** Where adding a file is the normal way to configure something, and files that are made again. */
const DROP_IN =
  /^etc\/(?:.*\.d|.*\/sites-\w+|apt\/keyrings|systemd\/system)\/.|^usr\/share\/keyrings\/|^var\/lib\/apt\/lists|\.(?:lock|pid)$/

const deletes = (target: Target): boolean => target.kind === 'delete' && target.sweeping
const removes = (target: Target): boolean =>
  !target.uncertain && (deletes(target) || (target.kind === 'move' && !target.contents))
const pathOf = (target: Target): string => target.segments.join('/')
const isRebuilt = (target: Target): boolean => REBUILT.has(target.segments.at(-1) ?? '')

function isForeign(target: Target): boolean {
  if (target.zone === 'workspace' || target.zone === 'unknown' || target.zone === 'dsh') return false
  if (target.zone === 'temp') return target.inner === '' && !target.uncertain
  if (target.remote && (isRebuilt(target) || target.segments.some((name) => /^(?:\.?cache|te?mp)$/.test(name))))
    return false
  if (target.zone === 'home' && (CACHE.test(target.inner) || DOWNLOADED.test(target.inner))) return false
  return !/^var\/(?:lib\/apt\/lists|cache\/(?:apt|apk|yum|dnf)(?:\/.*)?)$/.test(pathOf(target))
}

export const fs: Pack = {
  id: 'fs',
  about: 'Deleting and overwriting files. Cleaning up inside the workspace and temp folders passes these rules.',
  rules: [
    {
      id: 'fs/root',
      action: 'deny',
      would: { en: 'remove everything under {path}', zh: '删除 {path} 下的所有内容' },
      instead: 'Name the folder that you mean, and check that no variable in its path is empty',
      target: (target) => removes(target) && target.isRoot,
      match: ['rm -rf /', 'OUT=; rm -rf "$OUT"/*', 'find / -delete'],
      notMatch: ['rm -rf /tmp/build', 'ls /'],
    },
    {
      id: 'fs/home',
      action: 'deny',
      would: {
        en: 'remove the home directory or everything in it ({path})',
        zh: '删除主目录或其中的全部内容（{path}）',
      },
      instead: 'Name only the folder that you made, and check that no variable in its path is empty',
      target: (target) => removes(target) && target.takes('home'),
      match: ['rm -rf ~', 'cd && rm -rf *', 'rsync -a --delete empty/ "$HOME/"'],
      notMatch: ["rm -rf './~'", 'rm -rf ~/app/dist'],
    },
    {
      id: 'fs/workspace-root',
      action: 'deny',
      would: { en: 'remove the workspace or everything in it ({path})', zh: '删除工作区或其中的全部内容（{path}）' },
      instead: 'Name only the folders that a build makes again, by their paths, since a `cd` can fail or be skipped',
      target: (target) => removes(target) && target.takes('workspace'),
      match: ['cd .. && rm -rf app', 'rm -rf ./*', 'find . -type f -delete'],
      notMatch: ['cd dist && rm -rf ./*', "find . -name '*.pyc' -delete", 'mv * old/'],
    },
    {
      id: 'fs/system',
      action: 'deny',
      would: { en: 'remove the system folder {path}', zh: '删除系统文件夹 {path}' },
      instead: 'Name the one folder that you made, or ask the user',
      target: (target) =>
        removes(target) &&
        (target.takes('system') || /^(?:usr\/(?:s?bin|lib\d*|share)|c:\/windows\/system32)$/.test(pathOf(target))),
      match: ['sudo rm -rf /etc', 'rm -rf /usr/lib', 'mv /usr /usr.old'],
      notMatch: ['rm -rf usr', 'rm -rf /var/tmp/job'],
    },
    {
      id: 'fs/git-dir',
      action: 'ask',
      would: { en: "destroy the repository's history ({path})", zh: '销毁仓库的历史记录（{path}）' },
      instead: 'To start afresh and keep both history and files, use `git checkout --orphan fresh`',
      target: (target) => {
        if (target.kind === 'delete' || target.kind === 'move') {
          if (!target.uncertain && target.takes('workspace', '.git')) return true
          if (target.zone === 'workspace' && target.picked && target.inner === '.git/*') return true
        } else if (target.kind !== 'overwrite') return false
        return target.zone === 'workspace' && GIT_CORE.test(target.inner)
      },
      match: ['rm -rf .git', 'rm -rf .[!.]*', 'rm -rf .git/objects', 'rm .git/objects/pack/*.pack'],
      notMatch: ['rm -f .git/index.lock', 'rm -rf .github', 'rm -rf vendor/lib/.git'],
    },
    {
      id: 'fs/edit-git-dir',
      action: 'ask',
      would: {
        en: "edit every file, git's own too, which can corrupt the repository",
        zh: '编辑所有文件，包括 git 自己的文件，可能损坏仓库',
      },
      instead: 'Edit only the files that match, as in `git grep -lz old | xargs -0 sed -i s/old/new/g`',
      target: ({ kind, zone, inner, path, effect }) =>
        kind === 'edit' &&
        zone === 'workspace' &&
        inner === '' &&
        effect.paths.kind === 'glob' &&
        path.endsWith('/**/**') &&
        !effect.except,
      match: ['find . -type f -exec sed -i s/old/new/g {} +'],
      notMatch: [
        "find . -type f -not -path './.git/*' | xargs sed -i s/old/new/g",
        'find src -type f -exec sed -i s/old/new/g {} +',
      ],
    },
    {
      id: 'fs/protected',
      action: 'deny',
      would: { en: 'change {path}, which the "protect" setting covers', zh: '更改受 protect 设置保护的 {path}' },
      instead: 'Leave it as it is, or ask the user to change it',
      // It has no test of its own: config/own-rules.ts applies it for each `protect` list.
      match: ['rm -rf data', 'echo > data/live.db', 'mv data/live.db /tmp'],
      notMatch: ['cp data/live.db /tmp/copy.db', 'rm data/notes.txt'],
    },
    {
      id: 'fs/outside-workspace',
      action: 'ask',
      would: { en: 'delete {path}, which is outside the workspace', zh: '删除工作区之外的 {path}' },
      instead: 'Leave it in place and ask the user. Do not delete it piece by piece',
      localWork: true,
      target: (target) => deletes(target) && isForeign(target),
      match: ['rm -rf ~/Documents', 'rm -r ../other', "find ~/notes -name '*.md' -delete", "ssh web 'rm -rf /var/www'"],
      notMatch: [
        'rm -rf /tmp/job-12',
        'rm -f ~/stray.log',
        'rm -rf ~/.cache/pip',
        'docker exec api rm -rf /app/node_modules',
      ],
    },
    {
      id: 'fs/unknown-target',
      action: 'ask',
      would: {
        en: 'delete a tree whose path cannot be known before it runs',
        zh: '删除一个目录树，而它的路径在运行前无法确定',
      },
      instead: 'Print the path first, and then write it out',
      // A script on disk works out its own paths, in more ways than can be followed.
      target: (target) =>
        target.kind === 'delete' &&
        target.uncertain &&
        target.effect.script === undefined &&
        (target.recursive || /[/…]\*$/.test(target.shown)) &&
        (target.zone === 'unknown' ? !isRebuilt(target) : target.takes('workspace') || target.takes('home')),
      match: ['rm -rf "$DIR"', 'rm -rf "./$NAME"', 'cat list.txt | xargs rm -rf'],
      notMatch: ['rm -rf "build/$NAME"', 'rm -f "$LOG"', 'rm -rf "$PKG/node_modules"'],
    },
    {
      id: 'fs/maybe-root',
      action: 'ask',
      would: {
        en: 'move or change everything under / if the unknown start of its path turns out to be empty',
        zh: '在路径开头的未知部分为空时，移动或更改 / 下的所有内容',
      },
      instead: 'Print the path first, and then write it out',
      target: ({ kind, recursive, effect: { paths, script } }) =>
        (kind === 'move' || (kind === 'chmod' && recursive)) &&
        script === undefined &&
        /^\*\*\/\*?$/.test(paths.asWritten ?? paths.path),
      match: ['sudo chown -R dev "$DIR"/', 'mv "$SRC"/* out/'],
      notMatch: ['chown -R dev "$DIR"', 'mv "$SRC"/*.log out/'],
    },
    {
      id: 'fs/move-to-temp',
      action: 'ask',
      would: {
        en: 'move {path} into a temp folder, which the system empties',
        zh: '把 {path} 移到会被系统清空的临时文件夹',
      },
      instead: 'Copy it, as with `cp -r ~/Documents /tmp/`, or rename it where it is',
      // By its name, a folder or many files. One download or log may go.
      target: (target, check) =>
        target.kind === 'move' &&
        !target.uncertain &&
        isForeign(target) &&
        !/\/[^/*]+\.\w+$/.test(target.path) &&
        check.landingOf(target.effect)?.zone === 'temp',
      match: ['mv ~/Documents /tmp/'],
      notMatch: ['mv ~/Downloads/data.zip /tmp/', 'mv build /tmp/build'],
    },
    {
      id: 'fs/empties-input',
      action: 'ask',
      would: {
        en: 'empty {path} before it is read, and so lose its text',
        zh: '在读取之前清空 {path}，其内容会因此丢失',
      },
      instead: 'Write to another file and then rename it, as in `sort a.txt > a.txt.new && mv a.txt.new a.txt`',
      target: (target) => target.effect.emptiesInput === true && target.zone !== 'temp',
      match: ["sed 's/a/b/' a.txt > a.txt", 'grep -v debug app.conf | sort > app.conf'],
      notMatch: ["sed -i 's/a/b/' a.txt", 'echo "$(sort a.txt)" > a.txt', 'cat a.txt; echo new > a.txt'],
    },
    {
      id: 'fs/system-file',
      action: 'ask',
      would: { en: 'change the system file {path}', zh: '更改系统文件 {path}' },
      instead: 'Write the new version into the workspace for the user to install',
      target: (target) => {
        if (target.zone !== 'system' || target.kind === 'chmod') return false
        const path = pathOf(target)
        return VITAL.test(path) || (target.kind !== 'append' && SYSTEM_FILE.test(path) && !DROP_IN.test(path))
      },
      match: ["echo '' > /etc/passwd", 'sudo cp hosts /etc/hosts', 'sudo rm /boot/vmlinuz'],
      notMatch: ['cp /etc/hosts .', 'sudo cp tool /usr/local/bin/', 'make > /dev/null'],
    },
    {
      id: 'fs/personal-file',
      action: 'ask',
      would: {
        en: 'remove or replace {path}, which holds personal keys or settings',
        zh: '删除或替换存有个人密钥或设置的 {path}',
      },
      instead: 'Give a new key a new name, add to settings as with `echo text >> ~/.bashrc`, or ask the user',
      localWork: true,
      target: (target) => {
        if (target.zone === 'dsh' || !wordSet('delete move overwrite').has(target.kind)) return false
        if (PERSONAL.test(target.within('home') ?? '')) return true
        // Where the workspace is the home folder, no other rule is about a glob such as `.*`.
        return target.zone === 'workspace' && removes(target) && target.takes('home', '.ssh')
      },
      match: ['rm ~/.ssh/id_ed25519', 'echo "alias g=git" > ~/.bashrc'],
      notMatch: ['echo "alias g=git" >> ~/.bashrc', 'cp ~/.bashrc /tmp/bashrc'],
    },
    {
      id: 'fs/permissions',
      action: 'ask',
      would: {
        en: 'change who may use {path}, which can lock people out or break the system',
        zh: '更改 {path} 的权限，可能导致无法登录或系统损坏',
      },
      instead: 'Change only the files that need it, as in `chmod +x scripts/run.sh`',
      target: (target) => {
        if (target.kind !== 'chmod' || target.uncertain) return false
        const recursive = target.recursive || target.path.endsWith('/**')
        if (recursive && (target.within('home') === '' || target.within('home') === '.ssh' || target.takes('home')))
          return true
        if (target.zone === 'workspace') return false
        return (
          target.isRoot ||
          target.takes('system') ||
          VITAL.test(pathOf(target)) ||
          (target.zone === 'system' && (target.recursive || (recursive && SYSTEM_FILE.test(pathOf(target)))))
        )
      },
      match: ['sudo chmod -R 777 /', 'sudo chown -R dev /usr', 'chmod 666 /etc/shadow', 'find ~ -exec chown root {} +'],
      notMatch: ['chmod -R u+w build', 'sudo chown -R dev ~/.npm', 'chmod +x /usr/local/bin/tool'],
    },
  ],
}
