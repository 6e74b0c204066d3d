import type { Effect } from './effects.ts'
import { inheritedVariable } from './environment.ts'
import { isLimit, LimitError, LIMITS, TOO_DEEP, TOO_MUCH } from './limits.ts'
import { contentsOf, DOWNLOAD, fillContents, isLiteral, SOME_NAME, UNKNOWN } from './marks.ts'
import { programName, resolvePath } from './paths.ts'
import { Report, type Describer } from './report.ts'
import { Scope, type Variable } from './scope.ts'
import type { Dialect, Gap, Invocation, Language, Machine, Reading, Redirect, StartingPoint } from './types.ts'

/** Follows what a program goes on to run, and returns what it prints. */
export type Behaviour = (call: Invocation, reader: Reader) => string
export type Evaluator = (code: string, reader: Reader, input: string | undefined) => string

/** What the reader knows about languages and programs. */
export interface Knowledge {
  readonly languages: Readonly<Record<Language, Evaluator>>
  readonly programs: ReadonlyMap<string, Behaviour>
  readonly describers: ReadonlyMap<string, Describer>
}

export interface ShellFunction {
  /** The length of the source that it keeps alive. */
  readonly size: number
  readonly run: (reader: Reader, args: readonly string[], input: string | undefined) => string
}

/** What a shell still knows when its next command comes. */
export interface ShellMemory {
  readonly variables: ReadonlyMap<string, Variable>
  readonly functions: ReadonlyMap<string, ShellFunction>
  readonly files: ReadonlyMap<string, string>
}

export const NO_REDIRECTS: readonly Redirect[] = []

const SCRIPT_LANGUAGES: readonly [RegExp, Language][] = [
  [/\.ps1$|^#!.*pwsh/i, 'pwsh'],
  [/\.(?:bat|cmd)$/i, 'cmd'],
  [/\.py$|^#!.*python/, 'python'],
  [/\.[cm]?[jt]s$|^#!.*\b(?:node|deno|bun|tsx)\b/, 'javascript'],
  [/\.rb$|^#!.*ruby/, 'ruby'],
  [/\.pl$|^#!.*perl/, 'perl'],
  [/\.php$|^#!.*php/, 'php'],
]

/** One reading in progress: the state that every language shares, and the list of what would run. */
export class Reader implements Reading {
  readonly invocations: Invocation[] = []
  readonly gaps: Gap[] = []
  readonly effects: Effect[] = []
  readonly start: StartingPoint
  readonly scope: Scope
  readonly functions: Map<string, ShellFunction>
  /** What the command has written so far, by path. */
  readonly files: Map<string, string>
  /** Code that runs when the current shell exits. */
  traps: string[] = []
  dialect: Dialect = 'bash'
  parent: Invocation | undefined
  machine: Machine | undefined
  script: string | undefined
  readonly #knowledge: Knowledge
  readonly #running: unknown[] = []
  #steps = 0
  #maxSteps: number = LIMITS.steps
  #depth = 0

  constructor(start: StartingPoint, knowledge: Knowledge, memory?: ShellMemory) {
    this.start = start
    this.#knowledge = knowledge
    this.scope = new Scope(
      (name) => inheritedVariable(start, name),
      (steps) => this.spend(steps),
      memory?.variables,
    )
    this.functions = new Map(memory?.functions)
    this.files = new Map(memory?.files)
    if (!memory?.variables.has('PWD')) this.scope.set('PWD', [resolvePath(start.cwd, '/')], true)
  }

  get cwd(): string {
    return this.scope.text('PWD')
  }

  /** For a statement that acts by itself, with no program to run. */
  get report(): Report {
    return new Report(this, this.parent, { cwd: this.cwd, machine: this.machine })
  }

  changeDirectory(word: string): void {
    const { cwd } = this
    this.scope.set('OLDPWD', [cwd], true)
    this.scope.set('PWD', [resolvePath(word, cwd)], true)
  }

  pushDirectory(word: string): void {
    this.scope.set('DIRSTACK', [this.cwd, ...(this.scope.get('DIRSTACK') ?? []).slice(0, LIMITS.depth)])
    this.changeDirectory(word)
  }

  popDirectory(): void {
    const [top = '.', ...rest] = this.scope.get('DIRSTACK') ?? []
    this.scope.set('DIRSTACK', rest)
    this.changeDirectory(top)
  }

  spend(steps: number): void {
    if ((this.#steps += steps) > this.#maxSteps) throw new LimitError(TOO_MUCH)
  }

  spendOn(text: string): string {
    this.spend(1 + (text.length >> 5))
    return text
  }

  /** Pair with `ascend`. Whoever catches a limit restores the depth. */
  descend(): void {
    if (++this.#depth > LIMITS.depth) throw new LimitError(TOO_DEEP)
  }

  ascend(): void {
    this.#depth--
  }

  /** Runs a function or script, unless it is already running twice over: recursion shows nothing new after that. */
  unlessRecursive(identity: unknown, body: () => string): string {
    if (this.#running.indexOf(identity) !== this.#running.lastIndexOf(identity)) return UNKNOWN
    this.#running.push(identity)
    const output = body()
    this.#running.pop()
    return output
  }

  addGap(kind: Gap['kind'], text: string): void {
    // A script on disk may be in a dialect that is not read here, such as zsh.
    if (kind !== 'unparsed' || this.script === undefined) this.gaps.push({ kind, text, parent: this.parent })
  }

  record(
    program: string,
    args: readonly string[],
    input: string | undefined,
    redirects: readonly Redirect[],
  ): Invocation {
    const { cwd, dialect, parent, machine, script } = this
    this.spend(3 + (args.length >> 1) + (cwd.length >> 7) * (1 + args.length) + ((input?.length ?? 0) >> 7))
    const call = { program, args, cwd, input, redirects, dialect, parent, machine, script }
    this.invocations.push(call)
    new Report(this, call, call).run(call, this.#knowledge.describers.get(program))
    return call
  }

  /** Records a program, follows what it runs in turn, and returns what it prints. */
  run(words: readonly string[], input?: string, redirects: readonly Redirect[] = NO_REDIRECTS): string {
    const word = words[0] ?? ''
    const call = this.record(programName(word), words.slice(1), input, redirects)
    const behaviour = this.#knowledge.programs.get(call.program)
    const isFile = word !== call.program && /[/\\]|\.(?:ps1|bat|cmd)$/i.test(word)
    if (word.startsWith(DOWNLOAD)) this.addGap('download', '')
    if (!behaviour && !isFile) return input?.includes(DOWNLOAD) ? DOWNLOAD : UNKNOWN
    const { parent } = this
    this.parent = call
    this.descend()
    const output = behaviour ? behaviour(call, this) : this.runFile(word, undefined, call.args, input)
    this.ascend()
    this.parent = parent
    return output
  }

  /** Reads code in the current process, as `eval` does. */
  evaluate(language: Language, code: string, input?: string): string {
    const text = this.spendOn(this.withContents(code))
    if (text.trimStart().startsWith(DOWNLOAD)) {
      this.addGap('download', '')
      return UNKNOWN
    }
    const { dialect } = this
    this.dialect = language === 'pwsh' || language === 'cmd' ? language : 'bash'
    this.descend()
    const output = this.#knowledge.languages[language](text, this, input)
    this.ascend()
    this.dialect = dialect
    return output
  }

  /** Reads code in a process of its own. `args` starts with `$0`. */
  spawn(language: Language, code: string, args: readonly string[] = [], input?: string): string {
    return this.scope.child(false, () => {
      this.scope.set('0', [args[0] ?? language], false)
      this.scope.set('@', args.slice(1), false)
      return this.withTraps(() => this.evaluate(language, code, input))
    })
  }

  withTraps(body: () => string): string {
    const outer = this.traps
    const traps: string[] = (this.traps = [])
    const output = body()
    for (const code of traps.splice(0)) this.evaluate('bash', code)
    this.traps = outer
    return output
  }

  /** Follows a script. Without `language`, its name or first line decides. A `sourced` one shares this process. */
  runFile(
    word: string,
    language: Language | undefined,
    args: readonly string[],
    input?: string,
    sourced = false,
  ): string {
    const path = resolvePath(this.dialect === 'bash' ? word : word.replaceAll('\\', '/'), this.cwd)
    const code = path === '/dev/stdin' ? input : this.#textOf(path)
    if (code === undefined) return UNKNOWN
    const firstLine = code.startsWith('#!') ? code.slice(0, 100).split('\n')[0]! : path
    const kind = language ?? SCRIPT_LANGUAGES.find(([sign]) => sign.test(firstLine))?.[1] ?? 'bash'
    const body = (): string =>
      this.unlessRecursive(path, () =>
        sourced ? this.evaluate(kind, code, input) : this.spawn(kind, code, [path, ...args], input),
      )
    return this.files.has(path) || path === '/dev/stdin' ? body() : this.#fromDisk(path, body)
  }

  /** A script such as `configure` is more than can be followed. It is read as far as its share of the work goes. */
  #fromDisk(path: string, body: () => string): string {
    const { dialect, parent, machine, script, traps } = this
    const [depth, running, maxSteps] = [this.#depth, this.#running.length, this.#maxSteps]
    const restoreScope = this.scope.checkpoint()
    this.script = path
    this.#maxSteps = Math.min(maxSteps, this.#steps + LIMITS.scriptSteps)
    try {
      return body()
    } catch (error) {
      if (!isLimit(error)) throw error
      restoreScope()
      return UNKNOWN
    } finally {
      Object.assign(this, { dialect, parent, machine, script, traps })
      ;[this.#depth, this.#running.length, this.#maxSteps] = [depth, running, maxSteps]
    }
  }

  /** Runs `body` on another machine, whose home and directory are not known by name. */
  elsewhere(machine: Machine, body: () => string): string {
    const outer = this.machine
    this.machine = machine
    const output = this.scope.child(true, () => {
      const home = `/home/${SOME_NAME}`
      this.scope.set('HOME', [home], true)
      this.scope.set('PWD', [machine.kind === 'remote' ? home : `/${SOME_NAME}`], true)
      return body()
    })
    this.machine = outer
    return output
  }

  /** A file's text if the command wrote it, or else a mark that stands for it. */
  contents(word: string): string {
    const path = resolvePath(word, this.cwd)
    if (path === '/dev/null') return ''
    return this.spendOn(this.files.get(path) ?? (this.machine ? UNKNOWN : contentsOf(path)))
  }

  write(word: string, text: string, append = false): void {
    if (word === '/dev/null') return
    this.files.set(resolvePath(word, this.cwd), this.spendOn(append ? `${this.contents(word)}\n${text}` : text))
  }

  withContents(text: string): string {
    return fillContents(text, (path) => this.spendOn(this.#readDisk(path) ?? this.files.get(path) ?? UNKNOWN))
  }

  #textOf(path: string): string | undefined {
    return this.files.get(path) ?? this.#readDisk(path)
  }

  #readDisk(path: string): string | undefined {
    this.spend(20)
    return this.machine || !isLiteral(path) ? undefined : this.start.readFile?.(path)
  }
}
