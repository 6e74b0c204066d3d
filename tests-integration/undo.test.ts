import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { createMachine, run, type Machine } from './harness/machine.ts'
import { bash } from './harness/model.ts'
import { openShop } from './harness/shop.ts'
import { eventually, row } from './harness/suite.ts'

async function machineWithGate() {
  const machine = createMachine()
  onTestFinished(() => machine.remove())
  await machine.install('bundle')
  return machine
}

const storeOf = (machine: Machine) => join(machine.dshHome, 'gates/undo')
const stored = (machine: Machine) => (existsSync(storeOf(machine)) ? readdirSync(storeOf(machine)) : [])

async function cli(machine: Machine, cwd: string, ...args: string[]) {
  const program = join(machine.profileDir, 'node_modules/.bin/dsh-gates')
  return (await run(program, ['undo', ...args], { cwd, env: machine.env })).stdout
}

test('two hosts share the store, and their copies are restored after they have stopped', async () => {
  const machine = await machineWithGate()
  const hosts = [await startHost({ machine }), await startHost({ machine })]
  const shops = await Promise.all(hosts.map((host) => openShop(host)))
  try {
    for (const { session, sh } of shops) {
      sh('chmod 750 src/new.js; ln -s cart.js src/link')
      session.answer = 'allowed-once'
    }
    await Promise.all(
      shops.map(({ session }) => session.run(bash('git branch -D spike'), bash('rm .env'), bash('rm -rf src'))),
    )
    expect(await shops[0]!.session.command('/gates undo')).toContain('6 safety copies')
  } finally {
    await Promise.all(hosts.map((host) => host.stop()))
  }

  const [first, second] = shops
  expect(await cli(machine, first!.cwd, 'last')).toMatch(/^Restored src\//)
  expect(first!.sh('stat -c %a src/new.js; readlink src/link; cat src/link')).toBe('750\ncart.js\nedited src/cart.js\n')
  expect(second!.read('src/cart.js')).toBeUndefined()

  await using restarted = await startHost({ machine })
  const session = await restarted.open({ cwd: second!.cwd })
  await session.command('/gates undo last')
  expect(second!.read('src/cart.js')).toBe('edited src/cart.js')
  const [, id] = /^(\w{6}) .*1 commit on spike/m.exec(await session.command('/gates undo'))!
  second!.sh((await session.command(`/gates undo ${id}`)).split('\n').at(-1)!)
  expect(second!.sh('git log -1 --format=%s spike')).toBe('Work on spike\n')
})

test('a host that is killed while it copies leaves no copy, and has destroyed nothing', async () => {
  const machine = await machineWithGate()
  await using host = await startHost({ machine })
  const { session, sh, cwd } = await openShop(host)
  sh('truncate -s 900M video.raw')
  machine.folder('home/.dsh/gates/undo')
  // It watches from its own event loop, so it ends many turns before the copy does, however busy the machine is.
  const pid = await host.evaluate(() => {
    const store = `${process.env.DSH_HOME}/gates/undo`
    process.getBuiltinModule('node:fs').watch(store, () => process.kill(process.pid, 'SIGKILL'))
    return process.pid
  })
  await expect(session.run(bash('echo > video.raw'))).rejects.toThrow('dsh exited')
  expect([stored(machine), sh('stat -c %s video.raw')]).toEqual([
    [`partial-${pid}`].map((start) => expect.stringContaining(start)),
    `${900 << 20}\n`,
  ])
  expect(await cli(machine, cwd)).toBe('There are no safety copies.\n')

  await using restarted = await startHost({ machine })
  await (await restarted.open({ cwd })).run(bash('ls'))
  await eventually(() => stored(machine)).toEqual([])
})

test('a copy that runs out of room is absent, and the person is asked', async () => {
  const machine = await machineWithGate()
  await using host = await startHost({ machine })
  const { session, sh } = await openShop(host)
  sh('truncate -s 40M video.raw')
  // A limit on the size of a file fails a write halfway, as a full disk does, and needs no privileges.
  await run('prlimit', ['--pid', `${await host.evaluate(() => process.pid)}`, `--fsize=${20 << 20}`])
  await session.run(bash('echo > video.raw'))
  expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining('This cannot be undone')])
  expect([stored(machine), sh('stat -c %s video.raw')]).toEqual([[], `${40 << 20}\n`])

  session.answer = 'allowed-once'
  const { results } = await session.run(bash(': > video.raw'))
  expect([results[0], sh('stat -c %s video.raw')]).toEqual([
    expect.stringContaining('No safety copy could be made'),
    '0\n',
  ])
})

test('with `undo: false`, nothing is stored and the prompt says so', async () => {
  await using host = await startHost({
    install: ['command-denylist'],
    patch: [row('command-denylist', { undo: false })],
  })
  const { session, read } = await openShop(host)
  session.answer = 'allowed-once'
  await session.run(bash('rm NOTES.md'))
  expect(session.prompts[0]!.reason).toContain('This cannot be undone, because safety copies are switched off.')
  expect([read('NOTES.md'), stored(host.machine)]).toEqual([undefined, []])
})
