import type { Pack, Rule } from '../engine/rule.ts'
import { cloud } from './cloud.ts'
import { containers } from './containers.ts'
import { database } from './database.ts'
import { fs } from './fs.ts'
import { git } from './git.ts'
import { secrets } from './secrets.ts'
import { self } from './self.ts'
import { services } from './services.ts'
import { shell } from './shell.ts'
import { system } from './system.ts'
import { windows } from './windows.ts'
import { work } from './work.ts'

/** Where two rules of the same action match one target, the earlier is reported. */
export const PACKS: readonly Pack[] = [
  system,
  fs,
  self,
  git,
  work,
  secrets,
  shell,
  database,
  containers,
  cloud,
  services,
  windows,
]

export const RULES: readonly Rule[] = PACKS.flatMap((pack) => pack.rules)

export const ruleWithId = (id: string): Rule => RULES.find((rule) => rule.id === id)!
