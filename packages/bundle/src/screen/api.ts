// What the browser may ask of the host, and the plain JSON that it gets back. Both sides are typed by this file.
import type { Words } from '@dsh-gates/rules-core'
import type { LoggedFinding, PassScope, ShownDecision, Status, TestResult } from '@dsh-gates/rules-core/host/web'

export type { LoggedFinding, ShownDecision, Status, Words }

/** One thing that the banner has to say. */
export type Notice = { readonly key: string; readonly says: readonly Words[] } & (
  | { readonly kind: 'refused'; readonly gate: string; readonly decision: ShownDecision }
  | { readonly kind: 'copy'; readonly copy: string }
  | { readonly kind: 'limit'; readonly gate: string }
  | { readonly kind: 'problem'; readonly place: string }
)

export interface CopyView {
  readonly id: string
  readonly time: string
  readonly workspace: string
  readonly subject: string
  /** The first of its files. */
  readonly files: readonly string[]
  readonly fileCount: number
  /** The branches and stashes that it can bring back. */
  readonly dropped: readonly Words[]
  readonly restored: boolean
}

/** One setting, as text. Empty text leaves it unset. */
export interface Field {
  /** Its path in the config, joined by dots. */
  readonly key: string
  readonly kind: 'switch' | 'choice' | 'number' | 'text' | 'lines' | 'yaml'
  readonly label: Words
  readonly help: Words
  readonly text: string
  readonly defaultText: string
  readonly example: string
  readonly choices: readonly { readonly text: string; readonly label: Words }[]
  /** It holds a `!!js` expression, which only the file can change. */
  readonly computed: boolean
}

export interface Form {
  readonly fields: readonly Field[]
  /** Why nothing can be saved from here. */
  readonly locked?: Words | undefined
}

export interface Mistake {
  /** The field that it belongs beside, if there is one. */
  readonly key?: string | undefined
  readonly says: Words
}

export type Request<Name extends keyof Api> = Parameters<Api[Name]>[0]
export type Answer<Name extends keyof Api> = ReturnType<Api[Name]>

export interface Api {
  /** Waits until the host's revision differs from `seen`, so that a page never has to poll. */
  changes(request: { seen?: string | undefined }): string
  /** `turn` changes with each message from the person. */
  notices(request: { sessionId: string }): { turn: string; notices: Notice[] }
  dismiss(request: { sessionId: string; key: string }): void
  status(request: object): Status
  decisions(request: object): ShownDecision[]
  allow(request: { id: number; scope: PassScope }): Words
  withdraw(request: { id: number }): Words
  copies(request: object): CopyView[]
  restore(request: { id: string }): Words
  folders(request: object): { id: string; label: string }[]
  test(request: { command: string; cwd?: string | undefined }): TestResult
  form(request: { gate: string }): Form
  save(request: { gate: string; edits: Record<string, string> }): { mistake: Mistake | undefined }
}
