// How DSH runs `run_code` programs. Older releases call this Code Mode, and newer ones PTC.
import type { Call } from '../gate.ts'
import type { Agent, DshContext } from './types.ts'

type Lookup = DshContext['get']

export function programLanguage(service: Lookup): string {
  return (service('ptcRuntime') ?? service('codeRuntime'))?.language ?? 'typescript'
}

export function runsCodeUnconfined(service: Lookup, { program, tool }: Call): boolean {
  return program ? service('ptcRuntime')?.sandboxMode === undefined : tool === 'cordis_run'
}

/** Whether an agent can call tools only from a program. Only the older releases offer direct calls beside programs. */
export function hasProgramsOnly(service: Lookup, agent: Agent | undefined): boolean {
  const mode = agent && service('tools')?.modeFor?.(agent)
  return mode !== 'both' && mode !== 'native'
}
