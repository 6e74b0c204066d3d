import { deny, readConfig, type Stop, type Verdict } from '@dsh-gates/rules-core'
import { isFolder, readScript } from '@dsh-gates/rules-core/facts'
import type { Description } from '@dsh-gates/rules-core/host'
import { NEW_TERMINAL, readInput, withoutClientLines, type Terminal } from '@dsh-gates/rules-core/internal'
import { fileEffect, read, type Effect, type Reading, type StartingPoint } from '@dsh-gates/rules-core/shell'
import { confirmedByGit } from './config/ask-git.ts'
import { NO_CONFIG, schemas, type DenylistConfig } from './config/schema.ts'
import { surroundingsOf, type Context, type Surroundings } from './engine/context.ts'
import { describe } from './engine/explain.ts'
import { Judge } from './engine/judge.ts'
import { placesOf, type Place } from './engine/places.ts'
import { ProjectFiles } from './config/project-files.ts'
import { linesOf } from './config/user-rules.ts'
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
  judgeText: (context: Context | undefined, effectsIn: (start: StartingPoint) => readonly Effect[]) => JudgedCall
} {
  const isEmpty = config === undefined || JSON.stringify(config) === '{}'
  const settings = isEmpty ? NO_CONFIG : readConfig(schemas().denylist, config)
  const book = rulebookOf(settings)
  const projects = new ProjectFiles()
  let last: { context: Context; surroundings: Surroundings; start: StartingPoint; places: readonly Place[] } | undefined

  function prepare(context: Context = {}): { judge: Judge; surroundings: Surroundings; start: StartingPoint } {
    if (!last || !isSameContext(last.context, context, EVERY_KEY)) {
      const surroundings = surroundingsOf(context)
      const places = last && isSameContext(last.context, context, FOLDERS) ? last.places : placesOf(surroundings)
      last = {
        context: { ...context },
        surroundings,
        start: { ...surroundings, readFile: readScript, isFolder },
        places,
      }
    }
    const { surroundings, start, places } = last
    return { judge: new Judge(book, projects, surroundings, places), surroundings, start }
  }

  function examine(
    command: string,
    context: Context | undefined,
  ): { verdict: Judgement; reading?: Reading; surroundings?: Surroundings } {
    try {
      const { judge, surroundings, start } = prepare(context)
      const reading = read(textOf(command), surroundings.shell, start)
      return { verdict: judgementOf(judge.findings(reading.effects)), reading, surroundings }
    } catch (error) {
      return { verdict: failure(error) }
    }
  }

  function judgeText(context: Context | undefined, effectsIn: (start: StartingPoint) => readonly Effect[]): JudgedCall {
    const { judge, start } = prepare(context)
    const effects = effectsIn(start)
    return { effects, ofText: judge.findings(effects), judge, rules: book.rules, undo: settings.undo }
  }

  function judged(context: Context | undefined, effectsIn: (start: StartingPoint) => readonly Effect[]): Judgement {
    try {
      return judgementOf(judgeText(context, effectsIn).ofText)
    } catch (error) {
      return failure(error)
    }
  }

  const denylist: Denylist = {
    check: (command, context) => examine(command, context).verdict,

    async assess(command, context, signal = new AbortController().signal) {
      const { verdict, reading, surroundings } = examine(command, context)
      const ofText = { ...verdict, lines: reading && surroundings ? describe(reading, surroundings) : [], atStake: [] }
      if (!reading) return ofText
      try {
        const text = await confirmedByGit(
          judgeText(context, () => reading.effects),
          { signal },
        )
        const confirmed = judgementOf(text.ofText)
        if (confirmed.action === 'deny' || !isWorthALook(text))
          return { ...confirmed, lines: ofText.lines, atStake: [] }
        const { findings, atStake } = await assess(text, new Authorship(), { signal })
        return { ...judgementOf(findings), lines: ofText.lines, atStake }
      } catch (error) {
        return { ...failure(error), lines: ofText.lines, atStake: [] }
      }
    },

    explain(command, context) {
      const { verdict, reading, surroundings } = examine(command, context)
      return { ...verdict, lines: reading && surroundings ? describe(reading, surroundings) : [] }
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
        const { judge, surroundings, start } = prepare(context)
        const { reading, terminal } = readInput(textOf(text), surroundings.shell, start, state)
        const verdict = judgementOf(judge.findings(reading.effects))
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
