import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createDenylist } from '../src/index.ts'
import { createAgent, createProject } from './stakes/project.ts'

const INIT = 'git init -q -b main'
const COMMIT = 'git add -A && git commit -qm Start'
const UNTRACKED = `${INIT} && echo KEY=1 > .env`
const IGNORED = `${UNTRACKED} && echo .env > .gitignore`
const TRACKED = `${UNTRACKED} && ${COMMIT}`
const CHANGED = `${TRACKED} && echo TOKEN=2 >> .env`

/** The secrets that a command is asked about, in a new folder that `setup` has filled. */
async function secretsIn(setup: string, command: string, config = {}) {
  using project = createProject()
  project.sh(`mkdir ../app && cd ../app && mkdir src && echo a > src/a.js && ${setup}`)
  const cwd = join(project.home, 'app')
  const { findings } = await createDenylist(config).assess(command, { ...project.context, cwd, workspace: cwd })
  return findings.map(({ rule, display }) => /secrets in ~\/app\/(\S+) into/.exec(display!.en)?.[1] ?? rule)
}

describe('a command that stages files without naming them', () => {
  it.each([
    [UNTRACKED, 'git add -A && git commit -m x', ['.env']],
    [UNTRACKED, 'git add . && git add -A', ['.env']],
    [UNTRACKED, 'cd src && git add --all', ['.env']],
    [UNTRACKED, 'echo dist >> .gitignore && git add .', ['.env']],
    [`${UNTRACKED} && mkdir -p src/tls && echo k > src/tls/server.key`, 'git add src', ['src/tls/server.key']],
    [`${UNTRACKED} && echo k > id_ed25519`, 'git add .', ['.env', 'id_ed25519']],
    [IGNORED, 'git add -f .', ['.env']],
    [`${INIT} && touch $(seq 1001) && mkdir src/a && echo k > src/a/tls.key`, 'git add .', ['src/a/tls.key']],
    [`${INIT} && mkdir src/.venv && echo KEY=1 > src/.venv/.env`, 'git add -f src', ['src/.venv/.env']],
    [UNTRACKED, "cd src && git add '../.e*'", ['.env']],
    [CHANGED, 'git add -u', ['.env']],
    [CHANGED, 'git commit -am x', ['.env']],
    [TRACKED, 'git rm --cached .env && git add -A', ['.env']],
    [INIT, 'echo KEY=1 > .env.local && git add -A', ['.env.local']],
    [INIT, 'openssl genrsa -out tls.key && git add tls.key', ['tls.key']],
    ['true', 'git init && echo KEY=1 > .env && git add .', ['.env']],
    ['echo KEY=1 > .env', 'git init && git add . && git commit -m x', ['.env']],
  ])('after %s, %s asks', async (setup, command, secrets) => {
    expect(await secretsIn(setup, command)).toEqual(secrets)
  })

  it.each([
    [IGNORED, 'git add -A'],
    [IGNORED, 'git add .env'],
    [IGNORED, 'echo MORE=1 >> .env && git add -A'],
    [TRACKED, 'git add -A && git commit -am x'],
    [TRACKED, 'git add .env'],
    [`${TRACKED} && rm .env`, 'git add -A'],
    [`${CHANGED} && echo .env > .gitignore`, 'git rm --cached .env && git add -A'],
    [UNTRACKED, 'git add src'],
    [UNTRACKED, 'cd src && git add .'],
    [UNTRACKED, 'git add -u && git commit -am x'],
    [UNTRACKED, "git add -A -- . ':!.env'"],
    [UNTRACKED, 'git add -n .'],
    [UNTRACKED, 'echo .env >> .gitignore && git add -A'],
    [UNTRACKED, "printf 'dist\\n.env*\\n' > .gitignore; git add -A"],
    [UNTRACKED, 'cat >> .gitignore <<EOF\n/.env\nEOF\ngit add -A'],
    [UNTRACKED, 'mv .env .env.example && git add -A'],
    [`${INIT} && echo KEY= > .env.example && mkdir test && echo k > test/a.key && touch .env`, 'git add -A'],
    [`${INIT} && ln -s ../shop/.env .env`, 'git add -A'],
    ['echo KEY=1 > src/.env && echo .env > src/.gitignore', 'git init && git add .'],
  ])('after %s, %s runs', async (setup, command) => {
    expect(await secretsIn(setup, command)).toEqual([])
  })

  it('follows the config', async () => {
    expect(await secretsIn(UNTRACKED, 'git add .', { disable: ['secrets/commit'] })).toEqual([])
    expect(await secretsIn(IGNORED, 'git add .', { secrets: ['src/*.js'] })).toEqual(['src/a.js'])
  })

  it('keeps the verdict on the text when git cannot answer', async () => {
    expect(await secretsIn(`${IGNORED} && echo broken > .git/index`, 'git add .env; git add -A')).toEqual(['.env'])
  })

  it("starts no filter of the repository's config", async () => {
    using project = createProject()
    project.sh(`echo '* filter=mark' > .gitattributes && git config filter.mark.clean 'touch ../ran; cat'`)
    project.sh('touch -t 203001010000 $(git ls-files) && echo k > tls.key')
    const { rule } = await createDenylist().assess('git add -A', project.context)
    expect([rule, existsSync(join(project.home, 'ran'))]).toEqual(['secrets/commit', false])
  })
})

it.each([
  ['true', 'git add src/cart.js && git commit -m x', false],
  ['true', 'git add src && git commit -m x', false],
  ['rm .env', 'git add -A && git commit -am x', false],
  ['echo k > src/tls.key && echo tls.key >> .gitignore', 'git add src', true],
  ['mkdir src/many && cd src/many && touch $(seq 1001)', 'git add src', true],
])('after %s, whether %s waits for git is %s', async (setup, command, waited) => {
  using project = createProject()
  project.sh(setup)
  expect(await createAgent(project).bash(command)).toMatchObject({ ran: true, waited })
})
