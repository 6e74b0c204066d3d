import { worstFirst } from '@dsh-gates/rules-core'
import { cached } from '@dsh-gates/rules-core/internal'
import { fileEffect, type Effect, type FileEffect, type PathSet } from '@dsh-gates/rules-core/shell'
import { patternFindings, protectFindings, settingOf, unreadFiles } from '../config/own-rules.ts'
import { Search } from '../config/path-lists.ts'
import { PatternIndex } from '../config/patterns.ts'
import { ProjectsInReach, type ProjectFiles } from '../config/project-files.ts'
import { branchSwitchedTo } from '../config/pushes.ts'
import type { UserRules } from '../config/user-rules.ts'
import { RULES, ruleWithId } from '../packs/index.ts'
import type { Surroundings } from './context.ts'
import { placesOf } from './places.ts'
import type { Check, Finding, Rule, Test } from './rule.ts'
import { isListed, type Reach } from './secrets.ts'
import { Targets, type Target } from './target.ts'
import { allowLine, findingOf } from './wording.ts'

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
  /** The branch that an earlier part of the call has switched to. */
  branch: string | undefined
  readonly #files: ProjectFiles
  #projects: ProjectsInReach | undefined
  #targets: Targets | undefined
  #search: Search | undefined

  constructor(effects: readonly Effect[], surroundings: Surroundings, config: UserRules, files: ProjectFiles) {
    this.effects = effects
    this.surroundings = surroundings
    this.config = config
    this.#files = files
  }

  // Most calls need few of these three. One that only reads a file needs none, and so does not look at the disk.
  get projects(): ProjectsInReach {
    return (this.#projects ??= new ProjectsInReach(this.#files, this.surroundings))
  }

  get targets(): Targets {
    return (this.#targets ??= new Targets(placesOf(this.surroundings)))
  }

  get search(): Search {
    return (this.#search ??= new Search())
  }

  /** Every finding, worst first. Each is about one effect. */
  findings(): Finding[] {
    const found: Finding[] = []
    for (const next of this.effects) {
      const effect = this.#targets?.areTooMany ? TOO_MANY_TARGETS : next
      for (const finding of this.#about(effect, found.at(-1))) found.push(finding)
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

  zoneOf(effect: FileEffect): Target['zone'] {
    return new Targets(placesOf(this.surroundings)).of(effect)[0]!.zone
  }

  isScratch(paths: PathSet): boolean {
    if (paths.machine) return false
    const targets = this.targets.of({ ...fileEffect('edit', '/', '/'), paths })
    return targets.every((target) => target.zone === 'temp' && target.inner !== '')
  }

  isListedSecret(reach: Reach): boolean {
    const listed = this.config.secrets?.(this.surroundings.workspace, this.surroundings.home)
    return listed !== undefined && isListed(reach, listed, this.surroundings)
  }

  landingOf(move: FileEffect): Target | undefined {
    return move.to && this.targets.of({ ...move, paths: move.to })[0]
  }

  isCovered(program: string): boolean {
    const own = [this.config, ...this.projects.everywhere.map(({ rules }) => rules)]
    return COMMANDS.covers(program) || own.some((rules) => rules?.patterns.covers(program))
  }

  #about(effect: Effect, last: Finding | undefined): Finding[] {
    if (effect.kind === 'run') {
      this.branch = branchSwitchedTo(effect.origin) ?? this.branch
      return joined(patternFindings(effect, this), this.#builtIn(effect))
    }
    if (effect.kind === 'file' && effect.op === 'read') return this.#builtIn(effect)
    const isPush = effect.kind === 'git' && effect.op === 'push'
    return joined(this.#builtIn(effect), isPush ? patternFindings(effect, this) : protectFindings(effect, this, last))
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
    if (op === 'link' && to) this.targets.addLink(to.path, paths.path)
    if (op === 'copy' || op === 'link') return []
    const targets = this.targets.of(effect)
    // Where a link leads decides, but a rule that guards a path also guards the way there.
    const hitBy = (rule: Rule) => targets.find((one, at) => (at === 0 || rule.guardsLinks) && rule.target!(one, this))
    const found = this.#objections(rulesWith('target'), effect, (rule) => hitBy(rule)?.shown)
    // To remove the home directory is to remove much that lesser rules are about.
    const worst = found.find(({ action }) => action === 'deny')
    return worst ? [worst] : found
  }

  #objections(rules: readonly Rule[], effect: Effect, test: (rule: Rule) => ReturnType<Test<Effect>>): Finding[] {
    const found: Finding[] = []
    for (const rule of rules) {
      const answer = test(rule)
      const finding = answer && this.finding(rule, effect, answer === true ? '' : answer)
      if (finding) found.push(finding)
    }
    return found
  }
}

const joined = (first: Finding[], second: Finding[]): Finding[] => (first.length > 0 ? first.concat(second) : second)
