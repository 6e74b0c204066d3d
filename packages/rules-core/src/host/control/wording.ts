// The text of `/gates`. The web folds it to its first hundred characters, so the answer comes first.
import { counted, oneLine, type Words } from '../../text.ts'
import { located } from '../config/problem.ts'
import { DEEDS, type Deed } from '../decisions/log.ts'
import type { Pass } from '../decisions/passes.ts'
import { forLog } from '../../mask.ts'
import type { GateCommand } from '../gate.ts'
import type { ShownDecision, TestResult } from './control.ts'
import type { GateStatus, Status } from './status.ts'

const STATES: Record<GateStatus['state'], Words> = {
  on: { en: 'on', zh: '已启用' },
  watching: { en: 'only watching', zh: '仅观察' },
  refusing: { en: 'refusing every call', zh: '正在拒绝所有调用' },
  off: { en: 'off', zh: '已关闭' },
}

const COMMANDS: Pick<GateCommand, 'usage' | 'about'>[] = [
  { usage: 'log', about: { en: 'What the gates did in this session', zh: '关卡在本会话中做了什么' } },
  { usage: 'test <command>', about: { en: 'Judge a command without running it', zh: '判定一条命令，但不运行' } },
  {
    usage: 'allow',
    about: { en: 'Let the last stopped or failed call run once', zh: '放行最近被拦下或失败的调用一次' },
  },
  {
    usage: 'allow <id> [session]',
    about: { en: 'Let that call run once, or for this session', zh: '放行该调用一次，或在本会话中一直放行' },
  },
  { usage: 'passes', about: { en: 'What you have allowed', zh: '你已放行的调用' } },
  { usage: 'withdraw <id>', about: { en: 'Take a pass back', zh: '撤回一次放行' } },
]

/** Picks the reader's language: from words, or from an English and a Chinese text. One text serves both. */
export type Say = (words: string | Words, chinese?: string) => string

const LOG_DECISIONS = 12

function show(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`
  return typeof value === 'string' ? value : JSON.stringify(value)
}

export function helpLines(say: Say, more: Iterable<GateCommand>): string[] {
  const lines = [...COMMANDS, ...more].map(({ usage, about }) => `/gates ${usage}: ${say(about)}`)
  return [`/gates: ${say('Each gate, its settings and its rules', '各关卡的状态、设置和规则')}`, ...lines]
}

export function statusLines(say: Say, { problems, gates }: Status): string[] {
  const trouble = gates.filter(({ state }) => state === 'refusing').map(({ name }) => name)
  const on = gates.filter(({ state }) => state === 'on').length
  const total = gates.flatMap(({ counts }) => Object.values(counts)).reduce((sum, count) => sum + count, 0)
  const headline = [
    problems.length > 0 &&
      say(
        `Some config is not in force: ${counted(problems.length, 'mistake')}.`,
        `部分配置未生效：有 ${problems.length} 处错误。`,
      ),
    trouble.length > 0 &&
      say(`${trouble.join(', ')}: refusing every call.`, `${trouble.join('、')} 正在拒绝所有调用。`),
    say(
      `${on} of ${counted(gates.length, 'gate')} on, ${counted(total, 'decision')} since DSH started. More: /gates help`,
      `${gates.length} 个关卡中有 ${on} 个已启用，DSH 启动以来共 ${total} 条记录。更多：/gates help`,
    ),
  ]
  return [
    headline.filter(Boolean).join(' '),
    ...problems.map((problem) => `! ${say(located(problem))}`),
    ...gates.flatMap((gate) => gateLines(say, gate)),
  ]
}

export function logLines(say: Say, decisions: readonly ShownDecision[], sessionId: string): string[] {
  if (decisions.length === 0) return [say('No gate has acted in this session.', '本会话中还没有关卡介入。')]
  return decisions.slice(0, LOG_DECISIONS).map(({ id, enforced, action, tool, subject, findings, session }) => {
    const deed = (enforced ? '' : say('would have ', '本应')) + say(action, DEEDS[action])
    const where = session === sessionId ? '' : say(' in a subagent', '（子智能体）')
    const rules = new Set(findings.map(({ gate, rule }) => ` (${gate}, ${rule})`))
    return `#${id} ${deed}${where}: ${tool} ${oneLine(subject, 80)}${[...rules].join('')}`
  })
}

export function passesLines(say: Say, passes: readonly Pass[]): string[] {
  if (passes.length === 0) return [say('This session has no open pass.', '本会话没有有效的放行。')]
  const lines = passes.map(({ scope, decision: { id, tool, subject } }) => {
    const span = scope === 'once' ? say('once', '一次') : say('for this session', '本会话')
    return `#${id} ${span}: ${tool} ${oneLine(subject, 80)}`
  })
  return [...lines, say('To take one back: /gates withdraw <id>', '撤回：/gates withdraw <id>')]
}

export function testLines(say: Say, { findings, lines }: TestResult): string[] {
  const verdicts = findings.map(({ action, gate, rule, reason, display, enforced }) => {
    const verdict = say(action, action === 'ask' ? '询问' : '拒绝')
    const watching = enforced ? '' : say(', not enforced', '，仅观察')
    return oneLine(`${verdict} (${gate}, ${rule}${watching}): ${say(display ?? reason)}`)
  })
  return [...(verdicts.length > 0 ? verdicts : [say('allow: no gate stops it.', '允许：没有关卡会拦下它。')]), ...lines]
}

function gateLines(say: Say, { name, state, settings, counts, warnings, ruleFiles, rules }: GateStatus): string[] {
  if (state === 'off') return [`${name}: ${say(STATES.off)}`]
  const done = Object.entries(counts).map(([deed, count]) => `${count} ${say(deed, DEEDS[deed as Deed])}`)
  const values = Object.entries(settings)
    .filter(([key, value]) => key !== 'enforce' && value !== undefined && !/^(?:\[\]|\{\})$/.test(show(value)))
    .map(([key, value]) => `${key}: ${show(value)}`)
  return [
    `${name}: ${say(STATES[state])}; ${done.join(', ') || say('nothing stopped', '尚未拦下任何调用')}`,
    ...(values.length > 0 ? [`  ${forLog(values.join(', '))}`] : []),
    ...ruleFiles.map((file) => `  ${say('rule file: ', '规则文件：')}${oneLine(file)}`),
    ...rules.map((rule) => `  - ${forLog(rule)}`),
    ...warnings.map((warning) => `  ! ${oneLine(warning)}`),
  ]
}
