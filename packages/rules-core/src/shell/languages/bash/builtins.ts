// The builtins that change what later commands mean.
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import { Options } from '../../programs/options.ts'
import { printf } from '../../programs/outputs.ts'
import type { Behaviour, Reader } from '../../reader.ts'
import type { Invocation } from '../../types.ts'

const silent =
  (change: (call: Invocation, reader: Reader) => void): Behaviour =>
  (call, reader) => {
    change(call, reader)
    return ''
  }

function destination({ args }: Invocation, { scope }: Reader): string {
  const [word = scope.text('HOME')] = new Options(args).operands
  return word === '-' ? scope.text('OLDPWD') : word
}

const read = silent(({ args, input = UNKNOWN }, { scope }) => {
  const options = new Options(args, '-a -d -n -N -p -t -u')
  const line = input.split(/[\n\0]/, 1)[0]!.trim()
  const names = options.operands.length > 0 ? options.operands : ['REPLY']
  const array = options.value('-a')
  if (array) return scope.set(array, line.split(/\s+/, 1000))
  const fields =
    names.length === 1
      ? [options.value('-d') === '' && !input.includes('\0') ? input.trim() : line]
      : line.split(/\s+/, 1000)
  for (const [index, name] of names.entries()) scope.set(name, [fields[index] ?? UNKNOWN])
})

const source: Behaviour = ({ args: [file = '', ...args], input }, reader) => {
  if (args.length > 0) reader.scope.set('@', args)
  return reader.runFile(file, 'bash', args, input, true)
}

const alias = silent(({ args }, reader) => {
  for (const arg of args) {
    const [, name, code] = /^([^=]+)=(.*)$/s.exec(arg) ?? []
    if (!name) continue
    reader.functions.set(name, {
      size: arg.length,
      run: (later, _, input) => later.evaluate('bash', `${code} "$@"`, input),
    })
  }
})

export const BUILTINS: Readonly<Record<string, Behaviour>> = {
  cd: silent((call, reader) => reader.changeDirectory(destination(call, reader))),
  pushd: silent((call, reader) => reader.pushDirectory(destination(call, reader))),
  popd: silent((_, reader) => reader.popDirectory()),
  eval: ({ args, input }, reader) => reader.evaluate('bash', args.join(' '), input),
  'source .': source,
  alias,
  read,
  'mapfile readarray': silent(({ args, input = UNKNOWN }, { scope }) => {
    scope.set(new Options(args, '-d -n -s').operands[0] ?? 'MAPFILE', input.trimEnd().split('\n', 1000))
  }),
  getopts: silent(({ args }, { scope }) => {
    scope.set(args[1] ?? '', [SOME_NAME])
    scope.set('OPTARG', [UNKNOWN])
  }),
  unset: silent(({ args }, { scope, functions }) => {
    for (const name of new Options(args).operands) {
      if (args[0] === '-f') functions.delete(name)
      else scope.set(name, [])
    }
  }),
  set: silent(({ args }, { scope }) => {
    const options = new Options(args, '-o', true)
    if (options.dashesAt !== undefined || /^[^+]/.test(options.operands[0] ?? '')) scope.set('@', options.operands)
  }),
  shift: silent(({ args }, reader) => {
    const words = reader.scope.get('@') ?? [UNKNOWN]
    if (words[0] !== UNKNOWN) reader.scope.set('@', words.slice(Number(args[0] ?? 1) || 1))
  }),
  trap: silent(({ args }, reader) => {
    const { operands } = new Options(args, '', true)
    if (operands.length > 1) reader.traps.push(operands[0]!)
  }),
  printf: ({ args }, reader) => {
    if (args[0] !== '-v') return printf(args[0] === '--' ? args.slice(1) : args, reader)
    reader.scope.set(args[1] ?? '', [printf(args.slice(2), reader)])
    return ''
  },
}
