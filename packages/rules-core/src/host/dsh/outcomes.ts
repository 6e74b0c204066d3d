// What DSH's results say, read from the parts that DSH writes and a command cannot.
import type { Call } from '../gate.ts'
import { asRecord, type Message, type Result } from './types.ts'

const FILE_DENIAL = 'FS_SANDBOX_DENIED'
const NEVER_RAN = new Set(['ABORTED_BEFORE_DISPATCH', 'INVALID_ARGS'])
const SHELL_RESET = /The persistent \w+ shell was reset;[^\n]*$/
/** A failed program has no value. DSH ends its message with the sandbox's verdict. */
const PROGRAM_DENIAL = /\nFile sandbox: ([\w-]+)(?:; enforcement: \w+)?; operation denied\.[^\n]*$/
const JOB_DENIAL = /\[sandbox: file access denied under ([\w-]+) mode\]/
const INVITATIONS = /\[sandbox: escalation available [^\]\n]*\]|A sandbox escalation approves this complete program.*/g

/** Replaces the last invitation to escalate. An earlier one is something that the command printed. */
export function replaceInvitation(text: string, replacement: string): string {
  const last = [...text.matchAll(INVITATIONS)].at(-1)
  return last ? text.slice(0, last.index) + replacement + text.slice(last.index + last[0].length) : text
}

function programDenial({ error }: Result): string | undefined {
  return error?.info?.code === 'CODE_RUN_FAILED'
    ? PROGRAM_DENIAL.exec(error.message?.slice(-600) ?? '')?.[1]
    : undefined
}

export function wasDenied(call: Call, result: Result): boolean {
  if (call.background) return false
  if (result.isError) {
    const mode = programDenial(result)
    return mode ? mode === call.session.mode : result.error?.info?.code === FILE_DENIAL
  }
  const { sandbox, timedOut, aborted, stopped, signal, operations } = asRecord(result.value)
  if (Array.isArray(operations)) return operations.some((operation) => asRecord(operation).code === FILE_DENIAL)
  const { denied, runnerFailed, mode } = asRecord(sandbox)
  const isCutShort = runnerFailed || timedOut || aborted || stopped || signal
  return denied === true && !isCutShort && mode === call.session.mode
}

/** It ran to its end in the foreground, and did not succeed. */
export function hasFailed(call: Call, { isError, value, error }: Result): boolean {
  if (call.background) return false
  if (isError) return !NEVER_RAN.has(error?.info?.code ?? '') && error?.info?.code !== 'ABORTED'
  const { exitCode = 0, timedOut, aborted, stopped } = asRecord(value)
  return exitCode !== 0 && !timedOut && !aborted && !stopped
}

/** Anywhere else, the same words are just the text of some file. */
export function invitationIn(call: Call, result: Result): 'call' | 'job' | undefined {
  const { sandbox, kind } = asRecord(result.value)
  if (call.tool === 'job_output' || call.tool === 'job_kill' || kind === 'promoted') return 'job'
  const isDenied = asRecord(sandbox).denied === true || result.error?.info?.code === FILE_DENIAL
  return isDenied || programDenial(result) ? 'call' : undefined
}

/** The id of the job that this result reports on, if the sandbox denied it in the session's present mode. */
export function deniedJob(call: Call, result: Result): string | undefined {
  if (call.tool !== 'job_output') return undefined
  const { id, status, detail } = asRecord(asRecord(result.value).job)
  return status === 'completed' && JOB_DENIAL.exec(String(detail))?.[1] === call.session.mode ? String(id) : undefined
}

/** The id of the job that a slow foreground call has become. */
export function promotedTo({ value }: Result): string | undefined {
  const { kind, jobId } = asRecord(value)
  return kind === 'promoted' ? String(jobId) : undefined
}

export const isJobNotice = ({ source }: Message): boolean => source?.kind === 'tool-jobs'

export function openedTerminal({ tool }: Call, { isError, value }: Result): string | undefined {
  return tool === 'terminal_open' && !isError ? String(asRecord(value).sessionId) : undefined
}

/** The persistent shell that is gone after this call, by its `terminal` name. */
export function closedTerminal({ tool, args, shell }: Call, { isError, value, error }: Result): string | undefined {
  if (tool === 'terminal_close') return isError ? undefined : String(args.sessionId)
  if (shell?.terminal !== tool) return undefined
  // A failure in the shell resets it; a call that never got there does not.
  const wasReset = isError
    ? !NEVER_RAN.has(error?.info?.code ?? '') && shell.command.trim() !== ''
    : SHELL_RESET.test(String(value).slice(-200))
  return wasReset ? tool : undefined
}
