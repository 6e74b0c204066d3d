// Talking to the host. Nothing polls: one held request tells a visible tab that something has changed.
import { useEffect, useState } from 'react'
import type { Answer, Api, Request, Words } from '../screen/api.ts'

const UNREACHABLE: Words = {
  en: 'DSH did not answer. Check that it is running, then try again.',
  zh: 'DSH 没有响应。请确认它仍在运行，然后重试。',
}
const LONGEST_RETRY_MS = 30_000

/** What a failed request has to say to the person. */
const wordsOf = (error: unknown): Words => (error as { words?: Words }).words ?? UNREACHABLE

export async function ask<Name extends keyof Api>(
  name: Name,
  request: Request<Name>,
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  // Relative, since DSH may be served below a path.
  const response = await fetch(`api/dsh-gates.${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(request),
    signal,
  })
  const { answer, error } = (await response.json()) as { answer: Answer<Name>; error?: Words }
  if (!response.ok) throw Object.assign(new Error(`${name}: ${response.status}`), { words: error })
  return answer
}

const listeners = new Set<() => void>()
let watch: AbortController | undefined

function refresh(): void {
  for (const listener of listeners) listener()
}

async function waitForChanges(signal: AbortSignal): Promise<void> {
  let seen: string | undefined
  let retryMs = 1000
  while (!signal.aborted) {
    try {
      seen = await ask('changes', { seen }, signal)
      retryMs = 1000
      refresh()
    } catch {
      await new Promise((resolve) => setTimeout(resolve, retryMs))
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)
    }
  }
}

/** A browser opens only six connections to a host, so hidden tabs must not hold one each. */
function watchWhileSeen(): void {
  const wanted = listeners.size > 0 && !document.hidden
  if (wanted && !watch) void waitForChanges((watch = new AbortController()).signal)
  if (!wanted) {
    watch?.abort()
    watch = undefined
  }
}

function onChange(listener: () => void): () => void {
  listeners.add(listener)
  document.addEventListener('visibilitychange', watchWhileSeen)
  // Someone who comes back from their editor may have changed a file that the host does not watch.
  window.addEventListener('focus', listener)
  watchWhileSeen()
  return () => {
    listeners.delete(listener)
    if (listeners.size === 0) document.removeEventListener('visibilitychange', watchWhileSeen)
    window.removeEventListener('focus', listener)
    watchWhileSeen()
  }
}

export interface Asked<T> {
  readonly answer?: T
  readonly error?: Words
}

/** The host's answer, kept up to date. Changes that arrive during a request share the next one. */
export function useAnswer<Name extends keyof Api>(name: Name, request: Request<Name>): Asked<Answer<Name>> {
  const body = JSON.stringify(request)
  const [asked, setAsked] = useState<Asked<Answer<Name>> & { body?: string }>({})
  useEffect(() => {
    const left = new AbortController()
    let [loading, outdated] = [false, false]
    async function load(): Promise<void> {
      outdated = true
      if (loading) return
      loading = true
      while (outdated && !left.signal.aborted) {
        outdated = false
        const next = await ask(name, JSON.parse(body), left.signal).then(
          (answer) => ({ answer }),
          (error: unknown) => ({ error: wordsOf(error) }),
        )
        // A failure keeps the last answer, so that a half-filled form outlives a restart of the host.
        if (!left.signal.aborted)
          setAsked((last) => ({ answer: last.body === body ? last.answer : undefined, ...next, body }))
      }
      loading = false
    }
    void load()
    const stop = onChange(() => void load())
    return () => {
      left.abort()
      stop()
    }
  }, [name, body])
  return asked.body === body ? asked : {}
}

export interface Outcome {
  readonly failed: boolean
  readonly says: Words
}

export interface Action {
  readonly busy: boolean
  readonly outcome: Outcome | undefined
  run(work: () => Promise<Words | void>): void
  clear(): void
}

/** A button's work, and what came of it. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy?: true; outcome?: Outcome }>({})
  async function run(work: () => Promise<Words | void>): Promise<void> {
    setState({ busy: true })
    try {
      const says = await work()
      setState(says ? { outcome: { failed: false, says } } : {})
    } catch (error) {
      setState({ outcome: { failed: true, says: wordsOf(error) } })
    }
    refresh()
  }
  return { busy: state.busy ?? false, outcome: state.outcome, run: (work) => void run(work), clear: () => setState({}) }
}
