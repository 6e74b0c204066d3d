import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { sandbox } from './harness/machine.ts'
import {
  bash,
  call,
  FULL_ACCESS,
  nested,
  offeredModes,
  subagent,
  systemText,
  toolNames,
  toolOf,
  write,
} from './harness/model.ts'
import { byRelease, PROGRAMS } from './harness/release.ts'
import { eventually, onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const GATE = 'bash-escalation-gate'
const install = [GATE]
const PROSE = /sandbox_permissions|justification|escalat/i
const INVITATION = 'escalation available'
const IGNORED = 'Wider access request ignored'

test('without the gate, a speculative request prompts', async () => {
  await using host = await startHost()
  const session = await host.open()
  const turn = await session.run(bash('true', FULL_ACCESS))
  expect(JSON.stringify(toolOf(turn.requests[0]!, 'bash'))).toMatch(PROSE)
  expect(session.prompts).toHaveLength(1)
})

describe('with default config', () => {
  const host = sharedHost({ install })
  const outside = () => probe(host.machine.outside)

  test('no tool shows the fields or their prose, in a child or after a resume, and requests stay identical', async () => {
    const session = await host.open()
    const child = host.script('Done.')
    const turn = await session.run(bash('true'), subagent(child))
    await session.close()
    const resumed = await (await host.open({ resume: session.id })).run()
    for (const request of [...turn.requests, ...child.requests, ...resumed.requests]) {
      for (const name of ['bash', 'write', 'edit']) expect(JSON.stringify(toolOf(request, name))).not.toMatch(PROSE)
    }
    const [first, second] = turn.requests
    expect(JSON.stringify([second!.tools, second!.messages[0]])).toBe(
      JSON.stringify([first!.tools, first!.messages[0]]),
    )
  })

  test('a denial offers wider modes on that tool for one step, and the retry reaches DSH’s prompt', async () => {
    const session = await host.open()
    const file = outside()
    const turn = await session.run(file.touch(), file.touch({ ...FULL_ACCESS, description: 'Reworded' }))
    expect(turn.results[0]).toContain(INVITATION)
    expect(turn.requests.map((request) => offeredModes(request, 'bash'))).toEqual([
      undefined,
      ['danger-full-access'],
      undefined,
    ])
    expect(offeredModes(turn.requests[1]!, 'write')).toBeUndefined()
    expect(session.prompts).toEqual([
      { tool: 'bash', reason: 'escalate sandbox to danger-full-access: It writes elsewhere.' },
    ])
    expect(file.made).toBe(true)
  })

  test('write and edit earn a lease too, and read-only offers both wider modes', async () => {
    const session = await host.open({ mode: 'read-only' })
    const { path } = probe(host.machine.workspace)
    const wider = { ...FULL_ACCESS, sandbox_permissions: 'workspace-write' }
    const edit = (more = {}) => call('edit', { file_path: path, old_string: 'new', new_string: 'newer', ...more })
    const turn = await session.run(write(path), write(path, wider), edit(), edit(wider))
    expect(offeredModes(turn.requests[1]!, 'write')).toEqual(['workspace-write', 'danger-full-access'])
    expect(session.prompts.map(({ tool }) => tool)).toEqual(['write', 'edit'])
    expect(readFileSync(path, 'utf8')).toBe('newer')
  })

  test.each([
    [
      'the marker printed by the command',
      'echo "[sandbox: file access denied under workspace-write mode]"; exit 1',
      {},
    ],
    ['a timeout', 'touch FILE; sleep 5', { timeoutMs: 300 }],
    ['a background job', 'touch FILE', { run_in_background: true }],
  ])('%s is no denial', async (_, template, more) => {
    const session = await host.open()
    const file = outside()
    const command = template.replace('FILE', file.path)
    const turn = await session.run(bash(command, more), bash(command, { ...more, ...FULL_ACCESS }))
    expect(offeredModes(turn.requests[1]!, 'bash')).toBeUndefined()
    expect(turn.results[0]).not.toContain(INVITATION)
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('a command that is killed after a denied write earns a lease only where DSH reports a denial', async () => {
    const session = await host.open()
    const file = outside()
    const command = `touch ${file.path}; kill -9 $$`
    const turn = await session.run(bash(command), bash(command, FULL_ACCESS))
    // Landlock passes the signal on. Bubblewrap exits with 137, which DSH takes for an ordinary failure.
    const denied = sandbox() === 'bubblewrap'
    expect(turn.results[0]).toContain(denied ? 'exit code: 137' : 'SIGKILL')
    expect([turn.results[0]!.includes(INVITATION), session.prompts.length, file.made]).toEqual([
      denied,
      Number(denied),
      denied,
    ])
  })

  test('a denial of a run that was already widened earns nothing', async () => {
    const session = await host.open({ mode: 'read-only' })
    const file = outside()
    const { path } = file
    const wider = { ...FULL_ACCESS, sandbox_permissions: 'workspace-write' }
    const turn = await session.run(write(path), write(path, wider), write(path, FULL_ACCESS))
    expect(turn.results[1]).toContain('first run this call again')
    expect([session.prompts.length, file.made]).toEqual([1, false])
  })

  test.each([
    ['workdir', { workdir: '/' }],
    ['timeout', { timeoutMs: 5000 }],
    ['background mode', { run_in_background: true }],
    ['undeclared argument', { extra: 1 }],
  ])('a retry with another %s has no lease', async (_, change) => {
    const session = await host.open()
    const file = outside()
    await session.run(file.touch(), file.touch({ ...change, ...FULL_ACCESS }))
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('nor has another command, other content, the same step, a later step or another session', async () => {
    const [session, stranger] = [await host.open(), await host.open()]
    const [file, other] = [outside(), outside()]
    await session.run(file.touch(), other.touch(FULL_ACCESS))
    await session.run(write(file.path), write(file.path, { content: 'other', ...FULL_ACCESS }))
    await session.run([file.touch(), file.touch(FULL_ACCESS)])
    await session.run(file.touch(), bash('true'), file.touch(FULL_ACCESS))
    await session.run(file.touch(), async () => (await stranger.run(file.touch(FULL_ACCESS)), 'Done.'))
    expect([session.prompts, stranger.prompts, file.made, other.made]).toEqual([[], [], false, false])
  })

  test('a twin and a replay cannot reuse a lease', async () => {
    const session = await host.open()
    const { path } = outside()
    const append = (more = {}) => bash(`echo ran >> ${path}`, more)
    await session.run(append(), [append(FULL_ACCESS), append(FULL_ACCESS)])
    await session.run(append(FULL_ACCESS))
    expect(session.prompts).toHaveLength(1)
    expect(readFileSync(path, 'utf8')).toBe('ran\n')
  })

  test('a cancelled prompt has used the lease', async () => {
    const session = await host.open()
    session.answer = 'cancelled'
    const file = outside()
    await session.run(file.touch(), [file.touch(FULL_ACCESS), file.touch(FULL_ACCESS)])
    expect([session.prompts.length, file.made]).toEqual([1, false])
  })

  test.each([
    [
      'a mode changed and changed back',
      (session: any) =>
        session.command('/permission read-only').then(() => session.command('/permission workspace-write')),
    ],
    [
      'an approval policy changed and changed back',
      (session: any) =>
        host.evaluate((ctx, id) => {
          for (const policy of ['never', 'ask']) ctx.agents.get(id).session.append('approval/policy', { policy })
        }, session.id),
    ],
    ['a restart of the gate', () => host.edit([row(GATE, { maxLeases: 7 })])],
  ])('%s ends a lease', async (_, change) => {
    const session = await host.open()
    const file = outside()
    await session.run(file.touch(), async () => (await change(session), file.touch(FULL_ACCESS)))
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('the end of the turn ends a lease', async () => {
    const session = await host.open()
    const file = outside()
    await session.run(file.touch(), async () => (await session.cancel(), 'Done.'))
    await session.run(file.touch(FULL_ACCESS))
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('a speculative request runs confined with one line, and a denial there earns a lease', async () => {
    const session = await host.open()
    const file = outside()
    const turn = await session.run(bash('echo hello', FULL_ACCESS), file.touch(FULL_ACCESS), (script) => {
      expect([session.prompts, file.made, script.results.length]).toEqual([[], false, 2])
      return file.touch(FULL_ACCESS)
    })
    expect(turn.results[0]).toMatch(new RegExp(`^\\[${GATE}: ${IGNORED}[^\\n]*\\]\\nhello\\n$`))
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('a call with no session is confined too, even if the earlier listeners are skipped', async () => {
    const file = outside()
    await host.evaluate((ctx) => {
      Object.assign(globalThis, {
        unskip: ctx.on('tools/pre-execute', async () => ({ kind: 'allow' }), { prepend: true }),
      })
    })
    const result = await host.evaluate(async (ctx, args) => {
      const done = await ctx
        .get('tools')
        .execute({ callId: 'c', name: 'bash', arguments: args, signal: new AbortController().signal })
      ;(globalThis as any).unskip()
      return done
    }, file.touch(FULL_ACCESS).args)
    expect(result.value.sandbox).toMatchObject({ mode: 'workspace-write', denied: true })
    expect(file.made).toBe(false)
  })

  test.each([
    { sandbox_permissions: null, justification: null },
    { sandbox_permissions: '', justification: '' },
    { sandbox_permissions: ' ', justification: 'Why not' },
    { justification: 'Why not' },
    { sandbox_permissions: 'workspace-write' },
    { sandbox_permissions: 'read-only', justification: 'Narrower' },
  ])('%j runs as an ordinary call', async (fields) => {
    const session = await host.open()
    const file = probe(host.machine.workspace)
    const turn = await session.run(bash('echo hello', fields), write(file.path, fields))
    expect([turn.results[0], session.prompts, file.made]).toEqual(['hello\n', [], true])
  })

  test.each([null, '', '  ', undefined])(
    'a leased retry with the justification %j is refused',
    async (justification) => {
      const session = await host.open()
      const file = outside()
      const turn = await session.run(file.touch(), file.touch({ ...FULL_ACCESS, justification }))
      expect(turn.results[1]).toContain('justification is blank')
      expect([session.prompts, file.made]).toEqual([[], false])
    },
  )

  test('a rejected call cannot prompt again until the next turn', async () => {
    const session = await host.open()
    session.answer = 'rejected'
    const file = outside()
    const retry = file.touch(FULL_ACCESS)
    const turn = await session.run(file.touch(), retry, retry, retry, file.touch(), retry)
    expect(turn.results.slice(1).join()).not.toContain(INVITATION)
    expect([session.prompts.length, file.made]).toEqual([1, false])
    await session.run(file.touch(), retry)
    expect(session.prompts).toHaveLength(2)
  })

  test('nor after an edit of the config', async () => {
    const session = await host.open()
    session.answer = 'rejected'
    const file = outside()
    const retry = file.touch(FULL_ACCESS)
    await session.run(
      file.touch(),
      retry,
      async () => (await host.edit([row(GATE, { maxLeases: 6 })]), file.touch()),
      retry,
    )
    expect([session.prompts.length, file.made]).toEqual([1, false])
  })

  test('a child, and a session that never asks, are not invited to escalate', async () => {
    const session = await host.open()
    const file = outside()
    const steps = [file.touch(), write(file.path), file.touch(FULL_ACCESS)]
    const child = host.script(...steps)
    await session.run(subagent(child))
    await host.evaluate(
      (ctx, id) => void ctx.agents.get(id).session.append('approval/policy', { policy: 'never' }),
      session.id,
    )
    for (const { results, requests } of [child, await session.run(...steps)]) {
      for (const result of results) expect(result).toMatch(/file access denied.*\n.*No wider access/)
      expect(results.join()).not.toMatch(/sandbox_permissions|escalation available/)
      expect(offeredModes(requests[1]!, 'bash')).toBeUndefined()
    }
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test.each(['touch FILE 2>&1', 'touch FILE | cat', 'touch FILE || true', 'touch FILE; echo done'])(
    '`%s` is told how to get its denial reported',
    async (template) => {
      const session = await host.open()
      const file = outside()
      const turn = await session.run(
        bash(template.replace('FILE', file.path), FULL_ACCESS),
        file.touch(),
        file.touch(FULL_ACCESS),
      )
      expect(turn.results[0]).toContain('in the foreground without piping or redirecting')
      expect([session.prompts.length, file.made]).toEqual([1, true])
    },
  )

  test('so is a background job, when it starts and in its output', async () => {
    const session = await host.open()
    const file = outside()
    const turn = await session.run(file.touch({ run_in_background: true, ...FULL_ACCESS }), ({ results }) =>
      call('job_output', { job_id: /job (\S+)$/.exec(results[0]!)![1], wait: true }),
    )
    for (const result of turn.results) expect(result).toContain('in the foreground without piping or redirecting')
    expect(turn.results[1]).toContain('file access denied')
    expect(turn.results[1]).not.toContain(INVITATION)
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('a file that quotes DSH’s invitation is read unchanged', async () => {
    const { path } = probe(host.machine.workspace)
    const text = `[sandbox: ${INVITATION} in a file]\n`
    writeFileSync(path, text)
    expect((await (await host.open()).run(bash(`cat ${path}`))).results).toEqual([text])
  })

  test('a tool that another plugin takes away does not live on as a variant', async () => {
    const session = await host.open()
    await host.evaluate(
      (ctx, id) =>
        void ctx.agents
          .get(id)
          .ctx.get('tools')
          .restrict({ deny: ['bash'] }),
      session.id,
    )
    const file = probe(host.machine.workspace)
    expect((await session.run(file.touch())).results[0]).toContain('unknown tool')
    expect(file.made).toBe(false)
  })
})

describe('with other config', () => {
  const host = sharedHost({ install })
  const outside = () => probe(host.machine.outside)

  test('a lease expires', async () => {
    await host.edit([row(GATE, { ttlMs: 100 })])
    const session = await host.open()
    const file = outside()
    await session.run(file.touch(), async () => (await sleep(300), file.touch(FULL_ACCESS)))
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('leases are bounded, and a denial past the bound is not invited', async () => {
    await host.edit([row(GATE, { maxLeases: 2 })])
    const session = await host.open()
    const files = [outside(), outside(), outside()]
    const turn = await session.run(
      files.map((file) => file.touch()),
      files.map((file) => file.touch(FULL_ACCESS)),
    )
    expect(turn.results.slice(0, 3).map((result) => result.includes(INVITATION))).toEqual([true, true, false])
    expect(files.map((file) => file.made)).toEqual([true, true, false])
  })

  test('`refuse` refuses a speculative request, and still lets a real retry through', async () => {
    await host.edit([row(GATE, { speculative: 'refuse' })])
    const session = await host.open()
    const [inside, file] = [probe(host.machine.workspace), outside()]
    const turn = await session.run(
      inside.touch(FULL_ACCESS),
      bash('true | true', FULL_ACCESS),
      file.touch(),
      file.touch(FULL_ACCESS),
    )
    expect(turn.results[0]).toContain('Run it without sandbox_permissions')
    expect(turn.results[1]).toContain('without piping')
    expect([inside.made, session.prompts.length, file.made]).toEqual([false, 1, true])
  })

  test('`stable` keeps the tool list byte-identical through a denial and retry', async () => {
    await host.edit([row(GATE, { schema: 'stable' })])
    const session = await host.open()
    const file = outside()
    const turn = await session.run(bash('true', FULL_ACCESS), file.touch(), file.touch(FULL_ACCESS))
    expect(new Set(turn.requests.map(({ tools }) => JSON.stringify(tools))).size).toBe(1)
    expect(offeredModes(turn.requests[0]!, 'bash')).toContain('danger-full-access')
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('a tool that `tools` leaves out is left alone', async () => {
    await host.edit([row(GATE, { tools: ['bash'] })])
    const session = await host.open()
    const file = outside()
    const turn = await session.run(write(file.path, FULL_ACCESS))
    expect(offeredModes(turn.requests[0]!, 'write')).toEqual(['workspace-write', 'danger-full-access'])
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('disabling the gate gives a live session its stock tools back, and enabling it takes them again', async () => {
    const session = await host.open()
    await host.edit([{ id: GATE, disabled: true }])
    const stock = await session.run(bash('true', FULL_ACCESS))
    expect(offeredModes(stock.requests[0]!, 'bash')).toHaveLength(2)
    await host.edit([])
    const gated = await session.run(bash('true', FULL_ACCESS))
    expect(gated.results[0]).toContain(IGNORED)
    await eventually(() => session.prompts).toHaveLength(1)
  })
})

onlyOn('rc8', 'current DSH cannot offer programs beside direct calls').test(
  'Code Mode declares neither field, and a nested call can neither earn nor redeem a lease',
  async () => {
    await using host = await startHost({ install, env: { DSH_TOOLS_MODE: 'both' } })
    const session = await host.open()
    const file = probe(host.machine.outside)
    const earn = await session.run(nested(file.touch()), file.touch(FULL_ACCESS))
    const system = systemText(earn.requests[0]!)
    expect(system).toContain('timeoutMs')
    expect(system).not.toContain('sandbox_permissions')
    await session.run(file.touch(), nested(file.touch(FULL_ACCESS)))
    const { results } = await session.run(nested(write(file.path)))
    expect(results[0]).toContain('only a direct tool call can')
    expect(results[0]).not.toContain(INVITATION)
    expect([session.prompts, file.made]).toEqual([[], false])
  },
)

test('the web presets hide the fields, also when the preset is changed', async () => {
  await using host = await startHost({ install, profile: 'web' })
  for (const preset of ['standard', PROGRAMS, 'minimal', 'cordis']) {
    const { requests } = await (await host.open({ preset })).run()
    // DSH lets no plugin change `run_code`, so that one keeps its fields.
    const tools = requests[0]!.tools.filter((tool) => tool.function.name !== 'run_code')
    expect(JSON.stringify([tools, requests[0]!.messages[0]])).not.toContain('sandbox_permissions')
  }
  const session = await host.open({ preset: 'standard' })
  await host.evaluate(async (ctx, id) => {
    const agent = ctx.agents.get(id)
    await ctx.get('agentPresets').recompose(agent.ctx, 'minimal')
    agent.session.append('agent-preset/selected', { agentPreset: 'minimal' })
  }, session.id)
  const { requests } = await session.run()
  expect(toolNames(requests[0]!)).toEqual(
    byRelease({ rc8: ['bash', 'str_replace_editor'], current: ['bash', 'read_image', 'working_directory'] }),
  )
  expect(Object.keys(toolOf(requests[0]!, 'bash').parameters.properties)).toEqual(['command'])
})
