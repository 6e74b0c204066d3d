import { oneLine, type Words } from '../../text.ts'

/** A mistake in a config file, or config that is saved but not in force. */
export interface ConfigProblem {
  readonly file: string
  readonly line?: number | undefined
  readonly column?: number | undefined
  readonly gate?: string | undefined
  /** It does not repeat the file and line. */
  readonly display: Words
}

export type FilePosition = Pick<ConfigProblem, 'file' | 'line' | 'column'>

export function problemAt({ file, line, column }: FilePosition, { en, zh }: Words, gate?: string): ConfigProblem {
  const display = { en: oneLine(en, 600), zh: oneLine(zh, 600) }
  return { file, line, column, gate, display }
}

/** `file:line:column`, as editors and terminals understand it. */
export function positionText({ file, line, column }: FilePosition): string {
  return [oneLine(file, 300), line, column].filter((part) => part !== undefined).join(':')
}

/** The problem on one line that starts with its position. */
export function located(problem: ConfigProblem): Words {
  const position = positionText(problem)
  return { en: `${position}: ${problem.display.en}`, zh: `${position}: ${problem.display.zh}` }
}
