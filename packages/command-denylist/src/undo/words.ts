// Wording that the prompts, the list of copies and the result of an undo share.
import { oneLine, type Words } from '@dsh-gates/rules-core'
import { inBoth, WordedError } from '@dsh-gates/rules-core/internal'

export function causeOf(error: unknown): Words {
  if (error instanceof WordedError) return error.words
  const { code, message } = error as NodeJS.ErrnoException
  if (code === 'ENOSPC' || code === 'EDQUOT') return { en: 'the disk is full', zh: '磁盘已满' }
  return inBoth(oneLine(message, 200))
}

/** "a, b and 14 more". `total` counts those that are not among `items` too. */
export function listed(items: readonly Words[], total: number = items.length): Words {
  const more = total - items.length
  const en = [...items.map((item) => item.en), ...(more > 0 ? [`${more} more`] : [])]
  return {
    en: en.length > 1 ? `${en.slice(0, -1).join(', ')} and ${en.at(-1)}` : en.join(''),
    zh: items.map((item) => item.zh).join('、') + (more > 0 ? `，以及另外 ${more} 项` : ''),
  }
}

/** The first few of some things and paths, as seen from a folder. */
export function listedPaths(paths: readonly string[], folder: string, before: readonly Words[] = []): Words {
  const names = [...before, ...paths.slice(0, 3).map((path) => inBoth(shortPath(path, folder)))]
  return listed(names.slice(0, 3), before.length + paths.length)
}

/** A path as a person would write it from `folder`, safe to print. A long one keeps its end, where the file's name is. */
export function shortPath(path: string, folder: string): string {
  const [whole, base] = [path.replaceAll('\\', '/'), folder.replaceAll('\\', '/')]
  const short = `${whole}/`.startsWith(`${base}/`) ? whole.slice(base.length + 1) || '.' : whole
  return oneLine(short.length > 120 ? `…${short.slice(-119)}` : short)
}
