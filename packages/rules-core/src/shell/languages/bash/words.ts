import { createRequire } from 'node:module'
import { forEachChild, type HereDoc, type ParsedScript, type SyntaxNode, type Word, type WordPart } from 'unbash'
import { SOME_NAME, UNKNOWN } from '../../marks.ts'
import type { Reader } from '../../reader.ts'
import { expandParameter, lookUp } from './parameters.ts'

const SPECIAL = /["'\\$`{~(]/
const PLAINLY_QUOTED = /^(?:'[^']*'|"[^"$`\\]*")$/
const MAX_BRACE_WORDS = 256
/** Ends a word inside expanded text. */
const BREAK = '\uFDE0'
/** Keeps a quoted empty word from being dropped. */
const KEEP = '\uFDE1'
/** Surrounds the number of a piece that brace expansion must not look into. */
const SLOT = '\uFDE2'

/** Loaded on first use, as few commands have braces. */
let braces: typeof import('brace-expansion') | undefined

/** Expands words as bash does, except that globs stay as they are. */
export class Expander {
  readonly #reader: Reader
  readonly #substitute: (script: ParsedScript) => string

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

  /** A word where nothing is split, such as the value of an assignment. */
  readonly text = (word: Word): string => {
    if (!SPECIAL.test(word.text)) return word.text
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
      if (node.type === 'Script') this.#substitute(node)
      else if (node.type !== 'CompoundList') forEachChild(node, (child) => void pending.push(child))
    }
  }

  #joined(parts: readonly WordPart[]): string {
    return this.#parts(parts, false).replaceAll(KEEP, '').replaceAll(BREAK, ' ')
  }

  #parts(parts: readonly WordPart[], split: boolean): string {
    let text = ''
    for (const part of parts) text += this.#reader.spendOn(this.#part(part, split))
    return text
  }

  #part(part: WordPart, split: boolean): string {
    const reader = this.#reader
    const words = (values: readonly string[]): string => {
      const text = values.join(BREAK)
      return split ? text.replace(/[ \t\n]+/g, BREAK) : text
    }
    switch (part.type) {
      case 'Literal':
        return part.value
      case 'SingleQuoted':
      case 'AnsiCQuoted':
        return part.value || KEEP
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.#parts(part.parts, false) || (part.text.includes('@') ? '' : KEEP)
      case 'SimpleExpansion': {
        const values = lookUp(part.text.slice(1), reader) ?? [UNKNOWN]
        return words(part.text === '$@' || part.text === '$*' ? values : values.slice(0, 1))
      }
      case 'ParameterExpansion': {
        reader.descend()
        const values = expandParameter(part, reader, this.text)
        reader.ascend()
        return words(values)
      }
      case 'CommandExpansion':
        return words([part.script ? this.#substitute(part.script).trimEnd() : UNKNOWN])
      case 'ProcessSubstitution': {
        const output = part.script ? this.#substitute(part.script) : UNKNOWN
        const path = `/dev/fd/${63 + reader.files.size}`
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
    return words.map((word) => this.#reader.spendOn(fill(word)))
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
