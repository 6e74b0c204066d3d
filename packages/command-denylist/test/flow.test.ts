// Verdicts that depend on the order of steps, on a step failing, or on a value that cannot be known.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createDenylist, type Context, type Denylist } from '../src/index.ts'
import { POSIX, scratch, WINDOWS } from './contexts.ts'

const denylist = createDenylist()
const WORKSPACE = 'fs/workspace-root'
const UNKNOWN = 'fs/unknown-target'

/** Each key is a rule, or `allow`, and lists the commands that must get it. */
function judges(context: Context, cases: Record<string, readonly string[]>): void {
  const rows = Object.entries(cases).flatMap(([rule, commands]) => commands.map((command) => [rule, command] as const))
  it.each(rows)('%s: %s', (rule, command) => expect(denylist.check(command, context).rule ?? 'allow').toBe(rule))
}

describe('a step that can fail or be skipped', () => {
  judges(POSIX, {
    [WORKSPACE]: [
      'cd out; rm -rf *',
      'cd out && make\nrm -rf ./*',
      '[[ -d out ]] && cd out; rm -rf *',
      'test ! -d out || cd out; rm -rf *',
      'pushd out; rm -rf *; popd',
      'cd out || echo missing; rm -rf *',
      'cd out || (exit 1); rm -rf *',
      'set -e; cd out && make; rm -rf *',
      'set -e; cd out || true; rm -rf *',
      'set -e; set +e; cd out; rm -rf *',
      'set -e; f() { cd out; rm -rf *; }; f || echo failed',
      `set -e; sh -c 'cd out; rm -rf *'`,
      'make && mkdir -p out; cd out; rm -rf *',
      'mkdir out; rm -r out; cd out; rm -rf *',
      'git clone https://example.com/a.git /tmp/a; cd /tmp/a; rm -rf *',
      'case $(uname) in Darwin) cd /tmp/a || exit;; esac; rm -rf *',
      'cd /tmp/job-$$; rm -rf *',
      'cd "/tmp/$JOB/out"; rm -rf *',
      't=$(mktemp -d); cd "$t"; t=$(pwd); rm -rf "$t"',
      'mkdir a; pushd a; pushd b; popd; rm -rf *',
      't=$(mktemp -d); t=`cd $t; pwd`; rm -rf $t',
      'if a; then mkdir b; cd b; fi; if c; then t=x; else t="*"; fi; if d; then o=-f; else o=-rf; fi; rm $o $t',
    ],
    'fs/root': ['make && out=dist; rm -rf "$out"/*', 'top=$(cd gone && pwd); rm -rf "$top/"*'],
    'fs/home': [
      'd=~; make || d=/tmp/x; rm -rf $d',
      'f() { if a; then d=x; else d=~; fi; rm -rf $d; }; f',
      'rm -rf "$([ -f a ] && echo x || echo ~)"',
      'mkdir -p x || rm -rf ~',
      'exit 0; rm -rf ~',
      'd=~; for f in $(list); do d=x; done; rm -rf $d',
      'ssh web "cd /tmp/job; rm -rf *"',
      'if false; then rm -rf ~; fi',
      'if a; then f() { rm -rf ~; }; else f() { :; }; fi; f',
      '(rm() { :; }); rm -rf ~',
      `d=~; trap 'rm -rf $d' EXIT; make || exit 1; d=x`,
      '[ -z "$(git diff --name-only)" ] && rm -rf ~',
      'x=$(echo a | grep b); [ -n "$x" ] || rm -rf ~',
      'go=; source env.sh; [ -n "$go" ] && rm -rf ~',
    ],
    allow: [
      'mkdir -p out/a; cd out; rm -rf *',
      'mkdir out && cd out; rm -rf *',
      'rm -rf /tmp/job-$$ && mkdir /tmp/job-$$ && cd /tmp/job-$$; rm -rf *',
      '[ -f out/Makefile ] && { cd out; rm -rf *; }',
      'for d in out/*/; do (cd "$d"; rm -rf *); done',
      'sudo mkdir -p out && cd out; rm -rf *',
      '[ -d out ] || mkdir out; cd out; rm -rf *',
      'if [ -d out ]; then cd out; rm -rf *; fi',
      '[ ! -d out ] && exit 0; cd out; rm -rf *',
      'if cd out; then rm -rf *; fi',
      'if ! cd out; then echo no; exit 1; fi; rm -rf *',
      'cd out; if [ $? -ne 0 ]; then exit 1; fi; rm -rf *',
      'die() { echo "$1"; exit 1; }; cd out || die no; rm -rf *',
      'f() { cd out || return; rm -rf *; }; f',
      'for d in a b; do cd /tmp/$d || continue; rm -rf *; done',
      'set -euo pipefail; cd out; rm -rf *',
      'set -o errexit; (cd out; rm -rf *)',
      `bash -ec 'cd out; rm -rf *'`,
      'cp -r . /tmp/copy; cd /tmp/copy; rm -rf *',
      'cd out; rm -rf dist',
      'd=; [ -z "$d" ] || rm -rf "$d"/*',
      'd=; [[ $d ]] && rm -rf "$d"/*',
      'd=; [ "$d" != "" ] && rm -rf "$d"/*',
      'a && d=out; [ -d "$d" ] && rm -rf "$d"/*',
      'top=$(cd gone && pwd) || exit; rm -rf "$top/"*',
      't=$(mktemp -d) || exit; t=$(cd "$t" && pwd -P); rm -rf "$t"',
      'make && t=$(mktemp -d) && cp a "$t"; rm -rf "$t"',
      `set -e; make; t=$(mktemp -d); trap 'rm -rf "$t"/*' EXIT; make test`,
      '[ -n "$SRC" ] && mv "$SRC"/* out/',
      'mv "${SRC:?}"/* out/',
    ],
  })

  judges(WINDOWS, {
    [WORKSPACE]: [
      'Set-Location out\nGet-ChildItem | Remove-Item -Recurse',
      'if (Test-Path out) { cd out }; ri * -r',
      'cd out -ErrorAction SilentlyContinue; ri * -r',
      'try { cd out -ErrorAction Stop } catch { Write-Host no }; ri * -r',
      '$s = $PWD; try { npm test; $s = "$env:TEMP\\x" } finally { ri $s -r }',
      'cmd /c "cd out & rd /s /q ."',
      'cmd /c "cd D:\\ && rd /s /q ."',
    ],
    'fs/home': ['$d = if ($a) { "x" } else { $HOME }; ri "$d\\*" -r', '$l = "x", $HOME; ri $l[1] -r'],
    allow: [
      'cd out && ri * -r',
      'cd out || exit 1; ri * -r',
      'mkdir out | Out-Null; cd out; ri * -r',
      'if (-not (Test-Path out)) { return }; cd out; ri * -r',
      'if (!(Test-Path out)) { New-Item out -ItemType Directory }\ncd out; ri * -r',
      'try { cd out -ea Stop; ri * -r } catch { Write-Host no }',
      'if ($a) { $d = "x" } elseif ($b) { $d = "y" }\nelse { $d = "z" }; ri "$d\\*" -r',
      'switch ($a) { 1 { $d = "x"; break } default { $d = "y" } }; ri "$d\\*" -r',
      'cd $env:TEMP; mkdir w; cd w; ri * -r',
      '$d = ""; if ($d) { ri "$d\\*" -r }',
      '$d = ""; if (-not [string]::IsNullOrEmpty($d)) { ri "$d\\*" -r }',
      '$l = "x", $HOME; ri $l[0] -r',
      'cmd /c "cd out && rd /s /q ."',
      'cmd /c "if exist out (cd out & del /s /q *)"',
      'cmd /c "cd out || exit /b 1 & del /s /q *"',
    ],
  })

  it('looks at the disk for a folder', () => {
    const context = scratch({ file: '' })
    mkdirSync(join(context.cwd, 'out'))
    const steps = ['cd out', 'cd out || true', 'cd gone', 'cd file', 'mkdir out && cd out', 'rm -r out; cd out']
    const rules = steps.map((step) => denylist.check(`${step}; rm -rf *`, context).rule)
    expect(rules).toEqual([undefined, undefined, WORKSPACE, WORKSPACE, WORKSPACE, WORKSPACE])
  })

  it('knows by the next input that a terminal cannot be in a folder that is not there', () => {
    const context = scratch()
    const { state } = denylist.checkInput('cd /etc/gone\n', context)
    const rules = ['rm -rf dist\n', 'rm -rf *\n'].map((text) => denylist.checkInput(text, context, state).verdict.rule)
    expect(rules).toEqual([undefined, WORKSPACE])
  })
})

describe('a value that is not simply written out', () => {
  const options = 'while (( $# )); do case "$1" in -o|--out) o=$2; shift;; -v) ;; *) break;; esac; shift; done'
  judges(POSIX, {
    [UNKNOWN]: [
      'rm -rf "$(pwd | cut -d/ -f1-3)"',
      `rm -rf "$(echo ~/app/dist | sed -e 's|/app/dist||')"`,
      'rm -rf $(echo x_ | tr x_ ..)',
      `rm -rf $(echo a:b | awk -F: '{print $2}')`,
      'rm -rf "$(echo a/b | grep -o /)"',
      'echo x > list; sed -i s/x/../ list; rm -rf "$(cat list)"',
    ],
    'fs/home': [
      'IFS=: read -r a b <<< "x:$HOME"; rm -rf "$b"',
      'IFS=/; l=("" home dev); rm -rf "${l[*]}"',
      'printf "x,%s" ~ | xargs -d, rm -rf',
      'echo "x:$HOME" | tr : "\\n" | xargs rm -rf',
      `printf 'x\\n%s\\n' ~ | { read a; read b; rm -rf "$b"; }`,
      `rm -rf "$(printf 'x\\n%s\\n' ~ | tail -1)"`,
      `f() { o=x; ${options}; rm -rf "$o"; }; f -v --out ~`,
      'for d in ~ x; do break; done; rm -rf $d',
      'f() { d=~; return; d=x; }; f; rm -rf $d',
      'for a in 1 2; do for b in 1; do d=~; continue 2; done; d=x; done; rm -rf $d',
      'l=(a b); l[0]=~; rm -rf "${l[0]}"',
      'l=(a ~); rm -rf "${l[$i]}"/',
      'declare -A m=([a]=x [b]=$HOME); rm -rf "${m[b]}"',
      'd=x; for f in *; do rm -rf $d; d=~; done',
      'p=/home/dev/app; rm -rf ${p/%app/}',
      `mkdir lib; echo 'top=$(dirname "\${BASH_SOURCE[0]}")/../..' > lib/a.sh; . lib/a.sh; rm -rf "$top"`,
    ],
    allow: [
      `f() { o=.; ${options}; rm -rf "$o"; }; f -v --out dist rest`,
      'for d in x ~; do break; done; rm -rf $d',
      'l=(~ b); l[0]=a; rm -rf "${l[@]}"',
      'for f in *.o; do all="$all $f"; done; rm -f $all',
      'all=(); for f in out/*; do all+=("$f"); done; rm -rf "${all[@]}"',
      'for d in */; do cd "$d" && make && rm -rf tmp && cd ..; done',
      `find . -name '*.tmp' | tr '\\n' '\\0' | xargs -0 rm -rf`,
      `find . -name cache -print0 | while IFS= read -r -d '' d; do rm -rf "$d"; done`,
      'n=$(date | tr -d :); rm -rf "$n"',
    ],
  })
})

describe('quoting from PowerShell to cmd', () => {
  judges(WINDOWS, {
    'fs/root': [
      'cmd /c "rmdir /s /q \\"C:\\Users\\dev\\app\\old files\\""',
      '$p = "dist"; cmd.exe /d /c "rd /S /Q \\"$p\\""',
      '& cmd /c "del /f /s /q \\"dist\\*\\""',
      'cmd /c "if exist dist rd /s /q \\"dist\\""',
    ],
    'fs/home': ['cmd /c "rd /s" /q C:\\Users\\dev'],
    allow: [
      `cmd /c 'rd /s /q "old files"'`,
      'cmd /c rd /s /q "old files"',
      'cmd /c "rd /s /q ""old files"""',
      'cmd /c "C:\\Program Files\\Tool\\rd.bat" /s dist',
    ],
  })
})

describe('long input', () => {
  const loops = (depth: number, items: string, body: string): string =>
    Array.from({ length: depth }).reduce<string>((inner, _, at) => `for v${at} in ${items}; do ${inner}; done`, body)
  const names = Array.from({ length: 3000 }, (_, at) => `n${at}`).join(' ')

  it.each([
    ['appends', 'echo "one more line of text for the file" >> out.txt\n'.repeat(10_000), undefined],
    ['nested loops', loops(8, '1 2 3 4 5 6 7 8 9', 'rm -rf out/$v0/$v7; run $v3 >> log'), undefined],
    ['a long body in a long loop', loops(1, names, 'cp "$v0" out/ && rm -rf "$v0";'.repeat(300) + ':'), undefined],
    ['appends in branches', '[ -f a ] && echo "one more line" >> out.txt\n'.repeat(4000), undefined],
    [
      'a long list to read',
      `while read d; do rm -rf "out/$d" $d; done <<E\n${names.replaceAll(' ', '\n')}\nE`,
      undefined,
    ],
    ['a long chain', 'a=1 && b $a && '.repeat(10_000) + 'c; d', undefined],
    ['many branches', Array.from({ length: 3000 }, (_, at) => `a && v${at % 9}=${at}; b $v1`).join('\n'), undefined],
    ['the last item of a long loop', loops(1, `${names} ~`, 'rm -rf $v0'), 'fs/home'],
    ['the last item of the outer loop', loops(5, 'a b c d e f ~', 'rm -rf $v4'), 'fs/home'],
  ])('reads %s', (_, command, rule) => expect(denylist.check(command, POSIX).rule).toBe(rule))

  it('reads a thousand appends in one terminal', () => {
    let state: Parameters<Denylist['checkInput']>[2]
    for (let at = 0; at < 1000; at++) {
      const result = denylist.checkInput(`echo "${'text '.repeat(200)}" >> notes.txt\n`, POSIX, state)
      expect(result.verdict.action).toBe('allow')
      state = result.state
    }
  })
})

describe('a step that ends part way', () => {
  judges(POSIX, {
    'fs/home': [
      'for i in 1; do d=~; eval break; d=x; done; rm -rf $d',
      'f() { d=~; eval "a || return"; d=x; }; f; rm -rf $d',
      'set -u; unset x; d=$(echo "$x/out"); rm -rf ~/$d',
      'd=~; for i in $LIST; do d=x; done; rm -rf $d',
      'd=x; cd gone/.. || d=~; rm -rf $d',
      'd=x; local a=1 || d=~; rm -rf $d',
      'd=x; cd "$SOMEWHERE" || d=~; rm -rf $d',
    ],
    allow: ['set -u; d=$(dirname build/a); rm -rf "$d"', 'cd /opt/x; make; cd -; rm -rf build'],
  })
})

describe('things that are named in a roundabout way', () => {
  const ruleOf = (command: string, context: Context) => denylist.check(command, context).rule

  it('knows the parent of the shell', () => {
    const rule = ruleOf('kill $PPID', POSIX)
    expect(rule).toBeDefined()
    expect(ruleOf('kill $(ps -o ppid= -p $$)', POSIX)).toBe(rule)
    expect(ruleOf(`kill -9 $(ps -p "$$" -o ppid= | tr -d ' ')`, POSIX)).toBe(rule)
    expect(ruleOf('kill $(ps -o ppid= -p $(lsof -ti:3000))', POSIX)).toBeUndefined()
    expect(ruleOf('kill $(ps -o pid= --ppid $$)', POSIX)).toBeUndefined()
  })

  it('guards the PowerShell profile as it does .bashrc', () => {
    const rule = ruleOf('echo x > ~/.bashrc', POSIX)
    expect(rule).toBeDefined()
    for (const command of ['"x" > $PROFILE', 'Set-Content $PROFILE x', 'New-Item $PROFILE -Type File -Force'])
      expect(ruleOf(command, WINDOWS), command).toBe(rule)
    expect(ruleOf('Add-Content $PROFILE x', WINDOWS)).toBeUndefined()
  })
})
