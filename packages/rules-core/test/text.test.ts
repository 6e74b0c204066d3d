import { expect, test } from 'vitest'
import { forLog } from '../src/host/decisions/mask.ts'
import { oneLine } from '../src/index.ts'

test.each([
  'psql postgres://admin:hunter2@db.example.com/shop',
  'redis-cli -u redis://:hunter2@cache.example.com flushall',
  'PGPASSWORD=hunter2 dropdb shop',
  'export AWS_SECRET_ACCESS_KEY="a hunter2 b"',
  "$env:API_TOKEN = 'hunter2'",
  'curl -H "Authorization: Bearer hunter2" https://api.example.com',
  "curl -H 'X-Api-Key: hunter2' https://api.example.com",
  'curl -u admin:hunter2 https://api.example.com',
  'curl "https://api.example.com/?access_token=hunter2&x=1"',
  'mysql -u root -phunter2 -e "DROP TABLE t"',
  'redis-cli -h cache -a hunter2 flushall',
  'sshpass -p hunter2 ssh web',
  'kubectl --token hunter2 delete ns prod',
  'vault login --password=hunter2',
  'git push -f https://ghp_hunter2hunter2hunter2@example.com/a.git',
  '{"client_secret":"hunter2"}',
  `${'x'.repeat(1980)} TOKEN="hunter2${'y'.repeat(500)}"`,
])('masks the credential in %.70s', (text) => {
  expect(forLog(text)).not.toContain('hunter2')
  expect(forLog(text)).toContain('***')
})

test.each([
  'git push -f origin main',
  'mkdir -p build && rm -rf ~/keys',
  'ssh -p 2222 git@example.com:team/app',
  'psql -p 5432',
])('leaves %s alone', (text) => expect(forLog(text)).toBe(text))

test('text cannot start a line, move the cursor or reorder itself', () => {
  expect(oneLine('a\nb\r\u001b[1m\u202e\u2028 é中')).toBe('a\\nb\\u{d}\\u{1b}[1m\\u{202e}\\u{2028} é中')
  expect(oneLine('abcdef', 3)).toBe('ab…')
})
