import { homedir } from 'node:os'
import { resolve } from 'node:path'
import Schema from '@deepseek-ai/schemastery'
import { cached } from '../cached.ts'
import { readConfig } from '../config.ts'
import { followLinks } from '../facts/links.ts'
import { configPaths, dshHome, expandHome } from './config/paths.ts'
import { standIn } from './config/stand-in.ts'
import { throwStopsTheStart } from './dsh/loader.ts'
import type { DshContext } from './dsh/types.ts'
import type { Gate, Host } from './gate.ts'
import type { Hub, Mounted } from './hub.ts'
import { hubOf } from './shared-hub.ts'

export interface CommonConfig {
  enforce: boolean
  auditFile?: string
}

/** A cordis plugin. */
export interface GatePlugin<Config = object> {
  readonly name: string
  readonly inject: string[]
  readonly Config: Schema<unknown, Config & CommonConfig>
  readonly apply: (ctx: object, config: unknown) => Promise<void>
  /** Throws a ConfigError for config that `apply` would not take. It needs no DSH. */
  readonly validate: (config: unknown) => void
}

export interface GateDefinition<Config, Facts = unknown> {
  /** The row id, which refusals and `/gates` show. */
  readonly name: string
  /** Schemastery fields. `enforce` and `auditFile` are added. */
  readonly config?: { [Key in keyof Config]-?: Schemastery<never, Config[Key]> | Schema<Config[Key]> }
  /** May throw a ConfigError for what the schema cannot check. */
  create(config: Config, host: Host): Gate<Facts>
}

/** The key under which a plugin's `apply` holds the function that builds its gate, for `rules-core/testing`. */
export const BUILD: unique symbol = Symbol.for('dsh-gates.build')

export type Build = (config: unknown, hub?: Hub) => Mounted

/** Without a hub, the config is only being checked. */
function hostFor(base: Pick<Mounted, 'name' | 'warnings' | 'lasting'>, hub: Hub | undefined): Host {
  const values = (base.lasting.values ??= new Map())
  let unnamed = 0
  return {
    home: homedir(),
    dshHome: dshHome(),
    realPath: (path) => followLinks(path),
    configPaths: () => (hub ? configPaths(hub.root) : []),
    warn: (message) => hub?.warn(base, message),
    keep: <T>(create: () => T, name?: string): T => cached(values, name ?? unnamed++, create) as T,
    async sandboxed(argv, workspaceRoot) {
      const sandbox = hub?.root.get('sandbox')
      if (!sandbox) throw new Error('this DSH has no sandbox')
      return (await sandbox.confine(argv, { mode: 'read-only', workspaceRoot })).argv
    },
  }
}

export function defineGate<Config extends object = object, Facts = unknown>(
  definition: GateDefinition<Config, Facts>,
): GatePlugin<Config> {
  const { name } = definition
  const Config = Schema.object({
    enforce: Schema.boolean().default(true),
    auditFile: Schema.string(),
    ...definition.config,
  }) as unknown as GatePlugin<Config>['Config']
  // Cordis must not reject the config itself: newer releases would then only warn, and run on without the gate.
  const standard = { ...Config['~standard'], validate: (value: unknown) => ({ value }) }
  Object.defineProperty(Config, '~standard', { value: standard })

  const baseOf = (hub: Hub | undefined) => ({
    name,
    plugin: plugin as GatePlugin,
    warnings: new Set<string>(),
    lasting: hub?.named(name)?.lasting ?? { counts: new Map() },
  })

  const build: Build = (input, hub) => {
    const base = baseOf(hub)
    const settings = readConfig<Config & CommonConfig>(Config, input)
    const gate = definition.create(settings, hostFor(base, hub)) as Gate
    const auditFile = settings.auditFile ? resolve(dshHome(), expandHome(settings.auditFile)) : undefined
    return { ...base, gate, settings, enforce: settings.enforce, auditFile }
  }

  async function apply(context: object, input: unknown): Promise<void> {
    const ctx = context as DshContext
    const hub = hubOf(ctx)
    let mounted: Mounted
    try {
      mounted = { ...build(input, hub), written: ctx.fiber.entry?.options.config ?? {} }
    } catch (error) {
      mounted = standIn(hub, baseOf(hub), error)
      if (throwStopsTheStart(ctx)) {
        await hub.mount(mounted)
        throw error
      }
    }
    // A restart mounts the next config within this tick. Until then the old one stays in force.
    const unmount = (): Promise<void> => hub.unmount(mounted)
    ctx.effect(() => () => (ctx.fiber.uid === null ? unmount() : void setImmediate(() => void unmount())))
    await hub.mount(mounted)
  }

  const validate = (input: unknown): void => void build(input)
  // Nothing is injected: a plugin that waits for a missing service never gets to refuse anything, and one that a
  // service restarts comes back with the config that it booted with.
  const plugin: GatePlugin<Config> = {
    name,
    inject: [],
    Config,
    apply: Object.assign(apply, { [BUILD]: build }),
    validate,
  }
  return plugin
}
