// Small pieces that the banner and the page share.
import { Button, IconChevronDownOutlineRegular, Menu } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useState, type ReactNode } from 'react'
import type { LoggedFinding, ShownDecision, Words } from '../screen/api.ts'
import { ask, type Action, type Asked, type Outcome } from './host.ts'
import { useLanguage, useSay } from './shell.tsx'

export const NOT_IN_FORCE: Words = { en: 'Some config is not in force', zh: '部分配置未生效' }
export const UNDO: Words = { en: 'Undo', zh: '撤销' }

const STEADY_MS = 400

/** True just after rows have come or gone. A click then was aimed at the row that was there before. */
export function useHasMoved(rows: readonly (string | number)[]): boolean {
  const layout = rows.join()
  const [steady, setSteady] = useState<string>()
  useEffect(() => {
    const timer = setTimeout(() => setSteady(layout), STEADY_MS)
    return () => clearTimeout(timer)
  }, [layout])
  return steady !== layout
}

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

export function AllowButtons({ action, decision }: { action: Action; decision: ShownDecision }): ReactNode {
  const { id, scopes } = decision
  return scopes.map((scope) => (
    <ActionButton key={scope} action={action} label={ALLOW[scope]} work={() => ask('allow', { id, scope })} />
  ))
}

export function Heading({ title, code }: { title: Words; code: string }): ReactNode {
  return (
    <p className="gates-subject">
      <strong>{useSay()(title)}</strong> <code>{code}</code>
    </p>
  )
}

export function Fold({ title, children }: { title: Words; children: ReactNode }): ReactNode {
  return (
    <details className="gates-fold">
      <summary>
        {useSay()(title)}
        <IconChevronDownOutlineRegular size={12} className="gates-chevron" />
      </summary>
      {children}
    </details>
  )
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

export function Findings({ findings }: { findings: readonly LoggedFinding[] }): ReactNode {
  const say = useSay()
  // An id with a pack, such as git/clean, explains itself.
  return findings.map(({ gate, rule, reason, display }, index) => (
    <p key={index} className="gates-text">
      {display ? say(display) : reason}{' '}
      <code className="gates-rule">{rule.includes('/') ? rule : `${gate}: ${rule}`}</code>
    </p>
  ))
}

export function WhenAndWhere({ name, time, workspace }: { name: string; time: string; workspace: string }): ReactNode {
  const format = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const
  return (
    <span className="gates-note">
      {name} · <time dateTime={time}>{new Date(time).toLocaleString(useLanguage(), format)}</time>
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
