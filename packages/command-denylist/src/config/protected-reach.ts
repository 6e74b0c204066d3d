// Whether an effect would change something protected: by its text, and where that cannot tell, by the names on the disk.
import { posix } from 'node:path'
import { exists, repositoryOf } from '@dsh-gates/rules-core/facts'
import { isWithin, resolvePath, wildcard } from '@dsh-gates/rules-core/internal'
import { fileEffect, mayTouch } from '@dsh-gates/rules-core/shell'
import type { Effect, FileEffect, GitEffect } from '@dsh-gates/rules-core/shell'
import type { Judge } from '../engine/judge.ts'
import type { Target } from '../engine/target.ts'
import { excluding, isRebuilt } from '../stakes/names.ts'
import type { Guard, ListedPaths } from './path-lists.ts'

/** How far down one call searches for projects inside the folders that it removes. */
const PROJECT_LEVELS = 3
/** Nobody means the keys and databases that packages and git bring along. */
const NOT_SEARCHED = /\/(?:node_modules|\.git)$/
const WRITES_SQL = /\b(?:insert|update|delete|replace|drop|alter|create|truncate)\s|^\s*\.(?:import|restore)\b/im

/** A change of files, whether a file command, git or a database client makes it. */
export interface Change {
  readonly effect: FileEffect
  readonly spares?: (path: string) => boolean
  /** Git picks the files, and only git can say whether a protected one is among them. */
  readonly pickedByGit?: boolean
  /** The text does not say whether it happens, or to which files, as when an archive is unpacked. */
  readonly isGuess?: boolean
}

export function changesOf(effect: Effect, home: string): Change[] {
  if (effect.kind === 'git')
    return effect.repository.kind === 'exact' && !effect.repository.machine ? gitChanges(effect, home) : []
  if (effect.kind === 'sql' && typeof effect.database === 'object' && WRITES_SQL.test(effect.text))
    return [{ effect: { ...fileEffect('edit', '/', '/'), paths: effect.database } }]
  if (effect.kind === 'may-replace' && effect.what !== 'edits') {
    const [isTree, { paths }] = [effect.what === 'tree', effect]
    // An archive is unpacked through a link, as if a slash followed it.
    const into = isTree && paths.kind === 'exact' ? { ...paths, asWritten: `${paths.asWritten ?? paths.path}/` } : paths
    return [{ effect: { ...fileEffect(isTree ? 'delete' : 'edit', '/', '/', isTree), paths: into }, isGuess: true }]
  }
  // The `overwrite` before a copy names only the top of what it writes over.
  if (effect.kind === 'file' && effect.op === 'copy' && effect.recursive && effect.to) {
    const paths = effect.orInside ?? effect.to
    return changesOf({ ...effect, op: 'overwrite', paths, from: effect.paths }, home)
  }
  if (effect.kind !== 'file' || ['read', 'copy', 'link', 'chmod'].includes(effect.op)) return []
  return [{ effect, ...(effect.except && { spares: sparedBy(effect.except, effect.paths.folder) }) }]
}

function gitChanges(effect: GitEffect, home: string): Change[] {
  const here = effect.repository.path
  const top = (): string => repositoryOf(here, home) ?? here
  const written = pathspecsOf(effect)
  if (!written) return []
  const exclusion = /^:(?:[!^]|\(exclude\))/
  const excluded = written.filter((one) => exclusion.test(one)).map((one) => one.replace(exclusion, '/'))
  const included = written.filter((one) => !exclusion.test(one))
  const spares = sparedBy([...excluded, ...(effect.op === 'clean' ? effect.excludes : [])], here)
  return (included.length > 0 ? included : ['.']).map((pathspec) => {
    const [, magic = '', glob = ''] = /^(:\/|:\([^)]*\))?(.*)$/s.exec(pathspec)!
    const path = resolvePath(glob || '.', /\/|top/.test(magic) ? top() : here)
    const whole = fileEffect('delete', path, here, true)
    const wildAt = glob.includes('*') ? path.indexOf('*') : -1
    // In a pathspec, `*` crosses folders.
    const folder = path.slice(0, path.lastIndexOf('/', wildAt))
    const deep = `${folder}/**${path.slice(folder.length)}`
    const paths = wildAt < 0 ? whole.paths : ({ kind: 'glob', path: deep, folder } as const)
    return { effect: { ...whole, paths }, spares, pickedByGit: effect.op !== 'remove' }
  })
}

/** Undefined if it leaves files alone, or only moves between commits, which loses nothing. */
function pathspecsOf(effect: GitEffect): readonly string[] | undefined {
  switch (effect.op) {
    case 'reset':
      return effect.mode === 'hard' ? [':/'] : undefined
    case 'clean':
    case 'discard':
    case 'remove':
    case 'reset-submodules':
      return effect.pathspecs
    case 'stash':
      return effect.ignored || effect.pathspecs.some((one) => one !== ':/') ? effect.pathspecs : undefined
    case 'checkout': {
      const path = resolvePath(effect.names[0] ?? '', effect.repository.path)
      const startsWithFile = /^[.:]|^\*./.test(effect.names[0] ?? '') || exists(path)
      const files = effect.names.slice(startsWithFile ? 0 : 1)
      return files.length > 0 ? files : undefined
    }
    default:
      return undefined
  }
}

/** As in .gitignore: a name matches at any depth, and a path from `folder`. */
export function sparedBy(patterns: readonly string[], folder: string): (path: string) => boolean {
  const plain = patterns.map((pattern) => pattern.replace(/\/\*\*?$|^\*\*\//g, '').replace(/^\/?\.\//, '/'))
  const isLeftOut = excluding(plain, folder)
  return (path) => isWithin(path, folder) && isLeftOut(path)
}

/** The folders that a change would remove files from on its way down, and that may hold a project. Nearest first. */
export function foldersBelow({ effect: { op, recursive, paths } }: Change, judge: Judge): string[] {
  const top = paths.kind === 'exact' ? paths.path : paths.folder
  const goesDown = recursive || paths.path.includes('/', top.length + 1)
  if ((op !== 'delete' && op !== 'move') || !goesDown || paths.machine || paths.kind === 'unknown') return []
  if (!exists(`${top}/`)) return []
  // `rm -rf *.log` enters only the folders of such a name.
  const isEntered = wildcard(paths.path.slice(top.length + 1).split('/')[0] || '*')
  const mayHoldProject = (folder: string): boolean => !isRebuilt(folder) && !/\/\.(?:git|dsh)$/.test(folder)
  const found = [top].filter(mayHoldProject).map((folder) => ({ folder, level: 0 }))
  for (const { folder, level } of found) {
    if (level === PROJECT_LEVELS || judge.search.folders <= 0) break
    for (const inner of judge.search.foldersIn(folder)) {
      if (mayHoldProject(inner) && (level > 0 || isEntered(posix.basename(inner))) && judge.search.folders-- > 0)
        found.push({ folder: inner, level: level + 1 })
    }
  }
  return found.map(({ folder }) => folder)
}

/** The protected path that a change would reach, if there is one. */
export function reachedBy(change: Change, guarded: ListedPaths, judge: Judge): string | undefined {
  const [real, asWritten] = judge.targets.of(change.effect)
  return reachedThrough(real, change, guarded, judge) ?? reachedThrough(asWritten, change, guarded, judge)
}

function reachedThrough(target: Target | undefined, change: Change, guarded: ListedPaths, judge: Judge) {
  const { search } = judge
  if (!target || target.remote || target.zone === 'unknown') return undefined
  const { effect, spares = () => false } = change
  const { kind } = effect.paths
  if (guarded.has(target.path, search) && !spares(target.path)) return target.shown
  if (kind === 'exact' && !effect.recursive) return undefined

  const removes = effect.op === 'delete' || effect.op === 'move'
  const folder = kind === 'exact' ? target.path : target.path.replace(/\/[^/]*[*?[].*/s, '') || '/'
  if (!guarded.mayBeIn(folder)) return undefined
  const touched = { paths: { ...effect.paths, path: target.path }, recursive: effect.recursive }
  const name = posix.basename(target.path)
  const isSearch = !target.uncertain && target.path.includes('/**/')
  if (!removes && !effect.from && kind === 'exact') return undefined

  const fitsName = wildcard(name.toLowerCase())
  const byText = ({ start, segments, rest }: Guard): boolean => {
    search.spend(isSearch ? 10 : 2)
    if (removes && target.reaches(segments)) return true
    if (!isSearch) return false
    if (rest === '') return fitsName(segments.at(-1) ?? '') && mayTouch(touched, start)
    return /[^*]/.test(name) && guarded.has(`${start}/${name}`, search)
  }
  const shown = ({ start, rest }: Guard): string => (rest ? `${start}/${rest}` : start)
  // A glob that starts in the folder itself may match nothing that git or an archive picks, so there the disk decides.
  const counts = (guard: Guard): boolean =>
    !(change.pickedByGit || change.isGuess) || guard.rest === '' || guard.start !== folder
  const guard = guarded.below(folder).find((one) => byText(one) && counts(one) && !spares(shown(one)))
  if (guard) return shown(guard)
  if (target.uncertain || NOT_SEARCHED.test(folder)) return undefined

  const depth =
    touched.recursive || kind === 'exact' || target.path.includes('**') ? Infinity : target.path.split('/').length
  const enters = (path: string): boolean =>
    path.split('/').length < depth && !NOT_SEARCHED.test(path) && guarded.mayBeIn(path)
  for (const path of search.filesBelow(folder, enters)) {
    if (!guarded.has(path, search) || spares(path)) continue
    if (mayTouch(touched, path) && (removes || isInSource(effect, path.slice(folder.length)))) return path
  }
  return undefined
}

/** A copy replaces only the files that its source has too. */
function isInSource({ from }: FileEffect, inner: string): boolean {
  if (!from || from.machine || (from.kind !== 'exact' && from.kind !== 'glob')) return true
  const source = (from.kind === 'exact' ? from.path : from.folder) + inner
  return exists(source)
}
