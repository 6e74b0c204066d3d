import { allow, ask, strictest, type Stop, type Verdict } from '@dsh-gates/rules-core'
import { LimitError, Options, resolvePath, type Gap, type Invocation, type Reading } from '@dsh-gates/rules-core/shell'
import { changesOf, DELETERS, type Change } from './changes.ts'
import type { Scene } from './context.ts'
import type { Place } from './places.ts'
import type { Project } from '../config/project-file.ts'
import type { Facts, Rule } from './rule.ts'
import type { Rulebook } from './rulebook.ts'
import { targetsOf, type Origin, type Target } from './target.ts'
import { commandLine, printable } from './text.ts'

const ONLY_LOOKS = /^(?:--?help|--dry-?run(?:=(?!none|false).*)?|-whatif(?::true)?|\/\?)$/i
const MAX_TARGETS = 20_000
const TOO_MANY_TARGETS = 'changes more paths than can be checked'
const MAX_LINKS = 32

/** Applies the rules to one reading, and keeps the strictest verdict. */
export class Judge implements Facts {
  readonly scene: Scene
  readonly #book: Rulebook
  readonly #project: Project | undefined
  readonly #places: readonly Place[]
  readonly #links = new Map<string, string>()
  /** A loop changes the same file many times. */
  readonly #judged = new Set<string>()
  #work = 0
  #reading: Reading | undefined
  #verdict = allow

  constructor(book: Rulebook, project: Project | undefined, scene: Scene, places: readonly Place[]) {
    this.#book = book
    this.#project = project
    this.scene = scene
    this.#places = places
  }

  reading(reading: Reading): Verdict {
    this.#reading = reading
    try {
      for (const gap of reading.gaps) this.#gap(gap)
      for (const call of reading.invocations) if (this.#verdict.action !== 'deny') this.#invocation(call)
    } catch (error) {
      if (!(error instanceof LimitError)) throw error
      this.#gap({ kind: 'limit', text: error.message, parent: undefined })
    }
    const problem = this.#project?.problem
    if (problem !== undefined)
      this.#note(ask('project/invalid-file', `${problem}. Until the file is fixed, every command needs approval.`))
    return this.#verdict
  }

  write(path: string): Verdict {
    this.#change(
      { kind: 'edit', word: path.replace(/^~(?=[/\\])/, () => this.scene.home), recursive: false },
      undefined,
    )
    return this.#verdict
  }

  isScratch(word: string, call: Invocation): boolean {
    if (call.machine) return false
    const targets = this.#targetsOf({ kind: 'edit', word, recursive: false }, call)
    return targets.every((target) => target.zone === 'temp' && target.inner !== '')
  }

  isProtected(target: Target): boolean {
    return [this.#book.user, this.#project?.rules].some((rules) => rules?.protection.covers(target, this.scene))
  }

  isCovered(program: string): boolean {
    const indexes = [this.#book.commandRules, this.#book.user.patterns, this.#project?.rules?.patterns]
    return DELETERS.has(program) || indexes.some((index) => index?.covers(program))
  }

  withContents(text: string): string {
    return this.#reading?.withContents(text) ?? text
  }

  #note(stop: Stop): void {
    this.#verdict = strictest([this.#verdict, stop])
  }

  /** Words a rule's verdict, unless one as strict is already there. */
  #stop({ id, action, reason, instead }: Rule, call: Invocation | undefined, subject: string, detail = ''): void {
    if (this.#verdict.action === action) return
    const where = call?.script === undefined ? '' : ` in ${printable(call.script)}`
    const why = reason.replace(/\{(?:path|cause)\}/, () => printable(detail))
    this.#note({
      action,
      rule: id,
      reason: `${call ? `\`${commandLine(call)}\`${where}` : subject} ${why}. ${instead}.`,
    })
  }

  #gap(gap: Gap): void {
    const rule = this.#book.gapRules.find((candidate) => candidate.gap!(gap, this))
    if (!rule || (gap.kind !== 'limit' && this.#book.exemptions.coversCommand(gap.parent, this.scene))) return
    this.#stop(rule, undefined, 'The command', gap.text)
  }

  #invocation(call: Invocation): void {
    const { commandRules, user, exemptions } = this.#book
    const { scene } = this
    for (const { path, append } of call.redirects)
      this.#change({ kind: append ? 'append' : 'overwrite', word: path, recursive: false }, call)
    for (const { value } of this.#project?.rules?.patterns.find(call, scene.home) ?? []) this.#note(value(call))

    const userStops = user.patterns.find(call, scene.home)
    const rules = commandRules.find(call, scene.home)
    const changes = changesOf(call)
    if (changes.length > MAX_TARGETS) throw new LimitError(TOO_MANY_TARGETS)
    if (userStops.length + rules.length + changes.length === 0 && call.program !== 'ln') return
    const exempt = exemptions.coversCommand(call, scene)
    if (!exempt) for (const { value } of userStops) this.#note(value(call))
    if (onlyLooks(call)) return
    if (!exempt) for (const { value: rule } of rules) if (rule.when?.(call, this) ?? true) this.#stop(rule, call, '')
    for (const change of changes)
      if (!exempt || !exemptions.coversPath(call, change.word, scene)) this.#change(change, call)
    if (call.program === 'ln') this.#noteLink(call)
  }

  #change(change: Change, call: Invocation | undefined): void {
    if (change.word === '/dev/null') return
    const origin = call ?? { cwd: this.scene.cwd, machine: undefined, script: undefined }
    const key = `${change.kind} ${change.recursive} ${change.remote} ${this.#links.size} ${origin.script} ${origin.cwd}\0${change.word}`
    if (!origin.machine && this.#judged.size === this.#judged.add(key).size) return
    const targets = this.#targetsOf(change, origin)
    for (const target of targets) {
      for (const rule of this.#book.targetRules) {
        // Where a link leads decides, but a rule that guards a path also guards the way there.
        if (target !== targets[0] && !origin.machine && !rule.guardsLinks) continue
        if (rule.target!(target, this, call)) this.#stop(rule, call, 'This write', target.path)
      }
    }
  }

  #targetsOf(change: Change, origin: Origin): Target[] {
    this.#work += 1 + ((change.word.length + origin.cwd.length) >> 7)
    if (this.#work > MAX_TARGETS) throw new LimitError(TOO_MANY_TARGETS)
    return targetsOf(change, origin, this.#places, this.#links)
  }

  #noteLink({ args, cwd }: Invocation): void {
    const [destination, name] = new Options(args).operands
    if (destination === undefined || name === undefined || this.#links.size >= MAX_LINKS) return
    const link = resolvePath(name, cwd)
    // With a folder as its last operand, the link is made inside it.
    if (!/\/$|^\.\.?$/.test(name)) this.#links.set(link, resolvePath(destination, `${link}/..`))
  }
}

/** A request for help, or a dry run. `rm` and its kin know no dry run, and stop at the unknown flag. */
function onlyLooks({ program, args }: Invocation): boolean {
  // To the power commands, `-h` is "halt".
  if (args.at(-1) === '-h' && !args.includes('--') && !/^(?:shutdown|halt|poweroff|reboot|ch\w+)$/.test(program))
    return true
  const end = args.indexOf('--')
  return args.some((arg, at) => (end < 0 || at < end) && ONLY_LOOKS.test(arg))
}
