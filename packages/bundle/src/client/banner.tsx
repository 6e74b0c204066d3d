// Above the message box, while there is something to say.
import {
  Button,
  IconArchiveOutlineRegular,
  IconCheckCircleOutlineRegular,
  IconCloseOutlineRegular,
  IconInfoOutlineRegular,
  IconShieldOutlineRegular,
  IconWarningTriangleOutlineRegular,
} from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { Notice, Words } from '../screen/api.ts'
import { ask, useAction, useAnswer, type Action } from './host.ts'
import { ActionButton, AllowButtons, Heading, NOT_IN_FORCE, Said, UNDO, useHasMoved } from './parts.tsx'
import { shell, useSay, type Place } from './shell.tsx'

/** More would push the conversation off a small screen. The next ones show as these are settled. */
const SHOWN = 2

const ICONS = {
  refused: <IconShieldOutlineRegular size={14} />,
  copy: <IconArchiveOutlineRegular size={14} />,
  limit: <IconInfoOutlineRegular size={14} />,
  problem: <IconWarningTriangleOutlineRegular size={14} />,
  done: <IconCheckCircleOutlineRegular size={14} />,
}

interface RowProps {
  readonly kind: keyof typeof ICONS
  readonly children: ReactNode
  readonly buttons?: ReactNode
  readonly onDismiss: () => void
}

function Row({ kind, children, buttons, onDismiss }: RowProps): ReactNode {
  const label = useSay()({ en: 'Dismiss', zh: '关闭提示' })
  return (
    <div className="gates-notice" data-kind={kind}>
      <span className="gates-notice-icon">{ICONS[kind]}</span>
      <div className="gates-notice-body">
        <div className="gates-notice-text">{children}</div>
        {buttons && <div className="gates-buttons">{buttons}</div>}
      </div>
      <button type="button" className="gates-dismiss" aria-label={label} title={label} onClick={onDismiss}>
        <IconCloseOutlineRegular size={14} />
      </button>
    </div>
  )
}

function PageLink({ place, label, quiet }: { place: Place; label: Words; quiet?: true }): ReactNode {
  return (
    <Button variant={quiet ? 'ghost' : 'outline'} size="sm" onClick={() => shell.openPage(place)}>
      {useSay()(label)}
    </Button>
  )
}

function Buttons({ notice, action }: { notice: Notice; action: Action }): ReactNode {
  if (notice.kind === 'refused' && notice.decision.scopes.length > 0)
    return <AllowButtons action={action} decision={notice.decision} />
  if (notice.kind === 'copy')
    return <ActionButton action={action} label={UNDO} work={() => ask('restore', { id: notice.copy })} />
  if (notice.kind === 'problem')
    return <PageLink place={{ tab: 'decisions' }} label={{ en: 'Details', zh: '查看详情' }} />
  return <PageLink place={{ tab: 'settings', gate: notice.gate }} label={{ en: 'Settings', zh: '设置' }} />
}

function Notices({ sessionId, notices }: { sessionId: string; notices: Notice[] }): ReactNode {
  const say = useSay()
  const action = useAction()
  // Apart from the other buttons, so that it leaves their outcome on show.
  const dismissal = useAction()
  const { outcome } = action
  const more = notices.length - SHOWN
  const hasMoved = useHasMoved(notices.map(({ key }) => key))
  if (notices.length === 0 && !outcome) return null
  return (
    <div className="gates-dock" data-moved={hasMoved}>
      <section className="gates-banner" aria-label={say({ en: 'Gates', zh: '安全关卡' })} aria-live="polite">
        {outcome && (
          <Row kind={outcome.failed ? 'problem' : 'done'} onDismiss={() => action.clear()}>
            <Said outcome={outcome} />
          </Row>
        )}
        {notices.slice(0, SHOWN).map((notice) => (
          <Row
            key={notice.key}
            kind={notice.kind}
            buttons={<Buttons notice={notice} action={action} />}
            onDismiss={() => dismissal.run(() => ask('dismiss', { sessionId, key: notice.key }))}
          >
            {notice.kind === 'refused' && (
              <Heading title={{ en: 'Refused', zh: '已拒绝' }} code={notice.decision.subject} />
            )}
            {notice.kind === 'problem' && <Heading title={NOT_IN_FORCE} code={notice.place} />}
            {notice.says.map((words, index) => (
              <p key={index}>{say(words)}</p>
            ))}
          </Row>
        ))}
        {more > 0 && (
          <div className="gates-more">
            <PageLink quiet place={{ tab: 'decisions' }} label={{ en: `${more} more`, zh: `还有 ${more} 条` }} />
          </div>
        )}
      </section>
    </div>
  )
}

export function Banner({ sessionId }: { sessionId: string }): ReactNode {
  const { answer } = useAnswer('notices', { sessionId })
  // The key drops the outcome of a button once the person has moved on.
  return answer && <Notices key={`${sessionId} ${answer.turn}`} sessionId={sessionId} notices={answer.notices} />
}
