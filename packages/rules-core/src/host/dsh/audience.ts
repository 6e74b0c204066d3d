// Who is on the other side of this DSH, and what they read.
import type { Language, Words } from '../../text.ts'
import { loaderEntries } from './loader.ts'
import { asRecord, type ApprovalRequest, type DshContext } from './types.ts'

const APPS_WITHOUT_CHAT = ['headlessStartup', 'sdkAppStartup', 'acpAppStartup'] as const

export function hasCommands(root: DshContext): boolean {
  return root.get('commands') !== undefined && APPS_WITHOUT_CHAT.every((app) => root.get(app) === undefined)
}

/** True only when that is certain: in a headless run or behind the SDK, with no plugin that answers prompts. */
export function hasNoAnswerer(root: DshContext): boolean {
  if (root.get('headlessStartup') === undefined && root.get('sdkAppStartup') === undefined) return false
  const listeners = root.events?._hooks
  return listeners !== undefined && !listeners['approval/request']?.length
}

/** The language picked in Settings. Until one is picked the browser chooses, and does not tell the host. */
export function chosenLanguage(root: DshContext): Language | undefined {
  const saved =
    root.get('settings')?.get?.('locale') ??
    loaderEntries(root).find(({ options }) => options.id === 'locale')?.options.config
  const { preference } = asRecord(saved)
  if (typeof preference !== 'string') return undefined
  return preference.startsWith('zh') ? 'zh' : 'en'
}

/** A request for a prompt, with `ours` before its own words. Older releases show `reason`, whatever the reader's language. */
export function ledBy(ours: Words, reader: Language, request: ApprovalRequest): ApprovalRequest {
  const { reason, displayReason: { en = reason, zh = reason } = {} } = request
  const joined = (language: Language, theirs: string | undefined): string =>
    theirs ? `${ours[language]} ${language === 'zh' ? '另外：' : 'Also: '}${theirs}` : ours[language]
  return { ...request, reason: joined(reader, reason), displayReason: { en: joined('en', en), zh: joined('zh', zh) } }
}

/** People write their own words before or after what they paste, so only the two ends count. */
export function languageOf(message: string): Language | undefined {
  const ends = message.slice(0, 40) + message.slice(-40)
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(ends)) return 'en'
  if (/\p{Script=Han}/u.test(ends)) return 'zh'
  return /^[A-Za-z]+(?: [a-z']+){3}/.test(message) ? 'en' : undefined
}
