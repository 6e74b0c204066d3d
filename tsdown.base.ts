import { basename } from 'node:path'
import type { UserConfig } from 'tsdown'

/** Siblings are devDependencies, so they are inlined and each tarball installs by itself. */
export function build(entry: UserConfig['entry']): UserConfig {
  return { entry, platform: 'node', target: 'node22', fixedExtension: false, hash: false, dts: true }
}

const licenceOf = (name: string) => ({ from: `node_modules/${name}/LICENSE`, rename: `${basename(name)}.LICENSE` })

/** Loading is most of a short run's time, and one file loads faster than the bash parser's twenty. */
export function buildGate(entry: UserConfig['entry'], ...copy: (string | ReturnType<typeof licenceOf>)[]): UserConfig {
  return { ...build(entry), deps: { onlyBundle: ['unbash'] }, copy: [licenceOf('unbash'), ...copy] }
}

/** A gate, and its `src/cli.ts`. Outside DSH nothing supplies schemastery, so it is inlined unless it is a peer. */
export function buildWithCli(entry: UserConfig['entry'], ...copy: string[]): UserConfig[] {
  const schemastery = '@deepseek-ai/schemastery'
  const onlyBundle = ['unbash', schemastery, '@deepseek-ai/cosmokit', '@standard-schema/spec']
  return [
    { ...buildGate(entry, licenceOf(schemastery), ...copy), deps: { onlyBundle } },
    { ...build('src/cli.ts'), outDir: 'dist/cli', dts: false, deps: { alwaysBundle: [schemastery], onlyBundle } },
  ]
}
