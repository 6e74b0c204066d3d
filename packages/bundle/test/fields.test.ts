import Schema from '@deepseek-ai/schemastery'
import { withoutComputed } from '@dsh-gates/rules-core/host/config'
import { expect, test } from 'vitest'
import * as escalation from '../src/bash-escalation-gate.ts'
import * as denylist from '../src/command-denylist.ts'
import * as delegation from '../src/delegate-policy.ts'
import * as ceiling from '../src/sandbox-ceiling.ts'
import { edited, fieldsOf, keyAt } from '../src/screen/fields.ts'

const gates = [escalation, denylist, delegation, ceiling]
const schemaOf = (gate: { Config: unknown }) => gate.Config as Schema
const CHINESE = /\p{Script=Han}/u

test.each(gates)('every setting and choice of $name has words in both languages', (gate) => {
  const fields = fieldsOf(gate.name, schemaOf(gate), {})
  const untranslated = fields.filter(({ label, help, choices }) =>
    [label, help, ...choices.map((choice) => choice.label)].some(({ zh }) => !CHINESE.test(zh)),
  )
  expect(
    untranslated.map(({ key }) => key),
    'add them to src/screen/labels.ts',
  ).toEqual([])
})

test.each(gates)('the examples in the form of $name are valid, and read back as they were saved', (gate) => {
  const examples = fieldsOf(gate.name, schemaOf(gate), {}).filter(({ example }) => example)
  const config = edited(schemaOf(gate), {}, Object.fromEntries(examples.map(({ key, example }) => [key, example])))
  gate.validate(config)
  expect(Object.keys(config).length).toBe(examples.length)
  const shown = Object.fromEntries(fieldsOf(gate.name, schemaOf(gate), config).map(({ key, text }) => [key, text]))
  expect(edited(schemaOf(gate), {}, shown)).toEqual(config)
})

test.each([
  [{ maxDepth: '３' }, { maxDepth: 3 }],
  [{ maxDepth: '0' }, { maxDepth: 0 }],
  [{ maxDepth: ' 2 ', maxTokens: ' ' }, {}],
  [{ models: ' a \r\n\r\nb\r\n' }, { models: ['a', 'b'] }],
  [
    { 'tools.deny': 'web_*', enforce: 'false' },
    { tools: { deny: ['web_*'] }, enforce: false },
  ],
])('the edits %j save as %j', (edits, config) => {
  expect(edited(schemaOf(delegation), {}, edits)).toEqual(config)
})

test('a save keeps what was not edited, an empty list and an expression included', () => {
  const config = { providers: [], maxTotal: { __jsExpr: '1 + 1' }, maxDepth: 1, tools: { deny: ['a'] } }
  const next = edited(schemaOf(delegation), config, { providers: '', maxTotal: '5', maxDepth: '', 'tools.deny': '' })
  expect(next).toEqual({ providers: [], maxTotal: { __jsExpr: '1 + 1' } })
  expect(withoutComputed(next)).toEqual({ providers: [] })
})

test('a mistake leads to its field', () => {
  for (const maxDepth of ['two', '1.5', '-1'])
    expect(() => edited(schemaOf(delegation), {}, { maxDepth })).toThrow('Enter a whole number of at least 0.')
  expect(() => edited(schemaOf(ceiling), {}, { workspaces: '- [' })).toThrow(/not valid YAML.*\(\d+:\d+\)/)
  expect(keyAt(schemaOf(ceiling), ['workspaces', 0, 'path'])).toBe('workspaces')
  expect(keyAt(schemaOf(delegation), ['tools', 'deny', 1])).toBe('tools.deny')
  expect(keyAt(schemaOf(delegation), ['stray'])).toBeUndefined()
})

test('a group that false turns off is a switch with its members', () => {
  const group = Schema.object({ days: Schema.number().default(7) })
  const schema = Schema.object({ undo: Schema.union([Schema.const(false), group]) }) as Schema
  expect(edited(schema, { undo: { days: 3 } }, { undo: 'false' })).toEqual({ undo: false })
  expect(edited(schema, { undo: false }, { undo: 'true', 'undo.days': '3' })).toEqual({ undo: { days: 3 } })
  expect(edited(schema, { undo: { days: 3 } }, { undo: 'true' })).toEqual({ undo: { days: 3 } })
  expect(() => edited(schema, { undo: false }, { 'undo.days': '3' })).toThrow(/switch above/)
})

test('a gate from another package gets a form in its schema’s own words', () => {
  const schema = Schema.object({ hours: Schema.number().default(8).description('Working hours') }) as Schema
  expect(fieldsOf('office', schema, {})).toMatchObject([
    { key: 'hours', kind: 'number', text: '8', help: { en: 'Working hours' } },
  ])
})
