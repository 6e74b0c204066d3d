import type { Invocation, Reading } from '@dsh-gates/rules-core/shell'
import type { Surroundings } from './context.ts'
import { commandLine, printable } from './text.ts'

const MAX_LINES = 10
const GAPS = {
  unparsed: 'does not parse from',
  download: 'runs a download',
  limit: 'stopped reading: it',
  'self-forking': 'forks without end in',
}

function depthOf({ parent }: Invocation): number {
  return parent ? 1 + depthOf(parent) : 0
}

/** One line for each program, indented below the one that starts it. `…` is text that cannot be known. */
export function describe({ invocations, gaps }: Reading, surroundings: Surroundings): string[] {
  const lines = invocations.slice(0, MAX_LINES).map((call) => {
    const where = call.machine
      ? call.machine.kind === 'remote'
        ? 'on another machine'
        : 'in a container'
      : call.cwd !== surroundings.cwd && `in ${printable(call.cwd)}`
    return `${'  '.repeat(Math.min(depthOf(call), 8))}runs: ${commandLine(call, 100)}${where ? ` (${where})` : ''}`
  })
  if (invocations.length > MAX_LINES) lines.push(`and ${invocations.length - MAX_LINES} more`)
  for (const { kind, text } of gaps.slice(0, 2)) lines.push(`${GAPS[kind]} ${printable(text)}`.trim())
  return lines.length > 0 ? lines : ['runs nothing']
}
