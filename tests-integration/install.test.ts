import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, cpSync, existsSync, globSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { basename, delimiter, dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startHost, type Host } from './harness/host.ts'
import { createMachine, PATH, REPO, run, tarball, USER_ENV, type Machine } from './harness/machine.ts'
import { bash, FULL_ACCESS, subagent, write } from './harness/model.ts'
import { dsh, RELEASE } from './harness/release.ts'
import { eventually, probe, row } from './harness/suite.ts'

const CONFIG = {
  'bash-escalation-gate': { speculative: 'refuse' },
  'command-denylist': { deny: ['mkdir'] },
  'delegate-policy': { maxTotal: 0 },
  'sandbox-ceiling': { unconfined: 'deny' },
}
const GATES = Object.keys(CONFIG)
const patch = Object.entries(CONFIG).map(([id, config]) => row(id, config))

const readme = readFileSync(join(REPO, 'README.md'), 'utf8')

function freshMachine(profile = 'headless') {
  const machine = createMachine(profile)
  onTestFinished(machine.remove)
  return machine
}

/** Gives each gate one thing to stop, and returns the gates that did, once for each time. */
async function gatesThatAct(host: Host) {
  const session = await host.open()
  session.answer = 'rejected'
  const [file, folder, child] = [probe(host.machine.workspace), probe(host.machine.workspace), host.script()]
  await session.run(file.touch(FULL_ACCESS), bash(`mkdir ${folder.path}`), subagent(child))
  const widened = (await session.command('/permission danger-full-access')).startsWith('preset')
  const stopped = [session.prompts.length === 0, !folder.made, child.requests.length === 0, !widened]
  const logged = [
    ...((await session.command('/gates log')) ?? '').matchAll(/^#\d+ (?!rejected).*\(([\w-]+), \S+\)$/gm),
  ].map((match) => match[1]!)
  expect(logged.toSorted()).toEqual(GATES.filter((_, index) => stopped[index]))
  return logged.toSorted()
}

async function expectAllFour(machine: Machine) {
  await using host = await startHost({ machine, patch })
  expect(await gatesThatAct(host)).toEqual(GATES)
}

/** A git repository of the working tree, away from the checkout. */
async function cloneOfRepo(machine: Machine) {
  const cwd = join(machine.root, 'dsh-gates')
  cpSync(REPO, cwd, {
    recursive: true,
    filter: (path) => !/^(?:node_modules|dist|\.git|\.turbo|\.cache|\.package|\.artifacts)$/.test(basename(path)),
  })
  const git = (...args: string[]) =>
    run('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd })
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    ['commit', '-m', 'Copy'],
  ])
    await git(...args)
  return cwd
}

test.each(GATES)('%s installs alone with no warning, and acts', async (gate) => {
  const machine = freshMachine()
  const { stdout, stderr } = await machine.plugin('add', tarball(gate))
  expect(stdout + stderr).not.toMatch(/warn|peer/i)
  await using host = await startHost({ machine, patch: patch.filter(({ id }) => id === gate) })
  expect(await gatesThatAct(host)).toEqual([gate])
})

test.each([
  ['the bundle, then single gates', [['bundle'], ['command-denylist', 'delegate-policy']]],
  ['single gates, then the bundle', [['bash-escalation-gate', 'command-denylist', 'sandbox-ceiling'], ['bundle']]],
  ['the four single gates', [GATES]],
])('with %s, each gate acts once with the user’s config, and can be disabled', async (_, steps) => {
  const machine = freshMachine()
  for (const names of steps) await machine.install(...names)
  await using host = await startHost({ machine, patch })
  expect(await gatesThatAct(host)).toEqual(GATES)
  await host.edit([...patch, { id: 'command-denylist', disabled: true }])
  expect(await gatesThatAct(host)).toEqual(GATES.filter((gate) => gate !== 'command-denylist'))
})

const SINGLE = '@dsh-gates/command-denylist'

test.each([
  [['bundle', 'command-denylist'], SINGLE],
  [['bundle', 'command-denylist'], 'dsh-gates'],
  [['command-denylist', 'bundle'], SINGLE],
  [['command-denylist', 'bundle'], 'dsh-gates'],
])('with %j, the gate holds while %s is removed from a running host', async (names, removed) => {
  const machine = freshMachine()
  for (const name of names) await machine.install(name)
  const rows = [row('command-denylist', { deny: ['mkdir'] })]
  await using host = await startHost({ machine, patch: rows })
  const session = await host.open()
  // From now on, a refused command is tried every millisecond, on a tool that only counts its runs.
  await host.evaluate((ctx, id) => {
    const state = Object.assign(globalThis, { tried: 0, slipped: 0 })
    const [tools, agent, signal] = [ctx.get('tools'), ctx.agents.get(id), new AbortController().signal]
    const parameters = { type: 'object', properties: { command: { type: 'string' } } }
    const output = { schema: {}, render: () => [] }
    tools.register({ name: 'count', description: '', parameters, output, execute: async () => ++state.slipped })
    setInterval(() => {
      void tools.execute({
        callId: `c${++state.tried}`,
        name: 'count',
        arguments: { command: 'mkdir x' },
        agent,
        signal,
      })
    }, 1)
  }, session.id)

  await machine.plugin('remove', removed)
  // Current DSH follows the removal at once. rc.8 runs on with what it loaded, until it is restarted.
  const copies = () =>
    host.evaluate(
      (ctx) =>
        [...ctx.get('loader').entries()].filter(({ options }) => /^dsh-gates-.*-denylist$/.test(options.id)).length,
    )
  if (RELEASE === 'current') await eventually(copies).toBe(1)
  await host.edit([row('command-denylist', { deny: ['mkdir', 'touch'] })])
  const file = probe(machine.workspace)
  const turn = await (await host.open()).run(file.touch(), bash('python3 -c "print(6 * 7)"'))
  expect([turn.results, file.made]).toEqual([[expect.stringContaining('(config/deny) refused'), '42\n'], false])
  expect(await host.evaluate(() => [(globalThis as any).tried > 0, (globalThis as any).slipped])).toEqual([true, 0])
})

test('a row that gives the name of the single gate is reported under the bundle', async () => {
  const named = { ...row('command-denylist', { deny: ['mkdir'] }), name: `${SINGLE}/plugin` }
  await using host = await startHost({ install: ['bundle'], patch: [named] })
  expect(await (await host.open()).command('/gates')).toMatch(/cordis\.patch\.yml:1:\d+.*name/)
})

test('the bundle has the command while it is installed, and the single gate has it afterwards', async () => {
  const machine = freshMachine()
  const owner = () => realpathSync(join(machine.profileDir, 'node_modules/.bin/dsh-gates'))
  await machine.plugin('add', tarball('bundle'))
  const { stdout, stderr } = await machine.plugin('add', tarball('command-denylist'))
  expect(stdout + stderr).not.toMatch(/warn|peer/i)
  expect(owner()).toContain('node_modules/dsh-gates/')
  await machine.plugin('remove', 'dsh-gates')
  expect(owner()).toContain(`node_modules/${SINGLE}/`)
})

test('removing and adding upgrades to a tarball’s new content, although its name and version are the same, and keeps the config', async () => {
  const machine = freshMachine()
  const cwd = machine.root
  cpSync(tarball('bundle'), join(cwd, 'gates.tgz'))
  await machine.plugin('add', './gates.tgz')
  await run('tar', ['-xzf', 'gates.tgz'], { cwd })
  writeFileSync(join(cwd, 'package/new.txt'), '')
  await run('tar', ['-czf', 'gates.tgz', 'package'], { cwd })
  const config = join(machine.profileDir, 'cordis.patch.yml')
  writeFileSync(config, JSON.stringify(patch))
  await machine.plugin('remove', 'dsh-gates')
  await machine.plugin('add', './gates.tgz')
  expect(readFileSync(config, 'utf8')).toBe(JSON.stringify(patch))
  expect(existsSync(join(machine.profileDir, 'node_modules/dsh-gates/new.txt'))).toBe(true)
})

test.each([...GATES, 'bundle', 'rules-core'])(
  'the README of %s needs no link, and its manual is whole',
  async (name) => {
    const cwd = freshMachine().root
    await run('tar', ['-xzf', tarball(name)], { cwd })
    const read = (page: string) => readFileSync(join(cwd, 'package', page), 'utf8')
    const links = (page: string) =>
      Array.from(read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, path]) => join(dirname(page), path!))
    expect(links('README.md')).toEqual([])
    expect(read('README.md')).toMatch(/^(?:dsh plugin --profile web add|npm install) \S*dsh-gates/m)
    const named = Array.from(read('README.md').matchAll(/`(manual\/.+?\.md)`/g), ([, page]) => page!)
    const linked = globSync('manual/**/*.md', { cwd: join(cwd, 'package') }).flatMap(links)
    expect([named.length > 0, linked.length > 0]).toEqual([true, true])
    expect([...named, ...linked, 'LICENSE'].filter((path) => !existsSync(join(cwd, 'package', path)))).toEqual([])
  },
)

test('after removal no gate acts, and a session that they acted in still opens', async () => {
  const machine = freshMachine()
  const gated = await startHost({
    machine,
    install: ['bundle'],
    patch,
    env: { DSH_PERMISSION_MODE: 'danger-full-access' },
  })
  const session = await gated.open()
  await session.run(bash('mkdir x'), subagent(gated.script()))
  await session.command('/gates')
  await session.close()
  await gated.stop()

  await machine.plugin('remove', 'dsh-gates')
  await using host = await startHost({ machine, patch })
  expect(await gatesThatAct(host)).toEqual([])
  const turn = await (await host.open({ resume: session.id })).run(bash('echo open'))
  expect(turn.results).toEqual(['open\n'])
  expect(JSON.stringify(turn.requests[0])).toContain('command-denylist')
})

test('the README’s install commands work as written, in a fresh clone', { timeout: 600_000 }, async () => {
  const machine = freshMachine('web')
  const bin = machine.folder('bin')
  writeFileSync(join(bin, 'dsh'), `#!/bin/sh\nexec '${dsh().flat().join("' '")}' "$@"\n`, { mode: 0o755 })
  const commands = /^## Install\n[^]*?```sh\n([^]*?)```/m.exec(readme)![1]!
  const env = { ...USER_ENV, PATH: `${bin}${delimiter}${PATH}`, DSH_HOME: machine.dshHome }
  await run('sh', ['-ec', commands], { cwd: await cloneOfRepo(machine), env })
  await expectAllFour(machine)
})

test('the bundle installs from a git URL with the README’s allowBuilds line', { timeout: 600_000 }, async () => {
  const machine = freshMachine()
  const url = `git+file://${await cloneOfRepo(machine)}`
  const add = () => machine.plugin('add', `${url}#path:/packages/bundle`)
  await expect(add()).rejects.toThrow('allowBuilds')
  const [line] = /^allowBuilds: .*$/m.exec(readme)!
  appendFileSync(join(machine.profileDir, 'pnpm-workspace.yaml'), `${line.replace(/git\+[^'"]+/, url)}\n`)
  await add()
  await expectAllFour(machine)
})

test('after a changesets release to a registry, the packages install by name', { timeout: 600_000 }, async () => {
  const machine = freshMachine()
  const cwd = await cloneOfRepo(machine)
  const pnpm = async (...args: string[]) => (await run('pnpm', args, { cwd, env: USER_ENV })).stdout.trim()
  await pnpm('install', '--prefer-offline')

  const probeServer = createServer().listen(0, '127.0.0.1')
  await once(probeServer, 'listening')
  const address = `127.0.0.1:${(probeServer.address() as AddressInfo).port}`
  await once(probeServer.close(), 'close')
  const open = { access: '$all', publish: '$all' }
  const registryConfig = {
    storage: machine.folder('registry'),
    uplinks: { upstream: { url: await pnpm('config', 'get', 'registry') } },
    packages: { 'dsh-gates': open, '@dsh-gates/*': open, '**': { access: '$all', proxy: 'upstream' } },
    web: { enable: false },
  }
  writeFileSync(join(machine.root, 'registry.yaml'), JSON.stringify(registryConfig))
  const verdaccio = join(REPO, 'tests-integration/node_modules/verdaccio/bin/verdaccio')
  const registry = spawn(process.execPath, [verdaccio, '-c', join(machine.root, 'registry.yaml'), '-l', address], {
    stdio: 'ignore',
  })
  onTestFinished(() => void registry.kill())
  await eventually(() =>
    fetch(`http://${address}/-/ping`).then(
      ({ ok }) => ok,
      () => false,
    ),
  ).toBe(true)

  writeFileSync(join(cwd, '.npmrc'), `registry=http://${address}/\n//${address}/:_authToken=none\n`)
  // Nothing may be published unless it is sure to go to the loopback registry.
  expect(await pnpm('config', 'get', 'registry')).toBe(`http://${address}/`)
  writeFileSync(join(cwd, '.changeset/release-test.md'), "---\n'dsh-gates': patch\n---\n\nA release.\n")
  await pnpm('exec', 'changeset', 'version')
  await pnpm('release')

  const names = ['dsh-gates', '@dsh-gates/command-denylist', '@dsh-gates/rules-core']
  await machine.plugin('add', ...names, `--registry=http://${address}/`)
  await expectAllFour(machine)
})

test('the plugins in the docs are under 20 lines, act, and show up in /gates', async () => {
  const machine = freshMachine()
  const cwd = machine.folder('no-lockfile-edits')
  const example = readFileSync(join(REPO, 'packages/rules-core/README.md'), 'utf8')
  for (const [, file, text] of example.matchAll(/^`no-lockfile-edits\/(.+)`:\n\n```\w+\n([^]*?)```/gm)) {
    writeFileSync(join(cwd, file!), text!.replace(/\/path\/to\/\S+\.tgz/, tarball('rules-core')))
  }
  expect(readFileSync(join(cwd, 'index.js'), 'utf8').split('\n').length).toBeLessThan(20)
  const guide = readFileSync(join(REPO, 'docs/writing-a-gate.md'), 'utf8')
  writeFileSync(join(cwd, 'second.js'), /```js\n([^]*?)```/.exec(guide)![1]!)
  await run('npm', ['pack', './no-lockfile-edits'], { cwd: machine.root, env: USER_ENV })
  await machine.plugin('add', './no-lockfile-edits-1.0.0.tgz')

  const second = { id: 'second', name: join(machine.profileDir, 'node_modules/no-lockfile-edits/second.js') }
  await using host = await startHost({ machine, install: ['sandbox-ceiling'], patch: [{ insert: [second] }] })
  const session = await host.open()
  session.answer = 'rejected'
  const turn = await session.run(write('pnpm-lock.yaml'), bash('env CI=1 npm init -y'), bash('ls'))
  expect(turn.results).toEqual([
    expect.stringContaining('no-lockfile-edits (lockfile)'),
    expect.stringContaining('does not use npm'),
    '(no output)',
  ])
  expect(await session.command('/gates')).toMatch(/no-lockfile-edits: on; 1 rejected[^]*sandbox-ceiling: on/)
})

test.each(['bundle', 'command-denylist'])('the CLI of %s runs from a profile that never booted', async (name) => {
  const machine = freshMachine()
  await machine.install(name)
  const cwd = machine.workspace
  const cli = (...args: string[]) =>
    run(join(machine.profileDir, 'node_modules/.bin/dsh-gates'), args, { cwd, env: machine.env })
  writeFileSync(join(machine.folder('home/app/.dsh'), 'gates.yml'), 'deny: [make]\nprotect: ["*.db"]\n')
  expect((await cli('check', 'rm -f {a,b}.log')).stdout).toMatch(/^allow/)
  await expect(cli('check', 'git reset --hard')).rejects.toMatchObject({ code: 3 })
  await expect(cli('check', 'make')).rejects.toMatchObject({ code: 1, stdout: expect.stringMatching(/^deny/) })
  writeFileSync(join(cwd, 'cordis.patch.yml'), '- id: delegate-policy\n  config:\n    maxDeth: 1\n')
  const report = await cli('validate', 'cordis.patch.yml').then(
    ({ stdout }) => stdout,
    ({ stderr }) => stderr,
  )
  expect(report).toMatch(name === 'bundle' ? /cordis\.patch\.yml:3:5.*did you mean "maxDepth"/ : /not checked/)
})

test('the denylist is a library that needs no DSH', async () => {
  const cwd = freshMachine().folder('plain')
  writeFileSync(join(cwd, 'package.json'), '{}')
  await run('npm', ['install', '--prefer-offline', '--no-audit', tarball('command-denylist')], {
    cwd,
    env: USER_ENV,
  })
  const code = `import { createDenylist } from '@dsh-gates/command-denylist'
    console.log(createDenylist({ deny: ['npm publish'] }).check('npm --silent publish').action)`
  expect((await run(process.execPath, ['--input-type=module', '-e', code], { cwd })).stdout).toBe('deny\n')
})
