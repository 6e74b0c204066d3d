import { widerModes, type Mode } from '@dsh-gates/rules-core'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { createGate } from '../src/gate.ts'
import { Leases } from '../src/leases.ts'

const TTL = 10
const fingerprint = fc.constantFrom('a', 'b', 'c')
const nested = fc.constantFrom(false, false, false, true)
const events = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ type: fc.constant('call'), fingerprint, nested, escalates: fc.boolean() }) },
    { weight: 6, arbitrary: fc.record({ type: fc.constant('finish'), pick: fc.nat(2), denied: fc.boolean() }) },
    { weight: 4, arbitrary: fc.record({ type: fc.constant('step-end') }) },
    { weight: 1, arbitrary: fc.record({ type: fc.constantFrom('turn-end', 'policy-change', 'wait', 'move') }) },
  ),
  { maxLength: 120, size: 'max' },
)

test('under any order of events, no escalation is admitted without an unused lease from the step before', async () => {
  let admitted = 0
  await fc.assert(
    fc.property(events, fc.constantFrom('confine', 'refuse'), (list, speculative) => {
      const clock = { now: 0, step: 0, era: 0 }
      const session: any = { mode: 'read-only' as Mode, canAsk: true, cwd: '/a', escalations: widerModes('read-only') }
      const gate = createGate(
        { tools: ['bash'], evidence: 'denial', ttlMs: TTL, maxLeases: 2, speculative, schema: 'reveal' },
        new WeakMap(),
        () => clock.now,
      )
      // The oracle: a plain history, with none of the state machine's logic.
      let denials: (typeof clock & { fingerprint: string; cwd: string })[] = []
      let rejected: string[] = []
      const running: { call: any; era: number }[] = []

      for (const event of list) {
        if (event.type === 'call') {
          const escalation = event.escalates
            ? { mode: 'danger-full-access', justification: 'Why', by: 'model' }
            : undefined
          const call: any = {
            tool: 'bash',
            args: {},
            session,
            escalation,
            fingerprint: event.fingerprint,
            nested: event.nested,
          }
          if (gate.confine!(call)) call.escalation = undefined
          if (gate.decide!(call)) continue
          gate.admit!(call)
          running.push({ call, era: clock.era })
          if (!call.escalation) continue
          admitted++
          const earns = (denial: (typeof denials)[number]) =>
            denial.fingerprint === call.fingerprint && denial.step === clock.step - 1
          const isFresh = ({ era, now, cwd }: (typeof denials)[number]) =>
            era === clock.era && clock.now < now + TTL && cwd === session.cwd
          expect(denials.filter(earns).some(isFresh) && !call.nested && !rejected.includes(call.fingerprint)).toBe(true)
          denials = denials.filter((denial) => !earns(denial))
        } else if (event.type === 'finish') {
          const [{ call, era } = { call: undefined, era: 0 }] = running.splice(event.pick, 1)
          if (!call) continue
          const outcome: any = { denied: event.denied, rejected: !event.denied && call.escalation !== undefined }
          gate.settle!(call, outcome, undefined)
          if (outcome.rejected) rejected.push(call.fingerprint)
          if (event.denied && !call.nested && !call.escalation)
            denials.push({ ...clock, era, fingerprint: call.fingerprint, cwd: session.cwd })
        } else if (event.type === 'wait') clock.now += TTL * 0.6
        else if (event.type === 'move') session.cwd += '/b'
        else {
          gate.observe!(session, { type: event.type })
          clock[event.type === 'step-end' ? 'step' : 'era']++
          if (event.type === 'turn-end') rejected = []
        }
      }
    }),
    { seed: 20_270_102, numRuns: 3000 },
  )
  expect(admitted).toBeGreaterThan(300)
})

test('a session holds no more leases than the limit', () => {
  const leases = new Leases()
  const earn = (fingerprint: string) => leases.earn({ tool: 'bash', fingerprint, scope: '', expires: 1 }, 2)
  expect(['a', 'a', 'b', 'c'].map(earn)).toEqual([true, true, true, false])
  leases.end('step-end')
  expect(leases.open.map((lease) => lease.fingerprint)).toEqual(['a', 'b'])
})
