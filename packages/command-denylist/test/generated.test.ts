// The rule reference is made from the source: `vitest run -u` writes it again.
import type Schema from '@deepseek-ai/schemastery'
import { expect, it } from 'vitest'
import { readFileSync } from 'node:fs'
import { schemas } from '../src/config/schema.ts'
import { PACKS } from '../src/packs/index.ts'
import type { Rule } from '../src/engine/rule.ts'

function section({ id, action, would, instead, shell, match, notMatch }: Rule): string {
  const what = would.en
    .replace(' ({path})', '')
    .replace('{path}', '*path*')
    .replace('{cause}', 'is over a [limit](denylist.md#limits)')
  const examples = [`# ${action === 'deny' ? 'Refused' : 'Asks'}`, ...match, '# Passes', ...notMatch].join('\n')
  return `### \`${id}\`\n\nThe command would ${what}. ${instead}.\n\n\`\`\`${shell === 'pwsh' ? 'powershell' : 'sh'}\n${examples}\n\`\`\``
}

it('keeps docs/rules.md current', async () => {
  const page = [
    '# Built-in rules',
    'Generated from `packages/command-denylist/src/packs/`, where every example is a test. All rules are on by default; `disable` takes the id of a rule or a pack. [The denylist](denylist.md) says how commands are read.',
    'The examples run in the workspace `/home/dev/app`, or `C:\\Users\\dev\\app` for PowerShell. Those of `fs/protected` have `protect: [data/live.db]`.',
    ['| Pack | Covers |', '|---|---|', ...PACKS.map(({ id, about }) => `| [\`${id}\`](#${id}) | ${about} |`)].join(
      '\n',
    ),
    ...PACKS.flatMap(({ id, rules }) => [`## ${id}`, ...rules.map(section)]),
  ]
  await expect(`${page.join('\n\n')}\n`).toMatchFileSnapshot('../../../docs/rules.md')
})

function jsonSchema({ type, meta: { description }, dict, inner, list }: Schema): object {
  if (dict) {
    const required = Object.keys(dict).filter((key) => dict[key]!.meta.required)
    const properties = Object.fromEntries(Object.entries(dict).map(([key, field]) => [key, jsonSchema(field)]))
    return { type: 'object', additionalProperties: false, required, properties }
  }
  if (inner) return { description, type: ['array', 'null'], items: jsonSchema(inner) }
  return list ? { enum: list.map((choice) => choice.value as string) } : { description, type }
}

it('keeps gates.schema.json in step with the project file', () => {
  const header = { $schema: 'http://json-schema.org/draft-07/schema#', title: '.dsh/gates.yml' }
  const shipped: unknown = JSON.parse(readFileSync(new URL('../gates.schema.json', import.meta.url), 'utf8'))
  expect(shipped).toEqual({ ...header, ...jsonSchema(schemas().project as Schema), type: ['object', 'null'] })
})
