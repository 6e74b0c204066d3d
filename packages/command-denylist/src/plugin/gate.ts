import type { Stop } from '@dsh-gates/rules-core'
import type { Call, Gate, Host, Session, ShellInput } from '@dsh-gates/rules-core/host'
import { NEW_TERMINAL } from '@dsh-gates/rules-core/shell'
import type { DenylistConfig } from '../config/schema.ts'
import type { Context } from '../engine/context.ts'
import { createDenylist, type InputState } from '../denylist.ts'

interface Checked {
  readonly findings: readonly Stop[]
  /** The state of the call's persistent shell, before and after it. */
  readonly before?: InputState | undefined
  readonly after?: InputState
}

export function createGate(config: DenylistConfig, host: Host): Gate {
  const denylist = createDenylist(config)
  const terminals = host.keep(() => new WeakMap<Session, Map<string, InputState>>())
  // A call is judged before the prompt and again in the guard; a long command should be read once.
  const checked = new WeakMap<Call, Checked>()

  function contextOf({ cwd, session }: Call, shell?: ShellInput): Context {
    const { home, dshHome } = host
    return { cwd, workspace: session.workspace, home, dshHome, hostPid: process.pid, shell: shell?.dialect }
  }

  function shellOf(call: Call): ShellInput | undefined {
    const named = Object.hasOwn(config.tools, call.tool) ? config.tools[call.tool] : undefined
    const command = named && call.args[named.argument]
    if (!named || typeof command !== 'string') return call.shell
    return { ...call.shell, command, dialect: named.shell }
  }

  function stateOf({ session, shell }: Call): InputState | undefined {
    return shell?.terminal === undefined ? undefined : terminals.get(session)?.get(shell.terminal)
  }

  function checkShell(call: Call, shell: ShellInput): Checked {
    const context = contextOf(call, shell)
    if (shell.terminal === undefined) return denylist.check(shell.command, context)
    const before = stateOf(call)
    const { verdict, state } = denylist.checkInput(shell.typed ? shell.command : `${shell.command}\n`, context, before)
    if (shell.typed) return { findings: verdict.findings, before, after: state }
    // The persistent shell runs each call whole, so an open quote or heredoc does not wait for the next.
    const rest = state.unfinished ? denylist.check(state.unfinished, context) : undefined
    return {
      findings: [...verdict.findings, ...(rest?.findings ?? [])],
      before,
      after: { ...NEW_TERMINAL, memory: state.memory },
    }
  }

  function check(call: Call): Checked {
    const { program, writes } = call
    const shell = shellOf(call)
    if (shell) return checkShell(call, shell)
    if (program) {
      const language = program.language === 'python' ? 'python' : 'javascript'
      return denylist.checkProgram(program.source, contextOf(call), language)
    }
    return { findings: writes.flatMap((path) => denylist.checkWrite(path, contextOf(call)).findings) }
  }

  return {
    decide(call) {
      const earlier = checked.get(call)
      const current = earlier && earlier.before === stateOf(call) ? earlier : check(call)
      checked.set(call, current)
      return current.findings[0]
    },

    admit(call) {
      const { after } = checked.get(call) ?? {}
      if (!after || call.shell?.terminal === undefined) return
      terminals.set(call.session, (terminals.get(call.session) ?? new Map()).set(call.shell.terminal, after))
    },

    settle({ session }, { closedTerminal }) {
      if (closedTerminal !== undefined) terminals.get(session)?.delete(closedTerminal)
      return undefined
    },

    explain: (call) => (call.shell ? denylist.explain(call.shell.command, contextOf(call, call.shell)).lines : []),
  }
}
