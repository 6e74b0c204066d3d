import type { Invocation } from '../types.ts'
import { wordSet } from './options.ts'

const ONLY_LOOKS = /^(?:--?help|--dry-?run(?:=(?!none|false|no$|0$).*)?|-whatif(?::true)?|\/\?)$/i
/** To these, `-h` is "halt", "human-readable" or "the link itself". */
const H_IS_NOT_HELP = wordSet('shutdown halt poweroff reboot rsync chmod chown chgrp ln cp grep sort tar gsutil')

/** Whether a program only prints its help, or what it would do. */
export function onlyLooks({ program, args }: Invocation): boolean {
  // On macOS, whatever follows the first file of `rm` is another file.
  const end = program === 'rm' ? args.findIndex((arg) => arg === '--' || !arg.startsWith('-')) : args.indexOf('--')
  if (end < 0 && args.at(-1) === '-h' && !H_IS_NOT_HELP.has(program)) return true
  return args.some((arg, at) => (end < 0 || at < end) && ONLY_LOOKS.test(arg))
}
