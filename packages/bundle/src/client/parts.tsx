// Small pieces that the banner and the page share.
import { Button, IconChevronDownOutlineRegular, Menu } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState, type ReactNode } from 'react'
import type { FindingView, Scope, Words } from '../screen/api.ts'
import { ask, type Action, type Asked, type Outcome } from './host.ts'
import { useLanguage, useSay } from './shell.tsx'

export const UNDO: Words = { en: 'Undo', zh: '撤销' }

export function ActionButton(props: { action: Action; label: Words; work: () => Promise<Words | void> }): ReactNode {
  const { action, label, work } = props
  return (
    <Button variant="outline" size="sm" disabled={action.busy} onClick={() => action.run(work)}>
      {useSay()(label)}
    </Button>
  )
}

const ALLOW = {
  once: { en: 'Allow once', zh: '允许一次' },
  session: { en: 'Allow for this session', zh: '本会话内允许' },
}

export function AllowButtons(props: { action: Action; id: number; scopes: readonly Scope[] }): ReactNode {
  const { action, id, scopes } = props
  return scopes.map((scope) => (
    <ActionButton key={scope} action={action} label={ALLOW[scope]} work={() => ask('allow', { id, scope })} />
  ))
}

export function Said({ outcome }: { outcome: Outcome | undefined }): ReactNode {
  const say = useSay()
  if (!outcome) return null
  return (
    <p className="gates-outcome" role={outcome.failed ? 'alert' : 'status'}>
      {say(outcome.says)}
    </p>
  )
}

export function Failure({ of: { error } }: { of: Asked<unknown> }): ReactNode {
  return <Said outcome={error && { failed: true, says: error }} />
}

export function Findings({ findings }: { findings: readonly FindingView[] }): ReactNode {
  const say = useSay()
  return findings.map(({ rule, says }, index) => (
    <p key={index} className="gates-text">
      {say(says)} <code className="gates-rule">{rule}</code>
    </p>
  ))
}

export function WhenAndWhere({ time, workspace }: { time: string; workspace: string }): ReactNode {
  const format = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const
  return (
    <span className="gates-note">
      <time dateTime={time}>{new Date(time).toLocaleString(useLanguage(), format)}</time>
      {workspace && ` · ${workspace}`}
    </span>
  )
}

interface ChooserProps {
  readonly label: string
  readonly items: { id: string; label: string }[]
  readonly chosen: string
  readonly disabled?: boolean
  readonly onChoose: (id: string) => void
}

export function Chooser({ label, items, chosen, disabled, onChoose }: ChooserProps): ReactNode {
  const [open, setOpen] = useState(false)
  const current = items.find(({ id }) => id === chosen)?.label ?? chosen
  const anchor = (
    <button
      type="button"
      className="gates-chooser"
      aria-label={`${label}: ${current}`}
      aria-haspopup="menu"
      aria-expanded={open}
      disabled={disabled}
      onClick={() => setOpen(!open)}
    >
      <span>{current}</span>
      <IconChevronDownOutlineRegular size={14} />
    </button>
  )
  function choose(id: string): void {
    onChoose(id)
    setOpen(false)
  }
  return (
    <Menu
      {...{ open, anchor, items }}
      selectedId={chosen}
      onSelect={choose}
      onClose={() => setOpen(false)}
      align="end"
      portal
    />
  )
}
