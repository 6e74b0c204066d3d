import { worstFirst } from '@dsh-gates/rules-core'
import {
  fileEffect,
  type Effect,
  type FileEffect,
  type PathSet,
  type RunEffect,
  type UnreadableEffect,
} from '@dsh-gates/rules-core/shell'
import { addPatternFindings, addProtectFindings, settingOf, unreadFiles } from '../config/own-rules.ts'
import { Search } from '../config/path-lists.ts'
import { PatternIndex } from '../config/patterns.ts'
import { ProjectsInReach, type ProjectFiles } from '../config/project-files.ts'
import { branchSwitchedTo } from '../config/pushes.ts'
import type { UserRules } from '../config/user-rules.ts'
import { RULES, ruleWithId } from '../packs/index.ts'
import type { Surroundings } from './context.ts'
import type { Check, Finding, Rule, Test } from './rule.ts'
import { isListed, type Reach } from './secrets.ts'
import { Targets, type Target } from './target.ts'
import { allowLine, findingOf } from './wording.ts'

const TOO_MANY_TARGETS: UnreadableEffect = {
  kind: 'unreadable',
  why: 'limit',
  text: 'changes more paths than can be checked',
  origin: undefined,
  script: undefined,
}

const COMMANDS = new PatternIndex<Rule>()
for (const rule of RULES) for (const pattern of rule.commands ?? []) COMMANDS.add(pattern, rule)

const rulesWith = (test: keyof Rule): Rule[] => RULES.filter((rule) => rule[test])
const FOR_CHANGES = rulesWith('target')
const FOR_READS = rulesWith('read')
const BY_KIND = new Map(
  (['git', 'signal', 'sql', 'upload', 'request', 'unreadable'] as const).map((kind) => [kind, rulesWith(kind)]),
)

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
    return (this.#targets ??= new Targets(this.surroundings))
  }

  get search(): Search {
    return (this.#search ??= new Search())
  }

  /** Every finding, worst first. Each is about one effect. */
  findings(): Finding[] {
    const found: Finding[] = []
    let onlyReads = this.effects.length > 0
    for (const effect of this.effects) {
      if (this.#targets?.areTooMany) {
        this.#aboutOther(TOO_MANY_TARGETS, found)
        break
      }
      onlyReads &&= effect.kind === 'file' && effect.op === 'read'
      if (effect.kind === 'run') this.#aboutRun(effect, found)
      else if (effect.kind !== 'file') this.#aboutOther(effect, found)
      else if (effect.op !== 'read') this.#aboutChange(effect, found)
      else for (const rule of FOR_READS) this.#note(rule, effect, rule.read!(effect, this), found)
    }
    if (!onlyReads && this.projects.broken.length > 0) found.push(...unreadFiles(this))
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
    return new Targets(this.surroundings).of(effect)[0]!.zone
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

  #aboutRun(effect: RunEffect, found: Finding[]): void {
    const { origin, git, dryRun } = effect
    if (git) this.branch = branchSwitchedTo(git) ?? this.branch
    addPatternFindings(effect, this, found)
    for (const rule of dryRun ? [] : COMMANDS.find(origin, this.surroundings.home))
      this.#note(rule, effect, rule.when?.(origin, this, effect) ?? true, found)
  }

  #aboutChange(effect: FileEffect, found: Finding[]): void {
    const { op, paths, to } = effect
    const [last, from] = [found.at(-1), found.length]
    if (op === 'link' && to) this.targets.addLink(to.path, paths.path)
    const targets = op === 'copy' || op === 'link' ? [] : this.targets.of(effect)
    const real = targets[0]
    const asWritten = targets[1]
    for (const rule of real ? FOR_CHANGES : []) {
      // Where a link leads decides, but a rule that guards a path also guards the way there.
      if (rule.target!(real!, this)) this.#note(rule, effect, real!.shown, found)
      else if (asWritten && rule.guardsLinks && rule.target!(asWritten, this))
        this.#note(rule, effect, asWritten.shown, found)
    }
    // To remove the home directory is to remove much that lesser rules are about.
    const worst = found.length > from + 1 && found.slice(from).find(({ action }) => action === 'deny')
    if (worst) found.splice(from, Infinity, worst)
    addProtectFindings(effect, this, last, found)
  }

  #aboutOther(effect: Exclude<Effect, RunEffect | FileEffect>, found: Finding[]): void {
    const last = found.at(-1)
    const isPush = effect.kind === 'git' && effect.op === 'push'
    for (const rule of effect.kind === 'may-replace' ? [] : BY_KIND.get(effect.kind)!) {
      const answer = (rule as unknown as Record<string, Test<Effect>>)[effect.kind]!(effect, this)
      // A clone in a temp folder may be deleted outright, so anything else may be done to it too.
      if (answer && (effect.kind !== 'git' || isPush || !this.isScratch(effect.repository)))
        this.#note(rule, effect, answer, found)
    }
    if (isPush) addPatternFindings(effect, this, found)
    else addProtectFindings(effect, this, last, found)
  }

  #note(rule: Rule, effect: Effect, answer: ReturnType<Test<Effect>>, found: Finding[]): void {
    const finding = answer && this.finding(rule, effect, answer === true ? '' : answer)
    if (finding) found.push(finding)
  }
}
