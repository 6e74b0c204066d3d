// The host as the bundle's banner and page see it.
import { configSource } from '../config/problems.ts'
import type { PatchLayer } from '../config/paths.ts'
import type { Control } from '../control/control.ts'
import type { DshContext } from '../dsh/types.ts'
import type { Hub } from '../hub.ts'
import { controlOf, hubOf } from '../shared-hub.ts'
import { editableRow, type EditableRow } from './editor.ts'
import { Changes, serve, type Handlers } from './route.ts'

export type { ShownDecision } from '../control/control.ts'
export type { Status } from '../control/status.ts'
export type { LoggedFinding } from '../decisions/log.ts'

export interface WebHost {
  control(): Control
  row(gate: string): EditableRow | undefined
  /** The row whose config wins for a gate. */
  configSource(gate: string): (PatchLayer & { line?: number | undefined }) | undefined
  /** The folders in DSH's sidebar. */
  workspaces(): string[]
  /** Has every open page fetch what it shows again. */
  changed(): void
  serve(handlers: Handlers): void
}

/** `context` must have the services `connection` and `configEditor`. */
export function webHostOf(context: object): WebHost {
  const ctx = context as DshContext
  const changes = new Changes()
  const changed = (): void => changes.announce()
  let followed: Hub | undefined

  function nextChange({ seen }: { seen?: string }, signal: AbortSignal): Promise<string> {
    // A gate from a later release may have replaced the hub since the last request.
    followed?.listeners.delete(changed)
    followed = hubOf(ctx)
    followed.listeners.add(changed)
    return changes.after(seen, signal)
  }
  ctx.effect(() => () => {
    followed?.listeners.delete(changed)
    changed()
  })

  return {
    control: () => controlOf(ctx),
    row: (gate) => editableRow(ctx, gate),
    configSource: (gate) => configSource(hubOf(ctx), gate),
    workspaces: () =>
      ctx
        .get('workspaceRegistry')
        ?.list()
        .map(({ path }) => path) ?? [],
    changed,
    serve: (handlers) => serve(ctx, { ...handlers, changes: nextChange }),
  }
}
