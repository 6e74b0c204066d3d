// Small programs that only print a name or a path, which may decide a later command's target.
import { LimitError, LIMITS, TOO_MUCH } from '../limits.ts'
import { hasUnknown, isExact, SOME_NAME, UNKNOWN } from '../marks.ts'
import { baseName, parentOf, resolvePath } from '../paths.ts'
import type { Reader } from '../reader.ts'
import { unescape } from './filters.ts'
import { Options } from './options.ts'
import { succeeds, type Behaviour, type Programs } from './program.ts'

export function asLines(items: readonly string[]): string {
  return items.length === 0 ? '' : `${items.join('\n')}\n`
}

export function printf([format = '', ...values]: readonly string[], reader: Reader): string {
  const template = unescape(format)
  let output = ''
  let used = 0
  do {
    const before = used
    // An unknown last value may be no word at all, and then the format is not used again.
    if (used > 0 && used === values.length - 1 && values[used] === UNKNOWN && !reader.scope.choose([true, false]))
      return output + UNKNOWN
    output += template.replace(/%[-+ #\d.]{0,12}[a-z%]/gi, (slot) => (slot === '%%' ? '%' : (values[used++] ?? '')))
    if (output.length > LIMITS.length) throw new LimitError(TOO_MUCH)
    if (used === before) break
  } while (used < values.length)
  return output
}

const eachOperand =
  (print: (word: string, cwd: string) => string): Behaviour =>
  ({ args, cwd }) =>
    asLines(new Options(args).operands.map((word) => print(word, cwd)))

/** If `mktemp` failed, `cd "$tmp"` was `cd ""`, which succeeds and stays where it is. */
const pwd: Behaviour = ({ cwd }, { disk, scope }) =>
  `${disk.folder(cwd) === 'unchecked' ? (scope.choose([cwd, scope.text('OLDPWD')]) ?? UNKNOWN) : cwd}\n`

const dirname = eachOperand((word) => (hasUnknown(word) && !word.includes('/') ? UNKNOWN : parentOf(word)))

const basename: Behaviour = ({ args }) => {
  const [path = '', suffix, ...others] = new Options(args).operands
  if (others.length > 0) return UNKNOWN
  if (!isExact(path)) return `${hasUnknown(baseName(path)) ? UNKNOWN : SOME_NAME}\n`
  const name = baseName(path) || path.charAt(0)
  return `${suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name}\n`
}

export const NAMES: Programs = {
  pwd: { prints: pwd, ends: succeeds },
  whoami: { prints: (_, reader) => `${reader.scope.text('USER')}\n` },
  dirname: { prints: dirname, ends: succeeds },
  basename: { prints: basename, ends: succeeds },
  'realpath readlink': { prints: eachOperand(resolvePath) },
  'which cygpath wslpath': { prints: eachOperand((word) => word) },
  'date seq uuidgen hostname uname id nproc lsof': { prints: () => `${SOME_NAME}\n` },
  'true : touch sleep': { prints: () => '', ends: succeeds },
  false: { prints: () => '', ends: (_, __, { flow }) => flow.usually(false) },
  'test [': { prints: () => '' },
}
