import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { readScript } from '../../src/facts/scripts.ts'
import { read } from '../../src/shell/index.ts'

/** Each run of the program `x`, with its arguments and, unless that is `/w`, its folder. */
function runs(command: string, files: Record<string, string>, cwd = '/w'): string[] {
  const { effects } = read(command, 'bash', { cwd, workspace: '/w', home: '/h', readFile: (path) => files[path] })
  return effects.flatMap((effect) => {
    if (effect.kind === 'unreadable') return effect.why
    if (effect.kind !== 'run' || effect.program !== 'x') return []
    return effect.args.join(' ') + (effect.origin.cwd === '/w' ? '' : ` @${effect.origin.cwd}`)
  })
}

function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'recipes-')))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

it('reads a script to its end that calls many others in a large package.json', () => {
  const scripts = { all: `${'npm run step && '.repeat(30)}x last`, step: 'true' }
  const files = { '/w/package.json': JSON.stringify({ scripts, description: 'a'.repeat(60_000) }) }
  expect(runs('npm run all', files)).toEqual(['last'])
})

describe('package scripts', () => {
  const scripts = { preclean: 'x pre', clean: 'x clean', postclean: 'x post', test: 'x test', loop: 'npm run loop' }
  const more = { 'b:1': 'x 1', 'b:2': 'x 2', 'b:2:z': 'x z', all: 'run-s b:* test', odd: 7 }
  const files = {
    '/w/package.json': JSON.stringify({ scripts: { ...scripts, ...more }, workspaces: ['apps/*'] }),
    '/w/apps/api/package.json': JSON.stringify({ name: '@shop/api', scripts: { test: 'x api' } }),
    '/w/broken/package.json': '{ "scripts": ',
  }

  it.each([
    ['npm run clean', 'pre', 'clean', 'post'],
    ['npm run -s clean --ignore-scripts -- "a\'s" --b', "clean a's --b"],
    ['npm t', 'test'],
    ['pnpm test --watch', 'test --watch'],
    ['yarn run test a', 'test a'],
    ['bun run test', 'test'],
    ['node --run clean', 'clean'],
    ['cd src/deep && npm test', 'test'],
    ['npm run all', '1', '2', 'test'],
    ['npm --prefix apps/api test; x after', 'api @/w/apps/api', 'after'],
    ['npm test -w apps/api', 'api @/w/apps/api'],
    ['pnpm -C apps/api run test', 'api @/w/apps/api'],
    ['pnpm --filter api test', 'api @/w/apps/api'],
    ['yarn workspace @shop/api test', 'api @/w/apps/api'],
    ['pnpm x not-a-script', 'not-a-script'],
    [`echo '{"scripts":{"test":"x new"}}' > package.json && npm test`, 'new'],
    ['pnpm --filter other test'],
    ['pnpm -r test'],
    ['bun test'],
    ['npm clean'],
    ['npm run odd; npm run constructor; npm run loop; npm run'],
    ['cd broken && npm test'],
    ['ssh host npm test'],
  ])('%s', (command, ...expected) => expect(runs(command, files)).toEqual(expected))

  it('finds a workspace that pnpm-workspace.yaml lists, from another workspace', () => {
    const pnpm = { ...files, '/w/package.json': '{}', '/w/pnpm-workspace.yaml': "packages:\n  - 'apps/*'\n" }
    expect(runs('pnpm -F @shop/api... test', pnpm, '/w/apps/web')).toEqual(['api @/w/apps/api'])
  })
})

describe('make', () => {
  const MAKEFILE = `# A comment: with a colon
OUT ?= build
LATE = $(NAME).bin
NAME := app # The space before this comment is part of the value.
SOURCES = a.c \\
  b.c
SOURCES += c.c
-include extra.mk missing.mk
define UNUSED
all: ; x never
endef
ifeq ($(MODE),fast)
  FLAG = -O2
else ifdef NAME
  FLAG = -g
else
  FLAG = never
endif
.PHONY: all clean
all: link ## Builds it
\t@x all $(FLAG) \${EXTRA}
link other: compile compile
\t-x $@ $< $(OUT)/$(LATE)
compile: FLAG = own
compile:
\t$(Q)x $(SOURCES:.c=.o) $(FLAG) \\
\t  $(patsubst %.c,%.d,$(SOURCES))
clean:: ; x first
clean::
ifneq ($(OUT),build)
\tx elsewhere
endif
\tx $(addprefix $(OUT)/,a b)
.env:
\tx env
test: .env
\tx test
`
  const files = { Makefile: MAKEFILE, 'extra.mk': 'EXTRA = e\n', '.env': '' }
  const under = (folder: string, all: Record<string, string>) =>
    Object.fromEntries(Object.entries(all).map(([name, text]) => [`${folder}/${name}`, text]))
  const COMPILE = 'a.o b.o c.o own a.d b.d c.d'
  const CASES = [
    ['', COMPILE, 'link compile build/app .bin', 'all -g e'],
    ['-j 4 MODE=fast OUT=o', COMPILE, 'link compile o/app .bin', 'all -O2 e'],
    ['other clean', COMPILE, 'other compile build/app .bin', 'first', 'build/a build/b'],
    ['clean OUT=o', 'first', 'elsewhere', 'o/a o/b'],
    ['test', 'test'],
    ['-B test', 'env', 'test'],
  ]

  it.each(CASES)('make %s', (args, ...expected) => {
    expect(runs(`make ${args}`, under('/w', files))).toEqual(expected)
    expect(runs(`make ${args}`, under('/w', { ...files, Makefile: MAKEFILE.replaceAll('\n', '\r\n') }))).toEqual(
      expected,
    )
  })

  it.each([
    ['make -n'],
    ['make missing'],
    ['make -C sub go; x after', 'sub @/w/sub', 'after'],
    ['make -f again.mk V=1', 'sub 1 @/w/sub'],
    ['make -f loop.mk', '…'],
  ])('%s', (command, ...expected) => {
    const more = {
      'sub/Makefile': 'ifndef V\nV =\nendif\ngo: ; x sub $(V)',
      'again.mk': 'a: ; $(MAKE) -C sub',
      'loop.mk': 'A = $(A)\ninclude loop.mk\na: b\n\tx $(A)\nb: a',
    }
    expect(runs(command, under('/w', { ...files, ...more }))).toEqual(expected)
  })

  it('gives up in silence on a Makefile whose variables grow without end', () => {
    const doubling = `A := xx\n${'A := $(A)$(A)\n'.repeat(60)}a: ; x $(A)`
    expect(runs('make; x after', { '/w/Makefile': doubling })).toEqual(['after'])
  })

  const hasMake = String(spawnSync('make', ['--version']).stdout).includes('GNU Make')
  if (!hasMake) console.info('Skipped: the comparison with the real make, which is not installed')
  it.skipIf(!hasMake).each(CASES)('agrees with the real make -n %s', (args, ...expected) => {
    const cwd = scratch()
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text)
    const printed = execFileSync('make', ['-n', ...args.split(' ').filter(Boolean)], {
      cwd,
      env: { PATH: process.env.PATH },
    })
    expect(runs(printed.toString(), {})).toEqual(expected)
  })
})

describe('just', () => {
  const justfile = `set dotenv-load := true
out := "build" # a comment
deep := out / "a" + '.o'
home := env_var_or_default("NOT_SET", "fallback")
alias c := clean

# The first is the default.
all: (clean "x") prepare && (clean "y")
    @x all {{ deep }} {{home}}

[private]
prepare:
    -x prepare \\
      {{justfile_directory()}}

clean what="tmp" *rest: prepare
    x clean {{what}} {{rest}}

[windows]
here:
    x windows
[unix]
[no-cd]
here:
    #!/usr/bin/env bash
    v=here
    x $v
`
  it.each([
    ['just', 'prepare /w', 'clean x', 'all build/a.o fallback', 'clean y'],
    ['just c', 'prepare /w', 'clean tmp'],
    ['just prepare clean a b c', 'prepare /w', 'clean a b c'],
    ['just out=o all', 'prepare /w', 'clean x', 'all o/a.o fallback', 'clean y'],
    ['cd sub && just prepare here', 'prepare /w', 'here @/w/sub'],
    ['just --list; just -n clean; just missing'],
  ])('%s', (command, ...expected) => {
    for (const text of [justfile, justfile.replaceAll('\n', '\r\n')])
      expect(runs(command, { '/w/justfile': text })).toEqual(expected)
  })
})

it('a script is read again once its file has changed, even to a text of the same length', () => {
  const file = join(scratch(), 'package.json')
  writeFileSync(file, 'one')
  expect(readScript(file)).toBe('one')
  writeFileSync(file, 'two')
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000)
  onTestFinished(() => void vi.restoreAllMocks())
  expect(readScript(file)).toBe('two')
  writeFileSync(file, 'three')
  expect(readScript(file)).toBe('three')
})
