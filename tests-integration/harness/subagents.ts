// Scripted subagents, and the calls that start and reach them.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Host } from './host.ts'
import { call, subagent, workflow, type Script } from './model.ts'
import { byRelease } from './release.ts'
import { eventually } from './suite.ts'

/** All that the model had been told by its last request. On current DSH a child's answer is a message, not a result. */
export const heardBy = ({ requests }: Script) =>
  JSON.stringify(requests.at(-1)!.messages.filter(({ role }) => role !== 'assistant'))
export const started = (scripts: Script[]) => scripts.filter(({ requests }) => requests.length > 0).length
export const background = (script: Script) => subagent(script, { run_in_background: true })
export const message = (id: string, script: Script) =>
  call('send_message', { [byRelease({ rc8: 'subagent_id', current: 'agent_id' })]: id, message: script.prompt })
export const childId = (result: string | undefined) => /started subagent (\S+)/.exec(result!)![1]!
export const fanOut = (scripts: Script[]) =>
  workflow(
    `return await parallel(${JSON.stringify(scripts.map(({ prompt }) => prompt))}.map((task) => () => agent(task)))`,
  )
export const settled = (host: Host) =>
  eventually(() =>
    host.evaluate((ctx) =>
      ctx.agents.list().every(({ status, session }: any) => status === 'idle' && !session.header.origin),
    ),
  ).toBe(true)

/** Children that each take a while, and the most that were ever at work together. None ends until `least` have met. */
export function crowd(host: Host, size: number, least = 1) {
  let active = 0
  const met = Promise.withResolvers<void>()
  const tally = { peak: 0, finished: 0, scripts: [] as Script[] }
  const work = async () => {
    tally.peak = Math.max(tally.peak, ++active)
    if (active >= least) met.resolve()
    await met.promise
    await sleep(300)
    active--
    tally.finished++
    return 'Done.'
  }
  tally.scripts = Array.from({ length: size }, () => host.script(work))
  return tally
}

/** A child that works until it is told to stop. */
export function lingering(host: Host, ...then: Script['steps']) {
  const { promise, resolve } = Promise.withResolvers<void>()
  const [first = 'Done.', ...rest] = then
  const script = host.script(async (own) => (await promise, typeof first === 'function' ? first(own) : first), ...rest)
  return { script, finish: resolve, begun: () => eventually(() => script.requests.length).toBeGreaterThan(0) }
}
