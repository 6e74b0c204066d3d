// `patch`, `git apply` and `git am` edit the files that the text of a patch names.
import { baseName, resolvePath } from '../paths.ts'
import type { Reader } from '../reader.ts'
import { Options } from './options.ts'
import type { Describer } from './program.ts'

/** The old and the new name, in a unified or a context diff, and in git's own line, which a rename has alone. */
const HEADERS = [
  /^--- ([^\t\r\n]+)(?:\t.*)?\r?\n\+\+\+ ([^\t\r\n]+)(?:\t.*)?\r?\n@@/gm,
  /^\*\*\* ([^\t\r\n]+)(?:\t.*)?\r?\n--- ([^\t\r\n]+)(?:\t.*)?\r?\n\*{15}/gm,
  /^diff --git ("?a\/.*?) ("?b\/.*)/gm,
]

/** Git quotes a name with unusual characters, and writes the bytes of any that are not ASCII in octal. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name
  const bytes = Buffer.from(name.slice(1, -1)).toString('latin1')
  const plain = bytes.replace(/\\(\d{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : code,
  )
  return Buffer.from(plain, 'latin1').toString()
}

/** The names in these patch files, or else in `input`, less `strip` leading folders. Without `strip`, all folders go. */
export function patchedNames(
  files: readonly string[],
  input: string,
  strip: string | undefined,
  reader: Reader,
): string[] {
  const texts = files.length > 0 ? files.map((file) => (file.endsWith('/-') ? input : reader.contents(file))) : [input]
  const text = reader.budget.spendOn(reader.withContents(texts.join('\n')))
  const names = HEADERS.flatMap((header) => [...text.matchAll(header)].flatMap((match) => match.slice(1)))
  const stripped = (name: string) =>
    strip === undefined ? baseName(name) : name.split('/').slice(Number(strip)).join('/')
  return [...new Set(names.flatMap((name) => (name !== '/dev/null' && stripped(unquoted(name))) || []))]
}

export const patch: Describer = ({ args, cwd, input = '' }, report, reader) => {
  const options = new Options(args, '-p -i -d -o -F -r --strip --input --directory --output')
  const folder = options.value('-d --directory') ?? '.'
  const inFolder = (word: string): string => resolvePath(word, resolvePath(folder, cwd))
  const [file] = options.operands
  if (options.has('-R --reverse')) report.mayReplace(file ? 'file' : 'edits', file ? inFolder(file) : folder)
  const only = options.value('-o --output') ?? file
  const sources = options.values('-i --input').map(inFolder)
  const names = only === undefined ? patchedNames(sources, input, options.value('-p --strip'), reader) : [only]
  report.files('edit', names.map(inFolder))
}
