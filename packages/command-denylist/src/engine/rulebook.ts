import { ConfigError, nearest } from '@dsh-gates/rules-core'
import type { DenylistConfig } from '../config/schema.ts'
import { Exemptions } from '../config/exemptions.ts'
import { PACKS } from '../packs/index.ts'
import { PatternIndex } from '../config/patterns.ts'
import type { Rule } from './rule.ts'
import { Secrets } from './secrets.ts'
import { printable } from './text.ts'
import { compileUserRules, type UserRules } from '../config/user-rules.ts'

/** The rules that one config leaves in force, sorted by what they look at. */
export interface Rulebook {
  readonly rules: readonly Rule[]
  readonly commandRules: PatternIndex<Rule>
  readonly targetRules: readonly Rule[]
  readonly user: UserRules
  readonly exemptions: Exemptions
  readonly secrets: Secrets
}

/** Switching this off would let through whatever follows the point where reading stopped. */
export const ALWAYS_ON = 'shell/too-complex'

export function rulebookOf(config: DenylistConfig): Rulebook {
  const ids = PACKS.flatMap((pack) => [pack.id, ...pack.rules.map((rule) => rule.id)])
  for (const [at, id] of config.disable.entries()) {
    if (id === ALWAYS_ON) throw new ConfigError(['disable', at], `${id} cannot be disabled`)
    if (ids.includes(id)) continue
    throw new ConfigError(
      ['disable', at],
      `no rule or pack is called "${printable(id)}"; did you mean "${nearest(id, ids)}"?`,
    )
  }
  const isOn = (pack: string, { id }: Rule): boolean =>
    id === ALWAYS_ON || !(config.disable.includes(pack) || config.disable.includes(id))
  const rules = PACKS.flatMap((pack) => pack.rules.filter((rule) => isOn(pack.id, rule)))
  const commandRules = new PatternIndex<Rule>()
  for (const rule of rules) for (const pattern of rule.commands ?? []) commandRules.add(pattern, rule)
  return {
    rules,
    commandRules,
    targetRules: rules.filter((rule) => rule.target),
    user: compileUserRules(config, 'config'),
    secrets: new Secrets(config.secrets),
    exemptions: new Exemptions(config.allow),
  }
}
