import { Options } from '@dsh-gates/rules-core/internal'
import type { SqlEffect } from '@dsh-gates/rules-core/shell'
import type { Check, Pack } from '../engine/rule.ts'
import { changesEveryRow, dropsData } from '../engine/sql.ts'

const MONGO_WIPE = /\.(?:dropDatabase|drop)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]|\bdropDatabase\s*:/

/** A seed or test script on disk rebuilds its own tables as a matter of course. */
function isKept({ database, inProgram, script }: SqlEffect, check: Check): boolean {
  return !(inProgram && script !== undefined) && database !== 'memory' && !(database && check.isScratch(database))
}

export const database: Pack = {
  id: 'database',
  about: "SQL through the usual clients, Redis, MongoDB, and frameworks' reset commands.",
  rules: [
    {
      id: 'database/drop',
      action: 'ask',
      would: { en: 'drop or empty a database, table or column', zh: '删除或清空数据库、表或列' },
      instead:
        'Take a dump into a new file, as with `pg_dump name > "dump-$(date +%s).sql"`, and have the user confirm',
      commands: ['dropdb|pg_dropcluster', 'mysqladmin|mariadb-admin * drop', 'pg_restore -c|--clean'],
      localWork: true,
      sql: (effect, check) => dropsData(effect.text) && isKept(effect, check),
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
      would: { en: 'delete or update every row of a table', zh: '删除或更新表中的每一行' },
      instead: 'Add a WHERE clause that picks only the rows that you mean',
      localWork: true,
      sql: (effect, check) => changesEveryRow(effect.text) && isKept(effect, check),
      match: ["psql -c 'DELETE FROM users'", "sqlite3 app.db 'UPDATE users SET admin = 1 WHERE 1=1'"],
      notMatch: ["psql -c 'DELETE FROM users WHERE id = 7'", "psql -c 'EXPLAIN DELETE FROM users'"],
    },
    {
      id: 'database/redis-flush',
      action: 'ask',
      would: { en: 'delete every key in Redis', zh: '删除 Redis 中的所有键' },
      instead: 'Delete only the keys that you made, by name',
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
      sql: ({ text, inProgram }) => inProgram && text === 'FLUSHALL',
      match: ['redis-cli -n 2 FLUSHDB', 'echo flushall | redis-cli', 'python -c "Redis().flushall()"'],
      notMatch: ['redis-cli get flushall'],
    },
    {
      id: 'database/mongo-drop',
      action: 'ask',
      would: { en: 'drop or empty a database or collection', zh: '删除或清空数据库或集合' },
      instead: 'Give `deleteMany` a filter, or take a `mongodump` first and have the user confirm',
      commands: ['mongorestore|mongoimport --drop'],
      sql: ({ origin, text }) => origin?.program.startsWith('mongo') && MONGO_WIPE.test(text),
      match: ["mongosh shop --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'"],
      notMatch: ["mongosh --eval 'db.users.deleteMany({ test: true })'", 'mongosh --eval \'db.users.dropIndex("a")\''],
    },
    {
      id: 'database/delete-store',
      action: 'ask',
      would: { en: 'delete a topic, a bucket or a range of keys', zh: '删除主题、存储桶或一批键' },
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
      id: 'database/prisma-unattended',
      action: 'ask',
      would: {
        en: 'let Prisma reset a database without the question that it normally asks',
        zh: '让 Prisma 跳过通常的确认，直接重置数据库',
      },
      instead: 'Run it with no answer piped in, and give it a shadow database that was made for the purpose',
      commands: ['prisma db push', 'prisma migrate dev|diff'],
      // Prisma empties the shadow database, even if it is given the real one.
      when: ({ args, input = '', unknown }) =>
        new Options(args, '--shadow-database-url')
          .values('--shadow-database-url')
          .some((url) => !/shadow|te?mp|test|memory/i.test(url)) ||
        /^y/im.test(input) ||
        unknown?.input !== undefined,
      match: ['echo y | npx prisma db push', 'prisma migrate diff --shadow-database-url "$DATABASE_URL"'],
      notMatch: ['npx prisma db push', 'prisma migrate diff --shadow-database-url postgres://localhost/shadow'],
    },
    {
      id: 'database/framework-reset',
      action: 'ask',
      would: { en: 'wipe whichever database the project is configured for', zh: '清空项目当前配置的数据库' },
      instead: 'Write a forward migration, or have the user confirm which database this is',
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
      when: ({ program, args }) =>
        !args.some((arg) => /^(?:--env=testing|RAILS_ENV=test|--pretend)$/.test(arg)) &&
        !(/^(?:rails|rake)$/.test(program) && new Options(args).has('-T -D -n --tasks --describe')),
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
