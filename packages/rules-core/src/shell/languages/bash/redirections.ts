import type * as Syntax from 'unbash'
import { NO_REDIRECTS, type Reader } from '../../reader.ts'
import type { Redirect } from '../../types.ts'
import type { Expander } from './words.ts'

export interface Streams {
  readonly input: string | undefined
  readonly redirects: readonly Redirect[]
  /** The file that takes standard output. */
  readonly stdout: Redirect | undefined
}

export const NO_STREAMS: Streams = { input: undefined, redirects: NO_REDIRECTS, stdout: undefined }

export function streamsOf(redirections: readonly Syntax.Redirection[], expand: Expander, reader: Reader): Streams {
  let input: string | undefined
  let stdout: Redirect | undefined
  const redirects: Redirect[] = []
  for (const redirection of redirections) {
    if (redirection.type === 'HereDoc') {
      input = expand.heredoc(redirection)
      continue
    }
    const { operator, target, descriptor } = redirection
    const path = target ? expand.text(target) : ''
    if (operator === '<<<') input = `${path}\n`
    else if (operator === '<') {
      reader.report.files('read', [path])
      input = reader.contents(path)
    } else if (operator !== '<&' && path !== '' && !(operator === '>&' && /^(?:\d+|-)$/.test(path))) {
      const redirect = { path, append: operator.endsWith('>>') || operator === '<>' }
      redirects.push(redirect)
      if (descriptor === undefined || (descriptor.type === 'FileDescriptor' && descriptor.value === 1))
        stdout = redirect
    } else if (path === '2' && (!descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1)))
      stdout = { path: '/dev/null', append: true }
  }
  return { input, redirects, stdout }
}
