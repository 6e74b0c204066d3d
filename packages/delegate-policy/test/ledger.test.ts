import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Ledger, type Claim } from '../src/ledger.ts'

const limits = fc.record({
  maxConcurrent: fc.integer({ min: 1, max: 4 }),
  maxTotal: fc.nat(12),
  maxTokens: fc.option(fc.nat(500), { nil: undefined }),
})
const events = fc.array(
  fc.oneof(
    {
      weight: 6,
      arbitrary: fc.record({
        type: fc.constant('claim'),
        isNew: fc.boolean(),
        whenFull: fc.constantFrom('wait', 'refuse'),
      }),
    },
    { weight: 4, arbitrary: fc.record({ type: fc.constant('release'), pick: fc.nat(), started: fc.boolean() }) },
    { weight: 1, arbitrary: fc.record({ type: fc.constant('spend'), tokens: fc.nat(150) }) },
    { weight: 1, arbitrary: fc.record({ type: fc.constant('reset') }) },
  ),
  { maxLength: 100, size: 'max' },
)

test('limits are never passed, waiters go in order, and every slot comes back', async () => {
  let served = 0
  await fc.assert(
    fc.property(limits, events, (limits, list) => {
      const ledger = new Ledger(limits)
      const [all, running, waiting, children] = [[] as Claim[], new Set<Claim>(), new Set<Claim>(), new Set<Claim>()]
      let tokens = 0

      function granted(claim: Claim) {
        running.add(claim)
        if (claim.isNew) children.add(claim)
        expect(running.size).toBeLessThanOrEqual(limits.maxConcurrent)
        expect(children.size).toBeLessThanOrEqual(limits.maxTotal)
        expect(tokens).toBeLessThan(limits.maxTokens ?? Infinity)
      }
      function release(claim: Claim, started: boolean) {
        if (running.delete(claim) && !started) children.delete(claim)
        waiting.delete(claim)
        ledger.release(claim, started)
      }

      for (const event of list) {
        if (event.type === 'claim') {
          const claim: Claim = {
            ...event,
            decided(refusal) {
              expect([...waiting][0]).toBe(claim)
              waiting.delete(claim)
              if (!refusal) granted(claim)
              served++
            },
          }
          all.push(claim)
          const answer = ledger.claim(claim)
          if (answer === 'granted') granted(claim)
          if (answer === 'waiting') waiting.add(claim)
          if (answer === 'maxTotal')
            expect(children.size + [...waiting].filter(({ isNew }) => isNew).length).toBe(limits.maxTotal)
          if (answer === 'maxConcurrent') expect(running.size).toBe(limits.maxConcurrent)
        } else if (event.type === 'release') {
          // Any claim at all: one that runs, waits, was refused or is already over.
          if (all.length > 0) release(all[event.pick % all.length]!, event.started)
        } else if (event.type === 'spend') {
          tokens += event.tokens
          ledger.spend(event.tokens)
        } else {
          tokens = 0
          children.clear()
          ledger.reset()
        }
        if (waiting.size > 0) expect(running.size).toBe(limits.maxConcurrent)
      }

      for (const claim of running) release(claim, true)
      expect(waiting.size).toBe(0)
      ledger.limits = { ...limits, maxTokens: undefined }
      const answers = Array.from({ length: limits.maxConcurrent + 1 }, () =>
        ledger.claim({ isNew: false, whenFull: 'refuse', decided() {} }),
      )
      expect(answers).toEqual([...Array(limits.maxConcurrent).fill('granted'), 'maxConcurrent'])
    }),
    { seed: 20_270_102, numRuns: 2000 },
  )
  expect(served).toBeGreaterThan(1000)
})
