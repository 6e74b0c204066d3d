import { relative, sep, isAbsolute } from 'node:path'
import {
  ask,
  deny,
  isMode,
  isWider,
  narrowest,
  pathPattern,
  strictest,
  type Mode,
  type Stop,
} from '@dsh-gates/rules-core'
import type { Call, Gate, Host, Session } from '@dsh-gates/rules-core/host'
import { capsFor, type Caps, type SomeCaps } from './caps.ts'
import { inspectProgram } from './programs.ts'

export interface CeilingConfig {
  session: Mode
  subagent: Mode
  escalation?: Mode
  workspaces: (SomeCaps & { path: string })[]
  unconfined: 'inspect' | 'ask' | 'deny' | 'allow'
}

const where = (key: string): string => `see "${key}" in this gate's row of cordis.patch.yml`

function isWithin(path: string, folder: string): boolean {
  // macOS and Windows take a name in any case, even that of a file yet to be made.
  const fold = (text: string): string => (process.platform === 'linux' ? text : text.toLowerCase())
  const route = relative(fold(folder), fold(path))
  return route.split(sep, 1)[0] !== '..' && !isAbsolute(route)
}

const isUnder = (folders: readonly string[]) => (path: string) => folders.some((folder) => isWithin(path, folder))

/** A call is judged twice, and what is costly to find out about it does not change in between. */
function once<T>(find: (call: Call) => T): (call: Call) => T {
  const found = new WeakMap<Call, T>()
  return (call) => (found.has(call) ? found : found.set(call, find(call))).get(call) as T
}

/** A workspace is known by its real path, so a glob also has to match through links in its fixed part. */
function workspacePattern(glob: string, host: Host): (workspace: string) => boolean {
  const matches = pathPattern(glob, host.home)
  const fixed = glob.replace(/[/\\]?[^/\\]*[*?[{(].*/s, '').replace(/^~/, () => host.home)
  if (!isAbsolute(fixed)) return matches
  return (workspace) => {
    const real = host.realPath(fixed)
    return matches(workspace) || (isWithin(workspace, real) && matches(fixed + sep + relative(real, workspace)))
  }
}

export function createGate(config: CeilingConfig, host: Host): Gate {
  const overrides = config.workspaces.map((caps) => ({ ...caps, matches: workspacePattern(caps.path, host) }))
  const reachOf = once(({ program }) => program && inspectProgram(program.source, program.language))
  const targetsOf = once(({ writes }) => writes.map((path) => host.realPath(path)))
  const changesConfig = once((call) => targetsOf(call).some(isUnder(host.configPaths())))

  function overridesOf(session: Session): SomeCaps[] {
    const workspace = overrides.length > 0 ? session.workspace : ''
    return overrides.filter(({ matches }) => matches(workspace))
  }

  const capsOf = (session: Session): Caps => capsFor(config, overridesOf(session))

  /** Where to change a cap. */
  function source(session: Session, key: keyof Caps): string {
    const isOverridden = (caps: SomeCaps): boolean =>
      (caps[key] ?? (config[key] ? undefined : caps.session)) !== undefined
    return where(overridesOf(session).some(isOverridden) ? 'workspaces' : key)
  }

  function escalationCap(session: Session): Mode {
    const { escalation, subagent } = capsOf(session)
    return session.depth > 0 ? narrowest(escalation, subagent) : escalation
  }

  function judgeEscalation({ escalation, session }: Call): Stop | undefined {
    if (!escalation?.mode) return undefined
    const { mode } = escalation
    if (!isMode(mode))
      return deny('unknown-mode', 'Its sandbox_permissions names no known mode. Run it without that field.')
    const cap = escalationCap(session)
    if (!isWider(mode, cap) || !isWider(mode, session.mode)) return undefined
    return deny(
      'escalation',
      `No call here may run wider than ${cap}; ${source(session, session.depth > 0 ? 'subagent' : 'escalation')}. Work within that, or tell the user what you need.`,
    )
  }

  function judgeWrites(call: Call): Stop | undefined {
    if (call.reconfigures) {
      return ask('dsh-config', 'It changes DSH’s plugins and can switch the gates off. Tell the user what to change.', {
        en: 'This would change DSH’s plugins, which can switch the gates off.',
        zh: '这会更改 DSH 的插件，可能因此关闭关卡。',
      })
    }
    if (call.writes.length === 0) return undefined
    const roots = call.unconfined && config.unconfined !== 'allow' ? call.session.writableRoots : undefined
    if (roots && !targetsOf(call).every(isUnder(roots))) {
      const advice = roots.length > 0 ? 'Keep to the workspace' : 'Describe the change instead'
      return deny('outside-sandbox', `A ${call.session.mode} session cannot change that file. ${advice}.`)
    }
    if (!changesConfig(call)) return undefined
    return ask(
      'dsh-config',
      'This file configures DSH and can switch the gates off. Tell the user what to change in it.',
    )
  }

  function judgeUnconfined(call: Call): Stop | undefined {
    if (config.unconfined === 'allow' || call.writes.length > 0 || !call.unconfined) return undefined
    if (call.session.mode === 'danger-full-access') return undefined
    if (config.unconfined === 'inspect' && call.program) return reachOf(call)
    if (config.unconfined === 'deny') {
      return deny(
        'unconfined',
        `It runs outside the sandbox, which is forbidden; ${where('unconfined')}. Use the other tools directly.`,
      )
    }
    return ask('unconfined', 'It runs outside the sandbox, with full access. Use a sandboxed tool if one will do.', {
      en: 'This would run outside the sandbox, with full access to your computer.',
      zh: '这会在沙箱之外运行，拥有对你电脑的完全访问权限。',
    })
  }

  /** True where the cap takes away a mode that DSH would offer. */
  const binds = (session: Session): boolean => escalationCap(session) !== 'danger-full-access'

  return {
    firm: true,
    needs: ['sandbox'],
    escalationCap,
    effective: capsOf,

    cap(session) {
      const key = session.depth > 0 ? 'subagent' : 'session'
      const mode = capsOf(session)[key]
      return { mode, rule: key, reason: `The cap is ${mode}; ${source(session, key)}.` }
    },

    decide: (call) => strictest([judgeEscalation(call), judgeWrites(call), judgeUnconfined(call)]),

    offer: (session, _tool, modes) =>
      binds(session) ? session.escalations.filter((mode) => modes.includes(mode)) : modes,

    settle({ session }, { invitation }) {
      if (!invitation || !binds(session) || session.escalations.length > 0) return undefined
      return { insteadOfRetry: 'No wider access can be granted here. Work within the sandbox, or say what you need.' }
    },
  }
}
