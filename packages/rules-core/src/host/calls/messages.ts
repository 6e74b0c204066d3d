// What the user and the model are told of a stop.
import { oneLine } from '../../text.ts'
import type { ToolCall } from './call.ts'
import type { ApprovalOutcome } from '../dsh/types.ts'
import type { Finding } from './judge.ts'

export function label({ mounted, rule }: Finding): string {
  return `${mounted.name} (${oneLine(rule, 100)})`
}

export function passHint(id: number): string {
  return `the user can type "/gates allow ${id}" to lift this once.`
}

export function promptText(call: ToolCall, questions: readonly Finding[]): string {
  const reasons = questions.map((question) => `${label(question)}: ${oneLine(question.reason)}`).join(' ')
  // The web prompt shows a command itself, but only that of a top-level call.
  const isShown = !call.nested && typeof call.args.command === 'string' && call.shell
  return isShown ? reasons : `${reasons} The call: ${call.tool} ${oneLine(call.subject, 1000)}`
}

/** `answer` is undefined if nobody was asked. */
export function refusalText(stop: Finding, id: number, answer: ApprovalOutcome | undefined): string {
  const reason = oneLine(stop.reason)
  if (answer === 'cancelled') return `${label(stop)} asked the user, and the prompt was cancelled: ${reason}`
  if (answer === 'rejected') return `the user rejected this call; do not retry it. ${label(stop)} asked: ${reason}`
  if (stop.action === 'deny') return `${label(stop)} refused this call: ${reason}`
  const refusal = `${label(stop)} refused this call, since nobody can be asked here to approve it: ${reason}`
  // Where nobody answers a prompt, nobody types a command either.
  return answer === 'unavailable' ? refusal : `${refusal} If it is needed, ${passHint(id)}`
}
