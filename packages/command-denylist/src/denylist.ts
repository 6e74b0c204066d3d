import { deny, readConfig, type Stop, type Verdict } from '@dsh-gates/rules-core'
import type { Description } from '@dsh-gates/rules-core/host'
import { NEW_TERMINAL, readInput, withoutClientLines, type Terminal } from '@dsh-gates/rules-core/internal'
import { fileEffect, read, type Effect } from '@dsh-gates/rules-core/shell'
import { ProjectFiles } from './config/project-files.ts'
import { NO_CONFIG, schemas, type DenylistConfig } from './config/schema.ts'
import { compileUserRules } from './config/user-rules.ts'
import { surroundingsOf, type Context, type Surroundings } from './engine/context.ts'
import { describe } from './engine/explain.ts'
import { Judge } from './engine/judge.ts'
import type { Finding } from './engine/rule.ts'
import { printable } from './engine/text.ts'
import { condensed } from './engine/wording.ts'
import type { JudgedCall } from './stakes/assess.ts'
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

type EffectsIn = (start: Surroundings) => readonly Effect[]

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
  const own = compileUserRules(settings, 'config')
  const projects = new ProjectFiles()

  function judgeText(context: Context = {}, effectsIn: EffectsIn): JudgedCall {
    const start = surroundingsOf(context)
    const judge = new Judge(effectsIn(start), start, own, projects)
    return { ofText: judge.findings(), judge, undo: settings.undo }
  }

  function judged(context: Context | undefined, effectsIn: EffectsIn): Judgement {
    try {
      return judgementOf(judgeText(context, effectsIn).ofText)
    } catch (error) {
      return failure(error)
    }
  }

  const denylist: Denylist = {
    check: (command, context) => judged(context, effectsOf(command)),

    async assess(command, context, signal = new AbortController().signal) {
      const lines: string[] = []
      try {
        const text = judgeText(context, effectsOf(command, lines))
        // A program that only checks text need not load the code that looks.
        const { findings, atStake } = await (await import('./looking.ts')).lookInto(text, signal)
        return { ...judgementOf(findings), lines, atStake }
      } catch (error) {
        return { ...failure(error), lines, atStake: [] }
      }
    },

    explain(command, context) {
      const lines: string[] = []
      return { ...judged(context, effectsOf(command, lines)), lines }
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

    describe: (context = {}) => projects.describe(surroundingsOf(context), own),

    checkInput(text, context, state = NEW_TERMINAL) {
      let next = state
      const verdict = judged(context, (start) => {
        const { reading, terminal } = readInput(textOf(text), start.shell, start, state)
        next = terminal
        return reading.effects
      })
      return { verdict, state: verdict.action === 'allow' ? next : withoutClientLines(next) }
    },
  }
  return { denylist, judgeText }
}

/** How the command was read is added to `lines`. */
function effectsOf(command: string, lines?: string[]): EffectsIn {
  return (start) => {
    const reading = read(textOf(command), start.shell, start)
    lines?.push(...describe(reading, start))
    return reading.effects
  }
}

function languageOf(source: string): 'javascript' | 'python' {
  const python =
    /^[ \t]*(?:import [\w., ]+|from [\w.]+ import .*|(?:async )?def \w+\(.*:|# .*)\r?$|^import \w+(?:, ?\w+)*;|__import__\(/m
  return python.test(source) && !/^[ \t]*(?:const|let) [\w{[]/m.test(source) ? 'python' : 'javascript'
}
