import { setImmediate as tick } from 'node:timers/promises'
import { ask } from '@dsh-gates/rules-core'
import { defineGate } from '@dsh-gates/rules-core/host'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import * as escalation from '../src/bash-escalation-gate.ts'
import * as denylist from '../src/command-denylist.ts'
import * as delegation from '../src/delegate-policy.ts'
import * as ceiling from '../src/sandbox-ceiling.ts'
import { newerHost } from './double.ts'

const WIDER = { sandbox_permissions: 'danger-full-access', justification: 'Why' }
const DENIED = { kind: 'foreground', sandbox: { mode: 'workspace-write', denied: true } }

let stderr = ''
beforeEach(() => {
  stderr = ''
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => Boolean((stderr += String(text))))
})
afterEach(() => vi.restoreAllMocks())

test('a denial reveals the fields without registering again in mid-step', async () => {
  const host = await newerHost()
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

test('the denylist reads apply_patch', async () => {
  const host = await newerHost()
  await host.load(denylist)
  const { agent } = await host.open('root')
  const input = '*** Begin Patch\n*** Update File: a\n*** Move to: .dsh/gates.yml\r\n*** End Patch'
  expect(await host.call(agent, 'apply_patch', { input })).toContain('command-denylist')
  expect(host.ran).toEqual([])
})

test.each([
  ['a failed runner', { ...DENIED, sandbox: { ...DENIED.sandbox, runnerFailed: true } }],
  ['an abort', { ...DENIED, aborted: true }],
  ['another mode’s denial', { sandbox: { mode: 'read-only', denied: true } }],
])('%s earns no lease', async (_, value) => {
  const host = await newerHost()
  await host.load(escalation)
  const { agent } = await host.open('root')
  host.state.value = value
  await host.call(agent, 'bash', { command: 'ls' })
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

test('the ceiling holds the targets of apply_patch', async () => {
  const host = await newerHost()
  await host.load(ceiling)
  const { agent } = await host.open('root')
  const input = `*** Add File: ${process.env.DSH_HOME}/cordis.patch.yml`
  expect(await host.call(agent, 'apply_patch', { input })).toContain('dsh-config')
  expect(host.ran).toEqual([])
})

test.each([
  [ceiling, 'sandboxPolicy', 'sandbox policy'],
  [ceiling, 'sandboxPolicy.overrideOf', 'sandbox policy'],
  [delegation, 'subagents.startActivation', 'start subagents'],
  [denylist, 'tools.guard', 'tool guard'],
])('$name refuses, and says so, without a seam (%#)', async (plugin, missing, words) => {
  const host = await newerHost(missing)
  await host.load(plugin)
  const { agent } = await host.open('root')
  const refusal = await host.call(agent, 'bash', { command: 'ls' })
  for (const text of [refusal, stderr, (await host.services.commands.gates({ agent, rawInput: '' })).text])
    expect(text).toContain(words)
  expect(host.ran).toEqual([])
})

test('where tools cannot be listed, that is said, and a call is still confined', async () => {
  const host = await newerHost()
  delete host.services.tools.registrations.getAll
  await host.load(escalation)
  const { agent } = await host.open('root')
  expect(await host.call(agent, 'bash', { command: 'ls', ...WIDER })).toContain('request ignored')
  expect(stderr).toContain('tool schemas cannot be changed on this DSH')
})

test('startActivation with a flat spec holds its slot until the result settles', async () => {
  const host = await newerHost()
  await host.load(delegation, { maxConcurrent: 1 })
  const { agent } = await host.open('root')
  const start = (provider = 'spawn') => host.services.subagents.startActivation({ provider, parent: agent })
  await expect(start('codex')).rejects.toThrow('providers')
  await start()
  await start()
  await tick()
  expect(host.activations).toHaveLength(1)
  host.activations[0]()
  await expect.poll(() => host.activations).toHaveLength(2)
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
