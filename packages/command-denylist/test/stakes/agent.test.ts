import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { listCopies } from '../../src/undo/index.ts'
import { createAgent, createProject } from './project.ts'

const NEXT_TURN = '(next turn)'
const GENERATE = 'mkdir gen2 && split -l 1 README.md gen2/part'

/** Every step but the last must run. A step that starts with `person:` is not the agent's. */
it.each([
  [['echo a > a.txt', 'rm a.txt'], 'copy'],
  [['mkdir t; echo a > t/a; echo b > t/b', 'rm -rf t'], 'copy'],
  [['git archive --prefix=t/ HEAD | tar -xm', 'rm -rf t'], 'copy'],
  [[GENERATE, 'git clean -fd gen2'], 'copy'],
  [['echo a > a.db', 'echo b > a.db'], 'copy'],
  [['echo a > a.txt', 'mv a.txt b.txt', 'sed -i s/a/b/ b.txt', 'rm b.txt'], 'copy'],
  [['sed -i s/^/x/ README.md', 'echo x >> README.md', 'git checkout README.md'], 'copy'],
  [['sed -i s/^/x/ docs/*.md', 'git restore docs'], 'copy'],
  [['git cherry-pick -n spike', 'git rm -f spike.js'], 'copy'],
  [
    ['git switch -c try; echo a > a.txt; git add a.txt; git commit -m Try', 'git switch main && git branch -D try'],
    'copy',
  ],
  [['echo x >> README.md', 'git commit -m Try README.md', 'git reset --keep HEAD~1'], 'copy'],
  [['echo x >> README.md', 'git stash push README.md', 'git stash drop'], 'copy'],
  [['echo x >> README.md', 'git stash; git stash pop', 'git checkout README.md'], 'copy'],
  [['git checkout HEAD~1 -- docs; git checkout spike -- spike.js', 'git rm -f spike.js'], 'copy'],
  [
    [
      'git merge --squash spike && git commit -m S && echo x >> spike.js && git commit -m T spike.js',
      NEXT_TURN,
      'git branch -D spike',
    ],
    'copy',
  ],
  [['cp NOTES.md docs/', 'rm NOTES.md'], 'copy'],
  [['cp -r src ../kept', NEXT_TURN, 'rm -rf ../kept'], 'copy'],
  [['cp -r data ../kept', 'rm -rf data && mv ../kept data'], 'copy'],
  [['git commit -qam Wip && git branch kept && git reset --hard HEAD~1'], 'copy'],
  [['person: git switch -q spike', 'git branch kept && git switch main && git branch -D spike'], 'copy'],
  [['sort -o s.out README.md &', 'person: echo done >> s.out', NEXT_TURN, 'rm s.out'], 'copy'],
  [['sed -i.bak s/^/x/ src/cart.js', 'rm src/cart.js.bak'], 'copy'],
  [['cp .env .env.bak; echo A=1 >> .env', 'mv .env.bak .env'], 'copy'],
  [['git worktree add ../w merged && cp .env ../w/', NEXT_TURN, 'git worktree remove --force ../w'], 'copy'],
  [['git stash apply', 'git stash drop'], 'copy'],
  [['person: git stash -q; git reset -q --soft HEAD~1', 'git reset --hard origin/main'], 'runs'],
  [['git cherry-pick -n spike', 'echo x >> spike.js', 'git rm -f spike.js'], 'copy'],
  [['git cherry-pick spike; git revert --no-edit HEAD', 'git reset --keep HEAD~2'], 'copy'],
  [['true > server.out 2>&1 &', 'person: echo listening >> server.out', NEXT_TURN, 'rm server.out'], 'copy'],
  [['git diff stash HEAD -R > ../p', 'git apply ../p', 'git checkout src/util.js'], 'copy'],
  [['echo a > t.db', NEXT_TURN, 'sqlite3 t.db "drop table a; delete from b"'], 'copy'],
  [['echo a > a.txt', NEXT_TURN, 'rm a.txt'], 'copy'],
  [['echo a > a.txt; git add a.txt; git commit -m A', NEXT_TURN, 'echo b >> a.txt', 'git checkout a.txt'], 'copy'],

  [['mkdir t; echo a > t/a', NEXT_TURN, 'rm -rf t'], 'work/delete'],
  [['echo a > a.txt', NEXT_TURN, 'git clean -f a.txt'], 'git/clean'],
  [['echo x >> README.md', NEXT_TURN, 'git checkout README.md'], 'git/discard-changes'],
  [['echo x >> src/cart.js', 'git checkout src/cart.js'], 'git/discard-changes'],
  [['sed -i s/^/x/ src/*.js', 'git checkout src'], 'git/discard-changes'],
  [['sed -i s/^/x/ NOTES.md', 'rm NOTES.md'], 'work/delete'],
  [['grep -l untracked *.md | xargs sed -i s/^/x/', 'rm NOTES.md'], 'work/delete'],
  [['sed s/^/x/ NOTES.md > t && mv t NOTES.md', 'rm NOTES.md'], 'work/delete'],
  [['git stash -u', 'git stash pop', 'rm NOTES.md'], 'work/delete'],
  [['git stash', 'git cherry-pick spike', 'git stash pop', 'git checkout .'], 'git/discard-changes'],
  [['git stash', 'echo x >> src/cart.js', 'git checkout .', 'git stash pop', 'git checkout .'], 'git/discard-changes'],
  [['git commit -am wip', 'sed -i s/^/x/ docs/*.md', 'git reset HEAD~1', 'git checkout src'], 'git/discard-changes'],
  [
    ['sed -i s/^/x/ src/*.js', 'person: echo mine >> README.md', 'echo x >> README.md', 'git checkout README.md'],
    'git/discard-changes',
  ],
  [['git rm -r --cached :/', 'git clean -fd docs'], 'git/clean'],
  [['git checkout NOTES.md; git branch -f spike'], 'work/delete'],
  [['git cherry-pick spike; echo x >> src/cart.js', 'git checkout src/cart.js'], 'git/discard-changes'],
  [['git merge --autostash spike', 'git checkout src/cart.js'], 'git/discard-changes'],
  [['true > todo.md; true > s.log 2>&1 &', NEXT_TURN, 'person: echo mine >> todo.md', 'rm todo.md'], 'work/delete'],
  [['true >> NOTES.md &', 'person: echo mine >> NOTES.md', 'rm NOTES.md'], 'work/delete'],
  [['echo a > t.db', 'person: echo mine >> t.db', 'sqlite3 t.db "drop table a"'], 'database/drop'],
  [['echo a > t.db', 'mv dev.db t.db && sqlite3 t.db "drop table a"'], 'database/drop'],
  [
    ['git config merge.autoStash true', 'git merge spike', NEXT_TURN, 'git checkout src/cart.js'],
    'git/discard-changes',
  ],
  [['echo a > t.db', `sqlite3 t.db '.open dev.db' 'drop table a'`], 'database/drop'],
  [['sqlite3 file:dev.db "drop table a"'], 'database/drop'],
  [['sqlite3 -nullvalue none dev.db "drop table a"'], 'database/drop'],
  [['ln -s dev.db t.db; sqlite3 t.db "drop table a"'], 'database/drop'],
  [['person: mkdir .venv; echo mine > .venv/a.db', 'sqlite3 .venv/a.db "drop table a"'], 'database/drop'],
  [['git worktree add ../w main; cd ../w; git reset --hard'], 'git/reset-hard'],
  [['git commit -qam Wip && git checkout main && git reset --hard origin/main'], 'git/reset-hard'],
  [['git commit -qam Wip && git branch -m trunk && git reset --hard HEAD~1'], 'git/reset-hard'],
  [['person: git switch -q spike', 'git checkout --orphan fresh && git branch -D spike'], 'git/force-remove'],
  [['cp -r data kept', 'mv kept old && rm -rf data old'], 'work/delete'],
  [['sort .env > next; echo B=2 > next; mv next .env'], 'work/overwrite'],
  [['mv .env .env.kept; echo A=1 > .env; mv .env.kept .env', 'rm .env'], 'work/delete'],
  [['echo a > t.db', `sqlite3 t.db "attach 'dev.db' as d; drop table d.a"`], 'database/drop'],
  [['git stash', 'git stash drop'], 'git/drop-stash'],
  [['person: git commit -qam Done', 'git stash && git stash drop'], 'git/drop-stash'],
  [['git stash push README.md; git stash drop'], 'git/drop-stash'],
  [['cp -r src ../kept', 'rm -rf src ../kept'], 'work/delete'],
  [['cp -r src ../kept', 'person: echo later >> src/new.js', 'rm -rf src'], 'work/delete'],
  [['cp -r src ../kept', NEXT_TURN, 'git checkout src; rm -rf ../kept'], 'git/discard-changes'],
  [['git worktree add ../w merged && cd ../w && git stash drop'], 'git/drop-stash'],
  [['git clone ../remote.git src; cd src; git reset --hard'], 'git/reset-hard'],
  [[`sqlite3 other.db '.backup dev.db'`], 'work/overwrite'],
  [[`sqlite3 dev.db '.restore old.db'`], 'work/overwrite'],
  [['git commit -am wip', 'git reset --hard HEAD~1'], 'git/reset-hard'],
  [['cp NOTES.md docs/', 'rm NOTES.md docs/NOTES.md'], 'work/delete'],
  [['person: mkdir tmp; echo tmp >> .git/info/exclude; echo a > tmp/dump.sql', 'rm -rf tmp'], 'work/delete'],
  [['mv NOTES.md dist/', 'rm -rf dist'], 'work/delete'],
  [['mv NOTES.md dist/', 'git clean -fdX dist'], 'git/clean'],
  [['mv dev.db node_modules/', 'git clean -fdx node_modules'], 'git/clean'],
  [['person: ln -s ../data dist/d', 'rm -rf dist/*/'], 'work/delete'],
  [['mv *.db data node_modules/', NEXT_TURN, 'rm -rf node_modules'], 'work/delete'],
  [['mkdir t', 'person: echo mine > t/a', 'rm -rf t'], 'work/delete'],
  [['echo a > a.txt', 'person: echo mine >> a.txt', 'rm a.txt'], 'work/delete'],
  [['echo a > a.txt', 'person: echo mine >> a.txt', 'echo b >> a.txt', 'rm a.txt'], 'work/delete'],
  [['echo x >> README.md', 'person: echo mine >> README.md', 'git checkout README.md'], 'git/discard-changes'],

  [['mv dist dist.old', 'rm -rf dist.old'], 'copy'],
  [['mv NOTES.md dist/', 'git clean -fd dist'], 'runs'],
  [['rm -rf N*/'], 'runs'],
  [['sqlite3 new.db "drop table if exists a"'], 'runs'],
  [['cp dev.db try.db && sqlite3 try.db "delete from a"'], 'runs'],
  [['person: chmod +x README.md', 'git checkout README.md'], 'runs'],
  [['mv README.md old.md', 'rm old.md'], 'runs'],
  [['echo a > run.log', 'echo b > run.log', 'rm run.log'], 'runs'],
  [['git clone -b main ../remote.git copy', NEXT_TURN, 'rm -rf copy'], 'runs'],
])('%j: %s', async (steps, expected) => {
  using project = createProject()
  const agent = createAgent(project)
  for (const step of steps.slice(0, -1)) {
    if (step === NEXT_TURN) agent.nextTurn()
    else if (step.startsWith('person:')) await agent.person(step.slice('person:'.length))
    else expect(await agent.bash(step)).toMatchObject({ rules: [], ran: true })
  }
  const { rules, copy } = await agent.bash(steps.at(-1)!)
  expect(rules.join() || (copy ? 'copy' : 'runs')).toBe(expected)
})

it('waits for nothing in an ordinary call', async () => {
  using project = createProject()
  const agent = createAgent(project)
  const commands = [
    'ls > list.txt',
    'git status',
    'git checkout -b next',
    'tar -cf - docs | tar -xf - -C missing; sort -o new.txt README.md',
    'cp README.md docs',
    'sed -i s/a/b/ README.md',
  ]
  for (const command of commands) expect(await agent.bash(command)).toMatchObject({ waited: false, processes: 0 })
  expect(await agent.write('new/file.js', 'a')).toMatchObject({ waited: false, ran: true })
  expect(await listCopies(project.dshHome)).toEqual([])
})

it.each([
  ['git switch main; git merge origin/main', 0],
  ['git cherry-pick spike 2>&1 | tail -3; git revert --no-edit HEAD', 0],
  ['sed -i s/a/b/ src/*.js', 0],
  ["git apply <<'END'\n--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-committed README.md\n+new\nEND", 0],
  ['git switch spike', 1],
  ['git merge spike', 1],
  ['rm -rf src', 1],
  ['git add src; git reset --hard; git clean -fd', 1],
])('%j starts git %i times', async (command, processes) => {
  using project = createProject()
  expect(await createAgent(project).bash(command, 'yes')).toMatchObject({ processes })
})

it('words a refusal the same in the next turn and after a save, so that a yes or a pass for it holds', async () => {
  using project = createProject()
  const agent = createAgent(project)
  await agent.write('src/mine.js', 'a')
  const { findings } = await agent.bash('rm -rf src')
  agent.nextTurn()
  await agent.person('echo saved >> src/new.js')
  expect((await agent.bash('rm -rf src')).findings).toEqual(findings)
})

it.each([
  ['git branch -D spike', 'git log --format=%s spike', 'Work on spike'],
  ['git branch -f spike "$(echo bWFpbg== | base64 -d | rev | rev)"', 'git log --format=%s --branches', 'Work on spike'],
  ['git branch | grep -v main | xargs git branch -D', 'git log --format=%s spike', 'Work on spike'],
  ['git stash pop && git stash && git stash drop', 'git stash show -p', '+stashed src/util.js'],
  ['git stash pop && mv src/util.js dist && rm -rf dist', 'git stash show -p', '+stashed src/util.js'],
  ['git stash && git stash pop stash@{1}; git reset --hard', 'git stash show -p', '+stashed src/util.js'],
  ['git commit -am wip; git stash && git stash drop', 'git stash show -p', '+stashed src/util.js'],
  ['git stash branch next; git checkout src/util.js', 'git stash show -p', '+stashed src/util.js'],
  ['git stash clear', 'git stash show -p', '+stashed src/util.js'],
  ['git switch -qf spike && git reset --hard main', 'git log --format=%s --branches', 'Work on spike'],
])('after %s, the command that undo gives brings it back', async (command, check, text) => {
  using project = createProject()
  const agent = createAgent(project)
  await agent.bash(command, 'yes')
  expect(project.sh(`${check} || true`)).not.toContain(text)
  project.sh(`cd /; ${(await agent.undo('last')).at(-1)}`)
  expect(project.sh(check)).toContain(text)
})

it.each([
  ['git rm -qf .gitignore && git clean -fd', 'dev.db'],
  ['git rm -r --cached src && git clean -f src', 'src/cart.js'],
  ['git switch -c try && git commit -am wip && git switch main && git branch -D try', 'src/cart.js'],
  ['for f in *.md; do mv "$f" "$f.bak"; done; rm *.bak', 'NOTES.md'],
  ['mv .env env.txt && git clean -fd', '.env'],
  ['git update-index --add NOTES.md; git reset --hard', 'NOTES.md'],
  ['git add NOTES.md; git diff HEAD | git apply -R', 'NOTES.md'],
  ['mv NOTES.md README.md && git checkout .', 'NOTES.md'],
  ['mv NOTES.md README.md && git diff | git apply -R', 'NOTES.md'],
  ['mv .gitignore old && git clean -fd', 'dev.db'],
  ['echo "*.md" >> .git/info/exclude && git clean -fX', 'NOTES.md'],
  ['git mv src/cart.js dist/ && rm -rf dist', 'src/cart.js'],
  ['ln -s "$PWD/data" dist/d && rm -rf dist/*/', 'data/uploads/photo.jpg'],
  ['git show spike:spike.js | split - src/z; for f in src/[nz]*; do mv "$f" a.txt; done', 'src/new.js'],
])('undoes %s, whose earlier steps change what the last one takes', async (command, path) => {
  using project = createProject()
  const agent = createAgent(project)
  const content = () => project.sh(`cat ${path} || true`)
  const before = content()
  await agent.bash(command, 'yes')
  expect(content()).not.toBe(before)
  await agent.undo('last')
  expect(content()).toBe(before)
})

it.each([
  ['mkdir .cache; echo mine > .cache/labels.json', 'rm -rf .cache', '.cache/labels.json'],
  ['mkdir .cache; echo mine > .cache/a.db; echo .cache >> .gitignore', 'git clean -fdX .cache', '.cache/a.db'],
  ['echo 1 > yarn.lock; git add .; git commit -qm Lock; echo 2 > yarn.lock', 'git checkout .', 'yarn.lock'],
  ['', 'git ls-files -o --exclude-standard -z | xargs -0 rm -f', 'src/new.js'],
  ['', 'for f in $(git diff --name-only); do git show HEAD:$f > $f; done', 'src/cart.js'],
  ['', 'git diff | git apply -R', 'src/cart.js'],
  ['', "sed -n -i '5,10p' NOTES.md", 'NOTES.md'],
  ['', 'mv .env /tmp/stakes-env-{pid}', '.env'],
  ['mkdir src/build; echo build >> .gitignore; echo mine > src/build/x.js', 'rm -rf src/build', 'src/build/x.js'],
  ['mkdir dist/data; echo mine > dist/data/app.db', 'rm -rf dist', 'dist/data/app.db'],
  ['mkdir out; echo out >> .gitignore; echo mine > out/a.md; truncate -s 200M out/b.bin', 'rm -rf out', 'out/a.md'],
  [
    'echo other > spike.js; git add spike.js; git commit -qm Other; git merge spike || echo solved > spike.js; git add spike.js',
    'git merge --abort',
    'spike.js',
  ],
])('after %j, runs %s with no prompt, and undoes it', async (setup, command, path) => {
  using project = createProject()
  project.sh(setup)
  const agent = createAgent(project)
  const content = () => project.sh(`cat ${path} || true`)
  const before = content()
  expect(await agent.bash(command.replace('{pid}', `${process.pid}`))).toMatchObject({ rules: [], ran: true })
  rmSync(`/tmp/stakes-env-${process.pid}`, { force: true })
  expect(content()).not.toBe(before)
  await agent.undo('last')
  expect(content()).toBe(before)
})

it('copies a database file before SQL removes rows from it', async () => {
  using project = createProject()
  const { note } = await createAgent(project).bash('sqlite3 dev.db "delete from users where id > 0"')
  expect(note).toContain('A safety copy of dev.db')
})

it('gives the command for the committed files of a deleted folder, and for a branch whose name is taken', async () => {
  using project = createProject()
  const agent = createAgent(project)
  const before = project.sh('git status --short; git rev-parse spike')
  await agent.bash('rm -rf src; git branch -D spike; git branch spike', 'yes')
  for (const line of await agent.undo('last')) if (line.startsWith('  ')) project.sh(line)
  expect(project.sh("git status --short; git rev-parse --branches='restored-*'")).toBe(before)
})

it('leaves out a tracked file whose folder is now a link, and still copies the rest', async () => {
  using project = createProject()
  project.sh('mv docs ../docs; ln -s ../docs docs; echo mine >> docs/faq.md')
  const { findings, note } = await createAgent(project).bash('git reset --hard', 'yes')
  expect([findings.length, note]).toEqual([1, expect.stringContaining('A safety copy of src/cart.js was made')])
  expect(project.sh('cat ../docs/faq.md')).toContain('mine')
})

it('restores an empty folder among committed files', async () => {
  using project = createProject()
  project.sh('mkdir -p src/empty/deep; chmod 750 src/empty')
  const agent = createAgent(project)
  await agent.bash('rm -rf src', 'yes')
  await agent.undo('last')
  expect(project.sh('find src/empty; ls -ld src/empty')).toMatch(/^src\/empty\nsrc\/empty\/deep\ndrwxr-x---/)
})

it.each([
  ["git worktree remove --force '../my tree'", 'merged', 'merged'],
  ["rm -rf '../my tree'", 'merged', 'merged'],
  ["git worktree remove --force '../my tree' && git branch -D merged", 'merged', ''],
  ["git worktree remove --force '../my tree'", '--detach', ''],
])('after %s of %s, undo gives the command that makes it a worktree again', async (command, start, branch) => {
  using project = createProject()
  project.sh(`git worktree add -q '../my tree' ${start}; cd '../my tree'; echo mine | tee .env new.js >> README.md`)
  const state = () => project.sh(`cd '../my tree'; git rev-parse HEAD; git status -s --ignored; git diff; ls ..`)
  const before = state()
  const agent = createAgent(project)
  await agent.bash(command, 'yes')
  project.sh((await agent.undo('last')).at(-1)!)
  expect([state(), project.sh(`git -C '../my tree' branch --show-current`).trim()]).toEqual([before, branch])
})

it('goes further back with each `undo last`, and past a delete that took nothing', async () => {
  using project = createProject()
  project.sh('truncate -s 400K data/video.raw')
  const agent = createAgent(project, { undo: { maxMb: 1 } })
  for (const command of ['rm NOTES.md', 'rm .env']) await agent.bash(command, 'yes')
  for (let times = 0; times < 4; times++)
    expect(await agent.bash('find data -mtime +300 -delete')).toMatchObject({ ran: true, note: undefined })
  expect([await agent.undo('last'), await agent.undo('last')]).toEqual([['Restored .env.'], ['Restored NOTES.md.']])
})

it('copies what fits, and names what does not', async () => {
  using project = createProject()
  project.sh('truncate -s 2G data/video.raw')
  const agent = createAgent(project)
  const { findings, note } = await agent.bash('rm -rf data', 'yes')
  expect(findings[0]!.display!.en).toMatch(
    /This cannot be undone for data\/video.raw, because .*\. The rest is copied\.$/,
  )
  expect(note).toContain('There is no copy of data/video.raw')
  expect(await agent.undo('last')).toEqual(['Restored data/uploads/photo.jpg.'])
})

it('keeps the way back to a version that was only staged', async () => {
  using project = createProject({ clean: true })
  project.sh('mkdir new; echo staged > new/a.md; git add new; rm new/a.md')
  const agent = createAgent(project)
  expect((await agent.bash('git reset --hard', 'yes')).findings[0]!.reason).toContain('staged version of new/a.md')
  project.sh((await agent.undo('last')).at(-1)!)
  expect(project.sh('cat new-a.md.staged')).toBe('staged\n')
})

it('restores a whole repository whose commits no remote has', async () => {
  using project = createProject()
  project.sh('git init -q lib; cd lib; echo a > a; git add a; git commit -qm Only; echo b > b')
  const agent = createAgent(project)
  const { findings } = await agent.bash('rm -rf lib', 'yes')
  expect(findings[0]!.display!.en).toContain('lib/.git (history that no remote has) and lib/b (untracked).')
  await agent.undo('last')
  expect(project.sh('cd lib; git fsck; git log --format=%s; git status --short')).toBe('Only\n?? b\n')
})

it('after a delete of unknown files, restores only what is missing', async () => {
  using project = createProject()
  const agent = createAgent(project)
  expect(await agent.bash('git ls-files -o --exclude-standard | head -1 | xargs rm')).toMatchObject({ ran: true })
  await agent.person('echo later > src/new.js')
  expect(await agent.undo('last')).toEqual(['Restored NOTES.md.'])
})

it("copies a person's old files in the temp folder without asking", async () => {
  using project = createProject()
  const folder = mkdtempSync(join(tmpdir(), 'stakes-'))
  writeFileSync(join(folder, 'a.txt'), 'mine')
  const agent = createAgent(project)
  expect(await agent.bash(`rm -rf ${folder}`)).toMatchObject({ rules: [], ran: true })
  await agent.undo('last')
  expect(existsSync(join(folder, 'a.txt'))).toBe(true)
  rmSync(folder, { recursive: true })
})

it('copies without asking when git gives no answer, but asks about a database', async () => {
  using project = createProject()
  project.sh('echo broken > .git/index')
  const agent = createAgent(project)
  expect((await agent.bash('rm dev.db; git checkout -- .')).rules).toEqual(['work/delete', 'git/discard-changes'])
  expect(await agent.bash('rm -rf src')).toMatchObject({ ran: true })
  await agent.undo('last')
  expect(readFileSync(join(project.cwd, 'src/cart.js'), 'utf8')).toContain('edited')
})

it('asks when the store cannot be written, unless the config allows the command', async () => {
  using project = createProject()
  project.sh('echo > ~/.dsh')
  const agent = createAgent(project, { allow: ['rm dev.db'] })
  const { findings, ran } = await agent.write('NOTES.md', 'new')
  expect([ran, findings[0]!.rule, findings[0]!.display!.en]).toEqual([
    false,
    'work/no-copy',
    expect.stringContaining('cannot be undone'),
  ])
  expect(await agent.bash('rm dev.db')).toMatchObject({ ran: true, note: expect.stringContaining('No safety copy') })
})
