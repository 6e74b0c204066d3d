// The banner and the page. The tests of a `describe` share one host.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator, Request, Route } from 'playwright-core'
import { afterEach, expect } from 'vitest'
import { bash, subagent } from '../harness/model.ts'
import { eventually, onlyOn, probe, row } from '../harness/suite.ts'
import { DESKTOP, openApp, PHONE, press, sharedApp, text } from './app.ts'

const current = onlyOn('current', 'the banner and the page need the Plugins page of current DSH')

current.describe('the banner and the page', () => {
  const RULES = row('command-denylist', { deny: ['touch *'] })
  // One gate is installed alone too, so that it runs from its own package.
  const app = sharedApp({ install: ['bundle', 'delegate-policy'], patch: [RULES] })
  const profilePatch = () => readFileSync(join(app.host.machine.profileDir, 'cordis.patch.yml'), 'utf8')
  const decision = (subject: string) => app.gatesPage.locator('.gates-list > li', { hasText: subject })
  const field = (form: Locator, key: string) => form.locator(`[data-key="${key}"]`)
  const settingsOf = (title: string) =>
    app.gatesPage.locator('.gates-gate', { has: app.page.locator('summary', { hasText: title }) })

  async function openSettings(title: string) {
    await app.openGatesPage('Settings')
    await settingsOf(title).locator('summary').click()
    return settingsOf(title)
  }
  async function save(form: Locator) {
    await press(form, 'Save')
    await form.getByText('Saved, and in force.').waitFor()
  }
  async function choose(within: Locator, item: string) {
    await within.locator('[aria-haspopup=menu]').click()
    await app.page.getByRole('menuitem', { name: item }).click()
  }
  /** What the host tells the banner now. Unlike a look at the page, this cannot come too early. */
  async function notices() {
    const answer = app.page.waitForResponse('**/dsh-gates.notices')
    await app.page.evaluate(() => dispatchEvent(new Event('focus')))
    return (await (await answer).json()).answer.notices
  }

  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await app.shoot('failure')
    expect(app.errors).toEqual([])
    await app.openChat()
  })

  current.test('ordinary work shows no banner, and the page starts empty, with titles and icons', async () => {
    await (await app.say('Look around.', bash('ls && echo hello > hello.txt'))).ended()
    expect([await notices(), await app.banner.count()]).toEqual([[], 0])

    await app.openGatesPage()
    await text(app.gatesPage.locator('.gates-states')).toMatch(
      /^Escalation gate\s+On\s+Sandbox ceiling\s+On\s+Command denylist\s+On\s+Subagent limits\s+On$/,
    )
    await app.gatesPage.getByText('No gate has had to act yet.').waitFor()
    await app.shootLooks('page-empty', app.gatesPage)
    const rows = app.page.locator('[data-plugin-row]')
    await text(rows).toMatch(/Escalation gate[^]*Sandbox ceiling[^]*Command denylist[^]*Subagent limits/)
    expect(await rows.locator('img[src^="data:image/svg"]').count()).toBe(5)
    await app.page.getByRole('tab', { name: 'Copies' }).click()
    await app.gatesPage.getByText('There are no safety copies.').waitFor()
  })

  current.test('Allow once runs the call beside it, once, and markup in a command stays text', async () => {
    const MARKUP = '<img src=x onerror=alert(1)>'
    const [first, second] = [join(app.host.machine.workspace, MARKUP), probe(app.host.machine.workspace)]
    const touch = bash(`touch '${MARKUP}'`)
    await app.say('Make two files.', touch, second.touch(), 'Both were refused.', touch, touch, 'It ran once.')
    await app.page.getByText('Both were refused.').waitFor()
    const notice = app.banner.locator('.gates-notice', { hasText: MARKUP })
    await text(app.banner.locator('.gates-subject')).toMatch(/Refused touch .*probe[^]*Refused touch '<img/)
    expect([existsSync(first), await app.banner.locator('img').count()]).toEqual([false, 0])
    await app.shootLooks('banner-refused', app.banner)

    await press(notice, 'Allow once')
    await app.page.getByText('It ran once.').waitFor()
    await text(app.banner.getByRole('status')).toContain('may run once')
    expect([existsSync(first), second.made]).toEqual([true, false])
    // The second repeat was refused again.
    await notice.waitFor()
    await app.shootLooks('banner-allowed', app.banner)

    for (let left = 3; left > 0; left--) {
      await eventually(() => app.banner.locator('.gates-notice').count()).toBe(left)
      await app.banner.getByRole('button', { name: 'Dismiss' }).last().press('Enter')
    }
    await app.banner.waitFor({ state: 'detached' })
    await app.page.reload()
    await app.page.getByText('It ran once.').waitFor()
    expect(await notices()).toEqual([])
  })

  current.test('a pass for the session lasts until it is withdrawn, and a stale button says so', async () => {
    const file = probe(app.host.machine.workspace)
    const turn = await app.say('Make a file.', file.touch(), 'No luck.', file.touch(), file.touch())
    await app.page.getByText('No luck.').waitFor()
    await press(app.banner, 'Allow for this session')
    await turn.ended()
    expect([file.made, await notices()]).toEqual([true, []])

    await app.openGatesPage()
    const allowed = decision(file.path).filter({ hasText: 'Refused' })
    await allowed.getByText('Allowed for the session').waitFor()
    await app.shootLooks('page-decisions', app.gatesPage)
    // The list is held back, so that the button outlives its pass.
    const held: Route[] = []
    await app.page.route('**/dsh-gates.decisions', (route) => void held.push(route))
    await press(allowed, 'Withdraw')
    await text(allowed.getByRole('status')).toContain('is withdrawn')
    await press(allowed, 'Withdraw')
    await text(allowed.getByRole('alert')).toContain('There is no open pass')
    await Promise.all(held.map((route) => route.continue()))
    await app.page.unrouteAll()

    rmSync(file.path)
    await app.openChat()
    await app.say('Make it again.', file.touch(), 'Refused again.', file.touch(), 'Made from the page.')
    await app.page.getByText('Refused again.').waitFor()
    expect(file.made).toBe(false)
    await app.openGatesPage()
    await press(decision(file.path), 'Allow once')
    await eventually(() => file.made).toBe(true)
    await app.openChat()
    await app.page.getByText('Made from the page.').waitFor()
  })

  current.test('many refusals fold, and the next message clears the banner but not the page', async () => {
    const files = Array.from({ length: 11 }, () => probe(app.host.machine.workspace))
    await (
      await app.say(
        'Make many.',
        files.map(({ touch }) => touch()),
      )
    ).ended()
    await press(app.banner, '9 more')
    await eventually(() => decision('touch').count()).toBe(10)
    await press(app.gatesPage, 'Show more')
    await eventually(() => decision('touch').count()).toBeGreaterThan(10)
    await app.openChat()
    await app.banner.waitFor()
    await (await app.say('Never mind.')).ended()
    await app.banner.waitFor({ state: 'detached' })
  })

  current.test('the tester judges as one types, runs nothing, and reads the chosen workspace’s rules', async () => {
    const other = app.host.machine.folder('home/shop')
    mkdirSync(join(other, '.dsh'))
    writeFileSync(join(other, '.dsh/gates.yml'), "ask: ['mkdir *']\n")
    const id = await app.host.evaluate(async (ctx, path) => (await ctx.get('workspaceRegistry').create(path)).id, other)
    await app.openGatesPage('Test')
    const [box, verdict] = [app.page.getByLabel('Test a command'), app.gatesPage.locator('.gates-verdict')]
    await choose(app.gatesPage, '~/app')
    await box.pressSequentially('mkdir made')
    await text(verdict).toBe('Would run')
    await choose(app.gatesPage, '~/shop')
    await text(verdict).toMatch(/^Would ask you\s+\S/)
    await app.shootLooks('page-test', app.gatesPage)
    await box.fill('touch made')
    await text(verdict).toMatch(/^Would be refused/)
    expect([other, app.host.machine.workspace].filter((folder) => existsSync(join(folder, 'made')))).toEqual([])
    await app.host.evaluate((ctx, workspace) => ctx.get('workspaceRegistry').delete(workspace), id)
  })

  current.test(
    'a mistake shows beside its field and saves nothing; a saved limit holds, and the banner shows it',
    async () => {
      const form = await openSettings('Subagent limits')
      const before = profilePatch()
      await form.getByLabel('Models').fill('deepseek-*')
      await form.getByLabel('At work at one time').fill('0')
      await press(form, 'Save')
      await text(field(form, 'maxConcurrent').getByRole('alert')).toBe('Enter a whole number of at least 1.')
      expect(profilePatch()).toBe(before)
      await field(form, 'maxConcurrent').locator(':focus').waitFor()
      await app.shootLooks('settings-mistake', form)
      await form.getByLabel('At work at one time').fill('1')
      await form.getByLabel('Tools that subagents may not use').fill('no_such_tool')
      await save(form)
      expect(profilePatch()).toMatch(/maxConcurrent: 1\s+models:\s+- deepseek-\*/)

      await app.openChat()
      const release = Promise.withResolvers<string>()
      const children = [0, 1].map(() => app.host.script(() => release.promise))
      const turn = await app.say(
        'Split the work.',
        children.map((child) => subagent(child)),
      )
      await text(app.banner).toContain('1 subagent is waiting')
      await app.shootLooks('banner-waiting', app.banner)
      await press(app.banner, 'Settings')
      await app.gatesPage.getByText(/^Warnings/).click()
      await app.gatesPage.getByText(/^Subagent limits: .*no_such_tool/).waitFor()
      for (const key of ['maxConcurrent', 'models', 'tools.deny']) await press(field(form, key), 'Reset')
      await save(form)
      expect(profilePatch()).not.toMatch(/maxConcurrent|models/)
      release.resolve('Done.')
      await app.openChat()
      await turn.ended()
      await app.banner.waitFor({ state: 'detached' })
    },
  )

  current.test('a refused mode says why, and its button leads to the way back', async () => {
    async function chooseFullAccess() {
      await app.button(/^Access mode/).click()
      await app.page.getByRole('menuitem', { name: 'Full access' }).click()
      await app.page.getByRole('checkbox').check()
      await app.button('Enable Full access').click()
    }
    // Before the first message, the chat itself shows nothing.
    await app.newChat()
    await chooseFullAccess()
    await text(app.banner).toMatch(/Full access.*Workspace Write/)
    await app.shootLooks('banner-mode', app.banner)
    await press(app.banner, 'Settings')
    const form = settingsOf('Sandbox ceiling')
    await choose(field(form, 'session'), 'Full access')
    await form.getByLabel('Limits for some folders').fill('- path: prod\n  session: read-only')
    await press(form, 'Save')
    await text(field(form, 'workspaces').getByRole('alert')).toContain('workspaces[0].path')
    await form.getByLabel('Limits for some folders').fill('')
    await save(form)
    await app.shootLooks('settings-ceiling', form)
    await app.openChat()
    await chooseFullAccess()
    await app.button('Access mode, current: Full access').waitFor()
    expect(await notices()).toEqual([])

    await openSettings('Sandbox ceiling')
    await press(field(form, 'session'), 'Reset')
    await save(form)
    await app.openChat()
    await app.button('Access mode, current: Workspace Write').waitFor()
    await text(app.banner).toMatch(/Full access.*Workspace Write|Workspace Write.*Full access/)
    await app.shootLooks('banner-narrowed', app.banner)
    await press(app.banner, 'Dismiss')
  })

  current.test('a gate that only watches or is switched off says so', async () => {
    const states = app.gatesPage.locator('.gates-states')
    const form = await openSettings('Escalation gate')
    await form.getByRole('switch', { name: 'Enforce' }).press('Space')
    await form.getByLabel('Audit file').fill('gates.jsonl')
    await app.page.keyboard.press('Enter')
    await text(states).toMatch(/Escalation gate\s+Only watching/)
    expect(profilePatch()).toMatch(/enforce: false\s+auditFile: gates.jsonl/)

    const toggle = app.page.getByRole('switch', { name: /Sandbox ceiling/ })
    await toggle.click()
    await text(states).toMatch(/Sandbox ceiling\s+Off/)
    await settingsOf('Sandbox ceiling').locator('summary').click()
    await settingsOf('Sandbox ceiling').getByText('This gate is not running').waitFor()
    expect(await app.gatesPage.getByRole('alert').count()).toBe(0)
    await app.shootLooks('page-states', app.gatesPage)
    await toggle.click()
    await text(states).toMatch(/Sandbox ceiling\s+On/)
    await eventually(() => toggle.isEnabled()).toBe(true)

    // A live process holds DSH's lock on the profile, as it does during an install.
    const lock = join(app.host.machine.profileDir, 'package.json.lock')
    writeFileSync(lock, `${process.pid}\n`)
    await form.getByRole('switch', { name: 'Enforce' }).click()
    await press(form, 'Save')
    await text(form.getByRole('alert')).toContain('DSH is busy')
    rmSync(lock)
    await save(form)
    await text(states).not.toMatch(/Off|watching/)
  })

  current.test('config from the home patch file, and config that is not in force, name their file', async () => {
    const form = await openSettings('Command denylist')
    await text(form).toContain('These settings come from ~/.dsh/cordis.patch.yml:1')
    const deny = form.getByLabel('Always refuse')
    expect([await deny.inputValue(), await deny.isDisabled()]).toEqual(['touch *', true])
    await app.shootLooks('settings-overridden', form)

    const rules = join(app.host.machine.folder('home/app/.dsh'), 'gates.yml')
    writeFileSync(rules, "ask: ['make release']\n")
    await app.openChat()
    await app.host.edit([row('command-denylist', { denny: ['touch *'] })])
    await notices()
    await text(app.banner).toMatch(/not in force ~\/.dsh\/cordis.patch.yml:1\s+denny/)
    await app.shootLooks('banner-problem', app.banner)
    await press(app.banner, 'Details')
    await text(app.gatesPage.getByRole('alert')).toContain('denny')
    await text(app.gatesPage).toMatch(/Rule files in force\s+~\/app\/.dsh\/gates.yml/)
    await app.shootLooks('page-problem', app.gatesPage)
    await app.host.edit([RULES])
    await app.gatesPage.getByRole('alert').waitFor({ state: 'detached' })
  })

  current.test('it follows the language, fits a phone, and its tabs follow the arrow keys', async () => {
    await app.openGatesPage()
    await app.page.keyboard.press('ArrowLeft')
    await settingsOf('Subagent limits').locator('summary').press('Enter')
    await app.speak('zh')
    await app.page.setViewportSize(PHONE)
    await text(app.gatesPage).toMatch(/危险命令拦截\s+已启用[^]*同时运行数/)
    for (const tab of ['设置', '测试', '副本', '最近']) {
      await app.gatesPage.getByRole('tab', { name: tab }).click()
      await eventually(() => app.gatesPage.evaluate((page) => page.scrollWidth - page.clientWidth)).toBe(0)
    }
    await app.page.setViewportSize(DESKTOP)
    await app.speak('en')
  })

  current.test('its own row switches it off and on, and the gates hold meanwhile', async () => {
    const toggle = app.page.locator('[data-plugin-row]', { hasText: 'gates-screen' }).getByRole('switch')
    await app.openGatesPage()
    await toggle.click()
    await app.gatesPage.waitFor({ state: 'detached' })
    await app.openChat()
    const file = probe(app.host.machine.workspace)
    await (await app.say('Try with no banner.', file.touch())).ended()
    expect([file.made, await app.banner.count()]).toEqual([false, 0])
    await app.button('Plugins').click()
    await app.button('View Gates').click()
    await toggle.click()
    await decision(file.path).waitFor()
  })

  current.test('an idle tab holds one request, a hidden one none, and both catch up after a failure', async () => {
    const { page } = app
    const open = new Set<Request>()
    let sent = 0
    const setHidden = (value: boolean) =>
      page.evaluate((hidden) => {
        Object.defineProperty(document, 'hidden', { value: hidden, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))
      }, value)
    const held = () => [...open].map((request) => (request.postDataJSON().seen ? 'held' : 'other'))
    await page.clock.install()
    await page.reload()
    await app.openGatesPage()
    await setHidden(true)
    page.on('request', (request) => /dsh-gates\.\w+$/.test(request.url()) && (sent++, open.add(request)))
    page.on('requestfinished', (request) => open.delete(request))
    page.on('requestfailed', (request) => open.delete(request))

    await setHidden(false)
    await eventually(held).toEqual(['held'])
    const before = sent
    await page.clock.runFor('02:00')
    // The browser reports requests in order, so this one comes after any that a timer made.
    await page.evaluate(() => fetch('.').then(() => {}))
    expect([sent - before, held()]).toEqual([0, ['held']])
    await setHidden(true)
    await eventually(held).toEqual([])

    await page.route('**/dsh-gates.*', (route) => route.abort())
    await setHidden(false)
    await page.getByRole('tab', { name: 'Copies' }).click()
    await text(app.gatesPage.getByRole('alert')).toContain('DSH did not answer.')
    await page.unrouteAll()
    await page.clock.fastForward('01:00')
    await app.gatesPage.getByRole('alert').waitFor({ state: 'detached' })
  })

  current.test('the route answers nobody who is not logged in', async () => {
    const url = new URL('/api/dsh-gates.decisions', app.page.url()).href
    const [stranger, person] = [
      await fetch(url, { method: 'POST', body: '{}' }),
      await app.page.request.post(url, { data: {} }),
    ]
    expect([stranger.status, person.status()]).toEqual([401, 200])
  })

  current.test.each([
    ['as it loads', 'const UNREACHABLE =', 'throw new Error("broken"); $&'],
    ['as it starts', 'let requested;', 'throw new Error("broken"); $&'],
    ['as it draws', 'function useAnswer(name, request) {', '$& throw new Error("broken");'],
  ])('DSH works on when the module throws %s', async (when, place, fault) => {
    const complaint = app.page.waitForEvent('console', (message) => message.text().includes('broken'))
    await app.page.route(
      (url) => url.pathname.startsWith('/plugins'),
      async (route) => {
        if (route.request().resourceType() !== 'script') return route.continue()
        const response = await route.fetch()
        await route.fulfill({ response, body: (await response.text()).replace(place, fault) })
      },
    )
    await app.page.reload()
    await complaint
    await app.page.unrouteAll({ behavior: 'wait' })
    const file = probe(app.host.machine.workspace)
    await (await app.say(`Is it broken ${when}?`, file.touch())).ended()
    expect([file.made, await app.banner.count()]).toEqual([false, 0])
    await app.button('Plugins').click()
    await app.button('View Gates').click()
    await app.page.getByText(when === 'as it draws' ? 'This page has failed.' : 'Components').waitFor()
  })
})

onlyOn('rc8', 'only 0.1.0-rc.8 has no place for the module').test('the module loads and stays dormant', async () => {
  const { host, page, say, command, errors, banner } = await openApp()
  const requests: string[] = []
  page.on('request', (request) => requests.push(request.url()))
  await page.reload()
  await host.edit([row('command-denylist', { deny: ['touch *'] })])
  const file = probe(host.machine.workspace)
  await (await say('Make a file.', file.touch())).ended()
  await command('/gates', /^gates 4 of 4 gates on/)
  await page
    .getByText(/command-denylist: on; 1 refused/)
    .last()
    .waitFor()
  expect(requests.filter((url) => url.includes('dsh-gates'))).toEqual([expect.stringContaining('client.js')])
  expect([file.made, await banner.count(), errors]).toEqual([false, 0, []])
  const status = await page.evaluate(async () => (await fetch('api/dsh-gates.status', { method: 'POST' })).ok)
  expect(status).toBe(false)
})
