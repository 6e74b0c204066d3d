import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { startHost, type Host, type Session } from './harness/host.ts'
import {
  bash,
  call,
  nested,
  runCode,
  subagent,
  systemText,
  TOKENS_PER_REQUEST,
  toolNames,
  workflow,
  write,
  type Script,
} from './harness/model.ts'
import { byRelease, PROGRAMS } from './harness/release.ts'
import {
  background,
  childId,
  crowd,
  fanOut,
  heardBy,
  lingering,
  message,
  settled,
  started,
} from './harness/subagents.ts'
import { eventually, onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const GATE = 'delegate-policy'
const install = [GATE]
/** The tool with which a child reports to its parent. It keeps that one under every limit. */
const REPORT = byRelease({ rc8: 'report', current: 'send_message' })
const DELEGATION_TOOLS = ['subagent', 'subagent_fork', 'send_message', 'workflow', 'ralph'].filter(
  (name) => name !== REPORT,
)

/** Gives current DSH what rc.8 has by default: room for grandchildren, and ralph. */
const LIKE_RC8 = byRelease<object[]>({
  rc8: [],
  current: [
    row('subagent', { maxDepth: 3 }),
    { insert: [{ id: 'tool-ralph', name: '@deepseek-ai/dsh-tool-ralph', config: { subagentProvider: 'spawn' } }] },
  ],
})
/** The service method that starts a child. */
const START = byRelease({ rc8: 'start', current: 'startActivation' })

/** Starts a child as another plugin would. */
const startDirectly = (host: Host, session: Session, provider: string, script: Script, agentOptions?: object) =>
  host.evaluate(
    async (ctx, { id, provider, text, agentOptions }) => {
      const request = { parent: ctx.agents.get(id), prompt: [{ type: 'text', text }], agentOptions }
      const [subagents, signal] = [ctx.get('subagents'), new AbortController().signal]
      const run = await (subagents.startActivation?.({
        provider,
        request,
        signal,
        label: 'A task',
        delivery: 'caller',
      }) ?? subagents.start(provider, { ...request, signal }))
      await run.result
      await run.dispose()
    },
    { id: session.id, provider, text: script.prompt, agentOptions },
  )

describe('on a running host', () => {
  const host = sharedHost({ install })
  const edit = (rows: object[]) => host.edit([...LIKE_RC8, ...rows])
  const open = async (config: object, mode?: string) => (await edit([row(GATE, config)]), host.open({ mode }))

  test('the defaults leave delegation, workflows and ralph alone', async () => {
    const session = await open({})
    const grandchild = host.script('leaf')
    const [child, fork, flow] = [
      host.script(subagent(grandchild), 'middle', 'middle'),
      host.script('forked'),
      crowd(host, 12),
    ]
    const report = { status: 'complete', summary: 'All done', evidence: ['It ran'], nextSteps: [], blocker: '' }
    const round = host.script(call('structured_output', report))
    const turn = await session.run(
      subagent(child),
      subagent(fork, {}, 'subagent_fork'),
      fanOut(flow.scripts),
      call('ralph', { objective: round.prompt }),
    )
    expect(heardBy(turn)).toMatch(/middle.*forked/)
    expect(turn.results.slice(2)).toEqual([expect.stringContaining('12 agents'), expect.stringContaining('All done')])
    expect(heardBy(child)).toContain('leaf')
  })

  test('an agent at the depth limit is not shown the tools, and no route takes it deeper', async () => {
    const session = await open({ maxDepth: 1 })
    const deeper = host.script()
    const child = host.script(subagent(deeper), fanOut([deeper]), call('ralph', { objective: deeper.prompt }))
    const turn = await session.run(fanOut([child]))
    expect(toolNames(turn.requests[0]!)).toEqual(expect.arrayContaining(DELEGATION_TOOLS))
    expect(toolNames(child.requests[0]!).filter((name) => DELEGATION_TOOLS.includes(name))).toEqual([])
    expect(systemText(turn.requests[0]!)).toMatch(/workflow tool/)
    expect(systemText(child.requests[0]!)).not.toMatch(/workflow tool|ralph/)
    expect(child.results).toHaveLength(3)
    expect(child.results[0]).toContain('maxDepth')
    expect(started([deeper])).toBe(0)
  })

  test('depth 0 stops a renamed tool and a plugin too', async () => {
    const renamed = {
      id: 'helper',
      name: '@deepseek-ai/dsh-tool-subagent',
      config: { provider: 'spawn', toolName: 'helper' },
    }
    await edit([row(GATE, { maxDepth: 0 }), { insert: [renamed] }])
    const session = await host.open()
    const child = host.script()
    const turn = await session.run(subagent(child, {}, 'helper'))
    expect(toolNames(turn.requests[0]!).filter((name) => [...DELEGATION_TOOLS, 'helper'].includes(name))).toEqual([])
    await expect(startDirectly(host, session, 'spawn', child)).rejects.toThrow(
      'Delegation is off. Do the work yourself.',
    )
    expect(started([child])).toBe(0)
  })

  test.each([
    ['foreground calls', (scripts: Script[]) => scripts.map((script) => subagent(script))],
    ['background calls', (scripts: Script[]) => scripts.map(background)],
    [
      'fork jobs',
      (scripts: Script[]) => scripts.map((script) => subagent(script, { run_in_background: true }, 'subagent_fork')),
    ],
  ])('ten %s under a limit of three all finish, three at a time', async (_, calls) => {
    const session = await open({ maxConcurrent: 3 })
    const children = crowd(host, 10, 3)
    await session.run(calls(children.scripts))
    await eventually(() => children.finished).toBe(10)
    expect(children.peak).toBe(3)
    await settled(host)
  })

  test('a nested start is refused at once when the tree is full, and another tree is not held up', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [grandchild, elsewhere] = [host.script(), host.script()]
    const child = host.script(
      subagent(grandchild),
      async () => (await (await host.open()).run(subagent(elsewhere)), 'Done.'),
    )
    await session.run(subagent(child))
    expect(child.results[0]).toMatch(/maxConcurrent.*Do the work yourself, or wait/)
    expect([started([grandchild]), started([elsewhere])]).toEqual([0, 1])
  })

  test('no slot leaks on cancellation, failure, interruption or revival', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [holder, waiter] = [lingering(host), host.script()]
    const cancelled = session.run([subagent(holder.script), subagent(waiter)])
    await holder.begun()
    await session.cancel()
    await cancelled
    // On current DSH a child outlives the turn that started it.
    holder.finish()
    expect(started([waiter])).toBe(0)

    await expect(startDirectly(host, session, 'spawn', host.script(), { maxTokens: -1 })).rejects.toThrow(/maxTokens/)
    await startDirectly(host, session, 'spawn', host.script(), { provider: 'missing' })

    const interrupted = lingering(host)
    const turn = await session.run(background(interrupted.script), async ({ results }) => {
      await interrupted.begun()
      return call('interrupt_agent', { agent_id: childId(results[0]) })
    })
    await settled(host)
    const pair = crowd(host, 2)
    await session.run([
      message(childId(turn.results[0]), pair.scripts[0]!),
      subagent(pair.scripts[1]!),
      message('nobody', waiter),
    ])
    await eventually(() => pair.finished).toBe(2)
    await settled(host)
    expect(pair.peak).toBe(1)
    expect(heardBy(await session.run(subagent(host.script('still room'))))).toContain('still room')
  })

  test('a child that DSH wakes by itself waits for a slot too', async () => {
    const session = await open({ maxConcurrent: 2 })
    const grandchild = lingering(host)
    const child = host.script(background(grandchild.script), 'Waiting.')
    const others = [lingering(host), lingering(host)]
    await session.run(background(child))
    await eventually(() => child.requests.length).toBe(2)
    const turn = session.run(others.map(({ script }) => background(script)))
    await others[0]!.begun()
    grandchild.finish()
    await Promise.all(others.map(({ begun }) => begun()))
    await sleep(300)
    expect(child.requests).toHaveLength(2)
    for (const { finish } of others) finish()
    await turn
    await eventually(() => child.requests.length).toBe(3)
    await settled(host)
  })

  test('running children still count after an edit, and waiting ones start when the gate is disabled', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [holder, waiter] = [lingering(host), host.script()]
    await session.run(background(holder.script))
    await edit([{ id: GATE, disabled: true }])
    await edit([row(GATE, { maxConcurrent: 1 })])
    await edit([row(GATE, { maxConcurrent: 1, maxTotal: 50 })])
    const turn = session.run(subagent(waiter))
    await sleep(500)
    expect(started([waiter])).toBe(0)
    await edit([{ id: GATE, disabled: true }])
    await turn
    expect(started([waiter])).toBe(1)
    expect(await host.evaluate((ctx, start) => Object.hasOwn(ctx.get('subagents'), start), START)).toBe(false)
    holder.finish()
    await settled(host)
  })

  test('a waiting start goes as soon as the limit is raised', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [holder, waiter] = [lingering(host), host.script()]
    const turn = session.run(background(holder.script), subagent(waiter))
    await eventually(() => session.command('/gates log')).toContain('queued')
    await edit([row(GATE, { maxConcurrent: 2 })])
    await turn
    expect(started([waiter])).toBe(1)
    holder.finish()
    await settled(host)
  })

  test('a dry run lets everything start, and logs the waits and refusals', async () => {
    const session = await open({ enforce: false, maxConcurrent: 2, maxTotal: 3 })
    const children = crowd(host, 6, 6)
    await session.run(children.scripts.map((script) => subagent(script)))
    const log = await session.command('/gates log')
    expect([children.peak, log.match(/would have queued/g)?.length, log.match(/would have refused/g)?.length]).toEqual([
      6, 1, 3,
    ])
  })

  test('maxTotal covers the whole tree, and only a person’s message resets it', async () => {
    const session = await open({ maxTotal: 2 })
    const [grandchild, third, fourth, fifth] = [host.script(), host.script(), host.script(), host.script()]
    const turn = await session.run(subagent(host.script(subagent(grandchild))), fanOut([third]))
    expect(turn.results[1]).toContain('maxTotal')
    expect(turn.results[1]).not.toContain('dist/')
    await edit([row(GATE, { maxTotal: 2, maxConcurrent: 5 })])
    await session.say(
      host.script(subagent(fourth)).prompt,
      byRelease<object>({ rc8: { kind: 'plugin', plugin: 'reminder' }, current: { kind: 'reminder' } }),
    )
    await session.run(subagent(fifth))
    expect([grandchild, third, fourth, fifth].map((script) => started([script]))).toEqual([1, 0, 0, 1])
  })

  test('spent tokens stop a child’s steps and new starts, and the parent is told why', async () => {
    const session = await open({ maxTokens: 2.5 * TOKENS_PER_REQUEST })
    const busy = () => host.script(...Array.from({ length: 8 }, (_, step) => bash(`echo ${step}`)))
    const [child, next, inBackground] = [busy(), host.script(), busy()]
    const turn = await session.run(subagent(child), subagent(next))
    expect([child.requests.length, started([next])]).toEqual([3, 0])
    expect(turn.results[1]).toContain('spent their 250 tokens')
    expect(heardBy(turn).match(/spent their 250 tokens/g)).toHaveLength(2)
    expect(heardBy(turn)).not.toContain('declined')

    const second = await session.run(background(inBackground))
    await settled(host)
    expect(inBackground.requests).toHaveLength(3)
    const heard = second.requests.at(-1)!.messages
    expect(JSON.stringify(heard.slice(heard.findIndex(({ content }) => content === second.prompt)))).toContain(
      'spent their 250 tokens',
    )
    await session.close()
    expect((await (await host.open({ resume: session.id })).run(bash('echo open'))).results).toEqual(['open\n'])
  })

  test('a provider outside the process is off until it is named', async () => {
    await host.evaluate((ctx) => {
      const state = Object.assign(globalThis, { externalStarts: 0 })
      const result = Promise.resolve({ output: [], stopReason: 'completed' })
      const start = async () => ({ id: `external-${state.externalStarts++}`, result, dispose: async () => {} })
      ctx.get('subagents').registerProvider({ name: 'codex', capabilities: {}, start })
    })
    const starts = () => host.evaluate(() => (globalThis as any).externalStarts)
    await expect(startDirectly(host, await open({}), 'codex', host.script())).rejects.toThrow('outside the sandbox')
    expect(await starts()).toBe(0)
    const session = await open({ providers: ['spawn', 'codex'], maxConcurrent: 1 })
    await startDirectly(host, session, 'codex', host.script())
    await startDirectly(host, session, 'codex', host.script())
    await expect(startDirectly(host, session, 'fork', host.script())).rejects.toThrow('providers')
    expect(await starts()).toBe(2)
  })

  test('children keep to the listed models, inherited or chosen', async () => {
    const session = await open({ models: ['*-pro'] })
    const [inherits, chooses] = [host.script(), host.script()]
    const turn = await session.run(
      subagent(inherits),
      workflow(`return await agent('${chooses.prompt}', { model: 'deepseek-v4-pro' })`),
    )
    expect(turn.results[0]).toMatch(/may not use deepseek-(?:v4-)?flash/)
    expect([started([inherits]), chooses.requests[0]?.model]).toEqual([0, 'deepseek-v4-pro'])
  })

  test('a denied tool is hidden and refused in a grandchild and after revival, and the root keeps it', async () => {
    const session = await open({ tools: { deny: ['bash', 'web_*', 'no_such_tool'] } })
    const [file, own] = [probe(host.machine.workspace), probe(host.machine.workspace)]
    const [grandchild, revived] = [host.script(file.touch()), host.script(file.touch())]
    const turn = await session.run(own.touch(), background(host.script(subagent(grandchild))))
    await settled(host)
    await session.run(message(childId(turn.results[1]), revived))
    await settled(host)
    for (const { requests, results } of [grandchild, revived]) {
      expect(toolNames(requests[0]!).filter((name) => /^bash|^web_/.test(name))).toEqual([])
      expect(results[0]).toContain('Subagents may not use bash')
    }
    expect([file.made, own.made]).toEqual([false, true])
    expect(host.output.stderr.match(/matches no tool/g)).toHaveLength(1)
    expect(await session.command('/gates')).toContain('"no_such_tool" in tools matches no tool')
  })

  onlyOn('rc8', 'current DSH has no report tool').test('under an allow-list a child can still report', async () => {
    const session = await open({ tools: { allow: ['read'] } })
    const reporter = host.script(call('report', { output: 'found it' }))
    const structured = host.script(call('structured_output', { answer: 42 }))
    const schema = `{ type: 'object', properties: { answer: { type: 'number' } }, required: ['answer'] }`
    const turn = await session.run(
      background(reporter),
      workflow(`return await agent('${structured.prompt}', { schema: ${schema} })`),
    )
    await settled(host)
    expect(toolNames(reporter.requests[0]!)).toEqual(['read', 'report'])
    expect(JSON.stringify(turn.requests.at(-1))).toContain('found it')
    expect(turn.results[1]).toContain('42')
  })

  onlyOn('rc8', 'the subagent tool of current DSH has no toolFilter').test(
    'a delegation tool’s own filter reaches the grandchild',
    async () => {
      const config = { provider: 'spawn', toolName: 'reader', toolFilter: { deny: ['bash'] } }
      await edit([{ insert: [{ id: 'reader', name: '@deepseek-ai/dsh-tool-subagent', config }] }])
      const file = probe(host.machine.workspace)
      const grandchild = host.script(file.touch())
      await (await host.open()).run(subagent(host.script(subagent(grandchild)), {}, 'reader'))
      expect([grandchild.results[0], file.made]).toEqual([expect.stringContaining('unknown tool'), false])
    },
  )

  test('live and revived descendants follow a parent that narrows, and get back what they had when it widens', async () => {
    const session = await open({}, 'danger-full-access')
    const [before, after] = [probe(host.machine.outside), probe(host.machine.workspace)]
    const first = await session.run(background(host.script(before.touch())))
    await settled(host)
    const grandchild = lingering(host, after.touch())
    await session.run(background(host.script(subagent(grandchild.script))))
    await grandchild.begun()
    await session.command('/permission read-only')
    grandchild.finish()
    const revived = host.script(write(after.path))
    await session.run(message(childId(first.results[0]), revived))
    await settled(host)
    for (const { results } of [grandchild.script, revived]) expect(results[0]).toContain('denied under read-only mode')
    expect([before.made, after.made]).toEqual([true, false])

    const [near, far] = [probe(host.machine.workspace), probe(host.machine.outside)]
    const live = lingering(host, [near.touch(), far.touch()])
    await session.run(message(childId(first.results[0]), live.script))
    await live.begun()
    await session.command('/permission workspace-write')
    live.finish()
    await settled(host)
    expect([near.made, far.made]).toEqual([true, false])
    await session.command('/permission danger-full-access')
    await session.run(message(childId(first.results[0]), host.script(far.touch())))
    await settled(host)
    expect(far.made).toBe(true)
  })

  test('a child is never widened past the mode that it was given, by its parent or by another plugin', async () => {
    const session = await open({}, 'read-only')
    const file = probe(host.machine.workspace)
    const [bornNarrow, madeNarrow] = [lingering(host, file.touch()), lingering(host, file.touch())]
    await session.run(background(bornNarrow.script))
    await session.command('/permission workspace-write')
    const { results } = await session.run(background(madeNarrow.script))
    await session.command('/permission read-only')
    await host.evaluate(
      (ctx, id) => void ctx.agents.get(id).session.append('sandbox/mode', { mode: 'read-only' }),
      childId(results[0]),
    )
    await session.command('/permission workspace-write')
    for (const { finish } of [bornNarrow, madeNarrow]) finish()
    await settled(host)
    for (const { script } of [bornNarrow, madeNarrow]) expect(script.results[0]).toContain('denied under read-only')
    expect(file.made).toBe(false)
  })

  test('a workflow that meets maxTotal keeps the results of the children that ran', async () => {
    const session = await open({ maxTotal: 3, maxConcurrent: 2 })
    const children = ['one', 'two', 'three', 'four', 'five'].map((answer) => host.script(answer))
    const [result] = (await session.run(fanOut(children))).results
    expect(result).toMatch(/"one",\s+"two",\s+"three",\s+null,\s+null/)
    expect(result!.match(/maxTotal.*gave null/g)).toHaveLength(1)
    expect(started(children)).toBe(3)
  })

  test('a refusal names every limit that a start breaks', async () => {
    const session = await open({ providers: ['fork'], models: ['*-pro'] })
    expect((await session.run(subagent(host.script()))).results[0]).toMatch(/\(models\)[^]*\(providers\)/)
  })

  test('each run of a scheduled task has a budget of its own', async () => {
    const session = await open({ maxTotal: 1 })
    const source = byRelease<object>({ rc8: { kind: 'plugin', plugin: 'schedule' }, current: { kind: 'schedule' } })
    const children = [host.script(), host.script(), host.script()]
    await session.run(subagent(children[0]!))
    for (const child of children.slice(1)) await session.say(host.script(subagent(child)).prompt, source)
    expect(started(children)).toBe(3)
  })

  test('models judges what a child would really get after the person switches model', async () => {
    const session = await open({ models: ['*-pro'] })
    // This is how DSH's model picker changes a session's requests.
    await host.evaluate((ctx, id) => {
      const pick = async (_: unknown, next: any) => ({ ...(await next()), model: 'deepseek-v4-pro' })
      ctx.agents.get(id).ctx.on('agent/request', pick)
    }, session.id)
    const child = host.script()
    const turn = await session.run(subagent(child))
    expect(turn.requests[0]!.model).toBe('deepseek-v4-pro')
    // On rc.8 a child gets the model that its parent began with.
    expect(child.requests[0]?.model).toBe(byRelease({ rc8: undefined, current: 'deepseek-v4-pro' }))
  })
})

test('the tool lists hold in Code Mode, beside the escalation gate’s variants', async () => {
  const patch = [row(GATE, { tools: { allow: ['read'] } })]
  await using host = await startHost({
    install: [GATE, 'bash-escalation-gate'],
    patch,
    env: { DSH_TOOLS_MODE: PROGRAMS },
  })
  const file = probe(host.machine.workspace)
  const child = host.script(nested(file.touch()), runCode('return Object.keys(tools)'))
  await (await host.open()).run(nested(subagent(child)))
  await settled(host)
  expect(JSON.parse(child.results[1]!)).toEqual(byRelease({ rc8: ['read'], current: ['read', REPORT] }))
  expect(file.made).toBe(false)
})

test('the limits hold on a web preset', async () => {
  await using host = await startHost({ install, profile: 'web', patch: [row(GATE, { maxDepth: 1, maxConcurrent: 2 })] })
  const children = crowd(host, 5, 2)
  const session = await host.open({ preset: 'standard' })
  const turn = await session.run(children.scripts.map((script) => subagent(script, {}, 'subagent_fork')))
  expect(toolNames(turn.requests[0]!)).toContain('subagent')
  expect(children).toMatchObject({ peak: 2, finished: 5 })
  expect(toolNames(children.scripts[0]!.requests[0]!).filter((name) => DELEGATION_TOOLS.includes(name))).toEqual([])

  const child = host.script(runCode('return Object.keys(tools)'))
  await (await host.open({ preset: PROGRAMS })).run(nested(subagent(child)))
  await settled(host)
  expect(child.results[0]).toContain('"bash"')
  expect(child.results[0] + systemText(child.requests[0]!)).not.toMatch(/"subagent"|\bsubagent\??[:(]/)
})

test('a child’s persistent shell takes no more input once its parent has narrowed', async () => {
  await using host = await startHost({ install, profile: 'web' })
  const session = await host.open({ preset: 'minimal', mode: 'danger-full-access' })
  const [before, after] = [probe(host.machine.outside), probe(host.machine.outside)]
  const narrowFirst = async () => (await session.command('/permission workspace-write'), after.touch())
  const child = host.script(before.touch(), narrowFirst, bash('exit'), after.touch())
  await startDirectly(host, session, 'spawn', child)
  expect(child.results[1]).toContain('opened before your parent became workspace-write')
  expect(child.results[3]).toMatch(/denied|Read-only/)
  expect([before.made, after.made]).toEqual([true, false])
})
