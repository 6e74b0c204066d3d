// What pipes, substitutions and redirects change about the effects of the commands in them.
import type { Effect } from './effects.ts'
import { Options, wordSet } from './programs/options.ts'
import type { Reader } from './reader.ts'
import type { Invocation } from './types.ts'

/** Programs that print what is piped to them, or enough of it. */
const PASS_ON =
  wordSet(`cat tac nl less more bat head tail tee grep egrep rg sed awk cut tr sort uniq jq yq base64 xxd od
  hexdump strings rev column fold xargs paste foreach-object where-object sort-object select-string select-object out-string out-host write-output write-host`)

/** Marks the effects from `from` on as not shown, but for those of one program. */
export function hide({ effects }: Reader, from: number, but?: Invocation): void {
  for (let at = from; at < effects.length; at++) {
    const effect: Pick<Effect, 'origin'> & { shown?: boolean | undefined } = effects[at]!
    if (effect.shown && (!but || effect.origin !== but)) effect.shown = false
  }
}

/** Runs `body`, whose output goes to a variable or a file and not to the conversation. */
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
  const read = new Set([...reads, ...files.flatMap(({ op, paths }) => (op === 'read' ? paths.path : []))])
  for (const effect of files) {
    if (effect.op === 'overwrite' && (effect.redirect || byTee) && read.has(effect.paths.path))
      Object.assign(effect, { emptiesInput: true })
  }
}
