// Reading and saving a gate's settings.
import type { ConfigError } from '@dsh-gates/rules-core'
import type { WebHost } from '@dsh-gates/rules-core/host/web'
import type { Form, Mistake, Words } from './api.ts'
import { edited, FieldError, fieldsOf, keyAt, withoutComputed } from './fields.ts'
import { placeOf } from './views.ts'

const NOT_RUNNING: Words = {
  en: 'This gate is not running, so it has no settings to change. Its switch is under Components, below.',
  zh: '此关卡没有运行，因此无法修改设置。它的开关在下方的“包含的组件”中。',
}

export function formOf(host: WebHost, gate: string): Form {
  const schema = host.control().schemas()[gate]
  const row = host.row(gate)
  if (!schema || !row) return { fields: [], locked: NOT_RUNNING }
  const fields = fieldsOf(gate, schema, row.config)
  const source = host.configSource(gate)
  if (!source || source.layer === 'profile') return { fields }
  const place = placeOf(source)
  const locked = {
    en: `These settings come from ${place}, which overrides this page. Change them there, or remove that row to change them here.`,
    zh: `这些设置来自 ${place}，它的优先级高于此页面。请在该文件中修改；删除其中的这个配置项后，也可以在这里修改。`,
  }
  return { fields, locked }
}

/** Saves all the edits, or none of them. */
export async function save(host: WebHost, gate: string, edits: Record<string, string>): Promise<Mistake | undefined> {
  const { locked } = formOf(host, gate)
  if (locked) return { says: locked }
  const control = host.control()
  const schema = control.schemas()[gate]!

  function checked(current: Record<string, unknown>): Record<string, unknown> {
    const next = edited(schema, current, edits)
    try {
      control.validate(gate, withoutComputed(next))
    } catch (error) {
      // Not `instanceof`: a gate that is installed alone has its own copy of the class.
      const { path, display } = error as Partial<ConfigError>
      throw path && display ? new FieldError(keyAt(schema, path), display) : error
    }
    return next
  }

  try {
    await host.row(gate)!.edit(checked)
    return undefined
  } catch (error) {
    if (error instanceof FieldError) return error.mistake
    throw error
  }
}
