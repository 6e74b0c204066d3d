import { confirmedByGit } from './config/ask-git.ts'
import { assess, type Assessment, type JudgedCall } from './stakes/assess.ts'
import { Authorship } from './stakes/authorship.ts'
import { isWorthALook } from './stakes/concerns.ts'

/** The library's look at what is really there. With no session to go by, every file is taken for the user's. */
export async function lookInto(
  text: JudgedCall,
  signal: AbortSignal,
): Promise<Pick<Assessment, 'findings' | 'atStake'>> {
  const confirmed = await confirmedByGit(text, { signal })
  const isRefused = confirmed.ofText.some(({ action, trial }) => action === 'deny' && !trial)
  if (isRefused || !isWorthALook(confirmed)) return { findings: [...confirmed.ofText], atStake: [] }
  return assess(confirmed, new Authorship(), { signal })
}
