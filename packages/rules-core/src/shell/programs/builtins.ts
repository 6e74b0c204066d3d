// Bash's builtins that change what later commands mean.
import { ARGUMENTS, INPUT, type Endings, type Jump } from '../flow.ts'
import { REFUSES_UNSET } from '../languages/bash/parameters.ts'
import { HOLE, isSmallIndex, namesOf, unordered, withElement } from '../languages/bash/variables.ts'
import { fieldsOf } from '../languages/bash/words.ts'
import { hasUnknown, isExact, SOME_NAME, standsForMany, UNKNOWN } from '../marks.ts'
import { resolvePath } from '../paths.ts'
import { functionVariable, TRAPS, type Reader } from '../reader.ts'
import type { Scope, WordList } from '../scope.ts'
import { operands } from './files.ts'
import { inAnyLines } from './filters.ts'
import { Options, wordSet } from './options.ts'
import { printf } from './outputs.ts'
import { silent, succeeds, type Behaviour, type Outcome, type Programs } from './program.ts'
import { printsArguments } from './text.ts'

/** `set -e`. */
export const EXITS_ON_ERROR = '--errexit'

/** Applies the options of `set` or of a shell, and returns where its operands start. */
export function setOptions(args: WordList, scope: Scope): number {
  let at = 0
  for (; /^[-+]\w/.test(args[at] ?? ''); at++) {
    const arg = args[at]!
    const long = arg.endsWith('o') ? args[++at] : undefined
    const value = arg.startsWith('-') ? ['on'] : []
    if (arg.includes('e') || long === 'errexit') scope.set(EXITS_ON_ERROR, value, false)
    if (arg.includes('u') || long === 'nounset') scope.set(REFUSES_UNSET, value, false)
  }
  return at
}

const changeDirectory = silent(({ program, args }, reader) => {
  const { scope } = reader
  const [written = scope.text('HOME')] = new Options(args).operands
  const word = written === '-' ? reader.previousDirectory : written
  if (program === 'cd') reader.changeDirectory(word)
  else if (args.length > 0) reader.pushDirectory(word)
  else reader.swapDirectories()
})

const mayMissFolder: Outcome = ({ args, cwd }, before, reader) => {
  // A name with a space that was not quoted is too many arguments.
  const isMisused =
    args.filter((arg) => !/^-[LPe-]$/.test(arg)).length > 1 || args.some((arg) => /^-(?![LPe]*$|-$)/.test(arg))
  // With nowhere to go back to, it fails.
  if (args[0] === '-' && reader.cwd === reader.scope.text('OLDPWD')) return reader.flow.end()
  if (isMisused) return reader.flow.usually(true, () => true, before)
  // `cd a/..` needs `a` too.
  const through = /^(.*?[^/.])\/\.\.(?:\/|$)/s.exec(args.at(-1) ?? '')?.[1]
  return reader.afterChangingDirectory(before, through && isExact(through) ? resolvePath(through, cwd) : undefined)
}

const READ_VALUED = '-a -d -n -N -p -t -u'

/** The first line of an input and what follows it. A last line that stands for any number of lines is never used up. */
function firstLine(input: string, options: Options): { line: string; rest: string; isWhole: boolean } {
  const delimiter = options.value('-d')?.charAt(0) ?? '\n'
  const exact = input.indexOf(delimiter || '\0')
  // A listing is kept in lines, whatever its program puts between the names.
  const end = exact < 0 && !isExact(input) && !input.includes(' ') ? input.indexOf('\n') : exact
  const [line, rest] = end < 0 ? [input, ''] : [input.slice(0, end), input.slice(end + 1)]
  return { line, rest: rest === '' && !isExact(line) ? input : rest, isWhole: end >= 0 && isExact(line) }
}

const read = silent(({ args, input = UNKNOWN }, { scope }) => {
  const options = new Options(args, READ_VALUED)
  const isFollowed = !options.has('-n -N -u')
  const { line: raw, rest } = firstLine(isFollowed ? inAnyLines(input, scope) : UNKNOWN, options)
  const line = options.has('-r') ? raw : raw.replace(/\\(.)/g, '$1')
  if (scope.variables.has(INPUT) && !options.has('-u')) scope.set(INPUT, [rest], false)
  const array = options.value('-a')
  const names = options.operands
  if (array) return scope.set(array, fieldsOf(line, scope))
  if (names.length === 0) return scope.set('REPLY', [line])
  const fields = fieldsOf(line, scope, names.length)
  // A listing's line may hold more fields than it shows.
  for (const [at, name] of names.entries()) scope.set(name, [fields[at] ?? (isExact(line) ? '' : UNKNOWN)])
})

const mayFindNoLine: Outcome = ({ args, input }, _, { flow, scope }) => {
  const options = new Options(args, READ_VALUED)
  if (input === undefined || options.has('-n -N -u -t')) return flow.end()
  const { line, isWhole } = firstLine(input, options)
  if (input === '' || isExact(line) || flow.frame.loops === 0)
    return flow.end(input === '' ? false : (isWhole && !scope.guessing) || undefined)
  // A loop reads a listing until nothing is left for the variables.
  const succeeded = flow.end(true)
  for (const name of options.operands) scope.set(name, [''])
  return [...succeeded, ...flow.end(false)]
}

const source: Behaviour = ({ args: [file = '', ...args], input }, reader) => {
  const { scope } = reader
  const outer = scope.variables.get(ARGUMENTS)
  if (args.length > 0) scope.set(ARGUMENTS, args, false)
  const output = reader.runFile(file, 'bash', args, input, true)
  if (args.length > 0) scope.put(ARGUMENTS, outer)
  return output
}

const alias = silent(({ args }, reader) => {
  for (const arg of args) {
    const [, name, code] = /^([^=]+)=(.*)$/s.exec(arg) ?? []
    if (!name) continue
    const run = (later: Reader): Endings => (
      later.evaluate('bash', `${code} "$@"`, later.scope.get(INPUT)?.[0]),
      later.flow.end()
    )
    const define = (): void => reader.define(name, arg, { size: arg.length, run })
    // Only an interactive shell expands aliases unasked.
    reader.scope.branches(reader.staysOpen ? [define] : [define, () => {}])
  }
})

const unset = silent(({ args }, reader) => {
  const { scope } = reader
  for (const operand of new Options(args).operands) {
    const [, name = operand, index] = /^(\w+)\[(.*)\]$/.exec(operand) ?? []
    if (args[0] === '-f' || (!scope.variables.has(name) && reader.functionNamed(name)))
      scope.put(functionVariable(name), undefined)
    else if (index === undefined) for (const one of namesOf(name)) scope.set(one, [], false)
    else {
      const isKnown = isSmallIndex(index) && !scope.get(unordered(name))?.length
      if (isKnown) scope.set(name, withElement(scope.get(name) ?? [UNKNOWN], Number(index), HOLE))
      else scope.set(unordered(name), [''])
    }
  }
})

const shift = silent(({ args: [count = '1'] }, { scope }) => {
  const words = scope.get(ARGUMENTS) ?? [UNKNOWN]
  const last = words.at(-1)
  if (!/^\d+$/.test(count)) scope.set(ARGUMENTS, [UNKNOWN], false)
  else if (last !== undefined && standsForMany(last))
    scope.set(ARGUMENTS, words.slice(Math.min(Number(count), words.length - 1)), false)
  else if (Number(count) <= words.length) scope.set(ARGUMENTS, words.slice(Number(count)), false)
})

const evaluate: Behaviour = ({ args, input }, reader) => {
  if (args.some(hasUnknown)) reader.scope.doubtAll()
  return reader.evaluate('bash', args.join(' '), input)
}

const mapfile = silent(({ args, input = UNKNOWN }, { scope }) => {
  const options = new Options(args, '-d -n -s -u -O')
  const lines = options.has('-n -s -u -O') ? [UNKNOWN] : inAnyLines(input, scope).split(options.value('-d') || /[\n\0]/)
  scope.set(options.operands[0] ?? 'MAPFILE', lines.at(-1) === '' ? lines.slice(0, -1) : lines)
})

const getopts = silent(({ args }, { scope }) => {
  scope.set(args[1] ?? '', [SOME_NAME])
  scope.set('OPTARG', [UNKNOWN])
  scope.set('OPTIND', [SOME_NAME])
})

const arithmetic = silent(({ args }, { scope }) => {
  for (const [name] of args.join(' ').matchAll(/\b[a-z_]\w*(?= ?(?:[-+*/%]?=(?!=)|\+\+|--))|(?<=\+\+|--)\w+/gi))
    scope.set(name, [SOME_NAME])
})

const set = silent(({ args }, { scope }) => {
  const at = setOptions(args, scope)
  if (at < args.length) scope.set(ARGUMENTS, args.slice(args[at] === '--' ? at + 1 : at), false)
})

const trap = silent(({ args }, { scope }) => {
  const [code = '', signal] = new Options(args, '', true).operands
  const traps = scope.get(TRAPS) ?? []
  if (signal !== undefined && !traps.includes(code)) scope.set(TRAPS, [...traps, code], false)
})

const printOrAssign: Behaviour = ({ args }, reader) => {
  if (args[0] !== '-v') return printf(args[0] === '--' ? args.slice(1) : args, reader)
  reader.scope.set(args[1] ?? '', [printf(args.slice(2), reader)])
  return ''
}

const leavesLoop: Outcome = ({ program, args: [count = '1'] }, _, { flow }) => {
  // Outside a loop, or with a count that is not known, it may do nothing.
  const loops = Math.min(Number(count) || 1, flow.frame.loops)
  return loops === 0 ? flow.end() : flow.end(true, program as Jump, loops)
}

const leavesShell: Outcome = ({ program, args: [status = ''] }, _, { flow, parent }) => {
  const jump = flow.end(/^\d+$/.test(status) ? status === '0' : undefined, program as Jump)
  // `return` fails where there is nothing to return from.
  const canReturn = flow.frame.locals || wordSet('source .').has(parent?.program ?? '')
  return program === 'return' && !canReturn ? flow.end(false) : jump
}

export const BUILTINS: Programs = {
  'cd pushd': { follows: changeDirectory, ends: mayMissFolder },
  popd: { follows: silent((_, reader) => reader.popDirectory()), ends: succeeds },
  eval: { follows: evaluate },
  'source .': { does: operands('read'), follows: source },
  alias: { follows: alias },
  read: { follows: read, ends: mayFindNoLine },
  'mapfile readarray': { follows: mapfile },
  unset: { follows: unset, ends: succeeds },
  shift: { follows: shift },
  getopts: { follows: getopts },
  let: { follows: arithmetic },
  set: { follows: set, ends: succeeds },
  trap: { follows: trap, ends: succeeds },
  printf: { does: printsArguments, follows: printOrAssign, ends: succeeds },
  'exit return': { prints: () => '', ends: leavesShell },
  'break continue': { prints: () => '', ends: leavesLoop },
}
