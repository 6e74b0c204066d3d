#!/usr/bin/env node
import { main, type RowValidators } from '@dsh-gates/command-denylist/cli/main'
import manifest from '../package.json' with { type: 'json' }

async function otherGates(): Promise<RowValidators> {
  const gates = await Promise.all([
    import('./bash-escalation-gate.ts'),
    import('./delegate-policy.ts'),
    import('./sandbox-ceiling.ts'),
  ])
  return Object.fromEntries(gates.map(({ name, validate }) => [name, validate]))
}

process.exitCode = await main(process.argv.slice(2), { version: manifest.version, otherGates })
