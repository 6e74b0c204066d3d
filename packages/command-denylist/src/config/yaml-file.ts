import { createRequire } from 'node:module'
import type { ConfigPath } from '@dsh-gates/rules-core'
import type * as Yaml from 'yaml'
import { printable } from '../engine/text.ts'

/** A mistake in a file. Its message starts with `file:line:column`. */
export class FileError extends Error {}

export interface YamlFile {
  readonly value: unknown
  /** Runs `body`, and gives a ConfigError from it the position of its key, which lies below `base`. */
  locating<T>(base: ConfigPath, body: () => T): T
}

/** Stands for a `!!js` value in a DSH patch, which only DSH can work out. */
export const COMPUTED: unique symbol = Symbol('computed')

export function parseYamlFile(text: string, name: string): YamlFile {
  // Loaded here, as most workspaces have no file to read.
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml
  const lineCounter = new yaml.LineCounter()
  const customTags = [{ tag: 'tag:yaml.org,2002:js', resolve: () => COMPUTED }]
  // The parser does not end a comment at a lone carriage return, which would hide the rest of the file.
  const document = yaml.parseDocument(text.replace(/\r\n?/g, '\n'), { lineCounter, customTags, prettyErrors: false })
  const errorAt = (offset: number, message: string): FileError => {
    const { line, col } = lineCounter.linePos(offset)
    return new FileError(`${printable(name, 300)}:${line}:${col}: ${printable(message, 400)}`)
  }
  const [problem] = [...document.errors, ...document.warnings]
  if (problem) throw errorAt(problem.pos[0], problem.message)

  const offsetOf = (path: ConfigPath): number => {
    if (path.length === 0) return document.contents?.range[0] ?? 0
    const parent = document.getIn(path.slice(0, -1), true)
    const node = yaml.isMap(parent)
      ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key
      : document.getIn(path, true)
    return (yaml.isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(path.slice(0, -1))
  }
  const locating = <T>(base: ConfigPath, body: () => T): T => {
    try {
      return body()
    } catch (error) {
      throw errorAt(offsetOf([...base, ...(hasPath(error) ? error.path : [])]), (error as Error).message)
    }
  }
  return { value: locating([], () => document.toJS() as unknown), locating }
}

/** Each gate has its own copy of the ConfigError class. */
function hasPath(error: unknown): error is { path: ConfigPath } {
  return Array.isArray((error as { path?: unknown }).path)
}
