// What cmdlets output or change, as far as it decides a later command. An object is one line of text.
import { below } from '../../programs/find.ts'
import { DOWNLOAD, hasUnknown, PROCESSES, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { someOf } from '../../programs/filters.ts'
import { asLines } from '../../programs/outputs.ts'
import { processes } from '../../programs/processes.ts'
import { baseName, parentOf, resolvePath } from '../../paths.ts'
import type { Behaviour } from '../../reader.ts'
import { hasWildcard } from '../../wildcard.ts'
import { CmdletArgs } from './parameters.ts'

/** `HKLM:` and `Env:` are drives too, but hold no files. */
const itemPath = (word: string, cwd: string): string => (/^[a-z]{2,}:/i.test(word) ? word : resolvePath(word, cwd))

const getChildItem: Behaviour = ({ args, input, cwd }, reader) => {
  const bound = new CmdletArgs(args)
  const paths = bound.paths(input)
  // A second operand is the filter.
  const positional = paths.length === 2 && /^\*[^/\\]*$/.test(paths[1]!) ? paths.slice(1) : []
  const names = [...bound.values('filter'), ...bound.values('include'), ...positional]
  const roots = paths.length > 0 ? paths.slice(0, paths.length - positional.length) : ['.']
  reader.spend(roots.length * (1 + names.length))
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

const writeFile: Behaviour = ({ program, args, input }, reader) => {
  const bound = new CmdletArgs(args)
  const [path, ...rest] = bound.operands
  const text = input ?? asLines([...rest, ...bound.values('value'), ...bound.values('inputobject')])
  if (path !== undefined) reader.write(path, text, program === 'add-content' || bound.has('append'))
  return program === 'tee-object' ? text : ''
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

export const CMDLETS: Readonly<Record<string, Behaviour>> = {
  'get-childitem': getChildItem,
  'where-object': whereObject,
  'set-content add-content out-file tee-object': writeFile,
  'start-process': startProcess,
  'get-item resolve-path convert-path': eachPath(itemPath),
  'new-item': ({ args, input }, reader) => {
    const bound = new CmdletArgs(args)
    const folders = bound.paths(input)
    const paths = (folders.length > 0 ? folders : ['.']).map((path) =>
      reader.pathOf([path, ...bound.values('name')].join('/')),
    )
    for (const path of paths) reader.disk.setFolder(path, 'there')
    return asLines(paths)
  },
  'split-path': eachPath((path, _, bound) =>
    bound.has('leaf') ? baseName(path) : hasUnknown(path) ? UNKNOWN : parentOf(path),
  ),
  'join-path': ({ args, input }) =>
    asLines([[...(input ? [input.trim()] : []), ...new CmdletArgs(args).operands].join('/')]),
  'get-location': ({ cwd }) => `${cwd}\n`,
  'set-location push-location': ({ program, args, input }, reader) => {
    const [path = reader.scope.text('HOME')] = new CmdletArgs(args).paths(input)
    if (program === 'push-location') reader.pushDirectory(path)
    else reader.changeDirectory(path === '-' ? reader.previousDirectory : path)
    return ''
  },
  'pop-location': (_, reader) => {
    reader.popDirectory()
    return ''
  },
  'get-content': ({ args, input }, reader) =>
    new CmdletArgs(args)
      .paths(input)
      .map((path) => reader.contents(path))
      .join('\n'),
  'write-output': ({ args, input }) => input ?? asLines(args),
  'sort-object group-object out-string': ({ input }) => input ?? UNKNOWN,
  'select-object': ({ args, input = UNKNOWN }) =>
    args.some((arg) => /^-(?:f|l|s)/i.test(arg)) ? someOf(input) : input,
  'invoke-expression': ({ args, input }, reader) => reader.evaluate('pwsh', input ?? args.join(' ')),
  'invoke-webrequest invoke-restmethod': ({ args }, reader) => {
    for (const file of new CmdletArgs(args).values('outfile')) reader.write(file, DOWNLOAD)
    return DOWNLOAD
  },
  'get-process': ({ args }) => {
    const bound = new CmdletArgs(args)
    const [ids, names] = [
      bound.values('id'),
      [...bound.values('name'), ...bound.values('processname'), ...bound.operands],
    ]
    return ids.length > 0 ? asLines(ids) : (names.length > 0 ? names : ['']).map(processes).join('')
  },
  'get-ciminstance get-wmiobject gcim gwmi': ({ args }) => asLines([UNKNOWN + args.join(' ')]),
  'get-date new-guid get-random': () => `${SOME_NAME}\n`,
  'new-temporaryfile': () => `/tmp/${SOME_NAME}\n`,
  'write-host write-verbose write-warning out-null': () => '',
}
