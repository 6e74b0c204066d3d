import { ConfigError, nearest, type ConfigPath } from '@dsh-gates/rules-core'
import { printable } from '../engine/text.ts'
import { PACKS, RULES } from '../packs/index.ts'
import { checkPattern, matchesExample } from './entry-checks.ts'
import { Exemptions } from './exemptions.ts'
import { PatternIndex, tidied } from './patterns.ts'
import { pathList, type PathList } from './path-lists.ts'
import { NO_CONFIG, type DenylistConfig, type ProjectConfig, type UserRule } from './schema.ts'

const IDS = [...PACKS, ...RULES].map(({ id }) => id)

/** Switching this off would let through whatever follows the point where reading stopped. */
export const ALWAYS_ON = 'shell/too-complex'

/** The rules of the gate's config or of a project file, ready to match. A project file can set only some of them. */
export interface UserRules {
  readonly written: DenylistConfig
  readonly patterns: PatternIndex<UserRule>
  readonly protect: PathList | undefined
  readonly secrets: PathList | undefined
  readonly exemptions: Exemptions
  /** What `deny`, `ask` and `disable` make of built-in rules, by the id of a rule or a pack. */
  readonly actions: ReadonlyMap<string, 'ask' | 'deny' | 'disable'>
}

/** Throws a ConfigError for a bad entry, a failing example or a repeated id. */
export function compileUserRules(config: ProjectConfig, source: 'config' | 'project'): UserRules {
  const written = { ...NO_CONFIG, ...config }
  const patterns = new PatternIndex<UserRule>()
  const ids = new Set<string>()
  for (const [at, rule] of written.rules.entries()) {
    const id = printable(rule.id)
    if (ids.has(rule.id))
      throw new ConfigError(['rules', at, 'id'], { en: `"${id}" is used twice`, zh: `“${id}”重复了` })
    ids.add(rule.id)
    patterns.add(checkPattern(rule.pattern, ['rules', at, 'pattern']), rule)
    checkExamples(rule, ['rules', at])
  }
  const actions = new Map<string, 'ask' | 'deny' | 'disable'>()
  for (const action of ['deny', 'ask', 'disable'] as const) {
    for (const [at, pattern] of written[action].entries()) {
      const id = tidied(pattern).replace(/^([a-z]+)\/\*$/, '$1')
      if (action === 'disable' && id === ALWAYS_ON)
        throw new ConfigError([action, at], { en: `${id} cannot be disabled`, zh: `${id} 不能被关闭` })
      if (action === 'disable' || isMeantAsId(id)) actions.set(checkId(id, [action, at]), actions.get(id) ?? action)
      else patterns.add(checkPattern(pattern, [action, at]), { id: `${source}/${action}`, pattern, action })
    }
  }
  return {
    written,
    patterns,
    protect: pathList('protect', written.protect, source),
    secrets: pathList('secrets', written.secrets, source),
    exemptions: new Exemptions(written.allow.map((pattern, at) => checkPattern(pattern, ['allow', at]))),
    actions,
  }
}

/** Whether an entry of `deny` or `ask` is meant as an id, rightly spelt or not, rather than as a pattern. */
function isMeantAsId(entry: string): boolean {
  const [, pack, name] = /^([a-z]+)(\/[a-z*-]+)?$/.exec(entry) ?? []
  return pack !== undefined && (IDS.includes(pack) || IDS.some((id) => name && id.endsWith(name) && name.includes('-')))
}

function checkId(id: string, path: ConfigPath): string {
  if (IDS.includes(id)) return id
  throw new ConfigError(path, {
    en: `no rule or pack is called "${printable(id)}"; did you mean "${nearest(id, IDS)}"?`,
    zh: `没有名为“${printable(id)}”的规则或规则包，是不是想写“${nearest(id, IDS)}”？`,
  })
}

function checkExamples(rule: UserRule, path: ConfigPath): void {
  for (const key of ['match', 'notMatch'] as const) {
    const mustMatch = key === 'match'
    for (const [at, example] of (rule[key] ?? []).entries()) {
      if (matchesExample(rule.pattern, example, mustMatch ? ['bash', 'pwsh'] : ['bash']) === mustMatch) continue
      const [shown, text] = [printable(rule.pattern), printable(example)]
      throw new ConfigError([...path, key, at], {
        en: `"${shown}" ${mustMatch ? 'does not match' : 'matches'} "${text}"`,
        zh: `“${shown}”${mustMatch ? '不' : '会'}匹配“${text}”`,
      })
    }
  }
}

/** One line for each entry, in full. */
export function linesOf({ written }: UserRules): string[] {
  const lists = (['deny', 'ask', 'protect', 'allow', 'disable'] as const).flatMap((key) =>
    written[key].map((entry) => `${key}: ${entry}`),
  )
  const rules = written.rules.map(
    ({ id, pattern, action = 'deny', reason }) => `${action}: ${pattern} (${id}${reason ? `: ${reason.trim()}` : ''})`,
  )
  return [...rules, ...lists]
}
