// What is read from git's own files has to agree with git, in every form that git gives them.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { Repository } from '../../src/facts/index.ts'

function create(setup: string, init = '') {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'facts-')))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const identity = { GIT_AUTHOR_NAME: 'dev', GIT_COMMITTER_NAME: 'dev', EMAIL: 'dev@example.com' }
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1', ...identity }
  const sh = (script: string, cwd: string) =>
    execFileSync('bash', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim()
  const start = `git init -q -b main ${init} one; cd one; for name in a bc def z.js; do echo 1 > $name; done; git add .; git commit -qm First`
  const top = sh(`${start}\n{ :; ${setup}\n} > /dev/null; pwd`, root)
  const started: string[][] = []
  const sandboxed = async (argv: string[]) => (started.push(argv), argv)
  const repository = new Repository(top, { signal: new AbortController().signal, sandboxed })
  return { repository, top, started, sh: (script: string) => sh(script, top) }
}

const OVERLOOK = 'git update-index --assume-unchanged z.js'

it.each([
  ['', '', 1],
  ['git worktree add -q ../two; cd ../two', '', 1],
  [OVERLOOK, '', 2],
  ['git update-index --skip-worktree z.js', '', 2],
  [`git update-index --index-version 4; ${OVERLOOK}`, '', 2],
  [`${OVERLOOK}; git update-index --split-index; git update-index --split-index`, '', 2],
  [OVERLOOK, '--object-format=sha256', 2],
])('after %j %s, finds an edit with %i processes', async (setup, init, processes) => {
  const { repository, top, started } = create(`${setup}\necho 22 > z.js`, init)
  expect(await repository.changes([], top, false)).toMatchObject([{ path: `${top}/z.js`, edited: true }])
  expect(started).toHaveLength(processes)
})

it.each([
  '',
  'git pack-refs --all',
  'git pack-refs --all; git commit -qm Second --allow-empty',
  'git switch -qd',
  'git worktree add -q ../two -b fix/two; cd ../two',
  'git worktree add -q ../two; git pack-refs --all; cd ../two; git commit -qm Second --allow-empty',
])('after %j, reads HEAD as git does', (setup) => {
  const { repository, sh } = create(setup)
  const [id, ref] = sh('git rev-parse HEAD --symbolic-full-name HEAD').split('\n')
  expect(repository.head).toEqual({ id, ref })
  expect(repository.isAt('main')).toBe(!setup.includes('cd ../two; git commit'))
})

it("lists each commit's own changes, whatever its files and subject are called", async () => {
  const { repository, top } = create(
    "git branch base; echo 2 > :a; git add .; git commit -qm ':Colon'; git commit -qm Empty --allow-empty; git rm -q bc; git commit -qm Less",
  )
  const commits = await repository.commitsOnlyIn('main', ['refs/heads/main'], [])
  expect(commits.map(({ subject, changes }) => [subject, changes.map(({ path }) => path)])).toEqual([
    ['Less', [`${top}/bc`]],
    ['Empty', []],
    [':Colon', [`${top}/:a`]],
  ])
})
