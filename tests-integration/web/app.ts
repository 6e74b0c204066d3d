import { existsSync, mkdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium, type Browser, type Locator } from 'playwright-core'
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest'
import { startHost, type HostOptions } from '../harness/host.ts'
import { PATH, REPO } from '../harness/machine.ts'
import type { Step } from '../harness/model.ts'
import { byRelease, RELEASE } from '../harness/release.ts'
import { eventually } from '../harness/suite.ts'

export const SCREENSHOTS = join(REPO, '.artifacts')
const MESSAGE_BOX = byRelease({ rc8: 'textarea', current: '[role=textbox][contenteditable=true]' })
export const DESKTOP = { width: 1100, height: 720 }
export const PHONE = { width: 390, height: 844 }
let browser: Browser

beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ??
    PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync)
  if (!executablePath) throw new Error('Install chromium, or set CHROMIUM to its path.')
  browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] })
  mkdirSync(SCREENSHOTS, { recursive: true })
})
afterAll(() => browser?.close())

export const press = (within: Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).first().click()
export const text = (part: Locator) => eventually(async () => (await part.allInnerTexts()).join('\n'))

export type App = Awaited<ReturnType<typeof startApp>>

/** An app of its own for one test. */
export async function openApp(preset?: RegExp): Promise<App> {
  const app = await startApp({}, onTestFinished)
  if (preset) {
    await app.button('Standard mode').click()
    await app.page.getByRole('menuitem', { name: preset }).click()
    await app.button(preset).waitFor()
  }
  return app
}

/** One app for all the tests of a `describe`. Its members are there once the tests run. */
export function sharedApp(options: HostOptions): App {
  const app = {} as App
  let stop: (() => Promise<void>) | undefined
  beforeAll(async () => void Object.assign(app, await startApp(options, (given) => (stop = given))))
  afterAll(() => stop?.())
  return app
}

/** A web host with the bundle, and a page with a workspace open. */
async function startApp(options: HostOptions, atEnd: (stop: () => Promise<void>) => unknown) {
  const host = await startHost({ profile: 'web', install: ['bundle'], answer: false, ...options })
  const page = await browser.newPage({ locale: 'en-US', viewport: DESKTOP })
  atEnd(() => page.close().then(host.stop))
  const errors: Error[] = []
  page.on('pageerror', (error) => errors.push(error))
  page.setDefaultTimeout(60_000)
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).first()

  await vi.waitUntil(() => /http:\S+/.test(host.output.stdout), 60_000)
  await page.goto(/http:\S+/.exec(host.output.stdout)![0])
  await button('Continue').click()
  await button('Choose workspace').click()
  await button('Edit path').click()
  await page.getByRole('textbox', { name: 'Edit path' }).fill(host.machine.workspace)
  await page.keyboard.press('Enter')
  await page.getByRole('dialog').getByText('app', { exact: true }).first().waitFor()
  await button('Open').click()
  await button(/^Access mode/).waitFor()

  async function type(text: string) {
    await page.locator(MESSAGE_BOX).fill(text)
    await page.keyboard.press('Enter')
  }

  const shoot = (name: string) =>
    page.screenshot({ path: join(SCREENSHOTS, `${name}-${RELEASE}.png`), animations: 'disabled' })

  /** Saves DSH's own language setting, which an open page follows. */
  async function speak(language: 'en' | 'zh') {
    await host.evaluate(async (ctx, preference) => {
      const editor = ctx.get('configEditor')
      const entry = editor.entries().find(({ options }: any) => options.id === 'locale')
      await editor.edit(entry, () => ({ preference }))
    }, language)
    await page.locator(`html[lang^=${language}]`).waitFor()
  }

  /** A screenshot. With ALL_LOOKS=1, one for each language, theme and width. */
  async function shootLooks(name: string, part: Locator) {
    await shoot(name)
    if (!process.env.ALL_LOOKS) return
    const subject = (await part.elementHandle())!
    for (const language of ['zh', 'en'] as const) {
      await speak(language)
      for (const [width, size] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
        await page.setViewportSize(size)
        for (const colorScheme of ['dark', 'light'] as const) {
          await page.emulateMedia({ colorScheme })
          await subject.evaluate((element) => element.scrollIntoView())
          await shoot(`${name}-${language}-${width}-${colorScheme}`)
        }
      }
    }
  }

  return {
    host,
    page,
    /** What the page's scripts have thrown and nobody caught. */
    errors,
    speak,
    shootLooks,
    async newChat() {
      await page.getByRole('button', { name: 'New session' }).last().click()
      await button('Standard mode').waitFor()
    },
    banner: page.locator('.gates-banner'),
    gatesPage: page.locator('.gates-page'),
    async openGatesPage(tab = 'Recent') {
      await button('Plugins').click()
      await button('View Gates')
        .or(page.locator('.gates-page'))
        .click({ position: { x: 1, y: 1 } })
      await page.getByRole('tab', { name: tab }).click()
    },
    /** Goes back to the conversation that was used last. */
    openChat: () => page.getByRole('treeitem').nth(1).click(),
    button,
    prompt: page.locator('[data-approval-key]'),
    shoot,
    command: async (line: string, answer: RegExp) => {
      await type(`${line} `)
      await button(answer).click()
    },
    /** Starts a turn; `ended` waits for its last words. */
    say: async (text: string, ...steps: Step[]) => {
      const script = host.script(...steps, () => `Finished: ${script.prompt}`)
      script.prompt = text
      await type(text)
      return Object.assign(script, { ended: () => page.getByText(`Finished: ${text}`).waitFor({ state: 'attached' }) })
    },
  }
}
