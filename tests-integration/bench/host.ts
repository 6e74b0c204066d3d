// Times the real dsh with the bundle and without it: node host.ts [--pairs n] [ordinary|destructive|short|calls ...]
// DSH_RELEASE=current takes current DSH. The tasks are in tasks.ts.
import { parseArgs } from 'node:util'
import { startHost } from '../harness/host.ts'
import { createMachine, packAll, run } from '../harness/machine.ts'
import { startModel, type ToolCall } from '../harness/model.ts'
import { dsh, RELEASE } from '../harness/release.ts'
import { median } from './measure.ts'
import { buildProject, TASKS } from './tasks.ts'

const { values, positionals } = parseArgs({
  options: { pairs: { type: 'string', default: '12' } },
  allowPositionals: true,
})
const PAIRS = Number(values.pairs)

async function wholeRuns(name: string, steps: readonly ToolCall[]) {
  const model = await startModel()
  const [stock, gated] = [createMachine(), createMachine()]
  await gated.install('bundle')
  const times = new Map([stock, gated].map((machine) => [machine, [] as number[]]))
  // The first pair only warms the disk cache, and the order alternates.
  for (let pair = 0; pair <= PAIRS; pair++) {
    for (const machine of pair % 2 ? [stock, gated] : [gated, stock]) {
      const cwd = machine.folder(`home/app-${pair}`)
      buildProject(cwd)
      const script = model.script(...steps)
      const start = performance.now()
      await run(...dsh('--profile', 'headless', script.prompt), { cwd, env: { ...machine.env, ...model.env } })
      if (pair > 0) times.get(machine)!.push(performance.now() - start)
      const failed = script.results.find((text) => /^Error|\[exit code: [1-9]/m.test(text))
      if (failed || script.results.length !== steps.length) throw new Error(failed ?? 'The run ended early.')
      script.requests.length = 0
    }
  }
  const [without, withBundle] = [times.get(stock)!, times.get(gated)!]
  const longer = withBundle.map((time, pair) => (time / without[pair]! - 1) * 100)
  const mean = longer.reduce((sum, share) => sum + share) / PAIRS
  const error = Math.sqrt(longer.reduce((sum, share) => sum + (share - mean) ** 2, 0) / (PAIRS - 1) / PAIRS)
  console.log(
    `${RELEASE}, ${name} (boot and ${steps.length} calls, ${PAIRS} pairs):`,
    `stock ${median(without).toFixed(0)} ms, bundle ${median(withBundle).toFixed(0)} ms;`,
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

async function singleCalls() {
  const line = 'git status --short | head -20 && grep -rn "price" src\n'
  const cases = [
    ['from step 10', 10, line, 500],
    ['from step 10,000', 10_000, line, 500],
    ['a 100 KB command', 10, line.repeat(100_000 / line.length), 15],
  ] as const
  for (const [name, ...rest] of cases) {
    const [stock, gated] = [await callAt([], ...rest), await callAt(['bundle'], ...rest)]
    console.log(`${RELEASE}, one call, ${name}: stock ${stock.toFixed(0)} µs, bundle ${gated.toFixed(0)} µs`)
  }
}

const removeTarballs = await packAll()
try {
  for (const name of positionals.length > 0 ? positionals : [...Object.keys(TASKS), 'calls']) {
    if (name === 'calls') await singleCalls()
    else if (TASKS[name]) await wholeRuns(name, TASKS[name])
    else throw new Error(`There is no task called ${name}.`)
  }
} finally {
  removeTarballs()
}
