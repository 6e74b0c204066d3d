// Reads a call's shell text or program, in the state that its shell is in.
import { homedir } from 'node:os'
import { isFolder, readScript } from '../../facts/scripts.ts'
import { NEW_TERMINAL, readInput, type Terminal } from '../../internal/index.ts'
import { read, type Reading, type StartingPoint } from '../../shell/index.ts'
import { dshHome } from '../config/paths.ts'
import type { Call } from '../gate.ts'
import type { LiveSession } from '../sessions.ts'

const END_OF_INPUT = '\n\x04'

export function readCall(call: Call & { session: LiveSession }): { reading?: Reading; terminal?: Terminal } {
  const { shell, program, session } = call
  if (!shell && !program) return {}
  const start: StartingPoint = {
    cwd: call.cwd,
    workspace: session.workspace,
    home: homedir(),
    env: { DSH_HOME: dshHome() },
    readFile: readScript,
    isFolder,
  }
  if (!shell) return { reading: read(program!.source, program!.language === 'python' ? 'python' : 'javascript', start) }
  if (shell.terminal === undefined) return { reading: read(shell.command, shell.dialect, start) }
  const before = session.terminals.get(shell.terminal)?.state ?? NEW_TERMINAL
  if (shell.typed) return readInput(shell.command, shell.dialect, start, before)
  // The persistent shell runs each call whole, so an open quote or heredoc does not wait for the next.
  const { reading, terminal } = readInput(shell.command + END_OF_INPUT, shell.dialect, start, before)
  return { reading, terminal: { ...NEW_TERMINAL, memory: terminal.memory } }
}
