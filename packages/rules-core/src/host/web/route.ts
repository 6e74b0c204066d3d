// DSH's authenticated route for a client module. DSH checks the cookie and the origin before a request gets here.
import { randomUUID } from 'node:crypto'
import { messageOf, type WordedError, type Words } from '../../text.ts'
import type { DshContext } from '../dsh/types.ts'

export type Handlers = Readonly<Record<string, (request: never, signal: AbortSignal) => unknown>>

function wordsOf(error: unknown): Words {
  const message = messageOf(error)
  return (
    (error as Partial<WordedError> | undefined)?.words ?? { en: `That failed: ${message}`, zh: `操作失败：${message}` }
  )
}

/** Answers `POST /api/dsh-gates.<name>` with each handler, until `ctx` stops. */
export function serve(ctx: DshContext, handlers: Handlers): void {
  const connection = ctx.get('connection')!
  for (const [name, handler] of Object.entries(handlers)) {
    async function fetch(request: Request): Promise<Response> {
      try {
        return Response.json({ answer: await handler((await request.json()) as never, request.signal) })
      } catch (error) {
        return Response.json({ error: wordsOf(error) }, { status: 400 })
      }
    }
    const path = `/api/dsh-gates.${name}`
    ctx.effect(() => connection.fetch.register({ path, methods: ['POST'], requestBody: 'buffered', fetch }))
  }
}

/** Lets a page wait for the next change, so that it never has to poll. */
export class Changes {
  /** Differs after a restart, so that a page which outlives the host catches up. */
  readonly #start = randomUUID()
  #count = 0
  readonly #waiting = new Set<() => void>()

  get #revision(): string {
    return `${this.#start}-${this.#count}`
  }

  announce(): void {
    this.#count++
    for (const wake of this.#waiting) wake()
  }

  /** The newest revision, as soon as it differs from `seen`. */
  async after(seen: unknown, signal: AbortSignal): Promise<string> {
    if (seen !== this.#revision || signal.aborted) return this.#revision
    const { promise, resolve } = Promise.withResolvers<void>()
    const wake = (): void => resolve()
    this.#waiting.add(wake)
    signal.addEventListener('abort', wake)
    await promise
    this.#waiting.delete(wake)
    return this.#revision
  }
}
