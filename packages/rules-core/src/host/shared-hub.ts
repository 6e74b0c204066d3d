// Each tarball holds its own copy of this package, and all the copies in a process share one hub.
import { join } from 'node:path'
import { pipeline } from './calls/pipeline.ts'
import { variants } from './calls/variants.ts'
import { dshHome } from './config/paths.ts'
import { command } from './control/command.ts'
import { notices } from './control/notices.ts'
import { DecisionLog } from './decisions/log.ts'
import { rootOf, type DshContext } from './dsh/types.ts'
import { Hub } from './hub.ts'
import { caps } from './sandbox/caps.ts'
import { sessionEvents } from './sessions.ts'
import { delegation } from './subagents/delegation.ts'

/** Every release looks here, so it never changes. */
const HUB = Symbol.for('dsh-gates.hub.v1')

const FEATURES = [pipeline, sessionEvents, variants, caps, delegation, command, notices]

export function hubOf(ctx: DshContext): Hub {
  const root = rootOf(ctx)
  const found = Reflect.get(root, HUB) as Hub | undefined
  if (found && found.version >= Hub.version) return found
  const hub = new Hub(root, FEATURES, new DecisionLog(join(dshHome(), 'gates', 'decisions')))
  Object.defineProperty(root, HUB, { value: hub, configurable: true })
  if (found) takeOver(found, hub)
  return hub
}

/** Moves an older hub's gates to this one. They still hold the older hub, which from now on only forwards. */
function takeOver(older: Hub, hub: Hub): void {
  const { gates } = older
  // Its listeners have to be gone before ours take their names.
  const stopped = Promise.all(gates.map((mounted) => older.unmount(mounted)))
  hub.gates = gates
  hub.clearToStart = stopped
  older.mount = (mounted) => hub.mount(mounted)
  older.unmount = (mounted) => hub.unmount(mounted)
  Object.defineProperty(older, 'gates', { get: () => hub.gates })
}
