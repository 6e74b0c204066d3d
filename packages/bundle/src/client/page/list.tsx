import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState, type ReactNode } from 'react'
import type { Words } from '../../screen/api.ts'
import type { Asked } from '../host.ts'
import { Failure, useHasMoved } from '../parts.tsx'
import { useSay } from '../shell.tsx'

const STEP = 10

interface ListProps<Item> {
  readonly of: Asked<Item[]>
  readonly empty: Words
  readonly children: (item: Item) => ReactNode
}

/** A list from the host, a few rows at a time. */
export function List<Item extends { id: number | string }>({ of, empty, children }: ListProps<Item>): ReactNode {
  const say = useSay()
  const [shown, setShown] = useState(STEP)
  const items = of.answer ?? []
  const hasMoved = useHasMoved(items.map(({ id }) => id))
  return (
    <>
      <Failure of={of} />
      {of.answer?.length === 0 && <p className="gates-empty">{say(empty)}</p>}
      <ul className="gates-list" data-moved={hasMoved}>
        {items.slice(0, shown).map((item) => (
          <li key={item.id}>{children(item)}</li>
        ))}
      </ul>
      {items.length > shown && (
        <Button size="sm" onClick={() => setShown(shown + STEP)}>
          {say({ en: 'Show more', zh: '显示更多' })}
        </Button>
      )}
    </>
  )
}
