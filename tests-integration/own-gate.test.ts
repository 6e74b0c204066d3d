// Gates that someone else writes, installed from the docs as a newcomer would.
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { createMachine, PATH, REPO, run, tarball } from './harness/machine.ts'
import { bash, call, FULL_ACCESS, subagent } from './harness/model.ts'
import { eventually, probe, row } from './harness/suite.ts'

const guide = readFileSync(join(REPO, 'docs/writing-a-gate.md'), 'utf8')
const author = createMachine()
const project = author.folder('my-gates')
const inProject = (program: string, ...args: string[]) =>
  run(program, args, { cwd: project, env: { ...process.env, PATH } })
const insert = (id: string, file: string) => ({ insert: [{ id, name: join(project, file) }] })

beforeAll(async () => {
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }')
  for (const [, code, file] of guide.matchAll(/^```ts\n(\/\/ (\S+)\n[^]*?)```/gm))
    writeFileSync(join(project, file!), code!)
  await inProject('npm', 'install', '--prefer-offline', '--no-audit', tarball('rules-core'), '@types/node@24')
  const options = ['--strict', '--module', 'nodenext', '--types', 'node', '--rewriteRelativeImportExtensions']
  const tsc = join(REPO, 'node_modules/.bin/tsc')
  await inProject(tsc, ...options, 'gate.ts', 'gate.test.ts').catch((error) =>
    Promise.reject(new Error(error.stdout || error)),
  )
})
afterAll(author.remove)

test('the guide’s gate is short, compiles in a fresh project, and passes its own test without DSH', async () => {
  expect(readFileSync(join(project, 'gate.ts'), 'utf8').trim().split('\n').length).toBeLessThanOrEqual(16)
  await expect(inProject('node', 'gate.test.js')).resolves.toMatchObject({ stderr: '' })
})

test('the package exports what its README lists, and nothing else', async () => {
  const readme = readFileSync(join(REPO, 'packages/rules-core/README.md'), 'utf8')
  const listed = Array.from(readme.matchAll(/^\| `(@dsh-gates\S+)` \| (.*)/gm), ([, entry, holds]) => [
    entry,
    Array.from(holds!.matchAll(/`(\w+)[`(]/g), ([, name]) => name!).sort(),
  ])
  const list = `
    import manifest from '@dsh-gates/rules-core/package.json' with { type: 'json' }
    const entries = Object.keys(manifest.exports).filter((path) => path !== './package.json')
    const names = entries.map((path) => manifest.name + path.slice(1))
    console.log(JSON.stringify(await Promise.all(names.map(async (name) => [name, Object.keys(await import(name))]))))`
  const { stdout } = await inProject('node', '--input-type=module', '--eval', list)
  expect(JSON.parse(stdout)).toEqual(listed)
})

test('the guide’s gate stops a read by any route', async () => {
  await using host = await startHost({ patch: [insert('private-payroll', 'gate.js')] })
  writeFileSync(join(host.machine.workspace, 'payroll.csv'), 'wages')
  writeFileSync(join(host.machine.workspace, 'sample.csv'), 'sample')
  const reads = [
    bash('cat payroll.csv'),
    bash('cd .. && sort < app/payroll.csv'),
    bash(`python3 -c "print(open('payroll.csv').read())"`),
    call('read', { file_path: 'payroll.csv' }),
  ]
  const { results } = await (await host.open()).run(...reads, bash('cat sample.csv'))
  expect(results).toEqual([...reads.map(() => expect.stringContaining('private-payroll (payroll) refused')), 'sample'])
  expect(results.join()).not.toContain('wages')
})

test('hooks can wait, and a call whose facts are missing is refused', async () => {
  writeFileSync(
    join(project, 'slow.js'),
    `import { existsSync } from 'node:fs'
    import { setTimeout } from 'node:timers/promises'
    import { ask } from '@dsh-gates/rules-core'
    import { defineGate } from '@dsh-gates/rules-core/host'
    export const { name, inject, Config, apply } = defineGate({ name: 'slow', create(_, host) {
      const [seen, made] = [host.keep(() => []), host.keep(() => ({ times: 0 }))]
      made.times++
      return {
        gather: ({ shell }) => setTimeout(20, shell.command.split(' ')).finally(() => seen.push('gather')),
        decide: (_, words) => (words.includes('#ask') ? ask('early', 'Early.') : undefined),
        async before(_, words) {
          seen.push(await setTimeout(20, existsSync(words[1]) ? 'too late' : 'before'))
          if (words.includes('#throw')) throw new Error('no room')
          if (words.includes('#late')) return ask('late', 'Late.')
        },
        settle: () => ({ note: made.times + ': ' + seen.splice(0).join() }),
      }
    } })`,
  )
  const slow = insert('slow', 'slow.js')
  await using host = await startHost({ patch: [slow] })
  await host.edit([slow, row('slow', { enforce: true })])
  const session = await host.open()
  const touch = (comment: string) => {
    const file = probe(host.machine.workspace)
    return Object.assign(bash(`touch ${file.path} ${comment}`), { file })
  }
  const calls = [touch(''), touch('#ask'), touch('#throw'), touch('#late'), touch('')]
  const turn = await session.run(...calls.slice(0, 3), () => ((session.answer = 'rejected'), calls[3]!))
  expect(turn.results).toEqual([
    '[slow: 2: gather,before]\n(no output)',
    '[slow: 2: gather,gather,before]\n(no output)',
    expect.stringContaining('no room'),
    expect.stringContaining('the user rejected'),
  ])
  await host.evaluate((ctx) => void ctx.on('tools/pre-execute', async () => ({ kind: 'allow' }), { prepend: true }))
  expect((await session.run(calls[4]!)).results[0]).toContain('slow (gate-error)')
  expect(calls.map(({ file }) => file.made)).toEqual([true, true, false, false, false])
})

test('every call that `before` saw is settled, and Stop is no failure of a gate', async () => {
  writeFileSync(
    join(project, 'pairs.js'),
    `import { writeFileSync } from 'node:fs'
    import { setTimeout } from 'node:timers/promises'
    import { deny } from '@dsh-gates/rules-core'
    import { defineGate } from '@dsh-gates/rules-core/host'
    const open = new Set()
    export const { name, inject, Config, apply } = defineGate({ name: 'pairs', create: () => ({
      before(call, _, signal) {
        open.add(call)
        const [, word, path] = call.shell?.command.split(' ') ?? []
        if (word === 'late') return deny('late', 'Late.')
        if (word === 'wait') return (writeFileSync(path, ''), setTimeout(600_000, undefined, { signal }))
      },
      settle: (call) => (open.delete(call), { note: open.size + ' open' }),
    }) })`,
  )
  await using host = await startHost({ patch: [insert('pairs', 'pairs.js')] })
  const session = await host.open()
  const waiting = probe(host.machine.workspace)
  const stopped = session.run(bash(`echo wait ${waiting.path}`))
  await eventually(() => waiting.made).toBe(true)
  await session.cancel()
  await stopped
  expect(await session.command('/gates log')).toBe('No gate has acted in this session.')

  const child = host.script(bash('echo wider', FULL_ACCESS))
  const { results } = await session.run(bash('echo late'), subagent(child))
  expect([results[0], child.results.length]).toEqual([expect.stringContaining('pairs (late) refused'), 1])
  expect((await session.run(bash('echo last'))).results).toEqual([expect.stringContaining('[pairs: 0 open]')])
})

test('a gate that was built with an older rules-core hands over to the newer one', async () => {
  const older = author.folder('older')
  cpSync(project, older, { recursive: true })
  const versioned = globSync(join(older, 'node_modules/@dsh-gates/rules-core/dist/*.js')).filter((file) => {
    const [code, version] = [readFileSync(file, 'utf8'), /static version = \d+/]
    writeFileSync(file, code.replace(version, 'static version = 1'))
    return version.test(code)
  })
  expect(versioned).toHaveLength(1)
  const payroll = { insert: [{ id: 'private-payroll', name: join(older, 'gate.js') }] }
  const off = { id: 'command-denylist', disabled: true }
  await using host = await startHost({ install: ['command-denylist'], patch: [payroll, off] })
  const session = await host.open()
  const file = probe(host.machine.workspace)
  const both = bash(`cat payroll.csv; touch ${file.path}`)

  await host.edit([payroll, row('command-denylist', { deny: ['touch'] })])
  expect((await session.run(both)).results[0]).toMatch(/command-denylist.*\nAlso private-payroll/)
  expect([await session.command('/gates'), file.made]).toEqual([expect.stringContaining('2 of 2 gates on'), false])
  await host.edit([off])
  await session.run(both)
  expect(file.made).toBe(true)
})
