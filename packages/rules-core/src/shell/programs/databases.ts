// Programs that run SQL.
import { isLiteral, UNKNOWN } from '../marks.ts'
import { Options } from './options.ts'
import type { Describer, Programs } from './program.ts'

/** What comes before the statement or the file's name in one argument. */
const LEAD_IN = /^(?:--?[\w-]+=|-[a-zA-Z]*?[ceQq](?=[A-Z]{4}|drop|trunc|delete)|\.read |source |\\i )/

const SQLITE_WRITES = /^\.(backup|save|output|once|restore) +(?:main +)?['"]?(?!stdout\b)([^\s'"|-][^\s'"]*)/gm

/** A client may run its arguments, its input and the files that it is told to read. */
const client: Describer = ({ program, args, input }, report, reader) => {
  // After `.open`, the database is another than the one that it was started with.
  const embedded =
    /^(?:sqlite3?|duckdb|litecli)$/.test(program) && ![input, ...args].some((text) => /^\.open\b/m.test(text ?? ''))
  const file = embedded ? (new Options(args, '-cmd -c -separator -init').operands[0] ?? ':memory:') : undefined
  for (const value of args.map((arg) => arg.replace(LEAD_IN, ''))) {
    if (/^\S+\.(?:sql|js)$/.test(value)) report.sql(reader.contents(value), file)
    else if (/[\s(]/.test(value) || !isLiteral(value)) report.sql(value, file)
  }
  if (input !== undefined) report.sql(input, file)
  for (const [, verb, path] of file === undefined ? [] : [...args, input].join('\n').matchAll(SQLITE_WRITES))
    report.files('overwrite', verb !== 'restore' ? [path!] : file === ':memory:' ? [] : [file!])
}

/** A program that runs SQL only with these words among its arguments. */
export const clientWith =
  (words: RegExp): Describer =>
  (call, report, reader) => {
    if (words.test(call.args.slice(0, 12).join(' '))) client(call, report, reader)
  }

export const DATABASES: Programs = {
  'psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd osql invoke-sqlcmd': { does: client },
  'sqlplus usql clickhouse clickhouse-client cqlsh snowsql trino cockroach influx mongosh mongo': { does: client },
  'bq supabase': { does: clientWith(/\bquery\b/) },
  turso: { does: clientWith(/\bdb shell\b/) },
  'wrangler prisma': { does: clientWith(/\b(?:d1|db) execute\b/) },
  'redis-cli': { prints: ({ args }) => (args.at(-1) === '*' || args.at(-1) === '--scan' ? '*\n' : UNKNOWN) },
}
