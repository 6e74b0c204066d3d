import { LIMITS } from '../shell/limits.ts'
import { stampOf } from './disk.ts'
import { isOnThisDisk } from './links.ts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_SCRIPT_BYTES = LIMITS.length / 4
const MAX_KEPT = 64
/** A file that changed this lately could change again without its stamp showing it. */
const SETTLED_MS = 2000

const kept = new Map<string, { stamp: string; text: string | undefined }>()

/** Whether `cd` would find a folder there. One that cannot be looked at without the risk of blocking is taken to be. */
export function isFolder(path: string): boolean {
  return /^\/(?:\/|dev\b|proc\b)/.test(path) || (isOnThisDisk(path) && fs.existsSync(`${path}/`))
}

/** The text of a script. Not of a FIFO or a device, which could block, nor of a binary, a bundle or a dependency. */
export function readScript(path: string): string | undefined {
  if (path.includes('/node_modules/') || !isOnThisDisk(path)) return undefined
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false })
    if (!stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) return undefined
    const stamp = stampOf(stats)
    const known = kept.get(path)
    if (known?.stamp === stamp) return known.text
    const bytes = fs.readFileSync(path)
    const text = bytes.includes(0) ? undefined : new TextDecoder().decode(bytes)
    if (kept.size >= MAX_KEPT) kept.clear()
    if (Date.now() - stats.ctimeMs > SETTLED_MS) kept.set(path, { stamp, text })
    return text
  } catch {
    // What this process may not read, the command cannot run.
    return undefined
  }
}
