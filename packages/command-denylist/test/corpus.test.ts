import { expect, it } from 'vitest'
import { createDenylist } from '../src/index.ts'
import { CORPORA, corpus } from './contexts.ts'

const denylist = createDenylist()
const ACCIDENTS = ['denylist/error', 'shell/unparsed', 'shell/too-complex']

it.each(CORPORA)('judges every case in %s as labelled', (name) => {
  const wrong = corpus(name).flatMap(({ command, context, expect: label, refused }) => {
    const { action, rule = '' } = denylist.check(command, context)
    const wanted = label === 'allow' ? 'allow' : refused ? 'deny' : 'ask'
    return action === wanted && !ACCIDENTS.includes(rule) ? [] : [{ command, wanted, action, rule }]
  })
  expect(wrong).toEqual([])
})
