export const LIMITS = {
  /** Characters in one command. */
  length: 1_048_576,
  /** Levels of blocks, substitutions, wrappers, functions and scripts. */
  depth: 64,
  /** Steps of work in one reading; a step is about one word or 32 characters. */
  steps: 800_000,
  /** The share of them that one script on disk may take. */
  scriptSteps: 100_000,
  /** Past this many, fewer of the ways through a script are told apart, and more of it is unknown. */
  thoroughSteps: 10_000,
  /** Passes of all loops together that are read one by one. Later ones are summarised. */
  exactPasses: 256,
} as const

/** Ends a reading that would take too long. Its message completes "The command …". */
export class LimitError extends Error {}

/** The bash parser overflows the stack on some very repetitive input, which is a limit too. */
export function isLimit(error: unknown): error is Error {
  return error instanceof LimitError || error instanceof RangeError
}

export const TOO_LONG = 'is longer than 1 MB'
export const TOO_DEEP: string = `nests more than ${LIMITS.depth} levels deep`
export const TOO_MUCH = 'expands to more work than can be checked'

/** The work that one reading may still do. Each language pays for the steps that it takes and the text that it makes. */
export class Budget {
  spent = 0
  max: number = LIMITS.steps
  depth = 0

  spend(steps: number): void {
    if ((this.spent += steps) > this.max) throw new LimitError(TOO_MUCH)
  }

  spendOn(text: string): string {
    this.spend(1 + (text.length >> 5))
    return text
  }

  /** Pair with `ascend`. Whoever catches a limit restores the depth. */
  descend(): void {
    if (++this.depth > LIMITS.depth) throw new LimitError(TOO_DEEP)
  }

  ascend(): void {
    this.depth--
  }
}

/** `pieces.join(filler)`, which could otherwise make a gigabyte out of two kilobytes of command. */
export function joinWithin(pieces: readonly string[], filler: string): string {
  if ((pieces.length - 1) * filler.length > LIMITS.length) throw new LimitError(TOO_MUCH)
  return pieces.join(filler)
}
