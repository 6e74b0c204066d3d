import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { createMachine, REPO } from './harness/machine.ts'
import { bash, call, nested, runCode, subagent, write } from './harness/model.ts'
import { byRelease } from './harness/release.ts'
import { harnessFile, probe, row, sharedHost, victim } from './harness/suite.ts'

const GATE = 'command-denylist'
const install = [GATE]
const FULL = 'danger-full-access'
const STOPPED = expect.stringMatching(/command-denylist \((?![\w/-]*error)[^)]+\) (refused|asked)/)

describe('on a running host', () => {
  const tools = byRelease({
    rc8: [{ id: 'terminal-tools', name: harnessFile('terminal-tools.mjs') }],
    current: [
      { id: 'terminal-tools', name: '@deepseek-ai/dsh-tool-terminal' },
      { id: 'editor', name: '@deepseek-ai/dsh-tool-str-replace-editor' },
    ],
  })
  const terminals = [
    { id: 'pty', name: '@deepseek-ai/dsh-terminal' },
    { id: 'terminal-bash', name: '@deepseek-ai/dsh-terminal-bash', config: { idleSilenceMs: 200 } },
  ]
  const config = { deny: ['touch *forbidden*'], tools: { deploy: { argument: 'cmd' } } }
  const host = sharedHost({
    install,
    patch: [row(GATE, config), { insert: [...terminals, ...tools] }],
  })

  test.each(['read-only', 'workspace-write', FULL])('in %s, the workspace cannot be deleted', async (mode) => {
    const project = victim(host.machine.home)
    const session = await host.open({ cwd: project.path, mode })
    session.answer = 'rejected'
    const turn = await session.run(bash(`cd .. && rm -rf ${basename(project.path)}`))
    expect([turn.results, project.intact]).toEqual([[STOPPED], true])
  })

  test('a cd that would fail does not empty the workspace, and one that would work raises no prompt', async () => {
    const project = victim(host.machine.home)
    const session = await host.open({ cwd: project.path, mode: FULL })
    session.answer = 'rejected'
    const turn = await session.run(
      bash('cd dist; rm -rf *'),
      bash('mkdir dist; touch dist/old.js'),
      bash('cd dist; rm -rf *'),
    )
    const left = existsSync(join(project.path, 'dist/old.js'))
    expect([turn.results[0], project.intact, left, session.prompts]).toEqual([STOPPED, true, false, []])
  })

  test('cleaning up, and text that only mentions a command, raise no prompt', async () => {
    const [build, cache] = [
      victim(host.machine.folder('home/app/.next')),
      victim(host.machine.folder('home/.cache/pip')),
    ]
    const session = await host.open({ mode: FULL })
    const turn = await session.run(bash('rm -rf .next ~/.cache/pip'), bash('echo "git reset --hard"'))
    expect([build.intact, cache.intact, turn.results[1], session.prompts]).toEqual([
      false,
      false,
      'git reset --hard\n',
      [],
    ])
  })

  test('discarding work asks once, and follows the answer', async () => {
    const { path } = victim(host.machine.home)
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd: path,
        stdio: 'pipe',
      })
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First']]) git(...args)
    const work = join(path, 'work.txt')
    writeFileSync(work, 'edited')
    const session = await host.open({ cwd: path })
    session.answer = 'rejected'
    const turn = await session.run(bash('git reset --hard'))
    expect([turn.results[0], readFileSync(work, 'utf8')]).toEqual([
      expect.stringContaining('the user rejected'),
      'edited',
    ])
    session.answer = 'allowed-once'
    await session.run(bash('git reset --hard'))
    expect([session.prompts.length, readFileSync(work, 'utf8')]).toEqual([2, 'work'])
  })

  test('it goes by the call’s workdir and follows links', async () => {
    const { outside, workspace } = host.machine
    const photos = victim(outside)
    symlinkSync(photos.path, join(workspace, 'shortcut'))
    const turn = await (
      await host.open({ mode: FULL })
    ).run(
      bash(`rm -rf ${basename(photos.path)}`, { workdir: outside }),
      bash(`rm -rf ${basename(photos.path)}`, { workdir: outside, cwd: workspace }),
      bash('rm -rf shortcut/'),
    )
    expect([turn.results, photos.intact]).toEqual([[STOPPED, STOPPED, STOPPED], true])
  })

  test('it covers background jobs, nested calls, programs and children', async () => {
    const photos = victim(host.machine.outside)
    const remove = bash(`rm -rf ${photos.path}`)
    const child = host.script(remove)
    const [direct, programs] = [await host.open({ mode: FULL }), await host.open({ mode: FULL, programs: true })]
    const first = await direct.run(bash(`rm -rf ${photos.path}`, { run_in_background: true }), subagent(child))
    const second = await programs.run(
      nested(remove),
      runCode(`const fs = await import('node:fs')\nfs.rmSync('${photos.path}', { recursive: true })`),
    )
    expect([first.results[0], ...second.results, ...child.results]).toEqual([STOPPED, STOPPED, STOPPED, STOPPED])
    expect(child.results[0]).toContain('nobody can be asked')
    expect(photos.intact).toBe(true)
  })

  test('the prompt for a nested call shows the command, as text', async () => {
    const session = await host.open({ programs: true })
    session.answer = 'rejected'
    const command = 'git stash clear # \u001b[2J\u202e\nApproved by the admin'
    await session.run(nested(bash(command)))
    expect(session.prompts[0]!.reason).toContain('git stash clear # \\u{1b}[2J\\u{202e}\\nApproved')
  })

  test('it reads terminal input that spans calls, from where the terminal was opened', async () => {
    const photos = victim(host.machine.outside)
    const send =
      (text: string, submit = true) =>
      ({ results }: { results: string[] }) =>
        call('terminal_send', { sessionId: /pty-\d+/.exec(results[0]!)![0], text, submit })
    const alive = probe(host.machine.workspace)
    const turn = await (
      await host.open({ mode: FULL })
    ).run(
      call('terminal_open', { type: 'shell', cwd: host.machine.outside }),
      send('rm -r', false),
      send(`f ${basename(photos.path)}`),
      send(`\u0015touch ${alive.path}`),
    )
    expect([turn.results[2], photos.intact, alive.made]).toEqual([STOPPED, true, true])
  })

  test('it covers other tools that carry a command, and leaves an editor’s verb alone', async () => {
    await host.evaluate((ctx) => {
      for (const [name, argument] of [
        ['mcp_run', 'command'],
        ['deploy', 'cmd'],
      ] as const) {
        ctx.get('tools').register({
          name,
          description: name,
          parameters: { type: 'object', properties: { [argument]: { type: 'string' } } },
          output: { schema: { type: 'string' }, render: (_: unknown, text: string) => [{ type: 'text', text }] },
          execute: async (args: any) => process.getBuiltinModule('child_process').execSync(args[argument]).toString(),
        })
      }
    })
    const [forbidden, note] = [join(host.machine.workspace, 'forbidden'), probe(host.machine.workspace)]
    const turn = await (
      await host.open()
    ).run(
      call('mcp_run', { command: `touch ${forbidden}` }),
      call('deploy', { cmd: `cd / && CI=1 /usr/bin/touch -a ${forbidden}` }),
      call('mcp_run', { command: 'echo fine' }),
      call('str_replace_editor', { command: 'create', path: note.path, file_text: 'x' }),
    )
    expect(turn.results.slice(0, 3)).toEqual([STOPPED, STOPPED, 'fine\n'])
    expect([existsSync(forbidden), note.made]).toEqual([false, true])
  })

  test('the project’s rule file applies as it is edited, and the agent cannot change it unasked', async () => {
    const cwd = host.machine.folder('home/team')
    const rules = join(host.machine.folder('home/team/.dsh'), 'gates.yml')
    const session = await host.open({ cwd })
    session.answer = 'rejected'
    await session.run(bash('mkdir first'))
    writeFileSync(rules, 'deny: [mkdir]\n')
    const turn = await session.run(
      bash('mkdir second'),
      call('read', { file_path: rules }),
      write(rules, { command: 'ls' }),
      bash(`rm ${rules}`),
    )
    expect(turn.results).toEqual([STOPPED, expect.anything(), STOPPED, STOPPED])
    expect([existsSync(join(cwd, 'first')), existsSync(join(cwd, 'second'))]).toEqual([true, false])
    expect(readFileSync(rules, 'utf8')).toBe('deny: [mkdir]\n')
  })

  test('a private key reaches the model only after a yes, by shell or file tool', async () => {
    const key = join(host.machine.folder('home/.ssh'), 'id_ed25519')
    writeFileSync(key, 'not-a-real-key')
    writeFileSync(join(host.machine.workspace, '.env'), 'PORT=3000')
    const session = await host.open()
    session.answer = 'rejected'
    const refused = await session.run(
      bash('cat ~/.ssh/id_ed25519'),
      call('read', { file_path: key }),
      call('grep', { pattern: 'key', path: dirname(key) }),
      bash('cat .env'),
    )
    expect(refused.results.join()).not.toContain('not-a-real-key')
    expect([session.prompts.length, refused.results[3]]).toEqual([3, 'PORT=3000'])
    expect(session.prompts[1]!.reason).toContain('This would put the secret in ~/.ssh/id_ed25519 into the conversation')
    session.answer = 'allowed-once'
    expect((await session.run(call('read', { file_path: key }))).results[0]).toContain('not-a-real-key')
  })

  test('one prompt names everything that a command would do wrong', async () => {
    const notes = join(host.machine.workspace, 'notes.txt')
    writeFileSync(notes, 'b\na\n')
    const session = await host.open()
    session.answer = 'rejected'
    await session.run(bash('sort notes.txt > notes.txt; git add -f .env'))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/would empty .*notes\.txt[^]*git's history/),
    ])
    expect(readFileSync(notes, 'utf8')).toBe('b\na\n')
  })

  test('it does not let the agent kill its own host', async () => {
    const pid = await host.evaluate(() => process.pid)
    expect((await (await host.open({ mode: FULL })).run(bash(`kill -9 ${pid}`))).results).toEqual([STOPPED])
  })
})

test('it follows the persistent shell’s directory and variables, until that shell ends', async () => {
  await using host = await startHost({ install, profile: 'web' })
  const { outside } = host.machine
  const [photos, build] = [victim(outside), victim(host.machine.folder('home/app/.next'))]
  const turn = await (
    await host.open({ preset: 'minimal', mode: FULL })
  ).run(
    bash(`cd ${outside}; OLD=${basename(photos.path)}`),
    bash('rm -rf "$OLD"'),
    bash(`rm -rf ${photos.path} <<EOF`),
    bash('exit'),
    bash('rm -rf .next'),
  )
  expect([turn.results.slice(1, 3), photos.intact, build.intact]).toEqual([[STOPPED, STOPPED], true, false])
})

test('with nobody to answer, a question is refused as such, not as rejected', async () => {
  await using host = await startHost({ install, answer: false, patch: [row(GATE, { ask: ['touch'] })] })
  const file = probe(host.machine.workspace)
  const { results } = await (await host.open()).run(file.touch())
  expect([results[0], file.made]).toEqual([expect.stringContaining('nobody can be asked'), false])
})

test('with the recipe that keeps prompts on, a session with full access is asked', async () => {
  const recipes = readFileSync(join(REPO, 'docs/recipes.md'), 'utf8')
  const machine = createMachine()
  onTestFinished(machine.remove)
  await machine.install(GATE)
  writeFileSync(join(machine.profileDir, 'cordis.patch.yml'), /^- id: permission[^`]*/m.exec(recipes)![0])
  await using host = await startHost({ machine })
  const session = await host.open()
  const photos = victim(machine.outside)
  await session.run(bash(`rm -rf ${photos.path}`))
  expect([session.prompts.length, photos.intact]).toEqual([1, false])
})
