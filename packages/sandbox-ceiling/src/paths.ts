import { isAbsolute, relative, sep } from 'node:path'

/** For this system's own spelling of paths, which is what the sandbox goes by. */
export function isWithin(path: string, folder: string): boolean {
  // macOS and Windows take a name in any case, even that of a file yet to be made.
  const fold = (text: string): string => (process.platform === 'linux' ? text : text.toLowerCase())
  const route = relative(fold(folder), fold(path))
  return route.split(sep, 1)[0] !== '..' && !isAbsolute(route)
}
