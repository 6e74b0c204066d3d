import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseYaml } from '@dsh-gates/rules-core/host/config'
import { read } from '@dsh-gates/rules-core/shell'
import { describe, expect, it } from 'vitest'
import { PatternIndex } from '../src/config/patterns.ts'
import { createDenylist, type DenylistOptions } from '../src/index.ts'
import { PACKS } from '../src/packs/index.ts'
import { CORPORA, corpus, POSIX, scratch, WINDOWS } from './contexts.ts'

const RULES = PACKS.flatMap((pack) => pack.rules).filter((rule) => !rule.looks)
const commandsIn = (advice: string) => [...advice.matchAll(/`([^`]+)`/g)].map(([, command]) => command!)

describe.each(RULES)('$id', (rule) => {
  const denylist = createDenylist(rule.id === 'fs/protected' ? { protect: ['data/live.db'] } : {})
  const context = rule.shell === 'pwsh' ? WINDOWS : POSIX
  const findingFor = (command: string) => denylist.check(command, context).findings.find((one) => one.rule === rule.id)

  it('has examples of both kinds', () => {
    expect(Math.min(rule.match.length, rule.notMatch.length)).toBeGreaterThan(0)
  })

  it.each(rule.match)('stops %s, and tells a person why in both languages', (command) => {
    expect(denylist.check(command, context)).toMatchObject({ action: rule.action, rule: rule.id })
    const { en, zh } = findingFor(command)!.display!
    expect([en, zh]).toEqual([expect.stringMatching(/^This would \w/), expect.stringMatching(/^这会\p{sc=Han}/u)])
    expect(en + zh).not.toMatch(/`|\{(?:path|cause)\}|[\uFDD0-\uFDEF]/)
  })

  it.each([...rule.notMatch, ...commandsIn(rule.instead)])('allows %s', (command) => {
    expect(denylist.check(command, context)).toEqual({ action: 'allow', findings: [] })
  })

  // Nothing lifts the first, and the second is the user's own.
  const exemptible = ['shell/too-complex', 'fs/protected'].includes(rule.id) ? [] : rule.match
  it.each(exemptible)('lets %s through with the config line that it offers', (command) => {
    const { exemption, reason } = findingFor(command)!
    const { findings } = createDenylist((parseYaml(exemption!, 'line') as { value: DenylistOptions }).value).check(
      command,
      context,
    )
    expect(findings.map((one) => one.reason)).not.toContain(reason)
  })
})

it('has an example for every pattern', () => {
  const denylist = createDenylist()
  const examples = [
    ...RULES.flatMap(({ match, shell }) => match.map((command) => ({ command, context: shell ? WINDOWS : POSIX }))),
    ...CORPORA.flatMap(corpus).filter((row) => row.expect === 'stop'),
  ]
  const unseen = new Set<string>()
  const index = new PatternIndex<{ id: string; pattern: string }>()
  for (const { id, commands = [] } of RULES) {
    for (const pattern of commands) {
      unseen.add(`${id} ${pattern}`)
      index.add(pattern, { id, pattern })
    }
  }
  for (const { command, context } of examples) {
    const fired = denylist.check(command, context).findings.map(({ rule }) => rule)
    const { invocations } = read(command, context.shell!, {
      cwd: context.cwd!,
      workspace: context.cwd!,
      home: context.home!,
    })
    for (const value of invocations.flatMap((call) => index.find(call, context.home!)))
      if (fired.includes(value.id)) unseen.delete(`${value.id} ${value.pattern}`)
  }
  expect([...unseen]).toEqual([])
})

it.each(['git/reset-hard', 'git/discard-changes', 'git/clean', 'fs/git-dir'])(
  'following the advice of %s loses nothing',
  (id) => {
    const { cwd } = scratch({ path: 'first' })
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd,
        encoding: 'utf8',
        stdio: 'pipe',
      })
    git('init')
    git('add', '.')
    git('commit', '-m', 'First')
    const commit = git('rev-parse', 'HEAD').trim()
    writeFileSync(join(cwd, 'path'), 'edited')
    const advised = commandsIn(RULES.find((rule) => rule.id === id)!.instead)
    expect(advised).not.toEqual([])
    for (const command of advised) git(...command.split(' ').slice(1))
    if (git('stash', 'list') !== '') git('stash', 'pop')
    expect([readFileSync(join(cwd, 'path'), 'utf8'), git('rev-list', '--branches')]).toEqual([
      'edited',
      expect.stringContaining(commit),
    ])
  },
)
