import type { Invocation } from '../types.ts'
import { wordSet } from './options.ts'

const ONLY_LOOKS = /^(?:--?help|--dry-?run(?:=(?!none|false|no$|0$).*)?|-whatif(?::true)?)$/i
/** To these, `-h` is "halt", "human-readable" or "the link itself". */
const H_IS_NOT_HELP = wordSet('shutdown halt poweroff reboot rsync chmod chown chgrp ln cp grep sort tar gsutil')

/** Whether a program only prints its help, or what it would do. */
export function onlyLooks({ program, args }: Invocation): boolean {
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]!
    // On macOS, whatever follows the first file of `rm` is another file.
    if (arg[0] !== '-') {
      if (program === 'rm' || arg === '/?') return program !== 'rm'
    } else if (arg === '--') return false
    else if (arg.length > 4 && ONLY_LOOKS.test(arg)) return true
  }
  return args.at(-1) === '-h' && !H_IS_NOT_HELP.has(program)
}
