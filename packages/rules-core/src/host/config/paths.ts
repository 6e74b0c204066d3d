import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { entryNow } from '../../facts/disk.ts'
import { followLinks } from '../../facts/links.ts'
import { overlayFiles, profileFolder } from '../dsh/loader.ts'
import type { DshContext } from '../dsh/types.ts'
import { DSH_CONFIG_NAMES, PATCH_FILE } from './names.ts'

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir())
}

export function dshHome(setting: string | undefined = process.env.DSH_HOME): string {
  return resolve(expandHome(setting?.trim() ? setting : '~/.dsh'))
}

/** The patch files of the running profile. Its own comes first, and a later one wins. */
export function patchFiles(root: DshContext): string[] {
  const profile = profileFolder(root)
  return profile ? [join(profile, PATCH_FILE), join(dshHome(), PATCH_FILE), ...overlayFiles(root)] : []
}

export function profileNames(home: string): string[] {
  const folder = join(home, 'profiles')
  return existsSync(folder) ? readdirSync(folder).filter((name) => existsSync(join(folder, name, 'package.json'))) : []
}

/** Patch files are listed beside their folder, since each may be a link into a dotfiles repository. */
export function configPaths(root: DshContext): string[] {
  const home = followLinks(dshHome())
  const inProfiles = profileNames(home).flatMap((name) => [
    `profiles/${name}`,
    `profiles/${name}/${PATCH_FILE}`,
    `profiles/${name}/package.json`,
  ])
  const inHome = [...DSH_CONFIG_NAMES, ...inProfiles].map((path) => join(home, path))
  // This runs for every write, so it follows only what is a link. Whatever lies below a link is covered by its folder.
  const real = inHome.map((path) => (entryNow(path)?.isSymbolicLink() ? followLinks(path) : path))
  return [...real, ...overlayFiles(root).map((path) => followLinks(path))]
}
