import { ConfigError, nearest, type ConfigPath } from '@dsh-gates/rules-core'
import { printable } from '../engine/text.ts'
import { PACKS } from '../packs/index.ts'

const IDS = PACKS.flatMap((pack) => [pack.id, ...pack.rules.map((rule) => rule.id)])

/** Throws unless it is the id of a built-in rule or pack. */
export function checkId(id: string, path: ConfigPath): void {
  if (IDS.includes(id)) return
  throw new ConfigError(path, {
    en: `no rule or pack is called "${printable(id)}"; did you mean "${nearest(id, IDS)}"?`,
    zh: `没有名为“${printable(id)}”的规则或规则包，是不是想写“${nearest(id, IDS)}”？`,
  })
}

/** Whether an entry of `deny` or `ask` is meant as an id, rightly spelt or not, rather than as a pattern. */
export function isMeantAsId(entry: string): boolean {
  const [, pack, name] = /^([a-z]+)(\/[a-z*-]+)?$/.exec(entry) ?? []
  return pack !== undefined && (IDS.includes(pack) || IDS.some((id) => name && id.endsWith(name) && name.includes('-')))
}
