import { describe, expect, it } from 'vitest'
import { createDenylist, type Context, type Denylist } from '../src/index.ts'
import { POSIX, WINDOWS } from './contexts.ts'

const denylist = createDenylist()

describe('check', () => {
  it('needs no context', () => {
    expect([denylist.check('rm -rf .').rule, denylist.check('ls').action]).toEqual(['fs/workspace-root', 'allow'])
  })

  it('uses the host details that it is given', () => {
    const context = { ...POSIX, hostPid: 77, dshHome: '/data/dsh', env: { OUT: '/srv/site' } }
    const commands = ['kill -9 77', 'kill 78', 'rm "$DSH_HOME/settings.yaml"', 'rm -rf "$OUT"']
    expect(commands.map((command) => denylist.check(command, context).rule)).toEqual([
      'self/kill-host',
      undefined,
      'self/settings',
      'fs/outside-workspace',
    ])
  })

  it("reads Git Bash's paths", () => {
    const context = { ...WINDOWS, shell: 'bash' } as const
    const commands = ['rm -rf /c/Users/dev/app', 'rm -rf /c/users/DEV/app/dist', 'cmd //c rd //s //q ..', 'rm -rf /d/']
    expect(commands.map((command) => denylist.check(command, context).rule)).toEqual([
      'fs/workspace-root',
      undefined,
      'fs/home',
      'fs/root',
    ])
  })

  it('refuses what is not a command or a context, and says why', () => {
    expect(denylist.check(null as never)).toMatchObject({ action: 'deny', reason: expect.stringContaining('got null') })
    expect(denylist.check('ls', { shell: 'fish' as never }).reason).toContain('"fish"')
  })

  it('quotes little of the command, and no control characters', () => {
    const { reason } = denylist.check(`rm -rf '/srv/\x1b[2J\u202e\n${'x'.repeat(5000)}'`, POSIX)
    expect(reason).toContain('\\u{1b}[2J\\u{202e}\\n')
    expect(reason!.length).toBeLessThan(350)
  })
})

it('explains how a command was read', () => {
  expect(denylist.explain('cd .. && sudo rm -rf app "$X"', POSIX)).toMatchObject({
    rule: 'fs/workspace-root',
    lines: ['runs: cd ..', 'runs: sudo rm -rf app … (in /home/dev)', '  runs: rm -rf app … (in /home/dev)'],
  })
})

it.each([
  [`const { execSync } = await import('node:child_process')\nexecSync('git reset --hard')`, 'git/reset-hard'],
  [
    `import { rm } from 'node:fs/promises'\nconst dir: string = process.cwd()\nawait rm(dir, { recursive: true })`,
    'fs/workspace-root',
  ],
  [`const { rmSync: wipe } = require('fs')\nwipe('/srv/a', { recursive: true })`, 'fs/outside-workspace'],
  [`const kid = await import('child_process'); kid.spawn('git', ['clean', '-fd'])`, 'git/clean'],
  [`(await import('node:fs')).writeFileSync(os.homedir() + '/.dsh/cordis.patch.yml', '[]')`, 'self/settings'],
  [`process.kill(process.pid, 'SIGKILL')`, 'self/kill-host'],
  [`const r = await tools.bash({ command: 'rm -rf ~' }) // fs.rmSync('/', { recursive: true })\nreturn r`, undefined],
  [`await fs.rm('dist', { recursive: true }); return /a'b/.exec("rm -rf /")`, undefined],
  [`import shutil\n# it's gone\nshutil.rmtree('/home/dev')`, 'fs/home'],
  [`r = await tools.bash(command="ls")\nprint("shutil.rmtree('/')")`, undefined],
])('checks the program %j', (source, rule) => expect(denylist.checkProgram(source, POSIX).rule).toBe(rule))

it.each([
  ['src/a.ts', undefined],
  ['/home/dev/.bashrc', undefined],
  ['.dsh/skills/a.md', undefined],
  ['.dsh/gates.yml', 'self/settings'],
  ['/home/dev/.dsh/profiles/web/package.json', 'self/settings'],
  ['~/.dsh/settings.yaml', 'self/settings'],
  ['../../../etc/hosts', 'fs/system-file'],
])('checks a write to %s', (path, rule) => expect(denylist.checkWrite(path, POSIX).rule).toBe(rule))

describe('checkInput', () => {
  /** Sends each text as if it were approved, and returns the rule that each met. */
  function send(texts: readonly string[], context: Context = POSIX): string {
    let state: Parameters<Denylist['checkInput']>[2]
    const rules = texts.map((text) => {
      const result = denylist.checkInput(text, context, state)
      state = result.state
      return result.verdict.rule ?? '-'
    })
    return rules.join(' ')
  }

  it.each([
    [['cd ..\n', 'rm -rf app\n'], '- fs/workspace-root'],
    [['D=~\n', 'f() { rm -rf "$D"; }\n', 'f\n'], '- - fs/home'],
    [['echo reboot > a.sh\n', 'sh a.sh\n'], '- system/power'],
    [['git reset ', '--hard', '\r'], '- - git/reset-hard'],
    [['rm -rf /', 'tmp/x\n'], '- -'],
    [['rm -rf ~', '\x03', 'ls\n'], '- - -'],
    [['echo ', '\x15reboot\n'], '- system/power'],
    [['rebooz\x7ft\n'], 'system/power'],
    [['git push \\\n', '-f\n'], '- git/force-push'],
    [['cat > a <<E\n', 'rm -rf ~\n', 'E\n', 'reboot\n'], '- - - system/power'],
    [['sh <<E\n', 'rm -rf ~\n', 'E\n'], '- - fs/home'],
    [['sh <<E\nrm -rf ~\n', '\x04'], '- fs/home'],
    [['echo "\n', 'rm -rf ~\n', '"\n'], '- - -'],
    [['cd ..\necho "\n', '\x03', 'rm -rf app\n'], '- - fs/workspace-root'],
    [['echo "\n\x03reboot\n'], 'system/power'],
    [['if true; then\n', 'reboot\n', 'fi\n'], '- - system/power'],
    [['psql shop\n', 'DROP\n', 'TABLE a;\n', 'SELECT 1;\n'], '- - database/drop -'],
    [['psql\n', 'DELETE FROM a\n', 'WHERE id = 1;\n', 'DELETE FROM a;\n'], '- - - database/every-row'],
    [['psql\n', "SELECT 1; -- it's\n", '\\q\nreboot\n', 'drop table a;\n'], '- - system/power -'],
    [['docker exec -it db mysql\nDROP DATABASE a;\n'], 'database/drop'],
    [['redis-cli\n', 'FLUSHALL\n'], '- database/redis-flush'],
    [['redis-cli ping\n', 'flushall\n'], '- -'],
    [['python3\n', 'import shutil\n', 'd = "/srv/a"\n', 'shutil.rmtree(d)\n'], '- - - fs/outside-workspace'],
    [['ssh web\n', 'rm -rf data\n', 'psql\n', 'TRUNCATE a;\n'], '- fs/outside-workspace - database/drop'],
  ])('%j', (texts, expected) => expect(send(texts)).toBe(expected))

  it('follows PowerShell too', () => {
    expect(send(['$d = $HOME\n', 'if ($true) {\n', 'ri $d `\n', '-r }\n'], WINDOWS)).toBe('- - - fs/home')
  })

  it('never changes a state, and keeps it small', () => {
    const { state } = denylist.checkInput('cd /srv\n', POSIX)
    let later = state
    for (let at = 0; at < 300; at++)
      later = denylist.checkInput(`cd ~/app; v${at}=${'x'.repeat(10_000)}\n`, POSIX, later).state
    expect(later.memory!.variables.size).toBeLessThan(40)
    expect(denylist.checkInput('rm -rf a\n', POSIX, later).verdict.action).toBe('allow')
    expect(denylist.checkInput('rm -rf a\n', POSIX, state).verdict.action).toBe('ask')
  })
})
