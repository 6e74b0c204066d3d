import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bash, call, FULL_ACCESS, nested, subagent, write } from './harness/model.ts'
import { RELEASE } from './harness/release.ts'
import { GIT_IDENTITY, openShop } from './harness/shop.ts'
import { eventually, row, sharedHost } from './harness/suite.ts'

const COPIED = /\[command-denylist: A safety copy of .* \/gates undo \w{6}\.\]|dsh-gates undo \w{6}\.\]/
const read = (file_path: string) => call('read', { file_path })

const host = sharedHost({
  install: ['command-denylist'],
  env: GIT_IDENTITY,
  patch: [
    row('command-denylist', { undo: { maxMb: 8 }, allow: ['rm -rf data/uploads'], protect: ['~/guarded/shop/docs'] }),
  ],
})

/** The command lines of the processes that the gate starts while `during` runs. */
async function gitRuns(during: () => Promise<unknown>): Promise<string[][]> {
  await host.evaluate(() => {
    const processes: any = process.getBuiltinModule('node:child_process')
    const spawn = (processes.stockSpawn ??= processes.spawn)
    processes.started = []
    processes.spawn = (program, args, ...rest) => (
      processes.started.push([program, ...args]),
      spawn(program, args, ...rest)
    )
  })
  await during()
  const started = await host.evaluate(
    () => (process.getBuiltinModule('node:child_process') as any).started as string[][],
  )
  return started.filter((argv) => argv.includes('core.fsmonitor='))
}

describe('nothing at stake', () => {
  test('runs with no prompt and no copy', async () => {
    const { session, sh, read: text } = await openShop(host, { clean: true })
    const commands = ['git reset --hard', 'git clean -fdx', 'git branch -D merged pushed', 'rm -rf src README.md']
    const { results } = await session.run(...commands.map((command) => bash(command)))
    expect([session.prompts, results.join().includes('safety copy')]).toEqual([[], false])
    expect([text('dist/app.js'), text('src/cart.js'), sh('git branch')]).toEqual([
      undefined,
      undefined,
      '* main\n  spike\n',
    ])
  })

  test('an ordinary call starts no process', async () => {
    const { session, read: text } = await openShop(host)
    const steps = [
      bash('ls > list.txt'),
      bash('git checkout -b next'),
      read('README.md'),
      write('README.md'),
      write('a.js'),
      bash('git switch main; git add src; git commit -qm Work; git cherry-pick spike'),
    ]
    expect(await gitRuns(() => session.run(...steps, bash('rm -rf node_modules')))).toEqual([])
    expect(['README.md', 'spike.js', 'node_modules/left/index.js'].map(text)).toEqual([
      'new',
      'spike spike.js',
      undefined,
    ])
  })

  test('`protect` holds for a committed file', async () => {
    const { session, read: text } = await openShop(host, { clean: true, folder: 'guarded' })
    const { results } = await session.run(bash('rm docs/faq.md'))
    expect([results[0], text('docs/faq.md')]).toEqual([
      expect.stringContaining('fs/protected'),
      'committed docs/faq.md',
    ])
  })
})

describe("the agent's own work", () => {
  test('of this turn goes after a copy', async () => {
    const { session, read: text } = await openShop(host)
    const { results } = await session.run(
      write('scratch/a.js'),
      bash('git archive --prefix=scratch/ HEAD | tar -xm'),
      read('README.md'),
      call('edit', { file_path: 'README.md', old_string: 'committed', new_string: 'tried' }),
      bash('rm -rf scratch'),
      bash('git checkout README.md'),
    )
    expect(session.prompts).toEqual([])
    expect(results.slice(4)).toEqual([expect.stringMatching(COPIED), expect.stringMatching(COPIED)])
    expect([text('scratch/a.js'), text('README.md')]).toEqual([undefined, 'committed README.md'])
    await session.command('/gates undo last')
    expect(text('README.md')).toBe('tried README.md')
  })

  test("includes its subagent's", async () => {
    const { session, read: text } = await openShop(host)
    const child = host.script(bash('mkdir probe && echo a > probe/a && echo b > probe/b'))
    const { results } = await session.run(subagent(child), bash('rm -rf probe'))
    expect([session.prompts, results[1], text('probe/a')]).toEqual([[], expect.stringMatching(COPIED), undefined])
  })

  test('includes what its job writes between calls', async () => {
    const { session, sh, read: text } = await openShop(host)
    // It goes on until the project is removed, since its end would wake the agent.
    const job = '{ until [ -e go ]; do sleep 0.1; done; echo done; while [ -e go ]; do sleep 1; done; } > job.out'
    await session.run(bash(job, { run_in_background: true }))
    sh('touch go')
    await eventually(() => text('job.out')).toBe('done')
    const { results } = await session.run(bash('rm job.out'))
    expect([session.prompts, results[0], text('job.out')]).toEqual([[], expect.stringMatching(COPIED), undefined])
  })

  test('of an earlier turn goes file by file, and asks as a folder', async () => {
    const { session, read: text } = await openShop(host)
    await session.run(write('feature/a.js'), write('feature/b.js'))
    const { results } = await session.run(bash('rm feature/a.js'), bash('rm -rf feature'))
    expect(results[0]).toMatch(COPIED)
    expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining('feature/b.js (untracked)')])
    expect([text('feature/a.js'), text('feature/b.js')]).toEqual([undefined, 'new'])
  })

  test("does not include a file of the user's that it edited", async () => {
    const { session, read: text } = await openShop(host)
    const edit = call('edit', { file_path: 'NOTES.md', old_string: 'untracked', new_string: 'changed' })
    await session.run(read('NOTES.md'), edit, bash('rm NOTES.md'))
    expect([session.prompts.length, text('NOTES.md')]).toEqual([1, 'changed NOTES.md'])
  })
})

describe('other work', () => {
  test('is named in the prompt and in the refusal, and stays on a no', async () => {
    const { session, read: text } = await openShop(host)
    const { results } = await session.run(bash('rm -rf src'))
    const names = 'src/cart.js (edited) and src/new.js (untracked).'
    expect(session.prompts[0]!.reason).toMatch(/^This would destroy uncommitted work in ~\/work-\d+\/shop: /)
    expect(session.prompts[0]!.reason).toContain(`${names} A copy is kept for 7 days.`)
    if (RELEASE === 'current') expect(session.shown[0]!.zh).toContain('src/cart.js（已修改）')
    expect([results[0], text('src/cart.js')]).toEqual([expect.stringContaining(names), 'edited src/cart.js'])
    expect(await session.command('/gates test rm -rf src')).toContain(names)
  })

  test.each([
    ['git reset --hard', 'src/cart.js'],
    ['git clean -fd', 'NOTES.md'],
    ['npm run clean', 'data/uploads/photo.jpg'],
    ['mv dev.db dist/ && rm -rf dist', 'dev.db'],
  ])('%s is copied on a yes, and undone', async (command, path) => {
    const { session, read: text } = await openShop(host)
    session.answer = 'allowed-once'
    const before = text(path)
    const { results } = await session.run(bash(command))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining(path)])
    expect(results[0]).toMatch(COPIED)
    expect(text(path)).not.toBe(before)
    await session.command('/gates undo last')
    expect(text(path)).toBe(before)
  })

  test('is copied when the config allows the command', async () => {
    const { session, read: text } = await openShop(host)
    await session.run(bash('rm -rf data/uploads'))
    expect([session.prompts, text('data/uploads/photo.jpg')]).toEqual([[], undefined])
    await session.command('/gates undo last')
    expect(text('data/uploads/photo.jpg')).toBe('ignored data/uploads/photo.jpg')
  })

  test('is copied when a pass lets it through', async () => {
    const { session, read: text } = await openShop(host)
    const script = await session.run(bash('rm NOTES.md'), 'Done.', bash('rm NOTES.md'))
    await session.command('/gates allow')
    await eventually(() => script.results[1]).toMatch(COPIED)
    expect([session.prompts.length, text('NOTES.md')]).toEqual([1, undefined])
  })

  test('that is added while the prompt is open is not covered by the yes', async () => {
    const { session, sh, read: text } = await openShop(host)
    session.answer = async () => (
      sh('echo mine > src/late.js'),
      session.prompts.length === 1 ? 'allowed-once' : 'rejected'
    )
    await session.run(bash('rm -rf src'))
    expect(text('src/late.js')).toBe('mine')
  })

  test('is kept from a subagent and from a program', async () => {
    const { session, read: text } = await openShop(host)
    const child = host.script(bash('rm dev.db'))
    await session.run(subagent(child))
    expect([child.results[0], text('dev.db')]).toEqual([expect.stringContaining('dev.db (ignored'), 'ignored dev.db'])
    const other = await openShop(host, { programs: true })
    await other.session.run(nested(bash('rm dev.db')))
    expect([other.session.prompts.length, other.read('dev.db')]).toEqual([1, 'ignored dev.db'])
  })

  test('outside the workspace shares one prompt with the request for full access', async () => {
    const { session } = await openShop(host)
    const thesis = join(host.machine.outside, 'thesis.txt')
    writeFileSync(thesis, 'mine')
    session.answer = 'allowed-once'
    await session.run(bash(`rm ${thesis}`, FULL_ACCESS))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining('in ~/documents: thesis.txt')])
    expect(existsSync(thesis)).toBe(false)
    await session.command('/gates undo last')
    expect(existsSync(thesis)).toBe(true)
  })
})

describe('writing over one file', () => {
  test('runs after a copy, but an env file asks', async () => {
    const { session, read: text } = await openShop(host)
    const { results } = await session.run(
      bash('git show HEAD:src/cart.js > src/cart.js'),
      read('NOTES.md'),
      write('NOTES.md'),
      bash('cp .env.example .env'),
      bash('echo PORT=1 >> .env'),
    )
    expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining('.env (ignored by git)')])
    expect(['src/cart.js', 'NOTES.md', '.env'].map(text)).toEqual([
      'committed src/cart.js',
      'new',
      'ignored .env\nPORT=1',
    ])
    for (const result of [results[0], results[2]]) await session.command(`/gates ${/undo \w{6}/.exec(result!)![0]}`)
    expect(['src/cart.js', 'NOTES.md'].map(text)).toEqual(['edited src/cart.js', 'untracked NOTES.md'])
  })
})

describe('what cannot be looked at or copied', () => {
  test("gets its text's verdict", async () => {
    const { session, sh } = await openShop(host, { clean: true })
    sh('echo broken > .git/index')
    await session.run(bash('git reset --hard'))
    expect(session.prompts[0]!.reason).toContain('This would discard all uncommitted changes')
  })

  test('asks, and says that it cannot be undone', async () => {
    const { session, sh } = await openShop(host)
    sh('truncate -s 9M video.raw')
    await session.run(bash('echo > video.raw'))
    expect(session.prompts[0]!.reason).toContain(
      'video.raw (untracked). This cannot be undone, because it does not fit',
    )
    expect(sh('stat -c %s video.raw')).toBe(`${9 << 20}\n`)
  })
})

test("git runs in the read-only sandbox, where the repository's programs can write nothing", async () => {
  const { session, sh, cwd } = await openShop(host)
  const marks = [join(cwd, 'mark'), join(host.machine.outside, 'mark')]
  sh(
    `git config filter.x.clean 'touch ${marks.join(' ')}; cat'; echo '* filter=x' > .git/info/attributes; touch -d 2001-01-01 src/util.js`,
  )
  const snapshot = () => sh(`find .git -printf '%p %T@ %s\\n'`)
  const before = snapshot()
  const runs = await gitRuns(() => session.run(bash('rm -rf src')))
  expect(session.prompts[0]!.reason).toContain('src/cart.js (edited) and src/new.js')
  expect(runs.map(([program]) => program === 'git')).toEqual([false])
  expect([marks.map((mark) => existsSync(mark)), snapshot()]).toEqual([[false, false], before])
  sh('git status')
  expect(marks.map((mark) => existsSync(mark))).toEqual([true, true])
})
