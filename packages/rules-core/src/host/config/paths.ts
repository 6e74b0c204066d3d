import { existsSync, readdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { followLinks } from '../../facts/links.ts'
import type { DshContext } from '../dsh/types.ts'

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir())
}

export function dshHome(): string {
  return resolve(expandHome(process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : '~/.dsh'))
}

const commandLine = parseArgs({ options: { patch: { type: 'string', multiple: true } }, strict: false }).values

const SETTINGS = ['settings.yaml', 'settings.yml', 'settings.json', '.env', '.credentials.yaml', '.agent-presets']

/** The files that say which plugins run, and with what config. */
function patchFiles(root: DshContext): string[] {
  const home = dshHome()
  const profiles = existsSync(join(home, 'profiles')) ? readdirSync(join(home, 'profiles')) : []
  const inProfiles = profiles.flatMap((name) => [`profiles/${name}/cordis.patch.yml`, `profiles/${name}/package.json`])
  const overlays = root.get('profileContext')?.overlayPaths ?? commandLine.patch ?? []
  return [
    ...['cordis.patch.yml', ...inProfiles].map((path) => join(home, path)),
    ...overlays.map((path) => resolve(String(path))),
  ]
}

export function patchedSince(root: DshContext, time: number): boolean {
  return patchFiles(root).some((path) => existsSync(path) && statSync(path).mtimeMs > time)
}

/** Patch files are listed beside their folder, since each may be a link into a dotfiles repository. */
export function configPaths(root: DshContext): string[] {
  const inHome = [...SETTINGS, 'profiles'].map((path) => join(dshHome(), path))
  return [...inHome, ...patchFiles(root)].map((path) => followLinks(path))
}
