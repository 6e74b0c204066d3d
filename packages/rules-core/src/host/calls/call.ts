import { hash } from 'node:crypto'
import { resolve } from 'node:path'
import type { Terminal } from '../../internal/index.ts'
import { fileEffect, type Effect, type Reading } from '../../shell/index.ts'
import {
  changesPlugins,
  DSH_SHELLS,
  escalationWanted,
  fileAccesses,
  folderNamed,
  shellInput,
} from '../dsh/arguments.ts'
import { programLanguage, runsCodeUnconfined } from '../dsh/programs.ts'
import { parameterOf, roleOf, stockDefinition, withoutEscalation } from '../dsh/tools.ts'
import { asRecord, type Definition, type Execution, type Json } from '../dsh/types.ts'
import type { Call, Escalation, ShellInput, Tool } from '../gate.ts'
import type { Hub } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { readCall } from './reading.ts'

type Request = Omit<Execution, 'token' | 'callId' | 'signal'>

/** A tool call in the gates' terms, as things stand now. What it has found out is kept, so a later look needs a new one. */
export class ToolCall implements Call {
  readonly tool: string
  readonly args: Json
  readonly session: LiveSession
  readonly nested: boolean
  readonly background: boolean
  /** As it was asked for. `escalation` differs if a gate confines the call, or a pass widens it. */
  readonly requested: Escalation | undefined
  escalation: Escalation | undefined
  readonly shell: ShellInput | undefined
  readonly program: Call['program']
  readonly writes: string[]
  readonly #hub: Hub
  readonly #exec: Request
  readonly #files: ReturnType<typeof fileAccesses>
  #effects: readonly Effect[] | undefined
  #definition: Definition | undefined
  #fingerprint: string | undefined
  #identity: string | undefined
  #cwd: string | undefined
  #read: ReturnType<typeof readCall> | undefined

  constructor(hub: Hub, exec: Request, session: LiveSession = sessionOf(hub, exec.agent?.session)) {
    this.#hub = hub
    this.#exec = exec
    this.tool = exec.name
    this.args = asRecord(exec.arguments)
    this.session = session
    this.nested = exec.parent !== undefined
    this.background = this.args.run_in_background === true
    this.requested = this.escalation = escalationWanted(this.tool, this.args)
    this.program = this.#readProgram()
    this.#files = fileAccesses(this.tool, this.args)
    this.writes = this.#files.flatMap(({ op, path }) => (op === 'read' ? [] : resolve(this.cwd, path)))
    this.shell =
      this.program || this.#files.length > 0 ? undefined : shellInput(this.tool, this.args, () => this.definition)
  }

  get definition(): Definition | undefined {
    return (this.#definition ??= stockDefinition(this.#hub.service, this.#exec))
  }

  get cwd(): string {
    return (this.#cwd ??= this.#findCwd())
  }

  get reading(): Reading | undefined {
    return (this.#read ??= readCall(this)).reading
  }

  get effects(): readonly Effect[] {
    return (this.#effects ??=
      this.reading?.effects ?? this.#files.map(({ op, path }) => fileEffect(op, path, this.cwd, this.tool === 'grep')))
  }

  /** What its persistent shell will hold once this has run. */
  get terminalAfter(): Terminal | undefined {
    return (this.#read ??= readCall(this)).terminal
  }

  get reconfigures(): boolean {
    return changesPlugins(this.tool, this.args)
  }

  get role(): Tool['role'] {
    return this.session.hidden.get(this.tool)?.role ?? roleOf(this.tool, this.definition)
  }

  get fingerprint(): string {
    const { description: _description, ...effective } = withoutEscalation(this.args)
    return (this.#fingerprint ??= digest([this.tool, effective]))
  }

  /** Equal for calls that a person would take for the same: a timeout may differ, and so may the way to name the folder. */
  get identity(): string {
    const { description: _description, timeoutMs: _timeout, workdir: _folder, ...rest } = withoutEscalation(this.args)
    return (this.#identity ??= digest([this.tool, this.cwd, { ...rest, run_in_background: this.background }]))
  }

  /** The arguments that carry `escalation` to the tool. The same object if nothing has to change. */
  get finalArguments(): unknown {
    const { escalation, requested } = this
    if (escalation === requested || escalation?.by === 'tool') return this.#exec.arguments
    const fields = escalation && { sandbox_permissions: escalation.mode, justification: escalation.justification }
    return { ...withoutEscalation(this.args), ...fields }
  }

  /** DSH will ask the person about `escalation` before the tool does anything. */
  get dshWillAsk(): boolean {
    const { escalation, session } = this
    if (!escalation?.justification || !(this.escalatable || escalation.by === 'tool')) return false
    const mode = escalation.by === 'model' ? this.args.sandbox_permissions : escalation.mode
    return session.escalations.some((grantable) => grantable === mode)
  }

  /** DSH gives a tool the escalation fields exactly when a sandbox confines it. */
  get escalatable(): boolean {
    return parameterOf(this.definition, 'sandbox_permissions') !== undefined
  }

  get unconfined(): boolean {
    if (runsCodeUnconfined(this.#hub.service, this)) return true
    const isOneShotShell = this.shell && this.shell.terminal === undefined && DSH_SHELLS.has(this.tool)
    return (isOneShotShell || this.writes.length > 0) && this.definition !== undefined && !this.escalatable
  }

  /** What a person would recognise the call by. */
  get subject(): string {
    const paths = this.#files.map(({ path }) => resolve(this.cwd, path))
    return this.shell?.command ?? this.program?.source ?? (paths.join(' ') || JSON.stringify(this.args))
  }

  #findCwd(): string {
    const { args, session, shell } = this
    if (shell?.terminal !== undefined) return session.terminals.get(shell.terminal)?.cwd ?? session.cwd
    // DSH's own tools ignore an argument that they do not declare, so a stray one must not move the judgement.
    if (this.program || this.#files.length > 0) return session.cwd
    const folder = folderNamed(this.tool, args)
    return folder === undefined ? session.cwd : resolve(session.cwd, folder)
  }

  #readProgram(): Call['program'] {
    const { code, script } = this.args
    if (this.tool === 'run_code' && typeof code === 'string') {
      return { source: code, language: programLanguage(this.#hub.service) }
    }
    const isWorkflow = typeof script === 'string' && (this.tool === 'workflow' || this.role === 'delegate')
    return isWorkflow ? { source: script, language: 'javascript' } : undefined
  }
}

export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value, sortKeys))
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}
