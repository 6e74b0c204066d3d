import { parseArgs } from 'node:util'
import { RULES } from '../packs/index.ts'
import type { Command } from './main.ts'

export const run: Command = (args) => {
  const { json } = parseArgs({ args, options: { json: { type: 'boolean' } } }).values
  const width = Math.max(...RULES.map(({ id }) => id.length))
  const rows = RULES.map(({ id, action, match }) => `${id.padEnd(width)}  ${action.padEnd(4)}  ${match[0]}`)
  const data = RULES.map(({ id, action, would, instead, match, notMatch }) => ({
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
