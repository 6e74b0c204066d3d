import { cached } from '../cached.ts'
import { inheritedVariable } from './environment.ts'
import { LIMITS, type Budget } from './limits.ts'
import { anyOf, UNKNOWN } from './marks.ts'
import type { StartingPoint } from './types.ts'

export type WordList = readonly string[]

interface Value {
  /** A scalar is one word, and an unset variable has none. */
  readonly words: WordList
  readonly exported: boolean
  /** The nesting level of the process that set it. */
  readonly process: number
  /** It rests on an estimate of what a program prints, so no test of it is decided. */
  readonly guessed: boolean
}

/** The values that a variable may hold, as branches can leave it with different ones. */
export type Variable = readonly Value[]

/** All the variables at one moment, as one change to an earlier moment. Keeping a state costs nothing. */
export interface State {
  readonly previous: State | undefined
  readonly depth: number
  readonly name: string
  readonly before: Variable | undefined
  readonly after: Variable | undefined
}

/** The choices that one run of a command makes, in order. */
interface Replay {
  readonly choices: { taken: number; readonly count: number }[]
  at: number
  isLast: boolean
}

/** Starts the name of what is known of a file or folder, which no subshell can undo. */
export const ON_DISK = '|'

const MAX_VALUES = 8
const MAX_REPLAYS = 32
/** Longer text is never compared, so that branches which each add to a file take linear time. */
const LONG_TEXT = 4096
const NEVER_SET: Value = { words: [], exported: false, process: -1, guessed: false }
const WAS_UNSET: Value = { ...NEVER_SET, process: -2 }
const FIRST: State = { previous: undefined, depth: 0, name: '', before: undefined, after: undefined }

/**
 * Everything that a branch can change: variables, the directory as `PWD`, and, under names that no variable can have,
 * the shell's options, streams and functions and the files that the command wrote.
 */
export class Scope {
  readonly variables: Map<string, Variable>
  /** Whether the command being read has used a guessed value. */
  guessing = false
  readonly #start: StartingPoint
  readonly #budget: Budget
  #now = FIRST
  #process = 0
  /** Variables set below this process level are on another machine. */
  #firstVisible = 0
  #replay: Replay | undefined
  /** Once there is a loop: when each value, or the name of each unset variable, was last read. */
  #readAt: Map<Value | string, number> | undefined
  #clock = 0

  constructor(start: StartingPoint, budget: Budget, saved?: ReadonlyMap<string, Variable>) {
    this.#start = start
    this.#budget = budget
    this.variables = saved ? new Map(saved) : new Map()
  }

  get now(): State {
    return this.#now
  }

  /** Of several values, this run of the command gets one, and the variable holds only that one afterwards. */
  get(name: string): WordList | undefined {
    const variable = this.variables.get(name)
    const value = variable && (variable.length === 1 ? variable[0] : this.#narrow(name, variable))
    if (variable && !value) return [UNKNOWN]
    this.#readAt?.set(value && value !== NEVER_SET ? value : name, this.#clock)
    if (value && (value.exported ? value.process >= this.#firstVisible : value.process === this.#process)) {
      if (value.guessed && name !== 'PWD') this.guessing = true
      return value.words
    }
    const inherited = this.#firstVisible === 0 ? inheritedVariable(this.#start, name) : undefined
    if (inherited === undefined) return value === NEVER_SET ? value.words : undefined
    if (name !== 'HOME') this.guessing = true
    return [inherited]
  }

  text(name: string): string {
    const words = this.get(name)
    return words ? (words[0] ?? '') : UNKNOWN
  }

  set(name: string, words: WordList, exported?: boolean): void {
    exported ??=
      this.variables.get(name)?.some((value) => value.exported) || inheritedVariable(this.#start, name) !== undefined
    const process = name[0] === ON_DISK ? Infinity : this.#process
    this.#budget.spend(words.length >> 5)
    this.put(name, [{ words, exported, process, guessed: this.guessing }])
  }

  /** Changes each value that a variable may hold, without choosing among them. */
  update(name: string, change: (words: WordList) => WordList): void {
    const variable = this.variables.get(name)
    if (!variable) return
    this.put(
      name,
      variable.map(({ words, exported, process, guessed }) => ({ words: change(words), exported, process, guessed })),
    )
  }

  /** Code that could not be read has run in this shell. It may have set any variable, most likely an empty one. */
  doubtAll(): void {
    this.#budget.spend(this.variables.size)
    for (const [name, variable] of this.variables) {
      if (!/^[a-z_]/i.test(name) || name === 'IFS' || variable.every(({ guessed }) => guessed)) continue
      this.put(
        name,
        variable.map((value) => ({
          ...value,
          guessed: true,
          words: value.words.some(Boolean) ? value.words : [UNKNOWN],
        })),
      )
    }
  }

  put(name: string, variable: Variable | undefined): void {
    const before = this.variables.get(name)
    if (before === variable) return
    this.#now = { previous: this.#now, depth: this.#now.depth + 1, name, before, after: variable }
    this.#store(name, variable)
  }

  /** Keeps a variable's values under another name, on this path only. Returns false if some are kept there already. */
  setAside(name: string, aside: string): boolean {
    const kept = this.variables.get(aside) ?? [NEVER_SET]
    if (!kept.includes(NEVER_SET)) return false
    const values = (this.variables.get(name) ?? [NEVER_SET]).map((value) => (value === NEVER_SET ? WAS_UNSET : value))
    this.put(aside, [...kept.filter((value) => value !== NEVER_SET), ...values].slice(-2 * MAX_VALUES))
    return true
  }

  /** On the paths that set nothing aside, the variable keeps what it holds. */
  bringBack(name: string, aside: string): void {
    const values: Value[] = []
    for (const kept of this.variables.get(aside) ?? []) {
      if (kept === NEVER_SET) for (const value of this.variables.get(name) ?? [kept]) include(values, value)
      else include(values, kept === WAS_UNSET ? NEVER_SET : kept)
    }
    if (values.length > 0) this.put(name, values.length === 1 && values[0] === NEVER_SET ? undefined : values)
    this.put(aside, undefined)
  }

  /** One of `options`. The command is read again for each of the others; past a limit, once more with none. */
  choose<T>(options: readonly T[]): T | undefined {
    const replay = this.#replay
    if (options.length < 2 || !replay) return options[0]
    if (replay.isLast) return undefined
    return options[(replay.choices[replay.at++] ??= { taken: 0, count: options.length }).taken]
  }

  /** Runs one command from this state for each combination of the choices that it makes, and returns each result. */
  replay<T>(body: () => T): T[] {
    const { now: start, guessing } = this
    const outer = this.#replay
    const { spent } = this.#budget
    const isLast = outer !== undefined && spent > 3 * LIMITS.thoroughSteps
    const replay: Replay = (this.#replay = { choices: [], at: 0, isLast })
    this.guessing = false
    const results = [body()]
    while (replay.choices.length > 0 && !replay.isLast && takesNextChoice(replay)) {
      this.#budget.spend(1)
      // Replays inside replays multiply, so each gets less work the more the whole reading has taken.
      const total = this.#budget.spent
      replay.isLast = results.length === MAX_REPLAYS || total - spent > (total < LIMITS.thoroughSteps ? 2000 : 60)
      this.goTo(start)
      this.guessing = false
      results.push(body())
    }
    this.#replay = outer
    this.guessing = guessing
    return results
  }

  /** `replay` for a command that always goes on to the next. Returns what its first run printed. */
  eachChoice(body: () => string): string {
    const runs = this.replay(() => ({ output: body(), state: this.#now }))
    this.join(runs.map(({ state }) => state))
    return runs[0]!.output
  }

  /** Runs each branch from the same start. Afterwards a variable may hold what any of them left in it. */
  branches(bodies: readonly (() => void)[]): void {
    const start = this.#now
    this.join(
      bodies.map((body) => {
        this.goTo(start)
        body()
        return this.#now
      }),
    )
  }

  /** Runs `body` and undoes what it changed, as a subshell does. */
  isolated<T>(body: () => T): T {
    const start = this.#now
    const result = body()
    let onDisk: Map<string, Variable | undefined> | undefined
    this.goTo(start, (name) => {
      if (name[0] === ON_DISK && !onDisk?.has(name)) (onDisk ??= new Map()).set(name, this.variables.get(name))
    })
    onDisk?.forEach((variable, name) => this.put(name, variable))
    return result
  }

  /** Runs `body` as a child process, which sees only exported variables, or none if it is `elsewhere`. */
  child<T>(elsewhere: boolean, body: () => T): T {
    const firstVisible = this.#firstVisible
    this.#process++
    if (elsewhere) this.#firstVisible = this.#process
    const result = this.isolated(body)
    this.#process--
    this.#firstVisible = firstVisible
    return result
  }

  /** Returns a function that comes back to this point from any depth, after a throw. */
  checkpoint(): () => void {
    const [state, process, firstVisible, replay] = [this.#now, this.#process, this.#firstVisible, this.#replay]
    return () => {
      this.goTo(state)
      ;[this.#process, this.#firstVisible, this.#replay] = [process, firstVisible, replay]
    }
  }

  /** Undoes and redoes changes until `target` holds. `touch` hears of each one before it is made. */
  goTo(target: State, touch?: (name: string) => unknown): void {
    if (target === this.#now) return
    const redo: State[] = []
    for (let from = this.#now, to = target; from !== to;) {
      if (from.depth < to.depth) {
        redo.push(to)
        to = to.previous!
      } else {
        touch?.(from.name)
        this.#store(from.name, from.before)
        from = from.previous!
      }
    }
    if (redo.length > 0) this.#budget.spend(redo.length)
    for (let step; (step = redo.pop());) {
      touch?.(step.name)
      this.#store(step.name, step.after)
    }
    this.#now = target
  }

  /** Goes to a state in which each variable may hold what it holds in any of `states`. */
  join(states: readonly State[]): void {
    if (states.length > 0) this.goTo(states[0]!)
    if (states.every((state) => state === this.#now)) return
    const merged = new Map<string, Value[]>()
    const collect = (name: string): void => {
      const values = cached(merged, name, () => [])
      for (const value of this.variables.get(name) ?? [NEVER_SET]) include(values, value)
    }
    for (const state of states) {
      const touched = new Set<string>()
      this.goTo(state, (name) => {
        if (!merged.has(name)) collect(name)
        touched.add(name)
      })
      touched.forEach(collect)
    }
    for (const [name, values] of merged)
      this.put(name, values.length === 1 && values[0] === NEVER_SET ? undefined : values)
  }

  /**
   * Call before a pass of a loop. The function that it returns lists the variables that the pass read and then left
   * with a new value, and says for each whether the value only grew, as a list does. With none, more passes add nothing.
   */
  watch(): () => Map<string, { onlyGrew: boolean }> {
    const [start, since, readAt] = [this.#now, ++this.#clock, (this.#readAt ??= new Map())]
    return () => {
      const earlier = new Map<string, Variable>()
      for (let at = this.#now; at !== start; at = at.previous!) earlier.set(at.name, at.before ?? [NEVER_SET])
      const changed = new Map<string, { onlyGrew: boolean }>()
      for (const [name, before] of earlier) {
        if (!before.some((old) => readAt.get(old === NEVER_SET ? name : old)! >= since)) continue
        const added = this.variables.get(name)?.filter((value) => !before.some((old) => isSame(old, value))) ?? []
        if (added.length > 0)
          changed.set(name, { onlyGrew: added.every((value) => before.some((old) => isLonger(value, old))) })
      }
      return changed
    }
  }

  #narrow(name: string, variable: Variable): Value | undefined {
    const value = this.choose(variable)
    if (value && this.#replay) this.put(name, [value])
    return value
  }

  #store(name: string, variable: Variable | undefined): void {
    if (variable) this.variables.set(name, variable)
    else this.variables.delete(name)
  }
}

/** Moves on to the next combination. Returns false after the last. */
function takesNextChoice(replay: Replay): boolean {
  const { choices } = replay
  while (choices.length > 0 && ++choices.at(-1)!.taken === choices.at(-1)!.count) choices.pop()
  replay.at = 0
  return choices.length > 0
}

/** Past `MAX_VALUES`, the last value stands for all the rest. */
function include(values: Value[], value: Value): void {
  if (values.some((seen) => isSame(seen, value))) return
  if (values.push(value) <= MAX_VALUES) return
  const rest = values.splice(MAX_VALUES - 1)
  const word = anyOf(
    rest.map(({ words }) => (words.length === 1 && words[0]!.length < LONG_TEXT ? words[0]! : UNKNOWN)),
  )
  values.push({ ...rest.reduce((a, b) => (a.process < b.process ? b : a)), words: [word] })
}

function isSame(a: Value, b: Value): boolean {
  if (a === b) return true
  if (a.exported !== b.exported || a.process !== b.process || a.guessed !== b.guessed) return false
  if (a.words === b.words) return true
  return (
    a.words.length === b.words.length &&
    a.words.every((word, index) => word.length < LONG_TEXT && word === b.words[index])
  )
}

/** Whether more words or a deeper folder were added at its end. */
function isLonger(value: Value, old: Value): boolean {
  const [text, start] = [value.words.join(' '), old.words.join(' ')]
  return text.startsWith(start) && /^[\s/](?!.*\.\.)/s.test(text.slice(start.length))
}
