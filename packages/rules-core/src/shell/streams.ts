// What pipes, substitutions and redirects change about the effects of the commands in them.
import type { Effect } from './effects.ts'
import { asGlob } from './path-sets.ts'
import { Options, wordSet } from './programs/options.ts'
import type { Reader } from './reader.ts'
import type { Invocation } from './types.ts'

/** Programs that print what is piped to them, or enough of it. */
const PASS_ON =
  wordSet(`cat tac nl less more bat head tail tee grep egrep rg sed awk cut tr sort uniq jq yq base64 xxd od
  hexdump strings rev column fold xargs paste foreach-object where-object sort-object select-string select-object out-string out-host write-output write-host`)

/** A file's text in their arguments was read before they started. */
const PRINT_WORDS = wordSet('echo printf write-output')

/** Marks the effects from `from` on as not shown, but for those of one program. */
function hide({ effects }: Reader, from: number, but?: Invocation): void {
  for (let at = from; at < effects.length; at++) {
    const effect: Pick<Effect, 'origin'> & { shown?: boolean | undefined } = effects[at]!
    if (effect.shown && (!but || effect.origin !== but)) effect.shown = false
  }
}

/** What the effects from `from` on would have shown goes to a file. */
export function sendToFile(reader: Reader, from: number, word: string): void {
  if (word === '/dev/null') return hide(reader, from)
  if (word.startsWith('/dev/')) return
  const files = reader.effects.slice(from).filter((effect) => effect.kind === 'file')
  const sources = files.filter(({ op, shown }) => op === 'read' && shown).map(({ paths }) => paths.path)
  hide(reader, from)
  if (sources.length === 0) return
  const path = asGlob(reader.pathOf(word))
  const comesBack = sources.some((source) => source === path || reader.disk.isMadeFrom(source, path))
  for (const source of sources) reader.disk.noteSource(path, source)
  const written = files.findLast(({ op, paths }) => op === 'overwrite' && paths.path === path)
  if (written && comesBack) Object.assign(written, { reworks: true })
}

/** Runs `body`, whose output goes to a variable and not to the conversation. */
export function capturing<T>(reader: Reader, body: () => T): T {
  const from = reader.effects.length
  const result = body()
  hide(reader, from)
  return result
}

/** Runs `body`, whose commands are joined by pipes and so all start at once. */
export function piping<T>(reader: Reader, body: () => T): T {
  const from = reader.effects.length
  const result = body()
  const own = reader.effects.slice(from).filter(({ origin }) => origin?.parent === reader.parent)
  const last = own.findLast((effect) => effect.kind === 'run')
  const onlyCounts = last?.program.endsWith('grep') && new Options(last.args).has('-c -q')
  if (last && (onlyCounts || !PASS_ON.has(last.program))) hide(reader, from, last.origin)
  const output = last?.shown === false ? last.origin.redirects[0] : undefined
  if (output) sendToFile(reader, from, output.path)
  if (!own.some(overwrites)) return result
  // In a loop or a function, the commands run one after another.
  if (own.every((effect) => effect.kind !== 'run' || effect === last || !effect.origin.redirects.some(isFile)))
    markEmptied(own, last?.program === 'tee')
  return result
}

const overwrites = (effect: Effect): boolean => effect.kind === 'file' && effect.op === 'overwrite'

export const isFile = ({ path }: { path: string }): boolean => !path.startsWith('/dev/')

/** Among effects that start together, marks each redirect onto a file that is also read. */
export function markEmptied(effects: readonly Effect[], byTee = false, reads: readonly string[] = []): void {
  if (reads.length === 0 && !effects.some((effect) => effect.kind === 'file' && effect.op === 'read')) return
  const files = effects
    .filter((effect) => effect.kind === 'file')
    // In a loop over files, one glob stands for the same file on both sides.
    .filter(({ paths }) => (paths.kind === 'exact' || paths.kind === 'glob') && !paths.machine)
  const opened = files.filter(({ op, origin }) => op === 'read' && !PRINT_WORDS.has(origin?.program ?? ''))
  const read = new Set([...reads, ...opened.map(({ paths }) => paths.path)])
  for (const effect of files) {
    if (effect.op === 'overwrite' && (effect.redirect || byTee) && read.has(effect.paths.path))
      Object.assign(effect, { emptiesInput: true })
  }
}
