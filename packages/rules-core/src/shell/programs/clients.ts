// Interactive programs in a terminal: once one has started, the lines that follow are its input.
import { Options, wordSet } from './options.ts'
import type { Invocation } from '../types.ts'

export interface Client {
  /** The command that started it. */
  readonly words: readonly string[]
  /** The latest lines that it has had, as a statement may span several. */
  readonly lines: string
}

const CLIENTS =
  wordSet(`psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd clickhouse-client cqlsh redis-cli valkey-cli
  mongosh mongo python ipython node irb sh bash zsh pwsh powershell cmd diskpart`)
const HAS_A_JOB = /^(?:-[A-Za-z]{0,3}[cefQV]|-[lnv]|--(?:command|execute|eval|file|list|test|check|version|help)\b.*)$/s
const MAX_WORDS_LENGTH = 4096

export const QUIT: RegExp = /^[ \t]*(?:\\q|\.?(?:quit|exit)(?:\(\))?|logout);?[ \t]*\n/im

function waitsForInput({ program, args, input, script }: Invocation): boolean {
  if (!CLIENTS.has(program) || input !== undefined || script !== undefined) return false
  if (args.some((arg) => HAS_A_JOB.test(arg))) return false
  const { operands } = new Options(args, '-h -p -a -n -u -s')
  return program.endsWith('-cli') ? operands.length === 0 : !/^(?:sqlite3|duckdb)$/.test(program) || operands.length < 2
}

/** The last client among these that was given nothing to do, with the wrappers that lead to it. */
export function startedClient(invocations: readonly Invocation[]): Client | undefined {
  const parents = new Set(invocations.map((call) => call.parent))
  let call = invocations.findLast((candidate) => !parents.has(candidate) && waitsForInput(candidate))
  while (call?.parent) call = call.parent
  if (!call || call.input !== undefined) return undefined
  const words = [call.program, ...call.args]
  return { words: words.join().length > MAX_WORDS_LENGTH ? [call.program] : words, lines: '' }
}

/** These SQL clients wait for a statement's end, so a `DELETE` may still get its `WHERE`. */
export function runnablePart(words: readonly string[], lines: string): string {
  if (!words.some((word) => wordSet('psql mysql mariadb sqlite3 duckdb').has(word))) return lines
  const end = Math.max(...[';', '\\', '.read'].map((mark) => lines.lastIndexOf(mark)))
  return end < 0 ? '' : lines.slice(0, lines.indexOf('\n', end) + 1)
}
