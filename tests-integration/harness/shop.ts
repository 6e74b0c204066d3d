import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildShop } from '../../packages/command-denylist/test/stakes/shop.ts'
import type { Host } from './host.ts'

export { GIT_IDENTITY } from '../../packages/command-denylist/test/stakes/shop.ts'

let shops = 0

/** A session in a new project with uncommitted work. The person says no to every prompt until a test says otherwise. */
export async function openShop(
  host: Host,
  {
    clean = false,
    folder = `work-${++shops}`,
    ...opening
  }: { clean?: boolean; folder?: string } & Parameters<Host['open']>[0] = {},
) {
  const cwd = host.machine.folder(`home/${folder}/shop`)
  const { sh } = buildShop(cwd, host.machine.home, { clean })
  const session = await host.open({ cwd, ...opening })
  session.answer = 'rejected'
  const read = (path: string) =>
    existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), 'utf8').trim() : undefined
  return { cwd, sh, session, read }
}
