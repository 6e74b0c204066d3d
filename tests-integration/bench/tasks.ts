// What the scripted agent does in the whole-run benchmark, and the project that it does it in.
import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bash, call, write, type ToolCall } from '../harness/model.ts'
import { GIT_IDENTITY } from '../harness/shop.ts'

const MODULES = 100
const ROUNDS = 10

const moduleText = (id: number): string =>
  Array.from({ length: 30 }, (_, at) => `def price_${id}_${at}(count):\n    return count * ${at}\n`).join('\n')

/** A repository with committed files, an uncommitted edit and an untracked file. */
export function buildProject(cwd: string): void {
  mkdirSync(join(cwd, 'src/shop'), { recursive: true })
  for (let id = 0; id < MODULES; id++) writeFileSync(join(cwd, `src/shop/part_${id}.py`), moduleText(id))
  const script = `
    git init -q; git config user.name "$GIT_AUTHOR_NAME"; git config user.email "$EMAIL"
    echo __pycache__ > .gitignore; echo '# Shop' > README.md; git add -A; git commit -qm First
    echo 'More to come.' >> README.md; echo 'To do' > NOTES.md`
  execFileSync('bash', ['-ec', script], { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...GIT_IDENTITY } })
}

/** Half of these scripts change a file, so that they have to be parsed. */
function writeScript(round: number, factor: number): ToolCall {
  const saves = `with open("src/prices-${round}.txt", "w") as out:\n    out.write(str(prices))\n`
  return bash(`cat <<'EOF' > check_${round}.py
import sys
sys.path.insert(0, "src")
from shop import part_${round * 5} as part

prices = [part.price_${round * 5}_3(count * ${factor}) for count in range(10)]
for price in prices:
    print(f"price: {price}")
${round % 2 ? saves : ''}EOF`)
}

/**
 * Twenty calls. The shell's share follows public logs of coding agents: about half of the commands show or search
 * files, and the rest use git, write and run scripts, and edit with sed. No step is slow, as a test run or a real
 * model is, since that would hide the gates' share.
 */
function ordinaryRound(round: number): ToolCall[] {
  const id = round * 5
  const [first, second, third, fourth] = [0, 1, 2, 3].map((offset) => `src/shop/part_${id + offset}.py`)
  const read = (file_path: string | undefined) => call('read', { file_path })
  const edit = (file_path: string | undefined, old_string: string) =>
    call('edit', { file_path, old_string, new_string: old_string.replace('count', 'count, tax=0') })
  return [
    call('glob', { pattern: `src/**/part_${round}*.py` }),
    call('grep', { pattern: `price_${id}_1\\b`, path: 'src' }),
    read(first),
    bash(`grep -rn "price_${id + 1}_2(" src --include='*.py' | head -20`),
    read(second),
    bash(`nl -ba ${third} | sed -n '10,40p'`),
    edit(first, `price_${id}_1(count)`),
    edit(second, `price_${id + 1}_2(count)`),
    bash(`find src -name 'part_${round}*' -type f | sort && ls -la src`),
    read(fourth),
    write(`src/shop/new_${round}.py`, { content: moduleText(MODULES + round) }),
    writeScript(round, 1),
    bash(`python3 check_${round}.py 2>&1 | tail -5`),
    bash(`sed -i 's/count \\* 7$/count * 70/' ${third}`),
    bash(`sed -n '20,30p' ${third}; wc -l ${first} ${second}`),
    read(third),
    edit(third, `price_${id + 2}_3(count)`),
    bash(round % 2 ? `python3 -c "import ast; ast.parse(open('${third}').read())"` : `cat ${fourth} | head -30`),
    bash('git status --short && git diff --stat'),
    bash(round % 3 === 2 ? `git add src && git commit -qm "Add tax, part ${round}"` : 'git log --oneline -5'),
  ]
}

/** Three of its twenty calls destroy uncommitted work of the agent's own, and each gets a safety copy. */
function destructiveRound(round: number): ToolCall[] {
  return [
    ...ordinaryRound(round).slice(0, 17),
    writeScript(round, 2),
    write(`src/shop/new_${round}.py`, { content: moduleText(round) }),
    bash(`rm check_${round}.py`),
  ]
}

const inRounds = (callsOf: (round: number) => ToolCall[]): ToolCall[] =>
  Array.from({ length: ROUNDS }, (_, round) => callsOf(round)).flat()

export const TASKS: Readonly<Record<string, readonly ToolCall[]>> = {
  ordinary: inRounds(ordinaryRound),
  destructive: inRounds(destructiveRound),
  short: [bash('git status --short')],
}
