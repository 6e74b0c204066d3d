// The marks of `marks.ts` end here. What leaves the reader has `…` in their place, and says as data what is not known.
import { hasUnknown, isLiteral, PROCESSES, showMarks } from './marks.ts'
import type { Reader } from './reader.ts'
import type { Invocation, Reading, Unknown } from './types.ts'

/** The result of a reader that has finished. Effects share its invocations, so those are changed in place. */
export function plainReading({ effects, invocations, gaps: marked }: Reader): Reading {
  for (const call of invocations) if (hasMarks(call)) removeMarks(call)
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
  if (machine || !isLiteral(input) || !isLiteral(program) || !isLiteral(cwd)) return true
  return !args.every(isLiteral) || redirects.some(({ path }) => !isLiteral(path))
}

function removeMarks(call: { -readonly [Key in keyof Invocation]: Invocation[Key] }): void {
  const { args, input, redirects, machine } = call
  call.unknown = { args: args.map(unknownIn), input: unknownIn(input ?? '') }
  call.program = showMarks(call.program)
  if (call.unknown.args.some(Boolean)) call.args = args.map(showMarks)
  call.cwd = showMarks(call.cwd)
  call.input = input && showMarks(input)
  call.redirects = redirects.map(({ path, append }) => ({ path: showMarks(path), append }))
  const mounts = machine?.mounts?.map(({ from, to }) => ({ from: from && showMarks(from), to: showMarks(to) }))
  if (machine && mounts) call.machine = { ...machine, mounts }
}

function unknownIn(text: string): Unknown | undefined {
  if (text === PROCESSES) return 'every-id'
  return isLiteral(text) ? undefined : hasUnknown(text) ? 'text' : 'name'
}
