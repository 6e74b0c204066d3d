import { mkdirSync, readdirSync, readFileSync, rmdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startHost, type Host, type Session } from './harness/host.ts'
import { createMachine } from './harness/machine.ts'
import { bash, FULL_ACCESS, nested, offeredModes, subagent, toolOf, type Script, type Step } from './harness/model.ts'
import { eventually, probe, row, sharedHost, victim } from './harness/suite.ts'

const install = ['bundle']
const FULL = 'danger-full-access'
const askForTouch = row('command-denylist', { ask: ['touch'] })
const denyTouch = row('command-denylist', { deny: ['touch'] })
const fullAccess = row('sandbox-ceiling', { session: FULL })
const latestId = async (session: Session) => /^#(\d+)/.exec(await session.command('/gates log'))![1]!

/** Types a command that sets the agent going, and lets the model of `turn` go on with `steps`. */
async function resume(host: Host, session: Session, turn: Script, line: string, ...steps: Step[]) {
  const before = turn.results.length
  turn.steps.push('Done.', ...steps)
  const reply = await session.command(line)
  await host.evaluate((ctx, id) => ctx.agents.get(id).whenIdle(), session.id)
  return { reply, results: turn.results.slice(before) }
}

describe('a pass', () => {
  const host = sharedHost({ install })
  const open = async (rows: object[], how = {}) => (await host.edit(rows), host.open(how))
  const outside = () => probe(host.machine.outside)
  /** Fails outside the workspace without the words that DSH knows a denial by, as npm and SQLite do. */
  const unmarked = (path: string, more = {}) => bash(`touch ${path} 2> /dev/null`, more)

  test('lets that call run once, with no second message, and no other call or session', async () => {
    const session = await open([askForTouch, fullAccess], { mode: FULL })
    const stranger = await host.open({ mode: FULL })
    const [file, other] = [probe(host.machine.workspace), probe(host.machine.workspace)]
    const turn = await session.run(file.touch())
    const line = /"(\/gates allow \d+)"/.exec(turn.results[0]!)![1]!
    expect(await stranger.command(line)).toContain('has no decision')

    const { reply, results } = await resume(
      host,
      session,
      turn,
      line,
      async () => (await stranger.run(file.touch()), other.touch()),
      file.touch({ workdir: '/' }),
      () => (expect([file.made, other.made]).toEqual([false, false]), file.touch({ timeoutMs: 9000 })),
      file.touch(),
    )
    expect(reply).toContain('may run once')
    expect(turn.requests[2]!.messages.at(-1)!.content).toContain(`touch ${file.path}`)
    expect([results.slice(2), file.made]).toEqual([['(no output)', expect.stringContaining('refused')], true])
  })

  test('ends after ten minutes', async () => {
    const session = await open([denyTouch])
    const file = probe(host.machine.workspace)
    await resume(host, session, await session.run(file.touch()), '/gates allow')
    await host.evaluate(() => {
      const { now } = Date
      Date.now = Object.assign(() => now() + 11 * 60_000, { real: now })
    })
    onTestFinished(() => host.evaluate(() => void (Date.now = (Date.now as any).real)))
    await session.run(file.touch())
    expect(file.made).toBe(false)
  })

  test('can be listed and withdrawn', async () => {
    const session = await open([denyTouch])
    const file = probe(host.machine.workspace)
    await resume(host, session, await session.run(file.touch()), '/gates allow')
    const [, id] = /^#(\d+) once: bash touch/.exec(await session.command('/gates passes'))!
    expect(await session.command(`/gates withdraw ${id}`)).toContain('withdrawn')
    expect(await session.command(`/gates withdraw ${id}`)).toContain('no open pass')
    await session.run(file.touch())
    expect(file.made).toBe(false)
  })

  test('lifts all that the refusal listed, and nothing that was not in it', async () => {
    const session = await open([denyTouch])
    const [file, folder] = [probe(host.machine.workspace), probe(host.machine.workspace)]
    const both = bash(`touch ${file.path}; mkdir ${folder.path}`)
    const turn = await session.run(both)
    await host.edit([row('command-denylist', { deny: ['touch', 'mkdir'] })])
    const { results } = await resume(host, session, turn, '/gates allow', both)
    expect([results[0], file.made, folder.made]).toEqual([expect.stringContaining('mkdir'), false, false])
    await resume(host, session, turn, '/gates allow', both)
    expect([file.made, folder.made]).toEqual([true, true])
  })

  test('for the session stops a repeated question, which says so from the second time', async () => {
    const session = await open([askForTouch])
    const stranger = await host.open()
    const [file, other] = [probe(host.machine.workspace), probe(host.machine.workspace)]
    await session.run(file.touch(), file.touch())
    expect(session.prompts[0]!.reason).not.toContain('/gates allow')
    const reply = await session.command(/\/gates allow \d+ session/.exec(session.prompts[1]!.reason)![0])
    await session.run(file.touch(), file.touch(), bash(`touch ${file.path} 2>&1 | tail`))
    expect(session.prompts).toHaveLength(2)
    await session.run(other.touch())
    await stranger.run(file.touch())
    expect([session.prompts.length, stranger.prompts.length]).toEqual([3, 1])

    const allow = [/allow: \['(.*)'\]/.exec(reply)![1]]
    await host.edit([row('command-denylist', { ask: ['touch'], allow })])
    await stranger.run(file.touch())
    expect(stranger.prompts).toHaveLength(1)
  })

  test('for the session offers no config line that masking has changed', async () => {
    const session = await open([askForTouch])
    await session.run(bash('touch password=hunter2'))
    // It was approved, and so has had its one run.
    expect(await session.command(`/gates allow ${await latestId(session)}`)).toContain('No pass')
    const reply = await session.command(`/gates allow ${await latestId(session)} session`)
    expect(reply).toContain('allowed for this session')
    expect(reply).not.toMatch(/hunter2|allow: /)
  })

  test('for the session covers no other command of its rule, no other folder and no other variables', async () => {
    const session = await open([askForTouch])
    const { workspace } = host.machine
    const [a, b, c, d] = [victim(workspace), victim(workspace), victim(workspace), victim(workspace)]
    const [twoSteps, here] = [bash(`rm -r ${a.path}; rm -r ${b.path}`), 'touch stamp']
    for (const call of [twoSteps, bash(here)]) {
      await session.run(call)
      await session.command(`/gates allow ${/#(\d+) approved/.exec(await session.command('/gates log'))![1]} session`)
    }
    session.answer = 'rejected'
    await session.run(bash(here), bash(`rm -r ${c.path}; rm -r ${d.path}`), bash(`cd ${c.path} && ${here}`))
    expect([session.prompts.length, c.intact, d.intact]).toEqual([4, true, true])
    expect(readdirSync(c.path)).toEqual(['work.txt'])
    await session.run(bash(`STAGE=live ${here}`))
    expect(session.prompts).toHaveLength(5)
  })

  test('for the session does not repeat a call that has been approved since', async () => {
    const session = await open([askForTouch])
    const file = probe(host.machine.workspace)
    session.answer = 'rejected'
    await session.run(file.touch(FULL_ACCESS))
    session.answer = 'allowed-once'
    const turn = await session.run(file.touch())
    const line = /\/gates allow \d+ session/.exec(session.prompts[1]!.reason)![0]
    expect((await resume(host, session, turn, line, file.touch())).results).toEqual([])
    await session.run(file.touch())
    expect(session.prompts).toHaveLength(2)
  })

  test('is kept while a last question, about the safety copy, needs a pass of its own', async () => {
    const rows = [row('command-denylist', { deny: ['rm'], undo: false }), fullAccess]
    const session = await open(rows, { mode: FULL })
    const folder = victim(host.machine.workspace)
    const remove = bash(`rm -r ${folder.path}`)
    const turn = await session.run(remove)
    const { results } = await resume(host, session, turn, '/gates allow', remove)
    expect([results[0], folder.intact]).toEqual([expect.stringContaining('work/no-copy'), true])
    await resume(host, session, turn, '/gates allow', remove)
    expect([folder.intact, await session.command('/gates passes')]).toEqual([false, expect.stringContaining('no open')])
  })

  test('tells the parent where its subagent’s call ran, and quotes the call as it was', async () => {
    const session = await open([askForTouch])
    const workdir = probe(host.machine.workspace).path
    mkdirSync(workdir)
    const turn = await session.run(subagent(host.script(bash('touch "a b"', { workdir }))))
    await session.command('/gates allow')
    const heard = () => turn.requests.at(-1)!.messages.find(({ content }) => content?.includes('I allowed'))?.content
    await eventually(heard).toContain(`in the folder ${workdir}`)
    expect(heard()).toContain('touch "a b"')
  })

  test('reaches a subagent’s call, and the parent can make it once the subagent has ended', async () => {
    const session = await open([askForTouch])
    const file = probe(host.machine.workspace)
    const turn = await session.run(subagent(host.script(file.touch())))
    expect(file.made).toBe(false)
    await session.command(`/gates allow ${await latestId(session)}`)
    await eventually(() => JSON.stringify(turn.requests.at(-1)!.messages)).toContain('call of your subagent')
    await session.run(file.touch())
    expect([session.prompts, file.made]).toEqual([[], true])
  })

  test('is told of in the shell’s description, in a sentence that names neither field', async () => {
    const { requests } = await (await open([])).run()
    const { description } = toolOf(requests[0]!, 'bash')
    expect(description).toMatch(/Pipes and redirects hide the sandbox's marker.*\/gates allow\.$/)
    expect(description).not.toMatch(/sandbox_permissions|justification/)
  })

  test.each([false, true])('takes a failure that DSH did not mark to DSH’s prompt (programs: %s)', async (programs) => {
    const session = await open([], { programs })
    const file = outside()
    const make = (more = {}) => (programs ? nested(unmarked(file.path, more)) : unmarked(file.path, more))
    const turn = await session.run(make(), programs ? nested(bash('true')) : bash('true'))
    const { reply } = await resume(host, session, turn, '/gates allow', make({ timeoutMs: 9000 }), make())
    expect(reply).toContain('before it gets Full access')
    expect(session.prompts).toEqual([{ tool: 'bash', reason: expect.stringContaining(`escalate sandbox to ${FULL}`) }])
    expect(file.made).toBe(true)
    expect(await session.command('/gates log')).toMatch(/approved: bash touch.*escalation/)
  })

  test('grants nothing itself: a no at DSH’s prompt stands', async () => {
    const session = await open([])
    session.answer = 'rejected'
    const file = outside()
    await resume(host, session, await session.run(unmarked(file.path)), '/gates allow', unmarked(file.path))
    expect([session.prompts.length, file.made]).toEqual([1, false])
  })

  test('takes an ignored request to DSH’s prompt, as its note says, with the fields still hidden', async () => {
    const session = await open([])
    const file = outside()
    const job = (more = {}) => file.touch({ run_in_background: true, ...more })
    const turn = await session.run(job(FULL_ACCESS))
    expect(turn.results[0]).toContain('"/gates allow"')
    await session.command('/gates allow')
    const again = await session.run(job())
    expect(offeredModes(again.requests[0]!, 'bash')).toBeUndefined()
    expect(session.prompts).toHaveLength(1)
    await eventually(() => file.made).toBe(true)
  })

  test('never goes past the cap', async () => {
    const session = await open([])
    const file = outside()
    const turn = await session.run(unmarked(file.path, FULL_ACCESS))
    await host.edit([row('sandbox-ceiling', { escalation: 'workspace-write' })])
    await resume(host, session, turn, '/gates allow', unmarked(file.path, FULL_ACCESS), unmarked(file.path))
    expect([session.prompts, file.made]).toEqual([[], false])
  })

  test('is not spent on a run that the sandbox denies, and then serves only the retry', async () => {
    const session = await open([denyTouch])
    const file = outside()
    const steps = [file.touch(), [file.touch(), file.touch(FULL_ACCESS)]]
    const { results } = await resume(host, session, await session.run(file.touch()), '/gates allow', ...steps)
    expect(results.slice(0, 2)).toEqual([expect.stringContaining('access denied'), expect.stringContaining('refused')])
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('serves the retry that a failure earns', async () => {
    const session = await open([denyTouch, row('bash-escalation-gate', { evidence: 'failure' })])
    const file = outside()
    const steps = [unmarked(file.path), unmarked(file.path, FULL_ACCESS)]
    await resume(host, session, await session.run(unmarked(file.path)), '/gates allow', ...steps)
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('that is kept for a retry is not spent on fields which raise no prompt', async () => {
    const session = await open([denyTouch, { id: 'bash-escalation-gate', disabled: true }])
    const file = outside()
    const steps = [file.touch(), file.touch({ ...FULL_ACCESS, sandbox_permissions: 'workspace-write' })]
    const turn = await session.run(file.touch())
    const { results } = await resume(host, session, turn, '/gates allow', ...steps, file.touch(FULL_ACCESS))
    expect([results[1], session.prompts.length, file.made]).toEqual([expect.stringContaining('refused'), 1, true])
  })

  test('can follow a no at DSH’s prompt, and leads to that prompt again', async () => {
    const session = await open([])
    const file = outside()
    session.answer = 'rejected'
    const turn = await session.run(file.touch(), file.touch(FULL_ACCESS))
    session.answer = 'allowed-once'
    await resume(host, session, turn, `/gates allow ${await latestId(session)}`, file.touch())
    expect([session.prompts.length, file.made]).toEqual([2, true])
  })

  test('for a refused call that wanted wider access goes straight to DSH’s prompt', async () => {
    const session = await open([denyTouch])
    const file = outside()
    await resume(host, session, await session.run(file.touch(FULL_ACCESS)), '/gates allow', file.touch())
    expect([session.prompts.length, file.made]).toEqual([1, true])
  })

  test('with no id outlasts a question, but does not reach back past later work', async () => {
    const session = await open([denyTouch])
    const file = probe(host.machine.workspace)
    await session.run(file.touch())
    await session.run('A rule refused it.')
    expect(await session.command('/gates allow')).toContain(file.path)
    await session.run(file.touch())
    expect(file.made).toBe(true)
    await session.run(bash(`mkdir ${outside().path} 2>&1 | tail`))
    expect(await session.command('/gates allow')).toContain('/gates allow <id>')
    expect(await session.command('/gates passes')).toContain('no open pass')
  })

  test('says so when there is nothing to allow', async () => {
    const session = await open([])
    await session.run(bash('true'))
    expect(await session.command('/gates allow')).toContain('No call has been stopped or has failed')
  })
})

describe('a prompt', () => {
  const host = sharedHost({ install })
  const open = async (rows: object[]) => (await host.edit(rows), host.open())

  test('lists every finding, as do the refusal, the log and the audit file', async () => {
    const auditFile = join(host.machine.root, 'audit.jsonl')
    const session = await open([row('command-denylist', { ask: ['touch', 'mkdir'], deny: ['ln'], auditFile })])
    session.answer = 'rejected'
    const turn = await session.run(bash('touch a; mkdir b'), bash('touch a; ln -s a c'))
    expect(session.prompts.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/^\(1\) .*touch.*\(2\) .*mkdir/),
    ])
    expect(turn.results).toEqual([
      expect.stringMatching(/rejected.*touch a.*\nAlso .*mkdir b/),
      expect.stringMatching(/refused.*ln -s a c.*\nAlso .*touch a/),
    ])
    expect(await session.command('/gates log')).toMatch(/^#\d+ refused: .*config\/deny.*config\/ask/)
    const lines = readFileSync(auditFile, 'utf8').trim().split('\n')
    expect(lines.map((line) => JSON.parse(line).action)).toEqual(['rejected', 'rejected', 'refused', 'refused'])
    expect(readdirSync(host.machine.workspace)).toEqual([])
  })

  test('lists a great many findings too, and a yes or a pass lifts them all', async () => {
    const folders = Array.from({ length: 30 }, () => probe(host.machine.workspace))
    const rulesThat = (action: string) => {
      const rules = folders.map(({ path }, at) => ({ id: `r${at}`, pattern: `mkdir ${path}`, action, reason: 'No.' }))
      return [row('command-denylist', { rules })]
    }
    const makeAll = bash(folders.map(({ path }) => `mkdir ${path}`).join('\n'))
    const session = await open(rulesThat('ask'))
    await session.run(makeAll)
    expect(session.prompts.map(({ reason }) => reason)).toEqual([expect.stringContaining(' (30) ')])
    expect(folders.filter(({ made }) => !made)).toEqual([])

    for (const { path } of folders) rmdirSync(path)
    await host.edit(rulesThat('deny'))
    const turn = await session.run(makeAll)
    expect([turn.results[0]!.split('\n').length, folders[0]!.made]).toEqual([30, false])
    await resume(host, session, turn, '/gates allow', makeAll)
    expect(folders.filter(({ made }) => !made)).toEqual([])
  })

  test.each([false, true])('lifts nothing that a script gained while it was open (escalating: %s)', async (wider) => {
    const session = await open([row('command-denylist', { ask: ['touch', 'rm'] })])
    const [folder, file] = [
      victim(host.machine.workspace),
      probe(wider ? host.machine.outside : host.machine.workspace),
    ]
    const script = `${probe(host.machine.workspace).path}.sh`
    writeFileSync(script, `touch ${file.path}\n`)
    const change = async () => (
      writeFileSync(script, `touch ${file.path}\nrm -r ${folder.path}\n`),
      'allowed-once' as const
    )
    const run = (more = {}) => bash(`bash ${script}`, more)
    const last = () => ((session.answer = change), run(wider ? FULL_ACCESS : {}))
    const turn = await session.run(...(wider ? [run()] : []), last)
    expect(turn.results.at(-1)).toContain('things changed')
    expect([session.prompts.length, folder.intact, file.made]).toEqual([wider ? 2 : 1, true, false])
  })

  test('that got a no does not come again in that turn', async () => {
    const session = await open([askForTouch])
    session.answer = 'rejected'
    const file = probe(host.machine.workspace)
    const turn = await session.run(file.touch(), file.touch({ description: 'Once more', timeoutMs: 9000 }))
    expect([turn.results[1], session.prompts.length]).toEqual([expect.stringContaining('already rejected'), 1])
    await session.run(file.touch())
    expect([session.prompts.length, file.made]).toEqual([2, false])
  })

  test('and /gates are in the language that the person writes, and the model’s text is not', async () => {
    const session = await open([askForTouch])
    session.answer = 'rejected'
    const script = host.script(probe(host.machine.workspace).touch())
    await session.say(`请建一个文件 ${script.prompt}`, { kind: 'user' })
    expect(session.prompts[0]!.reason).toMatch(/\p{Script=Han}/u)
    expect(session.shown[0]!.en + script.results[0]).not.toMatch(/\p{Script=Han}/u)
    expect(await session.command('/gates log')).toContain('被你拒绝')
  })
})

test('the log outlives a restart, and an old id still means the call that it was shown for', async () => {
  const machine = createMachine()
  onTestFinished(machine.remove)
  const [file, other] = [probe(machine.workspace), probe(machine.workspace)]
  let sessionId, id
  {
    await using first = await startHost({ machine, install, patch: [denyTouch] })
    const session = await first.open()
    await session.run(file.touch())
    ;[sessionId, id] = [session.id, await latestId(session)]
    await session.close()
  }
  await using host = await startHost({ machine, patch: [denyTouch] })
  const session = await host.open({ resume: sessionId })
  const turn = await session.run(other.touch())
  expect(await session.command('/gates log')).toMatch(new RegExp(`${other.path}.*\n#${id} refused: .*${file.path}`))
  await resume(host, session, turn, `/gates allow ${id}`, other.touch(), file.touch())
  expect([other.made, file.made]).toEqual([false, true])
  expect(statSync(join(machine.dshHome, 'gates/decisions', `${id}.json`)).mode & 0o777).toBe(0o600)
})
