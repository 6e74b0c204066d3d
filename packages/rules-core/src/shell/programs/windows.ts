// What PowerShell's cmdlets and Windows' own programs do to files.
import { CMDLETS } from '../languages/pwsh/cmdlets.ts'
import { CmdletArgs } from '../languages/pwsh/parameters.ts'
import { UNKNOWN } from '../marks.ts'
import type { Family } from '../reader.ts'
import type { Describer } from '../report.ts'
import { Options } from './options.ts'

/** `HKLM:` and `Env:` are drives too, but hold no files. */
const onDisk = (paths: readonly string[]): string[] =>
  paths.map((path) => path.replace(/^.*::(?=[a-z]:)/i, '')).filter((path) => !/^[a-z]{2,}:/i.test(path))

const removeItem: Describer = ({ args, input }, report) => {
  const bound = new CmdletArgs(args)
  const names = [...bound.values('filter'), ...bound.values('include')].slice(0, 16)
  const files = onDisk(bound.paths(input))
  const picked = files.flatMap((path) => names.map((name) => `${path.replace(/[/\\]\*$/, '')}/**/${name}`))
  report.files('delete', names.length === 0 ? files : picked, { recursive: bound.has('recurse') })
}

const moveOrCopyItem: Describer = ({ program, args, input }, report) => {
  const bound = new CmdletArgs(args)
  const [named] = [...bound.values('destination'), ...bound.values('newname')]
  const paths = [...new CmdletArgs([]).paths(input), ...bound.operands]
  const sources = onDisk(named === undefined && paths.length > 1 ? paths.slice(0, -1) : paths)
  const destination = named ?? (paths.length > 1 ? paths.at(-1)! : '.')
  if (program === 'copy-item') report.transfer('copy', sources, destination, { recursive: bound.has('recurse') })
  else if (program === 'move-item') report.transfer('move', sources, destination)
  else
    for (const source of sources)
      report.transfer('move', [source], `${source}/../${destination}`, { exact: true, keeps: true })
}

const setContent: Describer = ({ program, args }, report) => {
  const bound = new CmdletArgs(args)
  report.files(
    program === 'add-content' || bound.has('append') ? 'append' : 'overwrite',
    onDisk(bound.operands.slice(0, 1)),
  )
}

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

export const WINDOWS: Family = {
  does: {
    'remove-item': removeItem,
    'move-item copy-item rename-item': moveOrCopyItem,
    'set-content add-content clear-content out-file tee-object': setContent,
    // With `-Force`, a new file replaces the one that is there.
    'new-item': ({ args, input }, report) => {
      const bound = new CmdletArgs(args)
      const isFile = [...bound.values('itemtype'), ...bound.values('type')].some((type) => /^f/i.test(type))
      if (isFile && bound.has('force') && bound.values('name').length === 0)
        report.files('overwrite', onDisk(bound.paths(input)))
    },
    'get-content': ({ args, input }, report) =>
      report.files('read', onDisk(new CmdletArgs(args).paths(input)), { shown: true }),
    'select-string sls': ({ args }, report) => report.files('read', new Options(args).operands, { shown: true }),
    'rd del': cmdDelete,
    'copy move xcopy': ({ program, args }, report) => {
      const [source, destination = '.'] = switched(args).paths
      if (source !== undefined) report.transfer(program === 'move' ? 'move' : 'copy', [source], destination)
    },
    type: ({ args, dialect }, report) => report.files('read', dialect === 'cmd' ? args : [], { shown: true }),
    robocopy,
    'takeown icacls': ({ program, args }, report) => {
      const { paths, has } = switched(args)
      if (program === 'takeown' || has(/grant|deny|reset|remove|setowner|inheritance/i))
        report.files('chmod', paths.slice(0, 1), { recursive: has(/\/[rt]$/i) })
    },
  },
  follow: CMDLETS,
}
