import { posix } from 'node:path'
import { programName, resolvePath, type Invocation } from '@dsh-gates/rules-core/shell'
import type { Scene } from '../engine/context.ts'
import { PatternIndex, termOf, type Pattern } from './patterns.ts'
import { checkPattern } from './user-rules.ts'

/** The `allow` patterns. One exempts the command that it matches and whatever that command starts. */
export class Exemptions {
  readonly #index: PatternIndex<true> | undefined

  constructor(patterns: readonly string[]) {
    this.#index = patterns.length > 0 ? new PatternIndex() : undefined
    for (const [at, pattern] of patterns.entries()) this.#index?.add(checkPattern(pattern, ['allow', at]), true)
  }

  coversCommand(call: Invocation | undefined, scene: Scene): boolean {
    return this.#matching(call, scene).length > 0
  }

  /** A pattern that names paths exempts only those, so `rm -rf ~/.cache/x` does not let `rm -rf ~/.cache/x ~` through. */
  coversPath(call: Invocation, word: string, scene: Scene): boolean {
    const spellings = spellingsOf(resolvePath(word, call.cwd), scene)
    return this.#matching(call, scene).some(({ words }) => {
      const programAt = words.findIndex((written) => programName(written) === call.program)
      const paths = programAt < 0 ? [] : words.slice(programAt + 1).filter((written) => !written.startsWith('-'))
      return paths.length === 0 || paths.some((written) => spellings.some(termOf(written.replace(/^of=/, '')).test))
    })
  }

  #matching(call: Invocation | undefined, scene: Scene): Pattern[] {
    if (!this.#index || !call) return []
    return [...this.#index.find(call, scene.home).map((entry) => entry.pattern), ...this.#matching(call.parent, scene)]
  }
}

/** The ways in which a pattern may name a path: absolute, from `~` or from the workspace, with or without a last `/*`. */
function spellingsOf(path: string, { home, workspace }: Scene): string[] {
  const fromHome = `${path}/`.startsWith(`${home}/`) ? [`~${path.slice(home.length)}`] : []
  const spellings = [path, ...fromHome, posix.relative(`/${workspace}`, `/${path}`) || '.']
  return spellings
    .flatMap((spelling) => [spelling, spelling.replace(/\/\*$/, '')])
    .map((spelling) => spelling.toLowerCase())
}
