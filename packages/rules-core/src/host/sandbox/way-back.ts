// What a person is told when a cap takes a mode away: why, and the row that gives it back.
import { isMode, modeName } from '../../modes.ts'
import type { Words } from '../../text.ts'
import { patchFiles } from '../config/paths.ts'
import { configSource } from '../config/problems.ts'
import { rowText } from '../config/yaml.ts'
import { asRecord } from '../dsh/types.ts'
import type { Cap } from '../gate.ts'
import type { Hub, Mounted } from '../hub.ts'

export type Breach = Cap & { readonly mounted: Mounted }

export function forAutoReview({ en, zh }: Words): Words {
  return { en: `Auto review needs Full access. ${en}`, zh: `自动审查需要“完全权限”。${zh}` }
}

/** What happened, and why. */
export function breachWords(deed: 'narrowed' | 'refused', wanted: unknown, { mode, display, reason }: Breach): Words {
  const [from, to] = [modeName(String(wanted)), modeName(mode)]
  const what =
    deed === 'narrowed'
      ? { en: `This session was changed from ${from.en} to ${to.en}.`, zh: `本会话已从“${from.zh}”改为“${to.zh}”。` }
      : { en: `${from.en} is not allowed in this session.`, zh: `本会话不能使用“${from.zh}”。` }
  return { en: `${what.en} ${display?.en ?? reason}`, zh: `${what.zh}${display?.zh ?? reason}` }
}

/** Adds the file and the row that would allow `wanted`, if the gate knows of one. */
export function withWayBack(hub: Hub, words: Words, wanted: unknown, { mounted, liftedBy }: Breach): Words {
  const changes = isMode(wanted) ? liftedBy?.(wanted) : undefined
  const source = changes && configSource(hub, mounted.name)
  const file = source?.file ?? patchFiles(hub.root)[0]
  if (!changes || !file) return words
  // A row replaces the gate's whole config, so it has to repeat the keys that are there now.
  const config = { ...asRecord(mounted.written), ...changes }
  const row = rowText({ id: mounted.name, config })
  const edit = source
    ? { en: `replace this gate’s row in ${file} with this one`, zh: `把 ${file} 中这个关卡的配置项替换为下面这一行` }
    : {
        en: `add this row to ${file} (and delete the line [] if there is one)`,
        zh: `把下面这一行加入 ${file}（如果其中有一行 []，请删掉）`,
      }
  return {
    en: `${words.en}\nTo allow it, ${edit.en}, then choose the mode again:\n${row}`,
    zh: `${words.zh}\n如需允许，请${edit.zh}，然后重新选择该模式：\n${row}`,
  }
}
