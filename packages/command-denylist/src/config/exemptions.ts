import { posix } from 'node:path'
import { cached, fromHome, programName, resolvePath } from '@dsh-gates/rules-core/internal'
import type { Effect, GitEffect, Invocation } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import { canonical, PatternIndex, testOf, wordsOf } from './patterns.ts'

/** The `allow` patterns. One exempts the command that it matches and whatever that command starts. */
export class Exemptions {
  readonly #index = new PatternIndex<string>()
  /** One command can have thousands of effects. */
  readonly #matched = new WeakMap<Invocation, string[]>()

  constructor(patterns: readonly string[]) {
    for (const pattern of patterns) this.#index.add(pattern, pattern)
  }

  /**
   * A pattern that names paths or branches exempts only those, so `rm -rf ~/.cache/x` does not let `rm -rf ~/.cache/x ~`
   * through. None covers a redirect, or a command that is too much to read.
   */
  covers(effect: Effect, surroundings: Surroundings): boolean {
    const { origin } = effect
    if (this.#index.isEmpty || !origin || (effect.kind === 'unreadable' && effect.why === 'limit')) return false
    if (effect.kind === 'file' && effect.redirect) return false
    return this.#matching(origin, surroundings.home).some((pattern) => {
      const operands = operandsOf(pattern, origin).map(testOf)
      const isNamed = (text: string): boolean => operands.some((test) => test(canonical(text)))
      const namesPath = (path: string): boolean => spellingsOf(path, surroundings).some(isNamed)
      // What a script does is not among the words of the command that starts it.
      if (operands.length === 0 || effect.script !== origin.script) return true
      if (effect.kind === 'file') return namesPath(effect.paths.path)
      if (effect.kind !== 'git') return true
      const { paths, refs } = namesIn(effect)
      if (![...paths, ...refs].some(isNamed)) return true
      return refs.every(isNamed) && paths.every((path) => namesPath(resolvePath(path, effect.repository.path)))
    })
  }

  #matching(call: Invocation | undefined, home: string): string[] {
    if (!call) return []
    return [...cached(this.#matched, call, () => this.#index.find(call, home)), ...this.#matching(call.parent, home)]
  }
}

/** The pattern's words for this program, which may stand after a wrapper such as `sudo`, less its flags. */
function operandsOf(pattern: string, { program }: Invocation): string[] {
  const words = wordsOf(pattern)
  const programAt = words.findIndex((word) => word.split('|').map(programName).includes(program))
  const operands = programAt < 0 ? [] : words.slice(programAt + 1).filter((word) => !word.startsWith('-'))
  return operands.map((word) => word.replace(/^of=/, ''))
}

function namesIn(effect: GitEffect): { paths: readonly string[]; refs: readonly string[] } {
  if ('pathspecs' in effect) return { paths: effect.pathspecs, refs: [] }
  if (effect.op === 'checkout') return { paths: effect.names, refs: [] }
  if (effect.op === 'push') return { paths: [], refs: effect.refspecs }
  const refs = effect.op === 'delete-refs' ? effect.refs : []
  return { paths: [], refs: refs.map((ref) => ref.replace(/^refs\/\w+\//, '')) }
}

/**
 * The ways in which a pattern may name a path, or the folder that a search or a last `/*` starts in: absolute, from `~`,
 * from the workspace, or from the folder that the call starts in.
 */
function spellingsOf(path: string, { home, workspace, cwd }: Surroundings): string[] {
  return [...new Set([path, path.replace(/\/\*$|\/\*\*.*/s, '')])].flatMap((one) => [
    one,
    fromHome(one, home),
    ...[...new Set([workspace, cwd])].map((folder) => posix.relative(`/${folder}`, `/${one}`) || '.'),
  ])
}
