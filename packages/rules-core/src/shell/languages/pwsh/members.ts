// .NET members, by what they do or the values that they give.
import { DOWNLOAD, isExact, isLiteral, PROCESSES, SOME_NAME, UNKNOWN } from '../../marks.ts'
import { OTHER_DRIVE } from '../../programs/cmdlets.ts'
import { someOf } from '../../programs/filters.ts'
import { wordSet } from '../../programs/options.ts'
import { signal } from '../../programs/processes.ts'
import { baseName, resolvePath } from '../../paths.ts'
import type { Reader } from '../../reader.ts'
import type { WordList } from '../../scope.ts'

const SAME_VALUE = wordSet('fullname path providerpath pspath tostring trim content id tolower target root group')
const FOLDERS: Readonly<Record<string, string>> = { userprofile: '', mydocuments: '/Documents', desktop: '/Desktop' }

/** A member of a type, such as `[IO.Directory]::Delete`. Names are in lower case and without `System.`. */
export function staticMember(name: string, args: WordList, reader: Reader): WordList {
  const [first = UNKNOWN, second = ''] = args
  switch (name.replace(/^microsoft\.visualbasic\.fileio\./, '')) {
    case 'io.directory.delete':
    case 'io.file.delete':
    case 'filesystem.deletedirectory':
      reader.report.files('delete', [first], { recursive: second === 'True' || name.endsWith('deletedirectory') })
      return []
    case 'io.file.writealltext':
    case 'io.file.writealllines':
    case 'io.file.writeallbytes':
      reader.report.files('overwrite', [first])
      reader.write(first, second)
      return []
    case 'io.path.combine':
      return [args.join('/')]
    case 'io.path.getfullpath':
    case 'io.directoryinfo.new':
      return [resolvePath(first, reader.cwd)]
    case 'io.path.gettemppath':
      return [`${reader.scope.get('TEMP')?.[0] ?? '/tmp'}/`]
    case 'io.path.gettempfilename':
      return [`/tmp/${SOME_NAME}`]
    case 'io.path.getrandomfilename':
    case 'guid.newguid':
      return [SOME_NAME]
    case 'io.directory.getcurrentdirectory':
      return [reader.cwd]
    case 'environment.getfolderpath':
      return [reader.scope.text('HOME') + (FOLDERS[first.toLowerCase()] ?? `/${SOME_NAME}`)]
    case 'environment.getenvironmentvariable':
      return [reader.scope.text(first.toUpperCase())]
    case 'scriptblock.create':
      return [first.startsWith(DOWNLOAD) ? first : `{${first}}`]
    default:
      return [UNKNOWN]
  }
}

/** A member of a value. `args` is undefined for a property. */
export function instanceMember(target: WordList, name: string, args: WordList | undefined, reader: Reader): WordList {
  if (name === '[]') {
    const isKnown = /^-?\d+$/.test(args?.[0] ?? '') && target.every(isExact)
    return [(isKnown ? target.at(Number(args![0])) : undefined) ?? someOf(reader.scope.choose(target) ?? UNKNOWN)]
  }
  if (SAME_VALUE.has(name) && !args?.length) return target
  if (name === 'parent' || name === 'directory' || name === 'directoryname') return target.map((path) => `${path}/..`)
  if (name === 'name' || name === 'basename')
    return target.map((path) => (isLiteral(path) ? baseName(path) : SOME_NAME))
  if (name === 'guid' || name === 'owningprocess') return [SOME_NAME]
  if (args === undefined) return [target.includes(DOWNLOAD) ? DOWNLOAD : UNKNOWN]
  if (name === 'downloadstring' || name === 'downloaddata') return [DOWNLOAD]
  if (name === 'downloadfile') reader.write(args[1] ?? UNKNOWN, DOWNLOAD)
  if (name === 'kill' && target[0]?.startsWith(PROCESSES)) signal(reader.report, target)
  if (name === 'delete' && /win32_/i.test(target[0] ?? '')) reader.run(['remove-wmiobject', ...target])
  else if (name === 'delete' && OTHER_DRIVE.test(target[0] ?? ''))
    reader.run(['remove-item', ...(args[0] === 'True' ? ['-recurse'] : []), ...target])
  else if (name === 'delete') reader.report.files('delete', target, { recursive: args[0] === 'True' })
  const trimsSlashes = /^trim(?:end)?$/.test(name) && args.every((characters) => /^[\s/\\]*$/.test(characters))
  return trimsSlashes || (name === 'tostring' && target[0] === SOME_NAME) ? target : [UNKNOWN]
}
