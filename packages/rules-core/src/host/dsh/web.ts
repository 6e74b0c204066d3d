// The services behind the Plugins page, which only current DSH's web profile has.
import { messageOf, WordedError, wordsOf } from '../../text.ts'
import type { DshContext, Json, LoaderEntry } from './types.ts'

type Handler = (request: never, signal: AbortSignal) => unknown

/** Answers `POST /api/dsh-gates.<name>` until `ctx` stops. DSH checks the cookie and the origin first. */
export function serve(ctx: DshContext, name: string, handler: Handler): void {
  async function fetch(request: Request): Promise<Response> {
    try {
      return Response.json({ answer: await handler((await request.json()) as never, request.signal) })
    } catch (error) {
      return Response.json({ error: wordsOf(error) }, { status: 400 })
    }
  }
  const path = `/api/dsh-gates.${name}`
  ctx.effect(() => ctx.get('connection')!.fetch.register({ path, methods: ['POST'], requestBody: 'buffered', fetch }))
}

/** The folders in DSH's sidebar. */
export function workspacesOf(ctx: DshContext): string[] {
  return (ctx.get('workspaceRegistry')?.list() ?? []).map(({ path }) => path)
}

export function editableRow(ctx: DshContext, id: string): LoaderEntry | undefined {
  return ctx
    .get('configEditor')!
    .entries()
    .find(({ options }) => options.id === id)
}

/** Saves a row in the profile's patch file. `change` gets its config once the file is locked, and may throw. */
export async function editRow(ctx: DshContext, id: string, change: (current: Json) => Json): Promise<void> {
  try {
    await ctx.get('configEditor')!.edit(editableRow(ctx, id)!, change)
  } catch (error) {
    // DSH gives up on its lock while a plugin is being installed or switched, in words that name only the lock file.
    if (!messageOf(error).includes('writer lock')) throw error
    throw new WordedError({
      en: 'Nothing was saved, because DSH is busy changing its plugins. Save again when it has finished.',
      zh: '未保存任何内容，因为 DSH 正在更改插件。请等它完成后再保存。',
    })
  }
}
