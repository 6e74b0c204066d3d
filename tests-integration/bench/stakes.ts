// Times the look and the copy inside the real dsh, beside one plain `git status`: node stakes.ts [files...]
import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startHost } from '../harness/host.ts'
import { packAll } from '../harness/machine.ts'
import { bash } from '../harness/model.ts'
import { openShop } from '../harness/shop.ts'
import { median, microseconds, round } from './measure.ts'

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 100_000]
const RUNS = 9
const COMMANDS = [
  'ls src',
  'echo new > NOTES.md',
  'git switch spike',
  'rm -rf node_modules',
  'rm -rf node_modules dist',
  'rm -rf src',
  'rm -rf packages',
  "find . -name '*.pyc' -delete",
  'git reset --hard',
  'git reset --hard HEAD~1',
  'git clean -fdx',
]

interface Timing {
  look: number
  copy: number
  hold: number
  /** The processor time of the busiest turn of the event loop. Unlike `hold`, other programs do not add to it. */
  busy: number
}

function fill(folder: string, files: number): void {
  for (let file = 0; file < files; file++) {
    const parent = join(folder, `${Math.floor(file / 1000)}/${Math.floor(file / 20)}`)
    if (file % 20 === 0) mkdirSync(parent, { recursive: true })
    writeFileSync(join(parent, `${file}.js`), `export default ${file}\n`)
  }
}

/** Runs inside dsh. It times each call from before the gates to the tool, and keeps the tool from running. */
function instrument(ctx: any): void {
  const timings: Timing[] = ((globalThis as any).timings = [])
  let [start, looked, tick, hold, used, busy] = [0, 0, 0, 0, 0, 0]
  const cpu = ({ user, system } = process.threadCpuUsage()) => (user + system) / 1000
  let timer: NodeJS.Timeout
  function beat() {
    ;[hold, tick] = [Math.max(hold, performance.now() - tick), performance.now()]
    ;[busy, used] = [Math.max(busy, cpu() - used), cpu()]
  }
  const first = (_: unknown, next: () => unknown) => {
    ;[start, tick, hold, used, busy] = [performance.now(), performance.now(), 0, cpu(), 0]
    timer = setInterval(beat, 1)
    return next()
  }
  ctx.on('tools/pre-execute', first, { prepend: true })
  ctx.on('tools/pre-execute', (_: unknown, next: () => unknown) => ((looked = performance.now()), next()))
  ctx.on('tools/execute', () => {
    clearInterval(timer)
    beat()
    timings.push({ look: looked - start, copy: tick - looked, hold, busy })
    throw new Error('Timed, and not run.')
  })
}

const removeTarballs = await packAll()
try {
  // With these rules off, a call is looked into and copied as on a yes, and nobody has to answer.
  const patch = [{ id: 'command-denylist', config: { disable: ['git', 'work'] } }]
  await using host = await startHost({ install: ['bundle'], patch })
  await host.evaluate(instrument)
  for (const files of SIZES) {
    const { cwd, sh, session } = await openShop(host)
    fill(join(cwd, 'packages'), files)
    fill(join(cwd, 'node_modules'), 3 * files)
    // Git reads again every file that is as new as its index.
    sh(`git config gc.auto 0; echo more >> README.md; sleep 1; git add packages; git commit -qm Many packages
      git commit -qm More README.md; git status; sync`)
    const status = () => microseconds(() => execFileSync('git', ['--no-optional-locks', 'status'], { cwd })) / 1000

    const rows: Record<string, object> = {}
    for (const command of COMMANDS) {
      const statuses: number[] = []
      await session.run(...Array.from({ length: RUNS }, () => () => (statuses.push(status()), bash(command))))
      const timings = await host.evaluate(() => (globalThis as any).timings.splice(0) as Timing[])
      if (timings.length !== RUNS) throw new Error(`${command} did not get past the gates.`)
      const of = (key: keyof Timing) => timings.map((timing) => timing[key])
      rows[command] = {
        'git status, ms': round(median(statuses)),
        'look, ms': round(median(of('look'))),
        'look / status': round(median(of('look')) / median(statuses)),
        'copy, ms': round(median(of('copy'))),
        'longest hold, ms': round(Math.max(...of('hold'))),
        'on the CPU, ms': round(Math.max(...of('busy'))),
      }
    }
    console.log(
      `\n${files} tracked files and ${3 * files} in node_modules; medians of ${RUNS} calls, and the worst hold`,
    )
    console.table(rows)
  }
} finally {
  removeTarballs()
}
