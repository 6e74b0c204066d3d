import { read, type Reading } from '@dsh-gates/rules-core/shell'
import { expect, it } from 'vitest'
import { createDenylist } from '../src/index.ts'
import { CORPORA, corpus, POSIX } from './contexts.ts'

const denylist = createDenylist()
const START = { cwd: '/home/dev/app', workspace: '/home/dev/app', home: '/home/dev' }
const hasMarks = (result: unknown) => /[\uFDD0-\uFDEF]/.test(JSON.stringify(result))
const readAs = (command: string, shell: 'bash' | 'pwsh' = 'bash'): Reading => read(command, shell, START)

it.each(CORPORA)("lets none of the reader's marks out for any case in %s", (name) => {
  const leaks = corpus(name).filter(({ command, context }) =>
    hasMarks([readAs(command, context.shell), denylist.explain(command, context)]),
  )
  expect(leaks.map(({ command }) => command)).toEqual([])
})

it('lets none out when any one word of a command is unknown', () => {
  const commands = [...corpus('bash'), ...corpus('patterns')].flatMap(({ command }) => {
    const words = command.split(' ')
    return words.map((word, at) => words.with(at, `${/^-.*=/.exec(word)?.[0] ?? ''}"$(tool)"`).join(' '))
  })
  expect(commands.filter((command) => hasMarks(readAs(command)))).toEqual([])
})

it('says what each … stands for', () => {
  const { invocations } = readAs('tool | run … "$(tool)" "log.$RANDOM" $(docker ps -aq)')
  expect(invocations.at(-1)).toMatchObject({
    args: ['…', '…', 'log.…', '…'],
    input: '…',
    unknown: { args: [undefined, 'text', 'name', 'every-id'], input: 'text' },
  })
})

it.each([
  ["echo '@daily echo wait…' | crontab -", 'ask'],
  ['tool | crontab -', 'allow'],
  ['mkfs.ext4 "$DISK"', 'deny'],
  ['mkfs.ext4 "$RANDOM.img"', 'allow'],
  ['mkfs.ext4 ….img', 'allow'],
])('tells a typed … and a generated name from unknown text in %s', (command, action) => {
  expect(denylist.check(command, POSIX).action).toBe(action)
})
