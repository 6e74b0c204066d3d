import { deny, readConfig, type Stop, type Verdict } from '@dsh-gates/rules-core'
import { isFolder, readScript } from '@dsh-gates/rules-core/facts'
import type { Description } from '@dsh-gates/rules-core/host'
import { NEW_TERMINAL, readInput, withoutClientLines, type Terminal } from '@dsh-gates/rules-core/internal'
import { fileEffect, read, type Effect, type StartingPoint } from '@dsh-gates/rules-core/shell'
import { confirmedByGit } from './config/ask-git.ts'
import { ProjectFiles } from './config/project-files.ts'
import { NO_CONFIG, schemas, type DenylistConfig } from './config/schema.ts'
import { linesOf } from './config/user-rules.ts'
import { surroundingsOf, type Context, type Surroundings } from './engine/context.ts'
import { describe } from './engine/explain.ts'
import { Judge } from './engine/judge.ts'
import { placesOf, type Place } from './engine/places.ts'
import type { Finding } from './engine/rule.ts'
import { rulebookOf } from './engine/rulebook.ts'
import { printable } from './engine/text.ts'
import { condensed } from './engine/wording.ts'
import { assess, isWorthALook, type JudgedCall } from './stakes/assess.ts'
import { Authorship } from './stakes/authorship.ts'
import type { UndoLimits } from './undo/limits.ts'

/** What a persistent shell or terminal carries from one call to the next. Treat it as opaque. */
export type InputState = Terminal

export type DenylistOptions = Partial<Omit<DenylistConfig, 'tools' | 'undo'>> & {
  readonly undo?: Partial<UndoLimits> | false
  readonly tools?: Readonly<Record<string, Partial<DenylistConfig['tools'][string]>>>
  readonly enforce?: boolean | undefined
  readonly auditFile?: string | undefined
}

/** The worst finding's `action`, `rule` and `reason`, and every finding, worst first. */
export type Judgement = Verdict & { readonly findings: readonly Stop[] }

/** A judgement by what is really there. */
export type Assessed = Judgement & {
  /** How the command was read, as from `explain`. */
  readonly lines: readonly string[]
  /** The absolute paths of the files whose content it would destroy, and that exists nowhere else. */
  readonly atStake: readonly string[]
}

/** No method runs the command or throws: an error inside is a `deny` that names it. All but `assess` judge text alone. */
export interface Denylist {
  check(command: string, context?: Context): Judgement
  /** Looks at the disk and asks git. It makes no copy, and takes every file for the user's. */
  assess(command: string, context?: Context, signal?: AbortSignal): Promise<Assessed>
  /** A `run_code` program. JavaScript includes TypeScript. Without `language`, the source decides. */
  checkProgram(source: string, context?: Context, language?: 'javascript' | 'python'): Judgement
  /** A file tool's write to `path`. */
  checkWrite(path: string, context?: Context): Judgement
  /** Effects that were read elsewhere, such as a call's in DSH. */
  checkEffects(effects: readonly Effect[], context?: Context): Judgement
  /** The verdict, and a few short lines that say how the command was read. */
  explain(command: string, context?: Context): Judgement & { readonly lines: readonly string[] }
  /** The rule files that hold here, one line for each rule that someone wrote, and the files' mistakes. */
  describe(context?: Context): Description
  /** Text typed into a shell that stays open. A line runs once it ends. Keep the new state only if the text was sent. */
  checkInput(
    text: string,
    context?: Context,
    state?: InputState,
  ): { readonly verdict: Judgement; readonly state: InputState }
}

/** Where a command starts, for the reader and for the rules. */
type Start = Surroundings & StartingPoint
type EffectsIn = (start: Start) => readonly Effect[]

/** A context, with what has been worked out from it. */
interface Prepared {
  readonly context: Context
  readonly start: Start
  readonly places: readonly Place[]
}

const FOLDERS = ['workspace', 'home', 'dshHome'] as const
const EVERY_KEY = [...FOLDERS, 'cwd', 'shell', 'hostPid'] as const

function failure(error: unknown): Judgement {
  const cause = printable(error instanceof Error ? error.message : String(error), 200)
  return judgementOf([
    deny('denylist/error', `The command could not be checked: ${cause}. Write it more simply, or tell the user.`, {
      en: `This command could not be checked: ${cause}`,
      zh: `无法检查这条命令：${cause}`,
    }),
  ])
}

const ALLOWED: Judgement = Object.freeze({ action: 'allow', findings: Object.freeze([]) })

export function judgementOf(found: readonly Finding[]): Judgement {
  if (found.length === 0) return ALLOWED
  const findings = condensed(
    found.map(({ effect: _effect, localWork: _localWork, protects: _protects, ...stop }) => stop),
  )
  // A rule that is being tried out stops nothing.
  const worst = found.find(({ trial }) => !trial)
  return worst
    ? { action: worst.action, rule: worst.rule, reason: worst.reason, findings }
    : { action: 'allow', findings }
}

function textOf(value: unknown): string {
  if (typeof value !== 'string') throw new TypeError(`expected text but got ${value === null ? 'null' : typeof value}`)
  return value
}

/** Throws a ConfigError for an unknown key, an unknown id in `disable`, a bad pattern or a failing example. */
export function createDenylist(config?: DenylistOptions): Denylist {
  return openDenylist(config).denylist
}

/** For the plugin, which goes on from the judgement of the text with what it knows of the session. */
export function openDenylist(config?: DenylistOptions): {
  denylist: Denylist
  judgeText: (context: Context | undefined, effectsIn: EffectsIn) => JudgedCall
} {
  const isEmpty = config === undefined || JSON.stringify(config) === '{}'
  const settings = isEmpty ? NO_CONFIG : readConfig(schemas().denylist, config)
  const book = rulebookOf(settings)
  const projects = new ProjectFiles()
  let last: Prepared | undefined

  function prepare(context: Context = {}): Prepared {
    if (last && isSameContext(last.context, context, EVERY_KEY)) return last
    const start = { ...surroundingsOf(context), readFile: readScript, isFolder }
    const places = last && isSameContext(last.context, context, FOLDERS) ? last.places : placesOf(start)
    return (last = { context: { ...context }, start, places })
  }

  function judgeEffects(effects: readonly Effect[], { start, places }: Prepared): JudgedCall {
    const judge = new Judge(book, projects, start, places)
    return { effects, ofText: judge.findings(effects), judge, rules: book.rules, undo: settings.undo }
  }

  function judgeText(context: Context | undefined, effectsIn: EffectsIn): JudgedCall {
    const prepared = prepare(context)
    return judgeEffects(effectsIn(prepared.start), prepared)
  }

  /** Also says how the command was read. */
  function judgeAndDescribe(command: string, context: Context | undefined): { text: JudgedCall; lines: string[] } {
    const prepared = prepare(context)
    const { start } = prepared
    const reading = read(textOf(command), start.shell, start)
    return { text: judgeEffects(reading.effects, prepared), lines: describe(reading, start) }
  }

  function judged(context: Context | undefined, effectsIn: EffectsIn): Judgement {
    try {
      return judgementOf(judgeText(context, effectsIn).ofText)
    } catch (error) {
      return failure(error)
    }
  }

  const denylist: Denylist = {
    check: (command, context) => judged(context, (start) => read(textOf(command), start.shell, start).effects),

    async assess(command, context, signal = new AbortController().signal) {
      let lines: string[] = []
      try {
        const described = judgeAndDescribe(command, context)
        lines = described.lines
        const text = await confirmedByGit(described.text, { signal })
        const confirmed = judgementOf(text.ofText)
        if (confirmed.action === 'deny' || !isWorthALook(text)) return { ...confirmed, lines, atStake: [] }
        const { findings, atStake } = await assess(text, new Authorship(), { signal })
        return { ...judgementOf(findings), lines, atStake }
      } catch (error) {
        return { ...failure(error), lines, atStake: [] }
      }
    },

    explain(command, context) {
      try {
        const { text, lines } = judgeAndDescribe(command, context)
        return { ...judgementOf(text.ofText), lines }
      } catch (error) {
        return { ...failure(error), lines: [] }
      }
    },

    checkProgram: (source, context, language) =>
      judged(context, (start) => read(textOf(source), language ?? languageOf(source), start).effects),

    checkWrite: (path, context) =>
      judged(context, ({ cwd, home }) => [
        fileEffect(
          'edit',
          textOf(path).replace(/^~(?=[/\\])/, () => home),
          cwd,
        ),
      ]),

    checkEffects: (effects, context) => judged(context, () => effects),

    describe(context = {}) {
      const found = projects.describe(surroundingsOf(context))
      const inFiles = found.projects.flatMap(({ file, rules }) =>
        (rules ? linesOf(rules.written) : []).map((line) => `${line} [${file}]`),
      )
      const ruleFiles = found.projects.filter(({ rules }) => rules).map(({ file }) => file)
      return { ruleFiles, rules: [...linesOf(book.user.written), ...inFiles], problems: found.problems }
    },

    checkInput(text, context, state = NEW_TERMINAL) {
      try {
        const prepared = prepare(context)
        const { start } = prepared
        const { reading, terminal } = readInput(textOf(text), start.shell, start, state)
        const verdict = judgementOf(judgeEffects(reading.effects, prepared).ofText)
        return { verdict, state: verdict.action === 'allow' ? terminal : withoutClientLines(terminal) }
      } catch (error) {
        return { verdict: failure(error), state }
      }
    },
  }
  return { denylist, judgeText }
}

/** Only a context that names its workspace and has no `env` can be known to mean what it did before. */
function isSameContext(a: Context, b: Context, keys: readonly (keyof Context)[]): boolean {
  return !a.env && !b.env && a.workspace !== undefined && keys.every((key) => a[key] === b[key])
}

function languageOf(source: string): 'javascript' | 'python' {
  const python =
    /^[ \t]*(?:import [\w., ]+|from [\w.]+ import .*|(?:async )?def \w+\(.*:|# .*)\r?$|^import \w+(?:, ?\w+)*;|__import__\(/m
  return python.test(source) && !/^[ \t]*(?:const|let) [\w{[]/m.test(source) ? 'python' : 'javascript'
}
