// Times the real dsh with the bundle and without it.
import { startHost } from '../harness/host.ts'
import { createMachine, packAll, run, tarball } from '../harness/machine.ts'
import { bash, call, startModel, write } from '../harness/model.ts'
import { dsh } from '../harness/release.ts'
import { median } from './measure.ts'

const PAIRS = Number(process.argv[2] ?? 30)

const COMMANDS = [
  'git status --short | head -20',
  'mkdir -p build && cp notes-1.txt build/ && rm -rf build',
  'cat > config.json <<\'EOF\'\n{ "debug": true }\nEOF\nwc -l config.json',
  'for f in *.txt; do echo "$f"; done | sort | tail -3',
]
const STEPS = Array.from({ length: 200 }, (_, step) => {
  if (step % 5 === 1) return write(`notes-${step}.txt`)
  if (step % 5 === 2) return call('read', { file_path: `notes-${step - 1}.txt` })
  return bash(COMMANDS[step % COMMANDS.length]!)
})

async function wholeRuns() {
  const model = await startModel()
  const [stock, gated] = [createMachine(), createMachine()]
  await gated.plugin('add', tarball('bundle'))
  const times = new Map([stock, gated].map((machine) => [machine, [] as number[]]))
  // The first pair only warms the disk cache, and the order alternates.
  for (let pair = 0; pair <= PAIRS; pair++) {
    for (const machine of pair % 2 ? [stock, gated] : [gated, stock]) {
      const script = model.script(...STEPS)
      const env = { ...machine.env, ...model.env }
      const start = performance.now()
      await run(...dsh('--profile', 'headless', script.prompt), {
        cwd: machine.folder(`home/app-${pair}`),
        env,
      })
      if (pair > 0) times.get(machine)!.push(performance.now() - start)
      if (script.results.length !== STEPS.length || script.results.some((text) => text.startsWith('Error'))) {
        throw new Error('The run did not take every step.')
      }
      script.requests.length = 0
    }
  }
  const [without, withBundle] = [times.get(stock)!, times.get(gated)!]
  const longer = withBundle.map((time, pair) => (time / without[pair]! - 1) * 100)
  const mean = longer.reduce((sum, share) => sum + share) / PAIRS
  const error = Math.sqrt(longer.reduce((sum, share) => sum + (share - mean) ** 2, 0) / (PAIRS - 1) / PAIRS)
  console.log(
    `200 steps with boot, ${PAIRS} pairs: stock ${median(without).toFixed(0)} ms, bundle ${median(withBundle).toFixed(0)} ms;`,
    `longer by ${median(longer).toFixed(1)}% at the median, mean ${mean.toFixed(1)}% ± ${error.toFixed(1)}`,
  )
  for (const close of [stock.remove, gated.remove]) close()
  model.close()
}

/** Microseconds for one step's events and one call through DSH's pipeline to a tool that does nothing. */
async function callAt(install: string[], steps: number, command: string, calls: number) {
  await using host = await startHost({ install })
  const { id } = await host.open()
  const times = await host.evaluate(
    async (ctx, { id, steps, command, calls }) => {
      const [agent, tools] = [ctx.agents.get(id), ctx.get('tools')]
      const parameters = { type: 'object', properties: { command: { type: 'string' } } }
      tools.register({
        name: 'idle',
        description: '',
        parameters,
        output: { schema: {}, render: () => [] },
        execute: async () => 0,
      })
      const { session } = agent
      const timed = []
      session.append('turn/start', { turn: 1 })
      for (let step = 1; step <= steps + calls; step++) {
        const start = performance.now()
        session.append('step/start', { turn: 1, step })
        const exec = {
          callId: `c${step}`,
          name: 'idle',
          arguments: { command },
          agent,
          signal: new AbortController().signal,
        }
        if (step > steps && (await tools.execute(exec)).isError) throw new Error('The call was stopped.')
        session.append('step/end', { turn: 1, step })
        if (step > steps) timed.push((performance.now() - start) * 1000)
      }
      return timed
    },
    { id, steps, command, calls },
  )
  return median(times)
}

const removeTarballs = await packAll()
await wholeRuns()
const line = `${COMMANDS[1]}\n`
const cases = [
  ['from step 10', 10, line, 500],
  ['from step 10,000', 10_000, line, 500],
  ['a 100 KB command', 10, line.repeat(100_000 / line.length), 15],
] as const
for (const [name, ...rest] of cases) {
  const [stock, gated] = [await callAt([], ...rest), await callAt(['bundle'], ...rest)]
  console.log(`One call, ${name}: stock ${stock.toFixed(0)} µs, bundle ${gated.toFixed(0)} µs`)
}
removeTarballs()
