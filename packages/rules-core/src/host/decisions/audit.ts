import { appendFileSync, closeSync, constants, fchmodSync, fstatSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'

/** One line of the audit file: one finding of one decision. */
export interface AuditLine {
  readonly id: number
  readonly time: string
  readonly gate: string
  readonly action: string
  /** False if the gate only watched. */
  readonly enforced: boolean
  readonly rule: string
  readonly reason: string
  readonly session: string
  readonly tool: string
  /** The command, path or program. */
  readonly subject: string
  readonly workspace: string
}

export function appendAudit(file: string, line: AuditLine): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  // Non-blocking, so that a FIFO with no reader cannot hang the host.
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants
  const descriptor = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600)
  try {
    if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, 0o600)
    appendFileSync(descriptor, `${JSON.stringify(line)}\n`)
  } finally {
    closeSync(descriptor)
  }
}
