// Times the built denylist beside cc-safety-net, on commands that each of them sees once: node speed.ts [commands.jsonl]
// Every line of the file is { "command": …, "cwd": … }. The commands are only judged, never run.
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { checkCommand } from 'cc-safety-net/api'
import { createDenylist } from '../../packages/command-denylist/dist/index.js'
import { commandsIn, median, microseconds, quantile, round } from './measure.ts'

const CORPUS = new URL('../../packages/command-denylist/test/corpus/everyday.jsonl', import.meta.url)
const PACES = ['back to back', 'taking turns'] as const
const PROCESSES = 3
const [file = CORPUS] = process.argv.slice(2)

function measure(pace: string) {
  const home = (process.env.HOME = mkdtempSync(join(tmpdir(), 'denylist-bench-')))
  const cwd = join(home, 'app')
  mkdirSync(cwd)
  execFileSync('git', ['init', '--quiet'], { cwd })
  const commands = commandsIn(file, cwd)
  const denylist = createDenylist()
  const ours = (command: string) => microseconds(() => denylist.check(command, { cwd, workspace: cwd, home }))
  const peer = (command: string) => microseconds(() => checkCommand({ command, cwd }))
  // In turns, each one's work pushes the other out of the processor's caches, as a host's own work does.
  const turns = pace === PACES[1] ? commands.map((command) => [ours(command), peer(command)] as const) : undefined
  const own = turns?.map(([time]) => time) ?? commands.map(ours)
  const other = turns?.map(([, time]) => time) ?? commands.map(peer)
  rmSync(home, { recursive: true })
  const [ourTail, peerTail] = [quantile(own, 0.99), quantile(other, 0.99)]
  return {
    commands: commands.length,
    'median µs': median(own),
    'p99 µs': ourTail,
    'peer median': median(other),
    'peer p99': peerTail,
    'times faster': median(other) / median(own),
    'at p99': peerTail / ourTail,
  }
}

/** Each run has a new process, so that nothing is warm. */
function inNewProcesses(pace: string) {
  const options = { env: { ...process.env, BENCH_PACE: pace }, encoding: 'utf8' } as const
  const runs = Array.from({ length: PROCESSES }, () =>
    JSON.parse(execFileSync(process.execPath, process.argv.slice(1), options)),
  )
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, round(median(runs.map((run) => run[key])))]))
}

const pace = process.env.BENCH_PACE
if (pace) console.log(JSON.stringify(measure(pace)))
else console.table(Object.fromEntries(PACES.map((one) => [one, inNewProcesses(one)])))
