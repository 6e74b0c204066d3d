import { UNKNOWN } from './marks.ts'

type Words = readonly string[]

export interface Variable {
  /** What it may hold, as branches can leave it with different values. A scalar is one word. */
  readonly choices: readonly Words[]
  readonly exported: boolean
  /** The nesting level of the process that set it. */
  readonly process: number
}

type Changes = Map<string, Variable>

const MAX_CHOICES = 6

/** Variables, with the directory as `PWD`. Changes go in a journal, so a subshell costs only what it changes. */
export class Scope {
  readonly variables: Map<string, Variable>
  readonly #inherited: (name: string) => string | undefined
  readonly #spend: (steps: number) => void
  readonly #journal: [string, Variable | undefined][] = []
  #process = 0
  /** Variables set below this process level are on another machine. */
  #firstVisible = 0
  #choice: number | undefined
  #mostChoices = 1

  constructor(
    inherited: (name: string) => string | undefined,
    spend: (steps: number) => void,
    saved?: ReadonlyMap<string, Variable>,
  ) {
    this.#inherited = inherited
    this.#spend = spend
    this.variables = new Map(saved)
  }

  get(name: string): Words | undefined {
    const variable = this.variables.get(name)
    if (variable && (variable.exported ? variable.process >= this.#firstVisible : variable.process === this.#process)) {
      const { choices } = variable
      if (choices.length > this.#mostChoices) this.#mostChoices = choices.length
      return choices[(this.#choice ?? 0) % choices.length]
    }
    const value = this.#firstVisible === 0 ? this.#inherited(name) : undefined
    return value === undefined ? undefined : [value]
  }

  text(name: string): string {
    const words = this.get(name)
    return words ? (words[0] ?? '') : UNKNOWN
  }

  set(name: string, words: Words, exported?: boolean): void {
    this.#spend(4 + (words.length >> 2) + ((words[0]?.length ?? 0) >> 5))
    exported ??= this.variables.get(name)?.exported ?? this.#inherited(name) !== undefined
    this.#put(name, { choices: [words], exported, process: this.#process })
  }

  /** Runs `body` and undoes what it changed, as a subshell does. */
  isolated<T>(body: () => T): T {
    const mark = this.#journal.length
    const result = body()
    this.#undo(mark)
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
    const [mark, process, firstVisible, choice] = [
      this.#journal.length,
      this.#process,
      this.#firstVisible,
      this.#choice,
    ]
    return () => {
      this.#undo(mark)
      ;[this.#process, this.#firstVisible, this.#choice] = [process, firstVisible, choice]
    }
  }

  /** Runs each branch from the same start. Afterwards a variable may hold what any of them left in it. */
  branches(bodies: readonly (() => void)[]): void {
    const outcomes = bodies.map((body) => {
      const mark = this.#journal.length
      body()
      return this.#takeChanges(mark)
    })
    this.#merge(outcomes)
  }

  /** Runs one command once for each value that the variables it reads may hold. */
  eachChoice(body: () => string): string {
    if (this.#choice !== undefined) return body()
    const mark = this.#journal.length
    this.#choice = 0
    this.#mostChoices = 1
    const output = body()
    if (this.#mostChoices > 1) {
      const outcomes = [this.#takeChanges(mark)]
      while (++this.#choice < this.#mostChoices) {
        body()
        outcomes.push(this.#takeChanges(mark))
      }
      this.#merge(outcomes)
    }
    this.#choice = undefined
    return output
  }

  #put(name: string, variable: Variable): void {
    this.#journal.push([name, this.variables.get(name)])
    this.variables.set(name, variable)
  }

  #undo(mark: number): void {
    while (this.#journal.length > mark) {
      const [name, before] = this.#journal.pop()!
      if (before) this.variables.set(name, before)
      else this.variables.delete(name)
    }
  }

  #takeChanges(mark: number): Changes {
    const changes: Changes = new Map()
    for (const [name] of this.#journal.slice(mark)) changes.set(name, this.variables.get(name)!)
    this.#undo(mark)
    return changes
  }

  #merge(outcomes: readonly Changes[]): void {
    const byName = new Map<string, Variable[]>()
    for (const changes of outcomes) {
      for (const [name, variable] of changes) {
        if (!byName.get(name)?.push(variable)) byName.set(name, [variable])
      }
    }
    for (const [name, variables] of byName) {
      const before = this.variables.get(name)
      const all = before && variables.length < outcomes.length ? [...variables, before] : variables
      const choices: Words[] = []
      for (const words of all.flatMap((variable) => variable.choices)) {
        if (choices.length <= MAX_CHOICES && !choices.some((seen) => sameWords(seen, words))) choices.push(words)
      }
      if (choices.length > MAX_CHOICES) choices[MAX_CHOICES] = [UNKNOWN]
      this.#put(name, { ...variables[0]!, choices })
    }
  }
}

function sameWords(a: Words, b: Words): boolean {
  return a === b || (a.length === b.length && a.every((word, index) => word === b[index]))
}
