// Test runners. Tests are full of made-up commands and SQL, and the runner decides which of them run. So all that counts
// is what the named test files would delete, as a reason to keep a copy.
import type { Effect } from '../effects.ts'
import { UNKNOWN } from '../marks.ts'
import type { Reader } from '../reader.ts'
import type { Behaviour, Programs } from './program.ts'

const MAX_FILES = 8
const SOURCE = /\.(?:py|[cm]?[jt]s)$/
/** Most tests delete nothing, and are not parsed. */
const DELETES = /\b(?:rmtree|unlink|os\.remove|rmSync|rimraf|emptyDir)|\brm[( ]/

export const runsTests: Behaviour = ({ program, args }, reader) => {
  const files = args.map((arg) => (program === 'unittest' ? fileOfModule(arg) : arg.replace(/::.*/s, '')))
  for (const file of files.filter((word) => SOURCE.test(word)).slice(0, MAX_FILES)) {
    if (!DELETES.test(reader.textOf(reader.pathOf(file)) ?? '')) continue
    for (const effect of effectsOf(file, reader)) {
      if (effect.kind !== 'file' || effect.op !== 'delete') continue
      const { recursive, paths, script } = effect
      reader.effects.push({
        kind: 'may-replace',
        what: recursive ? 'tree' : 'file',
        paths,
        origin: reader.parent,
        script,
      })
    }
  }
  return UNKNOWN
}

/** `tests.test_cart.CartTest.test_total` is in `tests/test_cart.py`. */
function fileOfModule(name: string): string {
  return SOURCE.test(name) || name.startsWith('-') ? name : `${name.replace(/\.[A-Z].*/s, '').replaceAll('.', '/')}.py`
}

/** Reads a file, and takes all that it would do back out of the reading. */
function effectsOf(file: string, reader: Reader): Effect[] {
  const [effects, invocations, gaps] = [reader.effects.length, reader.invocations.length, reader.gaps.length]
  const restoreScope = reader.scope.checkpoint()
  reader.runFile(file, undefined, [])
  restoreScope()
  reader.invocations.length = invocations
  reader.gaps.length = gaps
  return reader.effects.splice(effects)
}

export const TEST_RUNNERS: Programs = { 'pytest unittest vitest jest mocha': { follows: runsTests } }
