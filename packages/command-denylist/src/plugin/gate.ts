import type { Stop } from '@dsh-gates/rules-core'
import { exists, placeOf, type GitAccess } from '@dsh-gates/rules-core/facts'
import type { Call, Gate, GateCommand, Host, Session } from '@dsh-gates/rules-core/host'
import { cached } from '@dsh-gates/rules-core/internal'
import { read } from '@dsh-gates/rules-core/shell'
import { awaitsGit, confirmedByGit } from '../config/ask-git.ts'
import type { DenylistConfig } from '../config/schema.ts'
import { judgementOf, openDenylist } from '../denylist.ts'
import type { Context } from '../engine/context.ts'
import type { Assessment, JudgedCall } from '../stakes/assess.ts'
import { Authorship } from '../stakes/authorship.ts'
import { isWorthALook } from '../stakes/concerns.ts'
import { watch } from '../stakes/watch.ts'
import { storeIn } from '../undo/limits.ts'
import type { CopyAttempt } from './copies.ts'

interface Facts {
  readonly findings: readonly Stop[]
  readonly judged?: JudgedCall
  readonly assessment?: Assessment
  /** Its text is refused, so it was not looked into. Only a pass gets it any further. */
  readonly isRefused?: boolean
}

/** What is known of a person's session and its subagents. */
interface Tree {
  readonly authorship: Authorship
  /** DSH may end a turn while a subagent works, and go on with the same task in the next. */
  delegated: boolean
}

const NO_FACTS: Facts = { findings: [] }
const HOUR = 3_600_000

export function createGate(config: DenylistConfig, host: Host): Gate<Facts> {
  const { denylist, judgeText } = openDenylist(config)
  const trees = host.keep(() => new WeakMap<Session, Tree>(), 'trees')
  const copies = host.keep(() => new WeakMap<Call, CopyAttempt>(), 'copies')
  let nextTidying = 0

  function treeOf({ root }: Session): Tree {
    return cached(trees, root, () => ({ authorship: new Authorship(), delegated: false }))
  }

  function contextOf({ cwd, session, shell }: Call): Context {
    const { home, dshHome } = host
    return { cwd, workspace: session.workspace, home, dshHome, hostPid: process.pid, shell: shell?.dialect }
  }

  function judgeCall(call: Call): JudgedCall | undefined {
    const named = Object.hasOwn(config.tools, call.tool) ? config.tools[call.tool] : undefined
    const command = named && call.args[named.argument]
    if (named && typeof command === 'string')
      return judgeText({ ...contextOf(call), shell: named.shell }, (start) => read(command, named.shell, start).effects)
    if (!call.shell && !call.program && !call.reconfigures && call.effects.length === 0) return undefined
    const judged = judgeText(contextOf(call), () => call.effects)
    return call.reconfigures ? { ...judged, ofText: [...judged.ofText, ...judged.judge.reconfiguring()] } : judged
  }

  const accessWith = (signal: AbortSignal): GitAccess => ({
    signal,
    sandboxed: (argv, folder) => host.sandboxed(argv, folder),
  })

  async function lookInto(call: Call, judged: JudgedCall, signal: AbortSignal): Promise<Facts> {
    // Judging the text and loading the look each take some milliseconds the first time.
    await new Promise(setImmediate)
    const { assess } = await import('../stakes/assess.ts')
    const assessment = await assess(judged, treeOf(call.session).authorship, accessWith(signal))
    return { findings: judgementOf(assessment.findings).findings, judged, assessment }
  }

  function factsOf(call: Call, judged: JudgedCall, signal: AbortSignal): Facts | Promise<Facts> {
    const ofText = judgementOf(judged.ofText)
    if (!isWorthALook(judged)) return { findings: ofText.findings, judged }
    if (ofText.action === 'deny') return { findings: ofText.findings, judged, isRefused: true }
    return lookInto(call, judged, signal)
  }

  async function keepCopy(call: Call, facts: Facts, signal: AbortSignal): Promise<Stop | undefined> {
    const assessment = facts.assessment ?? (await lookInto(call, facts.judged!, signal)).assessment!
    const { copyFor, untoldIn } = await import('./copies.ts')
    const attempt = await copyFor(call, assessment, signal)
    copies.set(call, attempt)
    const stop = attempt.stop ?? (facts.isRefused ? untoldIn(assessment) : undefined)
    return stop && judgementOf([stop]).findings[0]
  }

  const undo: GateCommand = {
    usage: 'undo [<id>|last]',
    about: { en: 'List the safety copies, or restore one', zh: '列出安全副本，或恢复其中一个' },
    async run(argument, session) {
      const here = placeOf(session.workspace, true)
      const place = { dshHome: host.dshHome, command: '/gates undo', limit: 12 }
      const { undo: run } = await import('../undo/command.ts')
      return run(argument.trim(), { ...place, isHere: ({ workspace }) => workspace === here })
    },
  }

  return {
    gather(call, signal) {
      const judged = judgeCall(call)
      if (!judged) return NO_FACTS
      if (!awaitsGit(judged)) return factsOf(call, judged, signal)
      return confirmedByGit(judged, accessWith(signal)).then((confirmed) => factsOf(call, confirmed, signal))
    },

    // An `allow` line names the command, whatever stands around it. Another line may switch off a whole rule.
    decide: (_call, { findings }) =>
      findings.map((stop) => (stop.exemption?.startsWith('allow:') ? { ...stop, covers: stop.exemption } : stop)),

    before(call, facts, signal) {
      const tree = treeOf(call.session)
      if (call.role === 'delegate') tree.delegated = true
      const { judged } = facts
      if (!judged || call.role === 'delegate') return undefined
      const start = () => watch(call, judged.judge.effects, tree.authorship, accessWith(signal))
      if (!facts.assessment && !facts.isRefused) return start()
      return keepCopy(call, facts, signal).then(async (stop) => (await start(), stop))
    },

    settle(call, outcome) {
      treeOf(call.session).authorship.end(call)
      return copies.get(call)?.advice(outcome)
    },

    observe(session, { type }) {
      if (session.depth > 0 || (type !== 'person-spoke' && type !== 'turn-end')) return
      const tree = treeOf(session)
      if (type === 'person-spoke' || !tree.delegated) tree.authorship.nextTurn()
      tree.delegated = false
      if (Date.now() < nextTidying) return
      nextTidying = Date.now() + HOUR
      if (!exists(storeIn(host.dshHome))) return
      import('../undo/store.ts')
        .then(({ tidy }) => tidy(host.dshHome))
        .catch((error: Error) => host.warn(`expired safety copies could not be removed: ${error.message}`))
    },

    commands: { undo },

    describe: ({ workspace }) => denylist.describe({ workspace, home: host.home, dshHome: host.dshHome }),

    explain: (call) => (call.shell ? denylist.explain(call.shell.command, contextOf(call)).lines : []),
  }
}
