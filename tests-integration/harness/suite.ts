import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startHost, type Host, type HostOptions } from './host.ts'
import { bash } from './model.ts'
import { byRelease, RELEASE, type Release } from './release.ts'

export { harnessFile } from './host.ts'

/** `test` and `describe` for what only one release can show. On the other they skip, and the run prints why. */
export function onlyOn(release: Release, why: string) {
  const elsewhere = release !== RELEASE
  if (elsewhere) console.info(`Skipped on ${RELEASE}: ${why}`)
  return { test: test.skipIf(elsewhere), describe: describe.skipIf(elsewhere) }
}

/** One host for all the tests of a `describe`. Its members are there once the tests run. */
export function sharedHost(options: HostOptions): Host {
  const host = {} as Host
  beforeAll(async () => void Object.assign(host, await startHost(options)))
  afterAll(() => host.stop?.())
  return host
}

let files = 0

/** A file that does not exist yet, and the call that would make it. */
export function probe(folder: string) {
  const path = join(folder, `probe-${files++}`)
  return {
    path,
    touch: (more: object = {}) => bash(`touch ${path}`, more),
    get made() {
      return existsSync(path)
    },
  }
}

/** The message is worded as the browser's own, so that vitest.config.ts knows both for a wait that ran out. */
export const eventually = <T>(read: () => T) =>
  expect.poll(read, { timeout: 30_000, interval: 20, message: 'Timeout 30000ms exceeded' })

export const row = (id: string, config: object) => ({ id, config })

/** Patch rows that give current DSH the `str_replace_editor` tool, which rc.8 has by default. */
export const EDITOR = byRelease<object[]>({
  rc8: [],
  current: [{ insert: [{ id: 'editor', name: '@deepseek-ai/dsh-tool-str-replace-editor' }] }],
})

/** A folder with a file in it, for a destructive command to aim at. */
export function victim(parent: string) {
  const { path } = probe(parent)
  mkdirSync(path)
  writeFileSync(join(path, 'work.txt'), 'work')
  return {
    path,
    get intact() {
      return existsSync(join(path, 'work.txt'))
    },
  }
}
