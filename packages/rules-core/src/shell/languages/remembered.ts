import { cached } from '../../cached.ts'

const MAX_KEPT = 32

/** `parse`, which is not run again for a text that it has seen lately. */
export function remembered<T>(parse: (text: string) => T): (text: string) => T {
  const kept = new Map<string, T>()
  return (text) => {
    if (kept.size > MAX_KEPT) kept.clear()
    return cached(kept, text, () => parse(text))
  }
}
