import { ConfigError, type ConfigPath } from '@dsh-gates/rules-core'
import { printable } from '../engine/text.ts'
import { checkPattern, matchesExample } from './entry-checks.ts'
import { PatternIndex, tidied } from './patterns.ts'
import { Protection } from './protect.ts'
import { checkId, isMeantAsId } from './rule-ids.ts'
import type { ProjectConfig, UserRule } from './schema.ts'

/** The rules of the gate's config or of a project file, ready to match. */
export interface UserRules {
  readonly written: ProjectConfig
  readonly patterns: PatternIndex<UserRule>
  readonly protection: Protection
  /** What `deny` and `ask` make of built-in rules, by the id of a rule or a pack. */
  readonly actions: ReadonlyMap<string, 'ask' | 'deny'>
}

/** Throws a ConfigError for a bad entry, a failing example or a repeated id. */
export function compileUserRules(config: ProjectConfig, source: 'config' | 'project'): UserRules {
  const patterns = new PatternIndex<UserRule>()
  const ids = new Set<string>()
  for (const [at, rule] of config.rules.entries()) {
    const id = printable(rule.id)
    if (ids.has(rule.id))
      throw new ConfigError(['rules', at, 'id'], { en: `"${id}" is used twice`, zh: `“${id}”重复了` })
    ids.add(rule.id)
    patterns.add(checkPattern(rule.pattern, ['rules', at, 'pattern']), rule)
    checkExamples(rule, ['rules', at])
  }
  const actions = new Map<string, 'ask' | 'deny'>()
  for (const action of ['deny', 'ask'] as const) {
    for (const [at, pattern] of config[action].entries()) {
      const id = tidied(pattern).replace(/^([a-z]+)\/\*$/, '$1')
      if (isMeantAsId(id)) {
        checkId(id, [action, at])
        actions.set(id, actions.get(id) ?? action)
      } else patterns.add(checkPattern(pattern, [action, at]), { id: `${source}/${action}`, pattern, action })
    }
  }
  return { written: config, patterns, protection: new Protection(config.protect, source), actions }
}

function checkExamples({ pattern, match = [], notMatch = [] }: UserRule, path: ConfigPath): void {
  const shown = printable(pattern)
  for (const [at, example] of match.entries()) {
    if (matchesExample(pattern, example, ['bash', 'pwsh'])) continue
    const text = printable(example)
    throw new ConfigError([...path, 'match', at], {
      en: `"${shown}" does not match "${text}"`,
      zh: `“${shown}”不匹配“${text}”`,
    })
  }
  for (const [at, example] of notMatch.entries()) {
    if (!matchesExample(pattern, example, ['bash'])) continue
    const text = printable(example)
    throw new ConfigError([...path, 'notMatch', at], {
      en: `"${shown}" matches "${text}"`,
      zh: `“${shown}”会匹配“${text}”`,
    })
  }
}

/** One line for each entry, in full. */
export function linesOf(config: ProjectConfig & { allow?: readonly string[]; disable?: readonly string[] }): string[] {
  const lists = (['deny', 'ask', 'protect', 'allow', 'disable'] as const).flatMap((key) =>
    (config[key] ?? []).map((entry) => `${key}: ${entry}`),
  )
  const rules = config.rules.map(
    ({ id, pattern, action = 'deny', reason }) => `${action}: ${pattern} (${id}${reason ? `: ${reason.trim()}` : ''})`,
  )
  return [...rules, ...lists]
}
