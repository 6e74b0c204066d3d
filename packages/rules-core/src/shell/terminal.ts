import { forEachChild, type SyntaxNode } from 'unbash'
import { parseBash } from './languages/bash/statements.ts'
import { isPassingNote } from './disk.ts'
import { QUIT, runnablePart, startedClient, type Client } from './programs/clients.ts'
import { isExact, UNKNOWN } from './marks.ts'
import { parsePwsh } from './languages/pwsh/parse.ts'
import { checkLength, readWith } from './read.ts'
import type { ShellMemory, Reader } from './reader.ts'
import type { Reading, Shell, StartingPoint } from './types.ts'

/** A shell between two inputs. It is never changed, and holds a few megabytes at most. */
export interface Terminal {
  readonly memory?: ShellMemory | undefined
  /** The line being typed. */
  readonly line: string
  /** Whole lines of a command that is not complete yet. */
  readonly unfinished: string
  /** The interactive programs that may be running, innermost last. */
  readonly clients?: readonly Client[]
}

export const NEW_TERMINAL: Terminal = { line: '', unfinished: '' }

const NOTHING_YET: ShellMemory = { variables: new Map(), functions: new Map() }
const MAX_REMEMBERED = 262_144
const MAX_CLIENTS = 3
const MAX_CLIENT_LINES = 16_384

/** Reads text typed into a shell that stays open. Only commands that the text completes can run. */
export function readInput(
  text: string,
  shell: Shell,
  start: StartingPoint,
  before: Terminal,
): { reading: Reading; terminal: Terminal } {
  let terminal: Terminal = { ...NEW_TERMINAL, memory: before.memory }
  const reading = readWith(start, before.memory ?? NOTHING_YET, (reader) => {
    settleDirectory(reader)
    checkLength(before.unfinished + before.line + text)
    let open: Open = { clients: [], ...before }
    let { line } = before
    // Ctrl-C drops whatever is open. Ctrl-D ends an open heredoc, which then runs, or else the innermost client.
    // oxlint-disable-next-line no-control-regex -- these are the keys
    for (const [keys] of text.matchAll(/[^\x03\x04]+|[^]/g)) {
      if (keys === '\x04') reader.evaluate(shell, open.unfinished)
      const clients = keys === '\x04' && open.unfinished + line === '' ? open.clients.slice(0, -1) : open.clients
      if (keys === '\x03' || keys === '\x04') open = { unfinished: '', clients }
      const typed = edit(line, keys)
      const end = typed.lastIndexOf('\n') + 1
      open = enterUntilEachQuit(typed.slice(0, end), open, shell, reader)
      line = typed.slice(end)
    }
    reader.runTraps()
    terminal = { unfinished: open.unfinished, clients: open.clients, line, memory: remember(reader) }
    return ''
  })
  return { reading, terminal }
}

/** A `cd` that could have failed is over by now, so the shell is not in a folder that is not there. */
function settleDirectory({ scope, start }: Reader): void {
  const places = scope.variables.get('PWD')!
  const real =
    places.length > 1
      ? places.filter(({ words: [path = ''] }) => !isExact(path) || start.isFolder?.(path) !== false)
      : []
  if (real.length > 0) scope.put('PWD', real)
}

type Open = Required<Pick<Terminal, 'unfinished' | 'clients'>>

function enterUntilEachQuit(lines: string, before: Open, shell: Shell, reader: Reader): Open {
  let open = before
  for (let rest = lines; rest !== '';) {
    const quit = open.clients.length > 0 ? QUIT.exec(rest) : null
    const end = quit ? quit.index + quit[0].length : rest.length
    open = enter(rest.slice(0, end), open, shell, reader)
    if (quit) open = { unfinished: '', clients: open.clients.slice(0, -1) }
    rest = rest.slice(end)
  }
  return open
}

/** A client may have failed to start or have ended unseen, so its lines are read as the shell's as well. */
function enter(lines: string, before: Open, shell: Shell, reader: Reader): Open {
  const clients = before.clients.map((client) => feed(client, lines, reader))
  const calls = reader.invocations.length
  const code = before.unfinished + lines
  reader.budget.spend(100 + (code.length >> 5))
  const complete = completeLength(code, shell)
  reader.evaluate(shell, code.slice(0, complete))
  const started = startedClient(reader.invocations.slice(calls))
  if (clients.length > 0) {
    // A quote that a client's line left open must not hide what follows.
    if (before.unfinished !== '') reader.scope.isolated(() => reader.evaluate(shell, lines))
    // SQL need not parse as shell, and a client's input is not complete yet.
    for (const gap of reader.gaps.splice(0)) if (gap.kind !== 'unparsed') reader.gaps.push(gap)
  }
  if (started) {
    const typedAhead = code.slice(code.indexOf('\n', code.toLowerCase().indexOf(started.words[0]!)) + 1)
    const client = feed(started, typedAhead, reader)
    if (!QUIT.test(typedAhead)) clients.push(client)
  }
  return { unfinished: code.slice(complete), clients: clients.slice(-MAX_CLIENTS) }
}

function feed({ words, lines }: Client, more: string, reader: Reader): Client {
  const all = lines + more
  if (more !== '') reader.scope.eachChoice(() => reader.run(words, runnablePart(words, all)))
  return {
    words,
    lines: all.length > MAX_CLIENT_LINES ? all.slice(all.indexOf('\n', all.length - MAX_CLIENT_LINES) + 1) : all,
  }
}

/** Forgets what the clients have had, so that a statement which was already stopped once is not judged again. */
export function withoutClientLines(terminal: Terminal): Terminal {
  return { ...terminal, clients: (terminal.clients ?? []).map(({ words }) => ({ words, lines: '' })) }
}

/** Types `keys` after `start`, with Backspace, Ctrl-C and Ctrl-U applied, and Enter as a newline. */
function edit(start: string, keys: string): string {
  let [entered, line] = ['', start]
  // oxlint-disable-next-line no-control-regex -- these are the keys
  for (const [piece] of keys.matchAll(/\r\n?|[^\r\n\x08\x15\x7f]+|[^]/g)) {
    if (piece === '\x03' || piece === '\x15') line = ''
    else if (piece === '\x7f' || piece === '\x08') line = line.slice(0, -1)
    else if (piece === '\n' || piece.startsWith('\r')) [entered, line] = [`${entered}${line}\n`, '']
    else if (piece !== '\x04') line += piece
  }
  return entered + line
}

/** How much of `code` the shell runs now; it waits for more of the rest. */
function completeLength(code: string, shell: Shell): number {
  if (shell === 'pwsh') return parsePwsh(code).openAt ?? code.length
  const script = parseBash(code)
  const last = script.commands.at(-1)
  const [error] = script.errors ?? []
  const open = error ? error.message.startsWith('unterminated') || error.pos >= code.trimEnd().length : false
  if (!last || !(open || /(?<!\\)(?:\\\\)*\\\n$/.test(code.slice(-64)) || hasOpenHeredoc(last))) return code.length
  // A statement that shares its line with the open one waits with it.
  let from = last.pos
  for (const statement of script.commands.toReversed()) {
    if (code.slice(statement.end, from).includes('\n')) break
    from = statement.pos
  }
  return from
}

function hasOpenHeredoc(root: SyntaxNode): boolean {
  const pending = [root]
  for (let node; (node = pending.pop());) {
    if (node.type === 'HereDoc' && !node.closing) return true
    if (node.type !== 'Word' && node.type !== 'HereDoc') forEachChild(node, (child) => void pending.push(child))
  }
  return false
}

function remember({ scope, functions }: Reader): ShellMemory {
  const kept = [...scope.variables].filter(([name]) => !isPassingNote(name))
  const variables = newest(kept, (values) =>
    values.flatMap(({ words }) => words).reduce((sum, word) => sum + word.length + 8, 0),
  )
  const places = scope.variables.get('PWD')!
  variables.set(
    'PWD',
    places.map((place) => (place.words.join().length < 4096 ? place : { ...place, words: [UNKNOWN] })),
  )
  return { variables, functions: newest(functions, ({ size }) => size) }
}

function newest<T>(entries: Iterable<readonly [string, T]>, sizeOf: (value: T) => number): Map<string, T> {
  let room = MAX_REMEMBERED
  const kept = [...entries].reverse().filter(([name, value]) => {
    const size = name.length + sizeOf(value) + 32
    return size <= room && (room -= size) >= 0
  })
  return new Map(kept.reverse())
}
