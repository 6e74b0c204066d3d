import { MODES, narrowest, widerModes, type Mode } from '@dsh-gates/rules-core'

export interface Caps {
  session: Mode
  subagent: Mode
  escalation: Mode
}

export type SomeCaps = { [Key in keyof Caps]?: Mode | undefined }

/**
 * The caps of a workspace: for each, the narrowest of the matching overrides, or else the general one.
 * The caps of the folders that it contains can only narrow those.
 */
export function capsFor(
  general: SomeCaps & Pick<Caps, 'session' | 'subagent'>,
  overrides: readonly SomeCaps[],
  contained: readonly SomeCaps[] = [],
): Caps {
  const cap = (key: keyof Caps, fallback: Mode): Mode =>
    narrowest(
      MODES.find((mode) => overrides.some((caps) => caps[key] === mode)) ?? fallback,
      ...contained.flatMap((caps) => caps[key] ?? []),
    )
  const session = cap('session', general.session)
  return {
    session,
    subagent: narrowest(session, cap('subagent', general.subagent)),
    escalation: cap('escalation', general.escalation ?? widerModes(session)[0] ?? session),
  }
}
