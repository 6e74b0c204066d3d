import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createDenylist, type DenylistOptions } from '../src/index.ts'
import { POSIX, scratch, WINDOWS } from './contexts.ts'

/** A repository with these files, which may lie in folders and outside it. */
function repository(files: Record<string, string>) {
  const context = scratch()
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(context.workspace, name)), { recursive: true })
    writeFileSync(join(context.workspace, name), text)
  }
  return context
}

const rulesFor = (command: string, context = POSIX, config: DenylistOptions = {}) =>
  createDenylist(config)
    .check(command, context)
    .findings.map(({ rule }) => rule)

it('protects a file that only a late one of many PowerShell filters picks', () => {
  const filters = Array.from({ length: 40 }, (_, at) => `*.x${at}`).join()
  const command = `gci certs -Recurse -Include ${filters},a.key | Remove-Item`
  expect(rulesFor(command, WINDOWS, { protect: ['certs/a.key'] })).toContain('fs/protected')
})

describe('project files', () => {
  const TEAM = 'deny: [make deploy]\nprotect: [data]\n'

  it.each(['.dsh/gates.yml', '.dsh/gates.yaml'])('%s holds in a workspace below it, from its own folder', (name) => {
    const top = repository({ [name]: TEAM, 'web/src/a.ts': '' })
    const context = { ...top, workspace: join(top.workspace, 'web'), cwd: join(top.workspace, 'web') }
    expect(rulesFor('make deploy', context)).toEqual(['project/deny'])
    expect(rulesFor('echo > ../data/x', context)).toEqual(['fs/protected'])
    expect(rulesFor('echo > data/x', context)).toEqual([])
    expect(rulesFor(`echo > ../${name}`, context)).toEqual(['self/settings'])
  })

  it.each([
    ['rm -rf packages', ['fs/protected']],
    ['rm -rf packages/*', ['fs/protected']],
    ['rm -rf packages/serv*', ['fs/protected']],
    ['rm -rf packages/w*', []],
    ['mv packages old', ['fs/protected']],
    ["find packages -name '*.csv' -delete", ['fs/protected']],
    ['rm -rf packages/*/*/dist packages/web', []],
    ['rm -rf node_modules', []],
    ['rm -rf deep', []],
    ['rm -rf deep/a', ['fs/protected']],
  ])('up to three levels inside a folder that is removed: %s', (command, rules) => {
    const context = repository({
      'packages/services/api/.dsh/gates.yml': TEAM,
      'packages/services/api/data/users.csv': '',
      'packages/web/a.ts': '',
      'node_modules/api/.dsh/gates.yml': TEAM,
      'deep/a/b/c/d/.dsh/gates.yml': TEAM,
    })
    expect(rulesFor(command, context)).toEqual(rules)
  })

  it('holds in a workspace that is reached through a link, once', () => {
    const top = repository({ '.dsh/gates.yml': TEAM, 'web/a.ts': '' })
    const link = join(top.home, 'link')
    symlinkSync(join(top.workspace, 'web'), link)
    expect(rulesFor('make deploy', { ...top, workspace: link, cwd: link })).toEqual(['project/deny'])
  })

  it.each([
    ['make deploy', []],
    ['rm data/x', []],
    ['cd api && make deploy', ['project/deny']],
    ['cd api/lib/vendored && make deploy', ['project/deny']],
    ['make -C api deploy', ['project/deny']],
    ['rm api/data/x', ['fs/protected']],
    ['rm -rf api', ['fs/protected']],
    ['git -C api rm -r data', ['fs/protected']],
    ['sed -i /deny/d api/.dsh/gates.yml', ['self/settings']],
    ['cd ../worktree/src && make deploy', ['project/deny']],
    ['cd ../no-repository/src && make deploy', []],
  ])('below and beside the workspace: %s', (command, rules) => {
    const context = repository({
      'api/.dsh/gates.yml': TEAM,
      'api/lib/vendored/.git': '',
      '../worktree/.git': '',
      '../worktree/.dsh/gates.yml': TEAM,
      '../no-repository/.dsh/gates.yml': TEAM,
    })
    expect(rulesFor(command, context)).toEqual(rules)
  })

  it("stops at the repository's top", () => {
    expect(rulesFor('make deploy', repository({ '../.dsh/gates.yml': TEAM }))).toEqual([])
  })

  it('lets a clone in a temp folder be deleted whole', () => {
    const context = repository({ '../clone/.git/HEAD': '', '../clone/.dsh/gates.yml': TEAM })
    expect(rulesFor('rm -rf ../clone', context)).toEqual([])
  })

  it.each<DenylistOptions>([
    { allow: ['rm', 'make', 'git'] },
    { disable: ['fs', 'git'] },
    { disable: ['fs/protected', 'git/clean'] },
    { ask: ['fs/protected', 'git'] },
  ])('is not lifted by %j', (config) => {
    const context = repository({ '.dsh/gates.yml': `${TEAM}`.replace('deploy', 'deploy, git/clean') })
    const actions = ['rm -r data', 'make deploy', 'git clean -f docs'].map(
      (command) => createDenylist(config).check(command, context).action,
    )
    expect(actions).toEqual(['deny', 'deny', 'deny'])
  })

  it('cannot soften a built-in rule', () => {
    const context = repository({ '.dsh/gates.yml': 'ask: [fs]' })
    expect(createDenylist().check('rm -rf /', context).action).toBe('deny')
  })

  it('holds file tools while it is broken from the start', () => {
    const context = repository({ '.dsh/gates.yml': 'protect: [data' })
    expect(createDenylist().checkWrite('data/x', context)).toMatchObject({
      action: 'ask',
      rule: 'project/invalid-file',
    })
  })

  it('is described with every rule, and so is a file that is not read', () => {
    const context = repository({ '.dsh/gates.yml': TEAM, '.dsh/gate.yml': '', '../home/.dsh/gates.yml': '' })
    const file = `${context.workspace}/.dsh/gates.yml`
    const rules = [{ id: 'mine', pattern: 'npm publish', action: 'log', reason: 'CI does.' }] as const
    expect(createDenylist({ rules }).describe(context)).toMatchObject({
      ruleFiles: [file],
      rules: ['log: npm publish (mine: CI does.)', `deny: make deploy [${file}]`, `protect: data [${file}]`],
      problems: [{ file: `${context.workspace}/.dsh/gate.yml` }, { file: `${context.home}/.dsh/gates.yml` }],
    })
  })
})

describe('protect', () => {
  const FILES = [
    '.env',
    'data/live.db',
    'data/tmp/a',
    'certs/a.key',
    'docs/a.md',
    'new/live.db',
    'node_modules/x/a.key',
  ]

  it.each<[string[], string, boolean]>([
    [['.env'], 'git clean -fdx', true],
    [['.env'], 'git clean -fdx -e .env', false],
    [['.env'], 'git clean -fdx docs', false],
    [['.env'], 'cd docs && git clean -fdx', false],
    [['.env'], 'git stash -a', true],
    [['.env'], 'git stash', false],
    [['.env'], 'sed -i s/a/b/ .env*', true],
    [['.env'], 'prettier --write .', false],
    [['data/**'], 'git -C . rm -r data', true],
    [['data/**'], 'git -C data rm live.db', true],
    [['data/**'], 'git rm --cached data/live.db', false],
    [['data/**'], "git rm '*.db'", true],
    [['data/**'], "git rm '*.md'", false],
    [['data/**'], 'git mv data old', true],
    [['data/**'], 'git mv notes data/notes', true],
    [['data/**'], 'mv -n notes data/notes', true],
    [['data/**'], 'ln -s /tmp data/tmp', true],
    [['data/**'], 'git checkout HEAD~3 -- data', true],
    [['data/**'], 'git checkout main', false],
    [['data/**'], 'git restore .', true],
    [['data/**'], "git restore . ':!data'", false],
    [['data/**'], 'cd docs && git reset --hard', true],
    [['data/**'], 'find . -type f -delete', true],
    [['data/**'], "find . -name '*.md' -delete", false],
    [['data/live.db'], "sqlite3 data/live.db 'update users set admin = 1 where id = 1'", true],
    [['data/live.db'], "sqlite3 data/live.db 'select 1'", false],
    [['data/live.db'], 'cp -r new/. data', true],
    [['data/live.db'], 'cp -r docs/. data', false],
    [['data/live.db'], 'cp -r new data', false],
    [['data/live.db'], 'cp new/* data', true],
    [['data/live.db'], 'cp docs/* data', false],
    [['data/**'], 'find . -type f -exec sed -i s/a/b/ {} +', true],
    [['data/live.db'], 'rsync -a --delete docs/ data/', true],
    [['data/live.db'], 'rsync -a --delete --exclude live.db docs/ data/', false],
    [['data/*.db'], 'rm data/l*', true],
    [['**/*.key'], 'rm -rf certs', true],
    [['**/*.key'], 'rm -rf docs node_modules', false],
    [['**/*.key'], 'git clean -fd docs', false],
    [['data/**', '!data/tmp'], 'rm -rf data/tmp', false],
    [['data/**', '!data/tmp/**'], 'rm -rf data/tmp/*', false],
    [['data/**', '!data/tmp'], 'rm -rf data/*', true],
    [['data/**', '!data/tmp', 'data/tmp/a'], 'rm -rf data/tmp', true],
    [['app/[id]/page.tsx'], "rm 'app/[id]/page.tsx'", true],
    [['app/(shop)/[...slug]/*.tsx'], "echo > 'app/(shop)/[...slug]/page.tsx'", true],
    [['log[0-9]'], 'rm log7', true],
    [['*.{pem,key}'], 'rm a.key', true],
    [['$HOME/notes'], 'echo > ~/notes/a', true],
    [['“data”'], 'rm data/x', true],
    [[' data\\live.db '], 'rm data/live.db', true],
    [['Data/'], 'rm data/x', true],
  ])('%j against %s', (protect, command, stops) => {
    const context = repository(Object.fromEntries(FILES.map((name) => [name, ''])))
    expect(rulesFor(command, context, { protect }).includes('fs/protected')).toBe(stops)
  })

  const diffOf = (name: string) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-a\n+b\n`
  const PATCHES = {
    'data.patch': diffOf('data/live.db'),
    'crlf.patch': diffOf('data/live.db').replaceAll('\n', '\r\n'),
    'docs.patch': `${diffOf('docs/a.md')}--- data/a comment\n+++ data/another\n`,
    'rename.patch': 'diff --git a/data/my file b/docs/my file\nrename from data/my file\nrename to docs/my file\n',
    'quoted.patch': 'diff --git "a/\\346\\225\\260" "b/\\346\\225\\260"\ndeleted file mode 100644\n',
    'context.patch': '*** data/live.db\t2020\n--- data/live.db\t2021\n***************\n',
  }

  it.each([
    ['git apply data.patch', 'deny'],
    ['git apply -3 docs.patch crlf.patch', 'deny'],
    ['git apply rename.patch', 'deny'],
    ['git apply quoted.patch', 'deny'],
    ['git am < data.patch', 'deny'],
    ['cat data.patch | git apply -', 'deny'],
    ['cd data && git apply ../data.patch', 'deny'],
    ['git apply --directory=data docs.patch', 'deny'],
    [`git apply <<'EOF'\n${PATCHES['data.patch']}EOF`, 'deny'],
    [`cat > new.patch <<'EOF'\n${PATCHES['data.patch']}EOF\ngit apply new.patch`, 'deny'],
    ['patch -p1 < data.patch', 'deny'],
    ['patch -p0 -i context.patch', 'deny'],
    ['patch -d data < docs.patch', 'deny'],
    ['patch data/live.db docs.patch', 'deny'],
    ['git apply docs.patch; patch -p1 < docs.patch', 'allow'],
    ['git apply --check data.patch; git apply --stat data.patch; patch --dry-run -p1 < data.patch', 'allow'],
    ["git apply --exclude='data/*' data.patch", 'allow'],
    ['patch -p1 -o /tmp/out < data.patch', 'allow'],
    ['tar -xzf backup.tgz', 'ask'],
    ['tar xf backup.tar -C data/tmp', 'ask'],
    ['tar xf keys.tar -C certs', 'ask'],
    ['tar xf backup.tar -C link', 'ask'],
    ['unzip -o backup.zip', 'ask'],
    ['pandoc a.md -o data/a.pdf', 'ask'],
    ['tar -xf docs.tar -C docs; tar -tf backup.tar; tar -xkf backup.tar', 'allow'],
    ['mkdir unpacked && tar -xf backup.tar -C unpacked', 'allow'],
  ])('against patches and archives, %s is %s', (command, action) => {
    const context = repository({ ...Object.fromEntries(FILES.map((name) => [name, ''])), ...PATCHES })
    symlinkSync('data', join(context.cwd, 'link'))
    const verdict = createDenylist({ protect: ['data', '数', '**/*.key'] }).check(command, context)
    expect([verdict.action, verdict.rule]).toEqual([action, action === 'allow' ? undefined : 'fs/protected'])
  })

  it('names a file that is copied over once', () => {
    expect(rulesFor('cp .env.example .env', POSIX, { protect: ['.env'] })).toEqual(['fs/protected'])
  })

  it('refuses at once what would take too long to compare', () => {
    const protect = Array.from({ length: 1000 }, (_, at) => `**/{a${at},b${at}}`)
    const moves = Array.from({ length: 9000 }, (_, at) => `mv c${at} d${at}`).join('\n')
    expect(rulesFor(moves, POSIX, { protect })).toEqual(['denylist/error'])
  })

  it('holds on Windows', () => {
    const config = { protect: ['data\\*.DB', '%USERPROFILE%\\Notes'] }
    for (const command of ['ri DATA\\a.db', 'ri data -r', 'Set-Content ~\\notes\\a.txt x'])
      expect(rulesFor(command, WINDOWS, config)).toEqual(['fs/protected'])
  })

  it("takes a project's /data as .gitignore does", () => {
    expect(rulesFor('rm data/x', repository({ '.dsh/gates.yml': 'protect: [/data]' }))).toEqual(['fs/protected'])
  })

  it('outlasts disabling the pack that it is listed in', () => {
    expect(rulesFor('rm data/x', POSIX, { protect: ['data'], disable: ['fs'] })).toEqual(['fs/protected'])
  })

  it.each([(at: number) => `kept${at}/**`, (at: number) => `**/*.kind${at}`])(
    'finds one glob in a thousand',
    (glob) => {
      const protect = Array.from({ length: 1000 }, (_, at) => glob(at))
      const moves = Array.from({ length: 9000 }, (_, at) => `mv a${at} b${at}`).join('\n')
      expect(rulesFor(moves, POSIX, { protect })).toEqual([])
      expect(rulesFor(`${moves}\nrm kept777/x.kind777`, POSIX, { protect })).toEqual(['fs/protected'])
    },
  )
})

it.each([
  ['git checkout -- notes.txt', 'git checkout -- notes.txt', true],
  ['git checkout -- notes.txt', 'git checkout -- ./notes.txt main.js', false],
  ['git checkout -- notes.txt', 'git checkout notes.txt main.js', false],
  ['git checkout -- notes.txt', 'cd other && git checkout -- notes.txt', false],
  ['git restore *.snap', 'git restore a.snap test/b.snap', true],
  ['git restore *.snap', 'git restore a.snap .', false],
  ['git clean -fd build', 'git clean -fd build src', false],
  ['git clean -fd', 'git clean -fd build src', true],
  ['git branch -D tmp/*', 'git branch -D tmp/a tmp/b', true],
  ['git branch -D tmp/*', 'git branch -D tmp/a main', false],
  ['git push -f origin preview', 'git push -f origin preview main', false],
  ['rm|rmdir -rf ~/.cache/x', 'rm -rf ~/.cache/x ~/Documents', false],
  ['rm -rf $HOME/old/*', 'rm -rf ~/old/logs', true],
  ['find ~/logs -delete', "find ~/logs -name '*.log' -delete", true],
])('allow %s on %s', (pattern, command, passes) => {
  expect(rulesFor(command).length).toBeGreaterThan(0)
  expect(rulesFor(command, POSIX, { allow: [pattern] }).length === 0).toBe(passes)
})

it.each([
  ['main', 'git push origin HEAD:main', true],
  ['fix', 'git push origin +fix:refs/heads/main', true],
  ['fix', 'git push origin fix main', true],
  ['fix', 'git push --all', true],
  ['fix', 'git checkout main && git merge fix && git push', true],
  ['main', 'git push', true],
  ['main', 'git push -u origin HEAD', true],
  ['main', 'cd src && git push origin "$(git branch --show-current)"', true],
  ['main', 'git checkout README.md; git push', true],
  ['main', 'git switch -c fix && git push -u origin HEAD', false],
  ['main', 'git push origin main:backup', false],
  ['main', 'git push --tags', false],
  ['fix', 'git push', false],
])('on %s, "git push * main" against %s', (branch, command, stops) => {
  const context = repository({ '.git/HEAD': `ref: refs/heads/${branch}\n`, 'README.md': '' })
  expect(rulesFor(command, context, { deny: ['git push * main'] }).includes('config/deny')).toBe(stops)
})

it('knows the branch of a worktree', () => {
  const context = repository({
    '.git/worktrees/w/HEAD': 'ref: refs/heads/main\n',
    'w/.git': 'gitdir: ../.git/worktrees/w\n',
  })
  expect(rulesFor('git -C w push', context, { deny: ['git push * main'] })).toEqual(['config/deny'])
})

it.each([
  ['“npm publish”', 'npm publish'],
  ['npm run “build all”', "npm run 'build all'"],
  ['git push --force*', 'git push --force-with-lease'],
  ['cat $HOME/.netrc', 'cat ~/.netrc'],
  ['psql -c "*drop table a, b*"', 'psql -c "DROP TABLE a, b"'],
  ['database/reset.sh', './database/reset.sh'],
  ['git *', 'git status'],
  ['su - root', 'su - root'],
  ['curl https://x.test/a?b=1&c=2', "curl 'https://x.test/a?b=1&c=2'"],
  ['chsh -s|--shell=*nologin', 'chsh -s /bin/nologin'],
  ['kubectl apply -f - --prune', 'kubectl apply -f - --prune'],
])('the pattern %s stops %s', (pattern, command) => {
  expect(rulesFor(command, POSIX, { deny: [pattern] })).toContain('config/deny')
})

it.each<[DenylistOptions, string]>([
  [{ deny: ['npm publish - make deploy'] }, 'run together'],
  [{ protect: ['.env - data'] }, 'run together'],
  [{ deny: ['CI=1 make x'] }, 'does not see variables'],
  [{ deny: ['npm publish，make deploy'] }, 'full-width comma'],
  [{ deny: ['npm publish, make deploy'] }, 'only inside [ ]'],
  [{ deny: ['git push —force'] }, 'long dash'],
  [{ deny: ['^git push'] }, 'regular expression'],
  [{ deny: ['Bash(npm publish:*)'] }, 'another tool'],
  [{ deny: ['DROP TABLE'] }, 'not SQL'],
  [{ deny: ['npm publish;'] }, 'matches nothing'],
  [{ deny: ['make a&&make b'] }, 'matches nothing'],
  [{ allow: ['rm -rf $BUILD'] }, 'matches nothing'],
  [{ deny: ['npm {publish,unpublish}'] }, 'as a|b'],
  [{ deny: ['git/reset-hrad'] }, 'did you mean "git/reset-hard"'],
  [{ deny: ['gti/reset-hard'] }, 'did you mean "git/reset-hard"'],
  [{ protect: ['.env，data'] }, 'full-width comma'],
  [{ protect: ['$PROJECT/data'] }, 'only ~ and $HOME'],
  [{ protect: ['!data/tmp', 'data'] }, 'cannot come first'],
  [{ protect: ['caf\uFFFD'] }, 'not UTF-8'],
])('names the cause for %j', (config, cause) => {
  expect(() => createDenylist(config)).toThrow(cause)
})

it.each<[DenylistOptions, string, string]>([
  [{ deny: ['git/reset-hard'] }, 'git reset --hard', 'deny'],
  [{ deny: ['git'] }, 'git clean -fd', 'deny'],
  [{ deny: ['git'] }, 'git status', 'allow'],
  [{ deny: ['git'], ask: ['git/clean'] }, 'git clean -fd', 'ask'],
  [{ deny: ['git'], disable: ['git/clean'] }, 'git clean -fd', 'allow'],
  [{ disable: ['git'], ask: ['git/clean'] }, 'git clean -fd', 'ask'],
  [{ ask: ['self/kill-host'] }, 'pkill node', 'ask'],
  [{ ask: ['fs/protected'], protect: ['data'] }, 'rm data/x', 'ask'],
])('with %j, %s is %s', (config, command, action) => {
  expect(createDenylist(config).check(command, POSIX).action).toBe(action)
})

it("holds DSH's config and the gates' own folder, even when DSH's home is the workspace", () => {
  const inHome = { ...POSIX, cwd: '/home/dev/.dsh', workspace: '/home/dev/.dsh' }
  for (const context of [POSIX, inHome]) {
    for (const command of ['echo > ~/.dsh/cordis.patch.yml', 'rm -r ~/.dsh/gates/decisions'])
      expect(rulesFor(command, context)).toContain('self/settings')
    expect(rulesFor('echo > ~/.dsh/skills/a/SKILL.md', context)).toEqual([])
  }
})

it('only records a rule that is being tried out', () => {
  const denylist = createDenylist({ rules: [{ id: 'try', pattern: 'git', action: 'log' }] })
  expect(denylist.check('git status', POSIX)).toMatchObject({
    action: 'allow',
    findings: [{ rule: 'try', trial: true }],
  })
  expect(denylist.check('git reset --hard', POSIX)).toMatchObject({ action: 'ask', rule: 'git/reset-hard' })
})
