// The words of the settings form. The fields come from the schemas, and a test fails for a key that has none here.
import { modeName } from '@dsh-gates/rules-core'
import type { Words } from './api.ts'

interface Label {
  readonly label: Words
  readonly help: Words
  readonly example: string | undefined
}

type Pair = readonly [label: string, help: string]

const field = (en: Pair, zh: Pair, example?: string): Label => ({
  label: { en: en[0], zh: zh[0] },
  help: { en: en[1], zh: zh[1] },
  example,
})

/** By gate, then by key. `*` has the keys that every gate has. */
export const LABELS: Readonly<Record<string, Readonly<Record<string, Label>>>> = {
  '*': {
    enforce: field(
      ['Enforce', 'When this is off, the gate only records what it would have done.'],
      ['强制执行', '关闭后，此关卡只记录它本来会做什么，不再拦截。'],
    ),
    auditFile: field(
      ['Audit file', 'Each decision is added to this file. A relative path starts in DSH’s home.'],
      ['审计文件', '每条记录都会追加到此文件。相对路径从 DSH 主目录算起。'],
      'gates.jsonl',
    ),
  },
  'bash-escalation-gate': {
    tools: field(
      ['Tools', 'The tools whose requests for wider access are checked. One name or glob on each line.'],
      ['工具', '检查哪些工具的提权请求。每行一个名称或通配模式。'],
    ),
    evidence: field(
      ['What earns a request', 'What must happen to a call before the agent may ask for wider access for it.'],
      ['申请提权的前提', '调用出现什么情况之后，智能体才可以为它申请更高权限。'],
    ),
    ttlMs: field(
      ['Time to ask (ms)', 'How long after a blocked call the agent may ask for wider access.'],
      ['申请时限（毫秒）', '调用被沙箱拒绝后，智能体可以在多长时间内申请提权。'],
    ),
    maxLeases: field(
      ['Requests in one step', 'The most blocked calls of one step that may be retried with wider access.'],
      ['每步申请上限', '同一步中，最多有多少个被沙箱拒绝的调用可以申请提权。'],
    ),
    speculative: field(
      ['Needless requests', 'What happens to a request for wider access when nothing was blocked.'],
      ['多余的提权请求', '调用并未被沙箱拒绝却申请提权时，如何处理。'],
    ),
    schema: field(
      ['Offer wider access', 'When the model sees that it can ask. “Always” keeps the prompt cache warm.'],
      ['何时提供提权选项', '模型何时能看到提权参数。选择“始终”可保持提示缓存命中。'],
    ),
  },
  'command-denylist': {
    deny: field(
      ['Always refuse', 'One command pattern, or one id of a rule or pack, on each line.'],
      ['始终拒绝', '每行一个命令模式，或规则、规则包的 ID。'],
      'npm publish',
    ),
    ask: field(
      ['Always ask', 'One command pattern, or one id of a rule or pack, on each line.'],
      ['始终询问', '每行一个命令模式，或规则、规则包的 ID。'],
      'git push * main',
    ),
    allow: field(
      ['Always allow', 'One command pattern on each line. It exempts that command, not the rest of its line.'],
      ['始终允许', '每行一个命令模式。只放行该命令，不包括同一行的其他命令。'],
      'docker compose down -v',
    ),
    protect: field(
      ['Protected paths', 'Files that must not be deleted or overwritten. One glob on each line.'],
      ['受保护的路径', '不得删除或覆盖的文件。每行一个通配模式。'],
      'data/**',
    ),
    secrets: field(
      ['More secret files', 'Ask before these are read into the conversation or uploaded. One glob on each line.'],
      ['其他机密文件', '这些文件被读入对话或上传之前先询问。每行一个通配模式。'],
      '~/.config/my-tool/token',
    ),
    disable: field(
      ['Rules that are off', 'One id of a built-in rule or pack on each line.'],
      ['已关闭的规则', '每行一个内置规则或规则包的 ID。'],
      'git/drop-stash',
    ),
    rules: field(
      ['Your own rules', 'A YAML list of rules with their own id and reason.'],
      ['自定义规则', 'YAML 列表，每条规则带有自己的 ID 和理由。'],
      '- id: team/release\n  pattern: make release\n  action: ask',
    ),
    tools: field(
      ['More shell tools', 'Other tools that carry a command, as YAML.'],
      ['其他命令工具', '其他会执行命令的工具，用 YAML 填写。'],
      'my_tool: { argument: cmd }',
    ),
    undo: field(
      ['Safety copies', 'Copy work that exists nowhere else before a command destroys it.'],
      ['安全副本', '在命令销毁别处没有的内容之前，先保存一份副本。'],
    ),
    'undo.days': field(['Days to keep a copy', 'Older copies are removed.'], ['副本保留天数', '更早的副本会被删除。']),
    'undo.maxMb': field(
      ['Space for copies (MB)', 'Past this size, the oldest copies are removed.'],
      ['副本占用空间（MB）', '超过此大小时，最早的副本会被删除。'],
    ),
  },
  'sandbox-ceiling': {
    session: field(
      ['Widest mode for a session', 'A session that starts wider is narrowed, and a wider mode cannot be chosen.'],
      ['会话的权限上限', '以更高权限开始的会话会被收窄，之后也无法选择更高的权限。'],
    ),
    subagent: field(
      ['Widest mode for a subagent', 'It is never wider than the session’s.'],
      ['子智能体的权限上限', '不会高于会话的上限。'],
    ),
    escalation: field(
      [
        'Widest mode for one call',
        'What you can approve for a single call. “Automatic” is one mode above the session’s.',
      ],
      ['单次调用的权限上限', '你最多能为单次调用批准的权限。“自动”表示比会话上限高一级。'],
    ),
    workspaces: field(
      ['Limits for some folders', 'A YAML list. Each entry replaces the limits above for the folders that it matches.'],
      ['特定文件夹的上限', 'YAML 列表。每一项对匹配的文件夹生效，取代上面的设置。'],
      '- path: ~/prod/**\n  session: read-only',
    ),
    unconfined: field(
      ['Tools outside the sandbox', 'What happens to a program or tool that DSH’s sandbox does not hold.'],
      ['沙箱之外的工具', '如何处理不受 DSH 沙箱约束的程序和工具。'],
    ),
  },
  'delegate-policy': {
    maxDepth: field(
      ['Depth', 'How many levels of subagents there may be. 0 turns them off.'],
      ['层级', '子智能体最多可以有几层。0 表示不使用子智能体。'],
    ),
    maxConcurrent: field(
      ['At work at one time', 'More than this wait their turn.'],
      ['同时运行数', '超出的子智能体会排队等待。'],
    ),
    maxTotal: field(
      ['Subagents for each message', 'How many may start after each message from you.'],
      ['每条消息的子智能体总数', '你每发一条消息后，最多可以启动多少个。'],
    ),
    maxTokens: field(
      ['Tokens for each message', 'What subagents may spend after each message from you. Empty means no limit.'],
      ['每条消息的 Token 预算', '你每发一条消息后，子智能体最多可以消耗多少。留空表示不限。'],
    ),
    providers: field(
      ['Providers', 'One on each line. Empty allows those that run inside DSH.'],
      ['提供方', '每行一个。留空则只允许在 DSH 内部运行的提供方。'],
      'spawn',
    ),
    models: field(
      ['Models', 'One name or glob on each line. Empty allows any.'],
      ['模型', '每行一个名称或通配模式。留空表示不限。'],
      'deepseek-*',
    ),
    'tools.allow': field(
      ['Tools that subagents may use', 'One name or glob on each line. Empty allows all.'],
      ['子智能体可用的工具', '每行一个名称或通配模式。留空表示全部可用。'],
    ),
    'tools.deny': field(
      ['Tools that subagents may not use', 'One name or glob on each line. It wins over the list above.'],
      ['子智能体禁用的工具', '每行一个名称或通配模式。优先于上面的列表。'],
      'web_*',
    ),
  },
}

/** The choices that are not sandbox modes. */
const CHOICES: Readonly<Record<string, Words>> = {
  '': { en: 'Automatic', zh: '自动' },
  inspect: { en: 'Ask if it reaches out', zh: '越界时询问' },
  ask: { en: 'Ask', zh: '询问' },
  deny: { en: 'Refuse', zh: '拒绝' },
  allow: { en: 'Allow', zh: '允许' },
  confine: { en: 'Run in the sandbox', zh: '在沙箱内运行' },
  refuse: { en: 'Refuse', zh: '拒绝' },
  reveal: { en: 'After a blocked call', zh: '调用被沙箱拒绝之后' },
  stable: { en: 'Always', zh: '始终' },
  denial: { en: 'The sandbox blocked it', zh: '被沙箱拒绝' },
  failure: { en: 'It failed in any way', zh: '任何失败' },
}

export const choiceLabel = (value: string): Words => CHOICES[value] ?? modeName(value)
