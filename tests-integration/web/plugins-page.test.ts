import { expect, test } from 'vitest'
import { tarball, USER_ENV } from '../harness/machine.ts'
import { onlyOn, probe, row } from '../harness/suite.ts'
import { sharedApp } from './app.ts'

onlyOn('current', 'rc.8 has no Plugins page').describe('the Plugins page', () => {
  const app = sharedApp({ install: [], env: USER_ENV, patch: [row('command-denylist', { deny: ['touch'] })] })

  async function canTouch() {
    const file = probe(app.host.machine.workspace)
    await (await app.host.open()).run(file.touch())
    return file.made
  }

  test('installs the bundle as the README says, with no restart, and uninstalls it', async () => {
    const { page, button } = app
    expect(await canTouch()).toBe(true)
    await button('Plugins').click()
    await button('Add plugin').click()
    await page.getByRole('textbox', { name: 'Package name or address' }).fill(tarball('bundle'))
    await button('Install').click()
    await button('Enable now').click()
    await expect.poll(canTouch, { timeout: 60_000 }).toBe(false)
    await app.shoot('plugins-page')

    await button('View Gates').click()
    await button(/^Uninstall/).click()
    await page.getByRole('dialog').getByRole('button', { name: 'Uninstall', exact: true }).click()
    await expect.poll(canTouch, { timeout: 60_000 }).toBe(true)
  })
})
