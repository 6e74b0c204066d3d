import { evaluateBash } from './languages/bash/statements.ts'
import { evaluateCmd } from './languages/cmd/evaluate.ts'
import { PROGRAMS } from './programs/index.ts'
import { plainReading } from './plain.ts'
import { isLimit, LimitError, LIMITS, TOO_DEEP, TOO_LONG } from './limits.ts'
import { programEvaluator } from './languages/inline/index.ts'
import { evaluatePwsh } from './languages/pwsh/evaluate.ts'
import { Reader, type Knowledge, type ShellMemory } from './reader.ts'
import type { Language, Reading, StartingPoint } from './types.ts'

const KNOWLEDGE: Knowledge = {
  languages: {
    bash: evaluateBash,
    pwsh: evaluatePwsh,
    cmd: evaluateCmd,
    python: programEvaluator('python'),
    javascript: programEvaluator('javascript'),
    ruby: programEvaluator('ruby'),
    perl: programEvaluator('perl'),
    php: programEvaluator('php'),
    awk: programEvaluator('awk'),
  },
  programs: PROGRAMS,
}

/** Runs `body` in a fresh reader. A limit ends it early and becomes a gap. */
export function readWith(
  start: StartingPoint,
  memory: ShellMemory | undefined,
  body: (reader: Reader) => string,
): Reading {
  const reader = new Reader(start, KNOWLEDGE, memory)
  try {
    body(reader)
    reader.runTraps()
  } catch (error) {
    if (!isLimit(error)) throw error
    reader.addGap('limit', error instanceof LimitError ? error.message : TOO_DEEP)
  }
  return plainReading(reader)
}

export function checkLength(code: string): string {
  if (code.length > LIMITS.length) throw new LimitError(TOO_LONG)
  return code
}

/** What a command or program would run. Nothing is run. */
export function read(code: string, language: Language, start: StartingPoint): Reading {
  return readWith(start, undefined, (reader) => {
    const body = (): string => reader.evaluate(language, checkLength(code))
    // Bash goes through the choices of each command by itself.
    return language === 'bash' ? body() : reader.scope.eachChoice(body)
  })
}
