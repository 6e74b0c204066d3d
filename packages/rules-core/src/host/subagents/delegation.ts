// Takes every start of a subagent, and every message that would wake one, past the gates.
import { randomUUID } from 'node:crypto'
import { failedRun, interceptSubagents, makeRoomForPeople } from '../dsh/subagents.ts'
import type { MessageRequest, Receipt, StartRequest } from '../dsh/subagents.ts'
import type { DshContext } from '../dsh/types.ts'
import type { Feature, Hub } from '../hub.ts'
import { sessionOf } from '../sessions.ts'
import { isQueueing, SubagentRefusal, whenAdmitted, type Ticket } from './admission.ts'
import { Background } from './background.ts'
import { Running } from './running.ts'
import { watchSteps } from './steps.ts'

function install(ctx: DshContext, hub: Hub): void {
  const running = new Running(ctx)
  const background = new Background(ctx, hub)
  /** The workflows that have work to lose. All the starts of one run share a signal. */
  const workflowsUnderWay = new WeakSet<AbortSignal>()

  function ticketFor({ parent: agent, provider, model, label, signal }: StartRequest): Ticket {
    const parent = sessionOf(hub, agent.session)
    const launch = {
      kind: 'new' as const,
      parent,
      provider,
      get model() {
        return model()
      },
    }
    // A subagent holds one of DSH's slots itself, so its waiting for another could deadlock.
    return { launch, subject: label, signal, nextExit: parent.depth === 0 ? running.nextExit : undefined }
  }

  async function startAndWait(request: StartRequest): Promise<Receipt> {
    const ticket = ticketFor(request)
    const workflow = request.caller === 'workflow' ? request.signal : undefined
    const accept = (): unknown => workflow && workflowsUnderWay.add(workflow)
    try {
      return await whenAdmitted(hub, { ...ticket, onWait: accept }, (release) => {
        accept()
        return running.launch(request, release, () => request.proceed())
      })
    } catch (error) {
      // A start that throws would end the whole workflow, and lose what its other children have done.
      if (!(error instanceof SubagentRefusal && workflow && workflowsUnderWay.has(workflow))) throw error
      ticket.launch.parent.notices.add(`[${error.message} In the workflow, each agent() that was refused gave null.]`)
      return failedRun(error.message)
    }
  }

  function startInBackground(request: StartRequest): Promise<Receipt> {
    const { parent, provider } = request
    const childId = randomUUID()

    async function run(signal: AbortSignal, leaveCaller: (limit: string) => void): Promise<Receipt> {
      let isPromised = false
      const onWait = (limit: string): void => {
        isPromised = true
        leaveCaller(limit)
      }
      const ticket = { ...ticketFor(request), signal, onWait }
      const proceed = () => request.proceed({ signal, ...(isPromised && provider.inProcess && { childId }) })
      const receipt = await whenAdmitted(hub, ticket, (release) => running.launch(request, release, proceed))
      // An external provider picks its own ids.
      if (isPromised && receipt.childId !== childId) {
        ticket.launch.parent.notices.add(`[dsh-gates: Subagent ${childId} has started as ${receipt.childId}.]`)
      }
      return receipt
    }

    function earlyAnswer(later: Promise<Receipt>, cancel: () => void): Receipt {
      const started = later.catch((error: Error) => failedRun(error.message))
      const result = started.then((receipt) => receipt.result)
      result.catch(() => {}) // Most callers never read it.
      return { childId, result, dispose: async () => (cancel(), (await started).dispose?.()) }
    }

    return background.submit({ parent, child: childId, receiptId: childId, signal: request.signal, run, earlyAnswer })
  }

  function message(request: MessageRequest): Promise<unknown> {
    const { sender, target } = request
    const parent = sessionOf(hub, sender.session)
    const messageId = randomUUID()

    async function run(signal: AbortSignal, leaveCaller: (limit: string) => void): Promise<unknown> {
      const earlier = background.lastFor(target)
      if (earlier) {
        leaveCaller(earlier.limit)
        await earlier.over
      }
      const proceed = () => request.proceed(signal)
      // A subagent's message may go up, down or across the tree. Whoever it wakes takes a slot at their first step.
      if (parent.depth > 0 || running.has(target)) return proceed()
      const launch = { kind: 'revived', parent } as const
      const ticket = { launch, subject: target, signal, onWait: leaveCaller, nextExit: running.nextExit }
      return whenAdmitted(hub, ticket, (release) => running.launch({ parent: sender, child: target }, release, proceed))
    }

    const job = { parent: sender, child: target, receiptId: messageId, signal: request.signal }
    return background.submit<unknown>({ ...job, run, earlyAnswer: () => messageId })
  }

  const isIntercepted = interceptSubagents(ctx, {
    start: (request) => (request.caller === 'background' ? startInBackground(request) : startAndWait(request)),
    message,
    interrupt: (target, caller) => void background.cancel(caller, target),
  })
  if (isIntercepted) hub.provide(ctx, 'subagents')
  makeRoomForPeople(ctx, () => hub.gates.some(isQueueing))
  watchSteps(ctx, hub, running)
}

export const delegation: Feature = {
  services: ['subagents', 'agents'],
  wanted: ({ gate }) => gate.mayStart !== undefined || gate.start !== undefined || gate.step !== undefined,
  install,
}
