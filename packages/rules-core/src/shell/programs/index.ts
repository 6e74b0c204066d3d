import { BUILTINS } from '../languages/bash/builtins.ts'
import type { Behaviour, Family } from '../reader.ts'
import type { Describer } from '../report.ts'
import { DATABASES } from './databases.ts'
import { FILES } from './files.ts'
import { fd, find, xargs } from './find.ts'
import { GIT } from './git.ts'
import { INTERPRETERS } from './interpreters.ts'
import { NETWORK } from './network.ts'
import { byName } from './options.ts'
import { NAMES } from './outputs.ts'
import { PROCESS_PROGRAMS } from './processes.ts'
import { PROJECTS } from './projects.ts'
import { TEXT } from './text.ts'
import { WINDOWS } from './windows.ts'
import { wrapper, WRAPPER_NAMES } from './wrappers.ts'

const RUNNERS: Family = {
  follow: { [WRAPPER_NAMES.join(' ')]: wrapper, 'xargs parallel': xargs, find, fd, ...BUILTINS, ...INTERPRETERS },
}

/** Where two families follow the same program, the later wins. */
const FAMILIES = [RUNNERS, NAMES, FILES, TEXT, WINDOWS, GIT, DATABASES, NETWORK, PROCESS_PROGRAMS, PROJECTS]

export const DESCRIBERS: ReadonlyMap<string, Describer> = new Map(
  FAMILIES.flatMap(({ does = {} }) => [...byName(does)]),
)
export const BEHAVIOURS: ReadonlyMap<string, Behaviour> = new Map(
  FAMILIES.flatMap(({ follow = {} }) => [...byName(follow)]),
)
export const PRINTERS: ReadonlyMap<string, Behaviour> = new Map(
  FAMILIES.flatMap(({ prints = {} }) => [...byName(prints)]),
)
