// A stand-in for DSH after 0.2.3-alpha.2, which cannot be installed to test against. It has the shapes of upstream's
// source, on real cordis: no `tools.schemas()`, `exec.definition`, and only `run_code` listed under PTC.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Context } from '@deepseek-ai/cordis'
import { onTestFinished, vi } from 'vitest'

const ESCALATION = { sandbox_permissions: { enum: ['workspace-write', 'danger-full-access'] }, justification: {} }

/** `without` names the services, or their members, that this DSH lacks. */
export async function newerHost(...without: string[]) {
  const dshHome = mkdtempSync(join(tmpdir(), 'dsh-home-'))
  vi.stubEnv('DSH_HOME', dshHome)
  onTestFinished(() => rmSync(dshHome, { recursive: true }))
  const root: any = new Context()
  root[Symbol.for('cordis.root')] = root
  const [guards, agents, ran] = [new Set<any>(), new Map<string, any>(), [] as any[]]
  const state = { value: {} as any, prompts: [] as any[], registrations: 0 }
  const define = (name: string, properties: object) => ({
    name,
    description: name,
    parameters: { properties },
    output: { schema: {} },
    execute: async (args: unknown) => (ran.push(args), state.value),
  })
  const stock = [
    define('bash', { command: {}, workdir: {}, ...ESCALATION }),
    define('apply_patch', { input: {}, ...ESCALATION }),
    define('run_code', { code: {}, ...ESCALATION }),
  ]
  const all = (agent: any) =>
    stock.filter(({ name }) => !agent?.hidden.has(name)).map((tool) => agent?.own.get(tool.name) ?? tool)
  const find = (name: string, agent: any) => all(agent).find((tool) => tool.name === name)
  const listing = {
    get: (name: string) => (name === 'run_code' ? find(name, undefined) : undefined),
    registrations: { get: find, getAll: all },
  }

  const activations: any[] = []
  const services: Record<string, any> = {
    tools: { ...listing, guard: (guard: unknown) => (guards.add(guard), () => guards.delete(guard)) },
    agents: { get: (id: string) => agents.get(id), list: () => [...agents.values()] },
    sandboxPolicy: {
      defaultMode: 'workspace-write',
      overrideOf: (session: any) => session.mode,
      resolve: ({ session, mode }: any = {}) => ({
        mode: mode ?? session?.mode ?? 'workspace-write',
        workspaceRoot: '/home/dev/app',
      }),
    },
    approval: {
      overrideOf: () => 'ask',
      request: async (request: unknown) => (state.prompts.push(request), 'rejected'),
    },
    ptcRuntime: { language: 'typescript', sandboxMode: 'workspace-write' },
    commands: { register: (command: any) => (services.commands.gates = command.handler), execute: async () => {} },
    subagents: {
      getProvider: (name: string) => (name === 'spawn' ? { prepareContinuable() {} } : {}),
      async startActivation() {
        const { promise, resolve } = Promise.withResolvers()
        return { childId: `child-${activations.push(resolve)}`, result: promise }
      },
      sendMessage: async () => 'delivered',
    },
  }
  for (const path of without) {
    const [service, member] = path.split('.')
    if (member) delete services[service!][member]
    else delete services[service!]
  }
  for (const [name, service] of Object.entries(services)) root.provide(name, service)

  async function open(id: string, header: object = {}, mode = 'workspace-write') {
    const session: any = { id, header: { cwd: '/home/dev/app', ...header }, mode, requestHeader: () => undefined }
    session.append = (type: string, data: any = {}) => {
      root.emit('session/event', session, { type, data })
      if (type === 'sandbox/mode') session.mode = data.mode
    }
    const [own, hidden] = [new Map(), new Set()]
    const tools = {
      ...listing,
      register(tool: any) {
        if (tool.name === 'run_code') throw new Error('reserved')
        state.registrations++
        own.set(tool.name, tool)
        return () => own.delete(tool.name)
      },
      restrict: ({ deny: [name] }: any) => (hidden.add(name), () => hidden.delete(name)),
    }
    const agent = { id, session, own, hidden, status: 'idle', options: {}, ctx: { get: () => tools } }
    agents.set(id, agent)
    // Serial: a listener that returns a value would skip the rest.
    return { agent, bailed: await root.serial('agent/created', { agent }) }
  }

  /** The refusal, or the text of the result. */
  async function call(agent: any, name: string, args: unknown): Promise<string> {
    const exec = {
      token: Symbol(),
      callId: 'c',
      name,
      arguments: args,
      agent,
      definition: find(name, agent),
    }
    using _ended = { [Symbol.dispose]: () => root.emit('tools/result', exec) }
    const decision = await root.waterfall('tools/pre-execute', exec, async () => ({ kind: 'allow' }))
    const refusal = decision.reason ?? [...guards].map((guard) => guard(exec)).find(Boolean)
    if (refusal) return refusal
    const value = await root.waterfall('tools/execute', exec, () => find(name, agent).execute(exec.arguments, exec))
    const result = { isError: false, value, content: [{ type: 'text', text: value.output ?? 'ran' }] }
    const { content = result.content } = await root.waterfall('tools/post-execute', exec, result, async () => ({
      kind: 'accept',
    }))
    return content[0].text
  }

  /** A plugin that fails to load only warns. */
  const load = (plugin: object, config?: object) => Promise.resolve(root.plugin(plugin, config)).catch(() => 'failed')

  return { root, services, state, ran, activations, open, call, load, find }
}
