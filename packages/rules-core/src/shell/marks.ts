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

const UNKNOWN_MARK = /[\uFDD0-\uFDD3]/
const ANY_MARK = /[\uFDD0-\uFDD4]/
const FILE_MARKS = /\uFDD3([\w-]*)\uFDD3/g

export function hasUnknown(text: string): boolean {
  return UNKNOWN_MARK.test(text)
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
  if (!text.includes(CONTENTS)) return []
  return [...text.matchAll(FILE_MARKS)].map(([, path]) => Buffer.from(path!, 'base64url').toString())
}

export function fillContents(text: string, read: (path: string) => string): string {
  if (!text.includes(CONTENTS)) return text
  return text.replace(FILE_MARKS, (_, path: string) => read(Buffer.from(path, 'base64url').toString()))
}

/** Puts `replacement` wherever any text at all could stand. */
export function replaceUnknown(text: string, replacement: string): string {
  return text.replace(FILE_MARKS, UNKNOWN).replace(/[\uFDD0-\uFDD3]+/g, replacement)
}

/** For people: marks become `…`. */
export function showMarks(text: string): string {
  return replaceUnknown(text.replaceAll(NOT_EMPTY, UNKNOWN), '…').replaceAll(SOME_NAME, '…')
}

/** Text that is not known, but that a guard has shown not to be empty. */
export const NOT_EMPTY: string = UNKNOWN + SOME_NAME

/** It has no mark and no wildcard, so it stands for itself alone. */
export function isExact(word: string): boolean {
  return !/[*?[\uFDD0-\uFDD4]/.test(word)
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

/** Text that is not known, but in which the lines of `text` may still stand, should something run it. */
export function somethingLike(text: string): string {
  return `${UNKNOWN}\n${text}${UNKNOWN}`
}
