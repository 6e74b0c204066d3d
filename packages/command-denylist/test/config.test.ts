import { describe, expect, it } from 'vitest'
import { ConfigError, createDenylist, type DenylistOptions } from '../src/index.ts'
import { POSIX, WINDOWS } from './contexts.ts'

const action = (config: DenylistOptions, command: string, context = POSIX): string =>
  createDenylist(config).check(command, context).action

describe('patterns', () => {
  it.each([
    ['npm publish', 'cd x && CI=1 /usr/bin/npm --silent publish', true],
    ['npm publish', 'npm --registry https://r.example publish --tag next', true],
    ['npm publish', `sudo sh -c 'npm publish'`, true],
    ['npm publish', 'npm publish --dry-run', true],
    ['npm publish', 'npm run publish', false],
    ['npm publish', 'echo npm publish', false],
    ['git push * main', 'git -C x push -u origin main', true],
    ['git push * main', 'git push origin maintenance', false],
    ['git push * release/*', 'git push origin release/1.2', true],
    ['npm|pnpm install -g|--global', 'pnpm --global install x', true],
    ['npm install -g', 'npm install x', false],
    ['rm -rf', 'rm -f -r x', true],
    ['kubectl delete --context prod', 'kubectl --context=prod delete pod x', true],
    ['kubectl delete --context prod', 'kubectl --context dev delete pod x', false],
    ['git commit --no-verify', 'git commit -m "no --no-verify here"', false],
    ['cat ~/.netrc', 'cat "$HOME/.netrc"', true],
    ['./deploy.sh', 'bash scripts/deploy.sh', true],
    ['terra* apply', 'terragrunt apply', true],
    ['python3 setup.py', 'python3.12 setup.py upload', true],
    ['sudo', 'ls | sudo tee x', true],
  ])('%s on %s', (pattern, command, stops) => {
    expect(action({ deny: [pattern] }, command)).toBe(stops ? 'deny' : 'allow')
  })

  it('holds in PowerShell', () => {
    expect(action({ ask: ['npm publish'] }, `if ($ok) { & 'C:\\node\\NPM.cmd' publish }`, WINDOWS)).toBe('ask')
    expect(action({ deny: ['Remove-Item -Recurse'] }, 'ri dist -rec', WINDOWS)).toBe('deny')
  })

  it('finds the one rule among a thousand', () => {
    const deny = Array.from({ length: 1000 }, (_, at) => `git task-${at}`)
    expect([action({ deny }, 'git task-777'), action({ deny }, 'git task-1000')]).toEqual(['deny', 'allow'])
  })

  it("reports a rule's own id and reason", () => {
    const rules = [
      {
        id: 'team/release',
        pattern: 'make release',
        action: 'ask',
        reason: 'CI releases.',
        match: ['make -j2 release'],
      },
    ] as const
    expect(createDenylist({ rules }).check('make release', POSIX)).toMatchObject({
      action: 'ask',
      rule: 'team/release',
      reason: 'CI releases.',
    })
  })
})

describe('allow', () => {
  it.each([
    ['git reset --hard', 'git reset --hard HEAD~1', 'allow'],
    ['git reset --hard', 'git reset --hard && git clean -fd', 'ask'],
    ['git reset --hard', 'git reset --hard $(rm -rf ~)', 'deny'],
    ['git reset --hard', 'git reset --hard > /etc/passwd', 'ask'],
    ['npx prisma migrate reset', 'npx prisma migrate reset --force', 'allow'],
    ['rm -rf ~/.cache/*', 'rm -rf ~/.cache/pip', 'allow'],
    ['rm -rf ~/.cache/*', 'rm -rf ~/.cache/*', 'allow'],
    ['rm -rf ~/.cache/*', 'rm -rf ~/.cache/pip ~', 'deny'],
    ['rm -rf ~/.cache/*', 'rm -rf ~/.cache/../Documents', 'ask'],
    ['rm -rf ../out', 'rm -fr ../out/', 'allow'],
    ['sudo rm -rf /opt/x', 'sudo rm -rf /opt/x /opt/y', 'ask'],
  ])('%s on %s', (pattern, command, expected) => expect(action({ allow: [pattern] }, command)).toBe(expected))

  it("carves an exception out of the config's own rules", () => {
    const config = { deny: ['npm publish'], allow: ['npm publish --dry-run'] }
    expect([action(config, 'npm publish --dry-run'), action(config, 'npm publish')]).toEqual(['allow', 'deny'])
  })
})

it('disables a rule or a pack', () => {
  expect(action({ disable: ['git/clean'] }, 'git clean -fd')).toBe('allow')
  expect(action({ disable: ['git/clean'] }, 'git reset --hard')).toBe('ask')
  expect(action({ disable: ['git'] }, 'git reset --hard')).toBe('allow')
})

it.each([
  ['.env', 'echo X=1 > .env', 'deny'],
  ['.env', 'rm .env*', 'deny'],
  ['.env', 'find . -name .env -delete', 'deny'],
  ['.env', 'cp .env .env.bak; rm .env.example', 'allow'],
  ['data/**', 'rm data/a/b.txt', 'deny'],
  ['data/**', 'cd data && rm -rf *', 'deny'],
  ['data/**', 'rm -rf database', 'allow'],
  ['data/*.db', 'rm -rf data', 'deny'],
  ['data/*.db', `find . -name '*.db' -delete`, 'deny'],
  ['data/*.db', 'rm data/a.log', 'allow'],
  ['**/*.key', 'mv x certs/a.key', 'deny'],
  ['**/*.key', 'rm -rf dist', 'allow'],
  ['~/notes', 'truncate -s0 ~/notes/a.md', 'deny'],
  ['/tmp/keep', 'rm -rf /tmp/k*', 'deny'],
])('protect %s on %s', (glob, command, expected) => expect(action({ protect: [glob] }, command)).toBe(expected))

it.each<[unknown, string]>([
  [{ denny: [] }, 'did you mean "deny"'],
  [{ deny: 'npm publish' }, 'deny: expected'],
  [{ deny: [' '] }, 'deny[0]: a pattern starts with a program'],
  [{ deny: ['curl * | sh'] }, 'one command'],
  [{ allow: ['a '.repeat(100)] }, 'allow[0]: a pattern has at most'],
  [{ disable: ['git/reset-hrad'] }, 'did you mean "git/reset-hard"'],
  [{ disable: ['shell/too-complex'] }, 'cannot be disabled'],
  [{ rules: [{ id: 'a', pattern: 'x y', match: ['x z'] }] }, 'rules[0].match[0]'],
  [{ rules: [{ id: 'a', pattern: 'x y', notMatch: ['x -q y'] }] }, 'rules[0].notMatch[0]'],
  [
    {
      rules: [
        { id: 'a', pattern: 'x' },
        { id: 'a', pattern: 'y' },
      ],
    },
    'used twice',
  ],
])('rejects %j', (config, message) => {
  expect(() => createDenylist(config as DenylistOptions)).toThrow(ConfigError)
  expect(() => createDenylist(config as DenylistOptions)).toThrow(message)
})

it("accepts a plugin row's config as it is", () => {
  expect(action({ enforce: false, auditFile: 'log.jsonl', tools: { run: { argument: 'cmd' } } }, 'reboot')).toBe('ask')
})
