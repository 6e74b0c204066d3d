import { join } from 'node:path'
import type { Words } from '@dsh-gates/rules-core'

export interface UndoLimits {
  readonly days: number
  readonly maxMb: number
}

export const DEFAULT_LIMITS: UndoLimits = { days: 7, maxMb: 1024 }

export const storeIn = (dshHome: string): string => join(dshHome, 'gates', 'undo')

const BLOCK = 4096

/** The disk space that a copy of these files takes. */
export function spaceFor(files: readonly { readonly size: number }[]): number {
  return files.reduce((sum, { size }) => sum + Math.ceil(size / BLOCK) * BLOCK, BLOCK)
}

export function tooLarge(maxMb: number): Words {
  return { en: `it does not fit in the ${maxMb} MB that copies may take`, zh: `超出了安全副本可用的 ${maxMb} MB 空间` }
}
