// What runs in place of a gate whose config is bad.
import { mistakeIn } from '../../config.ts'
import { messageOf } from '../../text.ts'
import { deny } from '../../verdict.ts'
import type { Hub, Mounted } from '../hub.ts'

/** The gate with its last good config, or else one that refuses every call. */
export function standIn(hub: Hub, base: Pick<Mounted, 'name' | 'lasting' | 'warnings'>, error: unknown): Mounted {
  const cause = messageOf(error)
  const rejected = mistakeIn(error)
  // `/gates` shows it with its file and line, so this is only for standard error.
  hub.warn({ name: base.name, warnings: new Set() }, `bad config: ${cause}`)
  const lastGood = hub.named(base.name)
  if (lastGood?.settings) return { ...lastGood, rejected }
  const refusal = deny('bad-config', `Its row has bad config: ${cause}. Ask the user to fix it in DSH's patch file.`, {
    en: `Every call is refused until the config of ${base.name} is fixed: ${rejected.display.en}`,
    zh: `改正 ${base.name} 的配置之前，所有调用都会被拒绝：${rejected.display.zh}`,
  })
  const gate = { firm: true, decide: () => refusal }
  return { ...base, gate, settings: undefined, enforce: true, auditFile: undefined, rejected }
}
