import { expect, test } from 'vitest'
import { startHost } from './harness/host.ts'
import { sandbox } from './harness/machine.ts'
import { probe } from './harness/suite.ts'

const DENIALS: Record<string, string> = {
  landlock: 'Permission denied',
  bubblewrap: 'Read-only file system',
  seatbelt: 'Operation not permitted',
}
// CI says which sandbox a run is for, so that it cannot test the same one twice unnoticed.
const expected = process.env.EXPECTED_SANDBOX ?? sandbox()

test(`these tests run in a real sandbox, which is ${expected}`, async () => {
  await using host = await startHost()
  const [near, far] = [probe(host.machine.workspace), probe(host.machine.outside)]
  const { results } = await (await host.open()).run(near.touch(), far.touch())
  expect([near.made, far.made, results[1]]).toEqual([true, false, expect.stringContaining(DENIALS[expected]!)])
})
