import { readFileSync } from 'node:fs'
import type { UserConfig } from 'tsdown'
import { buildWithCli } from '../../tsdown.base.ts'

const GATES = ['bash-escalation-gate', 'command-denylist', 'delegate-policy', 'sandbox-ceiling']

/** DSH loads a client module as CommonJS inside this wrapper, and shows nothing but an error if it throws. */
const client: UserConfig = {
  entry: { client: 'src/client/index.tsx' },
  tsconfig: 'src/client/tsconfig.json',
  format: 'cjs',
  target: 'es2022',
  dts: false,
  deps: { neverBundle: [/^react\b/, /^@deepseek-ai\//] },
  define: { STYLES: JSON.stringify(readFileSync('src/client/styles.css', 'utf8')) },
  outputOptions: {
    postBanner: `window.__ModuleLoader__.load({ id: 'dsh-gates', factory(require) { const exports = {}; try {`,
    postFooter: `} catch (error) { console.error('dsh-gates:', error); return { apply() {} } } return exports } })`,
  },
  // The Plugins page shows each row's title and icon.
  copy: GATES.map((gate) => ({ from: [`../${gate}/locale`, `../${gate}/icon.svg`], to: `dist/${gate}` })),
}

const [gates, cli] = buildWithCli(['src/*.ts', '!src/cli.ts'], '../command-denylist/gates.schema.json')

/** Each file adds to DSH's start, so what is loaded then goes into one file for each package. */
const groups = [
  {
    name: 'rules-core',
    test: /[/\\](?:rules-core[/\\]src|unbash)[/\\].*(?<!\.d)\.[jt]s$/,
    tags: ['$initial' as const],
  },
  { name: 'denylist', test: /[/\\]command-denylist[/\\]src[/\\].*(?<!\.d)\.ts$/, tags: ['$initial' as const] },
]

export default [{ ...gates, outputOptions: { codeSplitting: { groups } } }, cli, client]
