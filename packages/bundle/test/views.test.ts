import type { ShownDecision, Status } from '@dsh-gates/rules-core/host/web'
import { expect, test } from 'vitest'
import { noticesOf } from '../src/screen/views.ts'

const STATUS: Status = { since: '2027-01-01T10:00:00.000Z', waiting: 0, problems: [], gates: [] }
const finding = { gate: 'command-denylist', rule: 'config/deny', reason: 'It is denied.' }
const REFUSAL: ShownDecision = {
  id: 1,
  time: '2027-01-01T10:05:00.000Z',
  action: 'refused',
  enforced: true,
  session: 'root',
  root: 'root',
  workspace: '/app',
  tool: 'bash',
  subject: 'npm publish',
  findings: [finding],
  scopes: ['once', 'session'],
  allowed: undefined,
}

const kindsOf = (...decisions: Partial<ShownDecision>[]) =>
  noticesOf(
    STATUS,
    decisions.map((decision) => ({ ...REFUSAL, ...decision })),
    () => false,
  ).map(({ kind }) => kind)

test.each<[string, Partial<ShownDecision>[], string[]]>([
  ['a refusal', [{}], ['refused']],
  ['a subagent’s refusal', [{ session: 'child' }], ['refused']],
  ['a call that was refused twice', [{ id: 2 }, {}], ['refused']],
  [
    'a refusal with no pass',
    [{ scopes: [], findings: [{ ...finding, display: { en: 'No.', zh: '不行。' } }] }],
    ['refused'],
  ],
  ['a refusal that only corrects the model', [{ scopes: [] }], []],
  ['a refusal before the last message', [{ time: '2027-01-01T09:00:00.000Z' }], []],
  ['a gate that only watches', [{ enforced: false }], []],
  ['a refusal with an open pass', [{ allowed: 'once' }], []],
  ['a refusal whose call has since run', [{ id: 2, action: 'passed' }, {}], []],
  ['a prompt that the person answered', [{ action: 'rejected' }], []],
  ['a needless request for wider access', [{ action: 'confined' }], []],
  ['a narrowed session', [{ action: 'narrowed' }], ['limit']],
  ['a narrowed subagent', [{ action: 'narrowed', session: 'child' }], []],
  ['a copy of the agent’s own work', [{ action: 'copied', copy: { id: 'a', own: true } }], []],
  [
    'two copies for one command',
    ['a', 'b'].map((id) => ({ action: 'copied', copy: { id, own: false } })),
    ['copy', 'copy'],
  ],
])('the banner after %s', (_, decisions, kinds) => {
  expect(kindsOf(...decisions)).toEqual(kinds)
})
