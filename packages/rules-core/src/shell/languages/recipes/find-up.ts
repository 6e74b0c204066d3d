import { parentOf, resolvePath } from '../../paths.ts'
import type { Reader } from '../../reader.ts'

const MAX_FOLDERS = 16

/** The first file with one of these names, in the current folder or the nearest above it. */
export function findUp(names: readonly string[], reader: Reader): string | undefined {
  for (let [folder, level] = [reader.cwd, 0]; level < MAX_FOLDERS; level++) {
    const found = names.map((name) => resolvePath(name, folder)).find((path) => reader.textOf(path) !== undefined)
    if (found !== undefined || parentOf(folder).length >= folder.length || parentOf(folder) === '.') return found
    folder = parentOf(folder)
  }
  return undefined
}
