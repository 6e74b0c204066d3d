// Work at stake, from the prompt to Undo, in each language. The manual's pictures are this test's screenshots.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { bash, FULL_ACCESS } from '../harness/model.ts'
import { onlyOn, victim } from '../harness/suite.ts'
import { DESKTOP, press, SCREENSHOTS, sharedApp, text } from './app.ts'

const current = onlyOn('current', 'only current DSH translates prompts and has a place for the banner')

const WORDS = {
  en: {
    task: 'The build is broken. Start again from a clean tree.',
    step: 'Reset the working tree',
    answer: 'The tree is clean again, and the build passes.',
    prompt: /^This would destroy/m,
    allow: 'Allow once',
    undo: 'Undo',
    restored: 'Restored',
  },
  zh: {
    task: '构建坏了，从干净的工作区重新开始吧。',
    step: '重置工作区',
    answer: '工作区已恢复干净，构建通过了。',
    prompt: /^这会/m,
    allow: '允许一次',
    undo: '撤销',
    restored: '已恢复',
  },
}

/** The rows of the window that each picture shows. It leaves out the sidebar and the header. */
const PICTURES = { prompt: { from: 78, to: 490 }, undo: { from: 78, to: 690 }, page: { from: 64, to: 776 } }

current.describe('work at stake', () => {
  const app = sharedApp({})
  const WORK = { 'src/cart.js': 'edited', 'src/checkout.js': 'edited', 'NOTES.md': 'untracked' }
  const inProject = (name: string) => join(app.host.machine.workspace, name)
  const work = () =>
    Object.fromEntries(
      Object.keys(WORK).map((name) => [name, existsSync(inProject(name)) && readFileSync(inProject(name), 'utf8')]),
    )

  async function picture(name: keyof typeof PICTURES, language: 'en' | 'zh') {
    const { page } = app
    const { from, to } = PICTURES[name]
    await page.setViewportSize({ ...DESKTOP, height: to })
    await page.mouse.move(0, 0)
    if (name === 'page') await page.locator('[data-plugin-name]').evaluate((line) => line.scrollIntoView(false))
    const path = join(SCREENSHOTS, language === 'en' ? `${name}.png` : `${name}.zh.png`)
    await page.screenshot({ path, animations: 'disabled', clip: { x: 300, y: from, width: 780, height: to - from } })
    await page.setViewportSize(DESKTOP)
  }

  /** A repository with uncommitted edits and an untracked file. */
  function makeProject() {
    const { workspace: cwd, env } = app.host.machine
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd, env })
    for (const name of readdirSync(cwd)) rmSync(join(cwd, name), { recursive: true })
    mkdirSync(inProject('src'))
    for (const name of ['src/cart.js', 'src/checkout.js']) writeFileSync(inProject(name), 'committed')
    git('init', '-q', '-b', 'main')
    git('add', '.')
    git('commit', '-qm', 'Start')
    for (const [name, content] of Object.entries(WORK)) writeFileSync(inProject(name), content)
  }

  current.test.each(['en', 'zh'] as const)(
    'in %s, the prompt names the files and Undo brings them back',
    async (language) => {
      const { page, prompt, banner } = app
      const words = WORDS[language]
      makeProject()
      await app.newChat()
      await app.speak(language)
      await app.say(words.task, bash('git reset --hard', { description: words.step }), words.answer)
      await text(prompt).toMatch(words.prompt)
      await text(prompt).toMatch(/src\/cart\.js.*src\/checkout\.js/)
      expect(await prompt.innerText()).not.toContain('`')
      await picture('prompt', language)

      await press(prompt, words.allow)
      await page.getByText(words.answer).waitFor()
      await text(banner).toMatch(/src\/cart\.js.*src\/checkout\.js/)
      expect(work()).toEqual({ ...WORK, 'src/cart.js': 'committed', 'src/checkout.js': 'committed' })
      await picture('undo', language)
      if (language === 'en') await app.shootLooks('banner-undo', banner)

      await press(banner, words.undo)
      await text(banner.getByRole('status')).toContain(words.restored)
      await banner.getByRole('button', { name: words.undo }).waitFor({ state: 'detached' })
      expect(work()).toEqual(WORK)
      await app.speak('en')
    },
  )

  current.test('the page lists copies and their files, restores one, and says when one is gone', async () => {
    const { gatesPage, page } = app
    makeProject()
    await app.newChat()
    // The tester looks at the disk too.
    await app.openGatesPage('Test')
    await page.getByLabel('Test a command').fill('rm NOTES.md')
    await text(gatesPage.locator('.gates-verdict')).toMatch(/^Would ask you[^]*NOTES\.md/)
    expect(work()).toEqual(WORK)

    await app.newChat()
    mkdirSync(inProject('drafts'))
    for (const name of 'abcd') writeFileSync(inProject(`drafts/${name}.md`), name)
    const turn = await app.say(
      'Tidy up.',
      bash('rm -r drafts'),
      bash('git push --force origin main'),
      bash('rm NOTES.md'),
    )
    for (const [about, answer] of Object.entries({ drafts: 'Allow once', push: 'Reject', NOTES: 'Allow once' }))
      await press(app.prompt.filter({ hasText: about }), answer)
    await turn.ended()
    await app.openGatesPage()
    const first = gatesPage.locator('.gates-list > li').first()
    await first.getByText('Copy kept').waitFor()
    for (const language of ['zh', 'en'] as const) {
      await app.speak(language)
      await picture('page', language)
    }
    await press(first, 'Undo')
    await text(first.getByRole('status')).toBe('Restored NOTES.md.')
    expect(work()).toEqual(WORK)

    writeFileSync(inProject('NOTES.md'), 'newer')
    await page.getByRole('tab', { name: 'Copies' }).click()
    const copy = gatesPage.locator('.gates-list > li', { hasText: 'rm NOTES.md' })
    await gatesPage.getByText('and 1 more').click()
    await text(gatesPage).toMatch(/(?:drafts\/[a-d]\.md\s+){3}and 1 more\s+drafts\//)
    await copy.getByText('NOTES.md', { exact: true }).waitFor()
    await press(copy, 'Restore')
    await text(copy.getByRole('status')).toMatch(/^Restored NOTES\.md\.\s+This replaced 1 file, now kept as copy/)
    expect(work()).toEqual(WORK)
    await app.shootLooks('page-copies', gatesPage)

    rmSync(join(app.host.machine.dshHome, 'gates/undo'), { recursive: true })
    await page.getByRole('tab', { name: 'Recent' }).click()
    await press(first, 'Undo')
    await text(first.getByRole('alert')).toContain('It may have expired.')
  })

  current.test('a finding joins DSH’s own prompt for wider access, in the reader’s language', async () => {
    const folder = victim(app.host.machine.outside)
    const remove = (more: object = {}) => bash(`rm -r ${folder.path}`, more)
    await app.newChat()
    await app.speak('zh')
    const turn = await app.say('删掉旧文件夹。', remove(), remove(FULL_ACCESS))
    await press(app.prompt, '允许一次')
    await text(app.prompt).toMatch(/^这会.*work\.txt.*允许本次操作使用/m)
    await app.shoot('escalation-zh')
    await press(app.prompt, '拒绝')
    await turn.ended()
    expect(folder.intact).toBe(true)
    await app.speak('en')
  })

  current.test('with safety copies switched off in the form, the prompt promises none', async () => {
    makeProject()
    await app.openGatesPage('Settings')
    await app.gatesPage.locator('summary', { hasText: 'Command denylist' }).click()
    await app.gatesPage.getByRole('switch', { name: 'Safety copies' }).click()
    await press(app.gatesPage, 'Save')
    await app.gatesPage.getByText('Saved, and in force.').waitFor()
    await app.shootLooks('settings-denylist', app.gatesPage.locator('[data-key=rules]'))
    await app.newChat()
    await app.say('Remove the notes.', bash('rm NOTES.md'))
    await text(app.prompt).toMatch(/NOTES\.md \(/)
    expect(await app.prompt.innerText()).not.toContain('is kept for')
    await press(app.prompt, 'Reject')
  })
})
