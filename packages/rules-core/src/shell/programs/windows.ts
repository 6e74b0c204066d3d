// What Windows' own programs do to files.
import { UNKNOWN } from '../marks.ts'
import { Options } from './options.ts'
import type { Describer, Programs } from './program.ts'

/** Windows programs take `/switches`. */
function switched(args: readonly string[]): { paths: string[]; has: (pattern: RegExp) => boolean } {
  const isSwitch = (arg: string): boolean =>
    /^\/\/?(?:-?[a-z?]|[a-z]+:.*|mir|purge|move?|grant|deny|reset|remove|setowner)$/i.test(arg)
  return {
    paths: args.filter((arg) => !isSwitch(arg)),
    has: (pattern) => args.some((arg) => isSwitch(arg) && pattern.test(arg)),
  }
}

const cmdDelete: Describer = ({ program, args, dialect }, report) => {
  const { paths, has } = switched(args)
  // Outside cmd, `del` is the npm package of that name.
  if (dialect !== 'cmd')
    report.files('delete', program === 'del' ? new Options(args).operands : [], { recursive: true })
  else if (program === 'del' || has(/\/s$/i)) report.files('delete', paths, { recursive: has(/\/s$/i) })
}

const robocopy: Describer = ({ args }, report) => {
  const { paths, has } = switched(args)
  const [from = UNKNOWN, destination = UNKNOWN] = paths
  if (has(/\/l$/i)) return
  if (has(/mir|purge/i)) report.files('delete', [`${destination}/*`], { recursive: true, from })
  report.transfer(has(/mov/i) ? 'move' : 'copy', [from], destination, { recursive: true, exact: true })
}

const copyOrMove: Describer = ({ program, args }, report) => {
  const [source, destination = '.'] = switched(args).paths
  if (source !== undefined) report.transfer(program === 'move' ? 'move' : 'copy', [source], destination)
}

const permissions: Describer = ({ program, args }, report) => {
  const { paths, has } = switched(args)
  if (program === 'takeown' || has(/grant|deny|reset|remove|setowner|inheritance/i))
    report.files('chmod', paths.slice(0, 1), { recursive: has(/\/[rt]$/i) })
}

export const WINDOWS: Programs = {
  'rd del': { does: cmdDelete },
  'copy move xcopy': { does: copyOrMove },
  type: { does: ({ args, dialect }, report) => report.files('read', dialect === 'cmd' ? args : [], { shown: true }) },
  robocopy: { does: robocopy },
  'takeown icacls': { does: permissions },
}
