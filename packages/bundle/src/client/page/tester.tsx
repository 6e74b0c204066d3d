import { Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useState, type ReactNode } from 'react'
import { useAnswer } from '../host.ts'
import { Chooser, Failure, Findings } from '../parts.tsx'
import { useSay } from '../shell.tsx'

/** A test may ask git, so it waits for a pause in the typing. */
const PAUSE_MS = 250

const VERDICTS = {
  allow: { tone: 'success', en: 'Would run', zh: '会直接运行' },
  ask: { tone: 'warning', en: 'Would ask you', zh: '会先询问你' },
  deny: { tone: 'danger', en: 'Would be refused', zh: '会被拒绝' },
} as const

function Verdict(request: { command: string; cwd: string | undefined }): ReactNode {
  const say = useSay()
  const trial = useAnswer('test', request)
  if (!trial.answer || trial.error) return <Failure of={trial} />
  const { tone, ...words } = VERDICTS[trial.answer.findings.find(({ enforced }) => enforced)?.action ?? 'allow']
  return (
    <>
      <Tag tone={tone}>{say(words)}</Tag>
      <Findings findings={trial.answer.findings} />
    </>
  )
}

export function Tester(): ReactNode {
  const say = useSay()
  const folders = useAnswer('folders', {}).answer ?? []
  const [chosen, choose] = useState<string>()
  const [typed, setTyped] = useState('')
  const [command, setCommand] = useState('')
  useEffect(() => {
    const timer = setTimeout(() => setCommand(typed), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])
  const cwd = chosen ?? folders[0]?.id
  return (
    <div className="gates-field">
      <div className="gates-field-head">
        <div className="gates-field-name">
          <label htmlFor="gates-test">{say({ en: 'Test a command', zh: '测试一条命令' })}</label>
          <p className="gates-note">
            {say({ en: 'See what the gates would do. It is never run.', zh: '看看关卡会如何处理。命令不会被执行。' })}
          </p>
        </div>
        {cwd && (
          <Chooser label={say({ en: 'Workspace', zh: '工作区' })} items={folders} chosen={cwd} onChoose={choose} />
        )}
      </div>
      <textarea
        id="gates-test"
        className="gates-input"
        rows={2}
        spellCheck={false}
        autoCapitalize="off"
        placeholder="git reset --hard"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <div className="gates-verdict" role="status">
        {command === typed && command.trim() && <Verdict command={command} cwd={cwd} />}
      </div>
    </div>
  )
}
