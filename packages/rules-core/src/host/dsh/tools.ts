// What DSH's tools are: told by their shape where their names can be configured.
import { cached } from '../../cached.ts'
import {
  asRecord,
  type Agent,
  type Definition,
  type DshContext,
  type Execution,
  type Json,
  type Tools,
} from './types.ts'
import type { Tool } from '../gate.ts'

export function definitionsOf(tools: Tools, agent: Agent): readonly Definition[] {
  const registry = tools.registrations ?? tools
  return registry.getAll?.(agent) ?? tools.schemas!(agent).flatMap(({ name }) => tools.get(name, agent) ?? [])
}

export function parameterOf(definition: Definition | undefined, name: string): { enum?: unknown[] } | undefined {
  return definition?.parameters.properties?.[name]
}

/** What the output schema of a tool that starts subagents holds, in one release or another. */
const STARTS_CHILDREN = /"(?:subagentId|agentsStarted)":|"const":"activation"/
const roles = new WeakMap<Definition, Tool['role']>()

export function roleOf(name: string, definition: Definition | undefined): Tool['role'] {
  if (name === 'run_code') return 'transport'
  if (name === 'report' || name === 'structured_output') return 'report'
  // Newer releases have no `report`: a child messages its parent, and the parameter has another name.
  if (name === 'send_message') return definition && !parameterOf(definition, 'subagent_id') ? 'report' : 'delegate'
  if (!definition) return undefined
  return cached(roles, definition, () =>
    STARTS_CHILDREN.test(JSON.stringify(definition.output?.schema ?? {})) ? 'delegate' : undefined,
  )
}

export function withoutEscalation<T>(fields: T): T | Json {
  const record = asRecord(fields)
  if (!('sandbox_permissions' in record || 'justification' in record)) return fields
  const { sandbox_permissions: _mode, justification: _justification, ...rest } = record
  return rest
}

export function withoutEscalationProse(description: string): string {
  return description
    .replace(/ Attempting a command the sandbox may deny.*/s, '')
    .replace('escalate the exact command once or ', '')
}

/** The key of a variant's original definition. */
export const INHERITED: unique symbol = Symbol.for('dsh-gates.inherited')

export function stockDefinition(service: DshContext['get'], exec: Partial<Execution>): Definition | undefined {
  const definition = exec.definition ?? service('tools')?.get(exec.name!, exec.agent)
  return definition && ((Reflect.get(definition, INHERITED) as Definition | undefined) ?? definition)
}
