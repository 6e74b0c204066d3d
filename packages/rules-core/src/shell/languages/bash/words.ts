import { createRequire } from 'node:module'
import { forEachChild, type HereDoc, type ParsedScript, type SyntaxNode, type Word, type WordPart } from 'unbash'
import { hasUnknown, isLiteral, SOME_NAME, standsForMany, UNKNOWN } from '../../marks.ts'
import type { Reader } from '../../reader.ts'
import type { Scope } from '../../scope.ts'
import { expandParameter, lookUp } from './parameters.ts'

const SPECIAL = /["'\\$`{~(]/
/** In double quotes, a backslash before any other character stays as it is, as in `"a\|b"`. */
const PLAINLY_QUOTED = /^(?:'[^']*'|"[^"$`\\]*(?:\\[^"$`\\\n][^"$`\\]*){0,99}")$/
const MAX_BRACE_WORDS = 256
/** Ends a word inside expanded text. */
const BREAK = '\uFDE0'
/** Keeps a quoted empty word from being dropped. */
const KEEP = '\uFDE1'
/** Surrounds the number of a piece that brace expansion must not look into. */
const SLOT = '\uFDE2'

/** Loaded on first use, as few commands have braces. */
let braces: typeof import('brace-expansion') | undefined

const BLANKS = ' \t\n'

/** Splits text at the characters of `IFS` into at most `most` fields, the last of which takes the rest. */
export function fieldsOf(text: string, scope: Scope, most: number = Infinity): string[] {
  const separators = scope.get('IFS')?.[0] ?? BLANKS
  if (!isLiteral(separators)) return [UNKNOWN]
  const isBlank = (at: number): boolean =>
    at < text.length && BLANKS.includes(text[at]!) && separators.includes(text[at]!)
  const fields: string[] = []
  let [at, end] = [0, text.length]
  while (isBlank(at)) at++
  while (end > at && isBlank(end - 1)) end--
  while (at < end) {
    const from = at
    while (at < end && !separators.includes(text[at]!)) at++
    const field = text.slice(from, at)
    while (isBlank(at)) at++
    if (at < end && separators.includes(text[at]!))
      do at++
      while (isBlank(at))
    if (fields.length + 1 === most && at < end) return [...fields, text.slice(from, end)]
    fields.push(field)
  }
  return fields
}

function withoutLastNewlines(text: string): string {
  let end = text.length
  while (text[end - 1] === '\n') end--
  return text.slice(0, end)
}

/** What an arithmetic operator assigns to. */
function changedBy(node: SyntaxNode): SyntaxNode | undefined {
  if (node.type === 'ArithmeticUnary')
    return node.operator === '++' || node.operator === '--' ? node.operand : undefined
  return node.type === 'ArithmeticBinary' && /^(?:[-+*/%&|^]|<<|>>)?=$/.test(node.operator) ? node.left : undefined
}

/** Expands words as bash does, except that globs stay as they are. */
export class Expander {
  readonly #reader: Reader
  readonly #substitute: (script: ParsedScript) => string
  /** Whether unknown text was split since this was last cleared, so that it may have become any number of words. */
  hasSplitUnknown = false
  #pipes = 0
  #isEmptyList = false

  constructor(reader: Reader, substitute: (script: ParsedScript) => string) {
    this.#reader = reader
    this.#substitute = substitute
  }

  /** Appends the arguments that a word becomes. */
  addFields(word: Word, fields: string[]): void {
    const { text } = word
    if (!SPECIAL.test(text)) fields.push(text)
    else if (PLAINLY_QUOTED.test(text)) fields.push(text.slice(1, -1))
    else {
      const { parts } = word
      const braced = parts?.some((part) => part.type === 'BraceExpansion')
      for (const expanded of braced ? this.#braces(parts!) : [parts ? this.#parts(parts, true) : word.value]) {
        for (const field of this.#tilde(expanded, text).split(BREAK)) {
          if (field !== '') fields.push(field.replaceAll(KEEP, ''))
        }
      }
    }
  }

  fields(words: readonly Word[]): string[] {
    const fields: string[] = []
    for (const word of words) this.addFields(word, fields)
    return fields
  }

  /** The elements of an array. */
  list(words: readonly Word[]): string[] {
    const outer = this.hasSplitUnknown
    this.hasSplitUnknown = false
    const fields = this.fields(words)
    this.doubtPositions(fields)
    this.hasSplitUnknown = outer
    return fields
  }

  /** For words that are taken by number: those after an unknown count of words may have any number. */
  doubtPositions(words: string[]): void {
    const at = this.hasSplitUnknown ? words.findIndex(hasUnknown) : -1
    if (at < 0 || (at === words.length - 1 && standsForMany(words[at]!))) return
    if (!this.#reader.scope.choose([true, false])) words.splice(at, Infinity, UNKNOWN)
  }

  /** A word where nothing is split, such as the value of an assignment. */
  readonly text = (word: Word): string => {
    if (!SPECIAL.test(word.text)) return word.text
    if (PLAINLY_QUOTED.test(word.text)) return word.text.slice(1, -1)
    return this.#tilde(word.parts ? this.#joined(word.parts) : word.value, word.text)
  }

  heredoc({ body, delimiter, operator }: HereDoc): string {
    const parts = delimiter?.quoted || !/[$`\\]/.test(body.text) ? undefined : body.parts
    const text = parts ? this.#joined(parts) : body.text
    return operator === '<<-' ? text.replace(/^\t+/gm, '') : text
  }

  /** Follows the substitutions inside a test or arithmetic, whose own value does not matter. */
  visit(root: SyntaxNode): void {
    const pending = [root]
    for (let node; (node = pending.pop());) {
      const changed = changedBy(node)
      if (changed?.type === 'ArithmeticWord') this.#reader.scope.set(changed.value.replace(/\[.*/s, ''), [SOME_NAME])
      if (node.type === 'Script') this.#substitute(node)
      else if (node.type !== 'CompoundList') forEachChild(node, (child) => void pending.push(child))
    }
  }

  #joined(parts: readonly WordPart[]): string {
    return this.#parts(parts, false).replaceAll(KEEP, '').replaceAll(BREAK, ' ')
  }

  #parts(parts: readonly WordPart[], split: boolean): string {
    let text = ''
    this.#isEmptyList = false
    for (const part of parts) {
      text += this.#reader.budget.spendOn(this.#part(part, split))
      if (part.type === 'CommandExpansion') this.#isEmptyList = false
    }
    return text
  }

  #part(part: WordPart, split: boolean): string {
    const reader = this.#reader
    const words = (values: readonly string[], isStar = false): string => {
      if (split) return values.map((value) => this.#split(value)).join(BREAK)
      return values.join(isStar ? (reader.scope.get('IFS')?.[0] ?? ' ').charAt(0) : BREAK)
    }
    switch (part.type) {
      case 'Literal':
        return part.value
      case 'SingleQuoted':
      case 'AnsiCQuoted':
        return part.value || KEEP
      case 'DoubleQuoted':
      case 'LocaleString':
        // `"$@"` gives no word for an empty list, and one for each empty element.
        return this.#parts(part.parts, false).replaceAll(BREAK, KEEP + BREAK + KEEP) || (this.#isEmptyList ? '' : KEEP)
      case 'SimpleExpansion': {
        const values = lookUp(part.text.slice(1), reader) ?? [UNKNOWN]
        this.#noteList(part.text === '$@', values)
        return words(part.text === '$@' || part.text === '$*' ? values : values.slice(0, 1), part.text === '$*')
      }
      case 'ParameterExpansion': {
        let quoted: string | undefined
        // In `${a:-"b c"}` and `${a+"$@"}`, the operand's own quotes say where its words end.
        const inPlace = (word: Word): string =>
          word.parts && /["']/.test(word.text) ? (quoted = this.#operand(word, split)) : this.text(word)
        reader.budget.descend()
        const values = expandParameter(part, reader, this.text, inPlace)
        reader.budget.ascend()
        const list = part.index?.text ?? part.parameter
        this.#noteList(list === '@', values)
        return quoted !== undefined && values[0] === quoted ? quoted : words(values, list === '*')
      }
      case 'CommandExpansion':
        return words([part.script ? withoutLastNewlines(this.#substitute(part.script)) : UNKNOWN])
      case 'ProcessSubstitution': {
        const output = part.script ? this.#substitute(part.script) : UNKNOWN
        const path = `/dev/fd/${63 + this.#pipes++}`
        reader.write(path, output)
        return path
      }
      case 'ArithmeticExpansion':
        this.visit(part)
        return SOME_NAME
      case 'ExtendedGlob':
        this.visit(part)
        return part.operator === '!' ? '*' : part.text
      default:
        if (part.parts) this.visit(part)
        return part.text
    }
  }

  #noteList(isList: boolean, values: readonly string[]): void {
    this.#isEmptyList = isList && values.length === 0
    this.hasSplitUnknown ||= isList && values.includes(UNKNOWN)
  }

  #operand({ parts = [], text }: Word, split: boolean): string {
    const pieces = parts.map((part) =>
      split && part.type === 'Literal' ? this.#split(part.value) : this.#part(part, split),
    )
    return this.#tilde(pieces.join(''), text)
  }

  /** An unquoted value. A separator at either end parts it from the text beside it. */
  #split(value: string): string {
    const { scope } = this.#reader
    const separators = scope.get('IFS')?.[0] ?? BLANKS
    this.hasSplitUnknown ||= hasUnknown(value)
    if (separators === BLANKS) return value.replace(/[ \t\n]+/g, BREAK)
    const edge = (char: string): string => (char !== '' && separators.includes(char) ? BREAK : '')
    const fields = fieldsOf(value, scope).map((field) => field || KEEP)
    return (fields[0] === KEEP ? '' : edge(value.charAt(0))) + fields.join(BREAK) + edge(value.slice(-1))
  }

  #braces(parts: readonly WordPart[]): string[] {
    const slots: string[] = []
    const template = (part: WordPart): string => {
      if (part.type === 'BraceExpansion') return part.parts ? `{${part.parts.map(template).join('')}}` : part.text
      return part.type === 'Literal' ? part.text : SLOT + (slots.push(this.#part(part, true)) - 1) + SLOT
    }
    // A run of numbers says no more than one of them.
    const pattern = parts
      .map(template)
      .join('')
      .replace(/\{-?\d+\.\.-?\d\d+(?:\.\.\d+)?\}/g, SOME_NAME)
    if (pattern.length > 4096) return [UNKNOWN]
    braces ??= createRequire(import.meta.url)('brace-expansion') as NonNullable<typeof braces>
    const words = braces.expand(pattern, { max: MAX_BRACE_WORDS + 1 })
    if (words.length > MAX_BRACE_WORDS) words.push(UNKNOWN)
    const fill = (word: string): string => word.replace(/\uFDE2(\d+)\uFDE2/g, (_, slot) => slots[Number(slot)] ?? '')
    return words.map((word) => this.#reader.budget.spendOn(fill(word)))
  }

  /** `source` is the word as written, where a quoted `~` still shows its quotes. */
  #tilde(text: string, source: string): string {
    if (!text.startsWith('~') || !/^[~{]/.test(source)) return text
    return text.replace(/^~([\w.+-]*)(?=\/|$)/, (_, user: string) => {
      const { scope } = this.#reader
      if (user === '+' || user === '-') return scope.text(user === '+' ? 'PWD' : 'OLDPWD')
      if (user === '' || user === scope.text('USER')) return scope.text('HOME')
      return user === 'root' ? '/root' : `/home/${user}`
    })
  }
}
