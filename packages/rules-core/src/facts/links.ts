import { basename, dirname, isAbsolute, join } from 'node:path'
import { isWindowsPath } from '../shell/paths.ts'
import { entryNow } from './disk.ts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_PATH = 4096
const MAX_LINKS = 40

/** A Windows path on Linux, or text that no system takes for a path, is not. */
function isUsable(path: string): boolean {
  return isWindowsPath(path) === (process.platform === 'win32') && path.length < MAX_PATH && !path.includes('\0')
}

/** Looking at a network share or a device could block, and /proc means something else to each process. */
export function isOnThisDisk(path: string): boolean {
  return isUsable(path) && !/^\/(?:\/|dev\/(?!shm\/)|proc\/)/.test(path)
}

/**
 * Where an absolute path leads. It need not exist: a link to a missing file is followed too, as a write would follow it.
 * `..` is applied after the link before it. A path of another system comes back as it is.
 */
export function followLinks(path: string): string {
  let known = path
  const missing: string[] = []
  for (let links = 0; isUsable(known);) {
    const folder = dirname(known)
    const entry = entryNow(known)
    if (entry && (!entry.isSymbolicLink() || fs.existsSync(known))) {
      known = fs.realpathSync.native(known)
      break
    }
    if (folder === known) break
    const destination = entry && links < MAX_LINKS ? destinationOf(known) : undefined
    if (destination === undefined) missing.push(basename(known))
    else links++
    known = destination === undefined ? folder : isAbsolute(destination) ? destination : `${folder}/${destination}`
  }
  return missing.length > 0 ? join(known, ...missing.toReversed()) : known
}

function destinationOf(path: string): string | undefined {
  try {
    return fs.readlinkSync(path)
  } catch {
    return undefined // It has just been removed.
  }
}
