import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, it } from 'vitest'
import { followLinks } from '../../src/facts/index.ts'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'links-')))
afterAll(() => rmSync(root, { recursive: true }))
mkdirSync(join(root, 'real/deep'), { recursive: true })
writeFileSync(join(root, 'real/file'), '')
const links = { deep: 'real/deep', dangling: 'deep/../new', absolute: join(root, 'dangling'), loop: 'loop' }
for (const [name, destination] of Object.entries(links)) symlinkSync(destination, join(root, name))

const CASES = [
  ['deep', 'real/deep'],
  ['deep/not/there', 'real/deep/not/there'],
  ['deep/../file', 'real/file'],
  ['dangling', 'real/new'],
  ['absolute/below', 'real/new/below'],
  ['real/file/below', 'real/file/below'],
  ['loop/x', 'loop/x'],
] as const

it.each(CASES)('%s leads to %s', (path, real) => expect(followLinks(`${root}/${path}`)).toBe(join(root, real)))

it('answers the same with the answers to earlier paths, in either order', () => {
  for (const cases of [CASES, CASES.toReversed()]) {
    const answers = new Map<string, string>()
    for (const [path, real] of [...cases, ...cases])
      expect(followLinks(`${root}/${path}`, answers)).toBe(join(root, real))
  }
})

it.each(['C:/Users/dev', '//server/share', '/a\0b'])('leaves %j as it is', (path) =>
  expect(followLinks(path)).toBe(path),
)
