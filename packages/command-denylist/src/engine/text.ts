import { maskCredentials, oneLine } from '@dsh-gates/rules-core'
import { showMarks } from '@dsh-gates/rules-core/internal'
import type { Invocation } from '@dsh-gates/rules-core/shell'

/** Text from a command or a file, made short and safe to print. */
export function printable(text: string, length = 80): string {
  return oneLine(showMarks(text.slice(0, length + 400)), length)
}

export function commandLine({ program, args, redirects }: Invocation, length?: number): string {
  const words = args.map((arg) => (/^$|\s/.test(arg) ? `'${arg}'` : arg))
  const files = redirects.slice(0, 4).map(({ path, append }) => `${append ? '>>' : '>'} ${path}`)
  return printable(maskCredentials([program, ...words, ...files].join(' ').trim()), length)
}
