import { parseArgs } from 'node:util'
import { realPathOf } from '@dsh-gates/rules-core/facts'
import { dshHome } from '@dsh-gates/rules-core/host/config'
import { isWithin, resolvePath, WordedError } from '@dsh-gates/rules-core/internal'
import { undo } from '../undo/command.ts'
import { listCopies, type Copy } from '../undo/index.ts'

/** `dsh-gates undo [<id> | last]`. */
export async function run(args: string[]): Promise<number> {
  const options = { json: { type: 'boolean' }, 'dsh-home': { type: 'string' } } as const
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true })
  if (positionals.length > (values.json ? 0 : 1)) throw new Error('give one id or "last" to restore, or --json to list')
  const cwd = resolvePath('.', process.cwd())
  const store = dshHome(values['dsh-home'])
  const copies = await listCopies(store)
  if (values.json) return (console.log(JSON.stringify(copies)), 0)

  const holdsUs = ({ workspace }: Copy): boolean => isWithin(cwd, realPathOf(workspace))
  // Away from every workspace, `last` can only mean the newest of all.
  const isHere = copies.some(holdsUs) ? holdsUs : () => true
  try {
    const lines = await undo(positionals[0] ?? '', {
      dshHome: store,
      command: 'dsh-gates undo',
      isHere,
      limit: Infinity,
    })
    console.log(lines.map(({ en }) => en).join('\n'))
    return 0
  } catch (error) {
    if (!(error instanceof WordedError)) throw error
    console.error(`dsh-gates: ${error.message}`)
    return 1
  }
}
