import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { byRelease } from './release.ts'
import { chatCompletions, messages, type Message, type ModelRequest } from './wire.ts'

export { TOKENS_PER_REQUEST, type ModelRequest } from './wire.ts'

export interface ToolCall {
  name: string
  args: unknown
  /** The model takes its next step only when the subagent that this call started has ended. */
  waits?: boolean
}
/** Text ends the turn; a list is parallel calls. */
export type Reply = string | ToolCall | ToolCall[]
export type Step = Reply | ((script: Script) => Reply | Promise<Reply>)

/** What the model does when it is sent `prompt`, and what it saw on the way. */
export interface Script {
  prompt: string
  steps: Step[]
  requests: ModelRequest[]
  /** The tool results of the latest request, in order. */
  results: string[]
}

/** A model on loopback that plays scripts. `ended` resolves when the subagent with that id has ended. */
export async function startModel(ended?: (subagent: string) => Promise<unknown>) {
  const scripts: Script[] = []
  const awaitedCalls = new Set<string | undefined>()
  let callCount = 0

  function encode({ name, args, waits }: ToolCall) {
    const id = `call_${callCount++}`
    if (waits) awaitedCalls.add(id)
    return { id, name, arguments: JSON.stringify(args) }
  }

  async function reply(request: ModelRequest): Promise<Reply> {
    if (!request.tools) return 'Scripted session'
    const scriptFor = ({ role, content }: Message) =>
      role === 'user' ? scripts.find(({ prompt }) => content?.includes(prompt)) : undefined
    const start = request.messages.findLastIndex(scriptFor)
    const script = start < 0 ? undefined : scriptFor(request.messages[start]!)
    if (!script) return 'Done.'
    const since = request.messages.slice(start)
    script.requests.push(request)
    script.results = since.filter(({ role }) => role === 'tool').map(({ content }) => content ?? '')
    for (const { tool_call_id, content } of since) {
      const child = awaitedCalls.delete(tool_call_id) && /started subagent (\S+)/.exec(content!)?.[1]
      if (child) await ended?.(child)
    }
    const step = script.steps[since.filter(({ role }) => role === 'assistant').length] ?? 'Done.'
    return typeof step === 'function' ? step(script) : step
  }

  async function respond(incoming: IncomingMessage, response: ServerResponse) {
    const wire = incoming.url!.includes('/messages') ? messages : chatCompletions
    const answer = await reply(wire.read(await json(incoming)))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(wire.write(typeof answer === 'string' ? answer : [answer].flat().map(encode)))
  }

  const server = createServer((incoming, response) => {
    if (incoming.method !== 'POST') return void response.writeHead(404).end()
    respond(incoming, response).catch((error: unknown) => {
      console.error('A scripted step failed:', error)
      response.writeHead(400).end(String(error))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    /** What points dsh at this model. */
    env: {
      DEEPSEEK_API_KEY: 'scripted',
      DEEPSEEK_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    },
    script: (...steps: Step[]): Script => {
      const script = { prompt: `[script ${scripts.length}]`, steps, requests: [], results: [] }
      scripts.push(script)
      return script
    },
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}

export const call = (name: string, args: unknown): ToolCall => ({ name, args })
export const bash = (command: string, more: object = {}) => call('bash', { command, description: 'Run it', ...more })
export const write = (file_path: string, more: object = {}) => call('write', { file_path, content: 'new', ...more })
export const runCode = (code: string) => call('run_code', { code, description: 'Run a program' })
export const workflow = (script: string) => call('workflow', { script, meta: { name: 'flow', description: 'A flow' } })
/** A call made from inside a program. */
export const nested = ({ name, args }: ToolCall) => runCode(`return await tools.${name}(${JSON.stringify(args)})`)

/**
 * Starts a subagent, and waits for it unless `more` has `run_in_background: true`. Current DSH has no such argument:
 * its result is always "started subagent <id>", and the child's answer comes later as a message.
 */
export function subagent(script: Script, more: Record<string, unknown> = {}, name = 'subagent'): ToolCall {
  const { run_in_background = false, ...rest } = more
  const args = { description: 'A task', prompt: script.prompt, ...rest }
  return byRelease({
    rc8: call(name, { ...args, run_in_background }),
    current: { name, args, waits: !run_in_background },
  })
}

export const FULL_ACCESS = { sandbox_permissions: 'danger-full-access', justification: 'It writes elsewhere.' }

/** The system text in force. Current DSH sends a change to it as a later message. */
export const systemText = (request: ModelRequest) =>
  request.messages.findLast(({ role }) => role === 'system')!.content!
export const toolNames = (request: ModelRequest) => request.tools.map((tool) => tool.function.name)
export const toolOf = (request: ModelRequest, name: string) =>
  request.tools.find((tool) => tool.function.name === name)!.function
export const offeredModes = (request: ModelRequest, name: string): string[] | undefined =>
  toolOf(request, name).parameters.properties.sandbox_permissions?.enum
