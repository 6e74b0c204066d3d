import type { Token } from './tokens.ts'

/** A function that a program defines. */
export interface Helper {
  readonly parameters: readonly string[]
  /** The position of `*args` or `...args`, or -1. */
  readonly restAt: number
  readonly body: readonly Token[]
}

const MAX_TOKENS = 400

const isSymbol = (token: Token | undefined, texts: string): boolean =>
  token?.kind === 'symbol' && texts.includes(token.text)

/** The index of the first token, outside any brackets that open after `from`, at which `ends` holds. */
function scan(tokens: readonly Token[], from: number, ends: (at: number) => boolean): number {
  let at = from
  for (let open = 0; at < Math.min(tokens.length, from + MAX_TOKENS) && (open > 0 || !ends(at)); at++) {
    open += Number(isSymbol(tokens[at], '([{')) - Number(isSymbol(tokens[at], ')]}'))
  }
  return at
}

/**
 * Reads `(a, b) { … }`, `(a, b) => …` or `a => …` at `from`; with `indent`, Python's `(a, b):` and the lines indented
 * further. Only a short function is read whole.
 */
export function helperAt(tokens: readonly Token[], from: number, indent?: number): Helper | undefined {
  const listed = isSymbol(tokens[from], '(')
  const last = listed ? scan(tokens, from + 1, (at) => isSymbol(tokens[at], ')')) : from
  const written = tokens.slice(from, last + 1)
  const places = written.flatMap(({ kind }, at) =>
    kind === 'name' && (at === 0 || isSymbol(written[at - 1], '(,*.')) ? at : [],
  )
  const parameters = places.map((at) => written[at]!.text)
  const restAt = places.findIndex((at) => isSymbol(written[at - 1], '*.') && !isSymbol(written[at - 2], '*'))

  const start =
    indent === undefined
      ? scan(tokens, last + 1, (at) => at > last + 8 || /^(?:=>|[{;\n])$/.test(tokens[at]!.text))
      : last + 1
  if (indent === undefined && !/^(?:=>|\{)$/.test(tokens[start]?.text ?? '')) return undefined
  const ends = (at: number): boolean => {
    if (indent === undefined) return at > start && (isSymbol(tokens[at], '\n;,)]}') || isSymbol(tokens[at - 1], '}'))
    return (tokens[at]!.indent ?? Infinity) <= indent && tokens[at + 1]?.indent === undefined
  }
  return { parameters, restAt, body: tokens.slice(start, scan(tokens, start, ends)) }
}
