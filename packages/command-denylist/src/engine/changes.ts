// What a program does to the files that it is given.
import {
  baseName,
  CmdletArgs,
  byName,
  downloadedFiles,
  Options,
  UNKNOWN,
  type Invocation,
} from '@dsh-gates/rules-core/shell'

export interface Change {
  /** `edit` keeps most of a file; `chmod` is any change of owner or permissions. */
  readonly kind: 'delete' | 'move' | 'overwrite' | 'edit' | 'append' | 'chmod'
  /** The path as the program gets it. */
  readonly word: string
  readonly recursive: boolean
  /** The path is on another machine, as in rsync's `host:path`. */
  readonly remote?: true
}

type ChangesOf = (call: Invocation) => Change[]

function each(kind: Change['kind'], words: readonly string[], recursive = false): Change[] {
  return words.filter((word) => word !== '').map((word) => ({ kind, word, recursive }))
}

function operands(kind: Change['kind'], valued = '', recursive: string | true = '', unless = ''): ChangesOf {
  return ({ args }) => {
    const options = new Options(args, valued)
    return options.has(unless) ? [] : each(kind, options.operands, recursive === true || options.has(recursive))
  }
}

/** The destination may be a file or a folder, so both readings count. */
function placed(sources: readonly string[], destination: string | undefined): Change[] {
  if (destination === undefined) return []
  const inside = sources.map((source) => `${destination}/${baseName(source)}`)
  return each('overwrite', sources.length > 1 || /[/\\]$/.test(destination) ? inside : [destination, ...inside])
}

const copyOrMove: ChangesOf = ({ program, args }) => {
  const options = new Options(args, '-t --target-directory -S -m -o -g')
  const folder = options.value('-t --target-directory')
  const sources = folder === undefined ? options.operands.slice(0, -1) : options.operands
  const destination = folder === undefined ? options.operands.at(-1) : `${folder}/`
  if (program === 'mv' && destination === '/dev/null') return each('delete', sources, true)
  const keeps = options.has('-n --no-clobber') || (program === 'ln' && !options.has('-f --force'))
  return [...(program === 'mv' ? each('move', sources, true) : []), ...(keeps ? [] : placed(sources, destination))]
}

const rsync: ChangesOf = (call) =>
  synced(call).map((change) => {
    const path = /^[^/:]{2,}:(?:~\/?)?(.*)$/s.exec(change.word)?.[1]
    return path === undefined ? change : { ...change, word: path, remote: true }
  })

const synced: ChangesOf = ({ args }) => {
  const options = new Options(
    args,
    '-e --rsh --exclude --include --exclude-from --include-from --filter -f --files-from --link-dest',
  )
  const sources = options.operands.slice(0, -1)
  const destination = options.operands.at(-1)
  if (options.has('-n --dry-run --list-only') || destination === undefined) return []
  const moved = options.has('--remove-source-files') ? each('move', sources, true) : []
  if (!args.some((arg) => /^--del(?:ete|$)/.test(arg))) return [...moved, ...placed(sources, destination)]
  // Without a final slash, a source is mirrored into a folder of its own name.
  const mirrors = sources.map((source) => `${destination}/${/(?:\/|^\.|\/\.)$/.test(source) ? '*' : baseName(source)}`)
  return [...moved, ...each('delete', mirrors, true)]
}

const inPlace: ChangesOf = ({ args }) => {
  const options = new Options(args, '-e -f --expression --file -E -M')
  if (!options.has('-i --in-place')) return []
  const files = options.operands.filter((word) => word !== '')
  return each('edit', options.has('-e -f --expression --file') ? files : files.slice(1))
}

/** Git keeps a copy of what it removes or moves, so that counts as an edit. The whole tree is the git pack's matter. */
const tracked: ChangesOf = ({ args }) => {
  if (args[0] !== 'rm' && args[0] !== 'mv') return []
  const options = new Options(args.slice(1))
  const paths = options.operands.filter((word) => !/^[./*:]+$/.test(word))
  return options.has('--cached -n') ? [] : each('edit', paths, true)
}

const permissions: ChangesOf = ({ args }) => {
  const options = new Options(args)
  // The mode is the first operand, unless it was written like a flag, as in `chmod -x`.
  const files = options.operands.length > 1 ? options.operands.slice(1) : options.operands
  return each('chmod', files, options.has('-R --recursive'))
}

const removeItem: ChangesOf = ({ args, input }) => {
  const bound = new CmdletArgs(args)
  const names = [...bound.values('filter'), ...bound.values('include')].slice(0, 16)
  const paths = bound.paths(input).map((path) => path.replace(/^.*::(?=[a-z]:)/i, ''))
  const files = paths.filter((path) => !/^[a-z]{2,}:/i.test(path))
  const picked =
    names.length === 0
      ? files
      : files.flatMap((path) => names.map((name) => `${path.replace(/[/\\]\*$/, '')}/**/${name}`))
  return each('delete', picked, bound.has('recurse'))
}

const moveOrCopyItem: ChangesOf = ({ program, args, input }) => {
  const bound = new CmdletArgs(args)
  const [named] = [...bound.values('destination'), ...bound.values('newname')]
  const paths = [...new CmdletArgs([]).paths(input), ...bound.operands]
  const sources = named === undefined ? paths.slice(0, -1) : paths
  return [...(program === 'copy-item' ? [] : each('move', sources, true)), ...placed(sources, named ?? paths.at(-1))]
}

const setContent: ChangesOf = ({ program, args }) => {
  const bound = new CmdletArgs(args)
  return each(program === 'add-content' || bound.has('append') ? 'append' : 'overwrite', bound.operands.slice(0, 1))
}

/** Windows programs take `/switches`. */
function switched(args: readonly string[]): { paths: string[]; has: (pattern: RegExp) => boolean } {
  const isSwitch = (arg: string): boolean =>
    /^\/\/?(?:[a-z?]|[a-z]+:.*|mir|purge|move?|grant|deny|reset|remove|setowner)$/i.test(arg)
  return {
    paths: args.filter((arg) => !isSwitch(arg)),
    has: (pattern) => args.some((arg) => isSwitch(arg) && pattern.test(arg)),
  }
}

const cmdDelete: ChangesOf = (call) => {
  if (call.dialect !== 'cmd') return call.program === 'del' ? operands('delete', '', true)(call) : []
  const { paths, has } = switched(call.args)
  return call.program === 'rd' && !has(/\/s$/i) ? [] : each('delete', paths, has(/\/s$/i))
}

const robocopy: ChangesOf = ({ args }) => {
  const { paths, has } = switched(args)
  const [source = UNKNOWN, destination = UNKNOWN] = paths
  if (has(/\/l$/i)) return []
  return [
    ...(has(/mir|purge/i) ? each('delete', [`${destination}/*`], true) : []),
    ...(has(/mov/i) ? each('move', [source], true) : []),
  ]
}

const windowsPermissions: ChangesOf = ({ program, args }) => {
  const { paths, has } = switched(args)
  const changes = program === 'takeown' || has(/grant|deny|reset|remove|setowner|inheritance/i)
  return changes ? each('chmod', paths.slice(0, 1), has(/\/[rt]$/i)) : []
}

const PROGRAMS: Readonly<Record<string, ChangesOf>> = {
  'rm srm': operands('delete', '', '-r -R --recursive --recursiv --recurs --recur --rec'),
  'rimraf del-cli premove': operands('delete', '', true),
  unlink: operands('delete'),
  // Nothing can bring a shredded file back, so it counts as much as a tree.
  shred: operands('delete', '-n -s --iterations --size', true),
  'trash trash-put': operands('move', '', true),
  truncate: operands('overwrite', '-s --size -r'),
  tee: (call) => operands(new Options(call.args).has('-a --append') ? 'append' : 'overwrite')(call),
  dd: ({ args }) =>
    each(
      'overwrite',
      args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice(3)),
    ),
  'cp mv install ln': copyOrMove,
  rsync,
  git: tracked,
  'sed perl yq': inPlace,
  'chmod chown chgrp setfacl': permissions,
  'curl wget': (call) => each('overwrite', downloadedFiles(call)),
  tar: (call) => (call.args.includes('--remove-files') ? operands('move', '-f -C', true)(call) : []),
  'remove-item': removeItem,
  'move-item copy-item rename-item': moveOrCopyItem,
  'set-content add-content clear-content out-file tee-object': setContent,
  'rd del': cmdDelete,
  robocopy,
  'takeown icacls': windowsPermissions,
}

const READERS = byName(PROGRAMS)

export const DELETERS: ReadonlySet<string> = new Set([
  'rm',
  'rimraf',
  'shred',
  'dd',
  'rsync',
  'remove-item',
  'rd',
  'del',
  'robocopy',
])

/** The changes that a program makes through its arguments. */
export function changesOf(call: Invocation): readonly Change[] {
  return READERS.get(call.program)?.(call) ?? []
}
