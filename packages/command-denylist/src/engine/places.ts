import { tmpdir } from 'node:os'
import { realPathOf } from '@dsh-gates/rules-core/facts'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Surroundings } from './context.ts'

export type Zone = 'workspace' | 'home' | 'dsh' | 'temp' | 'system'

export interface Place {
  readonly zone: Zone
  readonly segments: readonly string[]
}

/** Windows and macOS ignore case; elsewhere, doing so only errs towards caution. A drive is the first segment. */
export function segmentsOf(path: string): string[] {
  return path.toLowerCase().split('/').filter(Boolean)
}

const placesIn = (zone: Zone, paths: readonly string[]): Place[] =>
  paths.map((path) => ({ zone, segments: segmentsOf(path) }))

export const SHARED_PLACES: readonly Place[] = [
  ...placesIn(
    'temp',
    '/tmp /var/tmp /private/tmp /private/var/tmp /var/folders /private/var/folders /dev/shm'.split(' '),
  ),
  ...placesIn('temp', ['c:/windows/temp', 'c:/temp', 'c:/tmp']),
  ...placesIn(
    'system',
    '/etc /usr /bin /sbin /lib /lib32 /lib64 /boot /var /opt /srv /sys /proc /dev /run /snap /nix'.split(' '),
  ),
  ...placesIn('system', ['/system', '/library', '/applications', '/private/etc', '/private/var']),
  ...placesIn('system', ['c:/windows', 'c:/program files', 'c:/program files (x86)', 'c:/programdata', 'c:/boot']),
]

/** The folders that decide what a path means, each as given and with its links followed. Among equals, the first wins. */
export function placesOf({ workspace, home, dshHome, env }: Surroundings): Place[] {
  const spellings = (paths: readonly string[]): string[] => [...new Set([...paths, ...paths.map(realPathOf)])]
  const temp = [tmpdir(), env?.TMPDIR, env?.TEMP, `${home}/AppData/Local/Temp`].flatMap((path) =>
    path ? resolvePath(path, workspace) : [],
  )
  return [
    ...placesIn('workspace', spellings([workspace])),
    ...placesIn('dsh', spellings([dshHome])),
    ...placesIn('home', spellings([home])),
    ...placesIn('temp', spellings(temp)),
    ...SHARED_PLACES,
  ]
}
