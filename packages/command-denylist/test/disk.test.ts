import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createDenylist, type Context } from '../src/index.ts'
import { scratch } from './contexts.ts'

const denylist = createDenylist()
const ruleFor = (command: string, context: Context): string | undefined => denylist.check(command, context).rule

it.each([
  ['rm -rf "$PWD"', 'fs/workspace-root'],
  ['rm -rf .git', 'fs/git-dir'],
  ['rm -rf ~', 'fs/home'],
  ['rm -rf ~/Documents', 'fs/outside-workspace'],
  ['rm ~/.dsh/cordis.patch.yml', 'self/settings'],
  ['git reset --hard', 'git/reset-hard'],
  ['rm -rf dist', undefined],
])('under the temp folder, %s is %s', (command, rule) => expect(ruleFor(command, scratch())).toBe(rule))

describe('links', () => {
  it.each([
    ['rm -rf docs', undefined],
    ['rm -rf docs/', 'fs/outside-workspace'],
    ['rm -rf docs/*', 'fs/outside-workspace'],
    ['rm -rf docs/not/yet/there', 'fs/outside-workspace'],
    ['cd docs && rm -rf old', 'fs/outside-workspace'],
    ['rm -rf docs/..', 'fs/home'],
    ['echo > passwd', 'fs/system-file'],
    ['rm passwd', undefined],
    ['rm -rf loop/x', undefined],
  ])('%s is %s', (command, rule) => {
    const context = scratch()
    symlinkSync(join(context.home, 'Documents'), join(context.cwd, 'docs'))
    symlinkSync('/etc/passwd', join(context.cwd, 'passwd'))
    symlinkSync('loop', join(context.cwd, 'loop'))
    expect(ruleFor(command, context)).toBe(rule)
  })

  it('knows a linked workspace by both names', () => {
    const { workspace: real, home } = scratch()
    const workspace = join(home, 'link')
    symlinkSync(real, workspace)
    const rules = ['rm -rf dist', `rm -rf ${real}`, 'rm -rf ./*'].map((command) =>
      ruleFor(command, { workspace, home }),
    )
    expect(rules).toEqual([undefined, 'fs/workspace-root', 'fs/workspace-root'])
  })
})

describe('scripts', () => {
  const files = {
    'wipe.sh': '#!/bin/sh\ncd "$(dirname "$0")"\nrm -rf "$1"\n',
    'tasks.sh': 'case "$1" in\n build) rm -rf "$(compute)" ;;\n reset) git reset --hard ;;\nesac\n',
    'self.sh': 'sh self.sh; sh self.sh\n',
    'endless.sh': `a=x; ${'a=$a$a; '.repeat(40)}`,
    'wipe.py': 'import shutil, pathlib\nshutil.rmtree(pathlib.Path(__file__).parent)\n',
    'wipe.ps1': '\uFEFFparam($Path)\r\nRemove-Item $Path -Recurse\r\n',
    'drop.sql': 'DROP TABLE users;\n',
  }

  it.each([
    ['./wipe.sh ~', 'fs/home'],
    ['bash wipe.sh dist', undefined],
    ['cat wipe.sh | sh -s ~', 'fs/home'],
    ['bash -n wipe.sh ~; cat wipe.sh', undefined],
    ['sh tasks.sh build', undefined],
    ['sh tasks.sh reset', 'git/reset-hard'],
    ['source tasks.sh "$WHAT"', 'git/reset-hard'],
    ['echo ls > tasks.sh; sh tasks.sh reset', undefined],
    ['sh self.sh', undefined],
    ['sh endless.sh', undefined],
    ['sh endless.sh; rm -rf .git', 'fs/git-dir'],
    ['python3 wipe.py', 'fs/workspace-root'],
    ['pwsh -File wipe.ps1 -Path .git', 'fs/git-dir'],
    ['psql -f drop.sql', 'database/drop'],
    ['mysql shop < drop.sql', 'database/drop'],
    ['sh missing.sh; sh /dev/zero; sh .git', undefined],
  ])('%s is %s', (command, rule) => expect(ruleFor(command, scratch(files))).toBe(rule))

  it('does not wait on a FIFO', () => {
    const context = scratch()
    execFileSync('mkfifo', ['pipe.sh', '.dsh/gates.yml'], { cwd: context.cwd })
    expect(denylist.check('sh pipe.sh', context).reason).toContain('expected a regular file')
  })
})

describe('the project file', () => {
  const withFile = (text: string | Uint8Array): ReturnType<typeof scratch> => scratch({ '.dsh/gates.yml': text })

  it.each([
    'deny: [make deploy]',
    '# team\rdeny: [make deploy]\r',
    '\uFEFFdeny:\r\n  - make deploy\r\n',
    '---\n# team\nask:\ndeny:\n- "make deploy"\n',
  ])('reads %j', (text) => {
    expect(denylist.check('make deploy', withFile(text))).toMatchObject({ action: 'deny', rule: 'project/deny' })
  })

  it.each(['', '\n', '# nothing yet\n'])('takes %j as no rules', (text) => {
    expect(ruleFor('make deploy', withFile(text))).toBeUndefined()
  })

  it.each([
    ['deny: [a]\nallow: [rm]\n', 'gates.yml:2:1: allow: a project file can only tighten'],
    ['ask: [a]\ndenny: [b]\n', 'gates.yml:2:1: denny: unknown key'],
    ['deny:\n  - a\n  - 7\n', 'gates.yml:3:5: deny[1]'],
    ['deny:\n\t- a\n', 'gates.yml:2:1'],
    ['deny: [a]\ndeny: [b]\n', 'gates.yml:2:1'],
    ['- a\n', 'gates.yml:1:1'],
    ['deny: [!!js process.exit()]\n', 'gates.yml:1:'],
    ['rules:\n  - id: a\n    pattern: b\n    match: [c]\n', 'gates.yml:4:13'],
    [Buffer.from('\uFEFFdeny: [a]', 'utf16le'), 'save it as UTF-8'],
  ])('reports the mistake in %j', (text, message) => {
    const verdict = denylist.check('ls', withFile(text))
    expect(verdict).toMatchObject({ action: 'ask', rule: 'project/invalid-file' })
    expect(verdict.reason).toContain(message)
  })

  it('reloads on change, and keeps its rules through a mistake', () => {
    const context = withFile('deny: [aa]')
    const path = join(context.workspace, '.dsh/gates.yml')
    const both = (): unknown[] => [ruleFor('aa', context), ruleFor('bbb', context)]
    expect(both()).toEqual(['project/deny', undefined])
    writeFileSync(path, 'deny: [bbb]')
    expect(both()).toEqual([undefined, 'project/deny'])
    writeFileSync(path, 'deny: [')
    expect(both()).toEqual(['project/invalid-file', 'project/deny'])
    rmSync(path)
    expect(both()).toEqual([undefined, undefined])
  })

  it("holds in subfolders, for file tools, and over the config's `allow`", () => {
    const context = withFile('deny: [make]\nprotect: [.env]')
    mkdirSync(join(context.cwd, 'sub'))
    expect(createDenylist({ allow: ['make'] }).check('make', { ...context, cwd: 'sub' }).action).toBe('deny')
    expect(denylist.checkWrite('../.env', { ...context, cwd: 'sub' }).rule).toBe('fs/protected')
  })
})
