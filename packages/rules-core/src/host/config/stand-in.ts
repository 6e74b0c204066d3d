// What runs in place of a gate whose config is bad.
import { mistakeIn } from '../../config.ts'
import { messageOf } from '../../text.ts'
import { deny } from '../../verdict.ts'
import type { DshContext } from '../dsh/types.ts'
import type { Hub, Mounted } from '../hub.ts'

const FIBER_ACTIVE = 2

/** The gate with its last good config, or else one that refuses every call. */
export function standIn(hub: Hub, base: Pick<Mounted, 'name' | 'lasting' | 'warnings'>, error: unknown): Mounted {
  const cause = messageOf(error)
  const rejected = mistakeIn(error)
  // `/gates` shows it with its file and line, so this is only for standard error.
  hub.warn({ name: base.name, warnings: new Set() }, `bad config: ${cause}`)
  const lastGood = hub.gates.find(({ name, settings }) => name === base.name && settings)
  if (lastGood) return { ...lastGood, rejected }
  const refusal = deny('bad-config', `Its row has bad config: ${cause}. Ask the user to fix it in DSH's patch file.`, {
    en: `Every call is refused until the config of ${base.name} is fixed: ${rejected.display.en}`,
    zh: `改正 ${base.name} 的配置之前，所有调用都会被拒绝：${rejected.display.zh}`,
  })
  const gate = { firm: true, decide: () => refusal }
  return { ...base, gate, settings: undefined, enforce: true, auditFile: undefined, rejected }
}

/**
 * Whether a throw would reach whoever is starting DSH. Anywhere else it is swallowed and leaves the plugin dead: DSH
 * then skips a save that undoes the mistake, and does not tell the plugin that it was removed.
 */
export function throwStopsTheStart(ctx: DshContext): boolean {
  const { entry } = ctx.fiber
  return !entry || (entry.parent.tree.ctx.fiber.state !== FIBER_ACTIVE && !ctx.get('profileContext'))
}
