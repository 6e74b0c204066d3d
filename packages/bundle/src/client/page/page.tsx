// The bundle's page under Plugins: the state of each gate, then one tab for each job.
import { SegmentedTabs, StateDot } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState, type ReactNode } from 'react'
import type { Status, Words } from '../../screen/api.ts'
import { useAnswer } from '../host.ts'
import { Failure, Fold, Heading, NOT_IN_FORCE } from '../parts.tsx'
import { useSay, type Place } from '../shell.tsx'
import { Copies } from './copies.tsx'
import { Decisions } from './decisions.tsx'
import { Settings } from './settings.tsx'
import { Tester } from './tester.tsx'
import { rankOf, titleOf } from './titles.ts'

const TABS: Record<string, Words> = {
  decisions: { en: 'Recent', zh: '最近' },
  copies: { en: 'Copies', zh: '副本' },
  test: { en: 'Test', zh: '测试' },
  settings: { en: 'Settings', zh: '设置' },
}

const STATES = {
  on: { dot: 'done', en: 'On', zh: '已启用' },
  watching: { dot: 'warning', en: 'Only watching', zh: '仅观察' },
  refusing: { dot: 'error', en: 'Refusing every call', zh: '拒绝所有调用' },
  off: { dot: 'idle', en: 'Off', zh: '已关闭' },
} as const

function GateState({ name, state }: Status['gates'][number]): ReactNode {
  const say = useSay()
  const { dot, ...words } = STATES[state]
  return (
    <li>
      <span className="gates-title">{say(titleOf(name))}</span>
      <span className="gates-state">
        <StateDot state={dot} />
        {say(words)}
      </span>
    </li>
  )
}

function Summary({ gates, problems }: Pick<Status, 'gates' | 'problems'>): ReactNode {
  const say = useSay()
  const warnings = gates.flatMap(({ name, warnings }) => warnings.map((warning) => `${say(titleOf(name))}: ${warning}`))
  const ruleFiles = gates.flatMap((gate) => gate.ruleFiles)
  return (
    <>
      {problems.length > 0 && (
        <div className="gates-callout" role="alert">
          {problems.map(({ file, display }, index) => (
            <div key={index}>
              <Heading title={NOT_IN_FORCE} code={file} />
              <p>{say(display)}</p>
            </div>
          ))}
        </div>
      )}
      <ul className="gates-states">
        {gates.map((gate) => (
          <GateState key={gate.name} {...gate} />
        ))}
      </ul>
      {ruleFiles.length > 0 && (
        <p className="gates-note gates-files-in-force">
          {say({ en: 'Rule files in force', zh: '生效的规则文件' })}
          {ruleFiles.map((file) => (
            <code key={file}>{file}</code>
          ))}
        </p>
      )}
      {warnings.length > 0 && (
        <Fold title={{ en: `Warnings: ${warnings.length}`, zh: `${warnings.length} 条警告` }}>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Fold>
      )}
    </>
  )
}

export function Page({ place }: { place: Place | undefined }): ReactNode {
  const say = useSay()
  const [{ tab, gate }, setPlace] = useState<Place>(place ?? { tab: 'decisions' })
  const status = useAnswer('status', {})
  const gates = status.answer?.gates.toSorted((a, b) => rankOf(a.name) - rankOf(b.name)) ?? []
  const items = Object.entries(TABS).map(([value, label]) => ({
    value,
    label: say(label),
    id: `gates-tab-${value}`,
    panelId: 'gates-panel',
  }))
  return (
    <div className="gates-page">
      {/* A list reports its own failure. */}
      {(tab === 'test' || tab === 'settings') && <Failure of={status} />}
      {status.answer && <Summary gates={gates} problems={status.answer.problems} />}
      <SegmentedTabs
        className="gates-tabs"
        label={say({ en: 'Gates', zh: '安全关卡' })}
        items={items}
        value={tab}
        onChange={(next) => setPlace({ tab: next, gate })}
      />
      <div id="gates-panel" role="tabpanel" aria-labelledby={`gates-tab-${tab}`}>
        {tab === 'decisions' && <Decisions />}
        {tab === 'copies' && <Copies />}
        {/* These two stay mounted, so that a look at another tab loses nothing that was typed. */}
        <div hidden={tab !== 'test'}>
          <Tester />
        </div>
        <div hidden={tab !== 'settings'}>
          {gates.map(({ name }) => (
            <Settings key={name} gate={name} unfolded={name === gate} />
          ))}
        </div>
      </div>
    </div>
  )
}
