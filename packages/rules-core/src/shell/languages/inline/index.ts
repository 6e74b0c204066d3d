import { UNKNOWN } from '../../marks.ts'
import type { Evaluator } from '../../reader.ts'
import type { ProgramLanguage } from '../../types.ts'
import { remembered } from '../remembered.ts'
import { MAY_ACT, type Program } from './calls.ts'
import { evaluateTree } from './evaluate.ts'
import { scan } from './scan.ts'
import { parseProgram } from './syntax.ts'

/** Backticks and their kin, and awk's `print | "command"`. */
const RUNS_A_STRING = /`|%x|\bqx|\| *"/
/** A step of the parser takes about as long as this many words of shell. */
const PARSER_STEP = 4
/** Parsing this much of a script on disk takes some tens of milliseconds, once for each version of it. */
const SCRIPT_LENGTH = 65_536

export function programEvaluator(language: ProgramLanguage): Evaluator {
  const grammar = language === 'python' ? language : 'typescript'
  const parseScript = remembered((code) => parseProgram(code.slice(0, SCRIPT_LENGTH), grammar))
  return (code, reader) => {
    const program: Program = { code, language, reader, seen: new Set(), missing: new Set() }
    if (language !== 'python' && language !== 'javascript') {
      if (MAY_ACT.test(code) || RUNS_A_STRING.test(code)) scan(program, code)
    } else if (MAY_ACT.test(code)) {
      const onStep = (): void => reader.budget.spend(PARSER_STEP)
      evaluateTree(program, reader.script === undefined ? parseProgram(code, grammar, onStep) : parseScript(code))
    }
    return UNKNOWN
  }
}
