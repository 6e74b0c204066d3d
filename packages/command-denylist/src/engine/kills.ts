import { CmdletArgs, hasUnknown, Options, PROCESSES, type Invocation } from '@dsh-gates/rules-core/shell'

export const KILLERS = 'kill|pkill|killall|stop-process|taskkill|tskill|wmic'

/** What a command kills. An empty name is every process. */
export interface Victims {
  readonly ids: readonly string[]
  readonly names: readonly string[]
}

function sort(words: readonly string[], names: readonly string[] = []): Victims {
  const listed = words.filter((word) => word.startsWith(PROCESSES)).map((word) => word.slice(1))
  // A name is a pattern to `pkill`: take each alternative, without its anchors and wildcards.
  const alternatives = [...names, ...listed]
    .filter((name) => !hasUnknown(name))
    .flatMap((name) => name.slice(0, 500).toLowerCase().split('|'))
  return { ids: words, names: alternatives.map((name) => name.replace(/\.exe$|\.\*|^\.$|[*^$()[\]]/g, '')) }
}

function namesInFilter(filter: string): string[] {
  if (/^(?:username eq|pid g[et]|status eq running)/i.test(filter)) return ['']
  return /^imagename eq (.*)/i.exec(filter)?.slice(1) ?? []
}

export function victimsOf({ program, args, input }: Invocation): Victims {
  if (args[0] === '-0' || args[0] === '-l' || (args[0] === '-s' && args[1] === '0')) return sort([])
  const after = (flag: RegExp): string[] => args.filter((_, at) => flag.test(args[at - 1] ?? ''))
  switch (program) {
    case 'kill':
      // Only the first argument can be a signal: a later `-1` is every process.
      return sort(args.slice(/^-[sn]$/.test(args[0] ?? '') ? 2 : args[0]?.startsWith('-') ? 1 : 0))
    case 'stop-process': {
      const bound = new CmdletArgs(args)
      return sort(
        [...bound.values('id'), ...bound.paths(input)],
        [...bound.values('name'), ...bound.values('processname')],
      )
    }
    case 'taskkill': {
      const filters = after(/^\W+fi$/i)
      const names = filters.length > 0 ? filters.flatMap(namesInFilter) : after(/^\W+im$/i)
      return sort(after(/^\W+pid$/i), names)
    }
    case 'wmic':
      return sort(
        [],
        /^process .*name=['"]?([\w.]+).* (?:delete|terminate)/i.exec(args.join(' ').slice(0, 500))?.slice(1),
      )
    default: {
      const options = new Options(
        args.filter((arg) => !/^-(?:[A-Z]{3,}\d?|\d+)$/.test(arg)),
        '-u -U --user -P -g -s -t -F --signal',
      )
      if (options.has('-P -g -t -F')) return sort([])
      return sort([], options.operands.length === 0 && options.has('-u -U --user') ? [''] : options.operands)
    }
  }
}
