// What cannot be known stays in the text as a Unicode noncharacter, so that it follows quoting, variables, pipes
// and nested shells as any other character does.

/** Any text at all, or none. */
export const UNKNOWN = '\uFDD0'
/** Unknown text that came from the network. */
export const DOWNLOAD = '\uFDD1'
/** Starts a word that stands for the ids of the processes named by the rest of the word. */
export const PROCESSES = '\uFDD2'
const CONTENTS = '\uFDD3'
/** One ordinary name or number, such as a timestamp or a file picked by a filter: never empty, `..` or a path. */
export const SOME_NAME = '\uFDD4'
/** Starts the word that a PowerShell hashtable entry is kept as, so that splatting can make it a parameter. */
export const ENTRY = '\uFDE3'

/** Three NULs in base64. After them a mark holds text itself, and not the path of a file. */
const HELD = 'AAAA'

const UNKNOWN_MARK = /[\uFDD0-\uFDD3]/
const ANY_MARK = /[\uFDD0-\uFDD4\uFDE3]/
const SHOWN_AS_ONE = /(?:\uFDD3[\w-]*\uFDD3|\uFDD0\uFDD4|[\uFDD0-\uFDD3])+|[\uFDD4\uFDE3]/g
const FILE_MARKS = /\uFDD3([\w-]*)\uFDD3/g

export function hasUnknown(text: string): boolean {
  return UNKNOWN_MARK.test(text)
}

export function startsUnknown(text: string): boolean {
  const code = text.length > 0 ? text.charCodeAt(0) : 0
  return code >= 0xfdd0 && code <= 0xfdd3
}

export function isLiteral(text: string): boolean {
  return !ANY_MARK.test(text)
}

/** Stands for a file's text, which is only read if something runs it. */
export function contentsOf(path: string): string {
  return CONTENTS + Buffer.from(path).toString('base64url') + CONTENTS
}

/** The files whose text is part of `text`. */
export function filesIn(text: string): string[] {
  const paths: string[] = []
  if (text.includes(CONTENTS)) fillContents(text, (path) => (paths.push(path), ''))
  return paths
}

export function fillContents(text: string, read: (path: string) => string): string {
  if (!text.includes(CONTENTS)) return text
  return text.replace(FILE_MARKS, (_, encoded: string) => {
    const inner = Buffer.from(encoded, 'base64url').toString()
    return encoded.startsWith(HELD) ? fillContents(inner.slice(3), read) : read(inner)
  })
}

/** Puts `replacement` wherever any text at all could stand. */
export function replaceUnknown(text: string, replacement: string): string {
  return text.replace(FILE_MARKS, UNKNOWN).replace(/[\uFDD0-\uFDD3]+/g, replacement)
}

/** For all that leaves the reader: marks become `…`. */
export function showMarks(text: string): string {
  if (text === UNKNOWN) return '…'
  return isLiteral(text) ? text : text.replace(SHOWN_AS_ONE, (marks) => (marks === ENTRY ? '' : '…'))
}

/** Text that is not known, but that a guard has shown not to be empty. */
export const NOT_EMPTY: string = UNKNOWN + SOME_NAME

/** It has no mark and no wildcard, so it stands for itself alone. */
export function isExact(word: string): boolean {
  return !/[*?[\uFDD0-\uFDD4\uFDE3]/.test(word)
}

/** One word that stands for any of these: some name in their folder if they are ordinary names, or else unknown. */
export function anyOf(words: readonly string[]): string {
  const [first = UNKNOWN] = words
  if (words.every((word) => word === first)) return first
  let folder = first.slice(0, first.lastIndexOf('/') + 1)
  for (const word of words)
    while (!word.startsWith(folder)) folder = folder.slice(0, folder.slice(0, -1).lastIndexOf('/') + 1)
  const isOrdinary = (word: string): boolean =>
    /^(?!.*\/\.)[\w\uFDD4][\w./=,:+\uFDD4-]*$/.test(word.slice(folder.length))
  return words.every(isOrdinary) ? folder + SOME_NAME : UNKNOWN
}

/** Unknown as a word, but read as `text` if something runs it, since code keeps most of its meaning through an edit. */
export function somethingLike(text: string): string {
  return text.startsWith(CONTENTS + HELD) && text.indexOf(CONTENTS, 1) === text.length - 1
    ? text
    : contentsOf(`\0\0\0${text}`)
}

/** In a list, a glob or unknown text may be any number of words. */
export function standsForMany(word: string): boolean {
  return word.includes('*') || (word !== '' && replaceUnknown(word, '') === '')
}
