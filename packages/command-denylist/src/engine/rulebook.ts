import { ConfigError } from '@dsh-gates/rules-core'
import { checkPattern } from '../config/entry-checks.ts'
import { Exemptions } from '../config/exemptions.ts'
import { PatternIndex } from '../config/patterns.ts'
import { checkId } from '../config/rule-ids.ts'
import type { DenylistConfig } from '../config/schema.ts'
import { compileUserRules, type UserRules } from '../config/user-rules.ts'
import { PACKS } from '../packs/index.ts'
import type { Rule } from './rule.ts'
import { Secrets } from './secrets.ts'

const TESTS = ['target', 'read', 'git', 'sql', 'signal', 'upload', 'request', 'unreadable'] as const

/** The built-in rules, sorted by what they look at, and what one config adds. */
export interface Rulebook {
  readonly rules: readonly Rule[]
  readonly commandRules: PatternIndex<Rule>
  readonly rulesAbout: Readonly<Record<(typeof TESTS)[number], readonly Rule[]>>
  readonly user: UserRules
  readonly exemptions: Exemptions
  readonly secrets: Secrets
  /** Ids of rules and packs. Those rules are still tried, since a project's file may ask for them. */
  readonly disabled: ReadonlySet<string>
}

/** Switching this off would let through whatever follows the point where reading stopped. */
export const ALWAYS_ON = 'shell/too-complex'

export function rulebookOf(config: DenylistConfig): Rulebook {
  for (const [at, id] of config.disable.entries()) {
    if (id === ALWAYS_ON)
      throw new ConfigError(['disable', at], { en: `${id} cannot be disabled`, zh: `${id} 不能被关闭` })
    checkId(id, ['disable', at])
  }
  const rules = PACKS.flatMap((pack) => pack.rules)
  const commandRules = new PatternIndex<Rule>()
  for (const rule of rules) for (const pattern of rule.commands ?? []) commandRules.add(pattern, rule)
  return {
    rules,
    commandRules,
    rulesAbout: Object.fromEntries<readonly Rule[]>(
      TESTS.map((test) => [test, rules.filter((rule) => rule[test])]),
    ) as Rulebook['rulesAbout'],
    user: compileUserRules(config, 'config'),
    secrets: new Secrets(config.secrets),
    exemptions: new Exemptions(config.allow.map((pattern, at) => checkPattern(pattern, ['allow', at]))),
    disabled: new Set(config.disable),
  }
}
