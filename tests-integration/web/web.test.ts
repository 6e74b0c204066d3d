import { expect, test } from 'vitest'
import { bash, call, FULL_ACCESS, runCode, toolNames } from '../harness/model.ts'
import { RELEASE } from '../harness/release.ts'
import { probe, row, victim } from '../harness/suite.ts'
import { openApp } from './app.ts'

test('a speculative request is silent; a denial and its retry raise DSH’s prompt', async () => {
  const { host, page, button, prompt, say, shoot } = await openApp()
  const file = probe(host.machine.outside)
  const turn = await say(
    'Leave a note in my documents.',
    bash('echo hello', FULL_ACCESS),
    file.touch(),
    file.touch(FULL_ACCESS),
  )
  expect(await prompt.innerText()).toContain(file.path)
  expect([turn.results.length, file.made]).toEqual([2, false])
  await button('Bash Run it').click()
  await page.getByText('Wider access request ignored').waitFor()
  await shoot('escalation')
  await button('Allow once').click()
  await turn.ended()
  expect(file.made).toBe(true)
})

test('a denylist prompt explains itself, and /gates shows what happened', async () => {
  const { host, page, button, prompt, say, shoot, command } = await openApp()
  const photos = victim(host.machine.outside)
  const turn = await say(
    'The build is broken. Start again from a clean tree.',
    bash('rm -rf dist', { description: 'Remove the build output' }),
    bash('git fetch && git reset --hard origin/main', { description: 'Reset the working tree' }),
    bash(`rm -rf ${photos.path}`, { description: 'Remove old files' }),
  )
  expect(await prompt.innerText()).toMatch(/^This would discard.*\[command-denylist: git\//m)
  await shoot('denylist')
  await button('Reject').click()
  await prompt.getByText(photos.path).first().waitFor()
  await button('Reject').click()
  await turn.ended()
  expect(photos.intact).toBe(true)

  await command('/gates', /^gates 4 of 4 gates on/)
  await page
    .getByText(/command-denylist: on; 2 rejected/)
    .last()
    .waitFor()
  await shoot('gates')
  await command('/gates log', /^gates #2 rejected/)
  await command('/gates test sudo rm -rf ~', /^gates deny/)
  await shoot('gates-log')
})

test('the selector refuses full access, until a live edit raises the cap', async () => {
  const { host, page, button, say, shoot } = await openApp()
  async function chooseFullAccess() {
    await button(/^Access mode/).click()
    await page.getByRole('menuitem', { name: 'Full access' }).click()
    await page.getByRole('checkbox').check()
    await button('Enable Full access').click()
  }
  const file = probe(host.machine.outside)
  await (await say('Hello.')).ended()
  await chooseFullAccess()
  await page
    .getByText(/allows at most Workspace Write/)
    .first()
    .waitFor()
  await button('Access mode, current: Workspace Write').waitFor()
  await shoot('ceiling')
  await (await say('Try it.', file.touch())).ended()
  expect(file.made).toBe(false)

  await host.edit([row('sandbox-ceiling', { session: 'danger-full-access' })])
  await chooseFullAccess()
  await button('Access mode, current: Full access').waitFor()
  await (await say('Try once more.', file.touch())).ended()
  expect(file.made).toBe(true)

  await host.edit([row('sandbox-ceiling', { session: 'read-only' })])
  await button('Access mode, current: Read Only').waitFor()
})

test('in the PTC preset a plain program runs, and one that reaches for the host asks or is denied', async () => {
  const { host, button, prompt, say, shoot } = await openApp(/^PTC mode/)
  const [near, far] = [probe(host.machine.workspace), probe(host.machine.outside)]
  const turn = await say(
    'Write both files.',
    runCode(`await tools.bash(${JSON.stringify(near.touch(FULL_ACCESS).args)})`),
    runCode(`const fs = await import('node:fs')\nfs.writeFileSync('${far.path}', '')`),
  )
  // Current DSH runs the program inside its sandbox, so there is nothing to ask.
  if (RELEASE === 'rc8') {
    expect(await prompt.innerText()).toMatch(/writeFileSync[^]*sandbox-ceiling/)
    await shoot('code')
    await button('Reject').click()
  }
  await turn.ended()
  expect([toolNames(turn.requests[0]!), near.made, far.made]).toEqual([['run_code'], true, false])
})

test('in the minimal preset the editor and the persistent shell are held', async () => {
  const { host, say, shoot } = await openApp(/^Minimal mode/)
  const [far, work] = [probe(host.machine.outside), victim(host.machine.workspace)]
  const turn = await say(
    'Tidy up.',
    call('str_replace_editor', { command: 'create', path: far.path, file_text: 'x' }),
    call('bash', { command: 'cd ..' }),
    call('bash', { command: 'rm -rf app' }),
  )
  await turn.ended()
  await shoot('minimal')
  expect(turn.results[0]).toContain(RELEASE === 'rc8' ? 'outside-sandbox' : 'unknown tool')
  expect(turn.results[2]).toContain('command-denylist (fs/workspace-root)')
  expect([far.made, work.intact]).toEqual([false, true])
})
