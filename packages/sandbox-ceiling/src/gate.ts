import { ask, deny, isMode, isWider, modeName, narrowest, type Mode, type Stop } from '@dsh-gates/rules-core'
import type { Call, Gate, Host, Session } from '@dsh-gates/rules-core/host'
import { Ceiling, type CapsConfig } from './ceiling.ts'
import { isWithin } from './paths.ts'
import { inspectProgram } from './programs.ts'

export interface CeilingConfig extends CapsConfig {
  unconfined: 'inspect' | 'ask' | 'deny' | 'allow'
}

const isUnder = (folders: readonly string[]) => (path: string) => folders.some((folder) => isWithin(path, folder))

const UNKNOWN_MODE = deny('unknown-mode', 'Its sandbox_permissions names no known mode. Run it without that field.', {
  en: 'This would run in a sandbox mode that does not exist.',
  zh: '这会以一个不存在的沙箱模式运行。',
})

const CHANGES_PLUGINS = ask(
  'dsh-config',
  'It changes DSH’s plugins and can switch the gates off. Tell the user what to change.',
  {
    en: 'This would change DSH’s plugins, which can switch the gates off.',
    zh: '这会更改 DSH 的插件，可能因此关闭关卡。',
  },
)

const UNCONFINED = {
  en: 'This would run outside the sandbox, with full access to your computer.',
  zh: '这会在沙箱之外运行，拥有对你电脑的完全访问权限。',
}

export function createGate(config: CeilingConfig, host: Host): Gate<(Stop | undefined)[]> {
  const ceiling = new Ceiling(config, host)
  const standingKey = ({ depth }: Session): 'subagent' | 'session' => (depth > 0 ? 'subagent' : 'session')

  function escalationCap(session: Session): Mode {
    const { escalation, subagent } = ceiling.capsOf(session)
    return session.depth > 0 ? narrowest(escalation, subagent) : escalation
  }

  function judgeEscalation({ escalation, session }: Call): Stop | undefined {
    if (!escalation?.mode) return undefined
    const { mode } = escalation
    if (!isMode(mode)) return UNKNOWN_MODE
    const cap = escalationCap(session)
    if (!isWider(mode, cap) || !isWider(mode, session.mode)) return undefined
    const key = session.depth > 0 && cap === ceiling.capsOf(session).subagent ? 'subagent' : 'escalation'
    const { reason, display } = ceiling.explain(session, key)
    const { en, zh } = modeName(mode)
    return deny(
      'escalation',
      `No call here may run wider than ${cap}. ${reason} Work within that, or tell the user what you need.`,
      { en: `This would run with ${en}. ${display.en}`, zh: `这会以“${zh}”运行。${display.zh}` },
    )
  }

  /** DSH does not let a session's mode change while it has a shell open, so one that stays too wide has a wide shell. */
  function judgeShell({ shell, session }: Call): Stop | undefined {
    if (shell?.terminal === undefined || shell.command.trim() === 'exit') return undefined
    const cap = ceiling.capsOf(session)[standingKey(session)]
    if (!isWider(session.standingMode ?? cap, cap)) return undefined
    const close = shell.typed
      ? 'Close every terminal with terminal_close and open a new one'
      : 'Run `exit` to get a new one'
    const { en, zh } = modeName(cap)
    return deny('wide-shell', `This shell was opened in a wider mode than ${cap}, which is now the cap. ${close}.`, {
      en: `This would run in a shell that was opened with more access than ${en}, which is now the most that is allowed.`,
      zh: `这会在一个权限高于“${zh}”的 shell 中运行，而“${zh}”是现在的上限。`,
    })
  }

  function judgeEditor(call: Call, targets: readonly string[]): Stop | undefined {
    if (call.writes.length === 0 || !call.unconfined || config.unconfined === 'allow') return undefined
    const { writableRoots: roots, mode } = call.session
    const outside = roots && targets.filter((path) => !isUnder(roots)(path)).join(', ')
    if (!outside) return undefined
    const advice = mode === 'read-only' ? 'Describe the change instead' : 'Keep to the workspace'
    const { en, zh } = modeName(mode)
    return deny('outside-sandbox', `A ${mode} session cannot change that file. ${advice}.`, {
      en: `This would change ${outside}, which ${en} does not allow.`,
      zh: `这会修改 ${outside}，“${zh}”不允许这样做。`,
    })
  }

  function judgeConfig(call: Call, targets: readonly string[]): Stop | undefined {
    if (call.reconfigures) return CHANGES_PLUGINS
    const files = targets.length > 0 && targets.filter(isUnder(host.configPaths())).join(', ')
    if (!files) return undefined
    return ask(
      'dsh-config',
      `${files} configures DSH and can switch the gates off. Tell the user what to change in it.`,
      {
        en: `This would change ${files}, which configures DSH and can switch the gates off.`,
        zh: `这会修改 ${files}。它是 DSH 的配置，可能因此关闭关卡。`,
      },
    )
  }

  function judgeUnconfined(call: Call): Stop | undefined {
    if (config.unconfined === 'allow' || call.writes.length > 0 || !call.unconfined) return undefined
    if (call.session.mode === 'danger-full-access') return undefined
    if (config.unconfined === 'inspect' && call.program)
      return inspectProgram(call.program.source, call.program.language)
    if (config.unconfined === 'deny') {
      const reason = `It runs outside the sandbox, which is forbidden; see "unconfined" in this gate's row of cordis.patch.yml. Use the other tools directly.`
      return deny('unconfined', reason, UNCONFINED)
    }
    const reason = 'It runs outside the sandbox, with full access. Use a sandboxed tool if one will do.'
    return ask('unconfined', reason, UNCONFINED)
  }

  /** True where the cap takes away a mode that DSH would offer. */
  const binds = (session: Session): boolean => escalationCap(session) !== 'danger-full-access'

  return {
    firm: true,
    needs: ['sandbox'],
    escalationCap,
    effective: (session) => ceiling.capsOf(session),
    cap: (session) => ceiling.explain(session, standingKey(session)),

    // These look at the disk or parse a program, which once is enough for.
    gather(call) {
      const targets = call.writes.map((path) => host.realPath(path))
      return [judgeEditor(call, targets), judgeConfig(call, targets), judgeUnconfined(call)]
    },
    decide: (call, found) => [judgeEscalation(call), judgeShell(call), ...found],

    observe(_session, { type }) {
      if (type === 'person-spoke' || type === 'scheduled-run') ceiling.forgetFolders()
    },

    offer: (session, _tool, modes) =>
      binds(session) ? session.escalations.filter((mode) => modes.includes(mode)) : modes,

    settle({ session }, { invitation }) {
      if (!invitation || !binds(session) || session.escalations.length > 0) return undefined
      return { insteadOfRetry: 'No wider access can be granted here. Work within the sandbox, or say what you need.' }
    },
  }
}
