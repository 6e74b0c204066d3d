// What Python's argparse gives a script: the words of its command line, or else its defaults.
import { hasUnknown } from '../../marks.ts'
import type { Value } from './calls.ts'

/** One call of `add_argument`. */
export interface Argument {
  readonly names: readonly string[]
  readonly settings: ReadonlyMap<string, Value>
}

/** The value of each argument by its name in the result. It is false for a switch that was not given. */
export function parseArguments(declared: readonly Argument[], words: readonly string[]): Map<string, Value | false> {
  const isSwitch = ({ settings }: Argument): boolean => /^(?:store_\w+|count)$/.test(String(settings.get('action')))
  const positional = declared.filter(({ names }) => !names[0]?.startsWith('-'))
  const given = new Map<Argument | undefined, Value>()
  // Which word belongs to which argument is not followed past one that takes several, or one that is not declared.
  let isLost = false
  for (let at = 0; at < words.length && !isLost; at++) {
    const [, flag, joined] = /^(-[^=]+)(?:=(.*))?$/s.exec(words[at]!) ?? []
    const argument = flag ? declared.find(({ names }) => names.includes(flag)) : positional.shift()
    isLost = !argument || hasUnknown(words[at]!) || (argument.settings.get('nargs') ?? '?') !== '?'
    if (argument && !isLost)
      given.set(argument, !flag || isSwitch(argument) ? words[at]! : (joined ?? words[++at] ?? ''))
  }
  return new Map(
    declared.flatMap((argument): [string, Value | false][] => {
      const { names, settings } = argument
      const name = settings.get('dest') ?? names.find((one) => one.startsWith('--')) ?? names[0] ?? ''
      const fallback = settings.get('action') === 'store_true' ? false : settings.get('default')
      const value = given.get(argument) ?? (isLost ? undefined : fallback)
      if (value === undefined || value === 'None') return []
      return [[String(name).replace(/^-+/, '').replaceAll('-', '_'), value]]
    }),
  )
}
