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
