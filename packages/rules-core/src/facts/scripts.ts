import type { Words } from '../text.ts'
import { stampOf } from './disk.ts'
import { isOnThisDisk } from './links.ts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

const MAX_BYTES = 262_144
const NOT_SMALL = { en: 'expected a regular file of at most 256 KB', zh: '应为不超过 256 KB 的普通文件' }
const NOT_TEXT = { en: 'not UTF-8 text; save it as UTF-8', zh: '不是 UTF-8 文本，请另存为 UTF-8' }
const MAX_KEPT = 64
/** A file that changed this lately could change again without its stamp showing it. */
const SETTLED_MS = 2000

const kept = new Map<string, { stamp: string; text: string | Words }>()

/** Whether `cd` would find a folder there. One that cannot be looked at without the risk of blocking is taken to be. */
export function isFolder(path: string): boolean {
  return /^\/(?:\/|dev\b|proc\b)/.test(path) || (isOnThisDisk(path) && fs.existsSync(`${path}/`))
}

/**
 * The text of a small file, or why it has none. Undefined if nothing is there. A FIFO or a device, which could block,
 * is not opened.
 */
export function readText(path: string): string | Words | undefined {
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    if (!stats.isFile() || stats.size > MAX_BYTES) return NOT_SMALL
    const stamp = stampOf(stats)
    const known = kept.get(path)
    if (known?.stamp === stamp) return known.text
    const bytes = fs.readFileSync(path)
    const text = bytes.includes(0) ? NOT_TEXT : new TextDecoder().decode(bytes)
    if (kept.size >= MAX_KEPT) kept.clear()
    if (Date.now() - stats.ctimeMs > SETTLED_MS) kept.set(path, { stamp, text })
    return text
  } catch (error) {
    const { message } = error as Error
    return { en: `cannot be read: ${message}`, zh: `无法读取：${message}` }
  }
}

/** The text of a script, but not of a dependency. What this process may not read, the command cannot run. */
export function readScript(path: string): string | undefined {
  const text = path.includes('/node_modules/') || !isOnThisDisk(path) ? undefined : readText(path)
  return typeof text === 'string' ? text : undefined
}
