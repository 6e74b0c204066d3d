import { parentOf, resolvePath } from '../../paths.ts'
import type { Reader } from '../../reader.ts'

const MAX_FOLDERS = 16
const MAX_KEPT = 64

/** The first file with one of these names, in the current folder or the nearest above it. */
export function findUp(names: readonly string[], reader: Reader): string | undefined {
  for (let [folder, level] = [reader.cwd, 0]; level < MAX_FOLDERS; level++) {
    const found = names.map((name) => resolvePath(name, folder)).find((path) => reader.textOf(path) !== undefined)
    if (found !== undefined || parentOf(folder).length >= folder.length || parentOf(folder) === '.') return found
    folder = parentOf(folder)
  }
  return undefined
}

/** `parse`, which is not run again for a text that it has seen lately. */
export function remembered<T>(parse: (text: string) => T): (text: string) => T {
  const kept = new Map<string, T>()
  return (text) => {
    if (kept.size > MAX_KEPT) kept.clear()
    return (kept.has(text) ? kept : kept.set(text, parse(text))).get(text) as T
  }
}
