// Current DSH's web presets give each agent a `subagent` tool of its own, which `tools.restrict` does not reach.
import { wrap, type Agent, type DshContext } from './types.ts'

type View = { visible?: Map<string, unknown> }

/** Returns a function that hides one such tool from its agent until undone, as far as this release allows. */
export function ownToolHider(ctx: DshContext): (agent: Agent, name: string) => () => void {
  const hidden = new WeakMap<object, Set<string>>()
  let isWrapped = false

  function filter(view: (scope?: object) => View, scope?: object): View {
    const seen = view(scope)
    const names = scope && hidden.get(scope)
    if (!names?.size || !(seen.visible instanceof Map)) return seen
    return { ...seen, visible: new Map(seen.visible.entries().filter(([name]) => !names.has(name))) }
  }

  return (agent, name) => {
    // DSH cannot describe its other tools without this one.
    if (name === 'run_code') return () => {}
    isWrapped ||= wrap(ctx, ctx.get('tools')!, 'view', filter) !== undefined
    const names = hidden.get(agent) ?? new Set()
    hidden.set(agent, names.add(name))
    return () => void names.delete(name)
  }
}
