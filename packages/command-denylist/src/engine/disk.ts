// Everything that a check reads from the disk.
import type { Stats } from 'node:fs'
import { isWindowsPath, LIMITS, resolvePath } from '@dsh-gates/rules-core/shell'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_SCRIPT_BYTES = LIMITS.length / 4
const MAX_LINK_DEPTH = 64

/** A Windows path on Linux, or a network share, says nothing about this disk. */
function isLocal(path: string): boolean {
  return (
    isWindowsPath(path) === (process.platform === 'win32') &&
    !/^\/(?:\/|dev\/|proc\/)|\0/.test(path) &&
    path.length < 4096
  )
}

export function statOf(path: string): Stats | undefined {
  return isLocal(path) && fs.existsSync(path) ? fs.statSync(path, { throwIfNoEntry: false }) : undefined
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

/** `path` with the links in its existing part followed. It may hold `..`, which is applied after them. */
export function followLinks(path: string): string {
  if (!isLocal(path)) return resolvePath(path, path)
  let end = path.length
  for (let tries = 0; end > 0 && tries < MAX_LINK_DEPTH; tries++, end = path.lastIndexOf('/', end - 1)) {
    const known = path.slice(0, end)
    if (fs.existsSync(known)) return resolvePath(fs.realpathSync.native(known) + path.slice(end), path)
  }
  return resolvePath(path, path)
}
