// DSH's config editor, which saves a row in the profile's patch file and applies it.
import { messageOf, WordedError } from '../../text.ts'
import type { DshContext } from '../dsh/types.ts'

type Config = Record<string, unknown>

interface Entry {
  readonly options: { readonly id: string; readonly config?: Config | null }
}

interface ConfigEditor {
  entries(): Entry[]
  edit(entry: Entry, change: (current: Config) => Config): Promise<void>
}

export interface EditableRow {
  /** As the row has it: with no defaults, and with each `!!js` expression as `{ __jsExpr }`. */
  readonly config: Config
  /** `change` gets the config as it is once the file is locked. If it throws, nothing is saved. */
  edit(change: (current: Config) => Config): Promise<void>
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
  const editor = ctx.get('configEditor' as never) as unknown as ConfigEditor
  const entry = editor.entries().find(({ options }) => options.id === id)
  return entry && { config: entry.options.config ?? {}, edit: (change) => editor.edit(entry, change).catch(explain) }
}
