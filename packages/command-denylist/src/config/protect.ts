import { ConfigError, pathPattern } from '@dsh-gates/rules-core'
import { hasWildcard, isWindowsPath, resolvePath, wildcard } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import { followLinks } from '@dsh-gates/rules-core/facts'
import { segmentsOf } from '../engine/places.ts'
import type { Target } from '../engine/target.ts'

type Guard = (target: Target) => boolean

const MAX_GLOB_LENGTH = 500

/** The `protect` globs. A relative one starts at the workspace. */
export class Protection {
  readonly #globs: readonly string[]
  #compiled: { readonly key: string; readonly guards: readonly Guard[] } | undefined

  constructor(globs: readonly string[]) {
    const bad = globs.findIndex((glob) => glob.trim() === '' || glob.length > MAX_GLOB_LENGTH)
    if (bad >= 0) throw new ConfigError(['protect', bad], `expected a path glob of 1 to ${MAX_GLOB_LENGTH} characters`)
    this.#globs = globs
  }

  covers(target: Target, surroundings: Surroundings): boolean {
    if (this.#globs.length === 0 || target.remote || target.zone === 'unknown') return false
    const key = `${surroundings.workspace}\0${surroundings.home}`
    if (this.#compiled?.key !== key)
      this.#compiled = { key, guards: this.#globs.flatMap((glob) => guardsOf(glob, surroundings)) }
    return this.#compiled.guards.some((guard) => guard(target))
  }
}

function guardsOf(glob: string, { workspace, home }: Surroundings): Guard[] {
  const slashed = isWindowsPath(workspace) || isWindowsPath(glob) ? glob.replaceAll('\\', '/') : glob
  // The folder before the first wildcard is a plain path, whatever characters the workspace has in its name.
  const [, start = '', rest = ''] = /^((?:[^*?[{(]*(?:\/|$))?)(.*)$/s.exec(slashed)!
  const base = /^~(?:\/|$)/.test(start) ? resolvePath(`.${start.slice(1)}`, home) : resolvePath(start || '.', workspace)
  return [...new Set([base, resolvePath(followLinks(base), base)])].map((folder) => {
    const matches = pathPattern(`~/${rest}`, folder === '/' ? '' : folder)
    const segments = segmentsOf(folder)
    const name = rest === '' ? segments.at(-1) : undefined
    return (target) => {
      if (target.path.length < 4096 && matches(target.path)) return true
      if (target.kind !== 'delete' && target.kind !== 'move') return false
      if (target.reaches(segments)) return true
      // A search from a folder above, as by `find . -name '*.db' -delete`.
      const [root, wanted] = target.path.toLowerCase().split('/**/')
      if (wanted === undefined || !`${folder.toLowerCase()}/`.startsWith(`${root}/`)) return false
      return name === undefined
        ? hasWildcard(wanted) && matches(`${folder}/${wanted}`) && rest !== '**'
        : wildcard(wanted)(name)
    }
  })
}
