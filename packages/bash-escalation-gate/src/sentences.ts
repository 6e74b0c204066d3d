// What this gate says. All of it is for the model, but for the two findings in both languages.
import type { Words } from '@dsh-gates/rules-core'
import type { Call, Session } from '@dsh-gates/rules-core/host'

const FINAL = 'Work within the sandbox, or say what you need in your reply.'

export const IGNORED = 'Wider access request ignored; ran in the current sandbox.'
export const RUN_AGAIN = 'To ask for wider access, first run this call again by itself, in the present mode.'
export const RUN_PLAINLY =
  'If the sandbox is in the way, run the command in the foreground without piping or redirecting its output, so that the denial is reported.'
export const ASK_FOR_PASS = 'If it is blocked with no denial reported, the user can type "/gates allow".'
export const AFTER_JOB =
  'To ask for wider access, run the command in the foreground without piping or redirecting its output. If that becomes a job, wait for its end with job_output.'
export const RUN_WITHOUT =
  'Only a call that the sandbox has just denied may ask for more. Run it without sandbox_permissions first.'
export const GIVE_REASON =
  'Its justification is blank, and the user needs a reason. Run the call again without sandbox_permissions, then retry with one sentence of justification.'
export const CALL_DIRECTLY =
  'A call inside a program cannot get wider access; only a direct tool call can. Call the tool directly.'
export const NONE_TO_GRANT: string = `No wider access can be granted in this session. ${FINAL}`
export const ALREADY_REJECTED: string = `Wider access for this call was already asked for and not granted. ${FINAL}`

export const NO_DENIAL: Words = {
  en: 'It asked for wider access, though the sandbox had not denied it anything.',
  zh: '它请求了更高权限，但沙箱此前并没有拒绝它。',
}
export const NO_REASON: Words = {
  en: 'It asked for wider access and gave no reason.',
  zh: '它请求了更高权限，却没有说明理由。',
}

export function joined(...sentences: (string | false | undefined)[]): string {
  return sentences.filter(Boolean).join(' ')
}

/** It names neither field, or models would fill them in before anything was denied. */
export function hiddenMarker({ hasCommands, depth }: Session): string {
  const advice = "Pipes and redirects hide the sandbox's marker, so run a command that looks blocked again by itself"
  return hasCommands && depth === 0
    ? `${advice}; if it is still unmarked, tell the user that they can type /gates allow.`
    : `${advice}.`
}

/** How to use a lease. */
export function retry({ tool, nested, program, session }: Call): string {
  const modes = session.escalations.map((mode) => `"${mode}"`).join(' or ')
  const fields = `sandbox_permissions: ${modes} and a one-sentence justification`
  if (nested) {
    return `In your next program, repeat that tools.${tool} call with the same arguments plus ${fields}. Put them on that call, not on run_code. The user will be asked.`
  }
  const caution = program ? ' It runs again from its start, so consider what it has already done.' : ''
  return `In your next step, repeat that ${tool} call with the same arguments plus ${fields}. The user will be asked.${caution}`
}
