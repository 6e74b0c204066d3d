// Applies what people wrote, in the gate's config and in their projects' files, to the effects of one call.
import { ask } from '@dsh-gates/rules-core'
import { located } from '@dsh-gates/rules-core/host/config'
import { fromHome, isWithin, resolvePath } from '@dsh-gates/rules-core/internal'
import { fileEffect, type Effect, type GitEffect } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from '../engine/context.ts'
import type { Judge } from '../engine/judge.ts'
import type { Finding, Rule } from '../engine/rule.ts'
import { commandLine, printable } from '../engine/text.ts'
import { allowLine, findingOf } from '../engine/wording.ts'
import { ruleWithId } from '../packs/index.ts'
import { distinct, type Project } from './project-files.ts'
import { changesOf, foldersBelow, reachedBy, type Change } from './protected-reach.ts'
import { branchOnDisk, pushSpellings } from './pushes.ts'
import type { UserRule } from './schema.ts'
import { ALWAYS_ON, type UserRules } from './user-rules.ts'

const PROTECTED = 'fs/protected'
/** How make, git, npm, pnpm, yarn and terraform are told to work in another folder. */
const FOLDER_FLAG = /^(?:-C|-chdir|--(?:directory|dir|cwd|prefix))(?:=(.*))?$/s

const namesFolder = (arg: string): boolean => arg[0] === '-' && FOLDER_FLAG.test(arg)

/** What people have made of a built-in rule. */
interface Setting {
  readonly action: 'ask' | 'deny'
  /** Absent if nobody has named the rule. */
  readonly setBy?: 'config' | 'project' | undefined
}

/** Undefined if the rule is off for this effect. A project's word can only tighten, and nothing personal lifts it. */
export function settingOf(rule: Rule, effect: Effect | undefined, judge: Judge): Setting | undefined {
  if (rule.id === ALWAYS_ON) return { action: rule.action }
  const wordOf = (rules: UserRules | undefined) =>
    rules?.actions.get(rule.id) ?? rules?.actions.get(rule.id.split('/')[0]!)
  const named = wordOf(judge.config)
  const personal = named === 'disable' || (effect && isExempt(effect, judge)) ? undefined : (named ?? rule.action)
  const team = projectsOf(effect, judge).flatMap(({ rules }) => wordOf(rules) ?? [])
  if (team.length > 0) return { action: [personal, ...team].includes('deny') ? 'deny' : 'ask', setBy: 'project' }
  return personal && { action: personal, setBy: named && 'config' }
}

/** One for each rule file with a mistake that the call has reached. */
export function unreadFiles({ projects }: Judge): Finding[] {
  return distinct(projects.broken).map(({ problems }) => {
    const { en, zh } = located(problems[0]!)
    const reason = `${en}. Until the file is fixed, every command and file change needs approval.`
    return ask('project/invalid-file', reason, {
      en: `This cannot be checked against the project's rules, as their file has a mistake. ${en}`,
      zh: `项目的规则文件有错误，所以无法按其中的规则检查这次调用。${zh}`,
    })
  })
}

function isExempt(effect: Effect, { config, surroundings }: Judge): boolean {
  return config.exemptions.covers(effect, surroundings)
}

function projectsOf(effect: Effect | undefined, judge: Judge): readonly Project[] {
  const { projects } = judge
  if (effect?.kind === 'file') {
    const targets = effect.paths.machine ? [] : judge.targets.of(effect)
    return projects.at(
      targets.map(({ path, recursive }) => (recursive ? path : path.slice(0, path.lastIndexOf('/')) || '/')),
    )
  }
  if (!effect?.origin || effect.origin.machine) return projects.everywhere
  const { args, cwd } = effect.origin
  const at = args.findIndex(namesFolder)
  const named = at < 0 ? undefined : (FOLDER_FLAG.exec(args[at]!)![1] ?? args[at + 1])
  if (!named && cwd === judge.surroundings.cwd) return projects.everywhere
  return projects.at(named ? [cwd, resolvePath(named, cwd)] : [cwd])
}

/** Rules that someone wrote. Those of the gate's own config have no `file`, and `allow` exempts from them alone. */
interface Source {
  readonly rules: UserRules
  readonly folder: string
  readonly file?: string
}

function sourcesOf(projects: readonly Project[], effect: Effect, judge: Judge): Source[] {
  const { workspace, home } = judge.surroundings
  const shown = (file: string): string => printable(fromHome(file, home), 200)
  const team = projects.flatMap(({ rules, folder, file }) => (rules ? { rules, folder, file: shown(file) } : []))
  return isExempt(effect, judge) ? team : [...team, { rules: judge.config, folder: workspace }]
}

/** For a program that runs, or a push. */
export function addPatternFindings(effect: Effect, judge: Judge, found: Finding[]): void {
  const { surroundings, config } = judge
  const projects = projectsOf(effect, judge)
  if (projects.length === 0 && config.patterns.isEmpty) return
  for (const { rules, file } of sourcesOf(projects, effect, judge)) {
    if (rules.patterns.isEmpty) continue
    const branchOfHead = (push: GitEffect) => judge.branch ?? branchOnDisk(push, surroundings.home)
    for (const call of effect.kind === 'run' ? [effect.origin] : pushSpellings(effect, branchOfHead))
      for (const rule of rules.patterns.find(call, surroundings.home))
        found.push(patternFinding(rule, effect, file, surroundings))
  }
}

/** `last` is the finding before this effect. */
export function addProtectFindings(effect: Effect, judge: Judge, last: Finding | undefined, found: Finding[]): void {
  const { surroundings } = judge
  const { workspace, home } = surroundings
  for (const change of changesOf(effect, home)) {
    const [around, below] = [projectsOf(change.effect, judge), judge.projects.at(foldersBelow(change, judge))]
    if (around.length + below.length === 0 && !judge.config.protect) continue
    const [target] = judge.targets.of(change.effect)
    // A clone in a temp folder brings its rule file along, but holds nothing worth keeping.
    const holds = ({ folder }: Project): boolean =>
      target?.zone !== 'temp' || isWithin(workspace, folder) || !isWithin(folder, target.path)
    for (const { rules, folder, file } of sourcesOf(distinct([...around, ...below]).filter(holds), effect, judge)) {
      const guarded = rules.actions.get(PROTECTED) !== 'disable' && rules.protect?.(folder, home)
      const path = guarded && reachedBy(change, guarded, judge)
      if (!path) continue
      const rule = protectRule(rules, change, file)
      // `cp a .env` may also land at `.env/a`, which is nothing new to tell.
      const told = last?.rule === PROTECTED && last.action === rule.action ? last.effect : undefined
      if (told?.kind === 'file' && told.origin === effect.origin && path.startsWith(`${told.paths.path}/`)) continue
      const protects = (picked: string): boolean =>
        reachedBy({ ...change, effect: fileEffect('delete', picked, folder, true) }, guarded, judge) !== undefined
      found.push({ ...findingOf(rule, effect, path, surroundings), ...(change.pickedByGit && { protects }) })
    }
  }
}

function protectRule({ actions }: UserRules, change: Change, file: string | undefined): Rule {
  const rule = ruleWithId(PROTECTED)
  const would = file ? { en: `change {path}, which ${file} protects`, zh: `更改受 ${file} 保护的 {path}` } : rule.would
  if (change.isGuess) {
    const guess = { en: would.en.replace('change', 'perhaps change'), zh: would.zh.replace('更改', '有可能更改') }
    return {
      ...rule,
      action: 'ask',
      would: guess,
      instead: 'Write or unpack into a new folder, and copy what you need',
    }
  }
  const instead = change.pickedByGit ? `${rule.instead}. Give git only the paths that you mean` : rule.instead
  return { ...rule, would, instead, action: actions.get(PROTECTED) === 'ask' ? 'ask' : 'deny' }
}

function patternFinding(rule: UserRule, effect: Effect, file: string | undefined, around: Surroundings): Finding {
  const { id, pattern, action = 'deny', reason } = rule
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
    ...(!file && { exemption: allowLine(effect, around) }),
    ...(action === 'log' && { trial: true }),
    effect,
  }
}
