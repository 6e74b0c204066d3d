// What is said when a pass is given: to the person, and in their name to the agent.
import { modeName } from '../../modes.ts'
import type { Words } from '../../text.ts'
import { PASS_MINUTES, type Pass, type Scope } from '../decisions/passes.ts'

type Sentences = readonly (string | false | undefined)[]

const joined = (en: Sentences, zh: Sentences): Words => ({
  en: en.filter(Boolean).join(' '),
  zh: zh.filter(Boolean).join(''),
})

export function grantedWords(
  { id, findings, retry, action }: Pass['decision'],
  scope: Scope,
  isResumed: boolean,
): Words {
  const lines = findings.flatMap(({ gate, exemption }) => (exemption ? `${gate}: ${exemption}` : []))
  const lasting = scope === 'session' && lines.length > 0 && [...new Set(lines)].join('; ')
  const needsMessage = !isResumed && action !== 'approved'
  const en = [
    scope === 'once'
      ? `#${id} may run once in the next ${PASS_MINUTES} minutes.`
      : `#${id} is allowed for this session.`,
    isResumed && 'The agent is repeating it.',
    needsMessage && 'Open its session and ask the agent to repeat it.',
    retry.widen && `DSH will ask you before it gets ${modeName(retry.widen).en}.`,
    lasting && `To allow it always, add this to the gate's config. ${lasting}`,
  ]
  const zh = [
    scope === 'once' ? `#${id} 可在 ${PASS_MINUTES} 分钟内运行一次。` : `已在本会话中放行 #${id}。`,
    isResumed && '智能体正在重试。',
    needsMessage && '请打开该会话，让智能体重试。',
    retry.widen && `在它获得“${modeName(retry.widen).zh}”之前，DSH 会先询问你。`,
    lasting && `若要始终放行，请在该关卡的配置中加入 ${lasting}`,
  ]
  return joined(en, zh)
}

export function requestToRepeat({ id, tool, subject, session, root, retry }: Pass['decision']): Words {
  const [quoted, isOwn, isMasked] = [JSON.stringify(subject), session === root, subject.includes('***')]
  const en = [
    `I allowed #${id}.`,
    isOwn
      ? `Make that ${tool} call again, exactly as before: ${quoted}`
      : `Make this ${tool} call of your subagent: ${quoted}`,
    isMasked && 'Here *** stands for a masked value.',
    retry.widen && 'It needs no more arguments: I will be asked to give it wider access.',
  ]
  const zh = [
    `我已放行 #${id}。`,
    isOwn ? `请原样再执行一次那个 ${tool} 调用：${quoted}` : `请由你来执行子智能体的这个 ${tool} 调用：${quoted}`,
    isMasked && '（*** 表示被遮盖的值）',
    retry.widen && '。不需要再加参数，系统会问我是否给它更大的权限。',
  ]
  return joined(en, zh)
}
