// Everything that a check reads from the disk.
import type { Stats } from 'node:fs'
import { isOnThisDisk } from '@dsh-gates/rules-core/facts'

// An import would also load Node's streams and promises, which takes milliseconds.
const fs: typeof import('node:fs') = process.getBuiltinModule('node:fs')

export function statOf(path: string): Stats | undefined {
  return isOnThisDisk(path) && fs.existsSync(path) ? fs.statSync(path, { throwIfNoEntry: false }) : undefined
}

/** Throws if the file is not UTF-8. */
export function readText(path: string): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(path))
}
