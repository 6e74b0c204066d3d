import { posix } from 'node:path'
import { programName, resolvePath, type Effect, type Invocation } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import { PatternIndex, termOf, type Pattern } from './patterns.ts'
import { checkPattern } from './user-rules.ts'

/** The `allow` patterns. One exempts the command that it matches and whatever that command starts. */
export class Exemptions {
  readonly #index: PatternIndex<true> | undefined

  constructor(patterns: readonly string[]) {
    this.#index = patterns.length > 0 ? new PatternIndex() : undefined
    for (const [at, pattern] of patterns.entries()) this.#index?.add(checkPattern(pattern, ['allow', at]), true)
  }

  /** It does not cover a redirect, nor a command that is too much to read. */
  covers(effect: Effect, surroundings: Surroundings): boolean {
    const { origin } = effect
    if (!this.#index || !origin || (effect.kind === 'unreadable' && effect.why === 'limit')) return false
    if (effect.kind !== 'file') return this.#matching(origin, surroundings).length > 0
    return !effect.redirect && this.#coversPath(origin, effect.paths.path, surroundings)
  }

  /** A pattern that names paths exempts only those, so `rm -rf ~/.cache/x` does not let `rm -rf ~/.cache/x ~` through. */
  #coversPath(call: Invocation, word: string, surroundings: Surroundings): boolean {
    const spellings = spellingsOf(resolvePath(word, call.cwd), surroundings)
    return this.#matching(call, surroundings).some(({ words }) => {
      const programAt = words.findIndex((written) => programName(written) === call.program)
      const paths = programAt < 0 ? [] : words.slice(programAt + 1).filter((written) => !written.startsWith('-'))
      return paths.length === 0 || paths.some((written) => spellings.some(termOf(written.replace(/^of=/, '')).test))
    })
  }

  #matching(call: Invocation | undefined, surroundings: Surroundings): Pattern[] {
    if (!this.#index || !call) return []
    return [
      ...this.#index.find(call, surroundings.home).map((entry) => entry.pattern),
      ...this.#matching(call.parent, surroundings),
    ]
  }
}

/** The ways in which a pattern may name a path: absolute, from `~` or from the workspace, with or without a last `/*`. */
function spellingsOf(path: string, { home, workspace }: Surroundings): string[] {
  const fromHome = `${path}/`.startsWith(`${home}/`) ? [`~${path.slice(home.length)}`] : []
  const spellings = [path, ...fromHome, posix.relative(`/${workspace}`, `/${path}`) || '.']
  return spellings
    .flatMap((spelling) => [spelling, spelling.replace(/\/\*$/, '')])
    .map((spelling) => spelling.toLowerCase())
}
