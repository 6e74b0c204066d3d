import type { Describer } from './program.ts'

const OUTPUT_OPTION = /^(?:-o|--?out(?:put)?(?:-?file)?)(?:=|$)/i
/** The same options name formats and settings, as in `-o json` and `ssh -o Port=22`. */
const FILE_LIKE = /^(?!-)[^=]*[./][^=]*$/

/** What can be said of any program: an option such as `-o` or `--output` probably names a file that it writes. */
export const outputOptions: Describer = ({ args }, report) => {
  args.forEach((arg, at) => {
    const option = arg.startsWith('-') ? OUTPUT_OPTION.exec(arg)?.[0] : undefined
    const value = option?.endsWith('=') ? arg.slice(option.length) : option && args[at + 1]
    if (value && value.length < 1024 && FILE_LIKE.test(value)) report.mayReplace('file', value)
  })
}
