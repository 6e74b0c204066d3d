import { deny, readConfig, type Verdict } from '@dsh-gates/rules-core'
import {
  NEW_TERMINAL,
  read,
  readInput,
  withoutClientLines,
  type Reading,
  type StartingPoint,
  type Terminal,
} from '@dsh-gates/rules-core/shell'
import { NO_CONFIG, schemas, type DenylistConfig } from './config/schema.ts'
import { sceneOf, type Context, type Scene } from './engine/context.ts'
import { readScript } from './engine/disk.ts'
import { describe } from './engine/explain.ts'
import { Judge } from './engine/judge.ts'
import { placesOf, type Place } from './engine/places.ts'
import { ProjectFiles } from './config/project-file.ts'
import { rulebookOf } from './engine/rulebook.ts'
import { printable } from './engine/text.ts'

/** What a persistent shell or terminal carries from one call to the next. Treat it as opaque. */
export type InputState = Terminal

export type DenylistOptions = Partial<Omit<DenylistConfig, 'tools'>> & {
  readonly tools?: Readonly<Record<string, Partial<DenylistConfig['tools'][string]>>>
  readonly enforce?: boolean | undefined
  readonly auditFile?: string | undefined
}

/** Every method is synchronous, runs nothing and never throws: an error inside is a `deny` that names it. */
export interface Denylist {
  check(command: string, context?: Context): Verdict
  /** A `run_code` program. JavaScript includes TypeScript. Without `language`, the source decides. */
  checkProgram(source: string, context?: Context, language?: 'javascript' | 'python'): Verdict
  /** A file tool's write to `path`. */
  checkWrite(path: string, context?: Context): Verdict
  /** The verdict, and a few short lines that say how the command was read. */
  explain(command: string, context?: Context): Verdict & { readonly lines: readonly string[] }
  /** Text typed into a shell that stays open. A line runs once it ends. Keep the new state only if the text was sent. */
  checkInput(
    text: string,
    context?: Context,
    state?: InputState,
  ): { readonly verdict: Verdict; readonly state: InputState }
}

const FOLDERS = ['workspace', 'home', 'dshHome'] as const
const EVERY_KEY = [...FOLDERS, 'cwd', 'shell', 'hostPid'] as const

function failure(error: unknown): Verdict {
  const cause = printable(error instanceof Error ? error.message : String(error), 200)
  return deny('denylist/error', `The command could not be checked: ${cause}. Write it more simply, or tell the user.`)
}

function textOf(value: unknown): string {
  if (typeof value !== 'string') throw new TypeError(`expected text but got ${value === null ? 'null' : typeof value}`)
  return value
}

/** Throws a ConfigError for an unknown key, an unknown id in `disable`, a bad pattern or a failing example. */
export function createDenylist(config?: DenylistOptions): Denylist {
  const isEmpty = config === undefined || JSON.stringify(config) === '{}'
  const book = rulebookOf(isEmpty ? NO_CONFIG : readConfig(schemas().denylist, config))
  const projects = new ProjectFiles()
  let last: { context: Context; scene: Scene; start: StartingPoint; places: readonly Place[] } | undefined

  function prepare(context: Context = {}): { judge: Judge; scene: Scene; start: StartingPoint } {
    if (!last || !isSameContext(last.context, context, EVERY_KEY)) {
      const scene = sceneOf(context)
      const places = last && isSameContext(last.context, context, FOLDERS) ? last.places : placesOf(scene)
      last = { context: { ...context }, scene, start: { ...scene, readFile: readScript }, places }
    }
    const { scene, start, places } = last
    return { judge: new Judge(book, projects.get(scene.workspace), scene, places), scene, start }
  }

  function examine(
    command: string,
    context: Context | undefined,
  ): { verdict: Verdict; reading?: Reading; scene?: Scene } {
    try {
      const { judge, scene, start } = prepare(context)
      const reading = read(textOf(command), scene.shell, start)
      return { verdict: judge.reading(reading), reading, scene }
    } catch (error) {
      return { verdict: failure(error) }
    }
  }

  return {
    check: (command, context) => examine(command, context).verdict,

    explain(command, context) {
      const { verdict, reading, scene } = examine(command, context)
      return { ...verdict, lines: reading && scene ? describe(reading, scene) : [] }
    },

    checkProgram(source, context, language) {
      try {
        const { judge, start } = prepare(context)
        return judge.reading(read(textOf(source), language ?? languageOf(source), start))
      } catch (error) {
        return failure(error)
      }
    },

    checkWrite(path, context) {
      try {
        return prepare(context).judge.write(textOf(path))
      } catch (error) {
        return failure(error)
      }
    },

    checkInput(text, context, state = NEW_TERMINAL) {
      try {
        const { judge, scene, start } = prepare(context)
        const { reading, terminal } = readInput(textOf(text), scene.shell, start, state)
        const verdict = judge.reading(reading)
        return { verdict, state: verdict.action === 'allow' ? terminal : withoutClientLines(terminal) }
      } catch (error) {
        return { verdict: failure(error), state }
      }
    },
  }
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
