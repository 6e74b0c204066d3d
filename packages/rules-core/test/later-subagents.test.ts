// Releases after 0.2.1-rc.2 cannot be installed yet, so these use stand-ins with the shapes that their source has.
import { expect, test } from 'vitest'
import { DecisionLog } from '../src/host/decisions/log.ts'
import { interceptSubagents } from '../src/host/dsh/subagents.ts'
import { roleOf } from '../src/host/dsh/tools.ts'
import { Hub } from '../src/host/hub.ts'
import { sessionOf } from '../src/host/sessions.ts'

const contextWith = (services: Record<string, unknown>): any => ({
  get: (name: string) => services[name],
  effect: (start: () => unknown) => start(),
})

test('a tool that returns an activation and a name is a delegation tool', () => {
  const properties = { kind: { type: 'string', const: 'activation' }, name: { type: 'string' } }
  expect(roleOf('helper', { parameters: {}, output: { schema: { properties } } } as any)).toBe('delegate')
})

test('a grandchild that was woken without its parent still belongs to its tree', () => {
  const root = { session: { id: 'root', header: {} } }
  const header = { origin: 'subagent', parentSession: 'closed', delegationDepth: 2 }
  const grandchild = { session: { id: 'grandchild', header } as any }
  const agents = new Map<string, object>(Object.entries({ root, grandchild }))
  const hub = new Hub(contextWith({ agents, subagents: { rootOf: () => root } }), [], new DecisionLog(''))
  expect(sessionOf(hub, grandchild.session).root.id).toBe('root')
})

test('once DSH names its subagents, no id is promised for a waiting start, and messages go straight through', async () => {
  const subagents = {
    getProvider: () => ({}),
    startActivation: async (_spec: object) => ({ childId: 'id', name: 'reader' }),
    sendMessage: async () => 'delivered',
  }
  const callers: string[] = []
  interceptSubagents(contextWith({ subagents }), {
    start: (request) => (callers.push(request.caller), request.proceed()),
    message: async () => 'held',
    interrupt: () => {},
  })
  expect(await subagents.sendMessage()).toBe('held')
  await subagents.startActivation({ provider: 'spawn', delivery: 'parent' })
  await subagents.startActivation({ provider: 'spawn', delivery: 'parent' })
  expect([callers, await subagents.sendMessage()]).toEqual([['background', 'other'], 'delivered'])
})
