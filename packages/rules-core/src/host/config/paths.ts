import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { entryNow } from '../../facts/disk.ts'
import { followLinks } from '../../facts/links.ts'
import { loaderEntries } from '../dsh/loader.ts'
import { asRecord, type DshContext } from '../dsh/types.ts'
import { DSH_CONFIG_NAMES, PATCH_FILE } from './names.ts'

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir())
}

export function dshHome(setting: string | undefined = process.env.DSH_HOME): string {
  return resolve(expandHome(setting?.trim() ? setting : '~/.dsh'))
}

const commandLine = parseArgs({ options: { patch: { type: 'string', multiple: true } }, strict: false }).values
const overlays = (root: DshContext): string[] =>
  (root.get('profileContext')?.overlayPaths ?? commandLine.patch ?? []).map((path) => resolve(String(path)))

/** The patch files of the running profile. Its own comes first, and a later one wins. */
export function patchFiles(root: DshContext): string[] {
  const include = loaderEntries(root).find(({ options }) => options.id === 'include')
  // The profile's root file is all that every release tells of its folder.
  const { path } = asRecord(include?.options.config)
  if (typeof path !== 'string' || !path.startsWith('file:')) return []
  return [fileURLToPath(new URL(PATCH_FILE, path)), join(dshHome(), PATCH_FILE), ...overlays(root)]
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
  return [...real, ...overlays(root).map((path) => followLinks(path))]
}
