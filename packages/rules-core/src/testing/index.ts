// Judging calls with a gate, and no DSH.
import { ToolCall } from '../host/calls/call.ts'
import { Examination } from '../host/calls/judge.ts'
import { DecisionLog } from '../host/decisions/log.ts'
import type { DshContext } from '../host/dsh/types.ts'
import { Hub } from '../host/hub.ts'
import { BUILD, type Build, type GatePlugin } from '../host/mount.ts'
import type { Mode } from '../modes.ts'
import type { Stop } from '../verdict.ts'

export interface TestOptions {
  /** The gate's config, as its row would have it. */
  readonly config?: object
  /** Default: this process's folder. */
  readonly workspace?: string
  /** Default: `workspace-write`. */
  readonly mode?: Mode
}

/** The findings for a tool call, worst first. A string is short for `{ command }`. Nothing is run. */
export type CallTester = (tool: string, args: string | object) => Promise<Stop[]>

/** Builds the gate as DSH would, and reads calls as the host does. Throws a ConfigError for bad config. */
export function testGate(plugin: Pick<GatePlugin, 'apply'>, options: TestOptions = {}): CallTester {
  const { config = {}, workspace: workspaceRoot = process.cwd(), mode = 'workspace-write' } = options
  const sandboxPolicy = { defaultMode: mode, resolve: () => ({ mode, workspaceRoot }) }
  const root = { get: (service: string) => (service === 'sandboxPolicy' ? sandboxPolicy : undefined) }
  // The log is never written to, since no call is let through or refused.
  const hub = new Hub(root as DshContext, [], new DecisionLog(''))
  hub.seams.add('guard').add('sandbox')
  hub.gates = [(Reflect.get(plugin.apply, BUILD) as Build)(config, hub)]

  return async (name, args) => {
    const call = new ToolCall(hub, { name, arguments: typeof args === 'string' ? { command: args } : args })
    const examination = new Examination(hub, call)
    await examination.gather()
    return examination.judge().stops.map(({ mounted: _mounted, ...stop }) => stop)
  }
}
