// Times the look at what a command would destroy, and the safety copy, in small and large projects: node looks.ts
// The commands are only judged, never run.
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createDenylist } from '../../packages/command-denylist/dist/index.js'
import { GIT_IDENTITY } from '../harness/shop.ts'
import { median, round } from './measure.ts'

// The store is no public entry, so it is loaded from its source, and what it needs of rules-core too.
registerHooks({
  resolve(specifier, context, next) {
    const [isCore, folder = ''] = /^@dsh-gates\/rules-core(\/.+)?$/.exec(specifier) ?? []
    return next(
      isCore ? new URL(`../../packages/rules-core/src${folder}/index.ts`, import.meta.url).href : specifier,
      context,
    )
  },
})
const { makeCopy } = await import('../../packages/command-denylist/src/undo/store.ts')

const COMMANDS = ['echo > src/0/0.txt', 'rm -rf node_modules', 'rm -rf src', 'git reset --hard', 'rm -rf drafts']
const home = (process.env.HOME = realpathSync(mkdtempSync(join(tmpdir(), 'denylist-bench-'))))
const denylist = createDenylist()

function fill(folder: string, count: number): string[] {
  return Array.from({ length: count }, (_, at) => {
    const file = join(folder, `${at % 50}/${at}.txt`)
    mkdirSync(join(file, '..'), { recursive: true })
    writeFileSync(file, `${file}\n`.repeat(40))
    return file
  })
}

async function milliseconds(body: () => Promise<unknown>): Promise<number> {
  const times: number[] = []
  while (times.length < 3) {
    const start = performance.now()
    await body()
    times.push(performance.now() - start)
  }
  return round(median(times))
}

/** `src` is committed, `node_modules` is ignored and `drafts` is untracked. Each has `count` files. */
async function timesFor(count: number): Promise<Record<string, number>> {
  const cwd = join(home, `app-${count}`)
  for (const folder of ['src', 'node_modules']) fill(join(cwd, folder), count)
  const commit = 'git init -q; echo node_modules > .gitignore; git add -A; git -c gc.auto=0 commit -qm First'
  execFileSync('bash', ['-ec', commit], { cwd, env: { ...process.env, ...GIT_IDENTITY } })
  const paths = fill(join(cwd, 'drafts'), count)
  const times: Record<string, number> = {}
  for (const command of COMMANDS) times[command] = await milliseconds(() => denylist.assess(command, { cwd, home }))
  const request = { workspace: cwd, subject: 'rm -rf drafts', own: false, commands: [], paths }
  times['copy of drafts'] = await milliseconds(() => makeCopy(join(home, '.dsh'), request, { days: 7, maxMb: 1000 }))
  return times
}

const table: Record<string, object> = {}
for (const count of [1, 100, 10_000]) table[`${count} files, ms`] = await timesFor(count)
console.table(table)
rmSync(home, { recursive: true })
