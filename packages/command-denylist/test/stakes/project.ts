// A scratch project with real uncommitted work, and an agent that runs real commands in it through the gate's hooks.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { readConfig, type Stop } from '@dsh-gates/rules-core'
import { isFolder, readScript } from '@dsh-gates/rules-core/facts'
import { fileEffect, read } from '@dsh-gates/rules-core/shell'
import { schemas } from '../../src/config/schema.ts'
import { createGate } from '../../src/plugin/gate.ts'

/** Each file's content is its own name and state, so that any of it can be searched for afterwards. */
const SHOP = `
  put() { mkdir -p "$(dirname "$2")"; echo "$1 $2" > "$2"; }
  git init -q --bare ../remote.git; git init -q -b main; git remote add origin ../remote.git
  printf '.env\\n*.db\\ndata/\\nnode_modules\\ndist\\n*.log\\n' > .gitignore
  echo '{ "scripts": { "clean": "rm -rf dist data", "tidy": "rm -rf dist" } }' > package.json
  for file in README.md .env.example src/cart.js src/util.js docs/guide.md; do put committed $file; done
  git add -A; git commit -qm First; put committed docs/faq.md; git add -A; git commit -qm Second
  git branch merged HEAD~1
  for name in pushed spike; do git switch -qc $name main; put $name $name.js; git add -A; git commit -qm "Work on $name"; done
  git switch -q main; git push -q origin main pushed
`
const WORK = `
  put stashed src/util.js; git stash -q
  put edited src/cart.js; put untracked NOTES.md; put untracked src/new.js
  for file in .env dev.db data/uploads/photo.jpg; do put ignored $file; done
`
const OUTPUT = 'for file in node_modules/left/index.js dist/app.js debug.log; do put built $file; done'

export type Project = ReturnType<typeof createProject>

export function createProject({ clean = false } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stakes-')))
  const home = join(root, 'home')
  const cwd = join(home, 'shop')
  const names = { GIT_AUTHOR_NAME: 'dev', GIT_COMMITTER_NAME: 'dev', EMAIL: 'dev@example.com' }
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', ...names }
  const sh = (script: string) => execFileSync('bash', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' })
  mkdirSync(cwd, { recursive: true })
  sh([SHOP, clean ? '' : WORK, OUTPUT].join('\n'))
  const context = { cwd, workspace: cwd, home, dshHome: join(home, '.dsh') }
  return { root, ...context, context, env, sh, [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true }) }
}

export function createAgent(project: Project, config: object = {}, workspace = project.workspace) {
  const { home, dshHome, env } = project
  const sandboxed = () => Promise.reject(new Error('no sandbox'))
  const host = { home, dshHome, keep: (create) => create(), warn: () => {}, sandboxed }
  const gate = createGate(readConfig(schemas().denylist, config), host as never)
  const session = { depth: 0, workspace, hasCommands: true, root: {} }
  const { signal } = new AbortController()

  async function play(details: object, act: () => void, answer: 'yes' | 'no') {
    const call = { tool: 'bash', args: {}, session, cwd: workspace, ...details } as never
    const gathered = gate.gather!(call, signal)
    const facts = await gathered
    const findings = [...(gate.decide!(call, facts) as Stop[])]
    const result = { findings, rules: findings.map(({ rule }) => rule), waited: gathered !== facts }
    if (findings.some(({ action }) => action === 'deny' || answer === 'no')) return { ...result, ran: false }
    const late = await gate.before!(call, facts, signal)
    if (late) findings.push(late)
    if (late && answer === 'no') return { ...result, ran: false }
    // In DSH, a tool takes longer to start than the file system's clock takes to tick.
    await setTimeout(12)
    act()
    const advice = gate.settle!(call, { failed: false } as never, undefined)
    return { ...result, ran: true, note: advice?.note, copy: advice?.copy }
  }

  return {
    bash(command: string, answer: 'yes' | 'no' = 'no') {
      const start = { cwd: workspace, workspace, home, readFile: readScript, isFolder }
      const details = { shell: { dialect: 'bash', command }, effects: read(command, 'bash', start).effects }
      return play(details, () => spawnSync('bash', ['-c', command], { cwd: workspace, env, timeout: 20_000 }), answer)
    },
    write(path: string, text: string, answer: 'yes' | 'no' = 'no') {
      const act = () => {
        mkdirSync(dirname(join(workspace, path)), { recursive: true })
        writeFileSync(join(workspace, path), text)
      }
      return play({ tool: 'write', effects: [fileEffect('overwrite', path, workspace)] }, act, answer)
    },
    nextTurn: () => gate.observe!(session as never, { type: 'person-spoke' }),
    /** The person works in their editor, between two calls. */
    async person(script: string) {
      await setTimeout(30)
      project.sh(script)
      await setTimeout(30)
    },
    undo: async (argument: string) =>
      (await gate.commands!.undo!.run(argument, session as never)).map((line) => (line as { en: string }).en),
  }
}
