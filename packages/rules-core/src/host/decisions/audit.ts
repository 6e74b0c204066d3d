import { appendFileSync, closeSync, constants, fchmodSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Decision, LoggedFinding } from './log.ts'

/** The format of a line. A line without one is version 1, which had no workspace. */
const VERSION = 2

/** Adds the line for one finding of a decision. */
export function appendAudit(file: string, decision: Decision, { gate, rule, reason }: LoggedFinding): void {
  // Named one by one, so that nothing else about a decision can reach the file.
  const { id, time, action, enforced, session, tool, subject, workspace, copy } = decision
  const fields = { id, time, gate, action, enforced, rule, reason, session, tool, subject, workspace, ref: copy?.id }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  // Non-blocking, so that a FIFO with no reader cannot hang the host.
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants
  const descriptor = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600)
  try {
    const stats = fstatSync(descriptor)
    if (stats.isFile()) fchmodSync(descriptor, 0o600)
    const start = stats.isFile() && endsInMidLine(file, stats.size) ? '\n' : ''
    appendFileSync(descriptor, `${start}${JSON.stringify({ ...fields, version: VERSION })}\n`)
  } finally {
    closeSync(descriptor)
  }
}

/** A crash or a full disk can leave half a line. */
function endsInMidLine(file: string, size: number): boolean {
  if (size === 0) return false
  const last = Buffer.alloc(1)
  const descriptor = openSync(file, 'r')
  try {
    return readSync(descriptor, last, 0, 1, size - 1) === 1 && last.toString() !== '\n'
  } finally {
    closeSync(descriptor)
  }
}
