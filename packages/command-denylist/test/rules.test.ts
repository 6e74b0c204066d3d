import { describe, expect, it } from 'vitest'
import { createDenylist } from '../src/index.ts'
import { PACKS } from '../src/packs/index.ts'
import { POSIX, WINDOWS } from './contexts.ts'

describe.each(PACKS.flatMap((pack) => pack.rules))('$id', (rule) => {
  const denylist = createDenylist(rule.id === 'fs/protected' ? { protect: ['data/live.db'] } : {})
  const context = rule.shell === 'pwsh' ? WINDOWS : POSIX

  it.each(rule.match)('stops %s', (command) => {
    expect(denylist.check(command, context)).toMatchObject({ action: rule.action, rule: rule.id })
  })

  it.each(rule.notMatch)('allows %s', (command) => {
    expect(denylist.check(command, context)).toEqual({ action: 'allow', findings: [] })
  })

  it('advises only commands that pass', () => {
    for (const [, command] of rule.instead.matchAll(/`([^`]+)`/g)) {
      expect(denylist.check(command!, context)).toEqual({ action: 'allow', findings: [] })
    }
  })
})
