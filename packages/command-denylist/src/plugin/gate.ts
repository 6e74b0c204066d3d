import type { Stop } from '@dsh-gates/rules-core'
import type { Call, Gate, Host } from '@dsh-gates/rules-core/host'
import type { DenylistConfig } from '../config/schema.ts'
import { createDenylist } from '../denylist.ts'
import type { Context } from '../engine/context.ts'

export function createGate(config: DenylistConfig, host: Host): Gate<readonly Stop[]> {
  const denylist = createDenylist(config)

  function contextOf({ cwd, session, shell }: Call): Context {
    const { home, dshHome } = host
    return { cwd, workspace: session.workspace, home, dshHome, hostPid: process.pid, shell: shell?.dialect }
  }

  return {
    gather(call) {
      const named = Object.hasOwn(config.tools, call.tool) ? config.tools[call.tool] : undefined
      const command = named && call.args[named.argument]
      if (typeof command === 'string')
        return denylist.check(command, { ...contextOf(call), shell: named!.shell }).findings
      return call.shell || call.effects.length > 0 ? denylist.checkEffects(call.effects, contextOf(call)).findings : []
    },

    decide: (_call, findings) => findings,

    describe: ({ workspace }) => denylist.describe({ workspace, home: host.home, dshHome: host.dshHome }),

    explain: (call) => (call.shell ? denylist.explain(call.shell.command, contextOf(call)).lines : []),
  }
}
