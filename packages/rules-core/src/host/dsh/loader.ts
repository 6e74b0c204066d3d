// DSH's plugin loader, which starts one plugin for each row of the patch files.
import type { DshContext, LoaderEntry } from './types.ts'

const FIBER_ACTIVE = 2
const FIBER_FAILED = 3

export function loaderEntries(root: DshContext): LoaderEntry[] {
  return [...(root.get('loader')?.entries() ?? [])]
}

export function failedToStart(entry: LoaderEntry): boolean {
  try {
    return !entry.disabled && (entry.fiber ? entry.fiber.state === FIBER_FAILED : !entry._initTask)
  } catch {
    return true
  }
}

/**
 * Whether a throw would reach whoever is starting DSH. Anywhere else it is swallowed and leaves the plugin dead: DSH
 * then skips a save that undoes the mistake, and does not tell the plugin that it was removed.
 */
export function throwStopsTheStart(ctx: DshContext): boolean {
  const { entry } = ctx.fiber
  return !entry || (entry.parent.tree.ctx.fiber.state !== FIBER_ACTIVE && !ctx.get('profileContext'))
}
