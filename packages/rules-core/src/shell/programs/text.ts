// Programs that print, search and filter text.
import { filesIn, isExact, isLiteral, PROCESSES, SOME_NAME, UNKNOWN } from '../marks.ts'
import type { Invocation } from '../types.ts'
import { cut, edited, headOrTail, inAnyLines, reorder, sed, someLines, someOf, tr, unescape } from './filters.ts'
import { below } from './find.ts'
import { Options } from './options.ts'
import { outputOptions } from './output-options.ts'
import { asLines } from './outputs.ts'
import { processes } from './processes.ts'
import { succeeds, type Behaviour, type Describer, type Program, type Programs } from './program.ts'

/** Prints the files that it is given. With `scripted`, the first operand is a script unless those options give one. */
export function printer(valued = '', scripted?: string): Describer {
  const takesValue = `${valued} ${scripted ?? ''}`
  return ({ args, input = '' }, report) => {
    const options = new Options(args, takesValue)
    const files = options.operands.slice(scripted === undefined || options.has(scripted) ? 0 : 1)
    const output = valued.includes('--output') ? options.value('-o --output') : undefined
    report.files('read', files.length > 0 ? files : filesIn(input), { shown: !output })
    if (output) report.files(files.includes(output) ? 'edit' : 'overwrite', [output])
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

/** A search for files says so, in some way, if it leaves out git's own. */
const sparesGit = ({ args }: Invocation): boolean =>
  args.some((arg) => /\.git|(?:^|\/)\\?\.\*?$/.test(arg) && arg !== '.')

/** `-n`, `d`, an `s` that empties lines or replaces all of each, and Perl's `.*` across lines. */
const DROPS_LINES = /^-[a-zE]*n|^--quiet$|[\d/$!]d\s*(?:$|[;}])|^s(\W)\^?\.\*(?:.*\1\1|\$?\1)|\.\*\$?\/[^/]*\/g?s/

export const streamEditor: Describer = ({ program, args, input = '' }, report, { invocations }) => {
  const scripted = program === 'perl' ? '-e -E' : '-e -f --expression --file'
  const options = new Options(args, program === 'perl' ? '-e -E -M' : scripted)
  const files = options.operands.filter((word) => word !== '').slice(options.has(scripted) ? 0 : 1)
  if (!options.has('-i --in-place --inplace')) {
    if (program === 'perl' && !options.has('-n -p')) return
    return report.files('read', files.length > 0 ? files : filesIn(input), { shown: true })
  }
  const script = options.has(scripted) ? options.values(scripted).join(';') : (options.operands.find(Boolean) ?? '')
  // With `-n`, sed keeps only the lines that its script prints, and a script that only deletes prints none.
  const empties =
    program === 'sed' &&
    options.has('-n --quiet --silent') &&
    /^(?:\/[^/]*\/|[\d,$]+)d$|^s\/[^/]*\/[^/]*\/g?$/.test(script)
  const except = invocations.slice(-6).some(sparesGit) ? ['.git'] : []
  report.files(empties ? 'overwrite' : 'edit', files, {
    except,
    thins: program !== 'yq' && args.some((arg) => DROPS_LINES.test(arg)),
  })
}

const echo: Behaviour = ({ args }) => {
  if (!/^-[neE]+$/.test(args[0] ?? '')) return `${args.join(' ')}\n`
  const text = args.slice(1).join(' ')
  return (args[0]!.includes('e') ? unescape(text) : text) + (args[0]!.includes('n') ? '' : '\n')
}

const cat: Behaviour = ({ args, input = UNKNOWN }, reader) => {
  const { operands } = new Options(args)
  return operands.length === 0 ? input : operands.map((file) => (file === '-' ? input : reader.contents(file))).join('')
}

const tee: Program = {
  does: ({ args }, report) => {
    const options = new Options(args)
    report.files(options.has('-a --append') ? 'append' : 'overwrite', options.operands)
  },
  follows: ({ args, input = UNKNOWN }, reader) => {
    const options = new Options(args)
    for (const file of options.operands) reader.write(file, input, options.has('-a --append'))
    return input
  },
}

const grep: Behaviour = ({ program, args, input }, reader) => {
  const options = new Options(args, '-e -m -A -B -C -g -t --include --exclude --exclude-dir')
  const [pattern = '', ...roots] = [...options.values('-e').slice(0, 1), ...options.operands]
  if (options.has('-l -L --files-with-matches') || (program === 'rg' && options.has('--files'))) {
    return asLines((roots.length > 0 ? roots : ['.']).map((root) => below(root, SOME_NAME)))
  }
  if (input === undefined || roots.length > 0) return UNKNOWN
  if (options.has('-c --count')) return `${SOME_NAME}\n`
  const isPlain = /^[\w-]+$/.test(pattern) && args.length === (args[0] === '-v' ? 2 : 1) && !input.startsWith(PROCESSES)
  const mayPass = (line: string): boolean => !isExact(line) || line.includes(pattern) !== options.has('-v')
  if (isPlain) {
    const text = inAnyLines(options.has('-v') ? input : someOf(input), reader.scope)
    return text === '' ? '' : asLines(text.replace(/\n$/, '').split('\n').filter(mayPass))
  }
  if (options.has('-v')) return isExact(input) ? someLines(input, reader) : input
  if (!input.startsWith(PROCESSES))
    return options.has('-o --only-matching -n') ? edited(input, false) : someLines(input, reader)
  return processes(`${input.slice(1, 200).trim()} ${pattern.replace(/\[(.)\]/, '$1')}`.trim())
}

const base64: Behaviour = ({ args, input = UNKNOWN }) => {
  if (!isLiteral(input)) return input
  return new Options(args).has('-d -D --decode') ? Buffer.from(input, 'base64').toString() : UNKNOWN
}

export const printsArguments: Describer = ({ args, input = '' }, report) =>
  report.files('read', filesIn(args.join('') + input), { shown: true })

const openssl: Describer = (call, report, reader) => {
  const { args } = call
  outputOptions(call, report, reader)
  const files = args.filter((_, at) => args[at - 1] === '-in')
  const shown =
    /^(?:rsa|ec|pkey|pkcs8|pkcs12|base64)$/.test(args[0] ?? '') &&
    !args.some((arg) => /^-(?:out|noout|pubout|pubin|nokeys)$/.test(arg))
  report.files('read', files, { shown })
}

export const TEXT: Programs = {
  echo: { does: printsArguments, prints: echo, ends: succeeds },
  cat: { does: printer(), prints: cat },
  tee,
  sed: { does: streamEditor, prints: sed },
  yq: { does: streamEditor },
  tr: { does: printsArguments, prints: tr },
  base64: { does: printer(), prints: base64 },
  'head tail': { does: printer('-n -c'), prints: headOrTail },
  'cut rev': { does: printer('-d -f -c'), prints: cut },
  sort: { does: printer('-k -t -o --output'), prints: reorder },
  'tac uniq': { does: printer(), prints: reorder },
  'nl less more bat batcat strings base32 xxd od hexdump zcat diff paste column': { does: printer() },
  'fold fmt expand unexpand shuf comm join xmllint json.tool': { does: printer('-w -n -t') },
  iconv: { does: printer('-f -t -o --output') },
  jq: { does: printer('--indent --slurpfile --rawfile', '-f') },
  openssl: { does: openssl },
  'grep egrep fgrep rg ag': { does: search, prints: grep },
}
