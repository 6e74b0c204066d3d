import { sep } from 'node:path'

/** For normalised, absolute paths in this system's own spelling, which is what the sandbox goes by. */
export function isWithin(path: string, folder: string): boolean {
  // macOS and Windows take a name in any case, even that of a file yet to be made.
  const fold = (text: string): string => (process.platform === 'linux' ? text : text.toLowerCase())
  return fold(path + sep).startsWith(fold(folder.endsWith(sep) ? folder : folder + sep))
}
