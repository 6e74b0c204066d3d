import { maskCredentials, oneLine } from '@dsh-gates/rules-core'
import type { Invocation } from '@dsh-gates/rules-core/shell'

/** Text from a command or a file, made short and safe to print. */
export function printable(text: string, length = 80): string {
  return oneLine(text, length)
}

export function commandLine({ program, args, redirects }: Invocation, length?: number): string {
  const words = args.map((arg) => (/^$|\s/.test(arg) ? `'${arg}'` : arg))
  const files = redirects.slice(0, 4).map(({ path, append }) => `${append ? '>>' : '>'} ${path}`)
  return printable(maskCredentials([program, ...words, ...files].join(' ').trim()), length)
}
