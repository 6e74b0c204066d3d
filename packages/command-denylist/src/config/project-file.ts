import { resolve } from 'node:path'
import { ConfigError, readConfig } from '@dsh-gates/rules-core'
import { located, parseYaml, problemAt, problemOf, type ConfigProblem } from '@dsh-gates/rules-core/host/config'
import { schemas } from './schema.ts'
import { readText, statOf } from '../engine/disk.ts'
import { compileUserRules, type UserRules } from './user-rules.ts'

const PROJECT_FILE = '.dsh/gates.yml'
const MAX_BYTES = 262_144
const MAX_WORKSPACES = 64

export interface Project {
  /** While the file has a mistake, these are the rules that it last had without one. */
  readonly rules: UserRules | undefined
  readonly problem: string | undefined
}

/** The rules of a project's file, or else its mistakes. */
export function readRuleFile(file: string): { rules?: UserRules; problems: ConfigProblem[] } {
  let text: string
  try {
    const stats = statOf(resolve(file))
    if (!stats?.isFile() || stats.size > MAX_BYTES) throw new Error('expected a regular file of at most 256 KB')
    text = readText(file)
  } catch (error) {
    const { message } = error as Error
    return { problems: [problemAt({ file }, { en: message, zh: message })] }
  }
  const yaml = parseYaml(text, file)
  if ('message' in yaml) return { problems: [yaml] }
  try {
    const value = yaml.value ?? {}
    const loosening = ['allow', 'disable'].find((key) => Object.hasOwn(value, key))
    if (loosening)
      throw new ConfigError([loosening], "a project file can only tighten; this key belongs in the gate's own config")
    return { rules: compileUserRules(readConfig(schemas().project, value), 'project'), problems: [] }
  } catch (error) {
    return { problems: [problemOf(error, yaml)] }
  }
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
    const project = { ...load(path, known), version }
    if (!known && this.#loaded.size >= MAX_WORKSPACES) this.#loaded.delete(this.#loaded.keys().next().value!)
    this.#loaded.set(path, project)
    return project
  }
}

function load(path: string, before: Project | undefined): Project {
  const { rules = before?.rules, problems } = readRuleFile(path)
  return { rules, problem: problems[0] && located(problems[0]).en }
}
