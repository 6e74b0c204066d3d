// Programs that pick or edit the lines piped to them. What an edit gives is unknown, never the text as it was.
import {
  anyOf,
  DOWNLOAD,
  hasUnknown,
  isExact,
  isLiteral,
  PROCESSES,
  SOME_NAME,
  somethingLike,
  standsForMany,
  UNKNOWN,
} from '../marks.ts'
import type { Reader } from '../reader.ts'
import type { Scope } from '../scope.ts'
import { Options } from './options.ts'
import type { Behaviour } from './program.ts'

const MAX_LINES_TO_PICK = 8
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\' }

export function unescape(text: string): string {
  return text.replace(
    /\\(?:x([\da-f]{1,2})|([0-7]{1,3})|([ntr\\]))/gi,
    (whole, hex?: string, octal?: string, letter = '') => {
      const digits = hex ?? octal
      return digits ? String.fromCharCode(parseInt(digits, hex ? 16 : 8)) : (ESCAPES[letter as string] ?? whole)
    },
  )
}

/** Part of a listing: what stood for every file now stands for some. */
export function someOf(listing: string): string {
  return listing.replace(/(?<=^|\/)\*+\/?$/gm, SOME_NAME)
}

/** Unknown text may hold line breaks, so the known text beside it may be on any line. A listing keeps its lines. */
export function inAnyLines(input: string, scope: Scope): string {
  if (!hasUnknown(input) || input.startsWith(PROCESSES) || input.includes(DOWNLOAD)) return input
  const lines = input.replace(/\n$/, '').split('\n')
  const isListed = (line: string): boolean => line.includes('*') || line.endsWith(`/${SOME_NAME}`)
  if (lines.every(isListed) || lines.every(standsForMany)) return input
  return scope.choose([true, false]) ? input : `${UNKNOWN}\n`
}

/** Some of the lines, in any order. Of a few lines, it may be any one alone. */
export function someLines(text: string, reader: Reader): string {
  const input = inAnyLines(text, reader.scope)
  const lines = someOf(input).split(/(?<=\n)/, MAX_LINES_TO_PICK + 1)
  if (lines.length < 2 || lines.length > MAX_LINES_TO_PICK) return someOf(input)
  return reader.scope.choose([lines.join(''), ...lines]) ?? UNKNOWN
}

/** Lines after an edit. Names stay names unless the edit `mayAddPaths`; process ids and downloads stay what they are. */
export function edited(input: string, mayAddPaths: boolean): string {
  if (input === '' || input.startsWith(PROCESSES) || input.startsWith(DOWNLOAD)) return input
  if (!mayAddPaths && input.trim() === SOME_NAME) return input
  return input === UNKNOWN ? input : somethingLike(input)
}

/** The files that a filter names, or else what is piped to it. */
function inputOf(files: readonly string[], input: string | undefined, reader: Reader): string {
  return files.length === 0 ? (input ?? UNKNOWN) : files.map((file) => reader.contents(file)).join('')
}

export const sed: Behaviour = ({ args, input }, reader) => {
  const options = new Options(args, '-e --expression -f --file')
  if (options.has('-i --in-place')) return ''
  const given = options.values('-e --expression -f --file')
  const script = given.length > 0 ? given.join(';') : (options.operands[0] ?? '')
  const text = inputOf(options.operands.slice(given.length > 0 ? 0 : 1), input, reader)
  if (/^(?:[\d,$]+|\/[^/]*\/)!?[dpq]$/.test(script)) return someLines(text, reader)
  return edited(text, !/^s(.)(?:(?!\1).){0,200}\1[\w -]*\1g?$/.test(script))
}

export const tr: Behaviour = ({ args, input = UNKNOWN }) => {
  const options = new Options(args)
  const [from = '', to = ''] = options.operands.map(unescape)
  // Changing one separator for another is followed exactly.
  const isSeparator = (text: string): boolean => /^[\s\0,:;]$/.test(text)
  if (
    isSeparator(from) &&
    (options.has('-d') ? isLiteral(input) || from === '\r' : isSeparator(to)) &&
    !options.has('-c -C -s')
  )
    return input.replaceAll(from, to)
  return edited(input, /[/.~*]/.test(to))
}

/** Only a plain sort of known lines is followed. The lines of a listing already stand for names in any order. */
export const reorder: Behaviour = ({ program, args, input = UNKNOWN }, { scope }) => {
  const options = new Options(args)
  if (program === 'uniq' && options.has('-c --count')) return edited(input, false)
  const lines = input.replace(/\n$/, '').split('\n')
  if (lines.length < 2 || !lines.some(isExact)) return inAnyLines(input, scope)
  if (!isExact(input) || !args.every((arg) => /^-[ru]+$/.test(arg)))
    return scope.choose([true, false]) ? input : `${anyOf(lines)}\n`
  if (program === 'sort') lines.sort()
  if (program === 'tac' || options.has('-r --reverse')) lines.reverse()
  const keepsRepeats = program !== 'uniq' && !options.has('-u --unique')
  return `${lines.filter((line, at) => keepsRepeats || line !== lines[at - 1]).join('\n')}\n`
}

export const cut: Behaviour = ({ input = UNKNOWN }) => edited(input, false)

export const headOrTail: Behaviour = ({ args, input }, reader) => {
  const options = new Options(args, '-n -c --lines --bytes')
  const files = options.operands.filter((word) => !word.startsWith('+'))
  const text = inputOf(files, input, reader)
  return options.has('-c --bytes') ? edited(text, false) : someLines(text, reader)
}
