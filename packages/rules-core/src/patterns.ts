import { createRequire } from 'node:module'
import type { Minimatch } from 'minimatch'

/** The library loads here, since most configs have no glob. */
function compile(glob: string, nocase = false): Minimatch {
  const { Minimatch } = createRequire(import.meta.url)('minimatch') as typeof import('minimatch')
  return new Minimatch(glob, { dot: true, nocomment: true, nonegate: true, nocase })
}

/** Matches tool, model and provider names against globs. A `*` crosses `/` too, as names are not paths. */
export function namePattern(globs: readonly string[]): (name: string) => boolean {
  const flatten = (text: string): string => text.replaceAll('/', '\u2215')
  const matchers = globs.filter((glob) => /[^\w-]/.test(glob)).map((glob) => compile(flatten(glob)))
  return (name) => globs.includes(name) || matchers.some((matcher) => matcher.match(flatten(name)))
}

/**
 * Matches an absolute path that a glob names, or that lies below one. `~` is `home`, and `dir/**` covers `dir` too.
 * A Windows glob takes either slash and ignores case, on any platform. Brackets of any kind also match themselves.
 */
export function pathPattern(glob: string, home: string): (path: string) => boolean {
  const fromHome = /^~(?=$|[/\\])/.test(glob)
  const windows = /^(?:[a-z]:|\\\\)/i.test(fromHome || glob.startsWith('**') ? home : glob)
  const slashes = (text: string): string => (windows ? text.replaceAll('\\', '/') : text)
  const escape = (text: string, special: RegExp): string => text.replace(special, '\\$&')
  const start = fromHome ? escape(slashes(home).replace(/\/$/, ''), /[*?[\]{}()\\]/g) : ''
  const rest = slashes(glob.slice(fromHome ? 1 : 0)).replace(/\/+$/, '')
  const readings = new Set([rest, escape(rest, /[[\]()]/g), escape(rest, /[[\](){}]/g)])
  const matchers = [...readings].map((reading) => compile(`${start}${reading}/**`, windows))
  return (path) => matchers.some((matcher) => matcher.match(`${slashes(path)}/`))
}
