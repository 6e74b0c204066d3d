import { PROCESSES, SOME_NAME } from './marks.ts'
import { baseName, isWindowsPath } from './paths.ts'
import type { StartingPoint } from './types.ts'

type Defaults = Readonly<Record<string, (home: string) => string>>

const STARTS_WITH_LETTER = /^[a-z_]/i

const COMMON: Defaults = {
  HOME: (home) => home,
  USER: baseName,
  LOGNAME: baseName,
  SHELL: () => 'bash',
  TMPDIR: () => '/tmp',
  DSH_HOME: (home) => `${home}/.dsh`,
  XDG_CONFIG_HOME: (home) => `${home}/.config`,
  PPID: () => `${PROCESSES}dsh`,
  RANDOM: () => SOME_NAME,
  UID: () => SOME_NAME,
  BASHPID: () => SOME_NAME,
}

const WINDOWS: Defaults = {
  USERPROFILE: (home) => home,
  USERNAME: baseName,
  HOMEDRIVE: (home) => home.slice(0, 2),
  HOMEPATH: (home) => home.slice(2).replaceAll('/', '\\'),
  APPDATA: (home) => `${home}/AppData/Roaming`,
  LOCALAPPDATA: (home) => `${home}/AppData/Local`,
  TEMP: (home) => `${home}/AppData/Local/Temp`,
  TMP: (home) => `${home}/AppData/Local/Temp`,
  ONEDRIVE: (home) => `${home}/OneDrive`,
  COMSPEC: () => 'cmd',
  SYSTEMDRIVE: () => 'C:',
  SYSTEMROOT: () => 'C:/Windows',
  WINDIR: () => 'C:/Windows',
  PROGRAMDATA: () => 'C:/ProgramData',
  PROGRAMFILES: () => 'C:/Program Files',
  'PROGRAMFILES(X86)': () => 'C:/Program Files (x86)',
  PUBLIC: () => 'C:/Users/Public',
}

/** The value that a variable has before the command sets it: the caller's, or else the usual one. */
export function inheritedVariable({ env, home }: StartingPoint, name: string): string | undefined {
  // The reader keeps its own notes under names that start with a sign.
  if (!STARTS_WITH_LETTER.test(name) || name === 'IFS') return undefined
  if (name === 'HOME') return home
  if (env && Object.hasOwn(env, name)) return env[name]
  if (Object.hasOwn(COMMON, name)) return COMMON[name]!(home)
  if (!isWindowsPath(home)) return undefined
  const upper = name.toUpperCase()
  const spelling = env && Object.keys(env).find((key) => key.toUpperCase() === upper)
  return spelling ? env[spelling] : WINDOWS[upper]?.(home)
}
