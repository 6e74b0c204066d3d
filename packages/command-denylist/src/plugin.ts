import Schema from '@deepseek-ai/schemastery'
import { defineGate, type GatePlugin } from '@dsh-gates/rules-core/host'
import { schemas, type DenylistConfig } from './config/schema.ts'
import { createGate } from './plugin/gate.ts'

type Plugin = GatePlugin<DenylistConfig>

const plugin: Plugin = defineGate<DenylistConfig>({
  name: 'command-denylist',
  config: schemas(Schema).fields,
  create: createGate,
})

export const name: string = plugin.name
export const inject: string[] = plugin.inject
export const Config: Plugin['Config'] = plugin.Config
export const apply: Plugin['apply'] = plugin.apply
export const validate: Plugin['validate'] = plugin.validate
