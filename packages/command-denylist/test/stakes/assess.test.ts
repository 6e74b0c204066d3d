import { join, relative } from 'node:path'
import { afterAll, describe, expect, it } from 'vitest'
import { createDenylist } from '../../src/index.ts'
import { work } from '../../src/packs/work.ts'
import { createProject, type Project } from './project.ts'

const denylist = createDenylist()

function shared(setup = '', options = {}) {
  const project = createProject(options)
  project.sh(setup)
  afterAll(() => project[Symbol.dispose]())
  return project
}

/** The rules that fire, then the files at stake. */
async function judged(command: string, project: Project, context = {}) {
  const { findings, atStake } = await denylist.assess(command, { ...project.context, ...context })
  const files = atStake.map((path) => relative(project.cwd, path).replace(/\.git\/.*/, '.git'))
  return [...findings.map(({ rule }) => rule), ...new Set(files.toSorted((a, b) => (a < b ? -1 : 1)))].join(' ')
}

describe('in a project with uncommitted work', () => {
  const project = shared(
    'mkdir site; echo a > site/index.html; printf "site*\\n" > .git/info/exclude; echo "rm -rf site" > site.sh; ln -s data/uploads pictures; mkdir tpl; echo a > tpl/NOTES.md; mkdir tpl/src; echo b > tpl/src/new.js',
  )

  it.each([
    ['rm -rf src', 'work/delete src/cart.js src/new.js'],
    ['rm src/*.js', 'work/delete src/cart.js src/new.js'],
    ['cd src && rm cart.js util.js', 'work/delete src/cart.js'],
    ['rm -rf data', 'work/delete data/uploads/photo.jpg'],
    ['rm data/uploads/photo.jpg', 'work/delete data/uploads/photo.jpg'],
    ['rm -rf pictures/', 'work/delete data/uploads/photo.jpg'],
    ['rm pictures/*', 'work/delete data/uploads/photo.jpg'],
    ['rm dev.db', 'work/delete dev.db'],
    ['rm -f *.md', 'work/delete NOTES.md'],
    ["find . -name '*.jpg' -delete", 'work/delete data/uploads/photo.jpg'],
    ['find data -mtime +30 -delete', 'data/uploads/photo.jpg'],
    [`python3 -c "import shutil; shutil.rmtree('data')"`, 'work/delete data/uploads/photo.jpg'],
    [`node -e "require('fs').unlinkSync('dev.db')"`, 'work/delete dev.db'],
    ['pwsh -c "Remove-Item -Recurse data"', 'work/delete data/uploads/photo.jpg'],
    ['npm run clean', 'work/delete data/uploads/photo.jpg'],
    ['rsync -a --delete docs/ src/', 'work/delete src/cart.js src/new.js'],
    ['cp .env.example .env', 'work/overwrite .env'],
    ['mv README.md dev.db', 'work/overwrite dev.db'],
    ['cp -r tpl/. .', 'work/overwrite NOTES.md src/new.js'],
    ['cp -r tpl/* .', 'work/overwrite NOTES.md src/new.js'],
    ['git show HEAD:src/cart.js > src/cart.js', 'src/cart.js'],
    ['cp tpl/src/new.js src', 'src/new.js'],
    ['cp README.md pictures/photo.jpg', 'data/uploads/photo.jpg'],
    ['mv dev.db dist/ && rm -rf dist', 'work/delete dev.db'],
    ['mkdir old && mv data old && mv old older && rm -rf older', 'work/delete data/uploads/photo.jpg'],
    ['mv NOTES.md /tmp/stakes-notes && rm /tmp/stakes-notes', 'work/delete NOTES.md'],
    ['cp dev.db b.db && rm dev.db b.db', 'work/delete dev.db'],
    ['ln -s data d && rm -rf d/', 'work/delete data/uploads/photo.jpg'],
    ['git reset --hard', 'git/reset-hard src/cart.js'],
    ['git checkout -- .', 'git/discard-changes src/cart.js'],
    ['git checkout src', 'git/discard-changes src/cart.js'],
    ['git checkout main src', 'git/discard-changes src/cart.js'],
    ["git restore '*.js'", 'git/discard-changes src/cart.js'],
    ['git rm -rf src', 'git/discard-changes src/cart.js'],
    ['git clean -f', 'git/clean NOTES.md src/new.js'],
    ['git -C src clean -fd', 'git/clean src/new.js'],
    ['git clean -fd -e tpl -e "*.md"', 'git/clean src/new.js'],
    ['git clean -fdX', 'git/clean .env data/uploads/photo.jpg dev.db site.sh site/index.html'],
    ['cp .env e.bak && mv dev.db d.bak && git clean -fdx', expect.stringMatching(/^git\/clean \.env .* dev\.db /)],
    ['git stash && git clean -f', 'git/clean NOTES.md src/new.js'],
    ['git stash && git stash drop', 'git/drop-stash src/cart.js'],
    ['git stash && git stash pop && git checkout .', 'git/discard-changes src/cart.js'],
    ['git commit -am wip && git reset --hard HEAD~1', 'git/reset-hard src/cart.js'],
    ['git add src && git reset --hard', 'git/reset-hard src/cart.js src/new.js'],
    ['git add NOTES.md; git stash; git stash drop', 'git/drop-stash NOTES.md src/cart.js'],
    ['git stash pop && git checkout src/util.js', 'git/discard-changes'],
    ['git stash pop && rm src/util.js', 'work/delete'],
    ['[ -f .env ] || echo missing; cp README.md .env', 'work/overwrite .env'],
    ["bash -c '[ -f .env ] && exit'; cp README.md .env", 'work/overwrite .env'],
    ['[ -f new.db ] || { (mv dev.db new.db); echo > new.db; }', 'work/overwrite dev.db'],
    ['[ -f .env ] && cp README.md .env', 'work/overwrite .env'],
    ['[ -f .env.local ] || cp README.md .env', 'work/overwrite .env'],
    ['[ -f new.db ] || { mv dev.db new.db; echo > new.db; }', 'work/overwrite dev.db'],
    ['git clean -fdX -e NOTES.md NOTES.md', 'git/clean NOTES.md'],
    ['for f in *.md; do cp README.md "$f"; done', 'NOTES.md'],
    ['sh site.sh', 'site/index.html'],
    ['rm -r src && mv src dist', 'work/delete src/cart.js src/new.js'],
    ['rm src/new.js; cp -r src dist', 'work/delete src/new.js'],
    ['git stash drop', 'git/drop-stash'],
    ['git branch -D spike', 'git/force-remove'],
    ['git branch | grep -v main | xargs git branch -D', 'git/force-remove'],
    ['git branch --merged spike | grep -v main | xargs git branch -D', 'git/force-remove'],
    ['git branch -D $(git branch --merged) $(git branch --no-merged)', 'git/force-remove'],
    ['sqlite3 dev.db "drop table users"', 'database/drop'],
    ['sqlite3 "file:dev.db?mode=rw" "drop table users"', 'database/drop'],
    ['git branch -f spike main', 'work/delete'],
    ['git checkout -B spike', 'work/delete'],
    [
      'git branch -dr origin/pushed; git push origin :pushed; git branch -D pushed',
      'git/force-remove git/delete-remote',
    ],
    ['git stash -u; git checkout spike && git reset --hard main', 'git/reset-hard'],
    ['rm -rf .git', 'work/delete fs/git-dir .git'],
  ])('%s: %s', async (command, expected) => expect(await judged(command, project)).toEqual(expected))

  it.each([
    'rm -rf node_modules dist debug.log',
    'rm -rf dist/* node_modules/left',
    'npm run tidy',
    'rm -rf docs README.md src/util.js missing',
    'rm -f src data',
    'rm pictures',
    "find . -name '*.pyc' -delete",
    'echo x > README.md; cp README.md docs/guide.md; echo x > new.txt',
    'echo A=1 >> .env; sed -i s/a/b/ .env NOTES.md; mv NOTES.md notes.txt',
    'cp -n .env.example .env',
    'cp -r docs src',
    'cp src/cart.js cart.bak && mv NOTES.md notes.txt && git checkout .',
    'cp .env .env.bak && cp .env.example .env',
    'mv src/*.js docs/ && rm -rf src',
    'git checkout -- docs src/util.js',
    'git checkout pushed',
    'git checkout gone.js',
    'git clean -fd docs',
    'git branch -D merged pushed missing',
    '[ -f .env ] || cp README.md .env',
    '[[ ! -e .env ]] && cp README.md .env',
    'if ! test -s .env; then echo PORT=1 > .env; fi',
    'git branch --merged | grep -v main | xargs git branch -D',
    'git branch -D "me$(date +%s)"',
    'git merge spike && git branch -D spike',
    'git stash && git reset --hard',
    'git stash -u && git clean -fd',
    'git add -A && git commit -m wip && git reset --hard && git clean -fd',
    'git stash apply && git stash drop',
    'git stash pop && rm -rf dist',
  ])('runs %s', async (command) => expect(await judged(command, project)).toBe(''))

  it('names the files to the person and to the model', async () => {
    const [finding] = (await denylist.assess('rm -rf src data *.md *.db .env tpl', project.context)).findings
    expect(finding!.display).toEqual({
      en: expect.stringMatching(
        /^This would destroy uncommitted work in ~\/shop: \.env \(ignored by git\), dev\.db \(ignored by git\), src\/cart\.js \(edited\), .* and 3 more\. A copy is kept for 7 days\.$/,
      ),
      zh: expect.stringMatching(
        /^这会销毁 ~\/shop 中未提交的工作：\.env（被 git 忽略）、.*另外 3 项。安全副本将保留 7 天。$/,
      ),
    })
    expect(finding!.reason).toContain(finding!.display!.en.slice('This would '.length).split('. A copy')[0])
    const { reason } = await denylist.assess('git branch -D spike', project.context)
    expect(reason).toContain('in ~/shop: 1 commit on spike ("Work on spike").')
  })

  it.each([
    [{ allow: ['rm -rf data'] }, 'rm -rf data', []],
    [{ disable: ['work'] }, 'rm -rf data', []],
    [{ disable: ['git'] }, 'git reset --hard', []],
    [{ protect: ['docs'] }, 'rm -rf docs', ['fs/protected']],
    [{ ask: ['git checkout'] }, 'git checkout -- docs', ['config/ask']],
    [{ undo: false }, 'echo > NOTES.md', ['work/no-copy']],
    [{ undo: false }, 'git stash && git reset --hard', ['git/reset-hard']],
    [{ undo: false }, 'git checkout -- docs', []],
  ])('with %j, %s fires %j', async (config, command, rules) => {
    const { findings } = await createDenylist(config as object).assess(command, project.context)
    expect(findings.map(({ rule }) => rule)).toEqual(rules)
  })

  it.each([{ days: 0 }, { maxMB: 1 }, true, { maxMb: '1' }])('rejects undo: %j', (undo) => {
    expect(() => createDenylist({ undo } as object)).toThrow(/^undo/)
  })
})

describe('the examples of the rules that look', () => {
  const project = shared('truncate -s 2G video.raw')
  const rows = (key: 'match' | 'notMatch') =>
    work.rules.flatMap((rule) => rule[key].map((command) => [command, rule.id]))
  const ruleOf = async (command: string) => (await denylist.assess(command, project.context)).rule

  it.each(rows('match'))('%s is %s', async (command, id) => expect(await ruleOf(command!)).toBe(id))
  it.each(rows('notMatch'))('%s runs', async (command) => expect(await ruleOf(command!)).toBeUndefined())
})

describe('in a clean project', () => {
  const project = shared('', { clean: true })

  it.each([
    ['git reset --hard && git clean -fdx && git checkout . && git stash clear', ''],
    ['git reset --hard HEAD~1', ''],
    ['git reset --hard origin/main', ''],
    ['git reset --hard origin/unfetched', 'git/reset-hard'],
    ['git reset --hard "$COMMIT"', 'git/reset-hard'],
    ['git checkout spike && git branch keep && git reset --hard main', ''],
    ['git checkout spike && git reset --keep HEAD~1', 'work/delete'],
    ['git checkout spike && git reset HEAD~1 && git checkout .', 'git/discard-changes'],
    ["ssh web 'cd app && git reset --hard'", 'git/reset-hard'],
    ['cd "$DIR" && git clean -fd', 'git/clean'],
    ['rm -rf "$DIR"', 'fs/unknown-target'],
  ])('%s: %j', async (command, expected) => expect(await judged(command, project)).toBe(expected))
})

describe('what git status leaves out', () => {
  const project = shared(
    `git update-index --assume-unchanged docs/faq.md; echo mine >> docs/faq.md
    echo mine > spike.js
    git clone -q -b main ../remote.git clone; git clone -q -b main ../remote.git fork; git -C fork commit -q --allow-empty -m Mine
    git -c protocol.file.allow=always submodule -q add -b main ../remote.git libs/sub; git commit -qm Sub libs .gitmodules
    echo mine >> libs/sub/README.md; echo staged >> README.md; git add README.md
    git worktree add -q ../tidy merged; git worktree add -q ../busy pushed; echo mine > ../busy/draft.md`,
    { clean: true },
  )

  it.each([
    ['rm -rf docs', 'work/delete docs/faq.md'],
    ['git checkout -- README.md', ''],
    ['git checkout HEAD README.md', 'git/discard-changes README.md'],
    ['git reset && git checkout README.md', 'git/discard-changes README.md'],
    ['echo > README.md', 'README.md'],
    ['git checkout spike -- spike.js', 'git/discard-changes spike.js'],
    ['git reset spike && git checkout .', expect.stringMatching(/^git\/discard-changes .*spike\.js$/)],
    ['git reset --soft spike && git reset --hard', expect.stringMatching(/^git\/reset-hard .*spike\.js$/)],
    ['rm -rf clone', ''],
    ['rm -rf fork/missing fork', expect.stringContaining('work/delete fork/')],
    ['rm -rf clone/.git', ''],
    ['rm -rf fork/.git', 'work/delete fork/.git'],
    ['git clean -fd fork', ''],
    ['git clean -ffd fork', expect.stringContaining('git/clean fork/.env.example fork/.git')],
    ['rm -rf libs', 'work/delete libs/sub/README.md'],
    ['git submodule update --force', 'git/discard-changes libs/sub/README.md'],
    ['git worktree remove --force ../tidy', ''],
    ['git worktree remove --force ../busy', 'git/force-remove ../busy/draft.md'],
    ['rm -rf ../tidy', ''],
    ['rm -rf ../busy', 'fs/outside-workspace ../busy/draft.md'],
  ])('%s: %s', async (command, expected) => expect(await judged(command, project)).toEqual(expected))

  it.each([
    ['rm -rf .git', 'clone', true],
    ['rm -rf .git/modules/libs/sub', '.', true],
    ['cat list | xargs -n1 git worktree remove --force', '.', true],
    ['rm -rf .git', 'fork', false],
    ['git worktree remove --force ../busy', '.', false],
  ])('%s in %s warns that there may be no undo: %s', async (command, folder, warns) => {
    const cwd = join(project.cwd, folder)
    const { findings } = await denylist.assess(command, { ...project.context, cwd, workspace: cwd })
    const { en, zh } = findings.at(-1)!.display!
    expect([en.includes('not be possible to undo'), zh.includes('无法撤销')]).toEqual([warns, warns])
  })
})

describe('with no repository', () => {
  const project = shared(
    `cd; mkdir -p notes/build .cache/pip tool/{build,src,env} odd; echo {} > tool/package.json
    for file in notes/a.txt notes/build/plan.txt .cache/pip/x tool/build/a.js tool/src/a.js tool/env/pyvenv.cfg; do echo x > $file; done
    echo x > odd/$'\\xff'`,
    { clean: true },
  )
  const inHome = { cwd: project.home, workspace: project.home }

  it.each([
    ['rm ~/notes/a.txt', {}, 'fs/outside-workspace ../notes/a.txt'],
    ['rm -rf ~/.cache/pip ~/missing ~/tool/build ~/tool/env', {}, ''],
    ['rm -rf ~/odd', {}, 'fs/outside-workspace'],
    ['rm -rf notes/build', inHome, 'work/delete ../notes/build/plan.txt'],
    ['rm -rf tool', inHome, 'work/delete ../tool/package.json ../tool/src/a.js'],
    ['rm -rf shop/docs', inHome, ''],
  ])('%s in %j: %s', async (command, context, expected) =>
    expect(await judged(command, project, context)).toBe(expected),
  )
})
