import type { Endings } from '../flow.ts'
import type { Reader } from '../reader.ts'
import type { Report } from '../report.ts'
import type { State } from '../scope.ts'
import type { Invocation } from '../types.ts'

/** Reports what a program does itself. */
export type Describer = (call: Invocation, report: Report, reader: Reader) => void
/** Follows what a program goes on to run or changes in its shell, and returns what it prints. */
export type Behaviour = (call: Invocation, reader: Reader) => string
/** The ways in which a program can end that started in the state `before`. */
export type Outcome = (call: Invocation, before: State, reader: Reader) => Endings

/** All that is known of a program. */
export interface Program {
  readonly does?: Describer
  readonly follows?: Behaviour
  /** In place of `follows`, if it only works out what is printed. It is skipped where nothing uses that. */
  readonly prints?: Behaviour
  /** Without it, a program may succeed or fail, and has the same effect either way. */
  readonly ends?: Outcome
}

/** A key lists the names that share an entry. */
export type Programs = Readonly<Record<string, Program>>

export const succeeds: Outcome = (_, __, { flow }) => flow.usually(true)

/** For a program that prints nothing. */
export const silent =
  (change: (call: Invocation, reader: Reader) => void): Behaviour =>
  (call, reader) => {
    change(call, reader)
    return ''
  }
