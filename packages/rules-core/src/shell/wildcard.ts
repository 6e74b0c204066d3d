const SINGLE = /\[[!^]?[^\][\\]{1,64}\]|[?\\^$.+()[\]{}|]/g

export function hasWildcard(text: string): boolean {
  return /[*?[]/.test(text)
}

/**
 * Matches one word against a shell wildcard (`*`, `?`, `[a-z]`). Unlike in a path glob, `*` crosses `/`.
 * The pieces between stars are found left to right and never retried, so no pattern can backtrack.
 */
export function wildcard(pattern: string): (text: string) => boolean {
  if (!hasWildcard(pattern) || pattern.length > 1024) return (text) => text === pattern
  const pieces = pattern.split(/(?<!\[)\*+|\*+(?!\])/).map((piece, index, all) => {
    const source = piece.replace(SINGLE, toRegExp) + (index === all.length - 1 ? '$' : '')
    return new RegExp(source, index === 0 ? 'sy' : 'sg')
  })
  return (text) => {
    let from = 0
    for (const piece of pieces) {
      piece.lastIndex = from
      if (!piece.test(text)) return false
      from = piece.lastIndex
    }
    return true
  }
}

function toRegExp(token: string): string {
  if (token.length === 1) return token === '?' ? '.' : `\\${token}`
  // A backwards range matches nothing in a shell, but is an error in a RegExp.
  const members = token
    .slice(1, -1)
    .replace(/(.)-(.)|-/gs, (range, low = 'b', high = 'a') => (low <= high ? range : '\\-'))
  return `[${members.replace(/^!/, '^')}]`
}
