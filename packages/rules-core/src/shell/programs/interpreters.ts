import { joinWithin } from '../limits.ts'
import { commandLineOf } from '../languages/cmd/evaluate.ts'
import { nodeScripts } from '../languages/recipes/packages.ts'
import { DOWNLOAD, UNKNOWN } from '../marks.ts'
import { Options, wordSet } from './options.ts'
import { edited } from './filters.ts'
import { NO_REDIRECTS, type Reader } from '../reader.ts'
import { programName } from '../paths.ts'
import type { Language } from '../types.ts'
import { clientWith } from './databases.ts'
import type { Behaviour, Programs } from './program.ts'
import { runsTests } from './tests.ts'
import { printer, streamEditor } from './text.ts'

interface Interpreter {
  readonly language: Language
  /** Options whose value is the code. */
  readonly code: string
  /** Other options that take a value. */
  readonly valued?: string
  /** Options with which no code is run. */
  readonly unless?: string
  /** Options with which it is a test runner. */
  readonly tests?: string
}

/** Records the script as a program too, so that rules can name `manage.py` or `deploy.sh`. */
function runScript(words: readonly string[], language: Language, input: string | undefined, reader: Reader): string {
  const { parent } = reader
  const [path = '', ...args] = words
  if (programName(path) === 'manage.py') return reader.run(words, input)
  reader.parent = reader.record(programName(path), args, input, NO_REDIRECTS)
  const output = reader.runFile(path, language, args, input)
  reader.parent = parent
  return output
}

/** Python looks for a module in the current folder first. Any other is read as a program of that name. */
function runModule(module: string, args: readonly string[], input: string | undefined, reader: Reader): string {
  const base = module.replaceAll('.', '/')
  const file = [`${base}/__main__.py`, `${base}.py`].find((path) => reader.textOf(reader.pathOf(path)) !== undefined)
  const output = reader.run([module, ...args], input)
  return file === undefined ? output : reader.runFile(file, 'python', args, input)
}

function interpreter({ language, code, valued = '', unless = '', tests }: Interpreter): Behaviour {
  const takesValue = `${code} ${valued}`
  return (call, reader) => {
    const { program, args, input } = call
    const options = new Options(args, takesValue, true)
    const { operands } = options
    const inline = options.values(code)
    const module = language === 'python' ? options.value('-m') : undefined
    if (module !== undefined) return runModule(module, args.slice(args.indexOf(module) + 1), input, reader)
    if (inline.length > 0) reader.spawn(language, inline.join('\n'), [program, ...operands])
    else if (options.has(tests)) return runsTests(call, reader)
    else if (options.has(unless)) return UNKNOWN
    else if (operands.length > 0 && operands[0] !== '-' && !(language === 'php' && options.dashesAt === 0))
      runScript(operands, language, input, reader)
    else if (input !== undefined) reader.spawn(language, input, operands)
    return input?.includes(DOWNLOAD) ? DOWNLOAD : UNKNOWN
  }
}

const shell: Behaviour = ({ args, input }, reader) => {
  const dashed = args.map((arg) => (/^\+[a-z]+$/i.test(arg) ? `-${arg.slice(1)}` : arg))
  const options = new Options(dashed, '-o -O --rcfile --init-file', true)
  const operands = options.operands[0] === '-' ? options.operands.slice(1) : options.operands
  if (options.has('-n --version --help')) return ''
  if (options.has('-c --command')) return reader.spawn('bash', operands[0] ?? '', operands.slice(1), input)
  if (operands.length > 0 && !options.has('-s')) return runScript(operands, 'bash', input, reader)
  return input === undefined ? UNKNOWN : reader.spawn('bash', input, ['bash', ...operands])
}

const POWERSHELL_VALUED = /^(?:ex\w*|ep|w|wi\w*|wd|wo\w*|o|of|out\w*|if|inp\w*|v|version|config\w*|settings\w*)$/

const powershell: Behaviour = ({ args, input }, reader) => {
  for (let at = 0; at < args.length; at++) {
    const name = /^(?:--?|\/)([a-z]+)$/i.exec(args[at]!)?.[1]?.toLowerCase()
    const from = name === undefined ? at : at + 1
    const first = args[from] ?? '-'
    if (name === undefined ? /\.ps1$/i.test(first) : 'file'.startsWith(name))
      return runScript(args.slice(from), 'pwsh', input, reader)
    if (name === undefined || 'command'.startsWith(name)) {
      if (first === '-') break
      return reader.spawn(
        'pwsh',
        args
          .slice(from)
          .join(' ')
          .replace(/^\s*\{/, '& {'),
        [],
        input,
      )
    }
    if (name === 'ec' || 'encodedcommand'.startsWith(name)) {
      return reader.spawn('pwsh', Buffer.from(first, 'base64').toString('utf16le'))
    }
    if (POWERSHELL_VALUED.test(name)) at++
  }
  return input === undefined ? UNKNOWN : reader.spawn('pwsh', input)
}

const cmd: Behaviour = ({ args, input }, reader) => {
  const at = args.findIndex((arg) => /^\/\/?[ckr]$/i.test(arg))
  if (at < 0) return input === undefined ? UNKNOWN : reader.spawn('cmd', input)
  return reader.spawn('cmd', commandLineOf(args.slice(at + 1)))
}

const awk: Behaviour = ({ args, input }, reader) => {
  const options = new Options(args, '-F -v -f', true)
  const [code = ''] = options.operands
  if (!options.has('-f')) reader.spawn('awk', code)
  // `{ print "text" $1 }` is followed.
  const printed = /^\s*\{\s*print ?(?:"([^"]*)"[ ,]*)?\$\w+;?\s*\}\s*$/.exec(code.slice(0, 200))
  if (!printed || input === undefined) return UNKNOWN
  const isWholeLine = code.includes('$0') || (!options.has('-F') && /\$(?:1|NF)\b/.test(code) && !/[ \t]/.test(input))
  return joinWithin(
    ['', ...(isWholeLine ? input : edited(input, false)).split(/^(?=.)/m).filter(Boolean)],
    printed[1] ?? '',
  )
}

const node = interpreter({
  language: 'javascript',
  code: '-e --eval -p --print -pe',
  valued: '-r --require --import --loader --env-file --input-type --tsconfig',
  unless: '-c --check -v --version',
  tests: '--test',
})

/** `bun` and `deno` are package managers as well. */
export const runtime: Behaviour = (call, reader) => {
  const [first = '', ...rest] = call.args
  if (first === 'x') return reader.run(['npx', ...rest], call.input)
  if (first === 'eval') return node({ ...call, args: ['-e', ...rest] }, reader)
  if (first === 'test') return runsTests(call, reader)
  if (wordSet('install add remove rm build fmt lint check').has(first)) return UNKNOWN
  return node(first === 'run' ? { ...call, args: rest } : call, reader)
}

/** `rails runner` and `manage.py shell -c` run code inside the application. */
const application: Behaviour = ({ program, args: [task = '', ...rest], input }, reader) => {
  const options = new Options(rest, '-e -c --command')
  const code = program === 'rails' ? options.operands[0] : options.value('-c --command')
  if (!wordSet('runner r console c shell shell_plus').has(task)) return UNKNOWN
  return reader.spawn(program === 'rails' ? 'ruby' : 'python', code ?? input ?? '')
}

const python = interpreter({ language: 'python', code: '-c', valued: '-m -W -X', unless: '-V --version' })
const ruby = interpreter({ language: 'ruby', code: '-e', valued: '-r -I -C', unless: '-c -v' })
const perl = interpreter({ language: 'perl', code: '-e -E', valued: '-M -I', unless: '-c -v' })
const php = interpreter({ language: 'php', code: '-r', valued: '-d -c -S -t', unless: '-l -v -S' })

export const INTERPRETERS: Programs = {
  'sh bash zsh dash ksh ash fish': { follows: shell },
  'pwsh powershell': { follows: powershell },
  cmd: { follows: cmd },
  awk: { does: printer('-F -v', '-f'), follows: awk },
  'rails manage.py django-admin': { does: clientWith(/^(?:dbshell|dbconsole|db)(?: |$)/), follows: application },
  node: { follows: nodeScripts(node) },
  'tsx ts-node zx': { follows: node },
  deno: { follows: runtime },
  'python pypy pypy3 ipython': { follows: python },
  'ruby irb': { follows: ruby },
  perl: { does: streamEditor, follows: perl },
  php: { follows: php },
}
