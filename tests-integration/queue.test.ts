import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished, test } from 'vitest'
import type { Session } from './harness/host.ts'
import { createMachine } from './harness/machine.ts'
import { bash, call, nested, startModel, subagent, TOKENS_PER_REQUEST, type Script } from './harness/model.ts'
import { byRelease, dsh } from './harness/release.ts'
import { background, childId, crowd, fanOut, heardBy, lingering } from './harness/subagents.ts'
import { message, settled, started } from './harness/subagents.ts'
import { eventually, onlyOn, row, sharedHost } from './harness/suite.ts'

const GATE = 'delegate-policy'
const WIDE_WORKFLOWS = row(byRelease({ rc8: 'workflow-worker-thread', current: 'workflow-ptc' }), {
  provider: 'spawn',
  maxConcurrentAgents: 16,
})
const interrupt = (id: string) => call('interrupt_agent', { agent_id: id })
const logOf = async (session: Session) => JSON.stringify(await session.events())

describe('the queue of subagents', () => {
  const host = sharedHost({ install: [GATE] })
  async function open(config: object, ...rows: object[]) {
    await host.edit([row(GATE, config), WIDE_WORKFLOWS, ...rows])
    return host.open()
  }
  /** The number that the banner shows. */
  const waiting = ({ id }: Session): Promise<number> =>
    host.evaluate((ctx, id) => {
      const key = Object.getOwnPropertySymbols(ctx.root).find(({ description }) => description?.startsWith('dsh-gates'))
      return ctx.root[key!].sessions.get(ctx.agents.get(id).session).waiting
    }, id)
  /** Sends what the web UI sends when a person writes to a subagent. */
  const personWrites = (session: Session, child: string, { prompt }: Script) =>
    host.evaluate(
      async (ctx, { parent, child, text }) => {
        const [subagents, content, { signal }] = [ctx.get('subagents'), [{ type: 'text', text }], new AbortController()]
        const address = { parentSessionId: parent, childSessionId: child, mode: 'continuable', delivery: 'queue' }
        await (subagents.prompt?.({ ...address, requestId: text, content }, signal) ??
          subagents.followup(ctx.agents.get(parent), child, content, { source: { kind: 'user', rpcId: text }, signal }))
      },
      { parent: session.id, child, text: prompt },
    )

  test.each([
    ['calls', (scripts: Script[]) => scripts.map(background)],
    ['children of one workflow', fanOut],
  ])('with all defaults, twelve %s all run, eight at a time', async (_, calls) => {
    const session = await open({})
    const children = crowd(host, 12, 8)
    const turn = await session.run(calls(children.scripts))
    await eventually(() => children.finished).toBe(12)
    await settled(host)
    expect([children.peak, await waiting(session)]).toEqual([8, 0])
    expect(turn.results.join()).not.toMatch(/Error|null/)
  })

  onlyOn('current', 'rc.8 has no limit of its own').test.each([
    ['calls', (scripts: Script[]) => scripts.map(background)],
    ['children of one workflow', fanOut],
  ])('six %s all run when DSH’s own limit is the tighter one', async (_, calls) => {
    const session = await open({}, row('subagent', { maxActiveSubagents: 2 }))
    const children = crowd(host, 6, 2)
    await session.run(calls(children.scripts))
    await eventually(() => children.finished).toBe(6)
    await settled(host)
    expect([children.peak, await waiting(session)]).toEqual([2, 0])
    expect(await session.command('/gates log')).toContain('maxActiveSubagents')
  })

  test('a waiting start holds up no other call, says that it waits, and keeps the id that it was given', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [stuck, waiter, later] = [lingering(host), lingering(host), host.script()]
    let count = 0
    const turn = await session.run(
      background(stuck.script),
      [background(waiter.script), bash('echo still here')],
      async ({ results }) => {
        await stuck.begun()
        count = await waiting(session)
        return [message(childId(results[1]), later), interrupt(childId(results[0]))]
      },
    )
    expect(turn.results[0]).not.toContain('waiting')
    expect(turn.results.slice(1, 3)).toEqual([
      expect.stringContaining('waiting for a free slot (maxConcurrent)'),
      'still here\n',
    ])
    await eventually(() => started([waiter.script, later])).toBeGreaterThan(0)
    waiter.finish()
    await eventually(() => started([later])).toBe(1)
    await settled(host)
    expect(heardBy(later)).toContain(waiter.script.prompt)
    expect([count, await waiting(session)]).toEqual([1, 0])
  })

  test('a start that a program queued outlives the program', async () => {
    await host.edit([row(GATE, { maxConcurrent: 1 })])
    const session = await host.open({ programs: true })
    const [holder, waiter] = [lingering(host), host.script()]
    const turn = await session.run(nested(background(holder.script)), nested(background(waiter)))
    expect([turn.results[1], started([waiter])]).toEqual([expect.stringContaining('waiting for a free slot'), 0])
    holder.finish()
    await eventually(() => started([waiter])).toBe(1)
    await settled(host)
  })

  test('an interrupt takes one start out of the queue, and Stop takes the rest', async () => {
    const session = await open({ maxConcurrent: 1 })
    const [holder, thinking] = [lingering(host), Promise.withResolvers<void>()]
    const waiters = [host.script(), host.script(), host.script(), host.script()]
    const turn = session.run(
      background(holder.script),
      waiters.slice(0, 3).map(background),
      ({ results }) => interrupt(childId(results[1])),
      () => (thinking.resolve(), byRelease({ rc8: subagent(waiters[3]!), current: fanOut([waiters[3]!]) })),
    )
    await thinking.promise
    await eventually(() => waiting(session)).toBe(3)
    await session.cancel()
    expect((await turn).results[4]).toContain('was cancelled while it waited')
    await eventually(() => logOf(session)).toContain('Stop also cancelled 2 subagents that were still waiting')
    expect(await logOf(session)).not.toContain('[object Object]')
    holder.finish()
    await settled(host)
    expect(heardBy(await session.run()).match(/while it waited, and did not run/g)).toHaveLength(3)
    expect([started(waiters), await waiting(session)]).toEqual([0, 0])
  })

  test.each([
    ['models', { models: ['*-pro'] }],
    ['maxDepth', { maxDepth: 0 }],
    ['providers', { providers: ['fork'] }],
    ['maxTotal', { maxTotal: 1 }],
  ])('a start is judged again when its turn comes, and an idle parent is told of %s', async (rule, config) => {
    const session = await open({ maxConcurrent: 1 })
    const [holder, waiter] = [lingering(host), host.script()]
    const turn = await session.run(background(holder.script), background(waiter))
    await holder.begun()
    await host.edit([row(GATE, { maxConcurrent: 1, ...config })])
    holder.finish()
    await eventually(() => heardBy(turn)).toContain(`did not run when its turn came. ${GATE} (${rule})`)
    await settled(host)
    expect(started([waiter])).toBe(0)
    await session.close()
    expect((await (await host.open({ resume: session.id })).run(bash('echo open'))).results).toEqual(['open\n'])
  })

  test.each([
    ['this gate’s limit', { maxConcurrent: 1 }, 1],
    ['the default limits', {}, 8],
  ])('a person’s message to an idle subagent does not wait when %s filled the tree', async (_, config, size) => {
    const session = await open(config)
    const { results } = await session.run(background(host.script()))
    await settled(host)
    const holders = Array.from({ length: size }, () => lingering(host))
    const [waiter, reply] = [host.script(), host.script()]
    await session.run([...holders.map(({ script }) => background(script)), background(waiter)])
    await Promise.all(holders.map(({ begun }) => begun()))
    await personWrites(session, childId(results[0]), reply)
    await eventually(() => started([reply])).toBe(1)
    expect(started([waiter])).toBe(0)
    for (const { finish } of holders) finish()
    await eventually(() => started([waiter])).toBe(1)
    await settled(host)
  })

  test('a person’s message to a subagent renews the budget', async () => {
    const session = await open({ maxTokens: TOKENS_PER_REQUEST })
    const [spender, reply] = [host.script(bash('echo one'), bash('echo two')), host.script()]
    const { results } = await session.run(background(spender))
    await settled(host)
    expect(spender.requests).toHaveLength(1)
    await personWrites(session, childId(results[0]), reply)
    await eventually(() => started([reply])).toBe(1)
    await settled(host)
  })
})

onlyOn('current', 'a headless run on rc.8 never waits for background subagents').test(
  'a headless run ends only when its queue is empty',
  async () => {
    const [machine, model] = [createMachine(), await startModel()]
    onTestFinished(() => (model.close(), machine.remove()))
    await machine.install(GATE)
    machine.writePatch([row(GATE, { maxConcurrent: 1 })])
    const children = Array.from({ length: 5 }, () => model.script())
    const { prompt } = model.script(children.map(background))
    const run = promisify(execFile)(...dsh('--profile', 'headless', prompt), {
      cwd: machine.workspace,
      env: { ...machine.env, ...model.env },
    })
    run.child.stdin!.end()
    await run
    expect(started(children)).toBe(5)
  },
)
