import { execFileSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { readScript } from '../../src/facts/index.ts'
import { read } from '../../src/shell/index.ts'

const CHANGES = String.raw`
  git init -q && mkdir sub && echo '-- a' > 'sub/a b.sql' && echo old > 数据.txt && seq 50 > moved && touch gone run kept
  git add -A && git -c user.name=t -c user.email=t@example.com commit -qm Start
  echo '++ b' > 'sub/a b.sql' && echo new > 数据.txt && printf '\0\1' > image && chmod +x run && echo new > 'say "x"'
  git mv moved sub/moved && git rm -q gone && git add -A && git diff --cached --binary > ../all.patch`

it.each(['git apply ../all.patch', 'patch -p1 < ../all.patch'])(
  '%s edits what real git put in the patch',
  (command) => {
    const home = realpathSync(mkdtempSync(join(tmpdir(), 'patches-')))
    onTestFinished(() => rmSync(home, { recursive: true }))
    const cwd = join(home, 'app')
    execFileSync('bash', ['-ec', `mkdir app && cd app ${CHANGES}`], { cwd: home })
    const changed = execFileSync('git', ['diff', '--cached', '--name-only', '--no-renames', '-z'], {
      cwd,
      encoding: 'utf8',
    })
    const { effects } = read(command, 'bash', { cwd, workspace: cwd, home, readFile: readScript })
    const edited = effects.flatMap((one) => (one.kind === 'file' && one.op === 'edit' ? one.paths.path : []))
    expect(edited.toSorted()).toEqual(
      changed
        .split('\0')
        .filter(Boolean)
        .map((name) => `${cwd}/${name}`)
        .toSorted(),
    )
    expect(edited).toHaveLength(8)
  },
)
