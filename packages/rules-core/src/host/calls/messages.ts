// What the person and the model are told of the findings.
import { oneLine, type Language, type Words } from '../../text.ts'
import type { ToolCall } from './call.ts'
import { isPassable, type GateFinding } from './judge.ts'

/** Why a call with findings did not run. */
export type WhyRefused = 'denied' | 'unasked' | 'rejected' | 'rejected-before' | 'cancelled' | 'unavailable' | 'changed'

const label = ({ mounted, rule }: GateFinding): string => `${mounted.name} (${oneLine(rule, 100)})`

/** `askedBefore` is the id of an earlier decision about the same questions. */
export function promptWords(call: ToolCall, questions: readonly GateFinding[], askedBefore: number | undefined): Words {
  const inLanguage = (language: Language): string => {
    const texts = questions.map(({ display, reason }) => oneLine(display?.[language] ?? reason))
    const parts = texts.length === 1 ? texts : texts.map((text, index) => `(${index + 1}) ${text}`)
    // The web prompt shows a command itself, but only that of a top-level call.
    const isShown = !call.nested && typeof call.args.command === 'string' && call.shell
    if (!isShown && !questions.some(({ quotesCall }) => quotesCall)) {
      parts.push(`${language === 'zh' ? '调用：' : 'The call: '}${call.tool} ${oneLine(call.subject, 1000)}`)
    }
    if (askedBefore !== undefined) {
      const command = `/gates allow ${askedBefore} session`
      parts.push(
        language === 'zh'
          ? `若不想在本会话中再被问到，回答后输入 ${command}。`
          : `To stop this question for the rest of the session, answer it and then type ${command}.`,
      )
    }
    const rules = new Set(questions.map(({ mounted, rule }) => `${mounted.name}: ${oneLine(rule, 100)}`))
    return `${parts.join(' ')} [${[...rules].join('; ')}]`
  }
  return { en: inLanguage('en'), zh: inLanguage('zh') }
}

const OPENINGS: Record<WhyRefused, (gate: string) => string> = {
  denied: (gate) => `${gate} refused this call`,
  unasked: (gate) => `${gate} refused this call, since nobody can be asked here to approve it`,
  unavailable: (gate) => `${gate} refused this call, since nobody can be asked here to approve it`,
  rejected: (gate) => `the user rejected this call; do not retry it or reach the same end another way. ${gate} asked`,
  'rejected-before': (gate) => `the user has already rejected this call in this turn; do not retry it. ${gate} asked`,
  cancelled: (gate) => `${gate} asked the user, and the prompt was cancelled`,
  changed: (gate) =>
    `things changed since this call was first judged; make it again to ask the user afresh. If that happens twice, something is still writing there: tell the user. ${gate}`,
}

export function refusalText(call: ToolCall, stops: readonly GateFinding[], id: number, why: WhyRefused): string {
  const lines = stops.map(
    (stop, index) => `${index === 0 ? OPENINGS[why](label(stop)) : `Also ${label(stop)}`}: ${oneLine(stop.reason)}`,
  )
  const isOnlyQuestions = why === 'unasked' || why === 'unavailable'
  return [...lines, ...(isOnlyQuestions && stops.every(isPassable) ? wayOn(call, stops, id, why) : [])].join('\n')
}

function wayOn(call: ToolCall, stops: readonly GateFinding[], id: number, why: WhyRefused): string[] {
  // Where nobody answers a prompt, nobody types a command either.
  if (call.session.hasCommands && why !== 'unavailable') {
    return [`If it is needed, the user can type "/gates allow ${id}" to lift this once.`]
  }
  if (!stops.every(({ exemption }) => exemption)) return ['If it is needed, ask the user to do it themselves.']
  const rows = new Set(stops.map(({ mounted, exemption }) => `${oneLine(exemption!)} in the config of ${mounted.name}`))
  return [`If it is needed, the user can do it themselves, or allow it in DSH's patch file: ${[...rows].join('; ')}.`]
}
