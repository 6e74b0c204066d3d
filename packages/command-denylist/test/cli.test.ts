import { join } from 'node:path'
import { Readable } from 'node:stream'
import { ConfigError } from '@dsh-gates/rules-core'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { main, type RowValidators } from '../src/cli/main.ts'
import { scratch } from './contexts.ts'

afterEach(() => vi.restoreAllMocks())

async function run(argv: string[], rows?: RowValidators): Promise<{ code: number; out: string; err: string }> {
  const printed = { out: '', err: '' }
  vi.spyOn(console, 'log').mockImplementation((text: string) => void (printed.out += `${text}\n`))
  vi.spyOn(console, 'error').mockImplementation((text: string) => void (printed.err += `${text}\n`))
  return { code: await main(argv, { version: '1.2.3', otherGates: async () => rows ?? {} }), ...printed }
}

const fileWith = (text: string, name = 'cordis.patch.yml'): string => join(scratch({ [name]: text }).cwd, name)

describe('check', () => {
  it.each([
    [['ls'], 0, 'allow\n  runs: ls'],
    [['rm -rf /'], 1, 'deny fs/root'],
    [['git push -f'], 3, 'ask git/force-push'],
    [['rm -rf /srv/app', '--cwd', '/srv/app'], 1, 'fs/workspace-root'],
    [['--shell', 'pwsh', '--json', 'ri C:\\ -r'], 1, '{"action":"deny","rule":"fs/root"'],
  ])('%j', async (args, code, out) => {
    expect(await run(['check', ...args])).toEqual({ code, out: expect.stringContaining(out), err: '' })
  })

  it('lists every finding, worst first, and rules on trial last', async () => {
    const file = fileWith('- id: command-denylist\n  config: { rules: [{ id: try, pattern: ls, action: log }] }\n')
    const { code, out } = await run(['check', 'ls; reboot; rm -rf /', '--config', file])
    expect([code, out.match(/^(?:deny|ask|log) \S+/gm)]).toEqual([1, ['deny fs/root', 'ask system/power', 'log try']])
    expect(await run(['check', 'ls', '--config', file])).toMatchObject({
      code: 0,
      out: expect.stringMatching(/^allow\nlog/),
    })
  })

  it('reads standard input', async () => {
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(['ls\n', 'reboot\n']) as never)
    expect((await run(['check'])).code).toBe(3)
  })

  it("uses a patch file's config", async () => {
    const file = fileWith('- id: command-denylist\n  config: { deny: [ls] }\n')
    expect((await run(['check', 'ls', '--config', file])).out).toContain('deny config/deny')
  })
})

it.each([
  [[], 'Usage'],
  [['chekc'], 'did you mean "check"'],
  [['check', 'git', 'push'], 'in quotes'],
  [['check', ''], 'give a command'],
  [['check', 'ls', '--shell', 'fish'], 'bash or pwsh'],
  [['rules', '--wide'], '--wide'],
  [['validate', 'no-such-file.yml'], 'no-such-file.yml'],
])('%j is misuse', async (argv, message) => {
  expect(await run(argv)).toEqual({ code: 2, out: '', err: expect.stringContaining(message) })
})

it('prints its version', async () => {
  expect(await run(['--version'])).toEqual({ code: 0, out: '1.2.3\n', err: '' })
})

it('lists the rules', async () => {
  expect((await run(['rules'])).out).toMatch(/^git\/reset-hard +ask +git reset --hard$/m)
})

describe('validate', () => {
  it.each([
    [
      '- id: tool-bash\n- id: comand-denylist\n',
      ':2:3: id: no gate is called "comand-denylist"; did you mean "command-denylist"?',
    ],
    ['- name: dsh-gates/command-denylist\n  config: {}\n', ':1:3: DSH ignores a row without "id:"'],
    ['- id: command-denylist\n  enabled: false\n', ':2:3: enabled: DSH ignores this key; did you mean "disabled"?'],
    ['- id: command-denylist\n  disabled: "false"\n', ':2:3: disabled: DSH reads "false" as true'],
    ['- id: command-denylist\n  disabled: !!js a(\n', ':2:3: disabled: not valid JavaScript'],
    ['- id: command-denylist\n  config: { deny: !!js a, asks: [] }\n', ':2:27: asks: unknown key'],
    ['- id: command-denylist\n  config:\n  - deny: [a]\n', ':2:3: expected object but got [{"deny":["a"]}]'],
    ['- id: command-denylist\r\n  config:\r\n    # why\r\n    deny:\r\n    - a\r\n    - A=1 b\r\n', ':6:7: deny[1]'],
    ['- id: command-denylist\n  config:\n    protect: [*.key]\n', 'put quotes around an entry that starts with *'],
    ['- insert: [{ id: command-denylist }, { id: command-denylist }]\n', 'inserted twice'],
    ['```yaml\n- id: command-denylist\n```\n', 'remove the lines that start with ```'],
    ['- id: command-denylist\n  config:\u00a0{ deny: [a] }\n', 'type a plain space'],
    ['- &a [*a]\n', 'not valid YAML'],
    ['- id: denylist\n', 'did you mean "command-denylist"'],
    ['- id: sandbox_ceiling\n', 'did you mean "sandbox-ceiling"'],
    ['- id: command-denylist\n  deny: [a]\n', ':2:3: deny: DSH ignores this key here'],
    ['- id: command-denylist\n  config:\n    disable: [gti]\n', ':3:15: disable[0]'],
    [
      '- insert:\n  - group: true\n    config:\n    - id: command-denylist\n      config: { asks: [] }\n',
      ':5:17: asks',
    ],
  ])('finds the mistake in %j', async (text, message) => {
    expect(await run(['validate', fileWith(text)])).toEqual({ code: 1, out: '', err: expect.stringContaining(message) })
  })

  it('checks a rule file by the same limits as the plugin', async () => {
    const { code, err } = await run(['validate', fileWith(`# ${'x'.repeat(300_000)}`, 'gates.yaml')])
    expect([code, err]).toEqual([1, expect.stringContaining('at most 256 KB')])
  })

  it("leaves other plugins' rows alone, and says what it did not check", async () => {
    const text =
      '- id: sandbox-policy\n  config: { mode: !!js process.env.MODE }\n- id: sandbox\n- id: delegate-policy\n  config: { x: 1 }\n'
    const { code, out } = await run(['validate', fileWith(text)])
    expect([code, out]).toEqual([0, expect.stringContaining('delegate-policy: its config was not checked')])
  })

  it("uses another gate's validator", async () => {
    const reject = (): never => {
      throw new ConfigError(['maxDepth'], 'expected a number')
    }
    const { err } = await run(['validate', fileWith('- id: delegate-policy\n  config:\n    maxDepth: two\n')], {
      'delegate-policy': reject,
    })
    expect(err).toContain(':3:5: maxDepth: expected a number')
  })
})
