// The row behind the banner and the page.
import type { Context } from '@deepseek-ai/cordis'

export const name = 'gates-screen'

export function apply(ctx: Context): void {
  // Only current DSH's web profile has both services. Anywhere else nothing more is loaded.
  ctx.inject(['connection', 'configEditor'], async (web) => (await import('./screen/server.ts')).start(web))
}
