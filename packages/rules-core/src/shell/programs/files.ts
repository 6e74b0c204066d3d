// Programs that make, list, move and delete files.
import type { FileOperation } from '../effects.ts'
import { SUBSTITUTION } from '../flow.ts'
import { contentsOf, isLiteral, SOME_NAME, UNKNOWN } from '../marks.ts'
import { baseName, resolvePath } from '../paths.ts'
import { hasWildcard } from '../wildcard.ts'
import { Options } from './options.ts'
import { patch } from './patches.ts'
import { asLines } from './outputs.ts'
import {
  silent,
  succeeds,
  type Behaviour,
  type Describer,
  type Outcome,
  type Program,
  type Programs,
} from './program.ts'

/** Does `op` to each operand. `recursive` is true, or the options that make it so. */
export function operands(op: FileOperation, valued = '', recursive: string | true = ''): Describer {
  return ({ args }, report) => {
    const options = new Options(args, valued)
    report.files(op, options.operands, { recursive: recursive === true || options.has(recursive) })
  }
}

const copyOrMove: Describer = ({ program, args }, report) => {
  const options = new Options(args, '-t --target-directory -S -m -o -g')
  const folder = options.value('-t --target-directory')
  const sources = folder === undefined ? options.operands.slice(0, -1) : options.operands
  const destination = folder === undefined ? options.operands.at(-1) : `${folder}/`
  if (destination === undefined || (program === 'install' && options.has('-d'))) return
  if (program === 'mv' && destination === '/dev/null') return report.files('delete', sources, { recursive: true })
  const keeps = options.has('-n --no-clobber -b --backup')
  const exact = options.has('-T --no-target-directory')
  // What `find` gathers from many folders may share a name, with each other or with what is there.
  for (const source of keeps ? [] : sources.filter((word) => word.includes('/**/'))) {
    if (program === 'mv') report.mayReplace('file', source)
    report.mayReplace('file', `${destination}/${baseName(source)}`)
  }
  if (program !== 'ln') {
    const recursive = program === 'mv' || options.has('-r -R -a --recursive --archive')
    return report.transfer(program === 'mv' ? 'move' : 'copy', sources, destination, { keeps, exact, recursive })
  }
  // A symbolic link's text starts at the link's own folder.
  const start = /\/$|^\.\.?$/.test(destination) ? destination : `${destination}/..`
  const targets = sources.map((word) =>
    options.has('-s --symbolic') && /^[\w.]/.test(word) ? `${start}/${word}` : word,
  )
  report.transfer('link', targets, start === destination ? `${destination}/` : destination, {
    keeps: !options.has('-f --force'),
    exact,
  })
}

const RSYNC_VALUED = `-e --rsh --exclude --include --exclude-from --include-from --filter -f --files-from --link-dest
  --backup-dir --chown --chmod --rsync-path --port --bwlimit --timeout --log-file`

const rsync: Describer = ({ args }, report) => {
  const options = new Options(args, RSYNC_VALUED)
  const destination = options.operands.at(-1)
  if (options.has('-n --list-only') || destination === undefined) return
  const except = options.has('--delete-excluded') ? [] : options.values('--exclude')
  const details = { hosts: true, recursive: options.has('-a -r --archive --recursive') }
  const folder = destination.endsWith(':') ? `${destination}.` : destination
  // With a final slash, a source stands for what is in it.
  const sources = options.operands.slice(0, -1).map((source) => source.replace(/\/$/, '/.'))
  for (const from of args.some((arg) => /^--del(?:ete|$)/.test(arg)) ? sources : []) {
    const mirror = `${folder}/${baseName(from) === '.' ? '*' : baseName(from)}`
    report.files('delete', [mirror], {
      hosts: true,
      recursive: true,
      from,
      except,
    })
  }
  const keeps = options.has('--ignore-existing -b --backup')
  report.transfer(options.has('--remove-source-files') ? 'move' : 'copy', sources, destination, { ...details, keeps })
}

const permissions: Describer = ({ args }, report) => {
  const options = new Options(args)
  // The mode is the first operand, unless it was written like a flag, as in `chmod -x`.
  const files = options.operands.length > 1 ? options.operands.slice(1) : options.operands
  report.files('chmod', files, { recursive: options.has('-R --recursive') })
}

const dd: Describer = ({ args }, report) => {
  const named = (key: string): string[] => args.filter((arg) => arg.startsWith(key)).map((arg) => arg.slice(3))
  report.files('read', named('if='), { shown: named('of=').length === 0 })
  report.files('overwrite', named('of='))
}

function tarArguments([first = '', ...rest]: readonly string[]): { options: Options; members: string[] } {
  const options = new Options([first.replace(/^(?=\w)/, '-'), ...rest], '-f --file -C --directory --exclude -T -X')
  const folder = options.value('-C --directory')
  const members = options.operands.map((word) =>
    folder === undefined || word.startsWith('/') ? word : `${folder}/${word}`,
  )
  return { options, members }
}

/** An archive on standard output carries its members to the next program. */
const tarOutput: Behaviour = ({ args, machine }, reader) => {
  const { options, members } = tarArguments(args)
  const toOutput = options.has('-c --create') && (options.value('-f --file') ?? '-') === '-' && !machine
  return UNKNOWN + (toOutput ? members.map((word) => contentsOf(reader.pathOf(word))).join('') : '')
}

const tar: Describer = ({ args }, report) => {
  const { options, members } = tarArguments(args)
  if (options.has('-x --extract --get') && !options.has('-k -O --keep-old-files --skip-old-files --to-stdout'))
    report.mayReplace('tree', options.value('-C --directory') ?? '.')
  if (!options.has('-c --create -r -u')) return
  if (options.has('-c --create')) report.files('overwrite', options.values('-f --file'))
  report.files(options.has('--remove-files') ? 'move' : 'read', members, { recursive: true })
  if (options.has('--remove-files')) for (const member of members) report.mayReplace('tree', member)
}

/** What is packed and removed is then in a file that looks like the program's own output. */
const compress: Describer = ({ program, args }, report) => {
  const options = new Options(args)
  const removes = program === 'zip' ? options.has('-m --move') : !options.has('-c -k -d -l -t --stdout --keep')
  for (const word of removes ? options.operands : []) report.mayReplace('tree', word)
}

/** It asks before it replaces a file, unless an option or its input answers. */
const unzip: Describer = ({ args, input }, report) => {
  const options = new Options(args, '-d -P')
  if ((options.has('-o') || input !== undefined) && !options.has('-n -l -p -t'))
    report.mayReplace('tree', options.value('-d') ?? '.')
}

const copyText = silent(({ args }, reader) => {
  const [from, to, more] = new Options(args).operands
  const text = from === undefined ? undefined : reader.disk.written(reader.pathOf(from))
  if (text !== undefined && to !== undefined && more === undefined) reader.write(to, text)
})

const ls: Behaviour = ({ args }) => {
  const options = new Options(args)
  const listed = options.operands.length > 0 ? options.operands : ['.']
  const entry = (word: string): string => {
    if (options.has('-d') || hasWildcard(word)) return word
    return word === '.' ? '*' : SOME_NAME
  }
  return asLines(listed.map(entry))
}

const mktemp: Behaviour = ({ args }, reader) => {
  const options = new Options(args, '-p --suffix')
  const template = options.operands[0]?.replace(/X{3,}/, SOME_NAME)
  const folder = options.value('-p --tmpdir') || (template === undefined || options.has('-t --tmpdir') ? '/tmp' : '.')
  const path = resolvePath(
    template ?? `tmp.${SOME_NAME}${reader.flow.frame.loops > 0 ? '' : reader.invocations.length}`,
    reader.pathOf(folder),
  )
  reader.disk.setFolder(path, reader.scope.get(SUBSTITUTION)?.[0] === 'unchecked' ? 'unchecked' : 'there')
  return asLines([path])
}

const mkdir: Program = {
  follows: silent(({ args }, { disk }) => {
    for (const word of new Options(args, '-m --mode').operands) disk.setFolder(word, 'there')
  }),
  ends: ({ args }, before, reader) => {
    const options = new Options(args, '-m --mode')
    if (options.has('-p --parents')) return reader.flow.usually(true)
    const { now } = reader.scope
    reader.scope.goTo(before)
    const checks = options.operands.map((word) => reader.disk.isFolder(reader.pathOf(word)))
    reader.scope.goTo(now)
    return reader.flow.usually(true, () => checks.some((isThere) => isThere() === true))
  },
}

const rm = operands('delete', '', '-r -R --recursive --recursiv --recurs --recur --rec')
const succeedsIfForced: Outcome = ({ args }, _, { flow }) =>
  new Options(args).has('-f --force') ? flow.usually(true) : flow.end()

/** It asks before it replaces a key, so only an answer on its input lets it. */
const sshKeygen: Describer = ({ args, input }, report, { scope }) => {
  const options = new Options(args, '-f -t -N -C -b -P -m -a -E')
  const key = options.value('-f') ?? `${scope.text('HOME')}/.ssh/id_${options.value('-t') ?? 'ed25519'}`
  const agrees = input !== undefined && (/^y/m.test(input) || !isLiteral(input))
  if (agrees && !options.has('-y -l -p -R -F -e -i -s -Y -B -c -H -L -A')) report.files('overwrite', [key])
}

export const FILES: Programs = {
  'rm srm': { does: rm, ends: succeedsIfForced },
  'rimraf del-cli premove': { does: operands('delete', '', true) },
  unlink: { does: operands('delete') },
  // Nothing can bring a shredded file back, so it counts as much as a tree.
  shred: { does: operands('delete', '-n -s --iterations --size', true) },
  'trash trash-put': { does: operands('move', '', true) },
  truncate: { does: operands('overwrite', '-s --size -r') },
  dd: { does: dd },
  'cp mv': { does: copyOrMove, follows: copyText },
  'install ln': { does: copyOrMove },
  rsync: { does: rsync },
  'chmod chown chgrp setfacl': { does: permissions },
  'tar bsdtar gtar': { does: tar, prints: tarOutput },
  'gzip bzip2 xz zip': { does: compress },
  unzip: { does: unzip },
  patch: { does: patch },
  'ssh-keygen': { does: sshKeygen },
  'md5sum sha1sum sha256sum shasum cksum cmp': { does: operands('read') },
  wc: { does: operands('read'), prints: () => `${SOME_NAME}\n` },
  ls: { prints: ls },
  mktemp: { follows: mktemp, ends: succeeds },
  mkdir,
}
