// The gates' titles, from the locale files that DSH's own Plugins page reads.
import escalationEn from '../../../../bash-escalation-gate/locale/en.json' with { type: 'json' }
import escalationZh from '../../../../bash-escalation-gate/locale/zh.json' with { type: 'json' }
import denylistEn from '../../../../command-denylist/locale/en.json' with { type: 'json' }
import denylistZh from '../../../../command-denylist/locale/zh.json' with { type: 'json' }
import delegationEn from '../../../../delegate-policy/locale/en.json' with { type: 'json' }
import delegationZh from '../../../../delegate-policy/locale/zh.json' with { type: 'json' }
import ceilingEn from '../../../../sandbox-ceiling/locale/en.json' with { type: 'json' }
import ceilingZh from '../../../../sandbox-ceiling/locale/zh.json' with { type: 'json' }
import type { Words } from '../../screen/api.ts'

/** In the order of the bundle's rows. */
const TITLES = new Map([
  ['bash-escalation-gate', { en: escalationEn.meta.title, zh: escalationZh.meta.title }],
  ['sandbox-ceiling', { en: ceilingEn.meta.title, zh: ceilingZh.meta.title }],
  ['command-denylist', { en: denylistEn.meta.title, zh: denylistZh.meta.title }],
  ['delegate-policy', { en: delegationEn.meta.title, zh: delegationZh.meta.title }],
])

export const titleOf = (gate: string): Words => TITLES.get(gate) ?? { en: gate, zh: gate }

/** Where a gate goes in a list: ours first, then those of other packages. */
export const rankOf = (gate: string): number => (TITLES.has(gate) ? [...TITLES.keys()].indexOf(gate) : TITLES.size)
