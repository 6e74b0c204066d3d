import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { bash, call, FULL_ACCESS, nested, runCode, systemText, write, type Script } from './harness/model.ts'
import { eventually, onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const install = ['bundle']
const FULL = 'danger-full-access'
const INVITATION = /escalation available|A sandbox escalation approves/

onlyOn('current', 'only current DSH lets a session move').describe('a session that has moved', () => {
  const host = sharedHost({ install, profile: 'web' })
  const cd = (path: string) => call('working_directory', { cd: path })

  function project() {
    const { path: cwd } = probe(host.machine.home)
    mkdirSync(join(cwd, 'build'), { recursive: true })
    writeFileSync(join(cwd, 'work.txt'), 'A day of work')
    return { cwd, isIntact: () => existsSync(join(cwd, 'work.txt')) }
  }

  test.each(['one step', 'two steps'])('is judged from the workspace once its folder is gone, in %s', async (pace) => {
    const { cwd, isIntact } = project()
    const session = await host.open({ cwd })
    session.answer = 'rejected'
    const calls = [bash('rm -rf ../build'), bash('rm -rf ./*')]
    const turn = await session.run(cd('build'), ...(pace === 'one step' ? [calls] : calls))
    expect([existsSync(join(cwd, 'build')), isIntact()]).toEqual([false, true])
    expect(turn.results[2]).toContain('fs/workspace-root')
  })

  test('opens its persistent shell where it is, and the shell stays there', async () => {
    const { cwd, isIntact } = project()
    const session = await host.open({ cwd, preset: 'minimal' })
    const move = (to: string) =>
      host.evaluate((ctx, [id, path]) => ctx.get('workingDirectory').set(ctx.agents.get(id), path), [session.id, to])
    await move('build')
    const run = (command: string) => call('bash', { command })
    const first = await session.run(run('pwd; rm -rf ./*'))
    expect(first.results[0]).toContain(join(cwd, 'build'))
    await move(cwd)
    const second = await session.run(run('rm -rf ./*; echo ran'), run('rm -rf ../*'))
    expect(second.results).toEqual([expect.stringMatching(/^ran/), expect.stringContaining('fs/workspace-root')])
    expect([session.prompts, isIntact()]).toEqual([[], true])
  })
})

onlyOn('current', 'only current DSH has plugin_manager').describe('plugin_manager', () => {
  const host = sharedHost({ install, profile: 'web' })
  const open = async (rows: object[], mode?: string) => (await host.edit(rows), host.open({ preset: 'cordis', mode }))
  const list = call('plugin_manager', { action: 'list_bundles' })
  const switchOff = call('plugin_manager', { action: 'set_bundle', target: 'dsh-gates', enabled: false })

  test('cannot switch the gates off unasked under full access, and may still list', async () => {
    const session = await open([row('sandbox-ceiling', { session: FULL })], FULL)
    const turn = await session.run(list, switchOff)
    expect(turn.results).toEqual([expect.stringContaining('dsh-gates'), expect.stringContaining('nobody can be asked')])
    expect(await session.command('/gates')).toContain('4 of 4 gates on')
  })

  test('raises one prompt, which says what is at stake and keeps DSH’s own words', async () => {
    const session = await open([])
    session.answer = 'rejected'
    await session.run(switchOff)
    expect(session.shown).toEqual([
      {
        en: expect.stringMatching(/gates.*Allow this operation with danger-full-access/),
        zh: expect.stringMatching(/关卡.*允许本次操作/),
      },
    ])
    expect(await session.command('/gates')).toContain('4 of 4 gates on')
  })

  test('is held to the escalation cap, as is any tool that asks for wider access by itself', async () => {
    const session = await open([row('sandbox-ceiling', { escalation: 'workspace-write' })])
    await host.evaluate((ctx) => {
      ctx.get('tools').register({
        name: 'installer',
        description: 'Installs something',
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_: unknown, text: string) => [{ type: 'text', text }] },
        async execute(_: unknown, { agent, callId }: any) {
          const reason = 'escalate sandbox to danger-full-access: to install'
          return `answer: ${await ctx.get('approval').request({ agent, callId, toolName: 'installer', reason })}`
        },
      })
    })
    const turn = await session.run(list, call('installer', {}))
    for (const result of turn.results) expect(result).toContain('sandbox-ceiling (escalation) refused')
    expect([turn.results.length, session.prompts]).toEqual([2, []])
  })
})

onlyOn('current', 'only current DSH sandboxes programs, and turns a slow command into a job').describe(
  'a denial',
  () => {
    const host = sharedHost({ install })
    const outside = () => probe(host.machine.outside)
    const writes = (path: string) => runCode(`(await import('node:fs')).writeFileSync(${JSON.stringify(path)}, '')`)
    const widened = ({ name, args }: { name: string; args: any }) => call(name, { ...args, ...FULL_ACCESS })

    test('is needed before a program can ask for wider access', async () => {
      const session = await host.open({ programs: true })
      const turn = await session.run(widened(runCode('return 1 + 1')))
      expect([turn.results[0], session.prompts]).toEqual([expect.stringMatching(/request ignored.*\n2$/), []])
    })

    test('of a program earns that program a lease', async () => {
      const session = await host.open({ programs: true })
      const [file, other] = [outside(), outside()]
      const turn = await session.run(writes(file.path), widened(writes(other.path)), widened(writes(other.path)))
      expect(turn.results[0]).toContain('repeat that run_code call')
      expect([session.prompts.map(({ tool }) => tool), file.made, other.made]).toEqual([['run_code'], false, true])
    })

    test('of a program invites no retry where none can be granted', async () => {
      const session = await host.open({ programs: true })
      session.answer = 'rejected'
      const program = writes(outside().path)
      const turn = await session.run(program, widened(program), program)
      expect(turn.results[2]).toContain('already asked for')
      expect(turn.results[2]).not.toMatch(INVITATION)
    })

    const slow = (path: string, more = {}) => bash(`sleep 1; touch ${path}`, { timeoutMs: 100, ...more })
    const readJob = ({ results }: Script) =>
      call('job_output', { job_id: /background job (\S+?)\]?$/m.exec(results.at(-1)!)![1], wait: true })

    test('of a slow command earns it a lease when the model reads its job', async () => {
      const session = await host.open()
      const file = outside()
      const turn = await session.run(slow(file.path), readJob, slow(file.path, FULL_ACCESS), readJob)
      expect(turn.results[1]).toContain('repeat that bash call')
      expect([session.prompts.length, file.made]).toEqual([1, true])
    })

    test('of a slow command in a program says how to retry, when a program reads its job', async () => {
      const session = await host.open({ programs: true })
      const file = outside()
      const waitFor = ({ args }: { args: unknown }) =>
        runCode(`const { jobId } = await tools.bash(${JSON.stringify(args)})
          return await tools.job_output({ job_id: jobId, wait: true })`)
      const turn = await session.run(waitFor(slow(file.path)), waitFor(slow(file.path, FULL_ACCESS)))
      expect(turn.results[0]).toContain('repeat that tools.bash call')
      expect([session.prompts.length, file.made]).toEqual([1, true])
    })

    test('of a job is announced with no invitation to retry', async () => {
      const session = await host.open()
      const turn = await session.run(slow(outside().path))
      const heard = () => JSON.stringify(turn.requests.at(-1)!.messages)
      await eventually(heard).toContain('file access denied under workspace-write')
      expect(heard()).not.toMatch(INVITATION)
      expect(heard()).toContain('read the job with job_output')
    })
  },
)

test('where programs are the only way to call a tool, a denied call in one earns a lease for that call', async () => {
  await using host = await startHost({ install })
  const session = await host.open({ programs: true })
  for (const make of [(path: string, more = {}) => bash(`touch ${path}`, more), write]) {
    const [file, other] = [probe(host.machine.outside), probe(host.machine.outside)]
    const turn = await session.run(
      nested(make(other.path)),
      nested(make(file.path, FULL_ACCESS)),
      nested(make(file.path, FULL_ACCESS)),
    )
    expect(systemText(turn.requests[0]!)).not.toMatch(/sandbox_permissions\?:/)
    expect(turn.results[0]).toMatch(/repeat that tools\.\w+ call with the same arguments plus sandbox_permissions/)
    expect([file.made, other.made]).toEqual([true, false])
  }
  expect(session.prompts.map(({ tool }) => tool)).toEqual(['bash', 'write'])
})

test('with evidence: failure, any failed foreground call earns a lease, and one that succeeds does not', async () => {
  await using host = await startHost({ install, patch: [row('bash-escalation-gate', { evidence: 'failure' })] })
  const session = await host.open()
  const [file, other] = [probe(host.machine.outside), probe(host.machine.outside)]
  const [quiet, hidden] = [`touch ${file.path} 2> /dev/null`, `touch ${other.path} || true`]
  const turn = await session.run(bash(quiet), bash(quiet, FULL_ACCESS), bash(hidden), bash(hidden, FULL_ACCESS))
  expect(turn.results[0]).toContain('If the sandbox caused this failure')
  expect([session.prompts.length, file.made, other.made]).toEqual([1, true, false])
})
