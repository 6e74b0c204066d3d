import type { FileEffect, FileOperation, PathSet } from './effects.ts'
import {
  ENTRY,
  hasUnknown,
  isExact,
  isLiteral,
  NOT_EMPTY,
  replaceUnknown,
  SOME_NAME,
  startsUnknown,
  UNKNOWN,
} from './marks.ts'
import { isWindowsPath, isWithin, resolvePath } from './paths.ts'
import type { Machine } from './types.ts'
import { hasWildcard, wildcard } from './wildcard.ts'

/** Where a word is read as a path. */
export interface Whereabouts {
  readonly cwd: string
  readonly machine: Machine | undefined
}

const REMOTE_HOME = `/home/${SOME_NAME}`
const CONTAINER_FOLDER = `/${SOME_NAME}`
const LINKS_MATTER = /(?:^|\/)\.\.(?:\/|$)|(?:^|[/\\])\.?$/

/** `host:path`, as scp and rsync take it. */
export const REMOTE_PATH: RegExp = /^(?:[^/:@]*@)?([^/:]{2,}):(?:~\/?)?(.*)$/s

export function onRemote(): Whereabouts {
  return { cwd: REMOTE_HOME, machine: { kind: 'remote' } }
}

/** Marked text as a glob, with `*` for each part that is not known. */
export function asGlob(text: string): string {
  return isLiteral(text)
    ? text
    : replaceUnknown(text.replaceAll(ENTRY, ''), SOME_NAME).replace(new RegExp(`\\*?${SOME_NAME}+\\*?`, 'g'), '*')
}

/** `plain` is a folder whose name holds no wildcards, whatever characters it has. */
function describe(marked: string, plain: string): PathSet {
  if (isExact(marked)) return { kind: 'exact', path: marked, folder: marked.slice(0, marked.lastIndexOf('/')) || '/' }
  const from = isWithin(marked, plain) ? plain.length : 0
  const literal = isLiteral(marked)
  const path = literal ? marked : asGlob(replaceUnknown(marked.replaceAll(NOT_EMPTY, `${UNKNOWN}?`), '**'))
  if (!literal && startsUnknown(marked)) return { kind: 'unknown', path, folder: '' }
  const wildAt = path.slice(from).search(/[*?[]/)
  const folder = path.slice(0, path.lastIndexOf('/', wildAt < 0 ? Infinity : from + wildAt)) || '/'
  if (literal) return { kind: wildAt < 0 ? 'exact' : 'glob', path, folder }
  return { kind: hasUnknown(marked.split(`${SOME_NAME}/`, 1)[0]!) ? 'below' : 'some', path, folder }
}

/** What a word names. In a container, that is where its mounts lead; in one that is thrown away, nothing else. */
export function pathSetsOf(word: string, { cwd, machine }: Whereabouts, plain: string, recursive = false): PathSet[] {
  const path = resolvePath(word, cwd)
  if (!machine) {
    const paths = describe(path, plain)
    if ((paths.kind === 'unknown' || paths.kind === 'glob') && word.endsWith('/'))
      return [{ ...paths, asWritten: `${paths.path}/` }]
    if (paths.kind !== 'exact' || !LINKS_MATTER.test(word)) return [paths]
    const asWritten = isWindowsPath(path) ? `${path}/` : word.startsWith('/') ? word : `${cwd}/${word}`
    return [isLiteral(asWritten) ? { ...paths, asWritten } : paths]
  }
  const [start, sign] = isWithin(path, REMOTE_HOME) ? [REMOTE_HOME, '~'] : [CONTAINER_FOLDER, '.']
  const own = describe(isWithin(path, start) ? sign + path.slice(start.length) : path, '')
  const inside: PathSet = { ...own, machine: machine.kind === 'remote' ? 'remote' : 'container' }
  const shared = (machine.mounts ?? []).flatMap(({ from, to }) => {
    const within = isWithin(path, to)
    if (!within && (own.kind === 'unknown' || own.kind === 'some' || !mayTouch({ paths: own, recursive }, to)))
      return []
    return from === undefined ? inside : describe(within ? from + path.slice(to.length) : from, plain)
  })
  return shared.length > 0 || machine.kind === 'disposable' ? shared : [inside]
}

/** What a file tool does to the one path that it is given. A relative path starts at `cwd`. */
export function fileEffect(op: FileOperation, path: string, cwd: string, recursive = false): FileEffect {
  const absolute = resolvePath(path, resolvePath(cwd, '/'))
  const paths = describe(absolute, absolute)
  return {
    kind: 'file',
    op,
    paths,
    recursive,
    origin: undefined,
    script: undefined,
    ...(op === 'read' && { shown: true }),
  }
}

/**
 * Whether an effect may reach the file at this absolute path on this computer. What is not known may reach anything
 * that fits the rest. Links are not followed.
 */
export function mayTouch({ paths, recursive }: Pick<FileEffect, 'paths' | 'recursive'>, file: string): boolean {
  if (paths.machine) return false
  const spell = (path: string): string => (isWindowsPath(file) ? path.toLowerCase() : path)
  const [glob, wanted] = [spell(paths.path), spell(resolvePath(file, '/'))]
  if (glob === wanted || (recursive && wanted.startsWith(glob.endsWith('/') ? glob : `${glob}/`))) return true
  if (paths.kind === 'exact') return false
  // Text that is not known may hold slashes, as `*` does here.
  if (paths.kind === 'below' || paths.kind === 'unknown')
    return wildcard(glob)(wanted) || (recursive && wildcard(`${glob}/*`)(wanted))

  const skipsDotfiles = paths.kind === 'glob' && !glob.includes('**')
  const names = wanted.split('/')
  // How many of the file's names the glob's parts can have used up so far.
  let used = [0]
  for (const part of glob.split('/')) {
    if (used.length === 0) return false
    const fits = hasWildcard(part) ? wildcard(part) : () => false
    const hides = (name: string): boolean => skipsDotfiles && name.startsWith('.') && !part.startsWith('.')
    used =
      part === '**'
        ? Array.from({ length: names.length - used[0]! + 1 }, (_, more) => used[0]! + more)
        : used.flatMap((at) =>
            at < names.length && (names[at] === part || (fits(names[at]!) && !hides(names[at]!))) ? at + 1 : [],
          )
  }
  return recursive ? used.length > 0 : used.includes(names.length)
}
