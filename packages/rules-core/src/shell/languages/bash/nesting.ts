import { LimitError, LIMITS, TOO_DEEP, TOO_MUCH } from '../../limits.ts'

const MAX_SEPARATORS = 135_000
const MAX_HEREDOCS_IN_A_LINE = 256
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '{': '}', '[': ']' }

/** Rejects, in linear time, the shapes that cost the parser seconds or hundreds of megabytes. */
export function checkShape(code: string): void {
  if (code.length <= 4 * LIMITS.depth) return
  if (occursOver(MAX_SEPARATORS, /[;&|\n]+|[<>`{]|\$\(/g, code)) throw new LimitError(TOO_MUCH)
  const manyHeredocs = (text: string): boolean => occursOver(MAX_HEREDOCS_IN_A_LINE, /<</g, text)
  if (manyHeredocs(code) && code.replaceAll('\\\n', '').split('\n').some(manyHeredocs)) throw new LimitError(TOO_MUCH)
  if (occursOver(LIMITS.depth, /[$<>][({[]/g, code) && nestsTooDeep(code)) throw new LimitError(TOO_DEEP)
}

function occursOver(times: number, pattern: RegExp, text: string): boolean {
  if (text.length <= times) return false
  for (let count = 0; count <= times; count++) if (!pattern.test(text)) return false
  return true
}

/** An estimate of how deep substitutions go. Quotes are followed only within a line, as a heredoc may hold any text. */
function nestsTooDeep(code: string): boolean {
  const open: { closer: string; quoted: boolean }[] = []
  let quoted = false
  const token =
    /\\.|(\$[({[]|[<>]\()|[()}\]"\n]|\bcase \S{1,99} in\s|\besac\b|('[^'$\n]{0,200}'|(?<=[\s(;])#[^$\n]{0,200})/g
  for (let match; (match = token.exec(code));) {
    const [text, opener, inert] = match
    if (inert !== undefined) token.lastIndex = quoted ? match.index + 1 : token.lastIndex
    else if (text === '"') quoted = !quoted
    else if (text === '\n') quoted = false
    else if (!quoted && text === open.at(-1)?.closer) quoted = open.pop()!.quoted
    else if (opener !== undefined || (open.length > 0 && !quoted && (text === '(' || text.startsWith('case')))) {
      if (open.push({ closer: CLOSERS[text.at(-1)!] ?? 'esac', quoted }) > LIMITS.depth) return true
      quoted = false
    }
  }
  return false
}
