import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { entryNow } from '../../facts/disk.ts'
import { entriesNow } from '../../facts/folders.ts'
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

/** Every write needs these paths. While none is a link the list is kept, since one becomes a link only if its folder changes. */
let withoutLinks: { folders: string[]; stamp: string; paths: string[] } | undefined

function stampOfAll(folders: readonly string[]): string {
  return folders.map((folder) => [folder, entryNow(folder)?.ctimeMs]).join()
}

/** Patch files are listed beside their folder, since each may be a link into a dotfiles repository. */
function pathsIn(home: string): string[] {
  if (withoutLinks?.folders[0] === home && withoutLinks.stamp === stampOfAll(withoutLinks.folders))
    return withoutLinks.paths
  // A folder that is no profile yet may become one.
  const profiles = entriesNow(join(home, 'profiles')).map(({ name }) => join(home, 'profiles', name))
  const folders = [home, join(home, 'profiles'), ...profiles]
  const stamp = stampOfAll(folders)
  const inProfiles = profiles.flatMap((folder) => [join(folder, PATCH_FILE), join(folder, 'package.json')])
  const named = [...DSH_CONFIG_NAMES.map((name) => join(home, name)), ...inProfiles]
  const paths = named.map((path) => followLinks(path))
  withoutLinks = isDeepStrictEqual(paths, named) ? { folders, stamp, paths } : undefined
  return paths
}

export function configPaths(root: DshContext): string[] {
  return [...pathsIn(dshHome()), ...overlayFiles(root).map((path) => followLinks(path))]
}
