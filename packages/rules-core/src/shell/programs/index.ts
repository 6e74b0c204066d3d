import { BUILTINS } from './builtins.ts'
import { CMDLETS } from './cmdlets.ts'
import { CONTAINERS } from './containers.ts'
import { DATABASES } from './databases.ts'
import { FILES } from './files.ts'
import { FINDERS } from './find.ts'
import { GIT } from './git.ts'
import { INTERPRETERS } from './interpreters.ts'
import { NETWORK } from './network.ts'
import { byName } from './options.ts'
import { NAMES } from './outputs.ts'
import { PACKAGE_MANAGERS } from './packages.ts'
import { PROCESS_PROGRAMS } from './processes.ts'
import type { Program } from './program.ts'
import { PROJECTS } from './projects.ts'
import { TEST_RUNNERS } from './tests.ts'
import { TEXT } from './text.ts'
import { WINDOWS } from './windows.ts'
import { WRAPPERS } from './wrappers.ts'

/** Each program has one entry, in one of these tables. */
export const PROGRAMS: ReadonlyMap<string, Program> = byName(
  BUILTINS,
  CMDLETS,
  CONTAINERS,
  DATABASES,
  FILES,
  FINDERS,
  GIT,
  INTERPRETERS,
  NAMES,
  NETWORK,
  PACKAGE_MANAGERS,
  PROCESS_PROGRAMS,
  PROJECTS,
  TEST_RUNNERS,
  TEXT,
  WINDOWS,
  WRAPPERS,
)
