// What each agent is shown of its tools.
import { isMode, type Mode } from '../../modes.ts'
import { unproxied, type Agent, type Definition, type DshContext } from '../dsh/types.ts'
import type { Feature, Hub, Mounted } from '../hub.ts'
import { sessionOf, type LiveSession } from '../sessions.ts'
import { ownToolHider } from '../dsh/own-tools.ts'
import { messageOf } from '../../text.ts'
import {
  definitionsOf,
  INHERITED,
  parameterOf,
  roleOf,
  withoutEscalation,
  withoutEscalationProse,
} from '../dsh/tools.ts'

const offers = ({ gate, enforce }: Mounted): boolean => enforce && gate.offer !== undefined

/** Which of `modes` the gates let a tool's schema show. */
export function offeredModes(hub: Hub, session: LiveSession, tool: string, modes: readonly Mode[]): readonly Mode[] {
  return hub.gates
    .filter(offers)
    .reduce((left, mounted) => hub.safely(mounted, () => mounted.gate.offer!(session, tool, left), []), modes)
}

function variantOf(hub: Hub, session: LiveSession, inherited: Definition): Definition {
  const { name } = inherited
  const stock = parameterOf(inherited, 'sandbox_permissions')?.enum?.filter(isMode) ?? []

  const offered = (): readonly Mode[] => offeredModes(hub, session, name, stock)
  const notes = hub.gates.flatMap(
    (mounted) => (mounted.enforce && hub.safely(mounted, () => mounted.gate.toolNote?.(session, name), '')) || [],
  )

  // Getters, since registering again would fail the calls that are under way on newer releases.
  const variant: Definition & { [INHERITED]: Definition } = {
    ...inherited,
    [INHERITED]: inherited,
    get description() {
      const { description } = inherited
      return [offered().length > 0 ? description : withoutEscalationProse(description), ...notes].join(' ')
    },
    get parameters() {
      const modes = offered()
      const { properties = {} } = inherited.parameters
      const sandbox_permissions = { ...properties.sandbox_permissions, enum: [...modes] }
      const shown = modes.length > 0 ? { ...properties, sandbox_permissions } : withoutEscalation(properties)
      return { ...inherited.parameters, properties: shown as typeof properties }
    },
  }
  // These validate their arguments, and give up on a null or unknown field.
  for (const name of ['presentCall', 'presentResult', 'isConcurrencySafe'] as const) {
    if (inherited[name]) variant[name] = (args, ...rest) => inherited[name]!(withoutEscalation(args), ...rest)
  }
  return variant
}

function install(ctx: DshContext, hub: Hub): void {
  const agents = hub.service('agents')!
  /** Registrations belong to the agent, so they have to be undone by hand. */
  const shaped = new Map<Agent, { undo: (() => void)[]; version: number }>()
  const hideOwn = ownToolHider(ctx)
  let version = 0
  let shaping = false

  function restore(agent: Agent): void {
    for (const undo of shaped.get(agent)?.undo ?? []) undo()
    shaped.delete(agent)
  }

  function shape(agent: Agent): void {
    restore(agent)
    const undo: (() => void)[] = []
    shaped.set(agent, { undo, version })
    const session = sessionOf(hub, agent.session)
    const tools = agent.ctx.get('tools')!
    const definitions = definitionsOf(unproxied(tools), agent)
    const listed = definitions.map((definition) => ({
      name: definition.name,
      role: roleOf(definition.name, definition),
    }))
    const hidden = new Set(
      hub.gates.flatMap((mounted) => {
        const names = hub.safely(mounted, () => mounted.gate.hide?.(session, listed), undefined)
        return (mounted.enforce && names) || []
      }),
    )
    for (const definition of definitions) {
      try {
        if (hidden.has(definition.name)) undo.push(tools.restrict({ deny: [definition.name] }))
        else if (hub.gates.some(offers) && parameterOf(definition, 'sandbox_permissions')) {
          undo.push(tools.register(variantOf(hub, session, definition)))
        }
      } catch {
        // `run_code`, and tools that another plugin gave this one agent, cannot be shaped that way. The guard still holds.
      }
      if (!hidden.has(definition.name) || !tools.get(definition.name, agent)) continue
      undo.push(hideOwn(agent, definition.name))
      if (tools.get(definition.name, agent)) hidden.delete(definition.name)
    }
    session.hidden = new Map(listed.filter(({ name }) => hidden.has(name)).map((tool) => [tool.name, tool]))
    session.tools = new Set(listed.map(({ name }) => name).filter((name) => !hidden.has(name)))
    // An empty section of the same name hides the tool's paragraph in the system prompt.
    const prompt = agent.ctx.get('systemPrompt')
    for (const name of hidden) if (prompt) undo.push(prompt.section({ name: `tool:${name}`, order: 0, text: '' }))
  }

  /** Returns nothing: on newer releases a value from an `agent/created` listener skips the listeners after it. */
  function refresh(agent: Agent | undefined): void {
    if (!agent || shaped.get(agent)?.version === version) return
    // The service is restarting, and all this starts again when it is back.
    if (!hub.service('tools')) return
    shaping = true
    try {
      shape(agent)
    } catch (error) {
      for (const mounted of hub.gates.filter(wanted)) {
        hub.warn(mounted, `tool schemas cannot be changed on this DSH; calls are still judged: ${messageOf(error)}`)
      }
    } finally {
      shaping = false
    }
  }

  ctx.on('agent/created', ({ agent }: { agent: Agent }) => refresh(agent))
  ctx.on('agent/disposed', ({ agent }: { agent: Agent }) => void shaped.delete(agent))
  ctx.on('tools/change', () => {
    if (!shaping) version++
  })
  hub.on(ctx, 'session', ({ id }, { type }) => {
    if (type === 'agent-preset/selected') version++
    // Between steps, before the next prompt is put together.
    if (type === 'agent-preset/selected' || type === 'turn/start' || type === 'step/end') refresh(agents.get(id))
  })
  function refreshIdle(): void {
    version++
    for (const agent of agents.list()) if (agent.status !== 'running') refresh(agent)
  }
  hub.on(ctx, 'gates', refreshIdle)
  refreshIdle()
  ctx.effect(() => () => shaped.keys().forEach(restore))
}

const wanted = (mounted: Mounted): boolean => offers(mounted) || mounted.gate.hide !== undefined

export const variants: Feature = { services: ['tools', 'agents'], wanted, install }
