import { existsSync, mkdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium, type Browser } from 'playwright-core'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { startHost } from '../harness/host.ts'
import { PATH, REPO } from '../harness/machine.ts'
import type { Step } from '../harness/model.ts'
import { byRelease, RELEASE } from '../harness/release.ts'
import { eventually } from '../harness/suite.ts'

const SCREENSHOTS = join(REPO, '.artifacts')
const MESSAGE_BOX = byRelease({ rc8: 'textarea', current: '[role=textbox][contenteditable]' })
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

/** A web host with the bundle, and a page with a workspace open. */
export async function openApp(preset?: RegExp) {
  const host = await startHost({ profile: 'web', install: ['bundle'], answer: false })
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1100, height: 720 } })
  onTestFinished(() => page.close().then(host.stop))
  page.setDefaultTimeout(60_000)
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).first()

  await eventually(() => host.output.stdout).toMatch(/http:\S+/)
  await page.goto(/http:\S+/.exec(host.output.stdout)![0])
  await button('Continue').click()
  await button('Choose workspace').click()
  await button('Edit path').click()
  await page.getByRole('textbox', { name: 'Edit path' }).fill(host.machine.workspace)
  await page.keyboard.press('Enter')
  await page.getByRole('dialog').getByText('app', { exact: true }).first().waitFor()
  await button('Open').click()
  await button(/^Access mode/).waitFor()
  if (preset) {
    await button('Standard mode').click()
    await page.getByRole('menuitem', { name: preset }).click()
    await button(preset).waitFor()
  }

  async function type(text: string) {
    await page.locator(MESSAGE_BOX).fill(text)
    await page.keyboard.press('Enter')
  }
  return {
    host,
    page,
    button,
    prompt: page.locator('[data-approval-key]'),
    shoot: (name: string) =>
      page.screenshot({ path: join(SCREENSHOTS, `${name}-${RELEASE}.png`), animations: 'disabled' }),
    command: async (line: string, answer: RegExp) => {
      await type(`${line} `)
      await button(answer).click()
    },
    /** Starts a turn; `ended` waits for its last words. */
    say: async (text: string, ...steps: Step[]) => {
      const script = host.script(...steps, () => `Finished: ${script.prompt}`)
      script.prompt = text
      await type(text)
      return Object.assign(script, { ended: () => page.getByText(`Finished: ${text}`).waitFor() })
    },
  }
}
