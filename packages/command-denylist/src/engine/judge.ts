import { worstFirst } from '@dsh-gates/rules-core'
import { Listings } from '@dsh-gates/rules-core/facts'
import { cached } from '@dsh-gates/rules-core/internal'
import { fileEffect, type Effect, type FileEffect, type PathSet } from '@dsh-gates/rules-core/shell'
import { patternFindings, protectFindings, settingOf, unreadFiles } from '../config/own-rules.ts'
import { Budget } from '../config/path-lists.ts'
import { PatternIndex } from '../config/patterns.ts'
import { ProjectsInReach, type ProjectFiles } from '../config/project-files.ts'
import { branchSwitchedTo } from '../config/pushes.ts'
import type { UserRules } from '../config/user-rules.ts'
import { RULES, ruleWithId } from '../packs/index.ts'
import type { Surroundings } from './context.ts'
import { placesOf } from './places.ts'
import type { Check, Finding, Rule, Test } from './rule.ts'
import { isListed, type Reach } from './secrets.ts'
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

const COMMANDS = new PatternIndex<Rule>()
for (const rule of RULES) for (const pattern of rule.commands ?? []) COMMANDS.add(pattern, rule)

const byTest = new Map<keyof Rule, Rule[]>()
const rulesWith = (test: keyof Rule): Rule[] => cached(byTest, test, () => RULES.filter((rule) => rule[test]))

/** Applies the rules to the effects of one call, and keeps what it has found out about that call. */
export class Judge implements Check {
  readonly effects: readonly Effect[]
  readonly surroundings: Surroundings
  readonly config: UserRules
  readonly listings: Listings = new Listings()
  readonly budget: Budget = new Budget()
  /** The branch that an earlier part of the call has switched to. */
  branch: string | undefined
  readonly #files: ProjectFiles
  #projects: ProjectsInReach | undefined
  readonly #links: Links = { made: new Map(), followed: new Map() }
  /** A loop changes the same file many times. */
  readonly #targets = new Map<string, Target[]>()
  #work = 0

  constructor(effects: readonly Effect[], surroundings: Surroundings, config: UserRules, files: ProjectFiles) {
    this.effects = effects
    this.surroundings = surroundings
    this.config = config
    this.#files = files
  }

  /** A call that only reads a file has no need of them, and so does not look at the disk. */
  get projects(): ProjectsInReach {
    return (this.#projects ??= new ProjectsInReach(this.#files, this.surroundings))
  }

  /** Every finding, worst first. Each is about one effect. */
  findings(): Finding[] {
    const found: Finding[] = []
    for (const next of this.effects) {
      const effect = this.#work > MAX_TARGETS ? TOO_MANY_TARGETS : next
      if (effect.kind === 'run') this.branch = branchSwitchedTo(effect.origin) ?? this.branch
      if (effect.kind === 'run') found.push(...patternFindings(effect, this), ...this.#builtIn(effect))
      else if (effect.kind === 'git' && effect.op === 'push')
        found.push(...this.#builtIn(effect), ...patternFindings(effect, this))
      else found.push(...this.#builtIn(effect), ...protectFindings(effect, this, found.at(-1)))
      if (effect === TOO_MANY_TARGETS) break
    }
    const onlyReads = this.effects.length > 0 && this.effects.every((one) => one.kind === 'file' && one.op === 'read')
    if (!onlyReads) found.push(...unreadFiles(this))
    return found.length > 1 ? worstFirst(found) : found
  }

  /** What a built-in rule's objection comes to, after `allow`, `disable`, and the ids in `deny` and `ask`. */
  finding(rule: Rule, effect: Effect | undefined, detail: string): Finding | undefined {
    const setting = settingOf(rule, effect, this)
    if (!setting) return undefined
    const isOneCommand = this.effects.length < 16 && this.effects.filter(({ kind }) => kind === 'run').length === 1
    const finding = findingOf(rule, effect, detail, this.surroundings, isOneCommand)
    if (!setting.setBy) return finding
    // Someone asked for it by name, so it holds whatever is on the disk. `disable` would not lift it.
    const exemption = setting.setBy === 'config' ? allowLine(effect, this.surroundings) : undefined
    return { ...finding, action: setting.action, exemption, localWork: undefined }
  }

  /** A tool call that changes DSH's plugins is held as a change of its files is. */
  reconfiguring(): Finding[] {
    const would = {
      en: "change DSH's plugins or their settings, which can switch the gates off",
      zh: '更改 DSH 的插件或其设置，可能因此关闭关卡',
    }
    return worstFirst([this.finding({ ...ruleWithId('self/settings'), would }, undefined, '')])
  }

  /** Where a change lands: first where links lead, then the path as written if that differs. */
  targetsOf(effect: FileEffect): Target[] {
    const { op, recursive, script, paths, emptiesInput, to } = effect
    const key = JSON.stringify([op, recursive, script, paths, emptiesInput, to?.path, this.#links.made.size])
    return cached(this.#targets, key, () => {
      this.#work += 1 + (paths.path.length >> 7)
      return targetsOf(effect, placesOf(this.surroundings), this.#links)
    })
  }

  zoneOf(effect: FileEffect): Target['zone'] {
    return targetsOf(effect, placesOf(this.surroundings))[0]!.zone
  }

  isScratch(paths: PathSet): boolean {
    if (paths.machine) return false
    const targets = this.targetsOf({ ...fileEffect('edit', '/', '/'), paths })
    return targets.every((target) => target.zone === 'temp' && target.inner !== '')
  }

  isListedSecret(reach: Reach): boolean {
    const listed = this.config.secrets?.(this.surroundings.workspace, this.surroundings.home)
    return listed !== undefined && isListed(reach, listed, this.surroundings)
  }

  landingOf(move: FileEffect): Target | undefined {
    return move.to && this.targetsOf({ ...move, paths: move.to })[0]
  }

  isCovered(program: string): boolean {
    const own = [this.config, ...this.projects.everywhere.map(({ rules }) => rules)]
    return COMMANDS.covers(program) || own.some((rules) => rules?.patterns.covers(program))
  }

  #builtIn(effect: Effect): Finding[] {
    if (effect.kind === 'may-replace' || (effect.kind === 'run' && effect.dryRun)) return []
    if (effect.kind === 'file' && effect.op !== 'read') return this.#aboutChange(effect)
    if (effect.kind === 'run') {
      const rules = COMMANDS.find(effect.origin, this.surroundings.home)
      return this.#objections(rules, effect, ({ when }) => when?.(effect.origin, this, effect) ?? true)
    }
    const kind = effect.kind === 'file' ? 'read' : effect.kind
    const found = this.#objections(rulesWith(kind), effect, (rule) => (rule[kind] as Test<Effect>)(effect, this))
    // A clone in a temp folder may be deleted outright, so anything else may be done to it too.
    const isLocalGit = effect.kind === 'git' && effect.op !== 'push'
    return found.length > 0 && isLocalGit && this.isScratch(effect.repository) ? [] : found
  }

  #aboutChange(effect: FileEffect): Finding[] {
    const { op, paths, to } = effect
    if (op === 'link' && to && this.#links.made.size < MAX_LINKS) this.#links.made.set(to.path, paths.path)
    if (op === 'copy' || op === 'link') return []
    const targets = this.targetsOf(effect)
    // Where a link leads decides, but a rule that guards a path also guards the way there.
    const hitBy = (rule: Rule) => targets.find((one, at) => (at === 0 || rule.guardsLinks) && rule.target!(one, this))
    const found = this.#objections(rulesWith('target'), effect, (rule) => hitBy(rule)?.shown)
    // To remove the home directory is to remove much that lesser rules are about.
    const worst = found.find(({ action }) => action === 'deny')
    return worst ? [worst] : found
  }

  #objections(rules: readonly Rule[], effect: Effect, test: (rule: Rule) => ReturnType<Test<Effect>>): Finding[] {
    return rules.flatMap((rule) => {
      const answer = test(rule)
      return (answer && this.finding(rule, effect, answer === true ? '' : answer)) || []
    })
  }
}
