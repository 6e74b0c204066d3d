// The client module. A throw in `apply`, or a service in a top-level `inject` that is missing, would replace
// DSH's whole interface with an error. So there is no such `inject`, and nothing here may throw.
import { useEffect, type ReactNode } from 'react'
import { Banner } from './banner.tsx'
import { Page } from './page/page.tsx'
import { Frame, shell, type Place } from './shell.tsx'

/** The text of styles.css, which the build puts here. */
declare const STYLES: string

const PACKAGE = 'dsh-gates'
const APOLOGY = {
  en: 'This page has failed. The gates are not affected: type /gates in a conversation to see them.',
  zh: '此页面出错了。关卡本身不受影响，可在对话中输入 /gates 查看。',
}

interface ClientContext {
  readonly locale: typeof shell.locale
  readonly slots: {
    inject(name: string, register: () => () => void): void
    register(entry: object, view: (props: never) => ReactNode): () => void
  }
  get(name: 'pluginNavigation'): { openBundle(name: string): void } | undefined
  inject(services: string[], plugin: (ctx: ClientContext) => void): void
  effect(start: () => () => void): void
}

function harmlessly<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch (error) {
    console.error(`${PACKAGE}:`, error)
    return undefined
  }
}

function mount(ctx: ClientContext): void {
  let requested: Place | undefined
  shell.locale = ctx.locale
  shell.openPage = (place) => {
    requested = place
    ctx.get('pluginNavigation')?.openBundle(PACKAGE)
  }

  function BannerSlot({ sessionId }: { sessionId: string }): ReactNode {
    return (
      <Frame key={sessionId}>
        <Banner sessionId={sessionId} />
      </Frame>
    )
  }

  function PageSlot(): ReactNode {
    useEffect(() => void (requested = undefined), [])
    return (
      <Frame apology={APOLOGY}>
        <Page place={requested} />
      </Frame>
    )
  }

  function fill(name: string, entry: object, view: (props: never) => ReactNode): void {
    ctx.slots.inject(name, () => harmlessly(() => ctx.slots.register({ name, ...entry }, view)) ?? (() => {}))
  }

  ctx.effect(() => {
    const sheet = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: STYLES }))
    return () => sheet.remove()
  })
  fill('conversation.input.dock', { id: PACKAGE, order: -10 }, BannerSlot)
  fill('plugins.bundle.config', { key: PACKAGE }, PageSlot)
}

export function apply(ctx: ClientContext): void {
  // `configForms` came with the Plugins page. Without it, as on 0.1.0-rc.8, the module stays dormant.
  harmlessly(() => ctx.inject(['slots', 'locale', 'configForms'], (inner) => harmlessly(() => mount(inner))))
}
