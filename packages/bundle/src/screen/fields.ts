// A gate's schema as form fields, and edited fields back as config.
import type Schema from '@deepseek-ai/schemastery'
import { oneLine } from '@dsh-gates/rules-core'
import { expressionsIn } from '@dsh-gates/rules-core/host/config'
import { inBoth } from '@dsh-gates/rules-core/internal'
import { CORE_SCHEMA, dump, load } from 'js-yaml'
import type { Field, Words } from './api.ts'
import { choiceLabel, LABELS } from './labels.ts'

type Config = Record<string, unknown>

interface Setting {
  readonly path: readonly string[]
  readonly schema: Schema
  readonly kind: Field['kind']
  /** The value that applies while it is unset. */
  readonly fallback: unknown
}

const isRecord = (value: unknown): value is Config => typeof value === 'object' && value !== null
const isComputed = (value: unknown): boolean => expressionsIn(value).length > 0
const choicesOf = ({ list = [] }: Schema): string[] =>
  list.every(({ value }) => typeof value === 'string') ? list.map(({ value }) => value as string) : []

function kindOf(schema: Schema): Field['kind'] {
  if (schema.type === 'boolean') return 'switch'
  if (schema.type === 'number') return 'number'
  if (schema.type === 'string') return 'text'
  if (schema.type === 'union' && choicesOf(schema).length > 0) return 'choice'
  return schema.type === 'array' && schema.inner?.type === 'string' ? 'lines' : 'yaml'
}

function settingsOf(schema: Schema, path: readonly string[] = []): Setting[] {
  if (schema.type === 'object')
    return Object.entries(schema.dict!).flatMap(([key, inner]) => settingsOf(inner, [...path, key]))
  // A group that `false` turns off is a switch, followed by its members.
  const group = schema.list?.find(({ type }) => type === 'object')
  if (group && schema.list!.some(({ value }) => value === false))
    return [{ path, schema, kind: 'switch', fallback: true }, ...settingsOf(group, path)]
  return [{ path, schema, kind: kindOf(schema), fallback: schema.meta.default }]
}

function textOf(kind: Field['kind'], value: unknown): string {
  if (kind === 'switch') return String(value !== false && value !== undefined)
  if (value === undefined || value === null || (isRecord(value) && Object.keys(value).length === 0)) return ''
  if (kind === 'lines' && Array.isArray(value)) return value.join('\n')
  return typeof value === 'string' && kind !== 'yaml' ? value : dump(value, { lineWidth: -1 }).trimEnd()
}

export function fieldsOf(gate: string, schema: Schema, config: Config): Field[] {
  const fields = settingsOf(schema).map(({ path, schema, kind, fallback }): Field => {
    const key = path.join('.')
    // A gate from another package has only its schema's own words.
    const { description = '' } = schema.meta as { description?: string }
    const { label, help, example } = LABELS[gate]?.[key] ?? LABELS['*']![key] ?? {}
    const value = path.reduce<unknown>((parent, step) => (isRecord(parent) ? parent[step] : undefined), config)
    const computed = isComputed(value) || (isRecord(config[path[0]!]) && '__jsExpr' in (config[path[0]!] as Config))
    const choices = kind === 'choice' ? [...(fallback === undefined ? [''] : []), ...choicesOf(schema)] : []
    return {
      key,
      kind,
      label: label ?? inBoth(key),
      help: help ?? inBoth(description),
      example: example ?? '',
      text: computed ? '' : textOf(kind, value ?? fallback),
      defaultText: textOf(kind, fallback),
      choices: choices.map((text) => ({ text, label: choiceLabel(text) })),
      computed,
    }
  })
  // The keys that every gate has matter least.
  return fields.sort((a, b) => Number(a.key in LABELS['*']!) - Number(b.key in LABELS['*']!))
}

/** It has the members of a ConfigError, but its words do not repeat the key, as they are shown beside the field. */
const mistakeAt = (path: readonly string[], display: Words): Error =>
  Object.assign(new Error(display.en), { path, display })

function numberOf({ path, schema }: Setting, text: string): number {
  // A Chinese keyboard may type full-width digits.
  const number = Number(text.normalize('NFKC'))
  const { min, step } = schema.meta
  const isWhole = step === 1
  if (Number.isFinite(number) && number >= (min ?? number) && (!isWhole || Number.isInteger(number))) return number
  throw mistakeAt(path, {
    en: `Enter a ${isWhole ? 'whole ' : ''}number${min === undefined ? '' : ` of at least ${min}`}.`,
    zh: `请填写${min === undefined ? '' : `不小于 ${min} 的`}${isWhole ? '整数' : '数字'}。`,
  })
}

function valueOf(setting: Setting, text: string): unknown {
  const { path, kind } = setting
  if (kind === 'switch') return text === 'true'
  if (kind === 'lines') return text.split(/\r\n?|\n/).flatMap((line) => line.trim() || [])
  if (kind === 'number') return numberOf(setting, text)
  if (kind !== 'yaml') return text.trim()
  try {
    return load(text, { schema: CORE_SCHEMA })
  } catch (error) {
    const cause = oneLine((error as Error).message.split('\n')[0]!, 200)
    throw mistakeAt(path, { en: `This is not valid YAML: ${cause}`, zh: `这不是有效的 YAML：${cause}` })
  }
}

function withValue(config: Config, [step, ...rest]: readonly string[], value: unknown): Config {
  const inner = rest.length > 0 ? withValue((config[step!] ?? {}) as Config, rest, value) : value
  const next = { ...config, [step!]: inner }
  if (inner === undefined || (rest.length > 0 && Object.keys(inner as Config).length === 0)) delete next[step!]
  return next
}

/** The config with these fields edited. One that is empty or at its default is left out, to follow later releases. */
export function edited(schema: Schema, config: Config, edits: Readonly<Record<string, string>>): Config {
  const shown = fieldsOf('', schema, config)
  return settingsOf(schema).reduce((next, setting) => {
    const key = setting.path.join('.')
    const text = edits[key]
    const field = shown.find((field) => field.key === key)!
    if (text === undefined || text === field.text || field.computed) return next
    if (setting.path.length > 1 && next[setting.path[0]!] === false)
      throw mistakeAt(setting.path, { en: 'This needs the switch above to be on.', zh: '需要先打开上面的开关。' })
    const isUnset = text.trim() === '' || text.trim() === field.defaultText
    return withValue(next, setting.path, isUnset ? undefined : valueOf(setting, text))
  }, config)
}

/** The field that a config error's path leads into. */
export function keyAt(schema: Schema, path: readonly (string | number)[]): string | undefined {
  return settingsOf(schema)
    .findLast((setting) => setting.path.every((step, index) => step === path[index]))
    ?.path.join('.')
}
