// What the arguments of DSH's tools mean. Each release has some of these tools.
import { shellQuoted } from '../../text.ts'
import type { Escalation, ShellInput } from '../gate.ts'
import { parameterOf, withoutEscalation } from './tools.ts'
import type { Definition, Json } from './types.ts'

export const NATIVE_SHELL: ShellInput['dialect'] = process.platform === 'win32' ? 'pwsh' : 'bash'
export const DSH_SHELLS: ReadonlySet<string> = new Set(['bash', 'pwsh'])

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
const field = (value: unknown): string => (text(value) ?? JSON.stringify(value ?? undefined) ?? '').trim()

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

export function shellInput(
  tool: string,
  args: Json,
  definitionOf: () => Definition | undefined,
): ShellInput | undefined {
  if (tool === 'terminal_send' && typeof args.text === 'string') {
    const command = args.submit === false ? args.text : `${args.text}\n`
    return { dialect: NATIVE_SHELL, command, terminal: field(args.sessionId), typed: true }
  }
  const command = Array.isArray(args.command) ? args.command.map(String).map(shellQuoted).join(' ') : text(args.command)
  if (command === undefined) return undefined
  const definition = definitionOf()
  // An editor's `command` is a verb from a list, and one that the tool does not declare goes unread.
  const { properties = {} } = definition?.parameters ?? {}
  if (properties.command ? properties.command.enum : Object.keys(properties).length > 0) return undefined
  const isBash = /bash/i.test(tool) || Array.isArray(args.command)
  const dialect = /pwsh|powershell/i.test(tool) ? 'pwsh' : isBash ? 'bash' : NATIVE_SHELL
  const isPersistent = DSH_SHELLS.has(tool) && definition && !parameterOf(definition, 'workdir')
  return isPersistent ? { dialect, command, terminal: tool } : { dialect, command }
}

export function folderNamed(tool: string, args: Json): string | undefined {
  return text(args.workdir) ?? (DSH_SHELLS.has(tool) ? undefined : text(args.cwd))
}

export function escalationWanted(tool: string, args: Json): Escalation | undefined {
  if (tool === 'plugin_manager') return { mode: 'danger-full-access', justification: tool, by: 'tool' }
  if (withoutEscalation(args) === args) return undefined
  return { mode: field(args.sandbox_permissions), justification: field(args.justification), by: 'model' }
}

export function changesPlugins(tool: string, args: Json): boolean {
  return tool === 'plugin_manager' && !field(args.action).startsWith('list_')
}
