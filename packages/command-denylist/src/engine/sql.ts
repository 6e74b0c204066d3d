const NOISE = /'(?:[^'\\]|\\[^])*'|--(?:\s.*|$)|--\w.*|\/\*[^]*?(?:\*\/|$)|^\s*(?:#|\\|\.[a-z]).*/gm
/** Text or a function's body, unless `DO` or `EXECUTE` runs it now. */
const DOLLAR_QUOTED = /(\b(?:do|execute)\s?(?:language \w+\s)?)?\$([a-z_]{0,63})\$[^]*?(?:\$\2\$|$)/gi
const STATEMENT_END = /;|^\s*go\s*$|\b(?:begin|then)\b(?=\s+(?:drop|truncate|delete|update)\b)|\$\w*\$/im
const DROPS =
  /\bdrop\s+(?:database|schema|table|keyspace|owned|tablespace)\b|^truncate\s+[^\s(]|^alter\s+table\b.{0,300}\b(?:drop\s+(?:column|partition)|truncate)\b/s
const CHANGES_ROWS = /^(?:with\b.*\)\s*|explain\s+analyze\s+)?(?:delete\s+\S|update\s+\S.{0,300}\bset\b)/s
const EVERY_ROW = /\bwhere\s+(?:true|1|1\s*=\s*1)\s*(?:$|returning\b)/

/** The statements of some SQL in lower case, without comments, client commands or the text of strings. */
function statementsOf(sql: string): string[] {
  const bare = sql
    .replace(/[^\S\n]+/g, ' ')
    .replace(/\n\s+/g, '\n')
    .replace(DOLLAR_QUOTED, (quoted, runner?: string) => (runner ? quoted : "''"))
    .replace(NOISE, (noise) => (noise.startsWith("'") ? "''" : ' '))
  return bare
    .toLowerCase()
    .split(STATEMENT_END)
    .map((statement) => statement.trim())
}

const withoutSubqueries = (statement: string): string =>
  statement.replace(/\(\s?select\b(?:[^()]|\([^()]{0,200}\)){0,500}\)/g, '')

export function dropsData(sql: string): boolean {
  if (!/drop|truncate/i.test(sql)) return false
  const madeHere = new Set<string | undefined>()
  return statementsOf(sql).some((statement) => {
    const made = /^create\s+(?:temp\w*\s+)?table\s+(?!if\s)([\w."]+)/.exec(statement)?.[1]
    if (made) madeHere.add(made)
    return DROPS.test(statement) && !madeHere.has(/^drop\s+table\s+(?:if exists )?([\w."]+)$/.exec(statement)?.[1])
  })
}

export function changesEveryRow(sql: string): boolean {
  if (!/delete|update/i.test(sql)) return false
  const statements = statementsOf(sql)
  if (statements.includes('rollback') && !statements.includes('commit')) return false
  return statements.some(
    (statement) =>
      CHANGES_ROWS.test(statement) &&
      (!/\b(?:where|limit|join)\b/.test(withoutSubqueries(statement)) || EVERY_ROW.test(statement)),
  )
}
