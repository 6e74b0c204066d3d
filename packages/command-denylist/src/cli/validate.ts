import { existsSync, readFileSync, statSync } from 'node:fs'
import { parseArgs } from 'node:util'
import Schema from '@deepseek-ai/schemastery'
import { oneLine } from '@dsh-gates/rules-core'
import { readText } from '@dsh-gates/rules-core/facts'
import {
  expressionsIn,
  isOff,
  located,
  parseYaml,
  readPatchFile,
  savedConfig,
  type ConfigProblem,
  type SavedConfig,
} from '@dsh-gates/rules-core/host/config'
import { rulesIn } from '../config/rule-file.ts'
import { schemas } from '../config/schema.ts'
import { createDenylist, type DenylistOptions } from '../denylist.ts'
import type { Command, Distribution, RowValidators } from './main.ts'

export const run: Command = async (args, distribution) => {
  const files = parseArgs({ args, allowPositionals: true }).positionals
  if (files.length === 0) throw new Error('give a file to validate')
  const missing = files.find((file) => !existsSync(file) || !statSync(file).isFile())
  if (missing !== undefined) throw new Error(`there is no file ${missing}`)
  const validators = await validatorsOf(distribution)
  let valid = true
  for (const file of files) {
    const { problems, notes } = validateFile(file, validators)
    for (const problem of problems) console.error(located(problem).en)
    if (problems.length === 0) console.log(`${oneLine(file, 300)}: valid`)
    for (const note of problems.length === 0 ? notes : []) console.log(`  ${note}`)
    valid &&= problems.length === 0
  }
  return valid ? 0 : 1
}

export async function validatorsOf({ otherGates }: Distribution): Promise<RowValidators> {
  schemas(Schema)
  return { ...(await otherGates?.()), 'command-denylist': (config) => void createDenylist(config as DenylistOptions) }
}

export function validateFile(
  file: string,
  validators: RowValidators,
): { problems: readonly ConfigProblem[]; notes: string[] } {
  if (isRuleFile(file)) return { problems: rulesIn(readText(file) ?? '', file).problems, notes: [] }
  const saved = savedConfig([readPatchFile(file)], { validate: (gate, config) => validators[gate]?.(config) })
  return { problems: saved.problems, notes: notesOn(saved, validators) }
}

/** The name decides. Under any other name, a patch file is the one that holds a list. */
function isRuleFile(file: string): boolean {
  if (/(?:^|[/\\])gates\.ya?ml$/i.test(file)) return true
  if (/\.patch\.ya?ml$/i.test(file)) return false
  const yaml = parseYaml(readFileSync(file, 'utf8'), file)
  return 'value' in yaml && typeof yaml.value === 'object' && yaml.value !== null && !Array.isArray(yaml.value)
}

function notesOn({ gates }: SavedConfig, validators: RowValidators): string[] {
  return [...gates].flatMap(([gate, saved]) => {
    if (isOff(saved)) return `${gate}: it is switched off, so its config was not checked`
    if (!saved.config) return []
    if (!validators[gate]) return `${gate}: its config was not checked; the dsh-gates package can check it`
    return expressionsIn(saved.config.fields.config).length > 0 ? `${gate}: its !!js values were not checked` : []
  })
}
