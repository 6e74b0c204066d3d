import { worstFirst } from '@dsh-gates/rules-core'
import type { Effect, FileEffect, PathSet, RunEffect } from '@dsh-gates/rules-core/shell'
import { OwnRules, type Setting } from '../config/own-rules.ts'
import type { ProjectFiles } from '../config/project-files.ts'
import type { Surroundings } from './context.ts'
import type { Place } from './places.ts'
import type { Check, Finding, Rule, Test } from './rule.ts'
import type { Rulebook } from './rulebook.ts'
import type { Reach } from './secrets.ts'
import { targetsOf, type Links, type Target } from './target.ts'
import { allowLine, findingOf } from './wording.ts'

/** A move of one file counts three: its source, and two places where it may land. */
const MAX_TARGETS = 30_000
const MAX_LINKS = 32
const TOO_MANY_TARGETS: Effect = {
  kind: 'unreadable',
  why: 'limit',
  text: 'changes more paths than can be checked',
  origin: undefined,
  script: undefined,
}

/** Applies the rules to the effects of one call. */
export class Judge implements Check {
  readonly surroundings: Surroundings
  readonly #book: Rulebook
  readonly #own: OwnRules
  readonly #places: readonly Place[]
  readonly #links: Links = { made: new Map(), followed: new Map() }
  /** A loop changes the same file many times. */
  readonly #targets = new Map<string, Target[]>()
  readonly #judged = new Map<Target[], readonly Objection[]>()
  #work = 0
  #isOneCommand = false

  constructor(book: Rulebook, projects: ProjectFiles, surroundings: Surroundings, places: readonly Place[]) {
    this.#book = book
    this.#own = new OwnRules(book, projects, surroundings, (effect) => this.targetsOf(effect))
    this.surroundings = surroundings
    this.#places = places
  }

  /** Every finding, worst first. Each is about one effect. */
  findings(effects: readonly Effect[]): Finding[] {
    const found: Finding[] = []
    this.#isOneCommand = isOneCommand(effects)
    for (const next of effects) {
      const effect = this.#work > MAX_TARGETS ? TOO_MANY_TARGETS : next
      const builtIn = this.#builtIn(effect)
      const own = this.#own.findings(effect)
      if (builtIn.length + own.length > 0)
        found.push(...(effect.kind === 'run' ? [...own, ...builtIn] : [...builtIn, ...own]))
      if (effect === TOO_MANY_TARGETS) break
    }
    const onlyReads = effects.length > 0 && effects.every((one) => one.kind === 'file' && one.op === 'read')
    if (!onlyReads) found.push(...this.#own.unreadFiles())
    return found.length > 1 ? worstFirst(found) : found
  }

  /** What a built-in rule's objection comes to, after `allow`, `disable`, and the ids in `deny` and `ask`. */
  finding(rule: Rule, effect: Effect | undefined, detail: string): Finding | undefined {
    const setting = this.#own.settingOf(rule, effect)
    return setting && this.#worded({ rule, detail }, effect, setting)
  }

  /** A tool call that changes DSH's plugins is held as a change of its files is. */
  reconfiguring(): Finding[] {
    const rule = this.#book.rules.find(({ id }) => id === 'self/settings')!
    const would = {
      en: "change DSH's plugins or their settings, which can switch the gates off",
      zh: '更改 DSH 的插件或其设置，可能因此关闭关卡',
    }
    return worstFirst([this.finding({ ...rule, would }, undefined, '')])
  }

  /** Where a change lands: first where links lead, then the path as written if that differs. */
  targetsOf(effect: FileEffect): Target[] {
    const { op, recursive, script, paths, emptiesInput, to } = effect
    const key = [
      op,
      recursive,
      script,
      emptiesInput,
      to?.path,
      this.#links.made.size,
      paths.kind,
      paths.machine,
      paths.asWritten,
      paths.path,
    ].join('\0')
    const known = this.#targets.get(key)
    if (known) return known
    this.#work += 1 + (paths.path.length >> 7)
    const targets = targetsOf(effect, this.#places, this.#links)
    this.#targets.set(key, targets)
    return targets
  }

  zoneOf(effect: FileEffect): Target['zone'] {
    return targetsOf(effect, this.#places)[0]!.zone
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

  isListedSecret(reach: Reach): boolean {
    return this.#book.secrets.isListed(reach, this.surroundings)
  }

  landingOf(move: FileEffect): Target | undefined {
    return move.to && this.targetsOf({ ...move, paths: move.to })[0]
  }

  isCovered(program: string): boolean {
    return this.#book.commandRules.covers(program) || this.#own.covers(program)
  }

  #builtIn(effect: Effect): Finding[] {
    const objections = this.#objections(effect)
    if (objections.length === 0) return []
    const held = objections.flatMap((objection) => {
      const setting = this.#own.settingOf(objection.rule, effect)
      return setting ? { objection, setting } : []
    })
    // To remove the home directory is to remove much that lesser rules are about.
    const worst = effect.kind === 'file' ? held.find(({ setting }) => setting.action === 'deny') : undefined
    return (worst ? [worst] : held).map(({ objection, setting }) => this.#worded(objection, effect, setting))
  }

  #worded({ rule, detail }: Objection, effect: Effect | undefined, { action, setBy }: Setting): Finding {
    const finding = findingOf(rule, effect, detail, this.surroundings, this.#isOneCommand)
    if (!setBy) return finding
    // Someone asked for it by name, so it holds whatever is on the disk. `disable` would not lift it.
    const exemption = setBy === 'config' ? allowLine(effect, this.surroundings) : undefined
    return { ...finding, action, exemption, localWork: undefined }
  }

  #objections(effect: Effect): readonly Objection[] {
    if (effect.kind === 'run') return this.#commandObjections(effect)
    if (effect.kind === 'file' && effect.op !== 'read') return this.#fileObjections(effect)
    if (effect.kind === 'may-replace') return []
    const kind = effect.kind === 'file' ? 'read' : effect.kind
    const found: Objection[] = []
    for (const rule of this.#book.rulesAbout[kind]) {
      const answer = (rule[kind] as Test<Effect>)(effect, this)
      if (answer) found.push({ rule, detail: answer === true ? '' : answer })
    }
    return found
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
    if (op === 'link' && to && this.#links.made.size < MAX_LINKS) this.#links.made.set(to.path, paths.path)
    if (op === 'copy' || op === 'link') return []
    const targets = this.targetsOf(effect)
    const known = this.#judged.get(targets)
    if (known) return known
    const found: Objection[] = []
    for (const rule of this.#book.rulesAbout.target) {
      // Where a link leads decides, but a rule that guards a path also guards the way there.
      const hit = targets.find((target, at) => (at === 0 || rule.guardsLinks) && rule.target!(target, this))
      if (hit) found.push({ rule, detail: hit.shown })
    }
    this.#judged.set(targets, found)
    return found
  }
}

function isOneCommand(effects: readonly Effect[]): boolean {
  return effects.length < 16 && effects.filter(({ kind }) => kind === 'run').length === 1
}

interface Objection {
  readonly rule: Rule
  readonly detail: string
}
