// Reading and saving a gate's settings.
import type Schema from '@deepseek-ai/schemastery'
import type { ConfigError } from '@dsh-gates/rules-core'
import { withoutComputed } from '@dsh-gates/rules-core/host/config'
import { configSource, editableRow, editRow, hubOf, patchFiles, type DshContext } from '@dsh-gates/rules-core/host/web'
import type { Form, Mistake, Words } from './api.ts'
import { edited, fieldsOf, keyAt } from './fields.ts'
import { placeOf } from './views.ts'

const NOT_RUNNING: Words = {
  en: 'This gate is not running, so it has no settings to change. Its switch is under Components, below.',
  zh: '此关卡没有运行，因此无法修改设置。它的开关在下方的“包含的组件”中。',
}

export function formOf(ctx: DshContext, gate: string): Form {
  const hub = hubOf(ctx)
  const [plugin, row] = [hub.named(gate)?.plugin, editableRow(ctx, gate)]
  if (!plugin || !row) return { fields: [], locked: NOT_RUNNING }
  const fields = fieldsOf(gate, plugin.Config as Schema, { ...(row.options.config as object) })
  const source = configSource(hub, gate)
  if (!source || source.file === patchFiles(hub.root)[0]) return { fields }
  const place = placeOf(source)
  const locked = {
    en: `These settings come from ${place}, which overrides this page. Change them there, or remove that row to change them here.`,
    zh: `这些设置来自 ${place}，它的优先级高于此页面。请在该文件中修改；删除其中的这个配置项后，也可以在这里修改。`,
  }
  return { fields, locked }
}

/** Saves all the edits, or none of them. */
export async function save(ctx: DshContext, gate: string, edits: Record<string, string>): Promise<Mistake | undefined> {
  const { locked } = formOf(ctx, gate)
  if (locked) return { says: locked }
  const { Config, validate } = hubOf(ctx).named(gate)!.plugin!
  try {
    await editRow(ctx, gate, (current) => {
      const next = edited(Config as Schema, current, edits)
      validate(withoutComputed(next))
      return next
    })
    return undefined
  } catch (error) {
    // Not `instanceof`: a gate that is installed alone has its own copy of the class.
    const { path, display } = error as Partial<ConfigError>
    if (!path || !display) throw error
    return { key: keyAt(Config as Schema, path), says: display }
  }
}
