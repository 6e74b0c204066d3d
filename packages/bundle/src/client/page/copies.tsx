import { IconChevronDownOutlineRegular, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { CopyView } from '../../screen/api.ts'
import { ask, useAction, useAnswer } from '../host.ts'
import { ActionButton, Said, WhenAndWhere } from '../parts.tsx'
import { useSay } from '../shell.tsx'
import { List } from './list.tsx'

function Copy({ copy }: { copy: CopyView }): ReactNode {
  const say = useSay()
  const action = useAction()
  const { id, files, fileCount } = copy
  const more = fileCount - files.length
  return (
    <>
      <div className="gates-item-text">
        <div className="gates-item-head">
          {copy.restored && <Tag tone="success">{say({ en: 'Restored', zh: '已恢复' })}</Tag>}
          <WhenAndWhere {...copy} />
        </div>
        <code className="gates-command">{copy.subject}</code>
        {fileCount > 0 && (
          <details className="gates-files">
            <summary>
              {say({ en: fileCount === 1 ? '1 file' : `${fileCount} files`, zh: `${fileCount} 个文件` })}
              <IconChevronDownOutlineRegular size={12} className="gates-chevron" />
            </summary>
            {files.map((file) => (
              <code key={file}>{file}</code>
            ))}
            {more > 0 && say({ en: `and ${more} more`, zh: `另有 ${more} 个` })}
          </details>
        )}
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
    zh: '还没有安全副本。当命令即将毁掉别处没有的内容时，会先保存一份。',
  }
  return (
    <List of={useAnswer('copies', {})} empty={empty}>
      {(copy) => <Copy copy={copy} />}
    </List>
  )
}
