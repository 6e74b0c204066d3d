import { contentsOf, Options, resolvePath, type Invocation } from '@dsh-gates/rules-core/shell'
import type { Facts, Pack } from '../engine/rule.ts'
import { changesEveryRow, dropsData } from '../engine/sql.ts'

const SQL_CLIENTS = [
  'psql|pgcli|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|litecli|duckdb|sqlcmd|osql|invoke-sqlcmd|sqlplus|usql|sql',
  'clickhouse|clickhouse-client|cqlsh|snowsql|trino|cockroach|influx',
  'bq query',
  'turso db shell',
  'wrangler d1 execute',
  'prisma db execute',
  'supabase db query',
  'heroku pg:psql',
  'manage.py|rails dbshell|dbconsole|db',
]
const MONGO_WIPE = /\.(?:dropDatabase|drop)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]|\bdropDatabase\s*:/

/** Everything that a client might run: its arguments, its input and the files that it is told to read. */
function scriptsOf(call: Invocation, facts: Facts): string[] {
  const { program, args, input = '', cwd, machine } = call
  // A seed or test script on disk rebuilds its own tables as a matter of course.
  if (program === 'sql' && call.script !== undefined) return []
  if (/^(?:sqlite3?|duckdb)$/.test(program)) {
    const [file = ':memory:'] = new Options(args, '-cmd -c -separator -init').operands
    if (file === ':memory:' || facts.isScratch(file, call)) return []
  }
  const values = args.map((arg) =>
    arg.replace(/^(?:--?[\w-]+=|-[a-zA-Z]*?[ceQq](?=[A-Z]{4}|drop|trunc|delete)|\.read |source |\\i )/, ''),
  )
  const files = machine
    ? []
    : values.filter((value) => /^\S+\.(?:sql|js)$/.test(value)).map((file) => contentsOf(resolvePath(file, cwd)))
  return [...values, input, ...files].map((text) => facts.withContents(text))
}

export const database: Pack = {
  id: 'database',
  about: "SQL through the usual clients, Redis, MongoDB, and frameworks' reset commands.",
  rules: [
    {
      id: 'database/drop',
      action: 'ask',
      reason: 'drops or empties a database, table or column',
      instead: 'Take a dump first, as with `pg_dump name > backup.sql`, and have the user confirm',
      commands: [...SQL_CLIENTS, 'dropdb|pg_dropcluster', 'mysqladmin|mariadb-admin * drop', 'pg_restore -c|--clean'],
      when: (call, facts) => /drop|admin|restore/.test(call.program) || scriptsOf(call, facts).some(dropsData),
      match: ["psql -c 'DROP TABLE users'", "echo 'truncate orders;' | mysql shop", 'dropdb shop'],
      notMatch: [
        'psql -c "SELECT \'drop table x\'"',
        "mysql -e 'SELECT TRUNCATE(1.5, 0)'",
        "sqlite3 :memory: 'DROP TABLE t'",
      ],
    },
    {
      id: 'database/every-row',
      action: 'ask',
      reason: 'deletes or updates every row of a table',
      instead: 'Add a WHERE clause',
      commands: SQL_CLIENTS,
      when: (call, facts) => scriptsOf(call, facts).some(changesEveryRow),
      match: ["psql -c 'DELETE FROM users'", "sqlite3 app.db 'UPDATE users SET admin = 1 WHERE 1=1'"],
      notMatch: ["psql -c 'DELETE FROM users WHERE id = 7'", "psql -c 'EXPLAIN DELETE FROM users'"],
    },
    {
      id: 'database/redis-flush',
      action: 'ask',
      reason: 'deletes every key',
      instead: 'Delete keys by name, as in `redis-cli del session:1`',
      commands: ['redis-cli|valkey-cli|keydb-cli'],
      when: ({ args, input = '' }) => {
        const [command = '', key] = new Options(
          args,
          '-h -p -a -n -u -s --user --pass --cacert --cert --key --pattern',
          true,
        ).operands
        if (/^(?:del|unlink)$/i.test(command) && key === '*') return true
        return /^[ \t]*flush(?:all|db)(?=[\s;]|$)/im.test(`${command}\n${input}`)
      },
      match: ['redis-cli -n 2 FLUSHDB', 'echo flushall | redis-cli'],
      notMatch: ['redis-cli get flushall'],
    },
    {
      id: 'database/mongo-drop',
      action: 'ask',
      reason: 'drops or empties a database or collection',
      instead: 'Give `deleteMany` a filter, or take a `mongodump` first and have the user confirm',
      commands: ['mongosh|mongo', 'mongorestore|mongoimport --drop'],
      when: (call, facts) =>
        call.args.includes('--drop') || scriptsOf(call, facts).some((script) => MONGO_WIPE.test(script)),
      match: ["mongosh shop --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'"],
      notMatch: ["mongosh --eval 'db.users.deleteMany({ test: true })'", 'mongosh --eval \'db.users.dropIndex("a")\''],
    },
    {
      id: 'database/delete-store',
      action: 'ask',
      reason: 'deletes a topic, a bucket or a range of keys',
      instead: 'List what it holds, and have the user confirm',
      commands: [
        'kafka-topics|kafka-topics.sh --delete',
        'etcdctl del --prefix|--from-key',
        'influx bucket delete',
        'rabbitmqctl reset|force_reset',
      ],
      match: ['kafka-topics.sh --delete --topic orders', 'etcdctl del / --prefix'],
      notMatch: ['kafka-topics.sh --list', 'etcdctl del /locks/a'],
    },
    {
      id: 'database/framework-reset',
      action: 'ask',
      reason: 'wipes whichever database the project is configured for',
      instead: 'Apply a forward migration, as with `npx prisma migrate deploy`, or have the user confirm the database',
      commands: [
        'prisma migrate reset',
        'prisma db push --force-reset|--accept-data-loss',
        'supabase db reset',
        'supabase stop --no-backup',
        'drizzle-kit push --force',
        'rails|rake * db:drop*|db:reset*|db:purge*|db:migrate:reset|db:schema:load|db:truncate_all|db:seed:replant',
        'manage.py|django-admin|django flush|reset_db|reset_schema',
        'manage.py|django-admin|django migrate * zero',
        'artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe',
        'console doctrine:database:drop|doctrine:schema:drop|d:d:d',
        'alembic downgrade base',
        'flask db downgrade base',
        'mix * ecto.drop|ecto.reset',
        'sequelize|sequelize-cli db:drop|db:migrate:undo:all',
        'typeorm*|mikro-orm schema:drop|schema:fresh|migration:fresh',
        'knex migrate:rollback --all',
        'flyway * clean',
        'liquibase * dropall|drop-all',
        'dotnet ef database drop',
        'dotnet ef database update 0',
        'diesel|sqlx database|db reset|drop',
        'dbmate|migrate drop',
        'wp db reset|drop|clean',
        'npm|pnpm|yarn|bun run db:reset|db:drop|db:wipe',
        'pnpm|yarn db:reset|db:drop|db:wipe',
      ],
      when: ({ args }) =>
        !args.some((arg) => /^(?:--env=testing|RAILS_ENV=test|--pretend|-T|-D|--tasks|--describe)$/.test(arg)),
      match: [
        'npx prisma migrate reset --force',
        'bin/rails db:drop db:create',
        'php artisan migrate:fresh --seed',
        'python manage.py flush',
      ],
      notMatch: ['npx prisma migrate dev', 'bin/rails db:migrate', 'python manage.py migrate'],
    },
  ],
}
