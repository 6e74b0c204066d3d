import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { bash, subagent, TOKENS_PER_REQUEST } from '../harness/model.ts'
import { byRelease, RELEASE } from '../harness/release.ts'
import { background, lingering, started } from '../harness/subagents.ts'
import { eventually, probe, row } from '../harness/suite.ts'
import { openApp } from './app.ts'

const FULL = 'danger-full-access'
const visible = (page: Page, text: RegExp) => page.getByText(text).filter({ visible: true })
const listSubagents = (page: Page) =>
  page.getByRole('button', { name: /^\d+ subagent/ })[byRelease({ rc8: 'click', current: 'hover' } as const)]()

test('a person whose default is Full access is told why it is gone, and the row in the chat gives it back', async () => {
  const { host, page, button, say, shoot } = await openApp()
  const { dshHome, profileDir, outside } = host.machine
  await (await say('Hello.')).ended()
  if (RELEASE === 'rc8') appendFileSync(join(dshHome, 'settings.yaml'), `permission:\n  defaultPreset: ${FULL}\n`)
  else {
    const autoReview = { id: 'auto-review', name: '@deepseek-ai/dsh-experimental-auto-review' }
    await host.edit([row('permission', { defaultPreset: FULL }), { insert: [autoReview] }])
  }
  await eventually(() => host.evaluate((ctx) => ctx.get('permissionPresets').defaultPreset)).toBe(FULL)
  await page.getByText('New Session', { exact: true }).first().click()
  await page.getByText('Finished: Hello.').waitFor({ state: 'detached' })
  await (await say('Good morning.')).ended()
  await button('Access mode, current: Workspace Write').waitFor()
  await button(/^gates This session was changed from Full access to Workspace Write/).click()
  await shoot('limits-narrowed')
  const notice = await visible(page, /To allow it/)
    .last()
    .innerText()
  const [, file, offered] = /add this row to (\S+)[^]*(- \{.*\})/.exec(notice)!
  expect(file).toBe(join(profileDir, 'cordis.patch.yml'))

  await say(`/permission ${byRelease({ rc8: FULL, current: 'auto' })}`)
  await button(
    byRelease({ rc8: /^gates Full access is not allowed/, current: /^gates Auto review needs Full access/ }),
  ).waitFor()
  await shoot('limits-refused')
  expect(await page.locator('body').innerText()).not.toMatch(/internal|command\.execute|Error/)

  writeFileSync(file!, `${readFileSync(file!, 'utf8').replace(/^\[\]$/m, '')}\n${offered}\n`)
  const caps = () =>
    host.evaluate(
      (ctx) =>
        [...ctx.get('loader').entries()].find(({ options }: any) => options.id === 'sandbox-ceiling').fiber?.config,
    )
  await eventually(caps).toMatchObject({ session: FULL, subagent: FULL })
  await say(`/permission ${FULL}`)
  await button('Access mode, current: Full access').waitFor()
  const note = probe(outside)
  await (await say('Leave a note.', note.touch())).ended()
  expect(note.made).toBe(true)
})

test('the chat says that subagents wait, that Stop cancelled them, and which limit stopped one', async () => {
  const { host, page, button, say, shoot } = await openApp()
  await host.edit([row('delegate-policy', { maxConcurrent: 1, maxTokens: 2 * TOKENS_PER_REQUEST })])
  const worker = lingering(host, bash('echo 1'), bash('echo 2'), bash('echo 3'))
  const waiters = [host.script(), host.script()]
  const stopped = Promise.withResolvers<string>()
  const starts = [background(worker.script), background(waiters[0]!), subagent(waiters[1]!)]
  await say(
    'Split the work.',
    starts.map((start) => ({ ...start, waits: false })),
    () => stopped.promise,
  )
  await visible(page, /Some subagents are waiting: the limit is 1 at a time/)
    .first()
    .waitFor()
  await shoot('limits-waiting')

  await button('Stop generating').click()
  await visible(page, /Stop also cancelled \d subagents? that w/).waitFor()
  stopped.resolve('Waiting for news.')
  worker.finish()
  await visible(page, /Subagents were stopped: they have spent their 200 tokens/)
    .first()
    .waitFor()
  await shoot('limits-stopped')
  expect(await page.locator('body').innerText()).not.toMatch(/object Object|declined/)
  expect([worker.script.requests.length, started(waiters)]).toEqual([2, 0])

  await listSubagents(page)
  const child = page.getByRole('treeitem', { name: /A task/ })
  expect(await child.innerText()).not.toMatch(/completed/i)
  await child.click()
  await visible(page, /\[script/)
    .first()
    .waitFor()
  await shoot('limits-child')
  expect(await page.locator('body').innerText()).not.toMatch(/Completed/)
})

test('a person’s message reaches an idle subagent while all the default slots are taken', async () => {
  const { host, page, say } = await openApp()
  const first = subagent(host.script('Ready.'), { run_in_background: true, description: 'The idle one' })
  await (await say('Start one.', first)).ended()
  const workers = Array.from({ length: 9 }, () => lingering(host))
  await (
    await say(
      'Start nine more.',
      workers.map(({ script }) => background(script)),
    )
  ).ended()
  await eventually(() => started(workers.map(({ script }) => script))).toBe(8)

  await listSubagents(page)
  await page.getByRole('treeitem', { name: /The idle one/ }).click()
  await page.getByText('Ready.', { exact: true }).waitFor()
  await (await say('One more thing.')).ended()
  expect(started(workers.map(({ script }) => script))).toBe(8)
})
