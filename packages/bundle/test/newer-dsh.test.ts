import { homedir } from 'node:os'
import { setImmediate as tick } from 'node:timers/promises'
import { ask } from '@dsh-gates/rules-core'
import { defineGate } from '@dsh-gates/rules-core/host'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import * as escalation from '../src/bash-escalation-gate.ts'
import * as denylist from '../src/command-denylist.ts'
import * as delegation from '../src/delegate-policy.ts'
import * as ceiling from '../src/sandbox-ceiling.ts'
import { newerHost } from './double.ts'

const WIDER = { sandbox_permissions: 'danger-full-access', justification: 'Why' }
const DENIED = { kind: 'foreground', sandbox: { mode: 'workspace-write', denied: true } }
const CHILD = { origin: 'subagent', parentSession: 'root', delegationDepth: 1 }

let stderr = ''
beforeEach(() => {
  stderr = ''
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => Boolean((stderr += String(text))))
})
afterEach(() => vi.restoreAllMocks())

describe.each([{ registry: false }, { registry: true }])('on %j', (shape) => {
  test('a denial reveals the fields without registering again in mid-step', async () => {
    const host = await newerHost(shape)
    for (const plugin of [escalation, denylist, delegation, ceiling]) await host.load(plugin)
    const { agent, bailed } = await host.open('root')
    const fields = () => Object.keys(host.find('bash', agent).parameters.properties)
    expect([bailed, fields()]).toEqual([undefined, ['command', 'workdir']])

    const { registrations } = host.state
    host.state.value = DENIED
    await host.call(agent, 'bash', { command: 'ls', ...WIDER })
    agent.session.append('step/end')
    expect(fields()).toContain('sandbox_permissions')
    await host.call(agent, 'bash', { command: 'ls', ...WIDER })
    expect(host.ran).toEqual([{ command: 'ls' }, { command: 'ls', ...WIDER }])
    expect(host.state.registrations).toBe(registrations)
  })

  test('the denylist goes by the working directory, and reads apply_patch', async () => {
    const host = await newerHost(shape)
    await host.load(denylist)
    const { agent } = await host.open('root')
    agent.session.cwd = '/'
    expect(await host.call(agent, 'bash', { command: 'rm -rf home/dev/app' })).toContain('command-denylist')
    const input = '*** Begin Patch\n*** Update File: a\n*** Move to: home/dev/app/.dsh/gates.yml\r\n*** End Patch'
    expect(await host.call(agent, 'apply_patch', { input })).toContain('command-denylist')
    expect(host.ran).toEqual([])
  })
})

test.each([
  ['a failed runner', { ...DENIED, sandbox: { ...DENIED.sandbox, runnerFailed: true } }],
  ['an abort', { ...DENIED, aborted: true }],
  ['another mode’s denial', { sandbox: { mode: 'read-only', denied: true } }],
  ['a command promoted to a job', { kind: 'promoted', output: '[sandbox: escalation available — retry]' }],
])('%s earns no lease', async (_, value) => {
  const host = await newerHost()
  await host.load(escalation)
  const { agent } = await host.open('root')
  host.state.value = value
  expect(await host.call(agent, 'bash', { command: 'ls' })).not.toContain('escalation available')
  agent.session.append('step/end')
  await host.call(agent, 'bash', { command: 'ls', ...WIDER })
  expect(host.ran[1]).toEqual({ command: 'ls' })
})

test('a gate that arrives in mid-step leaves the tools alone until the step ends, and confines meanwhile', async () => {
  const host = await newerHost()
  const { agent } = await host.open('root')
  agent.status = 'running'
  await host.load(escalation)
  expect(await host.call(agent, 'bash', { command: 'ls', ...WIDER })).toContain('request ignored')
  expect([host.state.registrations, host.ran]).toEqual([0, [{ command: 'ls' }]])
  agent.session.append('step/end')
  expect(await host.call(agent, 'bash', { command: 'ls', ...WIDER })).toContain('ignored')
})

test('a sandboxed run_code is not inspected, but its escalation and apply_patch’s targets are held', async () => {
  const host = await newerHost()
  await host.load(ceiling, { escalation: 'workspace-write' })
  const { agent } = await host.open('root', {}, 'danger-full-access')
  expect(agent.session.mode).toBe('workspace-write')
  expect(await host.call(agent, 'run_code', { code: 'process.pid' })).toBe('ran')
  expect(await host.call(agent, 'run_code', { code: '1', ...WIDER })).toContain('(escalation) refused')
  const input = `*** Add File: ${process.env.DSH_HOME ?? `${homedir()}/.dsh`}/cordis.patch.yml`
  expect(await host.call(agent, 'apply_patch', { input })).toContain('dsh-config')
  expect(host.ran).toHaveLength(1)
})

test('bad config refuses every call although the failed plugin only warns, until it is fixed', async () => {
  const host = await newerHost()
  expect(await host.load(denylist, { deny: 5 })).toBe('failed')
  await tick()
  const { agent } = await host.open('root')
  expect(await host.call(agent, 'bash', { command: 'ls' })).toMatch(/bad-config.*deny: expected array/)
  expect(stderr).toContain('command-denylist: bad config: deny: expected array')
  expect((await host.services.commands.gates({ agent, rawInput: '' })).text).toContain(
    'command-denylist: refusing every call',
  )
  expect(host.ran).toEqual([])
  await host.load(denylist)
  expect(await host.call(agent, 'bash', { command: 'ls' })).toBe('ran')
})

test.each([
  [ceiling, 'sandboxPolicy', 'sandbox policy'],
  [ceiling, 'sandboxPolicy.overrideOf', 'sandbox policy'],
  [delegation, 'subagents.startActivation', 'start subagents'],
  [denylist, 'tools.guard', 'tool guard'],
])('$name refuses, and says so, without a seam (%#)', async (plugin, missing, words) => {
  const host = await newerHost({ without: [missing] })
  await host.load(plugin)
  const { agent } = await host.open('root')
  const refusal = await host.call(agent, 'bash', { command: 'ls' })
  for (const text of [refusal, stderr, (await host.services.commands.gates({ agent, rawInput: '' })).text])
    expect(text).toContain(words)
  expect(host.ran).toEqual([])
})

test('where tools cannot be listed, that is said, and a call is still confined', async () => {
  const host = await newerHost({ registry: true })
  delete host.services.tools.registrations.getAll
  await host.load(escalation)
  const { agent } = await host.open('root')
  expect(await host.call(agent, 'bash', { command: 'ls', ...WIDER })).toContain('request ignored')
  expect(stderr).toContain('tool schemas cannot be changed on this DSH')
})

test.each([
  ['nested', (parent: unknown) => ({ request: { parent } })],
  ['flat', (parent: unknown) => ({ parent })],
])('startActivation with a %s spec holds its slot until the result settles', async (_, spec) => {
  const host = await newerHost()
  await host.load(delegation, { maxConcurrent: 1 })
  const { agent } = await host.open('root')
  const start = (provider = 'spawn') => host.services.subagents.startActivation({ provider, ...spec(agent) })
  await expect(start('codex')).rejects.toThrow('providers')
  await start()
  const second = start()
  await tick()
  expect(host.activations).toHaveLength(1)
  host.activations[0]()
  expect((await second).childId).toBe('child-2')
})

test('a child keeps send_message, and can message its parent when the budget is spent', async () => {
  const host = await newerHost()
  await host.load(delegation, { maxDepth: 1, maxTokens: 0, tools: { allow: [] } })
  const [parent, child] = [(await host.open('root')).agent, (await host.open('child', CHILD)).agent]
  expect([...child.hidden]).toEqual(['bash', 'apply_patch'])
  const { sendMessage } = host.services.subagents
  expect(await sendMessage(child, 'root', [], {})).toBe('delivered')
  await expect(sendMessage(parent, 'child', [], {})).rejects.toThrow('maxTokens')
})

test.each([
  ['throws', () => JSON.parse('{'), 'JSON'],
  ['is async', async () => ask('late', 'Too late.'), 'must return'],
])('a gate whose decide %s refuses the call and names the cause', async (_, decide, cause) => {
  const host = await newerHost()
  await host.load(defineGate({ name: 'broken', create: () => ({ decide: decide as never }) }))
  const { agent } = await host.open('root')
  expect(await host.call(agent, 'bash', { command: 'ls' })).toMatch(new RegExp(`broken \\(gate-error\\).*${cause}`))
  expect(host.ran).toEqual([])
})
