// A scratch project with real uncommitted work, and an agent that runs real commands in it through the gate's hooks.
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { readConfig, type Stop } from '@dsh-gates/rules-core'
import { isFolder, readScript } from '@dsh-gates/rules-core/facts'
import { fileEffect, read } from '@dsh-gates/rules-core/shell'
import { schemas } from '../../src/config/schema.ts'
import { createGate } from '../../src/plugin/gate.ts'
import { buildShop } from './shop.ts'

export type Project = ReturnType<typeof createProject>

export function createProject(options = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stakes-')))
  const home = join(root, 'home')
  const cwd = join(home, 'shop')
  const { sh, env } = buildShop(cwd, home, options)
  const context = { cwd, workspace: cwd, home, dshHome: join(home, '.dsh') }
  return { root, ...context, context, env, sh, [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true }) }
}

export function createAgent(project: Project, config: object = {}, workspace = project.workspace) {
  const { home, dshHome, env } = project
  let processes = 0
  const sandboxed = () => (processes++, Promise.reject(new Error('no sandbox')))
  const host = { home, dshHome, keep: (create) => create(), warn: () => {}, sandboxed }
  const gate = createGate(readConfig(schemas().denylist, config), host as never)
  const session = { depth: 0, workspace, hasCommands: true, root: {} }
  const { signal } = new AbortController()

  // What has changed in the last moments before a call may count as that call's work.
  const settled = setTimeout(30)

  /** The file system's clock lags. In DSH, a tool takes longer to start than that clock takes to catch up. */
  async function nextTick() {
    const [now, probe] = [Date.now() + 2, join(project.root, 'clock')]
    do {
      await setTimeout(2)
      writeFileSync(probe, 'tick')
    } while (statSync(probe).ctimeMs <= now)
  }

  async function play(details: object, act: () => void, answer: 'yes' | 'no') {
    const call = { tool: 'bash', args: {}, session, cwd: workspace, ...details } as never
    await settled
    processes = 0
    const gathered = gate.gather!(call, signal)
    const facts = await gathered
    const findings = [...(gate.decide!(call, facts) as Stop[])]
    const result = { findings, rules: findings.map(({ rule }) => rule), waited: gathered !== facts }
    if (findings.some(({ action }) => action === 'deny' || answer === 'no')) return { ...result, ran: false }
    const late = await gate.before!(call, facts, signal)
    if (late) findings.push(late)
    if (late && answer === 'no') return { ...result, ran: false }
    await nextTick()
    act()
    const advice = gate.settle!(call, { failed: false } as never, undefined)
    return { ...result, ran: true, processes, note: advice?.note, copy: advice?.copy }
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
      await nextTick()
      project.sh(script)
      await setTimeout(30)
    },
    undo: async (argument: string) =>
      (await gate.commands!.undo!.run(argument, session as never)).map((line) => (line as { en: string }).en),
  }
}
