// Ruby, Perl, PHP and awk are rare in agents' commands, and get only this scan for strings, assignments and calls.
import { UNKNOWN } from '../../marks.ts'
import { callLibrary, meaningOf, textOf, type Program, type Value } from './calls.ts'
import { unescape } from './syntax.ts'

const raw = String.raw
const SKIPPED = raw`(?:[ \t\r]+|#.*|\/\/ .*|\bs\/(?:(?:\\.|[^/\\\n]){0,300}\/){2}|(?<![\w)\]]\s?)\/(?:\\.|[^/\\\n]){1,300}\/|(?<=(?:if|unless) )\/.{1,300}?\/)`
const STRING = raw`(?:%|\bq)[qwWx](?:\([^)]*\)?|\{[^}]*\}?|\[[^\]]*\]?)|'[^]*?(?:(?<!\\)'|$)|(["\x60])(?:#\{[^}\n]{0,99}\}|\\[^]|[^])*?(?:\2|$)`
const TOKEN = raw`${SKIPPED}|(${STRING}|[$@]?\w+|::|->|=[=~>]|[^])`
const HOLE = /#\{([^{}]{1,200})\}|(\$ENV\{\w+\}|\$\w+)/g

export function scan(program: Program, code: string, variables: Map<string, Value> = new Map()): Value {
  const { language, reader } = program
  const tokens: string[] = []
  for (const [, token] of code.matchAll(new RegExp(TOKEN, 'g'))) if (token) tokens.push(reader.budget.spendOn(token))
  let at = 0
  const take = (...texts: string[]): boolean => texts.includes(tokens[at] ?? '') && ++at > 0
  const startsValue = (): boolean => /^(?!(?:if|unless|or|and|do|end|for)$)(?:[\w$@"'`]|%.)/.test(tokens[at] ?? '')

  function string(token: string): Value {
    const kind = /^[%q](.)/.exec(token)?.[1] ?? token[0]!
    const body = unescape(token.slice(/^[%q]/.test(token) ? 3 : 1, -1))
    if (/w/i.test(kind)) return body.split(/\s+/).filter(Boolean)
    const fill = (whole: string, ruby?: string, sigil?: string): string => {
      const hole = language === 'ruby' ? ruby : language === 'awk' ? undefined : sigil
      return hole === undefined ? whole : textOf(scan(program, hole, variables))
    }
    const text = kind === "'" ? body : body.replace(HOLE, fill)
    return kind === '`' || kind === 'x' ? reader.spawn('bash', text) : text
  }

  /** Up to `closer`; without one, for as long as commas follow. */
  function list(closer?: string): Value[] {
    const values: Value[] = []
    do values.push(...(tokens[at] === closer ? [] : [expression()]))
    while (take(','))
    if (closer) take(closer)
    return values
  }

  function term(): Value {
    take('my', 'our')
    const token = tokens[at++] ?? ''
    if (/^\$?_?ENV/.test(token) && take('[', '{'))
      return reader.scope.text(tokens[(at += 2) - 2]?.replace(/\W/g, '') ?? '')
    if (/^[\w$@]/.test(token) && take('=')) return variables.set(token, expression()).get(token)!
    let [name, receiver, value] = [token, undefined as Value | undefined, variables.get(token)]
    if (token === '(' || token === '[') value = token === '[' ? list(']') : list(')')[0]
    else if (/^(?:["'`]|[%q][qwWx]\W)/.test(token)) value = string(token)
    else if (!/^[a-z_$@]/i.test(token)) return /^\d/.test(token) ? token : UNKNOWN
    for (;;) {
      const args = take('(') ? list(')') : meaningOf(name) && (startsValue() || tokens[at] === '[') ? list() : undefined
      const isCall = args !== undefined || (name !== token && meaningOf(name) !== undefined)
      if (isCall) value = callLibrary(program, name, receiver, args ?? [])
      // In Ruby's `list.each { |item| … }`, the item stands for them all.
      if (name.endsWith('.each') && take('{', 'do') && take('|')) variables.set(tokens[at]!, receiver ?? UNKNOWN)
      if (!take('::', '->', language === 'ruby' ? '.' : '::')) return value ?? UNKNOWN
      ;[name, receiver, value] = [`${name.slice(-100)}${isCall ? '()' : ''}.${tokens[at++]}`, value, undefined]
    }
  }

  function expression(): Value {
    let value = term()
    // awk joins values that stand side by side, and can print into a command.
    while (take('+', '.') || (language === 'awk' && value !== UNKNOWN && startsValue())) {
      value = reader.budget.spendOn(textOf(value) + textOf(term()))
    }
    if (language === 'awk' && tokens[at + 1]?.startsWith('"') && take('|'))
      reader.spawn('bash', textOf(term()), [], textOf(value))
    return value
  }

  let last: Value = UNKNOWN
  while (at < tokens.length) last = expression()
  return last
}
