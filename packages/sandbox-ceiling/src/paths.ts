import { isAbsolute, relative, sep } from 'node:path'

export function isWithin(path: string, folder: string): boolean {
  // macOS and Windows take a name in any case, even that of a file yet to be made.
  const fold = (text: string): string => (process.platform === 'linux' ? text : text.toLowerCase())
  const route = relative(fold(folder), fold(path))
  return route.split(sep, 1)[0] !== '..' && !isAbsolute(route)
}
