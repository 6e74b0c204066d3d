// Control flow for every shell. A step is read from the current state, and returns each way in which it can end.
import { cached } from '../cached.ts'
import { LIMITS, type Budget } from './limits.ts'
import { anyOf, hasUnknown, isExact, SOME_NAME, standsForMany, UNKNOWN } from './marks.ts'
import type { Scope, State, WordList } from './scope.ts'

export type Jump = 'break' | 'continue' | 'return' | 'exit'

export interface Ending {
  readonly state: State
  /** Whether the step succeeded. Undefined if it may have gone either way. */
  readonly ok: boolean | undefined
  readonly jump: Jump | undefined
  /** How many loops a `break` or `continue` has yet to leave. */
  readonly loops: number
  /** Whether it can really end so. It may look at the disk, and is asked only when something follows. */
  readonly possible: (() => boolean) | undefined
}

/** What is around the step being read, as far as a jump can reach. */
interface Frame {
  readonly loops: number
  readonly calls: number
  /** Inside a function: the names that it has made local on some path. */
  readonly locals: Set<string> | undefined
}

export type Endings = readonly Ending[]
export type Step = () => Endings

/** The names of the two variables that a loop uses up, so that it ends: the arguments and the unread input. */
export const ARGUMENTS = '@'
export const INPUT = '<'
/** Set inside `$(…)`: `checked` if anything looks at its status, or else `unchecked`. */
export const SUBSTITUTION = '$('

export const TOP_LEVEL: Frame = { loops: 0, calls: 0, locals: undefined }

const MANY_ENDINGS = 8
const NEVER = (): boolean => false
const asideName = ({ calls }: Frame, name: string): string => `${calls}^${name}`
const impossible = (endings: Endings): Endings => endings.map((ending) => ({ ...ending, possible: NEVER }))
const goesOn = (ending: Ending): boolean => ending.jump === undefined

export class Flow {
  frame: Frame = TOP_LEVEL
  readonly #scope: Scope
  readonly #budget: Budget
  #passes = 0
  #sideExits: Endings | undefined
  #itemsSeen: Map<object, Set<string>> | undefined

  constructor(scope: Scope, budget: Budget) {
    this.#scope = scope
    this.#budget = budget
  }

  end(ok?: boolean, jump?: Jump, loops = 1): Endings {
    return [{ state: this.#scope.now, ok, jump, loops, possible: undefined }]
  }

  /** Ends with `ok`, or the other way, in `state`, if `unless` says so. Code for that case is read in any event. */
  usually(ok: boolean, unless: () => boolean = NEVER, state: State = this.#scope.now): Endings {
    return [
      { state: this.#scope.now, ok, jump: undefined, loops: 1, possible: undefined },
      { state, ok: !ok, jump: undefined, loops: 1, possible: unless },
    ]
  }

  /** Reads a step once for each combination of the values that it uses. */
  each(step: Step): Endings {
    const outer = this.#sideExits
    this.#sideExits = undefined
    const runs = this.#scope.replay(step)
    if (this.#sideExits) runs.push(this.#sideExits)
    this.#sideExits = outer
    return runs.length === 1 ? runs[0]! : runs.flat()
  }

  /** The step that `each` is reading may also end part way, as when `eval` jumps or an expansion aborts. */
  mayAlsoEnd(endings: Endings): void {
    this.#sideExits = this.#sideExits?.concat(endings) ?? endings
  }

  /** Reads each step from the current state. */
  either(steps: readonly Step[]): Endings {
    const start = this.#scope.now
    return steps.flatMap((step) => {
      this.#scope.goTo(start)
      return step()
    })
  }

  /** Goes to the state after any of `endings`. Returns false if none of them is possible, and goes there all the same. */
  resume(endings: Endings): boolean {
    if (endings.length === 1 && !endings[0]!.possible) {
      this.#scope.goTo(endings[0]!.state)
      return true
    }
    const possible = possibleOf(endings)
    this.#scope.join((possible.length > 0 ? possible : endings).map((ending) => ending.state))
    return possible.length > 0
  }

  from(endings: Endings, step: Step): Endings {
    if (endings.length === 0) return endings
    return this.resume(endings) ? step() : impossible(step())
  }

  /** Reads `yes` where a test succeeded and `no` where it failed. Without the step, those endings stay as they are. */
  branch(test: Endings, yes: Step | undefined, no: Step | undefined): Endings {
    const side = (ok: boolean, step: Step | undefined): Endings => {
      const endings = withStatus(test, ok)
      return step ? this.from(endings, step) : endings
    }
    const jumps = test.filter((ending) => !goesOn(ending))
    return side(true, yes).concat(side(false, no), jumps)
  }

  /** `if`, `elif` and so on: the body of the first arm whose test succeeds, or none. */
  firstOf(arms: readonly { test: Step; body: Step }[]): Endings {
    const done: Endings[] = []
    let undecided = this.end()
    for (const { test, body } of arms) {
      const tested = this.from(undecided, test)
      done.push(
        this.from(withStatus(tested, true), body),
        tested.filter((ending) => !goesOn(ending)),
      )
      undecided = withStatus(tested, false)
    }
    return [...done.flat(), ...undecided.map((ending) => withOk(ending, true))]
  }

  /** Reads a step that looks at the status of the one before, apart for success and failure if they left different states. */
  byStatus(before: Endings, variable: string, ok: string, failed: string, step: Step): Endings {
    if (before.every(({ state }) => state === before[0]!.state)) return step()
    const given = (status: string) => (): Endings => {
      this.#scope.guessing = false
      this.#scope.set(variable, [status], false)
      return this.amend(step(), () => this.#scope.put(variable, undefined))
    }
    return this.branch(before, given(ok), given(failed))
  }

  /** Reads `step` after each kind of ending, which then goes on as it would have. */
  finally(endings: Endings, step: Step): Endings {
    return [...new Set(endings.map(({ jump }) => jump))].flatMap((jump) =>
      this.from(
        endings.filter((ending) => ending.jump === jump),
        step,
      ).map((ending) => ({ ...ending, jump: ending.jump ?? jump })),
    )
  }

  /** Failure ends the script, as under `set -e`. */
  orExit(endings: Endings): Endings {
    const exits = withStatus(endings, false).map((ending): Ending => ({ ...ending, jump: 'exit' }))
    return [...withStatus(endings, true), ...endings.filter((ending) => !goesOn(ending)), ...exits]
  }

  /** `a && b || c`. The operator at an index stands before the step at the next. */
  chain(operators: readonly string[], step: (index: number) => Endings): Endings {
    let endings = step(0)
    // What a run of one operator skips waits here, so that a long chain takes linear time.
    let skipped: Ending[] = []
    for (let index = 0; index < operators.length; index++) {
      const ok = operators[index] === '&&'
      if (index > 0 && operators[index] !== operators[index - 1]) [endings, skipped] = [skipped.concat(endings), []]
      for (const ending of endings) {
        if (!goesOn(ending) || ending.ok === !ok) skipped.push(ending)
        else if (ending.ok === undefined) skipped.push(withOk(ending, !ok))
      }
      endings = this.from(withStatus(endings, ok), () => step(index + 1))
    }
    return endings.concat(skipped)
  }

  /** One step after another. `step` also gets the endings of the one before, and is called in their state. */
  sequence<T>(items: Iterable<T>, step: (item: T, before: Endings) => Endings): Endings {
    const jumps: Ending[] = []
    let endings: Endings | undefined
    for (const item of items) {
      this.#budget.spend(1)
      endings = endings && !this.resume(endings) ? impossible(step(item, endings)) : step(item, endings ?? [])
      if (endings.every(goesOn)) continue
      for (const ending of endings) if (!goesOn(ending)) jumps.push(ending)
      endings = endings.filter(goesOn)
      if (endings.length === 0) break
    }
    endings ??= this.end(true)
    return jumps.length > 0 ? endings.concat(jumps) : endings
  }

  /** Makes the same change after each ending, as when a function gives back its arguments. */
  amend(endings: Endings, change: () => void): Endings {
    let [from, to]: (State | undefined)[] = []
    return endings.map((ending) => {
      if (ending.state !== from) {
        this.#scope.goTo((from = ending.state))
        change()
        to = this.#scope.now
      }
      return { ...ending, state: to! }
    })
  }

  /** A loop over a list. An item such as a glob stands for any number of passes, and unknown text for none too. */
  forEach(loop: object, items: WordList, pass: (item: string) => Endings): Endings {
    const step = (item: string): Endings => {
      if (isExact(item)) return this.#pass(() => pass(item))
      const skipped = standsForMany(item) && hasUnknown(item) ? this.end(true) : []
      return this.#repeat(() => pass(item)).concat(skipped)
    }
    return leave(this.sequence(this.#worthReading(loop, items), step), 'break')
  }

  /** A loop that goes on while `test` succeeds. */
  while(test: Step, body: Step): Endings {
    const endings = this.#repeat(() => this.branch(test(), body, () => this.end(undefined, 'break')))
    return leave(endings.every(goesOn) ? endings : endings.filter((ending) => !goesOn(ending)), 'break')
  }

  /** The body of a function, which `return` leaves and `break` cannot. */
  call(body: Step): Endings {
    const frame = { loops: 0, calls: this.frame.calls + 1, locals: new Set<string>() }
    return this.restore(leave(this.within(frame, body), 'return'), () =>
      frame.locals.forEach((name) => this.#scope.bringBack(name, asideName(frame, name))),
    )
  }

  /** Keeps what a variable holds until the current function returns. Returns false if it is local already. */
  makeLocal(name: string): boolean {
    this.frame.locals!.add(name)
    return this.#scope.setAside(name, asideName(this.frame, name))
  }

  within<T>(frame: Frame, body: () => T): T {
    const outer = this.frame
    this.frame = frame
    const result = body()
    this.frame = outer
    return result
  }

  /** Gives variables their earlier values back, except where a trap that `exit` sets off would still see the later. */
  restore(endings: Endings, giveBack: () => void): Endings {
    const rest = this.#fewer(endings.filter(({ jump }) => jump !== 'exit'))
    return this.amend(rest, giveBack).concat(endings.filter(({ jump }) => jump === 'exit'))
  }

  /** Joins many endings into one of each kind. */
  #fewer(endings: Endings): Endings {
    if (endings.length < MANY_ENDINGS) return endings
    const kinds = Map.groupBy(endings, ({ ok, jump, loops }) => `${ok} ${jump} ${loops}`)
    return [...kinds.values()].flatMap((kind) =>
      this.from(kind, () => this.end(kind[0]!.ok, kind[0]!.jump, kind[0]!.loops)),
    )
  }

  #pass(pass: Step): Endings {
    this.#passes++
    return leave(this.within({ ...this.frame, loops: this.frame.loops + 1 }, pass), 'continue')
  }

  /** Reads passes until another would show nothing new. What keeps changing becomes unknown, and what keeps growing gets an open end. */
  #repeat(pass: Step): Endings {
    const all: Endings[] = []
    const givenUp = new Set<string>()
    for (let patience = this.#budget.spent < LIMITS.thoroughSteps ? 2 : 1; ;) {
      const [start, changes] = [this.#scope.now, this.#scope.watch()]
      const endings = this.#pass(pass)
      all.push(endings)
      if (!this.resume(endings.filter(goesOn))) break
      const changed = changes()
      for (const name of givenUp) changed.delete(name)
      if (changed.size === 0) {
        // A later pass would leave by the same jumps, with what this one has set.
        const state = this.#scope.now
        if (state !== start)
          all.push(endings.filter((ending) => !goesOn(ending)).map((ending) => ({ ...ending, state })))
        break
      }
      const usesUp = changed.has(ARGUMENTS) || changed.has(INPUT)
      if (this.#passes < LIMITS.exactPasses && !this.#isLate && (usesUp || --patience > 0)) continue
      for (const [name, { onlyGrew }] of changed) {
        givenUp.add(name)
        if (onlyGrew)
          this.#scope.update(name, (words) =>
            words.length > 1 ? [...words, SOME_NAME] : [words.join() + (name === 'PWD' ? '/' : '') + SOME_NAME],
          )
        else if (name === INPUT) this.#scope.update(name, ([text = '']) => [`${anyOf(text.trim().split('\n'))}\n`])
        else this.#scope.set(name, [UNKNOWN])
      }
    }
    return all.flat()
  }

  /** After many passes, a loop is read only for the items that it has not had yet, and once for all the others. */
  *#worthReading(loop: object, items: WordList): Iterable<string> {
    const seen = cached((this.#itemsSeen ??= new Map<object, Set<string>>()), loop, () => new Set())
    const others: string[] = []
    for (const item of items) {
      if (this.#isLate || (this.#passes >= LIMITS.exactPasses && seen.has(item))) others.push(item)
      else yield (seen.add(item), item)
    }
    if (others.length > 0) yield anyOf(others)
  }

  get #isLate(): boolean {
    return this.#budget.spent > LIMITS.steps / 4
  }
}

export function possibleOf(endings: Endings): Endings {
  return endings.filter((ending) => ending.possible?.() ?? true)
}

/** The endings that go on to the next step and may have this status. */
export function withStatus(endings: Endings, ok: boolean): Endings {
  const kept: Ending[] = []
  for (const ending of endings) if (goesOn(ending) && ending.ok !== !ok) kept.push(withOk(ending, ok))
  return kept
}

function withOk({ state, jump, loops, possible }: Ending, ok: boolean): Ending {
  return { state, ok, jump, loops, possible }
}

export function negated(endings: Endings): Endings {
  return endings.map((ending) => (goesOn(ending) && ending.ok !== undefined ? withOk(ending, !ending.ok) : ending))
}

/** What follows the loop or function that `jump` leaves. */
function leave(endings: Endings, jump: Jump): Endings {
  return endings.map((ending) => {
    // A jump out of several loops passes this one as a `break` does.
    if (jump === 'break' && ending.loops > 1) return { ...ending, loops: ending.loops - 1 }
    return ending.jump === jump && ending.loops === 1 ? { ...ending, jump: undefined } : ending
  })
}
