import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createMachine, type Machine } from './machine.ts'
import { startModel, type Step } from './model.ts'
import { dsh, PROGRAMS, RELEASE } from './release.ts'

export interface HostOptions {
  /** Folders in `packages/` whose tarballs are installed. */
  install?: string[]
  /** The user's patch rows. */
  patch?: object[]
  env?: Record<string, string>
  profile?: string
  /** Boots on this machine, and leaves it in place. */
  machine?: Machine
  /** False leaves approval prompts to the profile: nobody on headless, the browser on web. */
  answer?: boolean
}
export interface Prompt {
  tool: string
  reason: string
}
interface Opening {
  cwd?: string
  preset?: string
  mode?: string
  resume?: string
  fork?: { id: string; events: object[] }
  /** True makes `run_code` the session's only tool, as in the PTC preset. */
  programs?: boolean
}
type Outcome = 'allowed-once' | 'rejected' | 'cancelled'
export type Host = Awaited<ReturnType<typeof startHost>>
export type Session = Awaited<ReturnType<Host['open']>>

/** The Plugins page would otherwise try public registries, beside the one that pnpm is set to use. */
const NO_OTHER_REGISTRIES = [
  { id: 'ui-plugin-manager', config: { registryProbeEnabled: false } },
  { id: 'plugin-manager', config: { fallbackRegistries: [] } },
]

export const harnessFile = (name: string) => fileURLToPath(new URL(name, import.meta.url))

/** Boots the real dsh with a scripted model and a driver that plays the person. */
export async function startHost(options: HostOptions = {}) {
  const machine = options.machine ?? createMachine(options.profile)
  if (options.install?.length) await machine.install(...options.install)
  machine.writePatch(options.patch ?? [])
  const model = await startModel((subagent) => send('ended', subagent).catch(() => {}))
  const web = machine.profile === 'web'
  const driver = {
    id: 'test-driver',
    name: harnessFile('driver.mjs'),
    config: { answer: options.answer ?? true },
  }
  const overlay = join(machine.root, 'overlay.yml')
  const ownRunner = web ? [] : ['headless-runner', 'headless-startup'].map((id) => ({ id, disabled: true }))
  // Left alone, rc.8 can read a file in mid-save and then ignore the next 50 ms, and current DSH waits two seconds.
  const watch = { root: [], awaitWriteFinish: { stabilityThreshold: 30, pollInterval: 10 } }
  const liveEdits = { id: 'hmr', disabled: false, config: watch }
  const isWheelWeb = web && RELEASE === 'current'
  const offline = isWheelWeb ? NO_OTHER_REGISTRIES : []
  writeFileSync(overlay, JSON.stringify([...ownRunner, liveEdits, ...offline, { insert: [driver] }]))

  const listen = web ? ['--host', '127.0.0.1', '--port', '0', '--no-open'] : []
  const child = spawn(...dsh('--profile', machine.profile, '--patch', overlay, ...listen), {
    cwd: machine.folder('launch'),
    env: {
      ...machine.env,
      ...model.env,
      ...(isWheelWeb && { NODE_OPTIONS: `--require ${JSON.stringify(harnessFile('preload.cjs'))}` }),
      NODE_NO_WARNINGS: '1',
      ...options.env,
    },
    stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
  })
  const output = { stdout: '', stderr: '' }
  child.stdout!.on('data', (data) => (output.stdout += data))
  child.stderr!.on('data', (data) => (output.stderr += data))
  const exited = once(child, 'close')
  const died = exited.then(() => Promise.reject(new Error(`dsh exited:\n${output.stderr}`)))
  died.catch(() => {})

  const ready = Promise.withResolvers<void>()
  const pending = new Map<number, PromiseWithResolvers<any>>()
  const answerers = new Map<string, (prompt: Prompt & { shown?: any }) => Outcome | Promise<Outcome>>()
  let sent = 0

  function send(action: string, ...args: unknown[]): Promise<any> {
    const reply = Promise.withResolvers()
    pending.set(++sent, reply)
    child.send({ id: sent, action, args }, () => {})
    return Promise.race([reply.promise, died])
  }

  child.on('message', async ({ id, value, error, prompt, ready: isReady }: any) => {
    if (isReady) ready.resolve()
    else if (prompt) await send('answer', prompt.id, (await answerers.get(prompt.session)?.(prompt)) ?? 'rejected')
    else if (error) pending.get(id)!.reject(new Error(error))
    else pending.get(id)!.resolve(value)
  })

  async function stop() {
    child.kill()
    await exited
    model.close()
    if (!options.machine) machine.remove()
  }
  await Promise.race([ready.promise, died]).catch(async (error: unknown) => {
    await stop()
    throw error
  })

  /** Runs a self-contained function inside dsh. */
  const evaluate = <T, A>(inside: (ctx: any, argument: A, actions: any) => T, argument?: A): Promise<Awaited<T>> =>
    send('evaluate', inside.toString(), argument)

  async function open(how: Opening = {}) {
    const id: string = await send('open', { cwd: machine.workspace, ...how, toolsMode: how.programs && PROGRAMS })
    const session = {
      id,
      prompts: [] as Prompt[],
      /** What current DSH shows in place of each prompt's reason. */
      shown: [] as ({ en: string; zh: string } | undefined)[],
      answer: 'allowed-once' as Outcome | (() => Promise<Outcome>),
      /** Plays one turn. */
      async run(...steps: Step[]) {
        const script = model.script(...steps)
        await send('say', id, script.prompt)
        return script
      },
      say: (text: string, source: object) => send('say', id, text, source),
      command: (line: string): Promise<string> => send('command', id, line),
      events: (): Promise<{ type: string; data: any }[]> => send('events', id),
      cancel: () => send('cancel', id),
      close: () => send('close', id),
    }
    answerers.set(id, ({ tool, reason, shown }) => {
      session.prompts.push({ tool, reason })
      session.shown.push(shown)
      return typeof session.answer === 'string' ? session.answer : session.answer()
    })
    if (how.mode) await session.command(`/permission ${how.mode}`)
    return session
  }

  /** Saves the user's patch file and waits until DSH has applied it. */
  async function edit(rows: object[]) {
    const marker = `edit-${++sent}`
    const applied = () =>
      evaluate(async (ctx, id) => {
        const loader = ctx.get('loader')
        const seen = [...loader.entries()].some((entry: any) => entry.options.id === id)
        await new Promise((resolve) => setTimeout(resolve, 50))
        await loader.await()
        return seen
      }, marker)
    for (let tries = 0; tries < 400; tries++) {
      // Saved again now and then, since a save in the watcher's first moments is missed.
      if (tries % 40 === 0) machine.writePatch([...rows, { insert: [{ id: marker, name: 'none', disabled: true }] }])
      if (await applied()) return
    }
    throw new Error(`DSH did not apply the edit:\n${output.stderr}`)
  }

  return { machine, output, script: model.script, open, edit, evaluate, stop, [Symbol.asyncDispose]: stop }
}
