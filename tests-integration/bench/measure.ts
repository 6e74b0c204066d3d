import { readFileSync } from 'node:fs'

export const quantile = (times: readonly number[], share: number): number =>
  times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)]!

export const median = (times: readonly number[]): number => quantile(times, 0.5)

export const round = (value: number): number => Number(value.toPrecision(3))

export function microseconds(body: () => unknown): number {
  const start = performance.now()
  body()
  return (performance.now() - start) * 1000
}

/** The distinct commands of a JSON Lines file. Where a row names its `cwd`, that folder is replaced by `workspace`. */
export function commandsIn(file: string | URL, workspace: string): string[] {
  const rows = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as { command: string; cwd?: string })
  const moved = rows.map(({ command, cwd = '' }) => (cwd.length > 1 ? command.replaceAll(cwd, workspace) : command))
  return [...new Set(moved)]
}
