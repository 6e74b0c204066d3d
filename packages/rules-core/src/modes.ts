import { inBoth, type Words } from './text.ts'

/** DSH's sandbox modes, narrowest first. */
export const MODES = ['read-only', 'workspace-write', 'danger-full-access'] as const

export type Mode = (typeof MODES)[number]

const NAMES: Record<Mode, Words> = {
  'read-only': { en: 'Read Only', zh: '仅可查看' },
  'workspace-write': { en: 'Workspace Write', zh: '工作区内修改' },
  'danger-full-access': { en: 'Full access', zh: '完全权限' },
}

/** What DSH's mode selector calls a mode. Text that names no mode comes back as it is. */
export function modeName(mode: string): Words {
  return isMode(mode) ? NAMES[mode] : inBoth(mode)
}

export function isMode(value: unknown): value is Mode {
  return MODES.includes(value as Mode)
}

function rank(mode: Mode): number {
  if (!isMode(mode)) throw new Error(`unknown sandbox mode ${JSON.stringify(mode)}`)
  return MODES.indexOf(mode)
}

/** Throws on an unknown mode, so that it can never pass for a narrow one. */
export function isWider(mode: Mode, than: Mode): boolean {
  return rank(mode) > rank(than)
}

export function narrowest(first: Mode, ...rest: Mode[]): Mode {
  return rest.reduce((narrow, mode) => (isWider(narrow, mode) ? mode : narrow), first)
}

export function widerModes(mode: Mode): Mode[] {
  return MODES.slice(rank(mode) + 1)
}
