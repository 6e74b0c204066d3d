import type { Stats } from 'node:fs'
import { ConfigError, readConfig } from '@dsh-gates/rules-core'
import { schemas } from './schema.ts'
import { readText, statOf } from '../engine/disk.ts'
import { printable } from '../engine/text.ts'
import { compileUserRules, type UserRules } from './user-rules.ts'
import { FileError, parseYamlFile } from './yaml-file.ts'

const PROJECT_FILE = '.dsh/gates.yml'
const MAX_BYTES = 262_144
const MAX_WORKSPACES = 64

export interface Project {
  /** While the file has a mistake, these are the rules that it last had without one. */
  readonly rules: UserRules | undefined
  readonly problem: string | undefined
}

/** Throws a FileError. */
export function parseProjectFile(text: string, name: string): UserRules {
  const file = parseYamlFile(text, name)
  return file.locating([], () => {
    const value = file.value ?? {}
    const loosening = ['allow', 'disable'].find((key) => Object.hasOwn(value, key))
    if (loosening)
      throw new ConfigError([loosening], "a project file can only tighten; this key belongs in the gate's own config")
    return compileUserRules(readConfig(schemas().project, value), 'project')
  })
}

/** Each workspace's rule file, read again whenever it changes. */
export class ProjectFiles {
  readonly #loaded = new Map<string, Project & { readonly version: string }>()

  get(workspace: string): Project | undefined {
    const path = `${workspace}/${PROJECT_FILE}`
    const stats = statOf(path)
    const known = this.#loaded.get(path)
    if (!stats) {
      if (known) this.#loaded.delete(path)
      return undefined
    }
    const version = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
    if (known?.version === version) return known
    const project = { ...load(path, stats, known), version }
    if (!known && this.#loaded.size >= MAX_WORKSPACES) this.#loaded.delete(this.#loaded.keys().next().value!)
    this.#loaded.set(path, project)
    return project
  }
}

function load(path: string, stats: Stats, before: Project | undefined): Project {
  try {
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error('expected a regular file of at most 256 KB')
    return {
      rules: parseProjectFile(readText(path), path),
      problem: undefined,
    }
  } catch (error) {
    const { message } = error as Error
    return {
      rules: before?.rules,
      problem: error instanceof FileError ? message : printable(`${path}: ${message}`, 600),
    }
  }
}
