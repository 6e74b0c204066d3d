import { describe, expect, test } from 'vitest'
import { run } from './harness/machine.ts'
import { bash, call, FULL_ACCESS, offeredModes, subagent } from './harness/model.ts'
import { RELEASE } from './harness/release.ts'
import { onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const GATES = ['bash-escalation-gate', 'command-denylist', 'delegate-policy', 'sandbox-ceiling']
const denyTouch = row('command-denylist', { deny: ['touch'] })
const OFF = GATES.map((id) => ({ id, disabled: true }))

onlyOn('rc8', 'the heap limits are tested without DSH, so once is enough').test.each([
  ['bash', '', 'ab cd ef\n'],
  ['bash', 'rm -rf ', 'a1 '],
  ['bash', 'echo ', '"$a"'],
  ['bash', '', 'echo $(ls) '],
  ['bash', '', 'abcdefg=1\n'],
  ['bash', 'python3 - <<"PY"\n', 'x=open("a","w")\n'],
  ['pwsh', '', '$a=1;'],
  ['pwsh', '', 'Write-Host "building the project" -ForegroundColor Green\n'],
])('a megabyte of %s %j %j is judged within a 150 MB heap', async (shell, start, unit) => {
  const library = new URL('../packages/command-denylist/dist/index.js', import.meta.url)
  const code = `
    const [library, shell, start, unit] = process.argv.slice(1)
    const { createDenylist } = await import(library)
    console.log(createDenylist().check(start + unit.repeat(1e6 / unit.length), { shell }).rule ?? 'allow')`
  const flags = ['--max-old-space-size=150', '--max-semi-space-size=8', '--input-type=module']
  const { stdout } = await run(process.execPath, [...flags, '-e', code, library.href, shell, start, unit])
  expect(stdout).toMatch(/^(?:allow|shell\/too-complex)\n$/)
})

describe('the bundle under stress', () => {
  const host = sharedHost({ install: ['bundle'], patch: [denyTouch] })

  /** Everything that a gate could leave behind in the host. */
  const traces = (id: string) =>
    host.evaluate((ctx, id) => {
      const [agent, tools] = [ctx.agents.get(id), ctx.get('tools')]
      const hooks = Object.entries<unknown[]>(ctx.events._hooks).filter(([, list]) => list.length > 0)
      return {
        listeners: Object.fromEntries(hooks.map(([name, list]) => [name, list.length])),
        guards: [...tools.layers.global.guards.values()].length,
        wrappers: ['sandboxPolicy', 'subagents', 'approval'].flatMap((name) =>
          Object.entries(ctx.get(name)[Symbol.for('cordis.original')]).flatMap(([key, value]) =>
            typeof value === 'function' ? key : [],
          ),
        ),
        hasVariant: tools.get('bash', agent) !== tools.get('bash'),
        agentEffects: agent.ctx.fiber.getEffects().length,
        rootEffects: ctx.root.fiber.getEffects().length,
        commands: ctx.get('commands').list(agent).length,
      }
    }, id)

  test('a hundred reloads let no call slip through and leave nothing behind', async () => {
    await host.edit(OFF)
    const session = await host.open()
    const stock = await traces(session.id)
    await host.edit([denyTouch])
    const gated = await traces(session.id)
    expect(gated).toMatchObject({ hasVariant: true, guards: stock.guards + 1 })

    const file = probe(host.machine.workspace)
    const outcome = await host.evaluate(
      async (ctx, { id, args, gates }) => {
        const [agent, tools, policy] = [ctx.agents.get(id), ctx.get('tools'), ctx.get('sandboxPolicy')]
        const entries = [...ctx.get('loader').entries()].filter(({ options }: any) => gates.includes(options.id))
        const calls = []
        let unwrapped = 0
        for (let round = 0; round < 100; round++) {
          const state = { done: false }
          const edits = entries.map((entry: any) =>
            entry.update({ config: { ...entry.options.config, auditFile: round % 2 ? undefined : '' } }),
          )
          const reload = Promise.all(edits).finally(() => (state.done = true))
          // One call in every microtask of the reload.
          for (let tick = 0; !state.done && tick < 500; tick++) {
            calls.push(
              tools.execute({
                callId: `${round}-${tick}`,
                name: 'bash',
                arguments: args,
                agent,
                signal: new AbortController().signal,
              }),
            )
            if (!Object.hasOwn(policy, 'resolve')) unwrapped++
            await Promise.resolve()
          }
          await reload
        }
        const results = await Promise.all(calls)
        return { calls: calls.length, slipped: results.filter(({ isError }) => !isError).length, unwrapped }
      },
      { id: session.id, args: file.touch().args, gates: GATES },
    )
    expect(outcome.calls).toBeGreaterThanOrEqual(200)
    expect([outcome.slipped, outcome.unwrapped, file.made]).toEqual([0, 0, false])
    expect(await traces(session.id)).toEqual(gated)

    await host.edit(OFF)
    expect(await traces(session.id)).toEqual(stock)
    expect(offeredModes((await session.run()).requests[0]!, 'bash')).toHaveLength(2)
    await host.edit([denyTouch])
  })

  test('malformed arguments never run a stopped command, and never stop the host', async () => {
    const session = await host.open()
    const file = probe(host.machine.workspace)
    const command = `touch ${file.path}`
    const odd: any[] = [null, 7, true, '', command, [command], { command }, { toString: 1 }, 'a\0b', 'x'.repeat(10_000)]
    const tools = ['bash', 'write', 'run_code', 'workflow', 'terminal_send', 'str_replace_editor']
    const calls = odd.flatMap((value) => [
      // Current DSH drops the model's whole answer if a call's arguments are not an object.
      ...(RELEASE === 'rc8' || value?.constructor === Object ? tools.map((name) => call(name, value)) : []),
      ...['workdir', 'timeoutMs', 'run_in_background', 'sandbox_permissions', 'justification'].map((key) =>
        bash(command, { [key]: value }),
      ),
      call('bash', { command: value, description: 'Odd' }),
      call('bash', { command: [value], description: 'Odd' }),
      call('edit', { file_path: value }),
    ])
    const turn = await session.run(calls, bash('echo alive'))
    expect([turn.results.length, turn.results.at(-1)]).toEqual([calls.length + 1, 'alive\n'])
    expect([file.made, session.prompts]).toEqual([false, []])
  })

  test.each([
    ['sandboxPolicy', 'overrideOf'],
    ['approval', 'overrideOf'],
    ['approval', 'request'],
    ['subagents', 'getProvider'],
  ])('a throwing %s.%s lets nothing through, and the host goes on', async (service, method) => {
    await host.edit([row('command-denylist', { ask: ['touch'] })])
    const session = await host.open()
    const [file, child] = [probe(host.machine.outside), host.script()]
    const breakIt = () =>
      host.evaluate(
        (ctx, [service, method]) => {
          const target = ctx.get(service)[Symbol.for('cordis.original')]
          const original = Object.getOwnPropertyDescriptor(target, method)
          target[method] = () => {
            throw new Error('service is down')
          }
          const mend = () => (original ? Object.defineProperty(target, method, original) : delete target[method])
          Object.assign(globalThis, { mend })
        },
        [service, method] as const,
      )
    const attempt = service === 'subagents' ? subagent(child) : file.touch(FULL_ACCESS)
    const turn = await session.run(file.touch(), async () => (await breakIt(), attempt))
    await host.evaluate(() => void (globalThis as any).mend())
    expect(turn.results[0]).toContain('denied')
    expect([file.made, child.requests]).toEqual([false, []])
    const next = await session.run(bash('echo alive'))
    expect(JSON.stringify(next.requests[0])).toContain('service is down')
    expect(next.results).toEqual(['alive\n'])
  })

  test('3,000 sessions opened and closed are all let go, and leave the heap flat', { timeout: 600_000 }, async () => {
    // Without the parts of DSH that keep something of every session in memory.
    const stores = ['session-persistence-jsonl', 'session-checkpoint-policy', 'session-projection-cache']
    await host.edit([denyTouch, ...stores.map((id) => ({ id, disabled: true }))])
    const churn = (count: number) =>
      host.evaluate(
        async (ctx, { count, cwd }, actions) => {
          const sessions = []
          for (let index = 0; index < count; index++) {
            const id = await actions.open({ cwd })
            sessions.push(new WeakRef(ctx.agents.get(id).session))
            const args = { command: `touch ${index}`, description: 'Refused' }
            const execution = { callId: 'c', name: 'bash', arguments: args, signal: new AbortController().signal }
            const { isError } = await ctx.get('tools').execute({ ...execution, agent: ctx.agents.get(id) })
            if (!isError) throw new Error('the gates are not on')
            await actions.close(id)
            if (index % 100 === 0) await new Promise(setImmediate)
          }
          await new Promise((resolve) => setTimeout(resolve, 500))
          actions.collectGarbage()
          return { heap: process.memoryUsage().heapUsed, kept: sessions.filter((session) => session.deref()).length }
        },
        { count, cwd: host.machine.workspace },
      )
    const warm = await churn(1000)
    const after = await churn(2000)
    expect(after.kept).toBe(0)
    // A session that was kept would hold tens of kilobytes.
    expect((after.heap - warm.heap) / 2000).toBeLessThan(1000)
  })
})
