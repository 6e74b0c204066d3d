// The marks of `marks.ts` end here. What leaves the reader has `…` in their place, and says as data what is not known.
import { hasUnknown, isLiteral, PROCESSES, showMarks } from './marks.ts'
import type { Reader } from './reader.ts'
import type { Invocation, Reading, Unknown } from './types.ts'

/** The result of a reader that has finished. Effects share its invocations, so those are changed in place. */
export function plainReading({ effects, invocations, gaps: marked }: Reader): Reading {
  for (const call of invocations) if (hasMarks(call)) Object.assign(call, plainTextOf(call))
  for (const effect of effects) {
    if (effect.kind === 'run' && effect.origin.unknown)
      Object.assign(effect, { program: effect.origin.program, args: effect.origin.args })
  }
  const gaps = marked.map((gap) => ({ ...gap, text: showMarks(gap.text) }))
  for (const { kind: why, text, parent: origin } of gaps)
    effects.push({ kind: 'unreadable', why, text, origin, script: undefined })
  return { effects, invocations, gaps }
}

function hasMarks({ program, args, cwd, input = '', redirects, machine }: Invocation): boolean {
  if (machine || !isLiteral(program) || !isLiteral(cwd) || !isLiteral(input)) return true
  return !args.every(isLiteral) || redirects.some(({ path }) => !isLiteral(path))
}

function plainTextOf({ program, args, cwd, input, redirects, machine }: Invocation): Partial<Invocation> {
  const mounts = machine?.mounts?.map(({ from, to }) => ({ from: from && showMarks(from), to: showMarks(to) }))
  return {
    program: showMarks(program),
    args: args.map(showMarks),
    cwd: showMarks(cwd),
    input: input && showMarks(input),
    redirects: redirects.map(({ path, append }) => ({ path: showMarks(path), append })),
    machine: machine && mounts ? { ...machine, mounts } : machine,
    unknown: { args: args.map(unknownIn), input: unknownIn(input ?? '') },
  }
}

function unknownIn(text: string): Unknown | undefined {
  if (text === PROCESSES) return 'every-id'
  return hasUnknown(text) ? 'text' : isLiteral(text) ? undefined : 'name'
}
