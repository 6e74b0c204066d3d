import { isWider, namePattern, type Stop } from '@dsh-gates/rules-core'
import type { Call, Gate, Host, Launch, Session, Slot, Tool } from '@dsh-gates/rules-core/host'
import { cached } from '@dsh-gates/rules-core/internal'
import * as findings from './findings.ts'
import { Ledger, type Claim } from './ledger.ts'

export interface DelegateConfig {
  maxDepth: number
  maxConcurrent: number
  maxTotal: number
  maxTokens?: number
  providers?: string[]
  models?: string[]
  tools: { allow?: string[]; deny?: string[] }
}

/** Only children have these, so no session's own list shows that the names are right. */
const CHILD_TOOLS = ['report', 'structured_output', 'run_code']

export function createGate(config: DelegateConfig, host: Host): Gate {
  // Kept across edits of the config, which are no message from the user and free no slot.
  const ledgers = host.keep(() => new WeakMap<Session, Ledger>())
  const isProvider = config.providers && namePattern(config.providers)
  const isModel = config.models && namePattern(config.models)
  const isAllowed = config.tools.allow && namePattern(config.tools.allow)
  const isDenied = namePattern(config.tools.deny ?? [])

  function ledgerOf({ root }: Session): Ledger {
    const ledger = cached(ledgers, root, () => new Ledger(config))
    ledger.limits = config
    return ledger
  }

  const judgeDepth = (depth: number): Stop | undefined =>
    depth > config.maxDepth ? findings.tooDeep(config.maxDepth) : undefined

  function judgeModel(model: readonly string[] = []): Stop | undefined {
    if (!isModel || model.length === 0 || model.some(isModel)) return undefined
    return findings.wrongModel(model[0]!, config.models!)
  }

  function judgeProvider({ provider }: Launch): Stop | undefined {
    if (!provider || (isProvider ? isProvider(provider.name) : provider.inProcess)) return undefined
    return findings.wrongProvider(provider)
  }

  const judgeTokens = (session: Session): Stop | undefined =>
    ledgerOf(session).outOfTokens ? findings.limitMet('maxTokens', config) : undefined

  /** A shell keeps the mode that it was opened in. */
  function judgeShell({ shell, session: { parent, standingMode } }: Call): Stop | undefined {
    if (shell?.terminal === undefined || shell.command.trim() === 'exit' || !parent || !standingMode) return undefined
    return isWider(standingMode, parent.mode) ? findings.shellWiderThanParent(parent.mode) : undefined
  }

  function claimSlot({ kind, forced, parent }: Launch): Stop | Slot {
    const ledger = ledgerOf(parent)
    const { promise, resolve } = Promise.withResolvers<Stop | undefined>()
    const claim: Claim = {
      isNew: kind === 'new',
      // A subagent holds a slot itself, so its waiting for another could deadlock.
      whenFull: forced ? 'overbook' : kind === 'woken' || parent.depth === 0 ? 'wait' : 'refuse',
      // The config may have been edited by then.
      decided: (refusal) => resolve(refusal && findings.limitMet(refusal, ledger.limits)),
    }
    const answer = ledger.claim(claim)
    if (answer !== 'granted' && answer !== 'waiting') return findings.limitMet(answer, config)
    const wait = { ...findings.waitingFor(config), over: promise }
    return { ...(answer === 'waiting' && { wait }), release: (started) => ledger.release(claim, started) }
  }

  function isFiltered({ depth }: Session, { name, role }: Tool): boolean {
    if (depth === 0 || role === 'report') return false
    // In Code Mode every call goes through `run_code`, the report too, so only its own name takes it away.
    if (role === 'transport') return config.tools.deny?.includes(name) === true
    return isDenied(name) || isAllowed?.(name) === false
  }

  function reportUnmatched(tools: readonly Tool[]): void {
    const names = [...tools.map(({ name }) => name), ...CHILD_TOOLS]
    for (const glob of [...(config.tools.allow ?? []), ...(config.tools.deny ?? [])]) {
      if (!names.some(namePattern([glob]))) host.warn(`"${glob}" in tools matches no tool`)
    }
  }

  return {
    firm: true,
    needs: ['subagents'],

    mayStart: (launch) => [
      judgeDepth(launch.parent.depth + 1),
      judgeModel(launch.model),
      judgeProvider(launch),
      judgeTokens(launch.parent),
    ],
    start: claimSlot,
    step: (session) => [judgeDepth(session.depth), judgeModel(session.model), judgeTokens(session)],

    observe(session, event) {
      if (event.type === 'config-change') ledgerOf(session).serve()
      if (event.type === 'person-spoke' || event.type === 'scheduled-run') ledgerOf(session).reset()
      if (event.type === 'tokens' && session.depth > 0) ledgerOf(session).spend(event.count)
    },

    hide(session, tools) {
      const { depth, parent } = session
      if (depth === 0 && tools.some(({ role }) => role === 'delegate')) reportUnmatched(tools)
      // DSH applies a tool's own filter to the child alone, and the grandchild gets everything back.
      const parentLacks = ({ name, role }: Tool): boolean =>
        depth > 1 && role !== 'report' && parent !== undefined && parent.tools.size > 0 && !parent.tools.has(name)
      const isHidden = (tool: Tool): boolean =>
        isFiltered(session, tool) || parentLacks(tool) || (tool.role === 'delegate' && depth >= config.maxDepth)
      return tools.filter(isHidden).map(({ name }) => name)
    },

    decide(call) {
      const { session, tool } = call
      if (session.depth === 0 && config.maxDepth > 0) return undefined
      const { role } = call
      return [
        isFiltered(session, { name: tool, role }) ? findings.wrongTool(tool) : undefined,
        role === 'delegate' ? judgeDepth(session.depth + 1) : undefined,
        judgeShell(call),
      ]
    },

    // The parent's own mode is already held to those above it.
    cap: ({ parent }) => parent && findings.parentsCap(parent.mode),
  }
}
