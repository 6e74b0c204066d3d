import { Disk } from './disk.ts'
import type { Effect } from './effects.ts'
import { ARGUMENTS, Flow, SUBSTITUTION, TOP_LEVEL, type Endings } from './flow.ts'
import { Budget, isLimit, LIMITS } from './limits.ts'
import { DOWNLOAD, fillContents, SOME_NAME, startsUnknown, UNKNOWN } from './marks.ts'
import { programName, resolvePath } from './paths.ts'
import type { Program } from './programs/program.ts'
import { Report } from './report.ts'
import { Scope, type State, type Variable, type WordList } from './scope.ts'
import { isFile, markEmptied } from './streams.ts'
import type { Dialect, Gap, Invocation, Language, Machine, Reading, Redirect, StartingPoint } from './types.ts'

export type Evaluator = (code: string, reader: Reader, input: string | undefined) => string

/** What the reader knows about languages and programs. */
export interface Knowledge {
  readonly languages: Readonly<Record<Language, Evaluator>>
  readonly programs: ReadonlyMap<string, Program>
}

export interface ShellFunction {
  /** The length of the source that it keeps alive. */
  readonly size: number
  readonly run: (reader: Reader, caller: Caller) => Endings
}

/** What a function needs of its caller, beyond what is in the scope. Bash gives the first, and PowerShell the rest. */
export interface Caller {
  readonly isTested?: boolean
  readonly input?: string | undefined
  readonly output?: string[]
}

/** What a shell still knows when its next command comes. */
export interface ShellMemory {
  readonly variables: ReadonlyMap<string, Variable>
  readonly functions: ReadonlyMap<string, ShellFunction>
}

/** The variable that holds the code to run when the current shell exits. */
export const TRAPS = '--traps'
/** The variable that names the script that the current code is written in. */
export const SOURCE_FILE = 'BASH_SOURCE'
export const NO_REDIRECTS: readonly Redirect[] = []

const WAYS_BACK = ['OLDPWD', 'DIRSTACK']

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
  readonly budget: Budget = new Budget()
  readonly scope: Scope
  readonly flow: Flow
  readonly disk: Disk = new Disk(this)
  /** By their source. The scope says which one a name stands for. */
  readonly functions: Map<string, ShellFunction>
  /** It is a terminal, whose state the next input starts from. */
  readonly staysOpen: boolean
  dialect: Dialect = 'bash'
  background = false
  parent: Invocation | undefined
  machine: Machine | undefined
  script: string | undefined
  readonly #knowledge: Knowledge
  readonly #running: unknown[] = []

  constructor(start: StartingPoint, knowledge: Knowledge, memory?: ShellMemory) {
    this.start = start
    this.#knowledge = knowledge
    this.scope = new Scope(start, this.budget, memory?.variables)
    this.functions = memory ? new Map(memory.functions) : new Map()
    this.flow = new Flow(this.scope, this.budget)
    this.staysOpen = memory !== undefined
    if (!memory?.variables.has('PWD')) this.scope.set('PWD', [resolvePath(start.cwd, '/')], true)
  }

  get cwd(): string {
    return this.scope.text('PWD')
  }

  /** Where `cd -` leads. */
  get previousDirectory(): string {
    return this.scope.get('OLDPWD')?.at(-1) ?? (this.scope.variables.has('OLDPWD') ? '.' : UNKNOWN)
  }

  /** The code being read is the call's own text. */
  get isOutermost(): boolean {
    return this.budget.depth === 1
  }

  /** For a statement that acts by itself, with no program to run. */
  get report(): Report {
    return new Report(this, this.parent, { cwd: this.cwd, machine: this.machine })
  }

  pathOf(word: string, from: string = this.cwd): string {
    return this.budget.spendOn(resolvePath(word, from))
  }

  changeDirectory(word: string): void {
    this.scope.set('OLDPWD', [this.cwd], true)
    // The parent of an unknown folder is just as unknown.
    this.scope.set('PWD', [this.pathOf(word).replace(/(?<=^\uFDD0)(?:\/\.\.?)+(?=\/|$)/, '')], true)
  }

  /** How a command ends that has just changed the directory. If the folder is not there, it fails and changes nothing. */
  afterChangingDirectory(before: State, through?: string): Endings {
    const { scope, flow } = this
    if (startsUnknown(this.cwd)) {
      // If it fails, unknown stands for the old directory, and for the nothing that `$(cd … && pwd)` prints.
      const moved = flow.end(true)
      scope.set('PWD', [UNKNOWN], true)
      return moved.concat(flow.end(scope.variables.has(SUBSTITUTION)))
    }
    if (!through && this.cwd === scope.text('OLDPWD')) return flow.usually(true)
    const checks = (through ? [through, this.cwd] : [this.cwd]).map((path) => this.disk.isFolder(path))
    const [after, waysBack] = [scope.now, WAYS_BACK.map((name) => scope.variables.get(name))]
    scope.goTo(before)
    // With no earlier directory, a later `cd -` or `popd` fails too, and so ends where it would have led.
    for (const [at, name] of WAYS_BACK.entries())
      if (!scope.variables.get(name)?.some(({ words }) => words.length > 0)) scope.put(name, waysBack[at])
    // `$OLDPWD` itself is then still empty.
    if (scope.variables.get('OLDPWD') === waysBack[0]) scope.update('OLDPWD', (words) => ['', ...words])
    const failed = scope.now
    scope.goTo(after)
    return flow.usually(true, () => checks.some((isFolder) => isFolder() === false), failed)
  }

  pushDirectory(word: string): void {
    this.scope.set('DIRSTACK', [this.cwd, ...(this.scope.get('DIRSTACK') ?? []).slice(0, LIMITS.depth)])
    this.changeDirectory(word)
  }

  swapDirectories(): void {
    const { cwd } = this
    this.popDirectory()
    this.scope.set('DIRSTACK', [cwd, ...this.scope.get('DIRSTACK')!])
  }

  popDirectory(): void {
    const [top, ...rest] = this.scope.get('DIRSTACK') ?? []
    this.scope.set('DIRSTACK', rest)
    if (top !== undefined) this.changeDirectory(top)
  }

  /** A function or script that is already running twice over. Recursion shows nothing new after that. */
  isRecursive(identity: unknown): boolean {
    return this.#running.indexOf(identity) !== this.#running.lastIndexOf(identity)
  }

  running<T>(identity: unknown, body: () => T): T {
    this.#running.push(identity)
    const result = body()
    this.#running.pop()
    return result
  }

  unlessRecursive(identity: unknown, body: () => string): string {
    return this.isRecursive(identity) ? UNKNOWN : this.running(identity, body)
  }

  define(name: string, source: string, definition: ShellFunction): void {
    this.functions.set(source, definition)
    this.scope.set(functionVariable(name), [source])
  }

  functionNamed(name: string): ShellFunction | undefined {
    return this.functions.size > 0 ? this.functions.get(this.scope.text(functionVariable(name))) : undefined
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
    const { cwd, dialect, background, parent, machine, script } = this
    let size = cwd.length + (input?.length ?? 0) + args.length * (64 + cwd.length)
    for (let at = 0; at < args.length; at++) size += args[at]!.length
    this.budget.spend(3 + (size >> 7))
    const call = {
      program,
      args,
      cwd,
      input,
      redirects,
      dialect,
      background,
      parent,
      machine,
      script,
      unknown: undefined,
    }
    this.invocations.push(call)
    const from = this.effects.length
    new Report(this, call, call).run(call, this.#knowledge.programs.get(program)?.does)
    for (let at = from; at < this.effects.length; at++) this.disk.apply(this.effects[at]!)
    return call
  }

  /** Records a program, follows what it runs in turn, and returns what it prints, if that `isUsed`. */
  run(words: readonly string[], input?: string, redirects: readonly Redirect[] = NO_REDIRECTS, isUsed = true): string {
    const word = words[0] ?? ''
    const from = this.effects.length
    const call = this.record(programName(word), words.slice(1), input, redirects)
    const program = this.#knowledge.programs.get(call.program)
    if (program?.prints) return isUsed ? program.prints(call, this) : ''
    const behaviour = program?.follows
    const isPath = word !== call.program && /[/\\]|\.(?:ps1|bat|cmd)$/i.test(word)
    if (word.startsWith(DOWNLOAD)) this.addGap('download', '')
    if (!behaviour && !isPath) return input?.includes(DOWNLOAD) ? DOWNLOAD : UNKNOWN
    const { parent } = this
    this.parent = call
    this.budget.descend()
    const output = behaviour ? behaviour(call, this) : this.runFile(word, undefined, call.args, input)
    this.budget.ascend()
    this.parent = parent
    // In `npx prettier a > a`, the wrapper has the redirect and what it starts reads the file.
    if (behaviour && redirects.some(isFile))
      markEmptied(
        this.effects
          .slice(from)
          .filter(
            ({ script, origin }) => script === call.script && (origin === call || origin?.redirects.length === 0),
          ),
      )
    return output
  }

  /** How a program ends that started in the state `before`, if anything is known of that. */
  endingsOf(call: Invocation, before: State): Endings | undefined {
    return this.#knowledge.programs.get(call.program)?.ends?.(call, before, this)
  }

  /** Reads code in the current process, as `eval` does. */
  evaluate(language: Language, code: string, input?: string): string {
    const text = this.budget.spendOn(this.withContents(code))
    if (text.trimStart().startsWith(DOWNLOAD)) {
      this.addGap('download', '')
      return UNKNOWN
    }
    const { dialect } = this
    this.dialect = language === 'pwsh' || language === 'cmd' ? language : 'bash'
    this.budget.descend()
    const output = this.#knowledge.languages[language](text, this, input)
    this.budget.ascend()
    this.dialect = dialect
    return output
  }

  /** Reads code in a process of its own. `args` starts with `$0`. */
  spawn(language: Language, code: string, args: readonly string[] = [], input?: string): string {
    return this.scope.child(false, () => {
      this.scope.set('0', [args[0] ?? language], false)
      this.scope.set(ARGUMENTS, args.slice(1), false)
      if (this.hasTraps) this.scope.put(TRAPS, undefined)
      const output = this.flow.within(TOP_LEVEL, () => this.evaluate(language, code, input))
      this.runTraps()
      return output
    })
  }

  get hasTraps(): boolean {
    return this.scope.variables.has(TRAPS)
  }

  runTraps(): void {
    if (!this.hasTraps) return
    this.scope.eachChoice(() => {
      const traps: WordList = this.scope.get(TRAPS) ?? []
      this.scope.put(TRAPS, undefined)
      for (const code of traps) this.evaluate('bash', code)
      return ''
    })
  }

  /** Follows a script. Without `language`, its name or first line decides. A `sourced` one shares this process. */
  runFile(
    word: string,
    language: Language | undefined,
    args: readonly string[],
    input?: string,
    sourced = false,
  ): string {
    const path = this.pathOf(this.dialect === 'bash' ? word : word.replaceAll('\\', '/'))
    const written = path === '/dev/stdin' ? input : this.disk.written(path)
    const code = written ?? this.disk.read(path)
    if (code === undefined && sourced) this.scope.doubtAll()
    if (code === undefined) return UNKNOWN
    const firstLine = code.startsWith('#!') ? code.slice(0, 100).split('\n')[0]! : path
    const kind = language ?? SCRIPT_LANGUAGES.find(([sign]) => sign.test(firstLine))?.[1] ?? 'bash'
    const body = (): string =>
      this.unlessRecursive(path, () => {
        const outer = this.scope.variables.get(SOURCE_FILE)
        this.scope.set(SOURCE_FILE, [path], true)
        const output = sourced ? this.evaluate(kind, code, input) : this.spawn(kind, code, [path, ...args], input)
        this.scope.put(SOURCE_FILE, outer)
        return output
      })
    return written === undefined ? this.#fromDisk(path, body) : body()
  }

  /** A script such as `configure` is more than can be followed. It is read as far as its share of the work goes. */
  #fromDisk(path: string, body: () => string): string {
    const { dialect, background, parent, machine, script } = this
    const { frame } = this.flow
    const { depth, max, spent } = this.budget
    const running = this.#running.length
    const restoreScope = this.scope.checkpoint()
    this.script = path
    this.budget.max = Math.min(max, spent + LIMITS.scriptSteps)
    try {
      return body()
    } catch (error) {
      if (!isLimit(error)) throw error
      this.budget.max = max
      restoreScope()
      return UNKNOWN
    } finally {
      Object.assign(this, { dialect, background, parent, machine, script })
      this.flow.frame = frame
      Object.assign(this.budget, { depth, max })
      this.#running.length = running
    }
  }

  /** The text of a file of recipes, such as a Makefile, as the command has left it. */
  textOf(path: string): string | undefined {
    const written = this.disk.written(path)
    return written === undefined ? this.disk.read(path) : this.budget.spendOn(this.withContents(written))
  }

  /** Follows recipes that were found in such a file, in a process of their own. */
  inFile(path: string, body: () => string): string {
    return this.scope.isolated(() => this.#fromDisk(path, body))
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

  contents(word: string): string {
    return this.budget.spendOn(this.disk.contents(this.pathOf(word)))
  }

  write(word: string, text: string, append = false): void {
    if (word !== '/dev/null') this.disk.write(this.pathOf(word), this.budget.spendOn(text), append)
  }

  withContents(text: string): string {
    return fillContents(text, (path) => this.budget.spendOn(this.disk.read(path) ?? UNKNOWN))
  }
}

/** The variable that says which function a name stands for. */
export function functionVariable(name: string): string {
  return `()${name}`
}
