import { existsSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export const REPO = fileURLToPath(new URL('../..', import.meta.url))

/** `rc8` is DSH 0.1.0-rc.8 from npm. `current` is DeepSeek's Python wheel, which holds the whole of a later DSH. */
export type Release = 'rc8' | 'current'
export const RELEASE: Release = process.env.DSH_RELEASE === 'current' ? 'current' : 'rc8'

/** For what the two releases spell or do differently. */
export const byRelease = <T>(values: Record<Release, T>): T => values[RELEASE]

export const WHEEL_VERSION = '0.2.1rc2'
// Bubblewrap hides /tmp, and current DSH runs programs by starting its own executable inside the sandbox.
const cache = REPO.startsWith('/tmp/') ? '/var/tmp' : join(REPO, '.cache')
/** The Python virtual environment that has the wheel. */
export const WHEEL = resolve(process.env.DSH_WHEEL || join(cache, `dsh-wheel-${WHEEL_VERSION}`))

function npmCommand(): string[] {
  // The folder of `@deepseek-ai/dsh` itself, or one where it is installed.
  const root = resolve(process.env.DSH_APP_ROOT || join(REPO, 'tests-integration'))
  const bin = ['node_modules/@deepseek-ai/dsh', '.'].map((path) => join(root, path, 'lib/bin.js')).find(existsSync)
  if (!bin) throw new Error(`There is no DSH in ${root}.`)
  return [process.execPath, realpathSync(bin)]
}

/** The program and arguments that run `dsh ...args`. */
export function dsh(...args: string[]): [string, string[]] {
  const [program, ...first] = RELEASE === 'current' ? [join(WHEEL, 'bin/dsh')] : npmCommand()
  return [program!, [...first, ...args]]
}

/** The tools mode, and the web preset, in which the model calls tools only from programs. */
export const PROGRAMS = byRelease({ rc8: 'code', current: 'ptc' })
