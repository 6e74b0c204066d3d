import { LIMITS } from '../shell/limits.ts'
import { isOnThisDisk } from './links.ts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_SCRIPT_BYTES = LIMITS.length / 4

/** Whether `cd` would find a folder there. One that cannot be looked at without the risk of blocking is taken to be. */
export function isFolder(path: string): boolean {
  return /^\/(?:\/|dev\b|proc\b)/.test(path) || (isOnThisDisk(path) && fs.existsSync(`${path}/`))
}

/** The text of a script. Not of a FIFO or a device, which could block, nor of a binary, a bundle or a dependency. */
export function readScript(path: string): string | undefined {
  if (path.includes('/node_modules/') || !isOnThisDisk(path) || !fs.existsSync(path)) return undefined
  try {
    const stats = fs.statSync(path)
    if (!stats.isFile() || stats.size > MAX_SCRIPT_BYTES) return undefined
    const bytes = fs.readFileSync(path)
    return bytes.includes(0) ? undefined : new TextDecoder().decode(bytes)
  } catch {
    // What this process may not read, the command cannot run.
    return undefined
  }
}
