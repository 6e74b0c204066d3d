// The rules that people write, in real repositories on the real dsh.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { bash, call, subagent, write } from './harness/model.ts'
import { onlyOn, row, sharedHost } from './harness/suite.ts'

const host = sharedHost({ install: ['command-denylist'] })

const TEAM = { '.dsh/gates.yml': 'deny: [touch deployed]\nprotect: [.env, data]\n' }

/** A repository with these files committed, but for `.env`, which is ignored. */
function repository(files: Record<string, string>) {
  const top = mkdtempSync(join(host.machine.home, 'project-'))
  const path = (name: string) => join(top, name)
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args], {
      cwd: top,
      stdio: 'pipe',
    })
  const save = (name: string, text: string) => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), text)
  }
  for (const [name, text] of Object.entries({ '.gitignore': '.env\n', ...files })) save(name, text)
  git('init', '-b', 'main')
  git('add', '.')
  git('commit', '-m', 'Start')
  const text = (name: string) => readFileSync(path(name), 'utf8')
  return { top, path, git, save, text, has: (name: string) => existsSync(path(name)) }
}

async function open(cwd: string, config: object = {}) {
  await host.edit([row('command-denylist', config)])
  return host.open({ cwd })
}

test('a .yaml file above the workspace holds, and /gates lists it with every rule', async () => {
  const project = repository({
    '.dsh/gates.yaml': 'deny: [touch deployed]\nprotect: [web/data]\n',
    'web/data/a': 'kept',
  })
  const session = await open(project.path('web'), { ask: ['npm publish'] })
  await session.run(bash('touch deployed'), bash('rm data/a'), bash('touch other'))
  expect(['deployed', 'data/a', 'other'].map((name) => project.has(`web/${name}`))).toEqual([false, true, true])
  const status = await session.command('/gates')
  for (const line of [project.path('.dsh/gates.yaml'), 'deny: touch deployed', 'protect: web/data', 'ask: npm publish'])
    expect(status).toContain(line)
})

test('a project below the workspace holds for commands, file tools and subagents that act in it', async () => {
  const project = repository({ 'api/.dsh/gates.yml': TEAM['.dsh/gates.yml'], 'api/data/a': 'kept' })
  const session = await open(project.top)
  const child = host.script(bash('cd api && touch deployed'))
  await session.run(
    bash('touch deployed', { workdir: 'api' }),
    write(project.path('api/data/b')),
    subagent(child),
    bash('touch deployed'),
  )
  expect(child.results[0]).toContain('project/deny')
  expect(['api/deployed', 'api/data/b', 'deployed'].map(project.has)).toEqual([false, false, true])
})

onlyOn('current', 'a session cannot move on 0.1.0-rc.8').test(
  'a subagent that starts in a worktree, and a session that moves there, meet its file',
  async () => {
    const project = repository({ 'a.txt': '' })
    project.git('worktree', 'add', 'tree')
    project.save('tree/.dsh/gates.yml', TEAM['.dsh/gates.yml'])
    const session = await open(project.top)
    const child = host.script(bash('touch deployed'))
    await session.run(subagent(child, { cwd: project.path('tree') }))
    expect(child.results[0]).toContain('project/deny')
    const { results } = await session.run(
      call('working_directory', { cd: 'tree' }),
      bash('touch deployed'),
      bash('touch other'),
    )
    expect(results[1]).toContain('project/deny')
    expect(['tree/deployed', 'tree/other'].map(project.has)).toEqual([false, true])
  },
)

test("personal config lifts none of the team's rules, by any route", async () => {
  const project = repository({ ...TEAM, '.env': 'KEY=1', 'data/a': 'kept' })
  const session = await open(project.top, { allow: ['rm', 'git', 'touch'], disable: ['fs', 'git'] })
  const commands = ['rm -r data', 'git clean -fdx', 'git -C . rm -r data', 'git mv data old', 'touch deployed']
  const { results } = await session.run(...commands.map((command) => bash(command)))
  expect(results.map((text) => /fs\/protected|project\/deny/.test(text))).toEqual(commands.map(() => true))
  expect([project.text('.env'), project.text('data/a'), project.has('deployed')]).toEqual(['KEY=1', 'kept', false])
})

test('git may sweep the tree while it would change no protected file', async () => {
  const project = repository({ ...TEAM, '.env': 'KEY=1', 'data/a': 'kept', 'main.js': 'old' })
  project.save('main.js', 'edited')
  project.save('stray.txt', '')
  const session = await open(project.top)
  await session.run(bash('git reset --hard && git clean -fd'))
  expect([project.text('main.js'), project.has('stray.txt'), project.has('.env')]).toEqual(['old', false, true])

  project.save('data/a', 'edited')
  const { results } = await session.run(bash('git reset --hard'), bash('rm .gitignore && git clean -fd'))
  expect(results).toEqual([expect.stringContaining('fs/protected'), expect.stringContaining('fs/protected')])
  expect([project.text('data/a'), project.has('.env')]).toEqual(['edited', true])
})

test('a patch or an archive does not change a protected file, and others still apply', async () => {
  const project = repository({ ...TEAM, 'data/a': 'kept\n', 'main.js': 'old\n' })
  for (const name of ['data/a', 'main.js']) project.save(name, 'new\n')
  for (const name of ['data', 'main.js']) project.save(`${name}.patch`, String(project.git('diff', name)))
  execFileSync('tar', ['-cf', 'data.tar', 'data'], { cwd: project.top })
  project.git('restore', '.')
  const session = await open(project.top)
  session.answer = 'rejected'
  const { results } = await session.run(
    bash('git apply data.patch'),
    bash('tar -xf data.tar'),
    bash('git apply main.js.patch && mkdir unpacked && tar -xf data.tar -C unpacked'),
  )
  expect([results[0], ...session.prompts.map(({ reason }) => reason)]).toEqual([
    expect.stringContaining('fs/protected'),
    expect.stringContaining('would perhaps change'),
  ])
  expect(['data/a', 'main.js', 'unpacked/data/a'].map(project.text)).toEqual(['kept\n', 'new\n', 'new\n'])
})

test('a file that is broken from the start holds the file tools, until the next call after it is mended', async () => {
  const project = repository({ '.dsh/gates.yml': 'protect: [.env，data]\n', 'a.txt': 'text' })
  const session = await open(project.top)
  session.answer = 'rejected'
  const { results } = await session.run(
    call('read', { file_path: project.path('a.txt') }),
    write(project.path('data/b')),
  )
  expect([results[0], project.has('data/b')]).toEqual([expect.stringContaining('text'), false])
  expect(session.prompts).toMatchObject([
    { reason: expect.stringContaining('gates.yml:1:11: protect[0]: a full-width') },
  ])
  expect(await session.command('/gates')).toMatch(/^Some config is not in force[^]*gates\.yml:1:11/)

  project.save('.dsh/gates.yml', 'protect: [.env, data]\n')
  await session.run(write(project.path('data/b')), write(project.path('b.txt')))
  expect([project.has('data/b'), project.has('b.txt'), session.prompts.length]).toEqual([false, true, 1])
})

test('an exemption covers only the path that it names', async () => {
  const project = repository({ 'notes.txt': 'old', 'main.js': 'old' })
  for (const name of ['notes.txt', 'main.js']) project.save(name, 'edited')
  const session = await open(project.top, { allow: ['git checkout -- notes.txt'] })
  session.answer = 'rejected'
  await session.run(bash('git checkout -- notes.txt main.js'), bash('git checkout -- notes.txt'))
  expect([session.prompts.length, project.text('main.js'), project.text('notes.txt')]).toEqual([1, 'edited', 'old'])
})

test('a pattern for pushes to main holds however the push is spelt', async () => {
  const project = repository({ 'a.txt': '' })
  project.git('init', '--bare', 'remote.git')
  project.git('remote', 'add', 'origin', project.path('remote.git'))
  project.git('config', 'push.default', 'current')
  const session = await open(project.top, { deny: ['git push * main'] })
  await session.run(bash('git push'), bash('git push origin HEAD:main'), bash('git switch -c fix && git push'))
  expect(String(project.git('ls-remote', 'origin')).match(/refs\/\S+/g)).toEqual(['refs/heads/fix'])
})

test('an id in deny holds even where nothing would be lost, and a rule on trial is only logged', async () => {
  const rules = 'deny: [git/reset-hard]\nrules:\n  - { id: try, pattern: touch, action: log }\n'
  const project = repository({ '.dsh/gates.yml': rules })
  const session = await open(project.top)
  const { results } = await session.run(bash('git reset --hard'), bash('touch made'))
  expect([results[0], project.has('made'), session.prompts]).toEqual([expect.stringContaining('refused'), true, []])
  expect(await session.command('/gates log')).toMatch(/touch made[^]*\btry\b|\btry\b[^]*touch made/)
})

test('a rule file inside a folder holds when that folder is deleted', async () => {
  const project = repository({ 'packages/api/.dsh/gates.yml': 'protect: [data]\n', 'packages/api/data/a': 'kept' })
  const session = await open(project.top)
  const { results } = await session.run(bash('rm -rf packages'))
  expect([results[0], project.has('packages/api/data/a')]).toEqual([expect.stringContaining('fs/protected'), true])
})

test('staging everything asks about a secret that git does not ignore, and about no other', async () => {
  const project = repository({ '.env.development': 'PORT=3000\n' })
  for (const name of ['.env', '.env.example', 'api/.env.production']) project.save(name, 'KEY=1\n')
  const session = await open(project.top)
  session.answer = 'rejected'
  const commit = 'git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -m More'
  const tracked = () => project.git('ls-files').toString().trim().split('\n')
  await session.run(bash(commit))
  expect(session.prompts.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("api/.env.production into git's"),
  ])
  expect(tracked()).toEqual(['.env.development', '.gitignore'])
  await session.run(bash(`echo .env.production >> .gitignore && ${commit}`), bash('git add .'))
  expect([session.prompts.length, tracked()]).toEqual([1, ['.env.development', '.env.example', '.gitignore']])
})

test('the first commit of a new repository asks about its env file', async () => {
  const folder = mkdtempSync(join(host.machine.home, 'new-'))
  const files = { '.env': 'KEY=1\n', 'tls.key': 'key\n', '.gitignore': '*.key\n' }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  const session = await open(folder)
  session.answer = 'rejected'
  await session.run(bash('git init && git add .'))
  expect(session.prompts.map(({ reason }) => reason?.match(/\.env|tls\.key/)?.[0])).toEqual(['.env'])
  expect([session.prompts[0]!.reason?.includes('tls.key'), existsSync(join(folder, '.git'))]).toEqual([false, false])
})
