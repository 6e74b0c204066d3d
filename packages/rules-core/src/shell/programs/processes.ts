// Programs that list and kill processes.
import { CmdletArgs } from '../languages/pwsh/parameters.ts'
import { hasUnknown, PROCESSES, SOME_NAME } from '../marks.ts'
import type { Report } from '../report.ts'
import { Options } from './options.ts'
import { asLines } from './outputs.ts'
import type { Behaviour, Describer, Programs } from './program.ts'

/** `$$`, as an argument of `ps`. */
export const OWN_SHELL: string = `${PROCESSES}$$`

/** One word for the ids of the processes called `name`; an empty name is every process. */
export function processes(name: string): string {
  return `${PROCESSES}${name.replace(/\s/g, '_')}\n`
}

/** A name is a pattern to `pkill`, so each alternative counts, without its anchors and wildcards. */
export function signal(report: Report, ids: readonly string[], names: readonly string[] = []): void {
  const listed = ids.filter((id) => id.startsWith(PROCESSES)).map((id) => id.slice(1))
  for (const id of ids) if (!id.startsWith(PROCESSES)) report.signal(id)
  for (const pattern of [...names, ...listed].filter((name) => !hasUnknown(name))) {
    for (const name of pattern.slice(0, 500).toLowerCase().split('|'))
      report.signal(PROCESSES + name.replace(/\.exe$|\.\*|^\.$|[*^$()[\]]/g, ''))
  }
}

const onlyTests = ([first, second]: readonly string[]): boolean =>
  first === '-0' || first === '-l' || (first === '-s' && second === '0')

const kill: Describer = ({ args }, report) => {
  // Only the first argument can be a signal: a later `-1` is every process.
  if (!onlyTests(args)) signal(report, args.slice(/^-[sn]$/.test(args[0] ?? '') ? 2 : args[0]?.startsWith('-') ? 1 : 0))
}

const killByName: Describer = ({ args }, report) => {
  const withoutSignal = args.filter((arg) => !/^-(?:[A-Z]{3,}\d?|\d+)$/.test(arg))
  const options = new Options(withoutSignal, '-u -U --user -P -g -s -t -F --signal')
  if (onlyTests(args) || options.has('-P -g -t -F')) return
  signal(report, [], options.operands.length === 0 && options.has('-u -U --user') ? [''] : options.operands)
}

function namesInFilter(filter: string): string[] {
  if (/^(?:username eq|pid g[et]|status eq running)/i.test(filter)) return ['']
  return /^imagename eq (.*)/i.exec(filter)?.slice(1) ?? []
}

const taskkill: Describer = ({ args }, report) => {
  const after = (flag: RegExp): string[] => args.filter((_, at) => flag.test(args[at - 1] ?? ''))
  const filters = after(/^\W+fi$/i)
  signal(report, after(/^\W+pid$/i), filters.length > 0 ? filters.flatMap(namesInFilter) : after(/^\W+im$/i))
}

const stopProcess: Describer = ({ args, input }, report) => {
  const bound = new CmdletArgs(args)
  signal(report, [...bound.values('id'), ...bound.paths(input)], bound.values('name', 'processname'))
}

const wmic: Describer = ({ args }, report) => {
  const named = /^process .*name=['"]?([\w.]+).* (?:delete|terminate)/i.exec(args.join(' ').slice(0, 500))
  signal(report, [], named?.slice(1))
}

const pgrep: Behaviour = ({ args }) => {
  const options = new Options(args, '-u -U -P -g -d')
  return options.has('-P -g') ? `${SOME_NAME}\n` : processes(options.operands[0] ?? '')
}

const ps: Behaviour = ({ args }) => {
  const options = new Options(args, '-C -o -p -u --ppid')
  if (args.includes(OWN_SHELL)) return /(?<!-)\bppid\b/.test(args.join(' ')) ? processes('dsh') : `${SOME_NAME}\n`
  return options.has('-p --pid --ppid -s -g') ? `${SOME_NAME}\n` : processes(options.value('-C') ?? '')
}

const getProcess: Behaviour = ({ args }) => {
  const bound = new CmdletArgs(args)
  const [ids, names] = [bound.values('id'), [...bound.values('name', 'processname'), ...bound.operands]]
  return ids.length > 0 ? asLines(ids) : (names.length > 0 ? names : ['']).map(processes).join('')
}

export const PROCESS_PROGRAMS: Programs = {
  kill: { does: kill },
  'pkill killall tskill': { does: killByName },
  taskkill: { does: taskkill },
  'stop-process': { does: stopProcess },
  wmic: { does: wmic },
  'pgrep pidof': { prints: pgrep },
  ps: { prints: ps },
  'get-process': { prints: getProcess },
}
