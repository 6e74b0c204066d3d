import { Tag, type Tone } from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { ShownDecision, Words } from '../../screen/api.ts'
import { ask, useAction, useAnswer } from '../host.ts'
import { ActionButton, AllowButtons, Findings, Said, UNDO, WhenAndWhere } from '../parts.tsx'
import { useSay } from '../shell.tsx'
import { List } from './list.tsx'

const ACTIONS: Record<string, Words & { tone: Tone }> = {
  refused: { tone: 'danger', en: 'Refused', zh: '已拒绝' },
  approved: { tone: 'success', en: 'You approved', zh: '你已批准' },
  rejected: { tone: 'warning', en: 'You rejected', zh: '你已拒绝' },
  cancelled: { tone: 'neutral', en: 'Cancelled', zh: '已取消' },
  asked: { tone: 'warning', en: 'Asked', zh: '已询问' },
  confined: { tone: 'neutral', en: 'Kept in the sandbox', zh: '留在沙箱内' },
  narrowed: { tone: 'warning', en: 'Narrowed', zh: '已收窄权限' },
  queued: { tone: 'neutral', en: 'Queued', zh: '已排队' },
  passed: { tone: 'success', en: 'Allowed', zh: '已放行' },
  failed: { tone: 'neutral', en: 'Failed', zh: '执行失败' },
  copied: { tone: 'info', en: 'Copy kept', zh: '已留副本' },
}

const PASSES = {
  once: { en: 'Allowed once', zh: '已允许一次' },
  session: { en: 'Allowed for the session', zh: '已在该会话内允许' },
}

function Decision({ decision }: { decision: ShownDecision }): ReactNode {
  const say = useSay()
  const action = useAction()
  const { id, allowed: pass, copy, findings } = decision
  const { tone, ...words } = ACTIONS[decision.action] ?? { tone: 'neutral', en: decision.action, zh: decision.action }
  const exemptions = [...new Set(findings.flatMap(({ exemption }) => exemption ?? []))]
  return (
    <>
      <div className="gates-item-text">
        <div className="gates-item-head">
          {decision.enforced ? (
            <Tag tone={tone}>{say(words)}</Tag>
          ) : (
            <Tag tone="outline">{say({ en: 'Only watched', zh: '仅观察' })}</Tag>
          )}
          {pass && <Tag tone="success">{say(PASSES[pass])}</Tag>}
          <WhenAndWhere {...decision} name={`#${id}`} />
        </div>
        {decision.subject && <code className="gates-command">{decision.subject}</code>}
        <Findings findings={findings} />
        {exemptions.map((exemption) => (
          <p key={exemption} className="gates-note">
            {say({ en: 'Config that always allows it: ', zh: '始终允许它的配置：' })}
            <code>{exemption}</code>
          </p>
        ))}
        <Said outcome={action.outcome} />
      </div>
      <div className="gates-buttons">
        {pass ? (
          <ActionButton action={action} label={{ en: 'Withdraw', zh: '撤回' }} work={() => ask('withdraw', { id })} />
        ) : (
          <AllowButtons action={action} decision={decision} />
        )}
        {copy && <ActionButton action={action} label={UNDO} work={() => ask('restore', { id: copy.id })} />}
      </div>
    </>
  )
}

export function Decisions(): ReactNode {
  const empty = {
    en: 'No gate has had to act yet. What they stop or copy, in any session, is listed here.',
    zh: '关卡还没有拦下任何操作。各个会话中被拦下或留了副本的操作都会列在这里。',
  }
  return (
    <List of={useAnswer('decisions', {})} empty={empty}>
      {(decision) => <Decision decision={decision} />}
    </List>
  )
}
