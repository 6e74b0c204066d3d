// What the views get from DSH's client, and the frame that keeps their errors to themselves.
import { Component, useSyncExternalStore, type ReactNode } from 'react'
import type { Words } from '../screen/api.ts'

/** Where the page opens: a tab, and under Settings the gate to unfold. */
export interface Place {
  readonly tab: string
  readonly gate?: string
}

interface Shell {
  locale: {
    resolveText(text: Words): string
    subscribe(listener: () => void): () => void
    getSnapshot(): { active: string }
  }
  openPage(place: Place): void
}

/** It is filled in before any view is shown. */
export const shell = {} as Shell

export function useLanguage(): string {
  const { locale } = shell
  return useSyncExternalStore(
    (listener) => locale.subscribe(listener),
    () => locale.getSnapshot().active,
  )
}

/** Picks the reader's language, and renders again when they change it. */
export function useSay(): (words: Words) => string {
  useLanguage()
  return (words) => shell.locale.resolveText(words)
}

interface FrameProps {
  /** Shown in place of a view that has thrown. */
  readonly apology?: Words
  readonly children: ReactNode
}

export class Frame extends Component<FrameProps, { failed: boolean }> {
  override state = { failed: false }

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true }
  }

  override render(): ReactNode {
    const { apology, children } = this.props
    if (!this.state.failed) return children
    return apology && <p className="gates-note">{shell.locale.resolveText(apology)}</p>
  }
}
