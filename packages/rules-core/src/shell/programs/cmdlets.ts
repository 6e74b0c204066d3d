// PowerShell's cmdlets. An object that they output is one line of text.
import { CmdletArgs } from '../languages/pwsh/parameters.ts'
import { DOWNLOAD, hasUnknown, PROCESSES, SOME_NAME, UNKNOWN } from '../marks.ts'
import { baseName, parentOf, resolvePath } from '../paths.ts'
import { hasWildcard } from '../wildcard.ts'
import { someOf } from './filters.ts'
import { below } from './find.ts'
import { Options } from './options.ts'
import { asLines } from './outputs.ts'
import { processes } from './processes.ts'
import {
  silent,
  succeeds,
  type Behaviour,
  type Describer,
  type Outcome,
  type Program,
  type Programs,
} from './program.ts'
import { printsArguments } from './text.ts'

/** `HKLM:` and `Env:` are drives too, but hold no files. */
export const OTHER_DRIVE: RegExp = /^[a-z]{2,}:/i
const MAX_FILTERS = 32

/** Too many filters to pair with each folder are taken to pick everything. */
const few = (filters: string[]): string[] => (filters.length > MAX_FILTERS ? ['*'] : filters)
const itemPath = (word: string, cwd: string): string => (OTHER_DRIVE.test(word) ? word : resolvePath(word, cwd))
const onDisk = (paths: readonly string[]): string[] =>
  paths.map((path) => path.replace(/^.*::(?=[a-z]:)/i, '')).filter((path) => !OTHER_DRIVE.test(path))

const removeItem: Describer = ({ args, input }, report) => {
  const bound = new CmdletArgs(args)
  const names = few(bound.values('filter', 'include'))
  const files = onDisk(bound.paths(input))
  const picked = files.flatMap((path) => names.map((name) => `${path.replace(/[/\\]\*$/, '')}/**/${name}`))
  report.files('delete', names.length === 0 ? files : picked, { recursive: bound.has('recurse') })
}

const moveOrCopyItem: Describer = ({ program, args, input }, report) => {
  const bound = new CmdletArgs(args)
  const [named] = bound.values('destination', 'newname')
  const paths = [...new CmdletArgs([]).paths(input), ...bound.operands]
  const sources = onDisk(named === undefined && paths.length > 1 ? paths.slice(0, -1) : paths)
  const destination = named ?? (paths.length > 1 ? paths.at(-1)! : '.')
  if (program === 'copy-item') report.transfer('copy', sources, destination, { recursive: bound.has('recurse') })
  else if (program === 'move-item') report.transfer('move', sources, destination)
  else
    for (const source of sources)
      report.transfer('move', [source], `${source}/../${destination}`, { exact: true, keeps: true })
}

const getChildItem: Behaviour = ({ args, input, cwd }) => {
  const bound = new CmdletArgs(args)
  const paths = bound.paths(input)
  // A second operand is the filter.
  const positional = paths.length === 2 && /^\*[^/\\]*$/.test(paths[1]!) ? paths.slice(1) : []
  const names = few([...bound.values('filter', 'include'), ...positional])
  const roots = paths.length > 0 ? paths.slice(0, paths.length - positional.length) : ['.']
  const found = roots.flatMap((word) => {
    const root = itemPath(word, cwd)
    if (names.length === 0) return hasWildcard(baseName(root)) ? root : `${root}/*`
    const folder = root.replace(/\/\*$/, '')
    return names.map((name) => (bound.has('recurse') ? below(folder, name) : `${folder}/${name}`))
  })
  return asLines(found)
}

/** `Where-Object` keeps some items, unless it only leaves a few out. */
const whereObject: Behaviour = ({ args, input = UNKNOWN }) => {
  const test = args.join(' ')
  const name = /name\s+-(?:eq|like|match)\s+['"]?([^\s'"}]+)/i.exec(test.slice(0, 1000))?.[1]
  if (input.startsWith(PROCESSES))
    return name !== undefined && !/-and\b/i.test(test) ? processes(name) : `${SOME_NAME}\n`
  if (name === '.git') return input.replace(/\*$/gm, name)
  const excludes =
    !/-(?:eq|like|match|in|contains|[lg][te])\b/i.test(test) && /-n(?:e|ot\w*)\b|PSIsContainer/i.test(test)
  return excludes ? input : someOf(input)
}

const setContent: Describer = ({ program, args }, report) => {
  const bound = new CmdletArgs(args)
  const appends = program === 'add-content' || bound.has('append')
  report.files(appends ? 'append' : 'overwrite', onDisk(bound.operands.slice(0, 1)))
}

const writeFile: Behaviour = ({ program, args, input }, reader) => {
  const bound = new CmdletArgs(args)
  const [path, ...rest] = bound.operands
  const text = input ?? asLines([...rest, ...bound.values('value', 'inputobject')])
  if (path !== undefined) reader.write(path, text, program === 'add-content' || bound.has('append'))
  return program === 'tee-object' ? text : ''
}

const newItem: Program = {
  // With `-Force`, a new file replaces the one that is there.
  does: ({ args, input }, report) => {
    const bound = new CmdletArgs(args)
    const isFile = bound.values('itemtype', 'type').some((type) => /^f/i.test(type))
    if (isFile && bound.has('force') && bound.values('name').length === 0)
      report.files('overwrite', onDisk(bound.paths(input)))
  },
  follows: ({ args, input }, reader) => {
    const bound = new CmdletArgs(args)
    const folders = bound.paths(input)
    const paths = (folders.length > 0 ? folders : ['.']).map((path) =>
      reader.pathOf([path, ...bound.values('name')].join('/')),
    )
    for (const path of paths) reader.disk.setFolder(path, 'there')
    return asLines(paths)
  },
  ends: succeeds,
}

const getContent: Program = {
  does: ({ args, input }, report) => report.files('read', onDisk(new CmdletArgs(args).paths(input)), { shown: true }),
  prints: ({ args, input }, reader) => {
    const paths = new CmdletArgs(args).paths(input)
    return paths.map((path) => reader.contents(path)).join('\n')
  },
}

const setLocation = silent(({ program, args, input }, reader) => {
  const [path = reader.scope.text('HOME')] = new CmdletArgs(args).paths(input)
  if (program === 'push-location') reader.pushDirectory(path)
  else reader.changeDirectory(path === '-' ? reader.previousDirectory : path)
})

const mayMissFolder: Outcome = ({ args }, before, reader) => {
  const [action = reader.scope.text('$erroractionpreference')] = new CmdletArgs(args).values('erroraction', 'ea')
  const endings = reader.afterChangingDirectory(before)
  return /^(?:stop|1)$/i.test(action) ? reader.flow.orExit(endings) : endings
}

const webRequest: Program = {
  does: ({ args, input = '' }, report) => {
    const bound = new CmdletArgs(args)
    const body = [...bound.values('body'), input].join('\n')
    report.request(bound.values('method')[0] ?? 'GET', bound.operands[0] ?? '', body, bound.values('infile'))
    report.files('overwrite', bound.values('outfile'))
  },
  follows: ({ args }, reader) => {
    for (const file of new CmdletArgs(args).values('outfile')) reader.write(file, DOWNLOAD)
    return DOWNLOAD
  },
}

const startProcess: Behaviour = ({ args }, reader) => {
  const bound = new CmdletArgs(args)
  const [program = UNKNOWN, ...rest] = bound.operands.map((word) => word.replace(/^\.\/-/, '-'))
  const words = rest.join(' ').match(/"[^"]*"|\S+/g) ?? []
  return reader.scope.isolated(() => {
    for (const directory of bound.values('workingdirectory')) reader.changeDirectory(directory)
    return reader.run([program, ...words.map((word) => word.replace(/^"(.*)"$/s, '$1'))])
  })
}

const eachPath =
  (print: (path: string, cwd: string, bound: CmdletArgs) => string): Behaviour =>
  ({ args, input, cwd }) => {
    const bound = new CmdletArgs(args)
    return asLines(bound.paths(input).map((path) => print(path, cwd, bound)))
  }

const splitPath = eachPath((path, _, bound) =>
  bound.has('leaf') ? baseName(path) : hasUnknown(path) ? UNKNOWN : parentOf(path),
)

const joinPath: Behaviour = ({ args, input }) =>
  asLines([[...(input ? [input.trim()] : []), ...new CmdletArgs(args).operands].join('/')])

const selectObject: Behaviour = ({ args, input = UNKNOWN }) =>
  args.some((arg) => /^-[fls]/i.test(arg)) ? someOf(input) : input

export const CMDLETS: Programs = {
  'remove-item': { does: removeItem },
  'move-item copy-item rename-item': { does: moveOrCopyItem },
  'new-item': newItem,
  'get-content': getContent,
  'set-content add-content out-file tee-object': { does: setContent, follows: writeFile },
  'clear-content': { does: setContent },
  'select-string sls': {
    does: ({ args }, report) => report.files('read', new Options(args).operands, { shown: true }),
  },
  'get-childitem': { prints: getChildItem },
  'get-item resolve-path convert-path': { prints: eachPath(itemPath) },
  'split-path': { prints: splitPath },
  'join-path': { prints: joinPath },
  'get-location': { prints: ({ cwd }) => `${cwd}\n` },
  'set-location push-location': { follows: setLocation, ends: mayMissFolder },
  'pop-location': { follows: silent((_, reader) => reader.popDirectory()) },
  'where-object': { prints: whereObject },
  'select-object': { prints: selectObject },
  'sort-object group-object out-string': { prints: ({ input }) => input ?? UNKNOWN },
  'write-output': { does: printsArguments, prints: ({ args, input }) => input ?? asLines(args) },
  'write-host': { does: printsArguments, prints: () => '' },
  'write-verbose write-warning out-null': { prints: () => '' },
  'start-process': { follows: startProcess },
  'invoke-expression': { follows: ({ args, input }, reader) => reader.evaluate('pwsh', input ?? args.join(' ')) },
  'invoke-webrequest invoke-restmethod': webRequest,
  'get-ciminstance get-wmiobject gcim gwmi': { prints: ({ args }) => asLines([UNKNOWN + args.join(' ')]) },
  'get-date new-guid get-random': { prints: () => `${SOME_NAME}\n` },
  'new-temporaryfile': { prints: () => `/tmp/${SOME_NAME}\n` },
}
