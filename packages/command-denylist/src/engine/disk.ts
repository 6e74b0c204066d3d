// Everything that a check reads from the disk.
import type { Stats } from 'node:fs'
import { isOnThisDisk } from '@dsh-gates/rules-core/facts'
import { LIMITS } from '@dsh-gates/rules-core/shell'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_SCRIPT_BYTES = LIMITS.length / 4

export function statOf(path: string): Stats | undefined {
  return isOnThisDisk(path) && fs.existsSync(path) ? fs.statSync(path, { throwIfNoEntry: false }) : undefined
}

/** Throws if the file is not UTF-8. */
export function readText(path: string): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(path))
}

/** The text of a script. Not of a FIFO or a device, which could block, nor of a binary, a bundle or a dependency. */
export function readScript(path: string): string | undefined {
  const stats = path.includes('/node_modules/') ? undefined : statOf(path)
  if (!stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) return undefined
  try {
    const bytes = fs.readFileSync(path)
    return bytes.includes(0) ? undefined : new TextDecoder().decode(bytes)
  } catch {
    // What this process may not read, the command cannot run.
    return undefined
  }
}
