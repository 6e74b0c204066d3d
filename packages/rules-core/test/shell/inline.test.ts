import { describe, expect, it } from 'vitest'
import { read, type Effect, type Language } from '../../src/shell/index.ts'

const FILES: Record<string, string> = { '/w/drop.sql': 'DROP TABLE t', '/w/job.py': 'os.remove("a")' }
const START = { cwd: '/w', workspace: '/w', home: '/h', readFile: (path: string) => FILES[path] }

function show(effect: Effect): string {
  if (effect.kind === 'run') return `run ${[effect.program, ...effect.args].join(' ')}`
  if (effect.kind === 'sql') {
    const { text, database = 'server' } = effect
    return `${text} on ${typeof database === 'string' ? database : database.path}`
  }
  if (effect.kind === 'request') return `${effect.method} ${effect.url}`
  if (effect.kind === 'signal') return `signal ${effect.pid}`
  if (effect.kind !== 'file') return effect.kind
  const { op, recursive, shown, paths, to } = effect
  const flags = [op === 'delete' && recursive && '-r', shown && 'shown', paths.kind === 'some' && 'some']
  return [op, ...flags, paths.path, to?.path].filter(Boolean).join(' ')
}

const effectsOf = (code: string, language: Language) => read(code, language, START).effects.map(show)
const cases = (language: Language, rows: [string, ...string[]][]) =>
  describe(`${language}`, () => {
    it.each(rows.map(([code, ...effects]) => [code, effects] as const))('%j', (code, effects) =>
      expect(effectsOf(code, language)).toEqual(effects),
    )

    it('reads each of them with its end, its start or one character missing', () => {
      const broken = rows.flatMap(([code]) =>
        Array.from(code, (_, at) => [code.slice(0, at), code.slice(at), code.slice(0, at) + code.slice(at + 1)]).flat(),
      )
      for (const code of broken) expect(() => effectsOf(code, language), code).not.toThrow()
    })
  })

cases('python', [
  ['print(1)  # os.remove("a")\ns = """\nshutil.rmtree("/")\n"""'],
  ['items.remove("a"); df.copy(); pool.run("ls"); platform.system(); s.replace("a", "b"); df.rename("a", "b")'],
  ['json.load(open("a"))', 'read /w/a'],
  ['for f in ["a", "b", "c"][1:-1]: os.remove(f)', 'delete /w/b'],
  ['p.add_argument("-o", dest="d", default="m")\na = p.parse_args()\nos.remove(a.d)', 'delete /w/m'],
  [
    'p.add_argument("--f", action="store_true")\na = p.parse_args()\nif a.f and x: os.remove("a")\nelse: os.remove("b")',
    'delete /w/b',
  ],
  ['p.add_argument("--f", action="store_true")\na = p.parse_args()\na.f = x\nif a.f: os.remove("a")', 'delete /w/a'],
  ['with open("a") as f:\n  text = f.read()\nprint(text)', 'read /w/a', 'read shown /w/a'],
  ['from pathlib import Path as P\n(P.home() / ".x" / "k").read_text()', 'read /h/.x/k'],
  ['p = "a"\ns = open(p).read()\nopen(p, "w").write(s)', 'read /w/a', 'edit /w/a'],
  ['open("a", "w").write(open("a").read())', 'overwrite /w/a', 'read /w/a'],
  [
    'open(file="a", mode="ab"); Path("b").open("w"); Path("c").write_text(x)',
    'append /w/a',
    'overwrite /w/b',
    'overwrite /w/c',
  ],
  ['unknown().write_text("/etc/passwd")', 'overwrite **'],
  ['os.replace("a", "b")', 'overwrite /w/b', 'move /w/a /w/b'],
  ['shutil.copy("a", "d/")', 'overwrite /w/d/a', 'copy /w/a /w/d/a'],
  ['from os import remove as drop, environ\ndrop(environ["HOME"] + "/a")', 'delete /h/a'],
  ['a, b = "x", "y"\nb += "z"\nos.unlink("%s/%s" % (a, b))', 'delete /w/x/yz'],
  ['os.unlink(f"{{a}}\\x41{1}" r"\\n")', 'delete /w/{a}A1\\n'],
  ['conf = {"out": "/o"}\nshutil.rmtree(conf["out"])', 'delete -r /o'],
  ['for cmd in [["a", "1"], ["b", "2"]]:\n  subprocess.run(cmd)', 'run a 1', 'run b 2'],
  ['for a in "x", "y":\n  os.remove(a)', 'delete /w/x', 'delete /w/y'],
  ['for d in [f"/{n}" for n in ("a", "b")]: shutil.rmtree(d)', 'delete -r /a', 'delete -r /b'],
  ['for f in os.listdir("d"):\n  if f == ".git": continue\n  os.remove(os.path.join("d", f))', 'delete /w/d/*'],
  ['for f in os.listdir("d"):\n  if f.endswith(".o"):\n    os.remove(os.path.join("d", f))', 'delete some /w/d/*'],
  [
    'def where(name="a"):\n  return "/o/" + name\nos.remove(where()); os.remove(where(name="b"))',
    'delete /o/a',
    'delete /o/b',
  ],
  ['def sh(*words):\n  subprocess.run(["git", *words])\nsh("status", "-s")', 'run git status -s'],
  ['def run(c):\n  print(c)\nrun("reboot")'],
  ['class A:\n  def open(self): os.remove("a")\nopen("b")', 'read /w/b', 'delete /w/a'],
  ['os.chdir("/o"); os.remove("a")', 'delete /o/a'],
  ['exec(open("job.py").read())', 'read /w/job.py', 'delete /w/a'],
  ['x = = (\nos.remove("a")', 'delete /w/a'],
  ['d = "/a"\ntry:\n  d = "/b"\nfinally:\n  shutil.rmtree(d)', 'delete -r /b', 'delete -r /a'],
  ['d = "/a"\nif x:\n  d = "/b"\n  os.remove(d)', 'delete /b'],
  ['d = None\nif x: d = "/a"\nelse: d = "/b"\nos.remove(d)', 'delete /b', 'delete /a'],
  ['Base.metadata.drop_all(engine)', 'DROP DATABASE name on server'],
  ['requests.delete("https://a.example/1"); cache.put("k", 1)', 'DELETE https://a.example/1'],
  ['requests.post("https://a.example", data=open("a"))', 'read /w/a', 'upload', 'POST https://a.example'],
  ['os.remove(os.path.join("/a" if x else "/b", "c"))', 'delete /a/c', 'delete /b/c'],
  ['f = Path("/a/b.txt")\nshutil.copyfile(f, Path("/o") / f.name)', 'overwrite /o/b.txt', 'copy /a/b.txt /o/b.txt'],
  ['d = tempfile.TemporaryDirectory()\nshutil.rmtree(d.name)', 'delete -r some /tmp/*'],
  ['for i in range(3): os.remove(f"out/{i}.txt")', 'delete some /w/out/*.txt'],
  ['os.kill(42, 9); os.kill(43, 0)', 'signal 42'],
  [
    'm = sqlite3.connect(":memory:")\nf = sqlite3.connect("a.db").cursor()\nm.execute("DROP TABLE m"); f.execute("DROP TABLE f")',
    'DROP TABLE m on memory',
    'DROP TABLE f on /w/a.db',
  ],
  [
    'note = ":memory:"\npsycopg.connect("x").execute(open("drop.sql").read())',
    'read /w/drop.sql',
    'DROP TABLE t on server',
  ],
  ['def reset(c): c.execute("DROP TABLE t")\nreset(sqlite3.connect(":memory:"))', 'DROP TABLE t on memory'],
  ['e = create_engine("sqlite://")\nBase.metadata.drop_all(e)', 'DROP DATABASE name on memory'],
])

cases('javascript', [
  ['/rm/.exec("reboot"); list.remove("a"); db.run("x") // fs.rmSync("a")'],
  ['console.log(require("fs").readFileSync("a", "utf8"))', 'read /w/a', 'read shown /w/a'],
  ['import { promises as p } from "node:fs"\nawait p.rm("a", { recursive: true })', 'delete -r /w/a'],
  ['import * as cp from "child_process"\ncp.exec("a 1")', 'run a 1'],
  ['const { exec: sh } = require("child_process")\nawait util.promisify(sh)(`a ${1}`)', 'run a 1'],
  ['const recursive = true, options = { recursive }\nfs.rmSync("a" as string, options)', 'delete -r /w/a'],
  ['wipe("/o")\nfunction wipe(d: string): void { fs.rmSync(d) }', 'delete /o'],
  ['["a", "b"].map((n) => path.join("/o", n)).forEach((d) => fs.unlinkSync(d))', 'delete /o/a', 'delete /o/b'],
  ['setTimeout(() => fs.unlinkSync(process.env.HOME + "/a"))', 'delete /h/a'],
  ['const { HOME } = process.env\nfs.unlinkSync(HOME + "/a")', 'delete /h/a'],
  ['for (let i = 0; i < 3; i++) fs.unlinkSync(`out/${i}.txt`)', 'delete some /w/out/*.txt'],
  ['new DatabaseSync("a.db").exec("DROP TABLE t")', 'DROP TABLE t on /w/a.db'],
  ['await fetch("https://a.example/1", { method: "DELETE" })', 'DELETE https://a.example/1'],
  ['await $`a ${"b"}`', 'run a b'],
])

cases('ruby', [
  ['puts "`a`" if x =~ /system("b")/ # system("c")'],
  ['d = File.join(Dir.home, "a"); FileUtils.rm_rf d; File.write("b", 1)', 'delete -r /h/a', 'overwrite /w/b'],
  ['%w[a b].each { |d| FileUtils.rm_rf d }', 'delete -r /w/a', 'delete -r /w/b'],
  ['puts File.read("a")', 'read /w/a', 'read shown /w/a'],
])
cases('perl', [
  [
    'open(my $f, ">", "a"); open(F, "<b"); unlink "c", "d"',
    'overwrite /w/a',
    'read /w/b',
    'delete /w/c',
    'delete /w/d',
  ],
])
cases('php', [['$d = getenv("HOME") . "/a"; unlink($d); fopen("b", "w");', 'delete /h/a', 'overwrite /w/b']])
cases('awk', [['{ system("a " $1) } END { print "b" | "sh" }', 'run a …', 'run sh', 'run b']])

it('a program that only computes stays within the budget, however its loops and calls multiply', () => {
  const items = `[${Array.from({ length: 30 }, (_, at) => `"${at}"`).join(', ')}]`
  const loops = Array.from({ length: 8 }, (_, at) => `${' '.repeat(at)}for v${at} in ${items}:\n`).join('')
  const calls = Array.from(
    { length: 20 },
    (_, at) => `def f${at + 1}(x):\n  f${at}(x); f${at}(x); return f${at}(x) + "."\n`,
  ).join('')
  expect(effectsOf(`${loops}${' '.repeat(8)}print(v0)\n${calls}f20(1)\nos.remove("a")`, 'python')).toEqual([
    'delete /w/a',
  ])
})

it('a program that doubles a string without end meets the limit', () => {
  expect(effectsOf(`s = "ab"\n${'s = s + s\n'.repeat(60)}os.remove(s)`, 'python')).toEqual(['unreadable'])
})
