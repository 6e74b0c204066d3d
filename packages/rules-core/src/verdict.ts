import type { Words } from './text.ts'

export type Action = 'allow' | 'ask' | 'deny'

/** A finding: a verdict that stops a call. */
export interface Stop {
  readonly action: 'ask' | 'deny'
  readonly rule: string
  /** For the model: why, then what to do instead. A yes or a pass lifts the finding only while this reads the same. */
  readonly reason: string
  /** For the person: what would happen, in plain words. Without it, they read `reason`. */
  readonly display?: Words | undefined
  /** `display` quotes the part of the call that is in question, so the prompt does not repeat the call. */
  readonly quotesCall?: boolean | undefined
  /** The line of this gate's config that would always let the call through, such as `allow: ['git clean -fd']`. */
  readonly exemption?: string | undefined
  /** A pass for the session lifts each finding of this rule that has the same text here. Without it, only the same call's. */
  readonly covers?: string | undefined
  /** No pass lifts it. */
  readonly firm?: boolean | undefined
  /** The rule is being tried out: the finding is logged, and stops nothing. */
  readonly trial?: boolean | undefined
}

export type Verdict = Stop | { readonly action: 'allow'; readonly rule?: string; readonly reason?: string }

export const allow: Verdict = Object.freeze({ action: 'allow' })

export function ask(rule: string, reason: string, display?: Words): Stop {
  return { action: 'ask', rule, reason, ...(display && { display }) }
}

export function deny(rule: string, reason: string, display?: Words): Stop {
  return { action: 'deny', rule, reason, ...(display && { display }) }
}

/** Every finding among the verdicts: the denials, then the questions, each in their own order. */
export function worstFirst<Found extends Verdict>(verdicts: Iterable<Found | undefined>): (Found & Stop)[] {
  const all = [...verdicts]
  const those = (action: Action) => all.filter((verdict) => verdict?.action === action) as (Found & Stop)[]
  return [...those('deny'), ...those('ask')]
}

/** The strictest verdict; among equals, the first. */
export function strictest(verdicts: Iterable<Verdict | undefined>): Verdict {
  return worstFirst(verdicts)[0] ?? allow
}
