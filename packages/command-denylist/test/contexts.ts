import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import type { Context } from '../src/index.ts'

export const POSIX: Context = { cwd: '/home/dev/app', workspace: '/home/dev/app', home: '/home/dev', shell: 'bash' }
export const WINDOWS: Context = {
  cwd: 'C:\\Users\\dev\\app',
  workspace: 'C:\\Users\\dev\\app',
  home: 'C:\\Users\\dev',
  shell: 'pwsh',
}

export interface Case {
  readonly command: string
  readonly expect: 'stop' | 'allow'
  readonly refused?: true
  readonly context: Context
}

export const CORPORA = ['bash', 'pwsh', 'more-bash', 'more-pwsh', 'everyday', 'patterns', 'spellings', 'faults']

export function corpus(name: string): Case[] {
  const lines = readFileSync(new URL(`corpus/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
  return lines.map((line) => {
    const row = JSON.parse(line)
    return { ...row, context: name.includes('pwsh') || row.shell === 'pwsh' ? WINDOWS : POSIX }
  })
}

/** A real home and workspace under the temp folder, removed after the test. `files` are relative to the workspace. */
export function scratch(files: Record<string, string | Uint8Array> = {}): {
  cwd: string
  workspace: string
  home: string
} {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'denylist-')))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const workspace = join(root, 'app')
  for (const folder of ['app/.git', 'app/.dsh', 'home/Documents']) mkdirSync(join(root, folder), { recursive: true })
  for (const [name, text] of Object.entries(files)) writeFileSync(join(workspace, name), text)
  return { cwd: workspace, workspace, home: join(root, 'home') }
}
