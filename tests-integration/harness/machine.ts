import { execFile, spawnSync } from 'node:child_process'
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { rename } from 'node:fs/promises'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { dsh, RELEASE, REPO } from './release.ts'

export { REPO } from './release.ts'

export const run = promisify(execFile)

/** Node, pnpm and the system's programs. A user does not have this checkout's tools, such as tsdown. */
export const PATH = [
  dirname(process.execPath),
  realpathSync(join(REPO, 'node_modules/pnpm')),
  ...process.env.PATH!.split(delimiter).filter((folder) => !folder.includes('node_modules')),
].join(delimiter)

/** What the test run has set, and what would lead dsh to the real DSH home or model. */
const LEFT_OUT =
  /^(?:NODE_(?:PATH|ENV|OPTIONS)$|INIT_CWD$|PNPM_(?:SCRIPT|PACKAGE)_|pnpm_config_verify_|VITEST|npm_(?!config_registry)|DSH_|DEEPSEEK_)/

/** A user's environment for installing. It keeps the real HOME, since pnpm finds its registry and store there. */
export const USER_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name))),
  PATH,
}

/** The sandbox that DSH will use here. On Linux that is bubblewrap wherever it works, and else DSH's Landlock launcher. */
export function sandbox(): 'bubblewrap' | 'landlock' | 'seatbelt' {
  if (process.platform === 'darwin') return 'seatbelt'
  const { status } = spawnSync('bwrap', ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', 'true'])
  return status === 0 ? 'bubblewrap' : 'landlock'
}

/** DSH's sandbox can write to /tmp, so a folder that is to be out of its reach has to be elsewhere. */
const scratchFolder = () => realpathSync(mkdtempSync('/var/tmp/dsh-gates-'))

/** Builds what has changed, and packs the packages into a new folder that `tarball` then reads. */
export async function packAll(): Promise<() => void> {
  // Each test project calls this, and one set of tarballs serves them all.
  if (process.env.DSH_GATES_TARBALLS) return () => {}
  const options = { cwd: REPO, env: { ...process.env, PATH: `${join(REPO, 'node_modules/.bin')}${delimiter}${PATH}` } }
  await run('turbo', ['run', 'build', '--output-logs=errors-only'], options).catch(({ stdout, stderr }) => {
    throw new Error(`The build failed:\n${stdout}${stderr}`)
  })
  await run('node', ['scripts/stage.ts', ...globSync('packages/*', { cwd: REPO })], options)
  const folder = scratchFolder()
  const pack = ['pack', '--config.ignore-scripts=true', '--pack-destination', folder]
  await run('pnpm', ['--filter', './packages/*', ...pack], options)
  process.env.DSH_GATES_TARBALLS = folder
  return () => rmSync(folder, { recursive: true })
}

/** The tarball of a folder in `packages/`. */
export function tarball(name: string): string {
  const folder = process.env.DSH_GATES_TARBALLS!
  const pattern = new RegExp(name === 'bundle' ? '^dsh-gates-\\d' : `^dsh-gates-${name}-\\d`)
  return join(
    folder,
    readdirSync(folder).find((file) => pattern.test(file))!,
  )
}

const plugin = (cwd: string, dshHome: string, profile: string, args: string[]) =>
  run(...dsh('plugin', '--profile', profile, ...args), { cwd, env: { ...USER_ENV, DSH_HOME: dshHome } })

const add = (names: string[]) => ['add', '--prefer-offline', ...names.map(tarball)]

/** A profile with these packages. Installing takes longer than most tests, so each set is installed once a run. */
async function installedProfile(profile: string, names: string[]): Promise<string> {
  const shared = join(process.env.DSH_GATES_TARBALLS!, [RELEASE, profile, ...names].join('+'))
  if (!existsSync(shared)) {
    const dshHome = mkdtempSync(`${shared}-`)
    await plugin(dshHome, dshHome, profile, add(names))
    await rename(join(dshHome, 'profiles', profile), shared).catch((error: unknown) => {
      // Another test file may have been quicker.
      if (!existsSync(shared)) throw error
    })
  }
  return shared
}

export type Machine = ReturnType<typeof createMachine>

/** A throw-away home, DSH home and workspace, and a folder of the user's that the sandbox cannot write to. */
export function createMachine(profile = 'headless') {
  const root = scratchFolder()
  const folder = (name: string) => {
    mkdirSync(join(root, name), { recursive: true })
    return join(root, name)
  }
  const home = folder('home')
  const dshHome = folder('home/.dsh')
  const profileDir = join(dshHome, 'profiles', profile)
  return {
    root,
    profile,
    home,
    dshHome,
    profileDir,
    folder,
    workspace: folder('home/app'),
    outside: folder('home/documents'),
    env: { PATH, HOME: home, DSH_HOME: dshHome, TMPDIR: folder('tmp'), DSH_TELEMETRY_DISABLED: '1' },
    /** Runs `dsh plugin` on this machine's profile. */
    plugin: (...args: string[]) => plugin(root, dshHome, profile, args),
    /** Installs the tarballs of these folders in `packages/`. */
    async install(...names: string[]) {
      if (existsSync(profileDir)) await plugin(root, dshHome, profile, add(names))
      else cpSync(await installedProfile(profile, names), profileDir, { recursive: true, verbatimSymlinks: true })
    },
    /** Takes rows, or the file's text. JSON is YAML. */
    writePatch: (patch: object[] | string) =>
      writeFileSync(join(dshHome, 'cordis.patch.yml'), typeof patch === 'string' ? patch : JSON.stringify(patch)),
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  }
}
