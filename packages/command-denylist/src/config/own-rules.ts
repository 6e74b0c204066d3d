// Applies what people wrote, in the gate's config and in their projects' files, to the effects of one call.
import { ask, type Words } from '@dsh-gates/rules-core'
import { branchOf, repositoryOf } from '@dsh-gates/rules-core/facts'
import { located } from '@dsh-gates/rules-core/host/config'
import { isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { fileEffect, type Effect, type FileEffect, type Invocation } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import type { Finding, Rule } from '../engine/rule.ts'
import { ALWAYS_ON, type Rulebook } from '../engine/rulebook.ts'
import type { Target } from '../engine/target.ts'
import { commandLine, printable } from '../engine/text.ts'
import { allowLine, findingOf } from '../engine/wording.ts'
import { distinct, ProjectsInReach, type Project, type ProjectFiles } from './project-files.ts'
import { changesOf, Listings, reachedBy, type Change } from './protected-reach.ts'
import { branchSwitchedTo, pushSpellings } from './pushes.ts'
import type { UserRule } from './schema.ts'
import type { UserRules } from './user-rules.ts'

const PROTECTED = 'fs/protected'
/** How make, git, npm, pnpm, yarn and terraform are told to work in another folder. */
const FOLDER_FLAG = /^(?:-C|-chdir|--(?:directory|dir|cwd|prefix))(?:=(.*))?$/s

/** What people have made of a built-in rule. */
export interface Setting {
  readonly action: 'ask' | 'deny'
  /** Absent if nobody has named the rule. */
  readonly setBy?: 'config' | 'project'
}

export class OwnRules {
  readonly #book: Rulebook
  readonly #surroundings: Surroundings
  readonly #targetsOf: (effect: FileEffect) => readonly Target[]
  readonly #files: ProjectFiles
  #inReach: ProjectsInReach | undefined
  #disk: Listings | undefined
  #lastHit: { origin: Invocation | undefined; path: string } | undefined
  /** The branch that an earlier part of the call has switched to. */
  #branch: string | undefined

  constructor(
    book: Rulebook,
    files: ProjectFiles,
    surroundings: Surroundings,
    targetsOf: (effect: FileEffect) => readonly Target[],
  ) {
    this.#book = book
    this.#surroundings = surroundings
    this.#targetsOf = targetsOf
    this.#files = files
  }

  /** A call that only reads a file has no need of them, and so does not look at the disk. */
  get #projects(): ProjectsInReach {
    return (this.#inReach ??= new ProjectsInReach(this.#files, this.#surroundings))
  }

  /** Give it the effects in order. */
  findings(effect: Effect): Finding[] {
    if (effect.kind === 'run') {
      if (effect.program === 'git') this.#branch = branchSwitchedTo(effect.origin) ?? this.#branch
      return this.#byPattern(effect, () => [effect.origin])
    }
    if (effect.kind === 'file' && effect.op === 'read') return []
    if (effect.kind !== 'git' || effect.op !== 'push') return this.#byProtection(effect)
    const { path, machine } = effect.repository
    const dotGit = (): string => effect.gitDir?.path ?? `${repositoryOf(path, this.#surroundings.home) ?? path}/.git`
    const branch = (): string | undefined => this.#branch ?? (machine ? undefined : branchOf(dotGit()))
    return this.#byPattern(effect, () => pushSpellings(effect, branch))
  }

  /** One for each rule file with a mistake that the call has reached. */
  unreadFiles(): Finding[] {
    if (this.#projects.broken.size === 0) return []
    if (this.#projects.broken.size === 0) return []
    return Array.from(this.#projects.broken.values(), ({ problems }) => {
      const { en, zh } = located(problems[0]!)
      return ask(
        'project/invalid-file',
        `${en}. Until the file is fixed, every command and file change needs approval.`,
        {
          en: `This cannot be checked against the project's rules, as their file has a mistake. ${en}`,
          zh: `项目的规则文件有错误，所以无法按其中的规则检查这次调用。${zh}`,
        },
      )
    })
  }

  /** Undefined if the rule is off for this effect. A project's word can only tighten, and nothing personal lifts it. */
  settingOf(rule: Rule, effect: Effect | undefined): Setting | undefined {
    const ids = [rule.id, rule.id.slice(0, rule.id.indexOf('/'))]
    if (rule.id === ALWAYS_ON) return { action: rule.action }
    const { user, disabled } = this.#book
    const named = ids.find((id) => user.actions.has(id) || disabled.has(id))
    const own = named === undefined ? rule.action : user.actions.get(named)
    const personal = own && effect && this.#isExempt(effect) ? undefined : own
    const projects = effect ? this.#projectsOf(effect) : this.#projects.everywhere
    const team = projects.flatMap(({ rules }) => rules?.actions.get(ids[0]!) ?? rules?.actions.get(ids[1]!) ?? [])
    if (team.length > 0) return { action: [personal, ...team].includes('deny') ? 'deny' : 'ask', setBy: 'project' }
    return personal && { action: personal, ...(named !== undefined && { setBy: 'config' }) }
  }

  /** Whether some pattern is about this program. */
  covers(program: string): boolean {
    return [this.#book.user, ...this.#projects.everywhere.map(({ rules }) => rules)].some((rules) =>
      rules?.patterns.covers(program),
    )
  }

  #isExempt(effect: Effect): boolean {
    return this.#book.exemptions.covers(effect, this.#surroundings)
  }

  #projectsOf(effect: Effect): readonly Project[] {
    if (effect.kind === 'file') return this.#projectsAround(this.#targetsOf(effect))
    const { origin } = effect
    if (!origin || origin.machine) return this.#projects.everywhere
    const at = origin.args.findIndex((arg) => arg.startsWith('-') && FOLDER_FLAG.test(arg))
    const named = at < 0 ? undefined : (FOLDER_FLAG.exec(origin.args[at]!)![1] ?? origin.args[at + 1])
    const here = this.#projects.at(origin.cwd)
    return named ? distinct([...here, ...this.#projects.at(resolvePath(named, origin.cwd))]) : here
  }

  #projectsAround(targets: readonly Target[]): readonly Project[] {
    const found = targets.flatMap(({ path, recursive, remote }) => {
      if (remote) return this.#projects.everywhere
      return this.#projects.at(recursive ? path : path.slice(0, path.lastIndexOf('/')) || '/')
    })
    return found.length > 1 ? distinct(found) : found
  }

  #byPattern(effect: Effect, spellings: () => readonly Invocation[]): Finding[] {
    const projects = this.#projectsOf(effect)
    if (projects.length === 0 && this.#book.user.patterns.isEmpty) return []
    const { home } = this.#surroundings
    const matches = (rules: UserRules | undefined): UserRule[] => {
      if (!rules || rules.patterns.isEmpty) return []
      return spellings().flatMap((call) => rules.patterns.find(call, home).map(({ value }) => value))
    }
    const found: Finding[] = []
    for (const { rules, file } of projects) {
      for (const rule of matches(rules)) found.push(patternFinding(rule, effect, this.#fromHome(file)))
    }
    const own = matches(this.#book.user)
    if (own.length === 0 || this.#isExempt(effect)) return found
    const exemption = allowLine(effect, this.#surroundings)
    return [...found, ...own.map((rule) => ({ ...patternFinding(rule, effect, undefined), exemption }))]
  }

  #byProtection(effect: Effect): Finding[] {
    const { workspace, home } = this.#surroundings
    const { user, disabled } = this.#book
    const found: Finding[] = []
    for (const change of changesOf(effect, home)) {
      const targets = this.#targetsOf(change.effect)
      const disk = (this.#disk ??= new Listings())
      const check = (rules: UserRules | undefined, base: string, file?: string): void => {
        if (!rules || rules.protection.isEmpty) return
        const guarded = rules.protection.from(base, home)
        const path = targets.reduce<string | undefined>(
          (hit, one) => hit ?? reachedBy(change, one, guarded, disk),
          undefined,
        )
        if (path === undefined || (file === undefined && this.#isExempt(effect))) return
        // `cp a .env` may also land at `.env/a`, which is nothing new to tell.
        const last = this.#lastHit
        if (last && last.origin === effect.origin && path.startsWith(`${last.path}/`)) return
        this.#lastHit = change.pickedByGit ? undefined : { origin: effect.origin, path }
        const rule = protectRule(this.#book, rules, change, file && this.#fromHome(file))
        const protects = (picked: string): boolean => {
          const gone = fileEffect('delete', picked, base, true)
          const part = { ...change, effect: gone }
          return this.#targetsOf(gone).some((one) => reachedBy(part, one, guarded, disk) !== undefined)
        }
        found.push({ ...findingOf(rule, effect, path, this.#surroundings), ...(change.pickedByGit && { protects }) })
      }
      const below = disk.projectsBelow(change).flatMap((folder) => this.#projects.at(folder))
      for (const { rules, folder, file } of distinct([...this.#projectsAround(targets), ...below])) {
        // A clone in a temp folder brings its rule file along, but holds nothing worth keeping.
        if (targets[0]?.zone !== 'temp' || isWithin(workspace, folder) || !isWithin(folder, targets[0].path))
          check(rules, folder, file)
      }
      if (!disabled.has(PROTECTED)) check(user, workspace)
    }
    return found
  }

  #fromHome(file: string): string {
    const { home } = this.#surroundings
    return printable(isWithin(file, home) ? `~${file.slice(home.length)}` : file, 200)
  }
}

function protectRule(book: Rulebook, rules: UserRules, change: Change, file: string | undefined): Rule {
  const rule = book.rules.find(({ id }) => id === PROTECTED)!
  const would: Words = file
    ? { en: `change {path}, which ${file} protects`, zh: `更改受 ${file} 保护的 {path}` }
    : rule.would
  const instead = change.pickedByGit ? `${rule.instead}. Give git only the paths that you mean` : rule.instead
  return { ...rule, would, instead, action: rules.actions.get(PROTECTED) ?? rule.action }
}

function patternFinding(
  { id, pattern, action = 'deny', reason }: UserRule,
  effect: Effect,
  file: string | undefined,
): Finding {
  const [line, shown, why] = [commandLine(effect.origin!), printable(pattern), printable(reason?.trim() ?? '', 400)]
  const advice = action === 'ask' ? "It needs the user's approval." : 'Do without it, or ask the user to run it.'
  return {
    action: action === 'ask' ? 'ask' : 'deny',
    rule: printable(id),
    reason: why || `\`${line}\` matches ${file ? "this project's" : "the operator's"} rule "${shown}". ${advice}`,
    display: {
      en: `This would run ${line}, which matches ${file ? `the rule "${shown}" in ${file}` : `your rule "${shown}"`}. ${why}`.trim(),
      zh: `这会运行 ${line}，它符合${file ? ` ${file} 中的` : '你设置的'}规则“${shown}”。${why}`,
    },
    ...(action === 'log' && { trial: true }),
    effect,
  }
}
