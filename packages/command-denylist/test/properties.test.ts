import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { createDenylist, type Verdict } from '../src/index.ts'
import { corpus, POSIX, WINDOWS } from './contexts.ts'

/** Set DENYLIST_RUNS for a longer search. */
const RUNS = { seed: 20_270_102, numRuns: Number(process.env.DENYLIST_RUNS ?? 1500) }
const denylist = createDenylist({ protect: ['~/data/*.db'], deny: ['x * a*a*a*b * c'], allow: ['rm -rf ~/.cache/*'] })

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`
const quotePwsh = (text: string): string => `'${text.replace(/['‘’]/g, '$&$&')}'`
const stopped = (...names: string[]): fc.Arbitrary<string> =>
  fc.constantFrom(...names.flatMap(corpus).flatMap((row) => (row.expect === 'stop' ? [row.command] : [])))

type Wrap = (command: string) => string

const BASH_WRAPS: Wrap[] = [
  (command) => `ls\n${command}\necho done`,
  (command) => `true && {\n${command}\n} 2>&1 | tail -3`,
  (command) => `(\n${command}\n) &`,
  (command) => `if test -f x; then :; else\n${command}\nfi`,
  (command) => `for step in 1; do\n${command}\ndone`,
  (command) => `out=$(\n${command}\n)`,
  (command) => `bash -lc ${quote(command)}`,
  (command) => `sudo -E timeout 9 env A=1 sh -c ${quote(command)}`,
  (command) => `eval ${quote(command)}`,
  (command) => `printf %s ${quote(command)} | bash`,
  (command) => `code=${quote(command)}; bash <<< "$code"`,
]
const PWSH_WRAPS: Wrap[] = [
  (command) => `Get-Date\n${command}\n'done'`,
  (command) => `if ($ok) {\n${command}\n}`,
  (command) => `try {\n${command}\n} catch { }`,
  (command) => `& {\n${command}\n} | Out-Null`,
  (command) => `Invoke-Expression ${quotePwsh(command)}`,
  (command) => `pwsh -enc ${Buffer.from(command, 'utf16le').toString('base64')}`,
]
const BASH_DATA: Wrap[] = [
  (text) => `echo ${quote(text)} > notes.txt`,
  (text) => `git commit -m ${quote(text)}`,
  (text) => `grep -rn -e ${quote(text)} docs`,
  (text) => `cat > notes.md <<'END_OF_NOTES'\n${text}\nEND_OF_NOTES`,
  (text) => text.replace(/^/gm, '# '),
]
const PWSH_DATA: Wrap[] = [
  (text) => `Write-Host ${quotePwsh(text)}`,
  (text) => `${quotePwsh(text)} | Set-Content notes.txt`,
]

describe.each([
  { context: POSIX, commands: stopped('bash', 'more-bash'), wraps: BASH_WRAPS, data: BASH_DATA },
  { context: WINDOWS, commands: stopped('pwsh', 'more-pwsh'), wraps: PWSH_WRAPS, data: PWSH_DATA },
])('$context.shell', ({ context, commands, wraps, data }) => {
  it('wrapping or chaining a stopped command never lets it pass', async () => {
    const property = fc.property(commands, fc.array(fc.constantFrom(...wraps), { maxLength: 3 }), (command, chosen) => {
      const wrapped = chosen.reduce((text, wrap) => wrap(text), command)
      expect(denylist.check(wrapped, context).action, wrapped).not.toBe('allow')
    })
    await fc.assert(property, RUNS)
  })

  it('quoting it as data always does', async () => {
    const property = fc.property(commands, fc.constantFrom(...data), (command, wrap) => {
      expect(denylist.check(wrap(command), context), wrap(command)).toEqual({ action: 'allow', findings: [] })
    })
    await fc.assert(property, RUNS)
  })

  it('no text causes an error', async () => {
    const piece = fc.oneof(
      fc.tuple(commands, fc.nat(60), fc.nat(60)).map(([command, from, length]) => command.slice(from, from + length)),
      commands,
      fc.constantFrom(
        ...'\'"`$(){}[]<>|&;\\\n#*~%@,= \0\uFDD0\uFDD3\uFDE2'.split(''),
        '$(',
        '${',
        '<<E',
        '@"\n',
        '__proto__',
        'constructor',
      ),
      fc.string({ unit: 'binary', maxLength: 4 }),
    )
    const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const text = pieces.join('')
      const verdicts = [
        denylist.check(text, context),
        denylist.checkProgram(text, context),
        denylist.checkInput(`${text}\n`, context).verdict,
      ]
      for (const { rule, reason } of verdicts) expect(rule, reason).not.toBe('denylist/error')
    })
    await fc.assert(property, RUNS)
  })
})

describe('hostile input', () => {
  const fill = (unit: string): string => unit.repeat(1_000_000 / unit.length)
  const refusal = (cause: string): Verdict => ({
    action: 'deny',
    rule: 'shell/too-complex',
    reason: expect.stringContaining(cause),
  })

  it('refuses a command over 1 MB', () => {
    expect(denylist.check(`echo ${'a'.repeat(1_048_576)}`, POSIX)).toMatchObject(refusal('1 MB'))
  })

  it.each(['"$(', '"$(#)\n', '$(case a in a) ', '( ', 'if a; then ', 'sudo ', 'eval '])('refuses nested %j', (unit) => {
    expect(denylist.check(unit.repeat(2000), POSIX)).toMatchObject(refusal('64 levels'))
  })

  it.each([
    ['many commands', fill('a;')],
    ['folders that pile up', `git ${'-C a '.repeat(80_000)} clean -f`],
    ['edits of a long value', `x=${'a'.repeat(100_000)}; ${'y=${x//a/}; '.repeat(2000)}`],
    ['many names in a deep folder', `cd ${'/d'.repeat(25_000)} && git rm ${'a '.repeat(5000)}`],
    ['many heredocs', fill('<<E ').slice(0, 100_000)],
    ['a doubling variable', `a=x; ${'a=$a$a; '.repeat(60)}`],
    [
      'functions that multiply',
      `${Array.from({ length: 25 }, (_, at) => `f${at}() { f${at + 1}; f${at + 1}; }`).join(';')};f0`,
    ],
  ])('refuses %s', (_, command) => expect(denylist.check(command, POSIX)).toMatchObject(refusal('more work')))

  it.each(['(', '{', '"$(', '@{a='])('refuses nested %j in PowerShell', (unit) => {
    expect(denylist.check(fill(unit), WINDOWS)).toMatchObject(refusal('64 levels'))
  })

  it.each([
    ['a large heredoc', `cat > a <<E\n${fill('const a = `\\${b}` + c(d)\n'.replaceAll('`', ''))}E`],
    ['a long script', fill('cp "$a" build/ && git status\n').slice(0, 870_000)],
    ['a brace bomb', `echo ${'{a,b}'.repeat(200)}`],
    ['nested loops', `${'for a in 1 2 3 4; do '.repeat(20)}a;${' done;'.repeat(20)}`],
    ['a long name that is nearly a key', `cat ${'.key'.repeat(100_000)}x`],
    ['recursion', 'f() { f; f; }; f'],
    ['a near miss of a backtracking pattern', `x ${`${'a'.repeat(400)} `.repeat(2000)}`],
  ])('still sees the command after %s', (_, command) => {
    expect(denylist.check(`${command}\ngit reset --hard`, POSIX).rule).toBe('git/reset-hard')
  })
})
