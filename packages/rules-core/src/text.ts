/** Text for a person, in English and in Chinese. It is plain text, not Markdown. */
export interface Words {
  readonly en: string
  readonly zh: string
}

export type Language = keyof Words

/** Text that has no translation, such as a path or another program's message. */
export const inBoth = (text: string): Words => ({ en: text, zh: text })

/** A failure that a person can read in their own language. Another copy of this package knows it only by `words`. */
export class WordedError extends Error {
  readonly words: Words

  constructor(words: Words) {
    super(words.en)
    this.words = words
  }
}

/** What to tell a person of any error. */
export function wordsOf(error: unknown): Words {
  const cause = messageOf(error)
  return (error as Partial<WordedError> | undefined)?.words ?? { en: `That failed: ${cause}`, zh: `操作失败：${cause}` }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

/** A path as a person knows it, with `~` for their home folder. */
export function fromHome(path: string, home: string): string {
  const slashed = (text: string): string => `${text.replaceAll('\\', '/')}/`
  return slashed(path).startsWith(slashed(home)) ? `~${path.slice(home.length)}` : path
}

/** The text as one word for bash. */
export function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`
}

/** One line of at most about `limit` characters that cannot move a cursor, hide itself or reorder its neighbours. */
export function oneLine(text: string, limit = 2000): string {
  const short = text.length > limit ? `${text.slice(0, limit - 1)}…` : text
  return short.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u{${character.codePointAt(0)!.toString(16)}}`,
  )
}

export function messageOf(error: unknown): string {
  return oneLine(error instanceof Error ? error.message : String(error), 500)
}
