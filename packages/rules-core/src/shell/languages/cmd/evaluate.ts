import { below } from '../../programs/find.ts'
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import type { Evaluator, Reader } from '../../reader.ts'
import type { Redirect } from '../../types.ts'

const TOKEN = /&&?|\|\|?|[()]|\d?>>?(?:&\d)?|<|(?:"[^"]*"?|\^.?|[^\s"^&|()<>])+/g
const COMMENT = /^[\s@]*(?:rem\b|:)/i
const SAME_COMMAND = new Map(Object.entries({ rmdir: 'rd', erase: 'del', chdir: 'cd' }))

/** Reads `cmd.exe` text. Every branch is taken to run. */
export const evaluateCmd: Evaluator = (code, reader) => {
  let output = ''
  for (const line of code.replace(/\^\r?\n/g, '').split('\n')) {
    let tokens: string[] = []
    let input: string | undefined
    for (const token of COMMENT.test(line)
      ? []
      : [...(line.replace(/\bcd(?=\.\.|\\)/gi, 'cd ').match(TOKEN) ?? []), '&']) {
      if (!/^[&|]/.test(token)) {
        tokens.push(token)
        continue
      }
      const printed = runCommand(tokens, input, reader)
      input = token === '|' ? printed : undefined
      if (token !== '|') output += printed
      tokens = []
    }
  }
  return output
}

function expand(token: string, reader: Reader): string {
  const { scope } = reader
  const text = token.replace(
    /%~dp0|%%?~?[a-z]\b(?![%\w])|%~?\d|%([\w()]+)%|!(\w+)!/gi,
    (written, plain?: string, delayed?: string) => {
      const name = (plain ?? delayed)?.toUpperCase()
      if (name !== undefined) return reader.spendOn(scope.text(name === 'CD' ? 'PWD' : name))
      if (written.toLowerCase() === '%~dp0') return `${scope.text('0')}/../`
      const last = written.at(-1)!
      return /\d/.test(last) ? (scope.get('@')?.[Number(last) - 1] ?? '') : scope.text(`%${last}`)
    },
  )
  return text.replace(/\^(.)|"/g, '$1')
}

function runCommand(tokens: readonly string[], input: string | undefined, reader: Reader): string {
  reader.spend(tokens.length)
  reader.descend()
  const output = control(tokens, input, reader) ?? runProgram(tokens, input, reader)
  reader.ascend()
  return output
}

/** `if`, `for`, `call`, `start` and parentheses, which lead to another command. */
function control(tokens: readonly string[], input: string | undefined, reader: Reader): string | undefined {
  const lower = tokens.map((token) => token.toLowerCase().replace(/^@/, ''))
  const from = (index: number): string => runCommand(tokens.slice(index), input, reader)
  const elseAt = lower.findIndex((token, index) => token === 'else' && lower[index - 1] === ')')
  if (elseAt > 0) return runCommand(tokens.slice(0, elseAt), input, reader) + from(elseAt + 1)
  switch (lower[0]) {
    case '(':
    case ')':
    case 'call':
      return from(1)
    case 'start':
      return from(
        Math.max(
          1,
          tokens.findIndex((token, index) => index > 0 && !/^["/]/.test(token)),
        ),
      )
    case 'if': {
      const test = lower.findIndex((token, index) => index > 0 && token !== 'not' && token !== '/i')
      if (/^(?:exist|defined|errorlevel)$/.test(lower[test] ?? '')) return from(test + 2)
      return from(Math.max(test, 0) + (/.==./.test(lower[test] ?? '') ? 1 : 3))
    }
    case 'for': {
      const [inAt, doAt] = [lower.indexOf('in'), lower.indexOf('do')]
      if (inAt < 2 || doAt < inAt) return ''
      const root = lower.includes('/r') && !/^[/%]/.test(tokens[inAt - 2]!) ? expand(tokens[inAt - 2]!, reader) : '.'
      const items = lower.includes('/f')
        ? [UNKNOWN]
        : tokens.slice(inAt + 2, doAt - 1).flatMap((item) => expand(item, reader).split(','))
      const runWith = (item: string): string => {
        reader.scope.set(`%${tokens[inAt - 1]!.at(-1)}`, [
          lower.includes('/r') ? below(root, item === '.' ? SOME_NAME : item) : item,
        ])
        return from(doAt + 1)
      }
      return items.filter(Boolean).map(runWith).join('')
    }
    default:
      return undefined
  }
}

function runProgram(tokens: readonly string[], input: string | undefined, reader: Reader): string {
  const words: string[] = []
  const redirects: Redirect[] = []
  // Parentheses that open among the arguments are text, and the program may read them as code.
  let open = 0
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at]!
    if (token === '<') input = reader.contents(expand(tokens[++at] ?? '', reader))
    else if (/^\d?>>?$/.test(token))
      redirects.push({ path: expand(tokens[++at] ?? '', reader), append: token.endsWith('>>') })
    else if (token === '(' || (token === ')' && open > 0)) {
      open += token === '(' ? 1 : -1
      words.push(token)
    } else if (!/^\d?>|^\)$/.test(token)) {
      // `rd/s/q` needs no spaces, and Git Bash users double the slash.
      const switches = /^(?:@?[a-z]+|\/)?(?:\/[a-z](?::\w+)?)+$/i.test(token) && (at === 0 || token.startsWith('/'))
      for (const word of switches ? token.replace('//', '/').split(/(?=\/)/) : [expand(token, reader)]) words.push(word)
    }
  }
  const [first, ...args] = words
  if (first === undefined) return ''
  const written = first.replace(/^@/, '')
  const name = SAME_COMMAND.get(written.toLowerCase()) ?? written
  const operand = args.filter((arg) => !/^\/[a-z]$/i.test(arg)).join(' ')
  switch (name.toLowerCase()) {
    case 'cd':
    case 'pushd':
      reader.pushDirectory(operand)
      return ''
    case 'set': {
      const [, variable, value] = /^([^=]+)=(.*)$/s.exec(operand) ?? []
      if (variable) reader.scope.set(variable.toUpperCase(), [args[0]?.startsWith('/') ? UNKNOWN : value!], true)
      return ''
    }
    default:
      return reader.run(
        [name, ...args],
        input,
        redirects.filter(({ path }) => path.toLowerCase() !== 'nul'),
      )
  }
}
