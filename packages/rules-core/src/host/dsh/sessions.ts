// What DSH says of a session: its events, and its folders. Only newer releases let a session move or add folders.
import { isFolder } from '../../facts/scripts.ts'
import type { SessionEvent } from '../gate.ts'
import { isScheduled } from './subagents.ts'
import { asRecord, type DshContext, type DshEvent, type DshSession, type SandboxPolicy } from './types.ts'

const PLAIN_EVENTS = new Map<string, SessionEvent>([
  ['step/end', { type: 'step-end' }],
  ['turn/end', { type: 'turn-end' }],
  ['sandbox/mode', { type: 'policy-change' }],
  ['approval/policy', { type: 'policy-change' }],
  ['working-directory/change', { type: 'policy-change' }],
  ['workspace-root/change', { type: 'policy-change' }],
])

export function translate({ header }: DshSession, { type, data }: DshEvent): SessionEvent | undefined {
  if (type === 'assistant/message') {
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = asRecord(data.usage)
    const counts = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens].map((count) => Number(count) || 0)
    return { type: 'tokens', count: counts.reduce((sum, count) => sum + count) }
  }
  // A subagent's task is marked as the user's too.
  if (type === 'user/message' && asRecord(data.source).kind === 'user' && header.origin !== 'subagent') {
    return { type: 'person-spoke' }
  }
  if (type === 'user/message' && isScheduled(data.source)) return { type: 'scheduled-run' }
  return PLAIN_EVENTS.get(type)
}

export const changesWorkspace = (type: string): boolean => type === 'workspace-root/change'

export const extraFoldersIn = (policy: SandboxPolicy | undefined): string[] => policy?.additionalWritableRoots ?? []

/** The folder that a session has moved to, which may be gone by now. */
export function folderMovedTo(service: DshContext['get'], session: DshSession): string | undefined {
  return service('workingDirectory')?.get(session)
}

/** When the folder that a session moved to is gone, DSH goes back to the one that it began in. */
export function folderInUse({ header: { cwd = process.cwd() } }: DshSession, movedTo: string): string {
  return movedTo === cwd || isFolder(movedTo) ? movedTo : cwd
}
