import { ConfigError, type ConfigPath, type Stop } from '@dsh-gates/rules-core'
import { read, type Invocation } from '@dsh-gates/rules-core/shell'
import type { ProjectConfig, UserRule } from './schema.ts'
import { PatternIndex, wordsOf } from './patterns.ts'
import { Protection } from './protect.ts'
import { commandLine, printable } from '../engine/text.ts'

const MAX_PATTERN_LENGTH = 500
const MAX_PATTERN_WORDS = 24
const EXAMPLE_START = { cwd: '/home/user/project', workspace: '/home/user/project', home: '/home/user' }

type UserStop = (call: Invocation) => Stop

/** The rules of the gate's config or of a project file, ready to match. */
export interface UserRules {
  readonly patterns: PatternIndex<UserStop>
  readonly protection: Protection
}

export function checkPattern(pattern: string, path: ConfigPath): string {
  const words = pattern.length > MAX_PATTERN_LENGTH ? [] : wordsOf(pattern)
  if (pattern.length > MAX_PATTERN_LENGTH || words.length > MAX_PATTERN_WORDS) {
    throw new ConfigError(path, `a pattern has at most ${MAX_PATTERN_WORDS} words and ${MAX_PATTERN_LENGTH} characters`)
  }
  if (!words[0] || words[0].startsWith('-'))
    throw new ConfigError(path, 'a pattern starts with a program, as in "npm publish"')
  if (words.some((word) => /^(?:&&?|\|\|?|;|>>?)$/.test(word))) {
    throw new ConfigError(path, 'a pattern is one command, without pipes, lists or redirects')
  }
  return pattern
}

function checkExamples({ pattern, match = [], notMatch = [] }: UserRule, path: ConfigPath): void {
  const index = new PatternIndex<true>()
  index.add(pattern, true)
  const matchesIn = (example: string, shell: 'bash' | 'pwsh'): boolean =>
    read(example, shell, EXAMPLE_START).invocations.some((call) => index.find(call, EXAMPLE_START.home).length > 0)
  const missed = match.findIndex((example) => !matchesIn(example, 'bash') && !matchesIn(example, 'pwsh'))
  if (missed >= 0)
    throw new ConfigError(
      [...path, 'match', missed],
      `"${printable(pattern)}" does not match "${printable(match[missed]!)}"`,
    )
  const hit = notMatch.findIndex((example) => matchesIn(example, 'bash'))
  if (hit >= 0)
    throw new ConfigError([...path, 'notMatch', hit], `"${printable(pattern)}" matches "${printable(notMatch[hit]!)}"`)
}

/** Throws a ConfigError for a bad pattern, a failing example or a repeated id. */
export function compileUserRules(config: ProjectConfig, source: 'config' | 'project'): UserRules {
  const patterns = new PatternIndex<UserStop>()
  const owner = source === 'config' ? "the operator's" : "this project's"
  const add = ({ id, pattern, action = 'deny', reason }: UserRule, path: ConfigPath): void => {
    const advice = action === 'deny' ? 'Do without it, or ask the user to run it.' : "It needs the user's approval."
    const stock = (call: Invocation): string =>
      `\`${commandLine(call)}\` matches ${owner} rule "${printable(pattern)}". ${advice}`
    patterns.add(checkPattern(pattern, path), (call) => ({
      action,
      rule: printable(id),
      reason: reason ? printable(reason.trim(), 400) : stock(call),
    }))
  }

  const ids = new Set<string>()
  for (const [at, rule] of config.rules.entries()) {
    if (ids.has(rule.id)) throw new ConfigError(['rules', at, 'id'], `"${printable(rule.id)}" is used twice`)
    ids.add(rule.id)
    add(rule, ['rules', at, 'pattern'])
    checkExamples(rule, ['rules', at])
  }
  for (const action of ['deny', 'ask'] as const) {
    for (const [at, pattern] of config[action].entries())
      add({ id: `${source}/${action}`, pattern, action }, [action, at])
  }
  return { patterns, protection: new Protection(config.protect) }
}
