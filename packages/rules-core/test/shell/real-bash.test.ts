// Runs random scripts in real bash, where every program is a stub that records its call, and compares the reading.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, it, onTestFinished } from 'vitest'
import { isFolder, readScript } from '../../src/facts/index.ts'
import { read } from '../../src/shell/read.ts'
import { script } from './bash-scripts.ts'

/** Set these for a longer search. */
const RUNS = { seed: Number(process.env.BASH_SEED ?? 20_270_102), numRuns: Number(process.env.BASH_RUNS ?? 150) }
/** These stubs go on to the real program, since what it prints or makes decides what runs next. */
const PASSED_ON = 'bash basename cat cut dirname grep head mkdir sed sort tail tr xargs'.split(' ')
const [FIELD, RECORD] = ['\x1f', '\x1e']
const SEPARATED_UNKNOWN = new RegExp(`[${FIELD}\\s]?…+[${FIELD}\\s]?`)

const locate = (program: string): string =>
  execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim()

/** `p` and `q` succeed or fail as `$LUCK` says, call by call, and always fail once it has run out, which ends loops. */
function writeStubs(root: string): void {
  const record = `#!${locate('sh')}\nprintf '%s${FIELD}' "\${0##*/}" "$(pwd)" "$@" '${RECORD}' >> "$LOG"\n`
  const luck = `read left < "$LUCK"; echo "\${left#?}" > "$LUCK"; case $left in 1*) exit 0;; esac; exit 1\n`
  mkdirSync(join(root, 'bin'))
  for (const name of ['p', 'q', ...PASSED_ON]) {
    const rest = PASSED_ON.includes(name) ? `exec ${locate(name)} "$@"\n` : luck
    writeFileSync(join(root, 'bin', name), record + rest, { mode: 0o755 })
  }
}

/** Whether real text is what the reader gave. Unknown text may be any number of words, or none. */
function fits(given: string, real: string): boolean {
  if (!given.includes('…')) return given === real
  const known = given.split(SEPARATED_UNKNOWN)
  const isAt = (piece: string, at: number): boolean =>
    at + piece.length <= real.length &&
    piece.split('').every((char, index) => char === real[at + index] || '*?['.includes(char))
  const [first = '', last = ''] = [known.shift(), known.pop()]
  let at = first.length
  for (const piece of known) {
    while (at <= real.length && !isAt(piece, at)) at++
    at += piece.length
  }
  return isAt(first, 0) && at <= real.length - last.length && isAt(last, real.length - last.length)
}

it('lists whatever real bash runs, exactly or as unknown', { timeout: 600_000 }, async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'real-bash-')))
  onTestFinished(() => rmSync(root, { recursive: true }))
  writeStubs(root)
  const [bash, work] = [locate('bash'), join(root, 'work')]
  const env = { PATH: join(root, 'bin'), HOME: root, W: work, LOG: join(root, 'log'), LUCK: join(root, 'luck') }
  const start = { cwd: work, workspace: work, home: root, env, readFile: readScript, isFolder }
  const counts = { ran: 0, exact: 0 }

  const luck = fc.array(fc.constantFrom('1', '1', '0'), { minLength: 20, maxLength: 20 })
  const property = fc.property(script, luck, (code, outcomes) => {
    rmSync(work, { recursive: true, force: true })
    mkdirSync(join(work, 'here/deep'), { recursive: true })
    writeFileSync(join(work, 'here/library'), 'c=${BASH_SOURCE[0]}; p && return; b=sourced\n')
    for (const file of ['f1', 'f2']) writeFileSync(join(work, file), 'old\n')
    writeFileSync(env.LOG, '')
    writeFileSync(env.LUCK, `${outcomes.join('')}\n`)
    const { invocations, gaps } = read(code, 'bash', start)
    fc.pre(!gaps.some(({ kind }) => kind === 'limit'))
    spawnSync(bash, ['-c', code, 'bash'], { cwd: work, env, stdio: 'ignore', timeout: 20_000 })

    for (const record of readFileSync(env.LOG, 'utf8')
      .split(RECORD + FIELD)
      .slice(0, -1)) {
      const [program, cwd, ...args] = record.split(FIELD).slice(0, -1)
      const found = invocations.filter(
        (call) => call.program === program && fits(call.cwd, cwd!) && fits(call.args.join(FIELD), args.join(FIELD)),
      )
      expect(found, `${JSON.stringify([program, ...args])} in ${cwd}, from:\n${code}\n`).not.toEqual([])
      counts.ran++
      if (found.some((call) => !(call.cwd + call.args.join()).includes('…'))) counts.exact++
    }
  })
  await fc.assert(property, RUNS)
  // A reader that called everything unknown would pass the rest.
  expect(counts.exact / counts.ran).toBeGreaterThan(0.7)
})
