import type { Mode } from '../modes.ts'
import type { Effect, Reading } from '../shell/index.ts'
import type { Words } from '../text.ts'
import type { Stop, Verdict } from '../verdict.ts'
import type { ConfigProblem } from './config/problem.ts'

/** A DSH session as it is now. The same object stands for it while it is open, so it can key a WeakMap. */
export interface Session {
  readonly id: string
  /** 0 for a person's session, 1 for its subagents, and so on. */
  readonly depth: number
  /** The session that delegated to this one. */
  readonly parent: Session | undefined
  readonly root: Session
  /** The sandbox mode that holds, caps included. */
  readonly mode: Mode
  /** The mode that DSH has on record, and that an open shell runs in. A cap may be holding `mode` below it. */
  readonly standingMode: Mode | undefined
  /** False in a subagent, under approval policy `never`, and where nobody answers prompts. */
  readonly canAsk: boolean
  /** False where nobody can type `/gates allow`: in a headless run, and behind the SDK or ACP. */
  readonly hasCommands: boolean
  /** The model can call tools only from inside a program. */
  readonly programsOnly: boolean
  /** The wider modes that the user could grant to one call, narrowest first. */
  readonly escalations: readonly Mode[]
  readonly workspace: string
  /** The folders that were added to its workspace, on releases that allow it. */
  readonly extraFolders: readonly string[]
  /** The folder that DSH would run its next call in. */
  readonly cwd: string
  /** Where the sandbox lets this session write, with links followed; undefined in full access. */
  readonly writableRoots: readonly string[] | undefined
  /** The model, as `model` and as `provider/model`. */
  readonly model: readonly string[]
  /** The names of the tools that it has. */
  readonly tools: ReadonlySet<string>
}

export interface Tool {
  readonly name: string
  /** `delegate` starts or wakes subagents; `report` hands a subagent's result back; `transport` carries other calls. */
  readonly role: 'delegate' | 'report' | 'transport' | undefined
}

export interface ShellInput {
  readonly dialect: 'bash' | 'pwsh'
  readonly command: string
  /** Names a shell whose state outlives the call, within its session. */
  readonly terminal?: string
  /** The text is keystrokes, which need not be a whole command. */
  readonly typed?: boolean
}

export interface Escalation {
  readonly mode: string
  readonly justification: string
  /** Who wants it: the model by its fields, the person by a pass or a yes, or the tool of its own accord. */
  readonly by: 'model' | 'person' | 'tool'
}

export interface Call {
  readonly tool: string
  readonly role: Tool['role']
  /** Not validated yet: any value may be of any type. */
  readonly args: Readonly<Record<string, unknown>>
  /** Equal for calls that would do the same, whatever their description and escalation fields. */
  readonly fingerprint: string
  /** A call with no session gets one that has the host's defaults and cannot ask. */
  readonly session: Session
  /** Where it runs. For a persistent shell, where that was opened. */
  readonly cwd: string
  /** Made by a Code Mode program, not by the model. */
  readonly nested: boolean
  readonly background: boolean
  /** The wider access that DSH will be asked for. Null and blank fields read as empty strings. */
  readonly escalation: Escalation | undefined
  readonly shell: ShellInput | undefined
  /** A `run_code` program or workflow script. */
  readonly program: { readonly source: string; readonly language: string } | undefined
  /** What its shell text or program would run, in the state that its shell is in. It is read on first use. */
  readonly reading: Reading | undefined
  /** What it would do, in order, whether it is shell text, a program or a file tool. It is read on first use. */
  readonly effects: readonly Effect[]
  /** It would install, remove or switch DSH's plugins. */
  readonly reconfigures: boolean
  /** Absolute paths that a file tool would change. Links in them are not followed. */
  readonly writes: readonly string[]
  /** It runs code or writes files, and DSH's sandbox is not known to confine it. */
  readonly unconfined: boolean
}

/** How a call ended, read from its structured result. */
export interface Outcome {
  /** The sandbox denied a finished foreground run in the session's present mode. */
  readonly denied: boolean
  /** It ran in the foreground and failed, for whatever reason. */
  readonly failed: boolean
  /** DSH asked for the call's escalation, and the user said no or was not there. */
  readonly rejected: boolean
  /** DSH may have put an invitation to escalate in the result: for this call, or for a job that it reports on. */
  readonly invitation: 'call' | 'job' | undefined
  /** This call read the end of a slow foreground call that had become a job, and the sandbox denied that one. */
  readonly deniedEarlier: Call | undefined
}

export interface Advice {
  /** A line for the model, before the result. */
  readonly note?: string | undefined
  /** Replaces DSH's invitation to retry with an escalation, if the result has one. */
  readonly insteadOfRetry?: string | undefined
  /** A safety copy that was made for the call, to be logged. `own` means that it holds only the agent's own work. */
  readonly copy?: (Cause & { readonly id: string; readonly own: boolean }) | undefined
}

/** Why a gate acted. */
export type Cause = Pick<Stop, 'rule' | 'reason' | 'display' | 'exemption'>

export type SessionEvent =
  | { readonly type: 'step-end' | 'turn-end' | 'policy-change' | 'person-spoke' | 'scheduled-run' }
  /** Sent to a session that is waiting for a slot. */
  | { readonly type: 'config-change' }
  | { readonly type: 'tokens'; readonly count: number }

/** A subagent is about to run. */
export interface Launch {
  /** `revived` is by a message, and `woken` by DSH itself. */
  readonly kind: 'new' | 'revived' | 'woken'
  /** It runs whatever the gate says, and can only be counted. */
  readonly forced?: boolean
  readonly parent: Session
  /** Known for a new one. */
  readonly provider?: { readonly name: string; readonly inProcess: boolean }
  readonly model?: readonly string[]
}

export interface Slot {
  /** Present if the start has to wait. The wait may still end in a refusal. */
  readonly wait?: Cause & { readonly over: Promise<Stop | undefined> }
  /** Called when the subagent stops, or with false if it never started. */
  release(started: boolean): void
}

/** Every member is optional. With `enforce: false` they are still called, and what they would do is only logged. */
export interface Gate<Facts = unknown> {
  /**
   * Finds out what `decide` needs to know. It runs before the prompt and again after it, each time with a new `call`.
   * Return a promise only when there is something to wait for.
   */
  gather?(call: Call, signal: AbortSignal): Facts | Promise<Facts>
  /** Returns every finding. It may run more than once for one call, so it must change nothing. */
  decide?(call: Call, facts: Facts): Verdict | readonly (Verdict | undefined)[] | undefined
  /** Awaited after the last prompt, before the tool runs. It may still ask or refuse. Not called in a dry run. */
  before?(call: Call, facts: Facts, signal: AbortSignal): Promise<Stop | undefined | void> | Stop | undefined | void
  /** The call has passed every gate, and its tool has not run yet. */
  admit?(call: Call): void
  /** An admitted call has ended. `confined` is this gate's own answer from `confine`, if it took effect. */
  settle?(call: Call, outcome: Outcome, confined: Confinement | undefined): Advice | undefined
  observe?(session: Session, event: SessionEvent): void
  /** Drops the call's escalation fields before `decide`. */
  confine?(call: Call): Confinement | undefined
  /** Which of `modes` a tool's schema offers. With none, the fields and their prose are hidden. */
  offer?(session: Session, tool: string, modes: readonly Mode[]): readonly Mode[]
  /** A sentence to add to the description of a tool that has the escalation fields. Keep it constant. */
  toolNote?(session: Session, tool: string): string | undefined
  /** The widest standing mode. The host narrows the session to it and refuses to widen it. */
  cap?(session: Session): Cap | undefined
  /** The widest mode for one approved call. */
  escalationCap?(session: Session): Mode
  /** The names of the tools that the session is not shown. */
  hide?(session: Session, tools: readonly Tool[]): readonly string[]
  /** Judges a subagent that is about to run, and again after any wait. It must change nothing. */
  mayStart?(launch: Launch): Stop | readonly (Stop | undefined)[] | undefined
  /** Gives it a slot, a place in the queue, or a refusal. */
  start?(launch: Launch): Stop | Slot
  /** Judges a subagent's next model step. A refusal ends its turn, and its parent is told. */
  step?(session: Session): Stop | readonly (Stop | undefined)[] | undefined
  /** What `/gates` shows in place of the config's own values, where they depend on the session. */
  effective?(session: Session): object
  /** The rules that are in force for a session, for `/gates` and the page. */
  describe?(session: Session): Description
  /** More `/gates` commands, by their first word. */
  readonly commands?: Readonly<Record<string, GateCommand>>
  /** More lines for `/gates test`. */
  explain?(call: Call): readonly string[]
  /** `/gates allow` cannot lift this gate's denials. */
  readonly firm?: boolean
  /** Calls are refused while the host lacks one of these. */
  readonly needs?: readonly Seam[]
}

export interface Description {
  readonly ruleFiles: readonly string[]
  readonly rules: readonly string[]
  readonly problems: readonly ConfigProblem[]
}

export interface GateCommand {
  readonly usage: string
  readonly about: Words
  /** The lines to show. A plain string serves both languages. */
  run(argument: string, session: Session): Promise<readonly (string | Words)[]>
}

export type Seam = 'sandbox' | 'subagents'

/** With a rule it is logged; without one there was nothing to drop but noise. */
export type Confinement = Partial<Cause>

export interface Cap {
  readonly mode: Mode
  readonly rule: string
  /** Names the cap and where to change it. */
  readonly reason: string
  /** Tells the person why. */
  readonly display?: Words | undefined
  /** The keys of this gate's config that would allow a wider mode. The person is shown the whole row. */
  readonly liftedBy?: ((mode: Mode) => object) | undefined
}

/** What a gate may use of the process that it runs in. */
export interface Host {
  readonly home: string
  readonly dshHome: string
  /** The files and folders that configure DSH, its plugins included, with links followed. */
  configPaths(): string[]
  /** Follows the links in a path, which need not exist. */
  realPath(path: string): string
  /** Prints a line once on stderr, and shows it in `/gates`. */
  warn(message: string): void
  /** A value that outlives live edits of this gate's config. Without `name`, values are told apart by their order. */
  keep<T>(create: () => T, name?: string): T
  /** The command line that runs `argv` in DSH's read-only sandbox. Throws if there is no sandbox. */
  sandboxed(argv: readonly string[], folder: string): Promise<string[]>
}
