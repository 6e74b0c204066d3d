import type { ToolCall } from './call.ts'
import { asRecord, type Block, type Result } from '../dsh/types.ts'
import type { Advice, Outcome } from '../gate.ts'

export type PostDecision = { kind: string; content?: Block[]; feedback?: Block[]; value?: unknown }

const FILE_DENIAL = 'FS_SANDBOX_DENIED'
/** The last one, since a command may print such a line itself. */
const INVITATION = /^\[sandbox: escalation available .*\]$(?![^]*?^\[sandbox: escalation available )/m
const NEVER_SENT = new Set(['ABORTED_BEFORE_DISPATCH', 'INVALID_ARGS'])
const SHELL_RESET = /The persistent \w+ shell was reset;[^\n]*$/

export function readOutcome(call: ToolCall, result: Result, decision: PostDecision, rejected: boolean): Outcome {
  return {
    denied: decision.kind === 'accept' && !call.background && wasDenied(call, result),
    rejected,
    invitation: invitationIn(call, result),
    closedTerminal: terminalClosedBy(call, result),
  }
}

function terminalClosedBy({ tool, args, shell }: ToolCall, { isError, value, error }: Result): string | undefined {
  if (tool === 'terminal_close') return isError ? undefined : String(args.sessionId)
  if (shell?.terminal !== tool) return undefined
  // A failure in the shell resets it; a call that never got there does not.
  const wasReset = isError
    ? !NEVER_SENT.has(error?.info?.code ?? '') && shell.command.trim() !== ''
    : SHELL_RESET.test(String(value).slice(-200))
  return wasReset ? tool : undefined
}

/** Keeps track of where terminals were opened, which later calls do not say. */
export function noteTerminal(call: ToolCall, result: Result, { closedTerminal }: Outcome): void {
  const { terminals } = call.session
  if (call.tool === 'terminal_open' && !result.isError)
    terminals.set(String(asRecord(result.value).sessionId), call.cwd)
  if (closedTerminal !== undefined) terminals.delete(closedTerminal)
}

function wasDenied(call: ToolCall, result: Result): boolean {
  if (result.isError) return result.error?.info?.code === FILE_DENIAL
  const { sandbox, timedOut, aborted, stopped, signal, operations } = asRecord(result.value)
  if (Array.isArray(operations)) return operations.some((operation) => asRecord(operation).code === FILE_DENIAL)
  const { denied, runnerFailed, mode } = asRecord(sandbox)
  return denied === true && !runnerFailed && !timedOut && !aborted && !stopped && !signal && mode === call.session.mode
}

/** Anywhere else, the same words are just the text of some file. */
function invitationIn(call: ToolCall, result: Result): Outcome['invitation'] {
  const { sandbox, kind } = asRecord(result.value)
  if (call.tool === 'job_output' || kind === 'promoted') return 'job'
  return asRecord(sandbox).denied === true || result.error?.info?.code === FILE_DENIAL ? 'call' : undefined
}

/** Works the gates' lines into what the model reads of a result. */
export function advise(
  call: ToolCall,
  result: Result,
  decision: PostDecision,
  advice: readonly (Advice & { gate: string })[],
  notices: readonly string[],
): PostDecision {
  const notes = [...notices, ...advice.flatMap(({ gate, note }) => (note ? `[${gate}: ${note}]` : []))]
  const instead = invitationIn(call, result) ? advice.findLast(({ insteadOfRetry }) => insteadOfRetry) : undefined
  if ((notes.length === 0 && !instead) || decision.kind !== 'accept' || 'value' in decision) return decision

  const blocks = (decision.content ?? result.content).map((block) =>
    instead && block.text
      ? { ...block, text: block.text.replace(INVITATION, () => `[${instead.gate}: ${instead.insteadOfRetry}]`) }
      : block,
  )
  // Notes go first and in the same block: the web card wants one block that ends with the exit code.
  const lead = blocks[0]?.type === 'text' ? [blocks.shift()!.text] : []
  const content = [{ type: 'text', text: [...notes, ...lead].join('\n') }, ...blocks]
  // A program sees only the message of a failure, and blocking is the one way to reword that.
  return call.nested && result.isError ? { ...decision, kind: 'block', feedback: content } : { ...decision, content }
}
