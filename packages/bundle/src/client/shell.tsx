// What the views get from DSH's client, and the frame that keeps their errors to themselves.
import { Component, createContext, useContext, useSyncExternalStore, type ReactNode } from 'react'
import type { Words } from '../screen/api.ts'

/** Where the page opens: a tab, and under Settings the gate to unfold. */
export interface Place {
  readonly tab: string
  readonly gate?: string
}

export interface Shell {
  readonly locale: {
    resolveText(text: Words): string
    subscribe(listener: () => void): () => void
    getSnapshot(): { active: string }
  }
  openPage(place: Place): void
}

const ShellContext = createContext<Shell>(undefined as never)

export const useShell = (): Shell => useContext(ShellContext)

export function useLanguage(): string {
  const { locale } = useShell()
  return useSyncExternalStore(
    (listener) => locale.subscribe(listener),
    () => locale.getSnapshot().active,
  )
}

/** Picks the reader's language, and renders again when they change it. */
export function useSay(): (words: Words) => string {
  const { locale } = useShell()
  useLanguage()
  return (words) => locale.resolveText(words)
}

interface FrameProps {
  readonly shell: Shell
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
    const { shell, apology, children } = this.props
    if (!this.state.failed) return <ShellContext.Provider value={shell}>{children}</ShellContext.Provider>
    return apology && <p className="gates-note">{shell.locale.resolveText(apology)}</p>
  }
}
