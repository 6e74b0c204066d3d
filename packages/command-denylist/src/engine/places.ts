import { tmpdir } from 'node:os'
import { followLinks, realPathOf } from '@dsh-gates/rules-core/facts'
import { resolvePath } from '@dsh-gates/rules-core/internal'
import type { Surroundings } from './context.ts'
import { keepingLast } from './keeping-last.ts'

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

const SHARED_PLACES: readonly Place[] = [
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

/** Among equals, the first wins. */
const innermostFirst = (places: readonly Place[]): Place[] =>
  places.toSorted((a, b) => b.segments.length - a.segments.length)

export const REMOTE_PLACES: readonly Place[] = innermostFirst([...placesIn('home', ['/home/~']), ...SHARED_PLACES])

/** The folders that decide what a path means, each as given and with its links followed. */
export function placesOf({ workspace, home, dshHome, env }: Surroundings): {
  places: readonly Place[]
  realWorkspace: string
} {
  return lastPlaces(workspace, home, dshHome, env?.TMPDIR, env?.TEMP)
}

const lastPlaces = keepingLast((workspace: string, home: string, dshHome: string, ...temps: (string | undefined)[]) => {
  const spellings = (paths: readonly string[]): string[] => [...new Set([...paths, ...paths.map(realPathOf)])]
  const temp = [tmpdir(), ...temps, `${home}/AppData/Local/Temp`].flatMap((path) =>
    path ? resolvePath(path, workspace) : [],
  )
  const places = innermostFirst([
    ...placesIn('workspace', spellings([workspace])),
    ...placesIn('dsh', spellings([dshHome])),
    ...placesIn('home', spellings([home])),
    ...placesIn('temp', spellings(temp)),
    ...SHARED_PLACES,
  ])
  return { places, realWorkspace: followLinks(workspace) }
})
