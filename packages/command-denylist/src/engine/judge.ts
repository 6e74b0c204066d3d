import { ask, worstFirst } from '@dsh-gates/rules-core'
import type { Effect, FileEffect, PathSet, RunEffect } from '@dsh-gates/rules-core/shell'
import type { Project } from '../config/project-file.ts'
import type { Surroundings } from './context.ts'
import type { Place } from './places.ts'
import type { Facts, Finding, Rule } from './rule.ts'
import type { Rulebook } from './rulebook.ts'
import type { Reach } from './secrets.ts'
import { targetsOf, type Target } from './target.ts'
import { findingOf } from './wording.ts'

const MAX_TARGETS = 20_000
const MAX_LINKS = 32
const TOO_MANY_TARGETS: Effect = {
  kind: 'unreadable',
  why: 'limit',
  text: 'changes more paths than can be checked',
  origin: undefined,
  script: undefined,
}

/** Applies the rules to the effects of one call. */
export class Judge implements Facts {
  readonly surroundings: Surroundings
  readonly #book: Rulebook
  readonly #project: Project | undefined
  readonly #places: readonly Place[]
  /** Links that the call has made so far, and where they point. */
  readonly #links = new Map<string, string>()
  /** A loop changes the same file many times. */
  readonly #judged = new Map<string, readonly Objection[]>()
  #work = 0

  constructor(book: Rulebook, project: Project | undefined, surroundings: Surroundings, places: readonly Place[]) {
    this.#book = book
    this.#project = project
    this.surroundings = surroundings
    this.#places = places
  }

  /** Every finding, worst first. Each is about one effect. */
  findings(effects: readonly Effect[]): Finding[] {
    const found: Finding[] = []
    for (const next of effects) {
      const effect = this.#work > MAX_TARGETS ? TOO_MANY_TARGETS : next
      if (effect.kind === 'run') found.push(...this.#userFindings(effect))
      const objections = this.#objections(effect)
      if (objections.length > 0 && !this.isExempt(effect))
        for (const { rule, detail } of objections)
          found.push(findingOf(rule, effect, detail, this.surroundings, isOneCommand(effects)))
      if (effect === TOO_MANY_TARGETS) break
    }
    const problem = this.#project?.problem
    if (problem !== undefined)
      found.push(ask('project/invalid-file', `${problem}. Until the file is fixed, every command needs approval.`))
    return found.length > 1 ? worstFirst(found) : found
  }

  /** A tool call that changes DSH's plugins is held as a change of its files is. */
  reconfiguring(): Finding[] {
    const rule = this.#book.rules.find(({ id }) => id === 'self/settings')
    if (!rule) return []
    const would = {
      en: "change DSH's plugins or their settings, which can switch the gates off",
      zh: '更改 DSH 的插件或其设置，可能因此关闭关卡',
    }
    return [findingOf({ ...rule, would }, undefined, '', this.surroundings)]
  }

  /** Whether the config's `allow` covers it. */
  isExempt(effect: Effect): boolean {
    return this.#book.exemptions.covers(effect, this.surroundings)
  }

  /** Where a change lands: first where links lead, then the path as written if that differs. */
  targetsOf(effect: FileEffect): Target[] {
    this.#work += 1 + (effect.paths.path.length >> 7)
    return targetsOf(effect, this.#places, this.#links)
  }

  isScratch(paths: PathSet): boolean {
    if (paths.machine) return false
    const targets = this.targetsOf({
      kind: 'file',
      op: 'edit',
      paths,
      recursive: false,
      origin: undefined,
      script: undefined,
    })
    return targets.every((target) => target.zone === 'temp' && target.inner !== '')
  }

  isProtected(target: Target): boolean {
    return [this.#book.user, this.#project?.rules].some((rules) => rules?.protection.covers(target, this.surroundings))
  }

  isListedSecret(reach: Reach): boolean {
    return this.#book.secrets.isListed(reach, this.surroundings)
  }

  landingOf(move: FileEffect): Target | undefined {
    return move.to && this.targetsOf({ ...move, paths: move.to })[0]
  }

  isCovered(program: string): boolean {
    const indexes = [this.#book.commandRules, this.#book.user.patterns, this.#project?.rules?.patterns]
    return indexes.some((index) => index?.covers(program))
  }

  #userFindings(effect: RunEffect): Finding[] {
    const { origin } = effect
    const { home } = this.surroundings
    const own = this.#book.user.patterns.find(origin, home)
    const found = [
      ...(this.#project?.rules?.patterns.find(origin, home) ?? []),
      ...(own.length > 0 && this.isExempt(effect) ? [] : own),
    ]
    return found.map(({ value }) => ({ ...value(origin), effect }))
  }

  #objections(effect: Effect): readonly Objection[] {
    const those = (test: (rule: Rule) => boolean | string | undefined): Objection[] => {
      const found: Objection[] = []
      for (const rule of this.#book.rules) {
        const answer = test(rule)
        if (answer) found.push({ rule, detail: answer === true ? '' : answer })
      }
      return found
    }
    switch (effect.kind) {
      case 'run':
        return this.#commandObjections(effect)
      case 'file':
        return effect.op === 'read' ? those((rule) => rule.read?.(effect, this)) : this.#fileObjections(effect)
      case 'git':
        return those((rule) => rule.git?.(effect, this))
      case 'sql':
        return those((rule) => rule.sql?.(effect, this))
      case 'signal':
        return those((rule) => rule.signal?.(effect, this))
      case 'unreadable':
        return those((rule) => rule.unreadable?.(effect, this))
      case 'upload':
        return those((rule) => rule.upload?.(effect, this))
      case 'request':
        return those((rule) => rule.request?.(effect, this))
      default:
        return []
    }
  }

  #commandObjections(effect: RunEffect): Objection[] {
    const { origin, dryRun } = effect
    const matched = dryRun ? [] : this.#book.commandRules.find(origin, this.surroundings.home)
    if (matched.length === 0) return []
    const rules = [...new Set(matched.map(({ value }) => value))]
    return rules.filter((rule) => rule.when?.(origin, this, effect) ?? true).map((rule) => ({ rule, detail: '' }))
  }

  #fileObjections(effect: FileEffect): readonly Objection[] {
    const { op, paths, to } = effect
    if (op === 'link' && to && this.#links.size < MAX_LINKS) this.#links.set(to.path, paths.path)
    if (op === 'copy' || op === 'link') return []
    const key = [
      op,
      effect.recursive,
      effect.script,
      effect.emptiesInput,
      to?.path,
      this.#links.size,
      paths.kind,
      paths.machine,
      paths.asWritten,
      paths.path,
    ].join('\0')
    const known = this.#judged.get(key)
    if (known) return known
    const targets = this.targetsOf(effect)
    const found = this.#book.targetRules.flatMap((rule) => {
      // Where a link leads decides, but a rule that guards a path also guards the way there.
      const hit = targets.find((target, at) => (at === 0 || rule.guardsLinks) && rule.target!(target, this))
      return hit ? { rule, detail: hit.shown } : []
    })
    // To remove the home directory is to remove much that lesser rules are about. Only the user's own adds anything.
    const worst = found.find(({ rule }) => rule.action === 'deny')
    const objections = worst ? found.filter((one) => one === worst || one.rule.id === 'fs/protected') : found
    this.#judged.set(key, objections)
    return objections
  }
}

function isOneCommand(effects: readonly Effect[]): boolean {
  return effects.length < 16 && effects.filter(({ kind }) => kind === 'run').length === 1
}

interface Objection {
  readonly rule: Rule
  readonly detail: string
}
