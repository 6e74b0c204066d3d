// DSH's plugin loader, which starts one plugin for each row of the patch files.
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { asRecord, type DshContext, type LoaderEntry } from './types.ts'

const FIBER_ACTIVE = 2
const FIBER_FAILED = 3

export function loaderEntries(root: DshContext): LoaderEntry[] {
  return [...(root.get('loader')?.entries() ?? [])]
}

/** The profile's root file is all that every release tells of its folder. */
export function profileFolder(root: DshContext): string | undefined {
  const { path } = asRecord(loaderEntries(root).find(({ options }) => options.id === 'include')?.options.config)
  return typeof path === 'string' && path.startsWith('file:') ? dirname(fileURLToPath(path)) : undefined
}

const commandLine = parseArgs({ options: { patch: { type: 'string', multiple: true } }, strict: false }).values

/** The files that were given with `--patch`. Older releases keep no list of them. */
export function overlayFiles(root: DshContext): string[] {
  return (root.get('profileContext')?.overlayPaths ?? commandLine.patch ?? []).map((path) => resolve(String(path)))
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
