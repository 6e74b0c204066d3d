// The host's side of the banner and the page. The work is done by the functions behind `/gates` and the CLI.
import { once } from 'node:events'
import { listCopies, restoreCopy } from '@dsh-gates/command-denylist/undo/index'
import { dshHome } from '@dsh-gates/rules-core/host/config'
import {
  Control,
  hubOf,
  serve,
  workspacesOf,
  type DshContext,
  type ShownDecision,
} from '@dsh-gates/rules-core/host/web'
import type { Answer, Api, Request } from './api.ts'
import { formOf, save } from './settings.ts'
import { copyView, decisionView, noticesOf, shownPath, statusView } from './views.ts'

type Handlers = {
  [Name in keyof Api]: (request: Request<Name>, signal: AbortSignal) => Answer<Name> | Promise<Answer<Name>>
}

const DECISIONS_SHOWN = 200

export function start(context: object): void {
  const ctx = context as DshContext
  // A gate from a later release may replace the hub at any time.
  const control = (): Control => new Control(hubOf(ctx))
  const changed = (): void => hubOf(ctx).changed()
  /** The keys of the notices that were dismissed, by session. */
  const dismissed = new Map<string, string[]>()
  const restored = new Set<string>()
  /** When each gate's settings were last saved from the page. */
  const savedAt = new Map<string, string>()

  /** The person has done what the banner offered: undone it, or changed the settings that caused it. */
  function isSettled({ copy, scopes, time, findings }: ShownDecision): boolean {
    if (copy) return restored.has(copy.id)
    return scopes.length === 0 && findings.some(({ gate }) => time < (savedAt.get(gate) ?? ''))
  }

  const handlers: Handlers = {
    notices({ sessionId }) {
      const status = control().status(sessionId)
      const all = noticesOf(status, control().decisions(sessionId), isSettled)
      // A mistake that was corrected and is then made again has to show again.
      const hidden = dismissed.get(sessionId)?.filter((key) => all.some((notice) => notice.key === key))
      if (hidden) dismissed.set(sessionId, hidden)
      return { turn: status.since, notices: all.filter(({ key }) => !hidden?.includes(key)) }
    },
    dismiss({ sessionId, key }) {
      dismissed.set(sessionId, [...(dismissed.get(sessionId) ?? []), key])
      changed()
    },
    status: () => statusView(control().status()),
    decisions: () =>
      control()
        .decisions()
        .filter(({ allowed }, index) => index < DECISIONS_SHOWN || allowed)
        .map(decisionView),
    allow: ({ id, scope }) => control().allow(id, scope === 'session' ? 'session' : 'once'),
    withdraw: ({ id }) => control().withdraw(id),
    copies: async () => (await listCopies(dshHome())).map(copyView),
    async restore({ id }) {
      const { lines } = await restoreCopy(dshHome(), id)
      restored.add(id)
      changed()
      return { en: lines.map(({ en }) => en).join('\n'), zh: lines.map(({ zh }) => zh).join('\n') }
    },
    folders: () => workspacesOf(ctx).map((path) => ({ id: path, label: shownPath(path) })),
    test: ({ command, cwd }) => control().test(command, { cwd }),
    form: ({ gate }) => formOf(ctx, gate),
    async save({ gate, edits }) {
      const time = new Date().toISOString()
      const mistake = await save(ctx, gate, edits)
      if (!mistake) savedAt.set(gate, time)
      changed()
      return { mistake }
    },
    async changes({ seen }, signal) {
      const hub = hubOf(ctx)
      if (seen === hub.revision) await once(hub.events, 'change', { signal })
      return hub.revision
    },
  }
  for (const [name, handler] of Object.entries(handlers)) serve(ctx, name, handler)
  ctx.effect(() => changed)
}
