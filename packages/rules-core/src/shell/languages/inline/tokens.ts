import type { ProgramLanguage } from '../../types.ts'

export interface Token {
  /** A `command` is a string that a shell runs, such as Ruby's backticks. */
  readonly kind: 'name' | 'string' | 'command' | 'symbol'
  readonly text: string
  /** For a line break: how far the next line is indented. */
  readonly indent?: number
  /** For a string: the pattern that finds the code inside it, in its first group that matches. */
  readonly holes?: RegExp | undefined
}

interface Lexicon {
  /** Groups: 1 comment or space, 2 string prefix, 3 opening quote, 4 name. Anything else is a symbol. */
  readonly token: RegExp
  readonly holes: (prefix: string, quote: string) => RegExp | undefined
  readonly regexLiterals?: true
}

const tokenPattern = (comment: string, prefix: string, quote: string, name: string): RegExp =>
  new RegExp(
    String.raw`([ \t\r]+|\\\n|${comment})|(${prefix})(${quote})|(${name})|[=!<>]=+|=>|->|::|\|\||&&|\?[?.]|\n[ \t]*|[^]`,
    'y',
  )

const C_COMMENT = String.raw`\/\/.*|\/\*[^]*?(?:\*\/|$)`
const NAME = String.raw`[\w$\uFDD0-\uFDD4]+`
const SIGIL_HOLES = /(\$ENV\{\w+\})|\$\{(\w+)\}|\{(\$[^{}]{1,200})\}|(\$\w+)/g
const sigilHoles: Lexicon['holes'] = (prefix, quote) => (quote === "'" || prefix === 'q' ? undefined : SIGIL_HOLES)

const LEXICONS: Readonly<Record<ProgramLanguage, Lexicon>> = {
  python: {
    token: tokenPattern('#.*', '[rbfuRBFU]{0,2}', `"""|'''|["']`, NAME),
    holes: (prefix) => (/f/i.test(prefix) ? /(?<!\{)\{([^{}]{1,200})\}/g : undefined),
  },
  javascript: {
    token: tokenPattern(C_COMMENT, '', '["\'`]', NAME),
    holes: (_, quote) => (quote === '`' ? /(?<!\\)\$\{([^{}]{1,200})\}/g : undefined),
    regexLiterals: true,
  },
  ruby: {
    token: tokenPattern('#.*', String.raw`%[xqQwW](?=[({[])|(?=["'\x60])`, '["\'`({[]', NAME),
    holes: (_, quote) => (quote === "'" ? undefined : /#\{([^{}]{1,200})\}/g),
    regexLiterals: true,
  },
  perl: {
    token: tokenPattern(
      String.raw`#.*|(?:s|tr|y)(?:\/(?:\\.|[^/\\]){0,999}){2}\/|s(?:\|[^|]{0,999}){2}\||s(?:\{[^}]{0,999}\}){2}`,
      String.raw`q[qxw]?(?=[({[/])|(?=["'\x60])`,
      '["\'`({[/]',
      `@?${NAME}`,
    ),
    holes: sigilHoles,
    regexLiterals: true,
  },
  php: { token: tokenPattern(`#.*|${C_COMMENT}`, '', '["\'`]', NAME), holes: sigilHoles },
  awk: { token: tokenPattern('#.*', '', '"', NAME), holes: () => undefined, regexLiterals: true },
}

const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '{': '}', '[': ']' }
const REGEX_LITERAL = /(?:\\.|\[(?:\\.|[^\]\\\n]){0,99}\]|[^/\\\n[]){1,500}\/[a-z]*/y
const HOLE = /[#$]\{[^{}\n]{1,200}\}/y
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', '\n': '' }

/** Splits a program into names, strings and symbols, and drops its comments. Any text is accepted. */
export function tokenize(code: string, language: ProgramLanguage, spend: (steps: number) => void): Token[] {
  const { token: pattern, holes, regexLiterals } = LEXICONS[language]
  const tokens: Token[] = []
  for (let at = 0; at < code.length;) {
    pattern.lastIndex = at
    const [text, skipped, prefix = '', quote, name] = pattern.exec(code)!
    at += text.length
    if (skipped !== undefined) continue
    spend(1)
    if (quote !== undefined) {
      const closer = CLOSERS[quote] ?? quote
      const nests = quote !== "'" && (language === 'ruby' || quote === '`')
      const end = endOfString(code, at, closer, language === 'javascript' && quote !== '`', nests)
      const body = code.slice(at, end)
      const runs = language !== 'javascript' && (quote === '`' || prefix.endsWith('x'))
      const value = /r/i.test(prefix)
        ? body
        : body.replace(/\\([nt\n\\"'`])/g, (_, letter: string) => ESCAPES[letter] ?? letter)
      if (/w$/i.test(prefix)) pushWordList(tokens, value, spend)
      else tokens.push({ kind: runs ? 'command' : 'string', text: value, holes: holes(prefix, quote) })
      at = end + closer.length
      continue
    }
    if (text === '/' && regexLiterals && expectsValue(tokens.at(-1))) {
      spend(8)
      REGEX_LITERAL.lastIndex = at
      if (REGEX_LITERAL.test(code)) {
        at = REGEX_LITERAL.lastIndex
        tokens.push({ kind: 'name', text: 'RegExp' })
        continue
      }
    }
    if (text.startsWith('\n')) tokens.push({ kind: 'symbol', text: '\n', indent: text.length - 1 })
    else tokens.push({ kind: name === undefined ? 'symbol' : 'name', text })
  }
  return tokens
}

/** Ruby's `%w[a b]` and Perl's `qw(a b)`, as the list that they stand for. */
function pushWordList(tokens: Token[], words: string, spend: (steps: number) => void): void {
  tokens.push({ kind: 'symbol', text: '[' })
  for (const [text] of words.matchAll(/\S+/g)) {
    spend(2)
    tokens.push({ kind: 'string', text }, { kind: 'symbol', text: ',' })
  }
  tokens.push({ kind: 'symbol', text: ']' })
}

/** In a string that `nests`, the code of a hole may hold the string's own quote. */
function endOfString(code: string, from: number, closer: string, oneLine: boolean, nests: boolean): number {
  let at = from
  while (at < code.length && !code.startsWith(closer, at) && !(oneLine && code[at] === '\n')) {
    HOLE.lastIndex = at
    if (nests && code[at + 1] === '{' && HOLE.test(code)) at = HOLE.lastIndex
    else at += code[at] === '\\' ? 2 : 1
  }
  return at
}

function expectsValue(previous: Token | undefined): boolean {
  if (previous?.kind === 'name') return /^(?:return|if|unless|and|or|not|m|split|grep)$/.test(previous.text)
  return previous === undefined || (previous.kind === 'symbol' && !')]'.includes(previous.text))
}
