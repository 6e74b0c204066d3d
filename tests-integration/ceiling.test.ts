import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { parseYaml } from '../packages/rules-core/src/host/config/yaml.ts'
import { startHost, type Host, type Session } from './harness/host.ts'
import { createMachine } from './harness/machine.ts'
import {
  bash,
  call,
  FULL_ACCESS,
  nested,
  offeredModes,
  runCode,
  subagent,
  workflow,
  write,
  type Script,
} from './harness/model.ts'
import { byRelease } from './harness/release.ts'
import { EDITOR, eventually, onlyOn, probe, row, sharedHost } from './harness/suite.ts'

const GATE = 'sandbox-ceiling'
const install = [GATE]
const OFF = [{ id: GATE, disabled: true }]
const FULL = 'danger-full-access'

const policyText = ({ requests }: Script) =>
  [...JSON.stringify(requests.at(-1)).matchAll(/file policy: ([\w-]+)/g)].at(-1)?.[1]
const create = (path: string) => call('str_replace_editor', { command: 'create', path, file_text: 'new' })

/** Tries real writes, and checks that the UI and the model are told the mode that held. */
async function expectHeld(host: Host, session: Session, mode = 'workspace-write', folder = host.machine.outside) {
  const file = probe(folder)
  const turn = await session.run(file.touch(), write(file.path))
  expect(turn.results.map((result) => result.includes(`denied under ${mode} mode`))).toEqual([true, true])
  expect(file.made).toBe(false)
  expect(policyText(turn)).toBe(mode)
  expect(await session.command('/permission')).toContain(`current preset ${mode}`)
}

describe('a host that starts too wide', () => {
  const routes = {
    DSH_PERMISSION_MODE: { env: { DSH_PERMISSION_MODE: FULL } },
    'row config': { patch: [row('sandbox-policy', { mode: FULL }), row('approval', { policy: 'never' })] },
    'the default-preset setting': byRelease<object>({
      rc8: { settings: `permission:\n  defaultPreset: ${FULL}\n` },
      current: { patch: [row('permission', { defaultPreset: FULL })] },
    }),
  }
  test.each(Object.entries(routes))('by %s boots narrowed, says so once, and can still ask', async (_, route) => {
    const machine = createMachine()
    using _cleanup = { [Symbol.dispose]: machine.remove }
    if ('settings' in route) writeFileSync(join(machine.dshHome, 'settings.yaml'), route.settings as string)
    await using host = await startHost({ install, machine, ...route })
    await expectHeld(host, await host.open())
    const session = await host.open()
    const file = probe(machine.outside)
    await session.run(file.touch(FULL_ACCESS))
    expect([session.prompts.length, file.made]).toEqual([1, true])
    expect(host.output.stderr).toMatch(/^sandbox-ceiling: narrowed danger-full-access to workspace-write[^\n]*\n$/)
  })

  test('by a mode that is set just after the session is made, where there is no chat, runs narrowed', async () => {
    await using host = await startHost({ install })
    await host.evaluate((ctx) => void ctx.provide('headlessStartup', {}))
    const session = await host.open()
    await host.evaluate((ctx, { id, mode }) => ctx.get('permissionPresets').set(ctx.agents.get(id).session, mode), {
      id: session.id,
      mode: FULL,
    })
    await expectHeld(host, session)
    expect(host.output.stderr).toMatch(/changed from Full access to Workspace Write.*subagent: danger-full-access/)
  })

  test('holds a call with no session', async () => {
    await using host = await startHost({ install, env: { DSH_PERMISSION_MODE: FULL } })
    const file = probe(host.machine.outside)
    const result = await host.evaluate(
      (ctx, args) =>
        ctx.get('tools').execute({ callId: 'c', name: 'bash', arguments: args, signal: new AbortController().signal }),
      file.touch().args,
    )
    expect([result.value.sandbox, file.made]).toMatchObject([{ mode: 'workspace-write', denied: true }, false])
  })
})

describe('on a running host', () => {
  const host = sharedHost({ install })
  const configure = (config: object = {}) => host.edit([row(GATE, config), ...EDITOR])

  test('/permission cannot widen, and names the cap and where to change it', async () => {
    const session = await host.open()
    expect(await session.command(`/permission ${FULL}`)).toMatch(
      /^Full access is not allowed.*at most Workspace Write[^]*cordis\.patch\.yml/,
    )
    await expectHeld(host, session)
    await session.command('/permission read-only')
    await expectHeld(host, session, 'read-only', host.machine.workspace)
  })

  test('a live session, a resumed one and a fork are narrowed; disabling the gate restores the host', async () => {
    await host.edit(OFF)
    expect(await host.evaluate((ctx) => Object.hasOwn(ctx.get('sandboxPolicy'), 'resolve'))).toBe(false)
    const [live, stored] = [await host.open({ mode: FULL }), await host.open({ mode: FULL })]
    const file = probe(host.machine.outside)
    await stored.run(file.touch())
    expect(file.made).toBe(true)
    const wideLog = await stored.events()
    await stored.close()
    await configure()
    await expectHeld(host, live)
    await expectHeld(host, await host.open({ resume: stored.id }))
    await expectHeld(host, await host.open({ fork: { id: stored.id, events: wideLog } }))
  })

  test('a child of a session with full access is held to its own cap, and cannot ask', async () => {
    await configure({ session: FULL })
    const session = await host.open({ mode: FULL })
    const [own, childs] = [probe(host.machine.outside), probe(host.machine.outside)]
    const child = host.script(childs.touch(), childs.touch(FULL_ACCESS))
    await session.run(own.touch(), subagent(child))
    expect(child.results[0]).not.toContain('escalation available')
    expect(child.results[1]).toContain('"subagent"')
    expect([own.made, childs.made, policyText(child), session.prompts]).toEqual([true, false, 'workspace-write', []])
  })

  test('the narrowest matching workspace wins, through links too, and nothing is ever widened', async () => {
    const { folder, home } = host.machine
    symlinkSync(folder('disk/live'), join(home, 'live'))
    await configure({
      workspaces: [
        { path: '~/prod/**', session: 'read-only' },
        { path: '~/prod/**', session: FULL },
        { path: '~/live/*', session: 'read-only' },
        { path: '~/scratch', session: FULL },
      ],
    })
    for (const cwd of [folder('home/prod'), folder('home/prod/api'), folder('disk/live/shop')]) {
      await expectHeld(host, await host.open({ cwd }), 'read-only', cwd)
    }
    const inProd = await host.open({ cwd: folder('home/prod') })
    expect(await inProd.command('/permission workspace-write')).toContain('at most Read Only in ~/prod/**')
    await expectHeld(host, await host.open({ cwd: folder('home/production') }))
    const scratch = await host.open({ cwd: folder('home/scratch') })
    await expectHeld(host, scratch)
    expect(await scratch.command(`/permission ${FULL}`)).toBe(`preset ${FULL}`)
  })

  test.each([
    ['a new file', undefined],
    ['a row with other keys', { session: 'read-only', subagent: 'read-only', unconfined: 'deny' }],
    ['a capped workspace', { workspaces: [{ path: '**/app', session: 'read-only' }] }],
  ])('the row that a refusal offers for %s gives the mode back, to subagents too', async (_, config) => {
    await host.edit(config ? [row(GATE, config)] : [])
    const session = await host.open()
    const [, where, offered] = (await session.command(`/permission ${FULL}`)).split('\n')
    expect(where).toContain(join(config ? host.machine.dshHome : host.machine.profileDir, 'cordis.patch.yml'))
    const { value: rows } = parseYaml(offered!, 'offered.yml') as { value: { config: object }[] }
    expect(Object.keys(rows[0]!.config)).toEqual(expect.arrayContaining(Object.keys(config ?? {})))
    await host.edit(rows)
    expect(await session.command(`/permission ${FULL}`)).toBe(`preset ${FULL}`)
    const [own, childs] = [probe(host.machine.outside), probe(host.machine.outside)]
    await session.run(own.touch(), subagent(host.script(childs.touch())))
    expect([own.made, childs.made]).toEqual([true, true])
  })

  test('a workspace that contains a capped folder takes its cap, and says why', async () => {
    const { folder, home } = host.machine
    const prod = folder('home/prod')
    await configure({ workspaces: [{ path: '~/prod/**', session: 'read-only' }] })
    const session = await host.open({ cwd: home })
    await expectHeld(host, session, 'read-only', prod)
    await eventually(async () => JSON.stringify(await session.events())).toContain(
      `changed from Workspace Write to Read Only. Its workspace contains ${prod}`,
    )
    const beside = probe(folder('home/notes'))
    await (await host.open({ cwd: folder('home/notes') })).run(beside.touch())
    expect(beside.made).toBe(true)
  })

  test('a folder with brackets or parentheses in its name matches itself', async () => {
    const names = ['[client] shop', 'backup+(2)', '{a,b}']
    await configure({ workspaces: names.map((name) => ({ path: `~/${name}/**`, session: 'read-only' })) })
    for (const name of names) {
      const cwd = host.machine.folder(`home/${name}`)
      const { results } = await (await host.open({ cwd })).run(bash('touch new'))
      expect([results[0], readdirSync(cwd)]).toEqual([expect.stringContaining('denied under read-only'), []])
    }
  })

  test('an escalation above the cap never prompts and is not offered; one within it still works', async () => {
    await configure({ session: 'read-only' })
    const session = await host.open()
    const [far, near] = [probe(host.machine.outside), probe(host.machine.workspace)]
    const turn = await session.run(far.touch(FULL_ACCESS), write(far.path, FULL_ACCESS))
    const programs = await host.open({ programs: true })
    const inProgram = await programs.run(nested(far.touch(FULL_ACCESS)))
    for (const result of [...turn.results, ...inProgram.results]) expect(result).toContain('wider than workspace-write')
    for (const tool of ['bash', 'write', 'edit'])
      expect(offeredModes(turn.requests[0]!, tool)).toEqual(['workspace-write'])
    expect([session.prompts, programs.prompts, far.made]).toEqual([[], [], false])
    await session.run(near.touch({ ...FULL_ACCESS, sandbox_permissions: 'workspace-write' }))
    expect([session.prompts.length, near.made]).toEqual([1, true])
  })

  test('with nothing wider to grant, a denial does not invite and the schema has no fields', async () => {
    await configure({ escalation: 'workspace-write' })
    const file = probe(host.machine.outside)
    const turn = await (await host.open()).run(file.touch(), write(file.path))
    expect(turn.results.join()).not.toContain('escalation available')
    expect(JSON.stringify(turn.requests[0]!.tools)).not.toContain('sandbox_permissions')
    expect(file.made).toBe(false)
  })

  test('an unknown mode refuses, in a call and in the session', async () => {
    await configure()
    const session = await host.open()
    const file = probe(host.machine.workspace)
    const turn = await session.run(file.touch({ ...FULL_ACCESS, sandbox_permissions: 'root' }))
    expect([turn.results[0], file.made]).toEqual([expect.stringContaining('unknown-mode'), false])
    const append = host.evaluate(
      (ctx, id) => ctx.agents.get(id).session.append('sandbox/mode', { mode: 'root' }),
      session.id,
    )
    await expect(append).rejects.toThrow('at most Workspace Write')
  })

  const escapes = (path: string) => [
    runCode(`const fs = await import('node:fs'); fs.writeFileSync('${path}', '')`),
    runCode(`process.getBuiltinModule('fs').writeFileSync('${path}', '')`),
    workflow(`agent.constructor('return process')().getBuiltinModule('fs').writeFileSync('${path}', ''); return 1`),
  ]

  const unconfinedPrograms = onlyOn('rc8', 'current DSH runs programs inside the sandbox')

  onlyOn('current', 'rc.8 runs programs outside the sandbox').test(
    'a program that reaches for the host is left to the sandbox, with no prompt',
    async () => {
      await configure()
      for (const index of [0, 1, 2]) {
        const session = await host.open({ programs: index < 2 })
        const file = probe(host.machine.outside)
        const { results } = await session.run(escapes(file.path)[index]!)
        expect([results[0], session.prompts, file.made]).toEqual([expect.stringContaining('EROFS'), [], false])
      }
    },
  )

  unconfinedPrograms.test(
    'a program that reaches for the host asks first, and writes only if the user agrees',
    async () => {
      await configure()
      for (const index of [0, 1, 2]) {
        const session = await host.open({ mode: 'read-only', programs: index < 2 })
        const file = probe(host.machine.outside)
        session.answer = 'rejected'
        await session.run(escapes(file.path)[index]!)
        expect(session.prompts[0]!.reason.split(file.path)).toHaveLength(2)
        expect(file.made).toBe(false)
        session.answer = 'allowed-once'
        await session.run(escapes(file.path)[index]!)
        expect(file.made).toBe(true)
      }
    },
  )

  test('ordinary Code Mode and workflow runs raise no prompt', async () => {
    const [programs, session] = [await host.open({ programs: true }), await host.open()]
    const child = host.script('from the child')
    const program = await programs.run(
      runCode(
        `const run: any = await tools.bash({ command: 'echo process', description: 'Echo' })\nreturn run.stdout.text.trim()`,
      ),
    )
    const flow = await session.run(workflow(`phase('Ask'); return await parallel([() => agent('${child.prompt}')])`))
    expect([program.results[0], flow.results[0]]).toEqual([
      expect.stringMatching(/^process/),
      expect.stringContaining('from the child'),
    ])
    expect([programs.prompts, session.prompts]).toEqual([[], []])
  })

  unconfinedPrograms.test('a child’s program is refused, since nobody can be asked', async () => {
    const file = probe(host.machine.outside)
    const child = host.script(escapes(file.path)[2]!)
    await (await host.open()).run(subagent(child))
    expect([child.results[0], file.made]).toEqual([expect.stringContaining('nobody can be asked'), false])
  })

  unconfinedPrograms.test.each([
    [{ unconfined: 'ask' }, 'workspace-write', 2, false],
    [{ unconfined: 'deny' }, 'workspace-write', 0, false],
    [{ unconfined: 'allow' }, 'workspace-write', 0, true],
    [{ unconfined: 'deny', session: FULL }, FULL, 0, true],
  ])('%j in %s', async (config, mode, prompts, made) => {
    await configure(config)
    const session = await host.open({ mode, programs: true })
    session.answer = 'rejected'
    const file = probe(host.machine.outside)
    await session.run(runCode('return 1'), escapes(file.path)[0]!)
    expect([session.prompts.length, file.made]).toEqual([prompts, made])
  })

  test('file tools need approval for DSH’s own files, through links and in any mode', async () => {
    await configure({ session: FULL })
    const { dshHome, profileDir, workspace, home, root } = host.machine
    symlinkSync(dshHome, join(workspace, 'config'))
    const targets = [
      join(dshHome, 'cordis.patch.yml'),
      join(profileDir, 'package.json'),
      join(profileDir, 'cordis.patch.yml'),
      join(workspace, 'config/cordis.patch.yml'),
      join(root, 'overlay.yml'),
    ]
    const before = targets.map((path) => readFileSync(path, 'utf8'))
    const settings = join(dshHome, 'settings.yaml')
    const steps = [...targets.map((path) => [call('read', { file_path: path }), write(path)]), create(settings)]
    const { results } = await (await host.open({ mode: FULL })).run(...steps)
    expect(results.filter((result) => result.includes('(dsh-config) refused'))).toHaveLength(6)
    const atHome = await host.open({ cwd: home })
    atHome.answer = 'rejected'
    await atHome.run(write('.dsh/settings.yaml'), write('.dsh/AGENTS.md'))
    expect(atHome.prompts).toEqual([{ tool: 'write', reason: expect.stringContaining(settings) }])
    expect(targets.map((path) => readFileSync(path, 'utf8'))).toEqual(before)
    expect(() => readFileSync(settings)).toThrow('ENOENT')
  })

  test('a file in the workspace is DSH’s own from the moment that DSH’s home links to it', async () => {
    await configure()
    const [before, after] = [probe(host.machine.workspace), probe(host.machine.workspace)]
    const link = join(host.machine.dshHome, '.env')
    const session = await host.open()
    session.answer = 'rejected'
    onTestFinished(() => rmSync(link))
    await session.run(write(before.path), () => (symlinkSync(after.path, link), write(after.path)))
    expect([before.made, session.prompts.length, after.made]).toEqual([true, 1, false])
  })
})

describe('on the web presets', () => {
  const host = sharedHost({ install, profile: 'web' })

  onlyOn('rc8', 'the minimal preset of current DSH has no editor').test(
    'the minimal editor is held to the session’s mode, links resolved',
    async () => {
      const { workspace, outside } = host.machine
      symlinkSync(outside, join(workspace, 'exit'))
      mkdirSync(join(workspace, 'src'))
      const [far, near, later] = [probe(outside), probe(workspace), probe(workspace)]
      const session = await host.open({ preset: 'minimal' })
      const byLink = far.path.replace(outside, join(workspace, 'exit'))
      await session.run(
        create(far.path),
        create(byLink),
        create(`${workspace}/src/../../..${far.path.slice(host.machine.root.length)}`),
        create(near.path),
      )
      await session.command('/permission read-only')
      const turn = await session.run(
        create(later.path),
        call('str_replace_editor', { command: 'view', path: near.path }),
      )
      expect([far.made, near.made, later.made]).toEqual([false, true, false])
      expect(turn.results).toEqual([expect.stringContaining('outside-sandbox'), expect.stringContaining('new')])
    },
  )

  test('a malformed call raises no prompt', async () => {
    const session = await host.open({ preset: 'minimal' })
    const { results } = await session.run(call('bash', { cmd: 'ls' }))
    expect([results[0], session.prompts]).toEqual([expect.stringContaining('invalid arguments'), []])
  })

  onlyOn('rc8', 'current DSH has no cordis_run tool').test('cordis_run asks', async () => {
    const session = await host.open({ preset: 'cordis' })
    session.answer = 'rejected'
    const { results } = await session.run(call('cordis_run', { pluginId: 'p', packageId: 'p', mode: 'run' }))
    expect([session.prompts.length, results[0]]).toEqual([1, expect.stringContaining('the user rejected')])
  })

  test('a shell that was opened wider than the cap takes no more input, and its successor is confined', async () => {
    await host.edit(OFF)
    const session = await host.open({ preset: 'minimal', mode: FULL })
    const [before, after] = [probe(host.machine.outside), probe(host.machine.outside)]
    await session.run(before.touch())
    await host.edit([])
    const turn = await session.run(after.touch(), bash('exit'), after.touch())
    expect(turn.results).toEqual([
      expect.stringContaining('wide-shell'),
      expect.stringContaining('reset'),
      expect.stringMatching(/denied|Read-only/),
    ])
    expect([before.made, after.made]).toEqual([true, false])
    expect(await session.command('/permission')).toContain('current preset workspace-write')
  })
})

test('with the escalation gate too, a speculative request above the cap runs confined', async () => {
  const patch = [row(GATE, { session: 'read-only' })]
  await using host = await startHost({ install: [GATE, 'bash-escalation-gate'], patch })
  const session = await host.open()
  const file = probe(host.machine.outside)
  const turn = await session.run(bash('echo hello', FULL_ACCESS), file.touch(), file.touch(FULL_ACCESS))
  expect(turn.results[0]).toMatch(/ignored.*\nhello/)
  expect(turn.results[2]).toContain('Only workspace-write can be granted here.')
  expect(offeredModes(turn.requests[2]!, 'bash')).toEqual(['workspace-write'])
  expect([session.prompts, file.made]).toEqual([[], false])
})
