import Schema from '@deepseek-ai/schemastery'
import { defineGate, type GatePlugin } from '@dsh-gates/rules-core/host'
import { createGate, type EscalationConfig } from './gate.ts'

type Plugin = GatePlugin<EscalationConfig>

const plugin: Plugin = defineGate<EscalationConfig>({
  name: 'bash-escalation-gate',
  config: {
    tools: Schema.array(String).default(['bash', 'pwsh', 'write', 'edit', 'apply_patch', 'run_code']),
    evidence: Schema.union(['denial', 'failure']).default('denial'),
    ttlMs: Schema.natural().min(1).default(600_000),
    maxLeases: Schema.natural().min(1).default(8),
    speculative: Schema.union(['confine', 'refuse']).default('confine'),
    schema: Schema.union(['reveal', 'stable']).default('reveal'),
  },
  create: (config, host) =>
    createGate(
      config,
      host.keep(() => new WeakMap()),
    ),
})

export const name: string = plugin.name
export const inject: string[] = plugin.inject
export const Config: Plugin['Config'] = plugin.Config
export const apply: Plugin['apply'] = plugin.apply
export const validate: Plugin['validate'] = plugin.validate
