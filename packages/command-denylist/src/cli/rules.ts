import { parseArgs } from 'node:util'
import { PACKS } from '../packs/index.ts'
import type { Command } from './main.ts'

export const run: Command = (args) => {
  const { json } = parseArgs({ args, options: { json: { type: 'boolean' } } }).values
  const all = PACKS.flatMap((pack) => pack.rules)
  const width = Math.max(...all.map(({ id }) => id.length))
  const rows = all.map(({ id, action, match }) => `${id.padEnd(width)}  ${action.padEnd(4)}  ${match[0]}`)
  const data = all.map(({ id, action, would, instead, match, notMatch }) => ({
    id,
    action,
    reason: `would ${would.en}`,
    instead,
    match,
    notMatch,
  }))
  console.log(json ? JSON.stringify(data) : [`${'RULE'.padEnd(width)}  DOES  FOR EXAMPLE`, ...rows].join('\n'))
  return 0
}
