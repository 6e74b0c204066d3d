import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { createMachine } from './machine.ts'
import { startModel, type Step } from './model.ts'
import { dsh } from './release.ts'

type Profile = 'sdk' | 'sdk-minimal' | 'acp'

/**
 * Boots dsh with the bundle as an SDK program or an editor does: with no driver inside it, and JSON-RPC on its standard
 * streams. `patch` is the text of the user's patch file.
 */
export async function startEmbedded(profile: Profile, patch = '[]') {
  const machine = createMachine(profile)
  await machine.install('bundle')
  machine.writePatch(patch)
  const model = await startModel()
  const cwd = machine.workspace
  const child = spawn(...dsh('--profile', profile), { cwd, env: { ...machine.env, ...model.env } })
  let stderr = ''
  child.stderr.on('data', (data) => (stderr += data))
  const exited = once(child, 'close')
  const died = exited.then(() => Promise.reject(new Error(`dsh exited:\n${stderr}`)))
  died.catch(() => {})

  const replies: PromiseWithResolvers<any>[] = []
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  function request(method: string, params: object): Promise<any> {
    const reply = Promise.withResolvers()
    send({ id: replies.push(reply), method, params })
    return Promise.race([reply.promise, died])
  }

  const client = {
    machine,
    /** The notifications and requests that dsh sent to the program or the editor. */
    received: [] as { method: string; params: any }[],
    /** The editor's choice in each permission request. */
    answer: 'reject-once' as 'allow-once' | 'reject-once',
    /** Plays one turn. */
    async run(...steps: Step[]) {
      const script = model.script(...steps)
      const blocks = [{ type: 'text', text: script.prompt }]
      if (profile === 'acp') {
        await request('session/prompt', { sessionId, prompt: blocks })
      } else {
        await request('session/prompt', { sessionId, contentBlocks: blocks })
        await request('session/wait', { sessionId })
      }
      return script
    },
    async [Symbol.asyncDispose]() {
      child.kill()
      await exited
      model.close()
      machine.remove()
    },
  }

  // A line that is not JSON throws here, as it would break a real client.
  createInterface(child.stdout).on('line', (line) => {
    const { id, method, params, result, error } = JSON.parse(line)
    if (method) client.received.push({ method, params })
    else if (error) replies[id - 1]!.reject(new Error(JSON.stringify(error)))
    else replies[id - 1]!.resolve(result)
    if (method === 'session/request_permission') {
      send({ id, result: { outcome: { outcome: 'selected', optionId: client.answer } } })
    }
  })

  async function openSession(): Promise<string> {
    if (profile === 'acp') {
      await request('initialize', { protocolVersion: 1, clientCapabilities: {} })
      return (await request('session/new', { cwd, mcpServers: [] })).sessionId
    }
    await request('initialize', { cwd, provider: 'deepseek-official', model: 'deepseek-v4-flash' })
    return 'session-1'
  }
  const sessionId = await openSession().catch(async (error: unknown) => {
    await client[Symbol.asyncDispose]()
    throw error
  })
  return client
}
