import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { sandbox } from './machine.ts'
import { WHEEL, WHEEL_VERSION } from './release.ts'

/** Installs current DSH, unless it is there already. */
export function setup(): void {
  if (sandbox() === 'landlock') {
    throw new Error('Install bubblewrap. The wheel has no Landlock launcher, so it has no other sandbox on Linux.')
  }
  if (WHEEL.startsWith('/tmp/')) throw new Error('Bubblewrap hides /tmp, so DSH_WHEEL has to be somewhere else.')
  if (existsSync(join(WHEEL, 'bin/dsh'))) return
  if (process.env.DSH_WHEEL) throw new Error(`DSH_WHEEL is set, but there is no ${join(WHEEL, 'bin/dsh')}.`)
  console.log(`Installing DSH ${WHEEL_VERSION} into ${WHEEL}`)
  execFileSync('python3', ['-m', 'venv', WHEEL], { stdio: 'inherit' })
  const wheel = `deepseek-harness-runtime-bin==${WHEEL_VERSION}`
  execFileSync(join(WHEEL, 'bin/pip'), ['install', '--quiet', '--disable-pip-version-check', wheel], {
    stdio: 'inherit',
  })
}
