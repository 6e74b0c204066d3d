// What the model and the person are told when a limit is met.
import { deny, modeName, type Mode, type Stop } from '@dsh-gates/rules-core'
import type { Cap, Cause } from '@dsh-gates/rules-core/host'
import type { Limit, Limits } from './ledger.ts'

const YOURSELF = 'Do the work yourself.'

export function limitMet(limit: Limit, { maxConcurrent, maxTotal, maxTokens }: Limits): Stop {
  if (limit === 'maxConcurrent') {
    const reason = `The limit of ${maxConcurrent} subagents at a time is reached. Do the work yourself, or wait for one to finish.`
    return deny(limit, reason, {
      en: `A subagent could not start another, because the limit of ${maxConcurrent} at a time is reached (maxConcurrent).`,
      zh: `一个子智能体未能再启动下级，因为同时运行数已达到上限 ${maxConcurrent}（maxConcurrent）。`,
    })
  }
  if (limit === 'maxTotal') {
    return deny(limit, `The limit of ${maxTotal} subagents since the user's last message is reached. ${YOURSELF}`, {
      en: `Some subagents were not started: the limit is ${maxTotal} for each of your messages (maxTotal). Send another message to go on.`,
      zh: `部分子智能体没有启动：你每发一条消息，最多启动 ${maxTotal} 个（maxTotal）。再发一条消息即可继续。`,
    })
  }
  return deny(limit, `Subagents have spent their ${maxTokens} tokens since the user's last message. ${YOURSELF}`, {
    en: `Subagents were stopped: they have spent their ${maxTokens} tokens (maxTokens). Send another message to renew the budget.`,
    zh: `子智能体已被停止：它们已用完 ${maxTokens} 个 Token 的预算（maxTokens）。再发一条消息即可重置预算。`,
  })
}

export function waitingFor({ maxConcurrent }: Limits): Cause {
  return {
    rule: 'maxConcurrent',
    reason: `The limit of ${maxConcurrent} subagents at a time is reached.`,
    display: {
      en: `Some subagents are waiting: the limit is ${maxConcurrent} at a time (maxConcurrent). They start as others finish.`,
      zh: `部分子智能体正在等待：最多同时运行 ${maxConcurrent} 个（maxConcurrent）。其他子智能体完成后，它们会依次启动。`,
    },
  }
}

export function tooDeep(maxDepth: number): Stop {
  const why = maxDepth === 0 ? 'Delegation is off' : `Subagents may nest only ${maxDepth} deep`
  return deny('maxDepth', `${why}. ${YOURSELF}`, {
    en: `A subagent was not allowed to run. ${why} (maxDepth).`,
    zh: `一个子智能体未获准运行：${maxDepth === 0 ? '子智能体已关闭' : `子智能体最多只能有 ${maxDepth} 层`}（maxDepth）。`,
  })
}

export function wrongModel(model: string, models: readonly string[]): Stop {
  return deny('models', `Subagents may not use ${model}; they may use: ${models.join(', ') || 'none'}. ${YOURSELF}`, {
    en: `A subagent was not allowed to run, because ${model} is not among the models that subagents may use (models).`,
    zh: `一个子智能体未获准运行，因为 ${model} 不在子智能体可用的模型之列（models）。`,
  })
}

export function wrongProvider({ name, inProcess }: { name: string; inProcess: boolean }): Stop {
  const why = inProcess ? '' : ' runs outside the sandbox and the gates, and'
  return deny('providers', `The provider ${name}${why} is not named in this gate's "providers". ${YOURSELF}`, {
    en: `A subagent was not started, because the provider ${name}${why} is not among those allowed (providers).`,
    zh: `一个子智能体没有启动，因为提供方 ${name} ${inProcess ? '' : '在沙箱和关卡之外运行，且'}不在允许之列（providers）。`,
  })
}

export function wrongTool(tool: string): Stop {
  return deny('tools', `Subagents may not use ${tool}. Do without it, or say in your result what is left to do.`, {
    en: `A subagent would use ${tool}, which is not among the tools that subagents may use (tools).`,
    zh: `一个子智能体要使用 ${tool}，但它不在子智能体可用的工具之列（tools）。`,
  })
}

export function parentsCap(mode: Mode): Cap {
  const { en, zh } = modeName(mode)
  return {
    mode,
    rule: 'parent',
    reason: `A subagent is never wider than its parent, which is ${mode}.`,
    display: {
      en: `A subagent never has more access than its parent, which has ${en}.`,
      zh: `子智能体的权限不会高于其上级，而上级现在是“${zh}”。`,
    },
  }
}

export function shellWiderThanParent(mode: Mode): Stop {
  const reason = `This shell was opened before your parent became ${mode}. Close it, with \`exit\` or terminal_close, and use a new one.`
  return deny('parent', reason, {
    en: 'A subagent would use a shell that has more access than its parent has now.',
    zh: '一个子智能体要使用的 shell，权限高于其上级现在的权限。',
  })
}
