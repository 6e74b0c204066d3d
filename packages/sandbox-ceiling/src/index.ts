import Schema from '@deepseek-ai/schemastery'
import { ConfigError, MODES } from '@dsh-gates/rules-core'
import { defineGate, type GatePlugin } from '@dsh-gates/rules-core/host'
import { createGate, type CeilingConfig } from './gate.ts'

type Plugin = GatePlugin<CeilingConfig>

const mode = Schema.union(MODES)

const plugin: Plugin = defineGate<CeilingConfig>({
  name: 'sandbox-ceiling',
  config: {
    session: mode.default('workspace-write'),
    subagent: mode.default('workspace-write'),
    escalation: mode,
    workspaces: Schema.array(
      Schema.object({ path: Schema.string().required(), session: mode, subagent: mode, escalation: mode }),
    ),
    unconfined: Schema.union(['inspect', 'ask', 'deny', 'allow']).default('inspect'),
  },
  create(config, host) {
    // A relative glob would match no workspace, and its caps would be lost in silence.
    const index = config.workspaces.findIndex(({ path }) => !/^(?:[/\\]|~(?:[/\\]|$)|\*\*|[a-z]:[/\\])/i.test(path))
    if (index >= 0)
      throw new ConfigError(['workspaces', index, 'path'], {
        en: 'expected a glob that starts with /, ~/, **/ or a drive',
        zh: '应为以 /、~/、**/ 或盘符开头的路径通配模式',
      })
    return createGate(config, host)
  },
})

export const name: string = plugin.name
export const inject: string[] = plugin.inject
export const Config: Plugin['Config'] = plugin.Config
export const apply: Plugin['apply'] = plugin.apply
export const validate: Plugin['validate'] = plugin.validate
