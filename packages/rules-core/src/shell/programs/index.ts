import type { Describer } from '../report.ts'
import { DATABASE_PROGRAMS } from './databases.ts'
import { FILE_PROGRAMS } from './files.ts'
import { GIT_PROGRAMS } from './git.ts'
import { NETWORK_PROGRAMS } from './network.ts'
import { byName } from './options.ts'
import { PROJECT_PROGRAMS } from './projects.ts'
import { WINDOWS_PROGRAMS } from './windows.ts'

export const DESCRIBERS: ReadonlyMap<string, Describer> = byName({
  ...FILE_PROGRAMS,
  ...WINDOWS_PROGRAMS,
  ...GIT_PROGRAMS,
  ...DATABASE_PROGRAMS,
  ...NETWORK_PROGRAMS,
  ...PROJECT_PROGRAMS,
})
