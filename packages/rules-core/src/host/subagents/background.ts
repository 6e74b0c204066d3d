// Starts and messages that wait for a slot after their tool call has returned, so that they hold up no other call.
import { messageOf } from '../../text.ts'
import { tellPerson } from '../control/notices.ts'
import { endNotice } from '../dsh/subagents.ts'
import { asRecord, type Agent, type DshContext, type Execution, type Result } from '../dsh/types.ts'
import type { Hub } from '../hub.ts'
import { sessionOf } from '../sessions.ts'

export interface Job<T> {
  readonly parent: Agent
  /** The subagent that it starts or wakes. */
  readonly child: string
  /** The id that the tool's result will carry if the job has to wait. */
  readonly receiptId: string
  /** The caller's, which counts only until the job has to wait. */
  readonly signal: AbortSignal | undefined
  /** Calls `leaveCaller`, with the name of the limit, if it has to wait. */
  run(signal: AbortSignal, leaveCaller: (limit: string) => void): Promise<T>
  /** What the caller gets in that case. */
  earlyAnswer(later: Promise<T>, cancel: () => void): T
}

interface Waiting extends Pick<Job<unknown>, 'parent' | 'child' | 'receiptId'> {
  readonly limit: string
  readonly over: Promise<unknown>
  cancel(): void
}

export class Background {
  readonly #hub: Hub
  readonly #waiting = new Set<Waiting>()

  constructor(ctx: DshContext, hub: Hub) {
    this.#hub = hub
    ctx.on('agent/disposed', ({ agent }: { agent: Agent }) => void this.cancel(agent.id))
    hub.on(ctx, 'session', (raw, { type, data }) => {
      const count = type === 'turn/end' && asRecord(data.reason).kind === 'aborted' ? this.cancel(raw.id) : 0
      if (count === 0) return
      tellPerson(hub, sessionOf(hub, raw), {
        en: `Stop also cancelled ${count === 1 ? '1 subagent that was' : `${count} subagents that were`} still waiting.`,
        zh: `停止操作同时取消了 ${count} 个仍在等待的子智能体。`,
      })
    })
    // Told now, the line rides on the result that it is about.
    ctx.on('tools/post-execute', (_exec: Execution, { value }: Result, next: () => unknown) => {
      const { subagentId, messageId } = asRecord(value)
      const job = this.#waiting.values().find(({ receiptId }) => receiptId === (subagentId ?? messageId))
      const line = job && `Subagent ${job.child} is waiting for a free slot (${job.limit}) and will run by itself.`
      if (line) this.#tell(job.parent, `${line} Do not repeat this call.`)
      return next()
    })
  }

  /** The last job that is waiting to start or wake this subagent. */
  lastFor(child: string): Pick<Waiting, 'limit' | 'over'> | undefined {
    return [...this.#waiting].findLast((job) => job.child === child)
  }

  /** Cancels a parent's waiting jobs, or those for one child, and returns how many subagents they were for. */
  cancel(parent: string | undefined, child?: string): number {
    const jobs = [...this.#waiting].filter((job) => job.parent.id === parent && job.child === (child ?? job.child))
    for (const job of jobs) {
      job.cancel()
      this.#tell(job.parent, `Subagent ${job.child} was cancelled while it waited, and did not run.`)
    }
    return new Set(jobs.map((job) => job.child)).size
  }

  /** Gives the job's own result, or its early answer as soon as it has to wait. */
  submit<T>(job: Job<T>): Promise<T> {
    const { parent, child, receiptId, signal } = job
    const [answer, later] = [Promise.withResolvers<T>(), Promise.withResolvers<T>()]
    const controller = new AbortController()
    const cancel = (): void => controller.abort(signal?.reason)
    let waiting: Waiting | undefined

    const leaveCaller = (limit: string): void => {
      if (waiting || controller.signal.aborted) return
      signal?.removeEventListener('abort', cancel)
      waiting = { parent, child, receiptId, limit, cancel, over: later.promise.catch(() => {}) }
      this.#waiting.add(waiting)
      answer.resolve(job.earlyAnswer(later.promise, cancel))
    }
    const fail = (error: unknown): void => {
      if (!waiting) return answer.reject(error)
      if (controller.signal.aborted) return
      // The parent may be idle, waiting to hear from this child.
      parent.steer(endNotice(child, `Subagent ${child} did not run when its turn came. ${messageOf(error)}`))
    }

    if (signal?.aborted) cancel()
    signal?.addEventListener('abort', cancel)
    later.resolve(job.run(controller.signal, leaveCaller))
    later.promise
      .then(answer.resolve, fail)
      .catch(() => {}) // A parent that has closed cannot be told.
      .finally(() => {
        signal?.removeEventListener('abort', cancel)
        if (waiting) this.#waiting.delete(waiting)
      })
    return answer.promise
  }

  #tell(parent: Agent, line: string): void {
    sessionOf(this.#hub, parent.session).notices.add(`[dsh-gates: ${line}]`)
  }
}
