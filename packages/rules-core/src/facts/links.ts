import { basename, dirname, isAbsolute, join } from 'node:path'
import { isWindowsPath, resolvePath } from '../shell/paths.ts'
import { entryNow } from './disk.ts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_PATH = 4096
const MAX_LINKS = 40
const UNTIDY = /[/\\](?:[/\\.]|$)|^[^/]/

/** A Windows path on Linux, or text that no system takes for a path, is not. */
function isUsable(path: string): boolean {
  return isWindowsPath(path) === (process.platform === 'win32') && path.length < MAX_PATH && !path.includes('\0')
}

/** Looking at a network share or a device could block, and /proc means something else to each process. */
export function isOnThisDisk(path: string): boolean {
  return isUsable(path) && !/^\/(?:\/|dev\/(?!shm\/)|proc\/)/.test(path)
}

/** Links are followed. It is false for what is not on this disk, which is never looked at. */
export function exists(path: string): boolean {
  return isOnThisDisk(path) && fs.existsSync(path)
}

/**
 * Where an absolute path leads. It need not exist: a link to a missing file is followed too, as a write would follow it.
 * `..` is applied after the link before it. A path of another system comes back as it is.
 * `answers` keeps what was found, for a caller that asks about many paths at one moment.
 */
export function followLinks(path: string, answers?: Map<string, string>): string {
  return follow(path, answers, MAX_LINKS)
}

function follow(path: string, answers: Map<string, string> | undefined, linksLeft: number): string {
  const known = answers?.get(path)
  if (known !== undefined || !isUsable(path)) return known ?? path
  const entry = entryNow(path)
  let answer = path
  if (entry && (!entry.isSymbolicLink() || fs.existsSync(path))) answer = fs.realpathSync.native(path)
  else {
    const folder = dirname(path)
    const destination = entry && linksLeft > 0 ? destinationOf(path) : undefined
    if (destination !== undefined)
      answer = follow(isAbsolute(destination) ? destination : `${folder}/${destination}`, answers, linksLeft - 1)
    else if (folder !== path) {
      const real = follow(folder, answers, linksLeft)
      if (real !== folder || UNTIDY.test(path)) answer = join(real, basename(path))
    }
  }
  answers?.set(path, answer)
  return answer
}

/** `followLinks`, in the spelling that effects have. */
export function realPathOf(path: string): string {
  return resolvePath(followLinks(path), path)
}

function destinationOf(path: string): string | undefined {
  try {
    return fs.readlinkSync(path)
  } catch {
    return undefined // It has just been removed.
  }
}
