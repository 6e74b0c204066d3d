import { maskCredentials, type Stop } from '@dsh-gates/rules-core'
import { cached, fromHome, inBoth } from '@dsh-gates/rules-core/internal'
import type { Effect, Invocation } from '@dsh-gates/rules-core/shell'
import { patternMistake } from '../config/entry-checks.ts'
import { Exemptions } from '../config/exemptions.ts'
import { ALWAYS_ON } from '../config/user-rules.ts'
import type { Surroundings } from './context.ts'
import type { Finding, Rule } from './rule.ts'
import { commandLine, printable } from './text.ts'

const MAX_OF_A_KIND = 4
const MAX_EXEMPTION_WORDS = 12
/** One command can have thousands of findings. */
const lines = new WeakMap<Invocation, string>()

/**
 * Puts a rule's objection to an effect into words. `detail` fills the gap in the rule's own. A person sees
 * the call beside the words, so the command is named only if it is a part of the call.
 */
export function findingOf(
  rule: Rule,
  effect: Effect | undefined,
  detail: string,
  surroundings: Surroundings,
  isWholeCall = false,
): Finding {
  const { id, action, would, instead, localWork } = rule
  const origin = effect?.kind === 'unreadable' ? undefined : effect?.origin
  const line = origin && cached(lines, origin, () => commandLine(origin))
  const script = effect?.script && printable(effect.script)
  const shown = detail && printable(maskCredentials(detail))
  const fill = (text: string, name: string): string => text.replace(/\{(?:path|cause)\}/, () => name)
  const subject = line === undefined ? 'This call' : `\`${line}\``
  const name = detail && printable(maskCredentials(fromHome(detail, surroundings.home)))
  return {
    action,
    rule: id,
    reason: `${subject}${script ? ` in ${script}` : ''} would ${fill(would.en, shown)}. ${instead}.`,
    display: {
      en: `This would ${fill(would.en, name)}.${line && !isWholeCall ? ` Command${script ? ` in ${script}` : ''}: ${line}` : ''}`,
      zh: `这会${fill(would.zh, name)}。${line && !isWholeCall ? `${script ? `${script} 中的` : ''}命令：${line}` : ''}`,
    },
    exemption:
      id === ALWAYS_ON || id === 'fs/protected' ? undefined : (allowLine(effect, surroundings) ?? `disable: [${id}]`),
    effect,
    localWork,
  }
}

/** An `allow` for just this command, if one can be written that works and holds no secret. */
export function allowLine(effect: Effect | undefined, surroundings: Surroundings): string | undefined {
  if (!effect?.origin || effect.origin.input !== undefined || effect.origin.args.length > MAX_EXEMPTION_WORDS)
    return undefined
  const words = [effect.origin.program, ...effect.origin.args]
  const isPlain = (word: string): boolean => /^[^|&;>"'…\p{C}]{1,100}$/u.test(word)
  if (!words.every(isPlain) || words[0]!.startsWith('-')) return undefined
  const pattern = words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ')
  if (pattern.length > 200 || patternMistake(pattern, true) || maskCredentials(pattern) !== pattern) return undefined
  return new Exemptions([pattern]).covers(effect, surroundings) ? `allow: ['${pattern}']` : undefined
}

/** Without repeats, and with at most a few findings of one rule: the last of them counts the rest. */
export function condensed(found: readonly Stop[]): Stop[] {
  const kinds = Map.groupBy(found, ({ action, rule }) => `${action} ${rule}`)
  return [...kinds.values()].flatMap((all) => {
    const stops = [...new Map(all.map((stop) => [stop.reason, stop])).values()]
    if (stops.length <= MAX_OF_A_KIND) return stops
    const { exemption: _, ...last } = stops[MAX_OF_A_KIND - 1]!
    const more = stops.length - MAX_OF_A_KIND
    const { en, zh } = last.display ?? inBoth(last.reason)
    const display = { en: `${en} (and ${more} more like it)`, zh: `${zh}（另有 ${more} 处同类操作）` }
    return [
      ...stops.slice(0, MAX_OF_A_KIND - 1),
      { ...last, reason: `${last.reason} The call does ${more} more like it.`, display },
    ]
  })
}
