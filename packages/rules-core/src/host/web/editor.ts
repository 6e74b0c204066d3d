// DSH's config editor, which saves a row in the profile's patch file and applies it.
import { messageOf, WordedError } from '../../text.ts'
import { asRecord, type DshContext, type Json } from '../dsh/types.ts'

export interface EditableRow {
  /** As the row has it: with no defaults, and with each `!!js` expression as `{ __jsExpr }`. */
  readonly config: Json
  /** `change` gets the config as it is once the file is locked. If it throws, nothing is saved. */
  edit(change: (current: Json) => Json): Promise<void>
}

/** DSH gives up on its lock while a plugin is being installed or switched, in words that name only the lock file. */
function explain(error: unknown): never {
  if (!messageOf(error).includes('writer lock')) throw error
  throw new WordedError({
    en: 'Nothing was saved, because DSH is busy changing its plugins. Save again when it has finished.',
    zh: '未保存任何内容，因为 DSH 正在更改插件。请等它完成后再保存。',
  })
}

export function editableRow(ctx: DshContext, id: string): EditableRow | undefined {
  const editor = ctx.get('configEditor')!
  const entry = editor.entries().find(({ options }) => options.id === id)
  return (
    entry && { config: asRecord(entry.options.config), edit: (change) => editor.edit(entry, change).catch(explain) }
  )
}
