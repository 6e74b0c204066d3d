import { execFileSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { createMachine } from './harness/machine.ts'
import { bash } from './harness/model.ts'
import { row } from './harness/suite.ts'

const OLD_LINES = readFileSync(
  new URL('../packages/command-denylist/test/fixtures/audit-v1.jsonl', import.meta.url),
  'utf8',
)

test('the audit file holds no password, survives half a line, and is summarised with its old lines', async () => {
  const machine = createMachine()
  const auditFile = join(machine.root, 'gates.jsonl')
  writeFileSync(auditFile, `${OLD_LINES}{"id":2,"time":"20`)
  // Only `echo` is denied, so that nothing comes of a command that gets through.
  const host = await startHost({
    machine,
    install: ['command-denylist'],
    patch: [row('command-denylist', { auditFile, deny: ['echo one', 'echo two'] })],
  })
  onTestFinished(() => host.stop())
  const session = await host.open()
  await session.run(
    bash(`echo one "ALTER USER app WITH PASSWORD 'hunter2'"`),
    bash('echo one https://hunter2@example.com/a.git'),
    bash(`echo one '{"password": "hunter2"}'`),
    bash('SECRET_KEY_BASE=hunter2 echo one'),
    // The reason is cut in the middle of this password.
    bash(`echo one postgres://${'u'.repeat(50)}:hunter2${'x'.repeat(40)}@example.com`),
    bash('echo one; echo two'),
  )

  const added = readFileSync(auditFile, 'utf8').slice(OLD_LINES.length).trimEnd().split('\n').slice(1)
  expect(added.join() + (await session.command('/gates log'))).not.toContain('hunter2')
  const lines = added.map((line) => JSON.parse(line))
  expect(lines).toHaveLength(7)
  for (const line of lines) expect(line).toMatchObject({ version: 2, workspace: machine.workspace, action: 'refused' })
  expect(new Set(lines.map(({ id }) => id)).size).toBe(6)
  expect(lines[5].id).toBe(lines[6].id)
  expect(statSync(auditFile).mode & 0o777).toBe(0o600)

  const cli = join(machine.profileDir, 'node_modules/@dsh-gates/command-denylist/dist/cli/cli.js')
  const summary = execFileSync(process.execPath, [cli, 'log', auditFile], { stdio: 'pipe' }).toString()
  expect(summary).toMatch(/^10 decisions\n +6 +config\/deny .*: 6 refused\n.*\n +3 +git\/reset-hard /)
  expect(summary).not.toContain('hunter2')
})
