import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const packages = fileURLToPath(new URL('packages', import.meta.url))
const alias = [
  { find: /^@dsh-gates\/rules-core\/(.+)$/, replacement: `${packages}/rules-core/src/$1/index.ts` },
  { find: /^@dsh-gates\/command-denylist\/(.+)$/, replacement: `${packages}/command-denylist/src/$1.ts` },
  { find: /^@dsh-gates\/([^/]+)$/, replacement: `${packages}/$1/src/index.ts` },
]
const PACK = 'tests-integration/harness/setup.ts'
const RELEASES = {
  rc8: { env: { DSH_RELEASE: 'rc8' }, globalSetup: [PACK] },
  current: { env: { DSH_RELEASE: 'current' }, globalSetup: [PACK, 'tests-integration/harness/wheel.ts'] },
}

/** Tests that drive one release of the real dsh. */
const onHost = (name: string, release: keyof typeof RELEASES, include: string) => ({
  test: {
    name,
    include: [`tests-integration/${include}`],
    ...RELEASES[release],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // A wait for DSH or the browser can run out on a busy machine. A wrong result is never tried again.
    retry: { count: 1, condition: /Timeout \d+ms exceeded/ },
  },
})

export default defineConfig({
  test: {
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: '100%',
    projects: [
      { resolve: { alias }, test: { name: 'unit', include: ['packages/*/test/**/*.test.ts'], testTimeout: 60_000 } },
      onHost('rc8', 'rc8', '*.test.ts'),
      onHost('rc8-web', 'rc8', 'web/*.test.ts'),
      onHost('current', 'current', '*.test.ts'),
      onHost('current-web', 'current', 'web/*.test.ts'),
    ],
  },
})
