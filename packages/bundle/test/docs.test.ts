import { existsSync, globSync, readFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { validateFile } from '../../command-denylist/src/cli/validate.ts'
import * as denylist from '../src/command-denylist.ts'
import * as escalation from '../src/bash-escalation-gate.ts'
import * as delegation from '../src/delegate-policy.ts'
import * as ceiling from '../src/sandbox-ceiling.ts'

const REPO = fileURLToPath(new URL('../../..', import.meta.url))
const rows = Object.fromEntries([escalation, delegation, ceiling].map((gate) => [gate.name, gate.validate]))
const pages = globSync(['*.md', 'docs/*.md', 'packages/*/README.md'], { cwd: REPO }).map((page) => ({
  page,
  text: readFileSync(join(REPO, page), 'utf8'),
}))
const examples = pages.flatMap(({ page, text }) =>
  Array.from(text.matchAll(/^```yaml\n([^]*?)^```/gm), (match) => ({ page, yaml: match[1]! })),
)

const folder = mkdtempSync(join(tmpdir(), 'dsh-gates-docs-'))
afterAll(() => rmSync(folder, { recursive: true }))

function validate(text: string, name: string, validators: typeof rows) {
  writeFileSync(join(folder, name), text)
  return validateFile(join(folder, name), { ...validators, 'command-denylist': denylist.validate })
}

test('the docs have config examples, and a wrong one would be noticed', () => {
  expect(examples.length).toBeGreaterThan(12)
  expect(validate('- id: delegate-policy\n  config: { maxDeth: 1 }\n', 'example.yml', rows).problems).toHaveLength(1)
})

test.each(examples)('example %# in $page is valid', ({ yaml }) => {
  expect(validate(yaml, /^- /m.test(yaml) ? 'cordis.patch.yml' : 'gates.yml', rows).problems).toEqual([])
})

test.each(pages)('the links in $page lead somewhere', ({ page, text }) => {
  const targets = Array.from(text.matchAll(/\]\((?!https?:|#)([\w./-]+)[^)]*\)/g), (match) => match[1]!)
  expect(targets.filter((target) => !existsSync(join(REPO, dirname(page), target)))).toEqual([])
})
