import { expect, test } from 'vitest'
import { capsFor } from '../src/caps.ts'
import { validate } from '../src/index.ts'

const [READ, WRITE, FULL] = ['read-only', 'workspace-write', 'danger-full-access'] as const
const defaults = { session: WRITE, subagent: WRITE }

test.each([
  [defaults, [], [WRITE, WRITE, FULL]],
  [{ ...defaults, session: FULL }, [], [FULL, WRITE, FULL]],
  [{ session: READ, subagent: FULL }, [], [READ, READ, WRITE]],
  [defaults, [{ session: READ }], [READ, READ, WRITE]],
  [{ ...defaults, escalation: READ }, [{ session: READ }], [READ, READ, READ]],
  [
    defaults,
    [
      { session: FULL, escalation: WRITE },
      { session: WRITE, subagent: READ },
    ],
    [WRITE, READ, WRITE],
  ],
])('%j with overrides %j', (general, overrides, [session, subagent, escalation]) => {
  expect(capsFor(general, overrides)).toEqual({ session, subagent, escalation })
})

test('a contained folder narrows a workspace, and never widens it', () => {
  expect(capsFor(defaults, [{ session: FULL }], [{ session: READ }])).toEqual(capsFor(defaults, [{ session: READ }]))
  expect(capsFor(defaults, [], [{ session: FULL, subagent: FULL }])).toEqual(capsFor(defaults, []))
})

test('a relative workspace glob is an error, since it would match nothing', () => {
  expect(() => validate({ workspaces: [{ path: 'prod/**' }] })).toThrow(
    'workspaces[0].path: expected a glob that starts with',
  )
})
