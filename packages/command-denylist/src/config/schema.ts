import { createRequire } from 'node:module'
import type Schemastery from '@deepseek-ai/schemastery'
import { DEFAULT_LIMITS, type UndoLimits } from '../undo/limits.ts'

export interface UserRule {
  readonly id: string
  readonly pattern: string
  /** `log` stops nothing, and records what it would have stopped. */
  readonly action?: 'ask' | 'deny' | 'log'
  readonly reason?: string
  /** Commands that the pattern must match. */
  readonly match?: readonly string[]
  readonly notMatch?: readonly string[]
}

export const RULE_FILES: readonly string[] = ['.dsh/gates.yml', '.dsh/gates.yaml']

/** What a project's `.dsh/gates.yml` may hold: only what tightens. */
export interface ProjectConfig {
  readonly deny: readonly string[]
  readonly ask: readonly string[]
  readonly rules: readonly UserRule[]
  readonly protect: readonly string[]
}

export interface DenylistConfig extends ProjectConfig {
  readonly allow: readonly string[]
  readonly disable: readonly string[]
  readonly secrets: readonly string[]
  readonly undo: UndoLimits | false
  readonly tools: Readonly<Record<string, { readonly argument: string; readonly shell: 'bash' | 'pwsh' }>>
}

type Fields<T> = { [Key in keyof T]: Schemastery<T[Key]> }

interface Schemas {
  readonly fields: Fields<DenylistConfig>
  readonly denylist: Schemastery<DenylistConfig>
  readonly project: Schemastery<ProjectConfig>
}

let built: Schemas | undefined

/** Built on first use, since loading schemastery takes longer than a first verdict. The plugin and the CLI pass their own. */
export function schemas(library?: typeof Schemastery): Schemas {
  return (built ??= build(library ?? createRequire(import.meta.url)('@deepseek-ai/schemastery')))
}

function build(Schema: typeof Schemastery): Schemas {
  const strings = (description: string) => Schema.array(Schema.string()).default([]).description(description)
  const rule = Schema.object({
    id: Schema.string().required().description('Names the rule in refusals and logs'),
    pattern: Schema.string().required().description('The commands that it stops'),
    action: Schema.union(['deny', 'ask', 'log']).default('deny'),
    reason: Schema.string().description('Why, and what to do instead'),
    match: strings('Commands that it must match; checked at load'),
    notMatch: strings('Commands that it must not match; checked at load'),
  })
  const tool = Schema.object({
    argument: Schema.string().default('command'),
    shell: Schema.union(['bash', 'pwsh']).default('bash'),
  })
  const limits = Schema.object({
    days: Schema.number().min(0.00001).max(3650).default(DEFAULT_LIMITS.days),
    maxMb: Schema.number().min(0).default(DEFAULT_LIMITS.maxMb),
  })
  const project = {
    deny: strings('Patterns of commands to refuse, such as "npm publish", or ids of built-in rules or packs'),
    ask: strings('Patterns of commands that need approval, or ids of built-in rules or packs'),
    rules: Schema.array(rule).default([]).description('Rules with their own id, reason and examples'),
    protect: strings('Path globs that must not be changed. One that starts with ! is an exception'),
  }
  const fields = {
    ...project,
    allow: strings('Patterns of commands to exempt'),
    disable: strings('Ids of built-in rules or packs to switch off'),
    secrets: strings('Path globs of more files that must not be printed, uploaded or committed unasked'),
    undo: Schema.union([limits, Schema.const(false)])
      .default(DEFAULT_LIMITS)
      .description('How long safety copies are kept and how much room they may take, or false for none'),
    tools: Schema.dict(tool).default({}).description('More tools that carry a command'),
  }
  // The keys that every gate has belong to the plugin, and pass through the library unread.
  const denylist = Schema.object({ ...fields, enforce: Schema.boolean(), auditFile: Schema.string() })
  return { fields, denylist, project: Schema.object(project) } as unknown as Schemas
}

export const NO_CONFIG: DenylistConfig = {
  deny: [],
  ask: [],
  rules: [],
  protect: [],
  allow: [],
  disable: [],
  secrets: [],
  undo: DEFAULT_LIMITS,
  tools: {},
}
