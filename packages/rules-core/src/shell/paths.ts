import { posix } from 'node:path'
import { startsUnknown } from './marks.ts'

const DRIVE = /^[a-z]:/i
const GIT_BASH_DRIVE = /^(?:\/mnt|\/cygdrive)?\/([a-z])(?=\/|$)/i
const UNTIDY = /\/(?:\/|\.\.?(?:\/|$)|$)/
const NEEDS_NORMALIZING = /\/\/|(?:^|\/)\.\.?(?:\/|$)/

export function isWindowsPath(path: string): boolean {
  return path[1] === ':' ? DRIVE.test(path) : path[0] === path[1] && (path[0] === '/' || path[0] === '\\')
}

/**
 * An absolute path with forward slashes, such as `/a/b`, `C:/a/b` or `//server/share/a`, on any platform.
 * Where its start cannot be known, the result starts with a mark.
 */
export function resolvePath(word: string, cwd: string): string {
  if (!isWindowsPath(cwd) && (word[0] === '/' || !isWindowsPath(word))) {
    return tidy(word[0] === '/' || startsUnknown(word) ? word : word === '.' ? cwd : `${cwd}/${word}`)
  }
  const path = word
    .replaceAll('\\', '/')
    .replace(/^\/\/[?.]\/(?=[a-z]:)/i, '')
    .replace(GIT_BASH_DRIVE, '$1:')
  if (DRIVE.test(path)) return path.charAt(0).toUpperCase() + ':' + tidy(`/${path.slice(2)}`)
  if (path.startsWith('//')) return `/${tidy(path)}`
  if (word.startsWith('\\') && DRIVE.test(cwd)) return cwd.slice(0, 2) + tidy(path)
  return path.startsWith('/') || startsUnknown(path) ? tidy(path) : resolvePath(`${cwd}/${path}`, cwd)
}

function tidy(path: string): string {
  if (path === '/' || !UNTIDY.test(path)) return path
  const normal = (NEEDS_NORMALIZING.test(path) ? posix.normalize(path) : path).replace(/(?<=.)\/$/, '')
  // `..` must not cancel an unknown start.
  return startsUnknown(path) && !startsUnknown(normal) ? `${path.charAt(0)}/${normal}` : normal
}

/** Whether a path is the folder, or lies below it. Both are as `resolvePath` spells them. */
export function isWithin(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder.endsWith('/'))
  )
}

/** The path, and each folder around it but the root. */
export function upFrom(path: string): string[] {
  const paths: string[] = []
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) paths.push(path.slice(0, end))
  return paths
}

export function baseName(path: string): string {
  return posix.basename(path.replaceAll('\\', '/'))
}

export function parentOf(path: string): string {
  return posix.dirname(path.replaceAll('\\', '/'))
}

const SAME_PROGRAM = new Map(
  Object.entries({
    grm: 'rm',
    gfind: 'find',
    gxargs: 'xargs',
    gsed: 'sed',
    gtimeout: 'timeout',
    gawk: 'awk',
    mawk: 'awk',
    nodejs: 'node',
    fdfind: 'fd',
    py: 'python',
    python3: 'python',
  }),
)

/** `/usr/bin/Git.exe` is `git`, `python3.12` is `python`, and `prisma@latest` is `prisma`. */
export function programName(word: string): string {
  if (/^(?:[a-z-]+|python3)$/.test(word)) return SAME_PROGRAM.get(word) ?? word
  const name = baseName(word)
    .toLowerCase()
    .replace(/\.(?:exe|cmd|com)$|(?<=.)@[\w.^~-]{1,40}$/, '')
    .replace(/^(python|pip|php|ruby|perl)[\d.]+$/, '$1')
  return SAME_PROGRAM.get(name) ?? name
}
