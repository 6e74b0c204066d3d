// What a name says about a file that git does not keep.
import { posix } from 'node:path'
import { isWithin, wildcard, wordSet } from '@dsh-gates/rules-core/internal'

/** Only tools write in these folders, so nothing in them is looked at. */
const REBUILT = wordSet(`node_modules bower_components .pnpm-store .npm _cacache .next .nuxt .output .svelte-kit .astro
  .angular .docusaurus .expo .vite .turbo .parcel-cache .nyc_output .sass-cache __pycache__ .pytest_cache
  .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .venv site-packages .gradle .dart_tool .stack-work .zig-cache
  DerivedData CMakeFiles .phpunit.cache .ipynb_checkpoints`)
const REBUILT_PATH =
  /\.(?:egg-info|dSYM)$|\/(?:Library\/Caches|var\/cache|apt\/lists|\.m2\/repository|go\/pkg|\.cargo\/registry|\.yarn\/cache|\.terraform\/providers)$/
/** Tools mark their own folders with these files. */
const MARKERS = wordSet('CACHEDIR.TAG pyvenv.cfg conda-meta')

/** Output if git ignores them. */
const BUILT = wordSet('dist build _build .build target coverage htmlcov obj storybook-static')
/** Often output if git ignores them, but people keep things there too. */
const OFTEN_BUILT = wordSet(`out bin lib es esm cjs gen generated tmp temp .tmp cache log logs vendor deps Pods _site
  test-results playwright-report .terraform .serverless .wrangler`)
const MANIFEST =
  /^(?:package\.json|[Mm]akefile|CMakeLists\.txt|meson\.build|Cargo\.toml|go\.mod|pom\.xml|build\.(?:gradle|sbt|zig).*|setup\.py|pyproject\.toml|mix\.exs|.*\.\w\wproj)$/

const JUNK = /\.(?:py[co]|o|class|tsbuildinfo|pid)$|\/(?:\.DS_Store|Thumbs\.db|\.eslintcache|\.coverage)$/
/** Other logs may be the only record of a long run. */
const DEBUG_LOG = /(?:debug|error)\.log$/
const LOCK_FILE = /\.lockb?$|\/(?:package-lock\.json|pnpm-lock\.yaml|go\.sum)$/
const OUTPUT_FILE =
  /\.(?:log(?:\.\d+)?|tmp|temp|swp|orig|rej|map|min\.(?:js|css)|a|so|dll|dylib|exe|aux|prof|test)$|\/(?:nohup\.out|a\.out|coverage\.\w+|lcov\.info)$/
const OUTPUT_IF_IGNORED = /\.(?:d\.ts|d|obj|jar|war|whl|tgz|wasm|out|toc)$/

const PRECIOUS =
  /(?:\/\.env(?:rc|\.[^/]+)?|\.env|\.(?:db|sqlite3?|db3|duckdb|rdb|mdb|accdb|kdbx)(?:-wal)?|\.(?:pem|key|p8|p12|pfx|jks|keystore|gpg)|\.tf(?:state|vars)(?:\.backup)?|\/(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.dev\.vars|kubeconfig|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml))?))$/i
const HARD_WON = /\.(?:pth?|ckpt|safetensors|h5|np[yz]|pkl|parquet|sql|dump|mp4|mov|psd)$/i
const BUILD_INPUT = /\/build\/(?:[^/]+\.(?:sh|ps1|bat|md|ya?ml|plist|entitlements|ns[hi])|icon\.\w+)$/
const TEMPLATE = /\.(?:example|sample|template|dist)$/

/** Whether a path below `top` is left out by one of these patterns, as rsync and `git clean` take them. */
export function excluding(patterns: readonly string[], top: string): (path: string) => boolean {
  const tests = patterns.map((pattern) => ({
    atTop: pattern.startsWith('/'),
    fits: wildcard(pattern.replace(/^\/|\/$/g, '')),
  }))
  return (path) => {
    const names = tests.length > 0 ? path.slice(top.length + 1).split('/') : []
    return names.some((name, at) =>
      tests.some(({ atTop, fits }) => (!atTop && fits(name)) || fits(names.slice(0, at + 1).join('/'))),
    )
  }
}

export function isRebuilt(folder: string): boolean {
  return REBUILT.has(posix.basename(folder)) || REBUILT_PATH.test(folder)
}

export const isToolMarker = (name: string): boolean => MARKERS.has(name)
export const isLockFile = (path: string): boolean => LOCK_FILE.test(path)
export const isManifest = (name: string): boolean => MANIFEST.test(name)
export const isJunk = (path: string, ignored: boolean): boolean => JUNK.test(path) || (ignored && DEBUG_LOG.test(path))

/** `usual` is output even where git does not ignore it, if a project's manifest lies beside it. */
export function outputFolder(name: string): 'usual' | 'if-ignored' | undefined {
  if (BUILT.has(name) || name.startsWith('cmake-build-')) return 'usual'
  return OFTEN_BUILT.has(name) ? 'if-ignored' : undefined
}

export function isOutputFile(path: string, mode: number, ignored: boolean): boolean {
  const isProgram = (mode & 0o111) !== 0 && posix.extname(path) === ''
  return OUTPUT_FILE.test(path) || (ignored && (isProgram || OUTPUT_IF_IGNORED.test(path)))
}

/** Checkpoints, dumps and renders are often kept among output, and may have taken days. */
export const isHardWon = (path: string): boolean => HARD_WON.test(path)

/** Some projects keep the scripts and icons for packaging in `build`, which a stock `.gitignore` then hides. */
export const isBuildInput = (path: string): boolean => BUILD_INPUT.test(path)

/** Env files, databases, keys and state files: nobody edits these by writing a whole new one. */
export function isPrecious(path: string): boolean {
  return PRECIOUS.test(path) && !TEMPLATE.test(path)
}

/** The folders in which programs keep what people give them. */
export function isUserData(path: string, workspace: string): boolean {
  const inner = isWithin(path, workspace) ? path.slice(workspace.length) : path
  return /\/\.?\w*(?:data|datasets?|db|database|uploads?|storage|media|backups?|state|volumes?|local)\//i.test(inner)
}
