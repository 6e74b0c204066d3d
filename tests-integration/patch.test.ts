// Mistakes in DSH's patch files, as they show in /gates, in the chat and in the CLI.
import { chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startHost, type Session } from './harness/host.ts'
import { createMachine, run, type Machine } from './harness/machine.ts'
import { bash } from './harness/model.ts'
import { byRelease, dsh } from './harness/release.ts'
import { eventually, onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const GOOD = '- id: command-denylist\n  config:\n    deny: [touch]\n'
const TYPO = GOOD.replace('deny:', 'denny:')
const NOT_IN_FORCE = /^Some config is not in force/

/** As an editor saves, so that DSH never reads half a file. */
function save(folder: string, text: string | Uint8Array): string {
  const file = join(folder, 'cordis.patch.yml')
  writeFileSync(`${file}.new`, text)
  renameSync(`${file}.new`, file)
  return file
}

const gates = (session: Session, line = '/gates') => eventually(() => session.command(line))

describe('while DSH runs', () => {
  const host = sharedHost({ install: ['bundle'] })

  async function open() {
    await host.edit([row('command-denylist', { deny: ['touch'] })])
    const session = await host.open()
    await gates(session).toMatch(/^4 of 4 gates on/)
    return session
  }

  async function touchIsRefused(session: Session) {
    const file = probe(host.machine.workspace)
    const { results } = await session.run(file.touch(), bash('echo fine'))
    expect(results[1]).toContain('fine\n')
    return !file.made
  }

  test.each([
    ['a misspelt key', TYPO, ':3:5: denny: unknown key; did you mean "deny"?'],
    ['bad YAML', GOOD.replace('[touch]', '[touch'), ':4:1: not valid YAML'],
    ['a misspelt row id', GOOD.replace('command', 'comand'), ':1:3: id: no gate is called "comand-denylist"'],
    ['confg', GOOD.replace('config', 'confg'), ':2:3: confg: DSH ignores this key; did you mean "config"?'],
    ['a setting beside config', GOOD.replace('    deny', '  deny'), ':3:3: deny: DSH ignores this key here'],
    ['a dash before config', GOOD.replace('  config', '- config'), ':2:3: DSH ignores a row without "id:"'],
    ['disabled: no', `${GOOD}  disabled: no\n`, ':4:3: disabled: DSH reads "no" as true, so the gate is off'],
    [
      'a second row',
      `${GOOD}- id: command-denylist\n  config: { ask: [ls] }\n`,
      ':3:5: deny: not in force, as the row',
    ],
    ['another name', `${GOOD}  name: denylist\n`, ':4:3: name: DSH skips this whole row'],
    ['a !!js value of the wrong type', GOOD.replace('[touch]', '!!js 6 * 7'), ':3:5: deny: expected array but got 42'],
    ['a !!js value that throws', GOOD.replace('[touch]', '!!js no.such'), ':1:3: what is saved for command-denylist'],
  ])('/gates shows %s with its file and line', async (_what, text, mistake) => {
    const session = await open()
    const file = save(host.machine.dshHome, text)
    await gates(session).toContain(`\n! ${file}${mistake}`)
    expect(await session.command('/gates')).toMatch(NOT_IN_FORCE)
  })

  test('a typo leaves the last good config in force, and saving the same good text again clears it', async () => {
    const session = await open()
    save(host.machine.dshHome, GOOD.replace('[touch]', '[touch, marker]'))
    await gates(session, '/gates test marker').toContain('config/deny')
    save(host.machine.dshHome, TYPO)
    await gates(session).toContain('(command-denylist keeps its last good config)')
    expect(await touchIsRefused(session)).toBe(true)

    save(host.machine.dshHome, GOOD.replace('[touch]', '[touch, marker]'))
    await gates(session).toMatch(/^4 of 4 gates on/)
    expect(await touchIsRefused(session)).toBe(true)
  })

  test('a gate that is switched off after a typo is listed as off, and refuses nothing', async () => {
    await host.edit([{ id: 'command-denylist', disabled: true }])
    const session = await host.open()
    save(host.machine.dshHome, TYPO)
    await gates(session).toContain('(command-denylist refuses every call until this is fixed)')
    expect((await session.run(bash('echo hi'))).results[0]).toContain('bad-config')

    await host.edit([{ id: 'command-denylist', disabled: true }])
    await gates(session).toMatch(/^3 of 4 gates on[^]*\ncommand-denylist: off/)
    expect(await touchIsRefused(session)).toBe(false)
  })

  test("the home file's row erases the profile's, and /gates names both", async () => {
    const session = await open()
    const inProfile = save(host.machine.profileDir, GOOD.replace('deny: [touch]', 'protect: [data]'))
    const inHome = join(host.machine.dshHome, 'cordis.patch.yml')
    await gates(session).toContain(`${inProfile}:3:5: protect: not in force, as the row at ${inHome}:1 replaces`)
    save(host.machine.profileDir, '[]')
    await gates(session).toMatch(/^4 of 4 gates on/)
  })

  test('the next turn says so once, unasked', async () => {
    const session = await open()
    const file = save(host.machine.dshHome, GOOD.replace('config', 'confg'))
    const from = host.output.stderr.length
    await session.run('Hello.')
    await session.run('Hello again.')
    const told = async () => host.output.stderr.slice(from) + JSON.stringify(await session.events())
    await eventually(told).toContain(`Some config is not in force. ${file}:2:3: confg`)
    expect((await told()).split('Some config is not in force')).toHaveLength(2)
  })
})

test('an edit of an overlay, which DSH reads only at the start, is shown as not in force', async () => {
  await using host = await startHost({ install: ['command-denylist'] })
  const session = await host.open()
  const overlay = join(host.machine.root, 'overlay.yml')
  writeFileSync(overlay, GOOD)
  await gates(session).toContain(`${overlay}:1:3: what is saved for command-denylist is not in force`)
  host.machine.writePatch([row('delegate-policy', { maxDepth: 1 })])
  await gates(session).toContain('delegate-policy is not installed in this profile')
})

onlyOn('current', 'bad config stops the boot of 0.1.0-rc.8').test(
  'a gate that starts with a typo refuses, and leaves /gates when its package is removed',
  async () => {
    const patch = [row('command-denylist', { denny: [] })]
    await using host = await startHost({ install: ['command-denylist', 'delegate-policy'], patch })
    const session = await host.open()
    expect(await session.command('/gates')).toMatch(/^Some config is not in force.*command-denylist: refusing/)
    expect((await session.run(bash('echo hi'))).results[0]).toContain('bad-config')

    await host.machine.plugin('remove', '@dsh-gates/command-denylist')
    await host.edit([])
    await gates(session).toMatch(/^1 of 1 gate on/)
    expect((await session.run(bash('echo hi'))).results[0]).toContain('hi\n')
  },
)

describe('the installed CLI', () => {
  let machine: Machine
  beforeAll(async () => {
    machine = createMachine()
    await machine.install('bundle')
    const [program, args] = dsh()
    writeFileSync(join(machine.folder('bin'), 'dsh'), `#!/bin/sh\nexec "${[program, ...args].join('" "')}" "$@"\n`)
    chmodSync(join(machine.root, 'bin/dsh'), 0o755)
  })
  afterAll(() => machine.remove())

  async function cli(...args: string[]) {
    const env = { ...machine.env, PATH: `${machine.root}/bin:${machine.env.PATH}` }
    const program = join(machine.profileDir, 'node_modules/.bin/dsh-gates')
    const { code = 0, stdout, stderr } = await run(program, args, { env, cwd: machine.workspace }).catch((e) => e)
    return { code, text: stdout + stderr }
  }

  // `doctor` reports what the real DSH did with the file.
  test.each<[string, string | Uint8Array, boolean]>([
    ['a byte order mark and CRLF', `\uFEFF${GOOD.replaceAll('\n', '\r\n')}`, true],
    ['a comment that is not UTF-8', Buffer.from(`# caf\xe9\n${GOOD}`, 'latin1'), true],
    ['two megabytes', `# ${'x'.repeat(2e6)}\n${GOOD}`, true],
    ['UTF-16', Buffer.from(`\uFEFF${GOOD}`, 'utf16le'), false],
    ['nothing but a comment', '# none yet\n', false],
    ['rows below the first "[]"', `[]\n${GOOD}`, false],
    ['an empty row', `-\n${GOOD}`, false],
    ['two documents', `${GOOD}---\n${GOOD}`, false],
    ['a tag that DSH does not know', `${GOOD}- id: other\n  config: !!binary aGk=\n`, false],
  ])('validate, check and DSH agree on a file with %s', async (_what, text, isGood) => {
    const file = save(machine.dshHome, text)
    const doctor = await cli('doctor')
    expect(doctor.text).toContain(isGood ? 'command-denylist: on' : 'DSH does not start')
    const codes = [doctor, await cli('validate', file), await cli('check', 'touch x', '--config', file)]
    expect(codes.map(({ code }) => code)).toEqual(isGood ? [0, 0, 1] : [1, 1, 2])
  })

  test('they agree that the config of a disabled gate is never read', async () => {
    const file = save(machine.dshHome, `${TYPO}  disabled: true\n`)
    expect(await cli('doctor')).toEqual({ code: 0, text: expect.stringContaining('command-denylist: off') })
    expect(await cli('validate', file)).toEqual({ code: 0, text: expect.stringContaining('switched off') })
    expect((await cli('check', 'ls', '--config', file)).text).toContain('switches command-denylist off')
  })

  test('doctor finds a !!js value that fails, which only DSH can work out', async () => {
    const file = save(machine.dshHome, GOOD.replace('[touch]', '!!js no.such'))
    expect((await cli('validate', file)).text).toContain('its !!js values were not checked')
    expect(await cli('doctor')).toEqual({ code: 1, text: expect.stringContaining('no is not defined') })
  })

  test('doctor names the version of both programs, and finds a package whose files are gone', async () => {
    save(machine.dshHome, '[]')
    const version = (await cli('--version')).text.trim()
    const release = byRelease({ rc8: '0.1.0-rc.8', current: '0.2.1-rc.2' })
    expect((await cli('doctor')).text).toMatch(new RegExp(`^dsh-gates ${version}, DSH ${release}[^]*No problems found`))
    rmSync(join(machine.profileDir, 'node_modules/dsh-gates/dist/delegate-policy.js'))
    expect(await cli('doctor')).toEqual({ code: 1, text: expect.stringMatching(/PROBLEM .*delegate-policy\.js/) })
  })
})
