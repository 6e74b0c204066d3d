import { Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { CopyView, Words } from '../../screen/api.ts'
import { ask, useAction, useAnswer } from '../host.ts'
import { ActionButton, Fold, Said, WhenAndWhere } from '../parts.tsx'
import { useSay } from '../shell.tsx'
import { List } from './list.tsx'

const UNFOLDED = 3

const more = (count: number): Words => ({ en: `and ${count} more`, zh: `另有 ${count} 个` })

function Copy({ copy }: { copy: CopyView }): ReactNode {
  const say = useSay()
  const action = useAction()
  const { id, files, fileCount } = copy
  const names = files.map((file, index) => <code key={index}>{file}</code>)
  return (
    <>
      <div className="gates-item-text">
        <div className="gates-item-head">
          {copy.restored && <Tag tone="success">{say({ en: 'Restored', zh: '已恢复' })}</Tag>}
          <WhenAndWhere {...copy} name={id} />
        </div>
        <code className="gates-command">{copy.subject}</code>
        <div className="gates-files">
          {names.slice(0, UNFOLDED)}
          {fileCount > UNFOLDED && (
            <Fold title={more(fileCount - UNFOLDED)}>
              {names.slice(UNFOLDED)}
              {fileCount > files.length && say(more(fileCount - files.length))}
            </Fold>
          )}
        </div>
        {copy.dropped.map((what) => (
          <p key={what.en} className="gates-text">
            {say(what)}
          </p>
        ))}
        <Said outcome={action.outcome} />
      </div>
      <div className="gates-buttons">
        <ActionButton action={action} label={{ en: 'Restore', zh: '恢复' }} work={() => ask('restore', { id })} />
      </div>
    </>
  )
}

export function Copies(): ReactNode {
  const empty = {
    en: 'There are no safety copies. One is made before a command destroys work that exists nowhere else.',
    zh: '还没有安全副本。当命令即将销毁别处没有的内容时，会先保存一份。',
  }
  return (
    <List of={useAnswer('copies', {})} empty={empty}>
      {(copy) => <Copy copy={copy} />}
    </List>
  )
}
