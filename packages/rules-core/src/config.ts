import type Schema from '@deepseek-ai/schemastery'
import { inBoth, messageOf, type Words } from './text.ts'

export type ConfigPath = readonly (string | number)[]

/** A mistake in config. `path` leads to the key, so that a caller can find its line. */
export class ConfigError extends Error {
  override readonly name: string = 'ConfigError'
  readonly path: ConfigPath
  /** The message, in both languages. */
  readonly display: Words

  constructor(path: ConfigPath, problem: string | Words) {
    const key = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('')
    const lead = key && `${key.replace(/^\./, '')}: `
    const { en, zh } = typeof problem === 'string' ? inBoth(problem) : problem
    super(lead + en)
    this.path = path
    this.display = { en: lead + en, zh: lead + zh }
  }
}

/** What any error says about config. There is no `instanceof`, as each gate has its own copy of the class. */
export function mistakeIn(error: unknown): Pick<ConfigError, 'path' | 'display'> {
  const { path = [], display = inBoth(messageOf(error)) } = error as Partial<ConfigError>
  return { path, display }
}

/** Applies a schemastery schema and its defaults. Unlike schemastery alone, it rejects unknown keys and empty items. */
export function readConfig<T>(schema: Schema<never, T> | Schema<T>, input: unknown): T {
  rejectStrays(schema as Schema, input, [])
  try {
    // Schemastery writes defaults into its input.
    return (schema as Schema)(structuredClone(input)) as T
  } catch (error) {
    const { message, options } = error as Error & { options?: { path?: ConfigPath } }
    const path = options?.path ?? []
    const value = path.reduce((parent, step) => (parent as Record<string, unknown> | undefined)?.[step], input)
    const en = (path.length > 0 ? message.replace(/^\$\S* /, '') : message).replace(/(?<= but got ).*/s, (text) =>
      typeof value === 'object' || typeof value === 'string' ? JSON.stringify(value) : text,
    )
    const zh = en
      .replace(/^expected (.*?) but got /s, '应为 $1，实际是 ')
      .replace('missing required value', '缺少必填的值')
    throw new ConfigError(path, { en, zh })
  }
}

function rejectStrays(schema: Schema, value: unknown, path: ConfigPath): void {
  const [shape, ...others] = schema.list?.filter(({ dict }) => dict) ?? []
  if (shape && others.length === 0) return rejectStrays(shape, value, path)
  if (typeof value !== 'object' || value === null || Array.isArray(value) !== (schema.type === 'array')) return
  for (const [key, item] of Object.entries(value)) {
    const here = [...path, Array.isArray(value) ? Number(key) : key]
    if (schema.dict && !Object.hasOwn(schema.dict, key)) {
      const keys = Object.keys(schema.dict)
      throw new ConfigError(here, {
        en: `unknown key; did you mean "${nearest(key, keys)}"? Valid keys: ${keys.join(', ')}`,
        zh: `没有这个键，是不是想写“${nearest(key, keys)}”？可用的键：${keys.join(', ')}`,
      })
    }
    if (schema.inner && (item === null || item === undefined)) {
      const type = schema.inner.toString()
      throw new ConfigError(here, { en: `expected ${type} but it is empty`, zh: `应为 ${type}，实际是空的` })
    }
    const inner = schema.dict?.[key] ?? schema.inner
    if (inner) rejectStrays(inner, item, here)
  }
}

/** The candidate that is fewest edits from `word`. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const distances = candidates.map((candidate) =>
    editDistance(word.slice(0, 64).toLowerCase(), candidate.toLowerCase()),
  )
  return candidates[distances.indexOf(Math.min(...distances))]
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column)
  for (let i = 0; i < from.length; i++) {
    const next = [i + 1]
    for (let j = 0; j < to.length; j++) {
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + (from[i] === to[j] ? 0 : 1)))
    }
    row = next
  }
  return row[to.length]!
}
