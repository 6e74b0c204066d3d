import { hash } from 'node:crypto'
import { resolve } from 'node:path'
import { asRecord, type Definition, type Execution, type Json } from '../dsh/types.ts'
import type { Call, ShellInput, Tool } from '../gate.ts'
import type { Hub } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { parameterOf, roleOf, stockDefinition, withoutEscalation } from '../dsh/tools.ts'

type Request = Pick<Execution, 'name' | 'arguments' | 'agent' | 'parent' | 'definition'>

export const NATIVE_SHELL: ShellInput['dialect'] = process.platform === 'win32' ? 'pwsh' : 'bash'
const DSH_SHELLS = new Set(['bash', 'pwsh'])
const PATCHED_FILE = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
const field = (value: unknown): string => (text(value) ?? JSON.stringify(value ?? undefined) ?? '').trim()

/** A tool call in the gates' terms. */
export class ToolCall implements Call {
  readonly tool: string
  readonly args: Json
  readonly session: LiveSession
  readonly nested: boolean
  readonly background: boolean
  /** The fields as the model wrote them. `escalation` loses them if a gate confines the call. */
  readonly requested: Call['escalation']
  escalation: Call['escalation']
  readonly shell: ShellInput | undefined
  readonly program: Call['program']
  readonly writes: string[]
  readonly #hub: Hub
  readonly #exec: Request
  #definition: Definition | undefined
  #fingerprint: string | undefined

  constructor(hub: Hub, exec: Request) {
    this.#hub = hub
    this.#exec = exec
    this.tool = exec.name
    this.args = asRecord(exec.arguments)
    this.session = sessionOf(hub, exec.agent?.session)
    this.nested = exec.parent !== undefined
    this.background = this.args.run_in_background === true
    this.requested = this.escalation =
      withoutEscalation(this.args) === this.args
        ? undefined
        : { mode: field(this.args.sandbox_permissions), justification: field(this.args.justification) }
    this.program = this.#readProgram()
    this.writes = this.#readWrites().map((path) => resolve(this.session.cwd, path))
    this.shell = this.program || this.writes.length > 0 ? undefined : this.#readShell()
  }

  get definition(): Definition | undefined {
    const { definition, name, agent } = this.#exec
    return (this.#definition ??= stockDefinition(definition ?? this.#hub.root.get('tools')?.get(name, agent)))
  }

  get cwd(): string {
    const { args, session, shell } = this
    if (shell?.terminal !== undefined) return session.terminals.get(shell.terminal) ?? session.workspace
    // DSH's own tools ignore an argument that they do not declare, so a stray one must not move the judgement.
    if (this.program || this.writes.length > 0) return session.cwd
    const folder = text(args.workdir) ?? (DSH_SHELLS.has(this.tool) ? undefined : text(args.cwd))
    return folder === undefined ? session.cwd : resolve(session.cwd, folder)
  }

  get role(): Tool['role'] {
    return this.session.hidden.get(this.tool)?.role ?? roleOf(this.tool, this.definition)
  }

  get fingerprint(): string {
    return (this.#fingerprint ??= fingerprintOf(this.tool, this.args))
  }

  /** DSH gives a tool the escalation fields exactly when a sandbox confines it. */
  get escalatable(): boolean {
    return parameterOf(this.definition, 'sandbox_permissions') !== undefined
  }

  get unconfined(): boolean {
    if (this.program) return this.#hub.root.get('ptcRuntime')?.sandboxMode === undefined
    if (this.tool === 'cordis_run') return true
    const isOneShotShell = this.shell && this.shell.terminal === undefined && DSH_SHELLS.has(this.tool)
    return (isOneShotShell || this.writes.length > 0) && this.definition !== undefined && !this.escalatable
  }

  /** What a person would recognise the call by. */
  get subject(): string {
    return this.shell?.command ?? this.program?.source ?? (this.writes.join(' ') || JSON.stringify(this.args))
  }

  #readShell(): ShellInput | undefined {
    const { tool, args } = this
    if (tool === 'terminal_send' && typeof args.text === 'string') {
      const command = args.submit === false ? args.text : `${args.text}\n`
      return { dialect: NATIVE_SHELL, command, terminal: field(args.sessionId), typed: true }
    }
    const command = Array.isArray(args.command) ? args.command.map(quote).join(' ') : text(args.command)
    if (command === undefined) return undefined
    // An editor's `command` is a verb from a list, and one that the tool does not declare goes unread.
    const { properties = {} } = this.definition?.parameters ?? {}
    if (properties.command ? properties.command.enum : Object.keys(properties).length > 0) return undefined
    const dialect = /pwsh|powershell/i.test(tool)
      ? 'pwsh'
      : /bash/i.test(tool) || Array.isArray(args.command)
        ? 'bash'
        : NATIVE_SHELL
    const isPersistent = DSH_SHELLS.has(tool) && this.definition && !parameterOf(this.definition, 'workdir')
    return isPersistent ? { dialect, command, terminal: tool } : { dialect, command }
  }

  #readProgram(): Call['program'] {
    const { code, script } = this.args
    if (this.tool === 'run_code' && typeof code === 'string') {
      const runtime = this.#hub.root.get('ptcRuntime') ?? this.#hub.root.get('codeRuntime')
      return { source: code, language: runtime?.language ?? 'typescript' }
    }
    const isWorkflow = typeof script === 'string' && (this.tool === 'workflow' || this.role === 'delegate')
    return isWorkflow ? { source: script, language: 'javascript' } : undefined
  }

  #readWrites(): string[] {
    const { file_path, path, command, input } = this.args
    if ((this.tool === 'write' || this.tool === 'edit') && typeof file_path === 'string') return [file_path]
    if (this.tool === 'str_replace_editor' && command !== 'view' && typeof path === 'string') return [path]
    if (this.tool !== 'apply_patch' || typeof input !== 'string') return []
    return Array.from(input.matchAll(PATCHED_FILE), (match) => match[1]!.trim())
  }
}

function quote(word: unknown): string {
  return `'${String(word).replaceAll("'", `'\\''`)}'`
}

function fingerprintOf(tool: string, args: Json): string {
  const { description: _description, ...effective } = withoutEscalation(args)
  return hash('sha256', JSON.stringify([tool, effective], sortKeys))
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}
