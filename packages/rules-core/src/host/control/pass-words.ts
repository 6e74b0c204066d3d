// What is said when a pass is given: to the person, and in their name to the agent.
import { modeName } from '../../modes.ts'
import { oneLine, type Words } from '../../text.ts'
import { PASS_MINUTES, type Pass, type PassScope } from '../decisions/passes.ts'

type Sentences = readonly (string | false | undefined)[]

const joined = (en: Sentences, zh: Sentences): Words => ({
  en: en.filter(Boolean).join(' '),
  zh: zh.filter(Boolean).join(''),
})

export function grantedWords(
  { id, findings, retry }: Pass['decision'],
  scope: PassScope,
  repeat: 'under-way' | 'to-ask-for' | undefined,
): Words {
  const lines = findings.flatMap(({ gate, exemption }) => (exemption ? `${gate}: ${exemption}` : []))
  const lasting = scope === 'session' && lines.length > 0 && [...new Set(lines)].join('; ')
  const en = [
    scope === 'once'
      ? `#${id} may run once in the next ${PASS_MINUTES} minutes.`
      : `#${id} is allowed for this session.`,
    repeat === 'under-way' && 'The agent is repeating it.',
    repeat === 'to-ask-for' && 'Open its session and ask the agent to repeat it.',
    retry.widen && `DSH will ask you before it gets ${modeName(retry.widen).en}.`,
    lasting && `To allow it always, add this to the gate's config. ${lasting}`,
  ]
  const zh = [
    scope === 'once' ? `#${id} 可在 ${PASS_MINUTES} 分钟内运行一次。` : `已在本会话中放行 #${id}。`,
    repeat === 'under-way' && '智能体正在重试。',
    repeat === 'to-ask-for' && '请打开该会话，让智能体重试。',
    retry.widen && `在它获得“${modeName(retry.widen).zh}”之前，DSH 会先询问你。`,
    lasting && `若要始终放行，请在该关卡的配置中加入 ${lasting}`,
  ]
  return joined(en, zh)
}

export function requestToRepeat({ id, tool, subject, session, root, retry }: Pass['decision']): Words {
  const [isOwn, isMasked, hasBreaks] = [session === root, subject.includes('***'), subject.includes('\\n')]
  const en = [
    `I allowed #${id}.`,
    isOwn
      ? `Make that ${tool} call again, exactly as before.`
      : `Make this ${tool} call of your subagent yourself, in the folder ${oneLine(retry.folder)}.`,
    retry.widen && 'It needs no more arguments: I will be asked to give it wider access.',
    isMasked && 'Below, *** stands for a masked value.',
    hasBreaks && 'Below, \\n may stand for a line break.',
  ]
  const zh = [
    `我已放行 #${id}。`,
    isOwn
      ? `请原样再执行一次那个 ${tool} 调用。`
      : `请由你在 ${oneLine(retry.folder)} 中执行子智能体的这个 ${tool} 调用。`,
    retry.widen && '不需要再加参数，系统会问我是否给它更高权限。',
    isMasked && '下面的 *** 表示被遮盖的值。',
    hasBreaks && '下面的 \\n 可能表示换行。',
  ]
  const words = joined(en, zh)
  return { en: `${words.en}\n${subject}`, zh: `${words.zh}\n${subject}` }
}
