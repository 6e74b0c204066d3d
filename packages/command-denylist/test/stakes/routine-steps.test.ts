// Everyday commands that destroy something on the way. Each is run for real, and then undone.
import { mkdtempSync, rmSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { listCopies } from '../../src/undo/index.ts'
import { createAgent, createProject } from './project.ts'

const resolved = (start: string) =>
  `git stash -q; echo other > spike.js; git add spike.js; git commit -qm Other; ${start} || echo solved > spike.js`
const script = (file: string, ...lines: string[]) => `cat > ${file} <<'END'\n${lines.join('\n')}\nEND`
const tracking = (file: string) =>
  `git worktree add -q ../side -b side; cd ../side; mkdir -p data/uploads; echo theirs > ${file}; git add -f ${file}
  git commit -qm Side; cd -; git worktree remove ../side`
const CLEAR = script(
  'clear.py',
  'import argparse, shutil',
  'def options():',
  '  p = argparse.ArgumentParser()',
  "  p.add_argument('--out-dir', default='data')",
  "  p.add_argument('--fresh', action='store_true')",
  '  return p.parse_args()',
  'def main(args):',
  '  if args.fresh: shutil.rmtree(args.out_dir)',
  'main(options())',
)
const PYTHON_TEST = `mkdir tests; ${script(
  'tests/test_upload.py',
  'import os, shutil, unittest',
  'class Upload(unittest.TestCase):',
  "  def tearDown(self): shutil.rmtree('data/uploads')",
  '  def test_nothing(self): pass',
  "  def unused(self): os.system('git push --force; dropdb shop')",
)}`
const NODE_TEST = script('a.test.cjs', "require('node:test').after(() => require('fs').rmSync('dev.db'))")
const PHOTO = 'data/uploads/photo.jpg'

it.each([
  ['git -C src merge --abort', 'spike.js', '', `${resolved('git merge spike')}; git add spike.js`],
  ['git cherry-pick --abort', 'spike.js', '', `${resolved('git cherry-pick spike')}; git add spike.js`],
  ['git rebase --abort', 'README.md', '', `${resolved('git rebase spike')}; echo mine > README.md`],
  ['git -c core.editor=true rebase --skip', 'spike.js', '', resolved('git rebase spike')],
  ['git checkout spike.js --theirs', 'spike.js', '', resolved('git merge spike')],
  ['git checkout -m spike.js', 'spike.js', '', resolved('git merge spike')],
  ['git restore --ours .', 'spike.js', '', resolved('git merge spike')],
  ['git diff > p; patch -R -p1 < p; rm p', 'src/cart.js', '', ''],
  ['rm -rf build', 'build/sign.sh', '', 'echo build >> .git/info/exclude; mkdir build; echo mine > build/sign.sh'],
  ["find src -name '*.js' | xargs sed -i 1d", 'src/cart.js', '', ''],
  ["grep -rl edited src | xargs sed -i 's/.*edited.*//'", 'src/cart.js', '', ''],
  ["git ls-files -m | xargs perl -pi -e 's/.*//'", 'src/cart.js', '', ''],
  ['for f in $(cat list); do sed -i 1d "$f"; done', 'src/new.js', '', 'echo src/new.js > list'],
  ['rm train.log', 'train.log', '', 'echo loss > train.log'],
  ['sed -i s/ignored/x/ .env', '.env', '', ''],
  ['sort -o .env .env', '.env', '', 'echo A=1 >> .env'],
  ['cat .env > /dev/null; cp /dev/null .env', '.env', 'work/overwrite', ''],
  ['grep -v ignored .env > next; mv next .env', '.env', '', ''],
  ['{ cat .env; echo B=2; } | sort > next && mv next .env', '.env', '', ''],
  ['echo "B=2 $(cat .env)" > .env', '.env', '', ''],
  ['sort README.md > next && mv next .env', '.env', 'work/overwrite', ''],
  [`python3 -c "s = open('NOTES.md').read(); open('NOTES.md', 'w').write(s[:4])"`, 'NOTES.md', '', ''],
  [`python3 -c "import fileinput; [0 for l in fileinput.input('NOTES.md', inplace=True)]"`, 'NOTES.md', '', ''],
  [`node -e "if (fs.existsSync('.env')) fs.writeFileSync('.env', 'B=2')"`, '.env', 'work/overwrite', ''],
  [`node -e "if (!fs.existsSync('.env')) {} else fs.copyFileSync('README.md', '.env')"`, '.env', 'work/overwrite', ''],
  [`node -e "if (!fs.existsSync('.env') || 1) fs.writeFileSync('.env', 'B=2')"`, '.env', 'work/overwrite', ''],
  ['find src -name \'n*.js\' | while read f; do echo > "$f"; done', 'src/new.js', '', ''],
  ['find src -name \'*.js\' | while read f; do echo > "$f"; done', 'src/new.js', 'work/overwrite', ''],
  ['for f in $(git diff --name-only); do cp README.md $f; done', 'src/cart.js', '', ''],
  ['git diff --name-only | while read f; do cp ../w/$f $f; done', 'src/cart.js', '', 'git worktree add -q ../w merged'],
  ['echo new > "$(ls *.md | head -1)"', 'NOTES.md', '', ''],
  ['gzip NOTES.md && rm NOTES.md.gz', 'NOTES.md', '', ''],
  ['tar cf ../old.tar --remove-files data && rm ../old.tar', PHOTO, '', ''],
  ['yes | git checkout -p', 'src/cart.js', '', ''],
  ['echo 1 | git clean -i', 'NOTES.md', '', ''],
  ['git sparse-checkout set --cone src', 'docs/local.db', '', 'echo mine > docs/local.db'],
  ['git mv README.md lib; git clean -fd lib', 'lib/a.js', '', 'git init -q lib; echo mine > lib/a.js'],
  ['git mv -f README.md NOTES.md', 'NOTES.md', '', ''],
  ['git mv -f README.md .env', '.env', 'work/overwrite', ''],
  ['git checkout side', PHOTO, '', tracking(PHOTO)],
  ['git switch side', '.env', 'work/overwrite', tracking('.env')],
  ['git merge side', '.env', '', tracking('.env')],
  ['git archive HEAD | tar -x', 'src/cart.js', '', ''],
  ['tar xzf ../old.tgz -C data', PHOTO, '', `tar czf ../old.tgz -C data .; echo newer > ${PHOTO}`],
  ['sort -o NOTES.md README.md', 'NOTES.md', '', ''],
  ['sort README.md --output=.env', '.env', 'work/overwrite', ''],
  ['git -C src diff --output=new.js', 'src/new.js', '', ''],
  ['../cc main.c -o src/new.js', 'src/new.js', '', `echo 'cp README.md $(eval echo \\$$#)' > ../cc; chmod +x ../cc`],
  [
    "find a -name '*.txt' -exec mv {} docs/ \\;",
    'a/b/n.txt',
    '',
    'mkdir -p a/b a/c; echo 1 > a/b/n.txt; echo 2 > a/c/n.txt',
  ],
  ['git undo src/cart.js', 'src/cart.js', 'git/discard-changes', "git config alias.undo 'checkout --'"],
  ['cd docs && git wipe', 'NOTES.md', 'git/clean', `git config --global alias.wipe '!f() { git clean -f "$@"; }; f'`],
  [
    'python3 -m tools.reset',
    PHOTO,
    'work/delete',
    `mkdir tools; ${script('tools/reset.py', 'import shutil', "shutil.rmtree('data')")}`,
  ],
  ['python3 clear.py --fresh', PHOTO, 'work/delete', CLEAR],
  ['python3 -m unittest -v tests.test_upload.Upload.test_nothing', PHOTO, '', PYTHON_TEST],
  ['python3 -m unittest tests/test_upload.py', PHOTO, '', PYTHON_TEST],
  ['node --test a.test.cjs', 'dev.db', '', NODE_TEST],
  [`${NODE_TEST}\nnode --test a.test.cjs`, 'dev.db', '', ''],
  ['python3 to.py a NOTES.md', 'NOTES.md', '', script('to.py', 'import sys', 'a, b = sys.argv[1:3]', "open(b, 'w')")],
  [
    'python3 walk.py',
    'src/new.js',
    '',
    script(
      'walk.py',
      'import os',
      "for r, d, fs in os.walk('src'):",
      '  for f in fs:',
      "    if 'new' in f: os.remove(os.path.join(r, f))",
    ),
  ],
])('%s changes %s, asks %j, and is undone', async (command, path, rules, setup) => {
  using project = createProject()
  project.sh(setup)
  const agent = createAgent(project)
  const content = () => project.sh(`cat ${path} || true`)
  const before = content()
  expect((await agent.bash(command, 'yes')).rules.join()).toBe(rules)
  expect(content()).not.toBe(before)
  await agent.undo('last')
  expect(content()).toBe(before)
})

it.each([
  ['git rebase --onto HEAD~1 HEAD', '', 'git switch -q spike'],
  ['GIT_SEQUENCE_EDITOR="sed -i s/^pick/drop/" git rebase -i HEAD~1', '', 'git switch -q spike'],
  ['git checkout main', '', 'git switch -qd spike; git branch -D spike'],
  ['git fetch origin +main:spike', 'work/delete', ''],
  ['git worktree add -B spike ../w main', 'work/delete', ''],
])('%s drops a commit, asks %j, and undo gives the way back', async (command, rules, setup) => {
  using project = createProject({ clean: true })
  project.sh(setup)
  const agent = createAgent(project)
  const subjects = () => project.sh('git log --all --format=%s')
  expect((await agent.bash(command, 'yes')).rules.join()).toBe(rules)
  expect(subjects()).not.toContain('Work on spike')
  project.sh((await agent.undo('last')).at(-1)!)
  expect(subjects()).toContain('Work on spike')
})

it.each([
  ['git checkout pushed && git switch - && git merge pushed', ''],
  ['git checkout side', `${tracking('.env')}; echo theirs > .env`],
  ['git fetch origin +main:merged', ''],
  ['sort -o README.md README.md', ''],
  ["python3 -c \"s = open('README.md').read(); open('README.md', 'w').write(s[:4])\"", ''],
  ["node -e \"fs.writeFileSync('.env', 'B=2', { flag: 'a' })\"", ''],
  ['git checkout -p < /dev/null', ''],
  ['gzip -k NOTES.md', ''],
  [`node -e "if (!fs.existsSync('.env')) fs.copyFileSync('.env.example', '.env')"`, ''],
  [`node -e "fs.copyFileSync('.env.example', '.env', fs.constants.COPYFILE_EXCL)"`, ''],
  [`python3 -c "from pathlib import Path\np = Path('.env')\nif not p.exists(): p.write_text('A=1')"`, ''],
  [`python3 -c "import os\nif not os.path.isfile('.env'): open('.env', 'w')"`, ''],
  ['python3 clear.py', CLEAR],
  ['python3 clear.py --fresh --out-dir=dist', CLEAR],
  ['git a', 'git config alias.a b; git config alias.b a'],
])('%s needs no prompt and no copy', async (command, setup) => {
  using project = createProject()
  project.sh(setup)
  expect(await createAgent(project).bash(command)).toMatchObject({ rules: [], ran: true })
  expect(await listCopies(project.dshHome)).toEqual([])
})

it('names and restores only the files that an archive really replaced', async () => {
  using project = createProject()
  const agent = createAgent(project)
  expect(await agent.bash('git archive HEAD docs | tar -x')).toMatchObject({ ran: true, note: undefined })
  expect((await agent.bash('git archive HEAD | tar -x')).note).toContain('A safety copy of src/cart.js was made')
  await agent.person('echo later > NOTES.md')
  expect(await agent.undo('last')).toContain('Restored src/cart.js.')
  expect(project.sh('cat NOTES.md')).toBe('later\n')
})

it.each(['git checkout merged && git checkout -- docs', 'git stash; git stash pop; rm -rf dist'])(
  'says nothing of a copy after %s, which took nothing',
  async (command) => {
    using project = createProject()
    const agent = createAgent(project)
    expect(await agent.bash(command)).toMatchObject({ ran: true, note: undefined })
    await expect(agent.undo('last')).rejects.toThrow('There is no copy')
  },
)

it('restores a file that was picked for deletion, even after another has taken its name', async () => {
  using project = createProject()
  const agent = createAgent(project)
  await agent.bash('find src -size -9 -delete')
  await agent.person('git checkout -q src')
  await agent.undo('last')
  expect(project.sh('cat src/cart.js')).toBe('edited src/cart.js\n')
})

it('keeps the way back to a stash that is popped and then reversed', async () => {
  using project = createProject()
  const agent = createAgent(project)
  expect(await agent.bash('git stash pop && git diff | git apply -R')).toMatchObject({ rules: [], ran: true })
  project.sh((await agent.undo('last')).at(-1)!)
  expect(project.sh('git stash show -p')).toContain('+stashed src/util.js')
})

it.each(['-u', '-a'])(
  'copies what is stashed and then popped in /tmp, which the sandbox may empty (%s)',
  async (flag) => {
    using project = createProject()
    const temp = mkdtempSync('/tmp/stakes-')
    onTestFinished(() => rmSync(temp, { recursive: true, force: true }))
    const agent = createAgent(project)
    const content = () => project.sh('cat src/cart.js NOTES.md .env || true')
    const before = content()
    const command = `git worktree add ${temp} -b try && git stash ${flag} && cd ${temp} && git stash pop`
    expect((await agent.bash(command)).rules).toEqual([])
    expect(content()).not.toBe(before)
    await agent.undo('last')
    expect(content()).toBe(before)
  },
)
