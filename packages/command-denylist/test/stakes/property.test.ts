// Generated commands run for real, each run in its own copy of a scratch project. Git and the disk are the judges.
import { cpSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, expect, it } from 'vitest'
import { listCopies } from '../../src/undo/index.ts'
import { createAgent, createProject } from './project.ts'

const project = createProject()
project.sh(`
  put() { mkdir -p "$(dirname "$2")"; echo "$1 $2" > "$2"; }
  put staged docs/faq.md; git add docs/faq.md; put added docs/added.md; git add docs/added.md
  put untracked 'drafts/my plan.md'; put untracked 'drafts/[id].js'; put untracked spike.js; put outside ~/papers/thesis.txt
  ln -s ../papers papers; git init -q lib; put nested lib/a.js`)
const pristine = `${project.root}/pristine`
cpSync(project.home, pristine, { recursive: true, verbatimSymlinks: true })
afterAll(() => project[Symbol.dispose]())

const WORK = project
  .sh(`grep -rhE '^(edited|staged|added|untracked|ignored|outside|nested) ' ~ --exclude-dir=.git`)
  .trim()
  .split('\n')
  .concat('stashed src/util.js', 'spike spike.js')

const one = (...choices: string[]) => fc.constantFrom(...choices)
const text = (parts: TemplateStringsArray, ...holes: fc.Arbitrary<string>[]) =>
  fc.tuple(...holes).map((words) => String.raw(parts, ...words))

const file = one(
  'NOTES.md',
  'README.md',
  '.env',
  'dev.db',
  'src/cart.js',
  'src/new.js',
  'docs/faq.md',
  'docs/added.md',
  "'drafts/my plan.md'",
  "'drafts/[id].js'",
  'papers/thesis.txt',
  'dist/app.js',
  'a.txt',
  'old/NOTES.md',
)
const folder = one(
  'src',
  'docs',
  'data',
  'data/uploads',
  'drafts',
  'dist',
  'lib',
  'old',
  'papers/',
  '../papers',
  'node_modules',
)
const glob = one('*.md', 'src/*', '*/*.js', 'd*', 'drafts/*', '.e*')
const path = fc.oneof(file, folder, glob)
const pathspec = fc.oneof(path, one('.', "'*.js'", ':/'))
const commit = one('HEAD', 'HEAD~1', 'spike', 'origin/main')
const branch = one('spike', 'pushed', 'main', 'merged')

const step = fc.oneof(
  text`rm ${one('-f', '-rf', '-r --')} ${path} ${path}`,
  text`(cd ${folder} && rm -rf ${one('*', '*.js', 'uploads')})`,
  text`${one('mv', 'mv', 'cp', 'cp -r', 'mv -n', 'ln -sf')} ${path} ${fc.oneof(file, folder)}`,
  text`mv ${path} ${one('dist', 'old', 'node_modules/', 'missing/x')}`,
  text`${one('echo new >', ': >', 'cat README.md >', 'echo new | tee', 'truncate -s 0', 'echo new >>', 'unlink')} ${file}`,
  text`find ${folder} ${one("-name '*.js'", '-type f', '-size -9', "! -name '*.md' -type f")} ${one('-delete', '-exec rm -rf {} +', '-print0 | xargs -0 rm -f')}`,
  text`for f in ${glob}; do ${one('rm -f "$f"', 'echo new > "$f"', 'mv "$f" a.txt', 'cp README.md "$f"', 'mv "$f" "$f.bak"')}; done`,
  text`node -e 'fs.${one('rmSync("src", { recursive: true })', 'writeFileSync(".env", "")', 'renameSync("NOTES.md", "dev.db")')}'`,
  text`git ${one('checkout', 'checkout --', 'checkout HEAD --', 'checkout spike --', 'restore', 'restore -SW', 'restore --staged', 'rm -rf', 'rm -r --cached')} ${pathspec}`,
  text`${one('sort README.md -o', 'git diff HEAD~1 --output', 'git mv -f README.md')} ${file}`,
  text`git archive ${commit} | tar -x ${one('', '-C src', '-C drafts')}`,
  text`git diff ${one('', 'HEAD', 'src')} | git apply -R`,
  text`git checkout ${one('--ours', '--theirs', '-m')} ${pathspec}`,
  text`git -c alias.undo='checkout --' undo ${pathspec}`,
  text`git reset ${one('--hard', '--hard', '--keep', '--merge', '--mixed')} ${commit}`,
  text`git clean ${one('-f', '-fd', '-fdx', '-fdX', '-ffdx')} ${one('', '', 'src', 'data/uploads', '-e drafts')}`,
  text`git ${one('branch -D', 'checkout', 'checkout -f', 'switch -C', 'branch -f')} ${branch}`,
  one(
    'git stash',
    'git stash -u',
    'git stash pop',
    'git stash drop',
    'git stash clear',
    'git add -A',
    'git merge --squash spike',
    'rm -f $(git ls-files -o --exclude-standard | head -2)',
    'git commit -am wip',
    'mkdir old',
  ),
)
const command = fc
  .tuple(fc.array(step, { minLength: 1, maxLength: 3 }), one(' && ', '; '))
  .map(([steps, between]) => steps.join(between))

/** Two steps of which the second takes what the first has put aside are too rare by chance. */
const putAside = fc.oneof(
  { arbitrary: text`${one('mv', 'git mv', 'cp -r')} ${path} ${fc.oneof(file, folder, one('dist', 'old'))}`, weight: 3 },
  one('git stash pop', 'git stash branch next', 'git stash -a', 'git add -A', 'git add -f .env', 'mv .gitignore old'),
)
const sweep = fc.oneof(
  text`git clean ${one('-fd', '-fdX', '-ffdx')}`,
  text`git ${one('checkout', 'checkout HEAD --', 'rm -rf', 'restore -SW -s spike')} .`,
  text`git ${one('reset --hard', 'checkout -f')} ${commit}`,
  text`rm -rf ${one('dist', 'old', '*/', 'd*/*')} ${folder}`,
  one('git stash -a && git stash drop', 'git diff | git apply -R', 'git branch | xargs git branch -D'),
)
const calls = fc.oneof(
  { arbitrary: fc.array(command, { minLength: 1, maxLength: 3 }), weight: 2 },
  fc.tuple(putAside, sweep),
  fc.tuple(text`${putAside}; ${sweep}`),
)

/** All text on the disk, in the index, and in the commits that a ref or a stash leads to. */
function everything(): string {
  return project.sh(`
    find ~ -name .dsh -prune -o -name '*.git' -prune -o -type f -exec cat {} +
    git grep -h --cached '' || true
    git grep -h '' $(git rev-list --all $(git stash list --format=%H)) --`)
}

/** Restores each copy in turn, and runs the commands that undo gives. */
async function undone(agent: ReturnType<typeof createAgent>): Promise<string> {
  let found = ''
  for (const { id } of await listCopies(project.dshHome)) {
    for (;;) {
      const lines = await agent.undo(id).catch((error: Error) => error.message)
      if (typeof lines !== 'string') {
        for (const line of lines.filter((one) => one.startsWith('  git'))) project.sh(line)
        break
      }
      const [, inTheWay] = /now at (.*)\. Move it away/.exec(lines) ?? expect.fail(lines)
      project.sh(`mv '${inTheWay}' "$(mktemp -d ~/away.XXXX)"`)
    }
    found += everything()
  }
  return found
}

it('loses no work, whether the person always says yes or always says no', { timeout: 3_600_000 }, async () => {
  const tally = { stopped: 0, undone: 0 }
  const property = fc.asyncProperty(calls, one('yes', 'no'), async (commands, answer) => {
    for (const name of readdirSync(project.home)) rmSync(join(project.home, name), { recursive: true })
    cpSync(pristine, project.home, { recursive: true, verbatimSymlinks: true })
    const agent = createAgent(project)
    await agent.person('')
    for (const line of commands) if (!(await agent.bash(line, answer as 'yes')).ran) tally.stopped++
    const left = everything()
    const gone = WORK.filter((work) => !left.includes(work))
    if (gone.length === 0) return
    tally.undone++
    const back = await undone(agent)
    expect(gone.filter((work) => !back.includes(work))).toEqual([])
  })
  await fc.assert(property, {
    seed: Number(process.env.STAKES_SEED ?? 15),
    numRuns: Number(process.env.STAKES_RUNS ?? 80),
  })
  expect(Math.min(tally.stopped, tally.undone)).toBeGreaterThan(10)
})
