// Runs inside dsh and plays the person: it opens sessions, types prompts and answers approvals as the test says.
import { randomUUID } from 'node:crypto'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext, runInThisContext } from 'node:vm'

export const name = 'test-driver'
export const inject = ['agents', 'agentDefaultModel', 'sessions']

const forkOf = ({ id, events }, cwd) =>
  process.pkg
    ? { seed: events, inheritedEventCount: events.length, meta: { cwd, parentSession: id, isSeeded: true } }
    : { seed: events, meta: { cwd, parentSession: id, seedLength: events.length } }

export function apply(ctx, config) {
  const handles = new Map()
  const answers = new Map()
  const agent = (id) => ctx.agents.get(id)

  const endings = new Map()
  const ending = (id) => endings.get(id) ?? endings.set(id, Promise.withResolvers()).get(id)
  ctx.on('subagent/end', ({ id }) => ending(id).resolve(), { global: true })

  if (config.answer) {
    const answer = (request) => {
      const id = randomUUID()
      const { toolName: tool, reason, displayReason: shown } = request
      process.send({ prompt: { id, session: request.agent.id, tool, reason, shown } })
      return new Promise((resolve) => answers.set(id, resolve))
    }
    ctx.on('approval/request', answer, { prepend: true })
  }

  const actions = {
    async open({ cwd, preset, resume, fork, toolsMode }) {
      const presets = ctx.get('agentPresets')
      const { provider, model } = ctx.agentDefaultModel.currentSelection()
      const common = {
        agentOptions: { provider, model },
        setup: async (agentCtx) => {
          await presets?.mount(agentCtx, preset)
          if (toolsMode) agentCtx.get('tools').presentAs(toolsMode)
        },
      }
      const handle = resume
        ? await ctx.agents.resume({ ...common, resumeSessionId: resume })
        : await ctx.agents.create({
            ...common,
            sessionId: `session-${randomUUID()}`,
            meta: { cwd },
            ...(fork && forkOf(fork, cwd)),
          })
      handles.set(handle.agent.id, handle)
      return handle.agent.id
    },
    async close(id) {
      await handles.get(id).dispose()
      handles.delete(id)
    },
    async say(id, text, source = { kind: 'user' }) {
      agent(id).followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source })
      await agent(id).whenIdle()
      await ctx.sessions.flush(agent(id).session)
    },
    async command(id, line) {
      const execution = await ctx.get('commands').execute(agent(id), line, [], new AbortController().signal)
      return execution?.result.text
    },
    events(id) {
      const { session } = agent(id)
      return session.events ?? Array.from({ length: session.seq }, (_, seq) => session.eventAt(seq))
    },
    ended: (id) => ending(id).promise,
    collectGarbage() {
      setFlagsFromString('--expose-gc')
      runInNewContext('gc')()
    },
    cancel: (id) => agent(id).cancel({ kind: 'user' }),
    answer: (id, outcome) => answers.get(id)(outcome),
    evaluate: (source, argument) => runInThisContext(`(${source})`)(ctx, argument, actions),
  }

  const serve = async ({ id, action, args }) => {
    try {
      process.send({ id, value: await actions[action](...args) })
    } catch (error) {
      process.send({ id, error: error?.stack ?? String(error) })
    }
  }
  ctx.effect(() => {
    process.on('message', serve)
    return () => process.off('message', serve)
  })
  process.once('disconnect', () => process.exit())

  const announce = async () => {
    await ctx.get('loader').await()
    const app = ctx.get('appReady')
    if (app) await new Promise((resolve) => app.onReady(resolve))
    // DSH starts to watch the patch files only after the tree has loaded.
    while (!ctx.get('hmr')) await new Promise((resolve) => setTimeout(resolve, 10))
    process.send({ ready: true })
  }
  announce().catch(() => {})
}
