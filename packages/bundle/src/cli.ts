#!/usr/bin/env node
import { main } from '@dsh-gates/command-denylist/cli/main'

const args = process.argv.slice(2)
// Only `validate` needs the other gates, and `check` should start fast.
const gates =
  args[0] === 'validate'
    ? await Promise.all([
        import('./bash-escalation-gate.ts'),
        import('./delegate-policy.ts'),
        import('./sandbox-ceiling.ts'),
      ])
    : []

process.exitCode = await main(args, Object.fromEntries(gates.map(({ name, validate }) => [name, validate])))
