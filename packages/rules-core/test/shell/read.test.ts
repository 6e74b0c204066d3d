import { describe, expect, it } from 'vitest'
import { resolvePath, wildcard } from '../../src/internal/index.ts'
import { read, type Language } from '../../src/shell/index.ts'

const POSIX = { cwd: '/home/dev/app', workspace: '/home/dev/app', home: '/home/dev' }
const WINDOWS = { cwd: 'C:/Users/dev/app', workspace: 'C:/Users/dev/app', home: 'C:/Users/dev' }

/** Each invocation as `program|argument|…`. */
function runs(code: string, language: Language = 'bash'): string[] {
  const { invocations } = read(code, language, language === 'pwsh' || language === 'cmd' ? WINDOWS : POSIX)
  return invocations.map(({ program, args }) => [program, ...args].join('|'))
}

describe('bash', () => {
  it.each([
    [`a 'b c' "d"e \\f $'g\\x68' ""`, ['a|b c|de|f|gh|']],
    ['x="1 2"; a $x "$x" ${y:-z} $nothing', ['a|1|2|1 2|z|…']],
    ['l=(p "q r"); a "${l[@]}" ${l[0]} "${l[1]}"', ['a|p|q r|p|q r']],
    [`a ~ ~/b '~' {c,"d e"}/f`, ['a|/home/dev|/home/dev/b|~|c/f|d e/f']],
    ['p=/x/y.tar.gz; a ${p##*/} ${p%.*} ${p/y/z}', ['a|y.tar.gz|/x/y.tar|/x/z.tar.gz']],
    ['for i in 1 2; do a $i; done', ['a|1', 'a|2']],
    ['if t; then v=1; else v=2; fi; a $v', ['t', 'a|1', 'a|2']],
    ['f() { a "$2" "$@"; }; f x y', ['a|y|x|y']],
    ['f() { a; }', []],
    ['f() { t && local v; v=2; }; v=1; f; a $v', ['t', 'a|1', 'a|2']],
    ['f() { v=2; local v=3; local v; b $v; }; v=1; f; a $v', ['b|3', 'a|2']],
    ['f() { local v=2; (local v=3); g; }; g() { local v=4; }; v=1; f; a $v', ['a|1']],
    ['f() { local v=2; }; f; a $v', ['a|…']],
    ['echo $x p q | xargs -n 2 c', ['echo|…|p|q', 'xargs|-n|2|c', 'c|…|p', 'c|q', 'c|…']],
    [`trap 'a $v' EXIT; v=late`, ['trap|a $v|EXIT', 'a|late']],
    ['a "$(b `c`)" <(d)', ['c', 'b|…', 'd', 'a|…|/dev/fd/63']],
    [`a '$(b)' # c`, ['a|$(b)']],
    ['cat <<"E"\n$(a)\nE\ncat <<E\n$(b)\nE', ['cat', 'b', 'cat']],
    ['sudo -u x timeout 5 /bin/A -b', ['sudo|-u|x|timeout|5|/bin/A|-b', 'timeout|5|/bin/A|-b', 'a|-b']],
    [`x=1; export y=2; sh -c 'a "$x" $y $1' _ z`, [`sh|-c|a "$x" $y $1|_|z`, 'a|…|2|z']],
    ['x=; a ${x:-"b c"} ${x:-d "e f"}', ['a|b c|d|e f']],
    ['l=(p "q r") m=(); a ${l[@]+"${l[@]}"} "${m[@]+"${m[@]}"}"', ['a|p|q r']],
    ['l=(p q r); unset "l[0]"; l[1]=s; l[5]=t; a "${l[@]}" "${l[2]}" "${l[4]:-u}"', ['unset|l[0]', 'a|s|r|t|r|u']],
    ['l=($x p); a "${l[1]}"', ['a|p', 'a|…']],
    ['a $(printf "%s\\n" p r q r | sort -ru)', ['printf|%s\\n|p|r|q|r', 'sort|-ru', 'a|r|q|p']],
    ['echo a b | xargs c', ['echo|a|b', 'xargs|c', 'c|a|b']],
  ])('%s', (code, expected) => expect(runs(code)).toEqual(expected))

  it('follows the directory, with subshell scope', () => {
    const { invocations } = read('cd x; (cd ..; a); b; cd "$(pwd)/y"; c', 'bash', POSIX)
    const places = invocations.filter(({ program }) => program.length === 1).map(({ cwd }) => cwd)
    expect(places).toEqual(['/home/dev/app', '/home/dev/app/x', '/home/dev/app/x/y'])
  })

  it('gives input, redirects, the parent and the machine', () => {
    const { invocations } = read(`ssh h 'echo hi | a >> log 2>&1'`, 'bash', POSIX)
    expect(invocations.at(-1)).toMatchObject({
      program: 'a',
      input: 'hi\n',
      redirects: [{ path: 'log', append: true }],
      parent: { program: 'ssh' },
      machine: { kind: 'remote' },
    })
  })

  it('says what it could not read', () => {
    expect(read('a; b "c', 'bash', POSIX).gaps).toMatchObject([{ kind: 'unparsed', text: '"c' }])
    expect(read('curl x | sh', 'bash', POSIX).gaps).toMatchObject([{ kind: 'download', parent: { program: 'sh' } }])
  })

  it('reads a file only when something runs it', () => {
    const asked: string[] = []
    const readFile = (path: string): string => (asked.push(path), 'inner "$1"')
    const { invocations } = read('cat notes.txt; bash run.sh arg', 'bash', { ...POSIX, readFile })
    expect(asked).toEqual(['/home/dev/app/run.sh'])
    expect(invocations.at(-1)).toMatchObject({ program: 'inner', args: ['arg'], script: '/home/dev/app/run.sh' })
  })
})

describe('other languages', () => {
  it.each<[Language, string, string[]]>([
    ['pwsh', 'RI -Rec -fo:$true -Confirm:$false -Path a, "b c"', ['remove-item|-recurse|-force|a|b c']],
    ['pwsh', `$d = 'it''s'; git "$d\`$" $env:TEMP\\x`, [`git|it's$|C:/Users/dev/AppData/Local/Temp\\x`]],
    ['pwsh', `<# a #> @'\nb\n'@ | c # d`, ['c']],
    ['pwsh', 'if (a) { b } else { $x = c "$(d)" }', ['a', 'b', 'd', 'c|…']],
    ['pwsh', `'x', 'y' | % { a $_ }`, ['foreach-object|{ a $_ }', 'a|x', 'a|y']],
    ['cmd', 'set D=a b& if exist "%D%" RMDIR/s/q "%D%" 2>nul', ['rd|/s|/q|a b']],
    ['python', `import subprocess as s\nd = "x"\ns.run(["a", f"{d}/y"])  # s.run("b")`, ['a|x/y']],
    ['javascript', `const p: string = 'x'; child_process.spawnSync('a', [path.join(p, 'y')])`, ['a|x/y']],
    ['ruby', 'd = "x"; system "a #{d}"', ['a|x']],
    ['perl', 'my $d = "x"; system("a $d"); s/system("b")//', ['a|x']],
  ])('%s: %s', (language, code, expected) => expect(runs(code, language)).toEqual(expected))
})

it.each([
  ['../b/', '/x/a', '/x/b'],
  ['..\\b', 'c:\\x\\a', 'C:/x/b'],
  ['/c/Users', 'D:/x', 'C:/Users'],
  ['\\Windows', 'D:/x', 'D:/Windows'],
  ['\\\\?\\c:\\a', 'D:/x', 'C:/a'],
  ['\\\\nas\\share\\a\\..', 'D:/x', '//nas/share'],
  ['a\\b', '/x', '/x/a\\b'],
  ['//etc', '/x', '/etc'],
])('resolves %s in %s', (word, cwd, expected) => expect(resolvePath(word, cwd)).toBe(expected))

it.each([
  ['.[!.]*', '.git', true],
  ['.[!.]*', '..', false],
  ['a*b*c', 'abcbc', true],
  ['a*a', 'a', false],
  ['[z-a](', 'm(', false],
])('wildcard %s on %s', (pattern, text, expected) => expect(wildcard(pattern)(text)).toBe(expected))
