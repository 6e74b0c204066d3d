// What DSH's file tools do to the paths that they are given.
import type { Json } from './types.ts'

export interface FileAccess {
  readonly op: 'read' | 'edit' | 'overwrite' | 'delete'
  readonly path: string
}

const BY_TOOL = new Map<string, [op: FileAccess['op'], argument: string]>([
  ['read', ['read', 'file_path']],
  ['read_image', ['read', 'file_path']],
  ['grep', ['read', 'path']],
  ['write', ['overwrite', 'file_path']],
  ['edit', ['edit', 'file_path']],
])

const PATCHED_FILE = /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/gm

export function fileAccesses(tool: string, args: Json): FileAccess[] {
  const { command, input } = args
  if (tool === 'apply_patch' && typeof input === 'string') {
    return Array.from(input.matchAll(PATCHED_FILE), ([, verb, path]) => ({
      op: verb === 'Update File' ? 'edit' : verb === 'Delete File' ? 'delete' : 'overwrite',
      path: path!.trim(),
    }))
  }
  // The editor's `create` refuses a file that exists, so at most it edits.
  const [op, argument] =
    tool === 'str_replace_editor'
      ? ([command === 'view' ? 'read' : 'edit', 'path'] as const)
      : (BY_TOOL.get(tool) ?? [])
  const path = argument && args[argument]
  return op && typeof path === 'string' ? [{ op, path }] : []
}
