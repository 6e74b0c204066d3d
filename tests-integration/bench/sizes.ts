// Times the built denylist on large inputs, with many rules, and from a cold start: node sizes.ts
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createDenylist } from '../../packages/command-denylist/dist/index.js'
import { commandsIn, median, microseconds, round } from './measure.ts'

const inPackage = (path: string): URL => new URL(`../../packages/command-denylist/${path}`, import.meta.url)
const home = (process.env.HOME = mkdtempSync(join(tmpdir(), 'denylist-bench-')))
const cwd = join(home, 'app')
mkdirSync(join(cwd, '.git'), { recursive: true })
const context = { cwd, workspace: cwd, home }

const middleOfThree = (body: () => unknown): number => median([1, 2, 3].map(() => microseconds(body)))

const line = 'cp "src/$name.ts" build/ && git status --short | grep -v vendor > /tmp/status.txt\n'
const denylist = createDenylist()
for (const size of [10_000, 100_000, 1_000_000]) {
  const check = () => denylist.check(line.repeat(size / line.length), context).action
  console.log(`A script of ${size} characters: ${round(middleOfThree(check) / 1000)} ms, ${check()}`)
}

const moves = Array.from({ length: 9000 }, (_, at) => `mv src/old-${at}.ts src/new-${at}.ts`).join('\n')
const protective = createDenylist({ protect: Array.from({ length: 1000 }, (_, at) => `data-${at}/**/*.db`) })
const checkMoves = () => protective.check(moves, context).action
console.log(`9,000 moves with 1,000 protect globs: ${round(middleOfThree(checkMoves) / 1000)} ms, ${checkMoves()}`)

const everyday = commandsIn(inPackage('test/corpus/everyday.jsonl'), cwd)
for (const count of [0, 10, 1000]) {
  const programs = ['git', 'npm', 'docker', 'tool']
  const custom = createDenylist({
    deny: Array.from({ length: count }, (_, at) => `${programs[at % 4]} task-${at} --now`),
  })
  const times = everyday.map((command) => middleOfThree(() => custom.check(command, context)))
  console.log(`An ordinary command, repeated, with ${count} rules of the user's: ${round(median(times))} µs`)
}

/** The runs take turns, so that a busy machine slows them alike. */
function medians(runs: Record<string, () => number>): Record<string, number> {
  const rounds = Array.from({ length: 21 }, () => Object.values(runs).map((run) => run()))
  return Object.fromEntries(
    Object.keys(runs).map((name, at) => [name, round(median(rounds.map((times) => times[at]!)))]),
  )
}

function firstVerdict(module: string | URL, call: string): () => number {
  const code = `const start = performance.now(); const m = await import(${JSON.stringify(module)}); m.${call}; console.log(performance.now() - start)`
  return () => Number(execFileSync(process.execPath, ['--input-type=module', '-e', code], { encoding: 'utf8' }))
}

const command = 'git status && rm -rf dist'
console.log(
  'Import and first verdict, ms:',
  medians({
    ours: firstVerdict(inPackage('dist/index.js'), `createDenylist().check('${command}', ${JSON.stringify(context)})`),
    peer: firstVerdict(import.meta.resolve('cc-safety-net/api'), `checkCommand(${JSON.stringify({ command, cwd })})`),
  }),
)

const whole =
  (...args: string[]) =>
  (): number =>
    microseconds(() => execFileSync(process.execPath, args)) / 1000
console.log(
  'Whole process, ms:',
  medians({ cli: whole(fileURLToPath(inPackage('dist/cli/cli.js')), 'check', command), 'bare node': whole('-e', '') }),
)
rmSync(home, { recursive: true })
