import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { appendAudit } from '../../rules-core/src/host/decisions/audit.ts'
import { main } from '../src/cli/main.ts'
import { createDenylist } from '../src/index.ts'
import { scratch } from './contexts.ts'

/** Written by the code of the first release, with a restart before its last line. */
const VERSION_1 = readFileSync(join(import.meta.dirname, 'fixtures/audit-v1.jsonl'), 'utf8')
const HALF_A_LINE = VERSION_1.slice(0, 90)

const LINE = {
  id: 7,
  time: '2030-01-01T00:00:00.000Z',
  gate: 'command-denylist',
  action: 'refused',
  enforced: true,
  rule: 'git/clean',
  reason: 'It deletes untracked files.',
  session: 'session-2',
  tool: 'bash',
  subject: 'git clean -fd',
  workspace: '/home/me/shop',
}

/** One object serves as the decision and as its finding. */
const append = (file: string, line: any) => appendAudit(file, line, line)

afterEach(() => vi.restoreAllMocks())

const fileWith = (text: string) => join(scratch({ 'gates.jsonl': text }).cwd, 'gates.jsonl')

async function log(...args: string[]) {
  const printed = { out: '', err: '' }
  vi.spyOn(console, 'log').mockImplementation((text: string) => void (printed.out += text))
  vi.spyOn(console, 'error').mockImplementation((text: string) => void (printed.err += text))
  return { code: await main(['log', ...args], { version: '1.2.3' }), ...printed }
}

test('old and new lines are summarised together, by rule, and an old secret is not shown', async () => {
  const file = fileWith(VERSION_1)
  for (const rule of ['git/clean', 'git/clean', 'fs/root']) append(file, { ...LINE, rule })
  const { code, out, err } = await log(file)
  expect({ code, err }).toEqual({ code: 0, err: '' })
  expect(out.replace(/last at \S+/g, 'last:').split('\n')).toEqual([
    '5 decisions',
    '    3  git/reset-hard (command-denylist): 1 rejected, 1 approved, 1 would have asked',
    '       last: SECRET_KEY_BASE=*** git reset --hard',
    '    1  escalation (sandbox-ceiling): 1 refused',
    '       last: npm install -g tsx',
    '    1  git/clean (command-denylist): 1 refused',
    '       last: git clean -fd',
    '    1  fs/root (command-denylist): 1 refused',
    '       last: git clean -fd',
  ])
  expect(JSON.parse((await log('--json', file)).out).rules[0]).toMatchObject({
    count: 3,
    actions: { rejected: 1, approved: 1 },
    watched: { asked: 1 },
  })
})

test('a line that follows half a line is whole, and has only the documented fields', async () => {
  const file = fileWith(HALF_A_LINE)
  append(file, { ...LINE, fingerprint: 'private' })
  append(file, { ...LINE, id: 8, action: 'copied', copy: { id: 'a1' } })
  const [half, first, second, end] = readFileSync(file, 'utf8').split('\n')
  expect([half, end]).toEqual([HALF_A_LINE, ''])
  expect(JSON.parse(first!)).toEqual({ ...LINE, version: 2 })
  expect(JSON.parse(second!)).toMatchObject({ action: 'copied', ref: 'a1' })
  expect(await log(file)).toEqual({
    code: 0,
    out: expect.stringMatching(/^2 decisions/),
    err: expect.stringMatching(/at line 1$/),
  })
})

test.each([
  ['half a line in front', HALF_A_LINE + VERSION_1],
  ['a BOM, CRLF and empty lines', `\uFEFF${VERSION_1.replaceAll('\n', '\r\n\r\n')}`],
  ['no last line break', VERSION_1.trimEnd()],
])('an old file with %s loses no decision', async (_, text) => {
  expect(await log(fileWith(text))).toEqual(await log(fileWith(VERSION_1)))
})

test('text in the file cannot move the cursor', async () => {
  const file = fileWith('')
  expect((await log(file)).out).toBe('0 decisions')
  append(file, { ...LINE, rule: 'a\u001B[2J', subject: 'b\rc' })
  expect((await log(file)).out).toMatch(/a\\u\{1b\}\[2J[^]*b\\u\{d\}c/)
})

test.each([
  [() => [fileWith('- id: command-denylist\nnull\n')], 'is not an audit file'],
  [() => ['missing.jsonl'], 'missing.jsonl'],
  [() => [], 'give an audit file'],
])('a mistake is named: %#', async (args, message) => {
  expect(await log(...args())).toEqual({ code: 2, out: '', err: expect.stringContaining(message) })
})

test('a reason masks a password before it cuts the command short', () => {
  for (let length = 1; length < 100; length++) {
    const command = `git push --force https://${'u'.repeat(length)}:hunter2hunter2@example.com/a.git main`
    const verdict = createDenylist().check(command)
    expect(verdict.action).not.toBe('allow')
    expect(JSON.stringify(verdict)).not.toContain(':hun')
  }
})
