// Programs that read, write, move and delete files.
import type { FileOperation } from '../effects.ts'
import { filesIn, isLiteral } from '../marks.ts'
import { baseName } from '../paths.ts'
import type { Describer } from '../report.ts'
import { Options } from './options.ts'

/** Does `op` to each operand. `recursive` is true, or the options that make it so. */
function operands(op: FileOperation, valued = '', recursive: string | true = ''): Describer {
  return ({ args }, report) => {
    const options = new Options(args, valued)
    report.files(op, options.operands, { recursive: recursive === true || options.has(recursive) })
  }
}

/** Prints the files that it is given. With `scripted`, the first operand is a script unless those options give one. */
function printer(valued = '', scripted?: string): Describer {
  const takesValue = `${valued} ${scripted ?? ''}`
  return ({ args, input = '' }, report) => {
    const options = new Options(args, takesValue)
    const files = options.operands.slice(scripted === undefined || options.has(scripted) ? 0 : 1)
    report.files('read', files.length > 0 ? files : filesIn(input), { shown: true })
  }
}

const search: Describer = ({ program, args, input }, report) => {
  const options = new Options(args, '-e -f -m -A -B -C -g -t --regexp --include --exclude --exclude-dir --glob --type')
  const recursive = program === 'rg' || program === 'ag' || options.has('-r -R --recursive')
  const files = options.operands.slice(options.has('-e -f --regexp --files') ? 0 : 1)
  const shown = !options.has('-q -c -l -L --quiet --count --files --files-with-matches --files-without-match')
  const otherwise = input === undefined && recursive ? ['.'] : filesIn(input ?? '')
  report.files('read', files.length > 0 ? files : otherwise, { recursive, shown })
}

const streamEditor: Describer = ({ program, args, input = '' }, report) => {
  const scripted = program === 'perl' ? '-e -E' : '-e -f --expression --file'
  const options = new Options(args, program === 'perl' ? '-e -E -M' : scripted)
  const files = options.operands.filter((word) => word !== '').slice(options.has(scripted) ? 0 : 1)
  if (options.has('-i --in-place --inplace')) report.files('edit', files)
  else if (program !== 'perl' || options.has('-n -p'))
    report.files('read', files.length > 0 ? files : filesIn(input), { shown: true })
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
  const except = options.values('--exclude')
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
      except: options.has('--delete-excluded') ? [] : except,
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

const tar: Describer = ({ args: [first = '', ...rest] }, report) => {
  const options = new Options([first.replace(/^(?=\w)/, '-'), ...rest], '-f --file -C --directory --exclude -T -X')
  const folder = options.value('-C --directory')
  const members = options.operands.map((word) =>
    folder === undefined || word.startsWith('/') ? word : `${folder}/${word}`,
  )
  if (!options.has('-c --create -r -u')) return
  if (options.has('-c --create')) report.files('overwrite', options.values('-f --file'))
  report.files(options.has('--remove-files') ? 'move' : 'read', members, { recursive: true })
}

export const FILE_PROGRAMS: Readonly<Record<string, Describer>> = {
  'rm srm': operands('delete', '', '-r -R --recursive --recursiv --recurs --recur --rec'),
  'rimraf del-cli premove': operands('delete', '', true),
  unlink: operands('delete'),
  // Nothing can bring a shredded file back, so it counts as much as a tree.
  shred: operands('delete', '-n -s --iterations --size', true),
  'trash trash-put': operands('move', '', true),
  truncate: operands('overwrite', '-s --size -r'),
  tee: ({ args }, report) => {
    const options = new Options(args)
    report.files(options.has('-a --append') ? 'append' : 'overwrite', options.operands)
  },
  dd,
  'cp mv install ln': copyOrMove,
  rsync,
  'sed perl yq': streamEditor,
  'chmod chown chgrp setfacl': permissions,
  tar,
  'echo printf write-output write-host tr': ({ args, input = '' }, report) =>
    report.files('read', [...args, input].flatMap(filesIn), { shown: true }),
  // It asks before it replaces a key, so only an answer on its input lets it.
  'ssh-keygen': ({ args, input }, report, { scope }) => {
    const options = new Options(args, '-f -t -N -C -b -P -m -a -E')
    const key = options.value('-f') ?? `${scope.text('HOME')}/.ssh/id_${options.value('-t') ?? 'ed25519'}`
    const agrees = input !== undefined && (/^y/m.test(input) || !isLiteral(input))
    if (agrees && !options.has('-y -l -p -R -F -e -i -s -Y -B -c -H -L -A')) report.files('overwrite', [key])
  },
  'cat tac nl less more bat batcat strings base64 base32 xxd od hexdump rev zcat diff paste column uniq': printer(),
  'fold fmt expand unexpand shuf comm join xmllint json.tool': printer('-w -n -t'),
  iconv: printer('-f -t -o'),
  openssl: ({ args }, report) => {
    const prints =
      /^(?:rsa|ec|pkey|pkcs8|pkcs12|base64)$/.test(args[0] ?? '') &&
      !args.some((arg) => /^-(?:out|noout|pubout|pubin|nokeys)$/.test(arg))
    report.files(
      'read',
      args.filter((_, at) => args[at - 1] === '-in'),
      { shown: prints },
    )
  },
  'head tail': printer('-n -c'),
  cut: printer('-d -f -c'),
  sort: printer('-k -t -o'),
  awk: printer('-F -v', '-f'),
  jq: printer('--indent --slurpfile --rawfile', '-f'),
  'grep egrep fgrep rg ag': search,
  'wc md5sum sha1sum sha256sum shasum cksum cmp source .': operands('read'),
}
