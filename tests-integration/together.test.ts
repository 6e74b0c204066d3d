import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { bash, call, FULL_ACCESS, offeredModes, subagent, toolNames, toolOf } from './harness/model.ts'
import { byRelease, RELEASE } from './harness/release.ts'
import { eventually, probe, row, sharedHost } from './harness/suite.ts'

const install = ['bundle']
const GATES = ['bash-escalation-gate', 'command-denylist', 'delegate-policy', 'sandbox-ceiling']
const FULL = 'danger-full-access'

describe('the bundle', () => {
  const host = sharedHost({ install })
  const open = async (rows: object[], mode?: string) => (await host.edit(rows), host.open({ mode }))
  const askForTouch = row('command-denylist', { ask: ['touch'] })

  function stderrAfterSaving(rows: object[]) {
    host.machine.writePatch(rows)
    return eventually(() => host.output.stderr)
  }

  test('a question and an escalation share one prompt', async () => {
    const session = await open([askForTouch])
    const file = probe(host.machine.outside)
    await session.run(file.touch(), file.touch(FULL_ACCESS))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/touch.*\[command-denylist/),
      expect.stringMatching(/touch.*\[command-denylist.*escalate sandbox to danger-full-access/),
    ])
    expect(file.made).toBe(true)
  })

  test('two gates that ask raise one prompt, and nobody is asked about a call that a gate refuses', async () => {
    const session = await open([askForTouch, row('bash-escalation-gate', { speculative: 'refuse' })])
    session.answer = 'rejected'
    const file = probe(host.machine.workspace)
    await session.run(file.touch(FULL_ACCESS))
    expect(session.prompts).toEqual([])
    await session.run(call('write', { file_path: join(host.machine.dshHome, 'settings.yaml'), content: '' }))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/command-denylist.*sandbox-ceiling/),
    ])
    expect(file.made).toBe(false)
  })

  test('a question is not lost when another plugin skips the listener that asks it', async () => {
    const session = await open([askForTouch])
    await host.evaluate((ctx, id) => {
      ctx.agents.get(id).ctx.on('tools/pre-execute', async () => ({ kind: 'allow' }), { prepend: true })
    }, session.id)
    const file = probe(host.machine.workspace)
    const { results } = await session.run(file.touch())
    expect([results[0], file.made]).toEqual([expect.stringContaining('command-denylist'), false])
  })

  test('DSH’s pwsh tool loses its escalation prose, and its commands are read as PowerShell', async () => {
    // It has bash behind it here, which never gets the command.
    const session = await open([{ id: 'tool-pwsh', disabled: false }])
    const command = `ri -r -fo '${host.machine.workspace}'`
    const turn = await session.run(call('pwsh', { command, description: 'Clean' }))
    expect(JSON.stringify(toolOf(turn.requests[0]!, 'pwsh'))).not.toMatch(/sandbox_permissions|justification|escalat/i)
    expect(turn.results[0]).toContain('command-denylist (fs/workspace-root)')
  })

  test('/gates shows each gate, its settings and what it stopped, and the model has no such tool', async () => {
    const session = await open([row('command-denylist', { deny: ['npm publish'] })])
    expect(await session.command('/gates log')).toBe('No gate has acted in this session.')
    const turn = await session.run(bash('npm publish'), bash('true', FULL_ACCESS))
    const status = await session.command('/gates')
    for (const gate of GATES) expect(status).toContain(`\n${gate}: on;`)
    expect(status).toMatch(/command-denylist: on; .*refused.*\n {2}deny: \[npm publish\]/)
    expect(status).toContain('maxDepth: 2')
    expect(status).toContain(`escalation: ${FULL}`)
    expect(await session.command('/gates log')).toMatch(
      /^#\d+ confined: bash true .*\n#\d+ refused: bash npm publish .*$/,
    )
    expect(toolNames(turn.requests[0]!).join()).not.toContain('gates')
    expect(await session.command('/gates help')).toMatch(/^\/gates: .*\n\/gates log: /)
    expect(await session.command('/gates nonsense')).toContain('Usage:')
  })

  test('/gates test gives the verdict, the rule and the reading, and runs nothing', async () => {
    const session = await open([])
    const file = probe(host.machine.workspace)
    expect(await session.command('/gates test sudo git -C web reset --hard')).toMatch(
      /^ask \(command-denylist, git\/[\s\S]*\n.*git/,
    )
    for (const quoted of [`'sudo reboot'`, '"sudo reboot"', '`sudo reboot`', '“sudo reboot”']) {
      expect(await session.command(`/gates test ${quoted}`)).toMatch(/^(?:ask|deny) \(command-denylist, system/)
    }
    expect(await session.command(`/gates test touch ${file.path}`)).toMatch(/^allow/)
    expect([file.made, await session.command('/gates log')]).toEqual([false, 'No gate has acted in this session.'])
  })

  test('a cap that is lowered while the prompt is open still holds', async () => {
    const session = await open([])
    session.answer = async () => (
      await host.edit([row('sandbox-ceiling', { escalation: 'workspace-write' })]),
      'allowed-once'
    )
    const file = probe(host.machine.outside)
    await session.run(file.touch(), file.touch(FULL_ACCESS))
    expect([session.prompts.length, file.made]).toEqual([1, false])
  })

  test('an edited config survives a restart of the services under the gates', async () => {
    const denyTouch = row('command-denylist', { deny: ['touch'] })
    await (await open([denyTouch])).run(bash('true'))
    const session = await open([denyTouch, row('tools', { maxParallelSubCalls: 3 })])
    const file = probe(host.machine.workspace)
    const turn = await session.run(file.touch())
    expect([turn.results[0], file.made]).toEqual([expect.stringContaining('command-denylist'), false])
    expect(offeredModes(turn.requests[0]!, 'bash')).toBeUndefined()
    // DSH stops this gate while `tools` is away.
    await host.edit([{ id: 'delegate-policy', disabled: true }])
    expect(host.output.stderr).not.toContain('tool schemas cannot be changed')
  })

  test('a gate that is enabled with a typo refuses every call, until it is disabled again', async () => {
    const off = [{ id: 'delegate-policy', disabled: true }]
    const session = await open(off)
    await stderrAfterSaving([row('delegate-policy', { maxdepth: 1 })]).toContain('delegate-policy: bad config')
    expect((await session.run(bash('echo hi'))).results[0]).toContain('bad-config')
    await host.edit(off)
    expect((await session.run(bash('echo hi'))).results).toEqual(['hi\n'])
  })

  test('with enforce: false every gate changes nothing, and logs to its audit file', async () => {
    const auditFile = join(host.machine.root, 'logs/audit.jsonl')
    const config = { 'command-denylist': { deny: ['touch'] }, 'delegate-policy': { maxDepth: 0 } } as Record<
      string,
      object
    >
    await host.edit(GATES.map((id) => ({ id, disabled: true })))
    const stock = await (await host.open()).run()
    const session = await open(GATES.map((id) => row(id, { ...config[id], enforce: false, auditFile })))
    const [near, far] = [probe(host.machine.workspace), probe(host.machine.outside)]
    const turn = await session.run(
      bash(`touch ${near.path} # API_TOKEN=hunter2`),
      bash('echo hi', FULL_ACCESS),
      subagent(host.script('child')),
    )
    await session.command(`/permission ${FULL}`)
    await session.run(far.touch())
    expect(turn.requests[0]!.tools).toEqual(stock.requests[0]!.tools)
    expect([turn.results, session.prompts.length, near.made, far.made]).toEqual([
      [
        '(no output)',
        'hi\n',
        byRelease<unknown>({ rc8: 'child', current: expect.stringContaining('started subagent') }),
      ],
      1,
      true,
      true,
    ])

    const audit = readFileSync(auditFile, 'utf8')
    const entries = audit
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(new Set(entries.map(({ gate }) => gate))).toEqual(new Set(GATES))
    expect(entries.filter(({ enforced }) => enforced !== false)).toEqual([])
    expect(audit).toContain('API_TOKEN=***')
    expect(audit + (await session.command('/gates log'))).not.toContain('hunter2')
    expect(statSync(auditFile).mode & 0o777).toBe(0o600)
    expect(await session.command('/gates log')).toContain('would have refused')
    expect(await session.command('/gates')).toMatch(/delegate-policy: only watching; \d+ watched\n/)
  })

  test('an audit file that cannot be written is reported once, and changes no verdict', async () => {
    const blocker = probe(host.machine.root)
    writeFileSync(blocker.path, '')
    const session = await open([row('command-denylist', { deny: ['touch'], auditFile: join(blocker.path, 'audit') })])
    const file = probe(host.machine.workspace)
    const turn = await session.run(file.touch(), file.touch(), bash('echo fine'))
    expect([file.made, turn.results[2]]).toEqual([false, 'fine\n'])
    expect(host.output.stderr.match(/cannot write the audit file/g)).toHaveLength(1)
  })

  test('a bad live edit is reported, and the config before it stays in force', async () => {
    const session = await open([row('command-denylist', { deny: ['touch'] })])
    await stderrAfterSaving([row('command-denylist', { denny: [] })]).toContain(
      'command-denylist: bad config: denny: unknown key; did you mean "deny"?',
    )
    await eventually(() => session.command('/gates')).toContain('command-denylist: on')
    const file = probe(host.machine.workspace)
    const turn = await session.run(file.touch(), bash('echo fine'))
    expect([file.made, turn.results[1]]).toEqual([false, 'fine\n'])
  })
})

test.each([
  ['bash-escalation-gate', { ttlms: 5 }, 'ttlms: unknown key; did you mean "ttlMs"?'],
  ['sandbox-ceiling', { session: 'full' }, 'session: expected "read-only" | "workspace-write" | "danger-full-access"'],
  ['command-denylist', { deny: 'npm publish' }, 'deny: expected array'],
  ['delegate-policy', { tools: { alow: [] } }, 'tools.alow: unknown key; did you mean "allow"?'],
])('bad config for %s lets nothing run, and says why', async (id, config, message) => {
  const why = `${id}: bad config: ${message}`
  const boot = startHost({ install, patch: [row(id, config)] })
  // rc.8 does not boot when a plugin fails. Current DSH goes on without it.
  if (RELEASE === 'rc8') return expect(boot).rejects.toThrow(why)
  await using host = await boot
  const file = probe(host.machine.workspace)
  const { results } = await (await host.open()).run(file.touch())
  expect([results[0], file.made]).toEqual([expect.stringContaining(message), false])
  expect(host.output.stderr).toContain(why)
})
