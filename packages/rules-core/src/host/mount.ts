import { homedir } from 'node:os'
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import Schema from '@deepseek-ai/schemastery'
import { readConfig } from '../config.ts'
import { deny, type Stop } from '../verdict.ts'
import { caps } from './sandbox/caps.ts'
import { command } from './control/command.ts'
import { delegation } from './subagents/delegation.ts'
import { rootOf, type DshContext } from './dsh/types.ts'
import type { Gate, Host } from './gate.ts'
import { Hub, type Mounted } from './hub.ts'
import { configPaths, dshHome, expandHome, patchedSince } from './config/paths.ts'
import { followLinks } from '../facts/links.ts'
import { pipeline } from './calls/pipeline.ts'
import { sessionEvents } from './sessions.ts'
import { messageOf } from '../text.ts'
import { variants } from './calls/variants.ts'

export interface CommonConfig {
  enforce: boolean
  auditFile?: string
}

/** A cordis plugin. */
export interface GatePlugin<Config = object> {
  readonly name: string
  readonly inject: string[]
  readonly Config: Schema<unknown, Config & CommonConfig>
  readonly apply: (ctx: Context, config: unknown) => Promise<void>
  /** Throws a ConfigError for config that `apply` would not take. It needs no DSH. */
  readonly validate: (config: unknown) => void
}

export interface GateDefinition<Config> {
  /** The row id, which refusals and `/gates` show. */
  readonly name: string
  /** Schemastery fields. `enforce` and `auditFile` are added. */
  readonly config?: { [Key in keyof Config]-?: Schemastery<never, Config[Key]> | Schema<Config[Key]> }
  /** May throw a ConfigError for what the schema cannot check. */
  create(config: Config, host: Host): Gate
}

/** Copies of this package that differ in what they expect of the hub must differ here too. */
const HUB = Symbol.for('dsh-gates.hub.v1')

function hubOf(ctx: DshContext): Hub {
  const root = rootOf(ctx)
  if (!Reflect.get(root, HUB)) {
    const value = new Hub(root, [pipeline, sessionEvents, variants, caps, delegation, command])
    Object.defineProperty(root, HUB, { value, configurable: true })
  }
  return Reflect.get(root, HUB) as Hub
}

/**
 * Refuses every call in place of a gate that could not start. Where the throw stops the boot or rolls the edit back,
 * it is never seen. Elsewhere it outlives the plugin, until the row is fixed or the user takes it away.
 */
function standIn(
  ctx: DshContext,
  hub: Hub,
  base: Pick<Mounted, 'name' | 'lasting' | 'warnings'>,
  problem: string,
): Mounted {
  const [id, since] = [ctx.fiber.entry?.options.id, Date.now()]
  function decide(): Stop | undefined {
    const rows = [...(hub.root.get('loader')?.entries() ?? [])]
    const isOff = id !== undefined && !rows.some((row) => row.options.id === id && !row.disabled)
    // A rollback switches the row off too, so only a later edit shows that the user means it.
    if (isOff && patchedSince(hub.root, since)) return void hub.unmount(mounted)
    return deny('bad-config', `Its row has ${problem}. Ask the user to fix it in DSH's patch file.`)
  }
  const mounted = { ...base, gate: { firm: true, decide }, settings: undefined, enforce: true, auditFile: undefined }
  hub.warn(base, problem)
  return mounted
}

export function defineGate<Config extends object = object>(definition: GateDefinition<Config>): GatePlugin<Config> {
  const { name } = definition
  const Config = Schema.object({
    enforce: Schema.boolean().default(true),
    auditFile: Schema.string(),
    ...definition.config,
  }) as unknown as GatePlugin<Config>['Config']
  // Cordis must not reject the config itself: newer releases would then only warn, and run on without the gate.
  const standard = { ...Config['~standard'], validate: (value: unknown) => ({ value }) }
  Object.defineProperty(Config, '~standard', { value: standard })

  function build(input: unknown, services: Pick<Host, 'configPaths' | 'warn' | 'keep'>) {
    const settings = readConfig<Config & CommonConfig>(Config, input)
    const gate = definition.create(settings, {
      home: homedir(),
      dshHome: dshHome(),
      realPath: followLinks,
      ...services,
    })
    const auditFile = settings.auditFile ? resolve(dshHome(), expandHome(settings.auditFile)) : undefined
    return { gate, settings, enforce: settings.enforce, auditFile }
  }

  async function apply(context: Context, input: unknown): Promise<void> {
    const ctx = context as unknown as DshContext
    const hub = hubOf(ctx)
    const lasting: Mounted['lasting'] = hub.gates.find((other) => other.name === name)?.lasting ?? { counts: new Map() }
    const base = { name, lasting, warnings: new Set<string>() }
    let mounted: Mounted
    try {
      const built = build(input, {
        configPaths: () => configPaths(hub.root),
        warn: (message) => hub.warn(base, message),
        keep: <T>(create: () => T) => (lasting.kept ??= create()) as T,
      })
      mounted = { ...base, ...built }
    } catch (error) {
      await hub.mount(standIn(ctx, hub, base, `bad config: ${messageOf(error)}`))
      throw error
    }
    // A restart mounts the next config within this tick. Until then the old one stays in force.
    const unmount = (): Promise<void> => hub.unmount(mounted)
    ctx.effect(() => () => (ctx.fiber.uid === null ? unmount() : void setImmediate(() => void unmount())))
    await hub.mount(mounted)
  }

  const validate = (input: unknown): void =>
    void build(input, { configPaths: () => [], warn: () => {}, keep: (create) => create() })

  // Nothing is injected: a plugin that waits for a missing service never gets to refuse anything, and one that a
  // service restarts comes back with the config that it booted with.
  return { name, inject: [], Config, apply, validate }
}
