// The caps of each session, with where each one comes from and what would lift it.
import { isDeepStrictEqual } from 'node:util'
import { isWider, modeName, type Mode, type Words } from '@dsh-gates/rules-core'
import type { Cap, Host, Session } from '@dsh-gates/rules-core/host'
import { cached } from '@dsh-gates/rules-core/internal'
import { capsFor, type Caps } from './caps.ts'
import { FolderPattern, MAX_SEARCHED, type Entry, type Inside } from './workspaces.ts'

export interface CapsConfig {
  session: Mode
  subagent: Mode
  escalation?: Mode
  workspaces: Entry[]
}

interface Placement {
  readonly caps: Caps
  /** The entries that cover the workspace. */
  readonly around: readonly Entry[]
  /** The entries for other folders that the session could write in. */
  readonly contained: readonly (Entry & { readonly inside: Inside })[]
  /** DSH asks for a session's cap several times in every step. */
  readonly explained: { [Key in keyof Caps]?: ExplainedCap }
}

type ExplainedCap = Cap & { readonly display: Words }

export class Ceiling {
  readonly #config: CapsConfig
  readonly #patterns: ReadonlyMap<Entry, FolderPattern>
  readonly #placements = new Map<string, Placement>()

  constructor(config: CapsConfig, host: Pick<Host, 'home' | 'realPath'>) {
    this.#config = config
    this.#patterns = new Map(config.workspaces.map((entry) => [entry, new FolderPattern(entry.path, host)]))
  }

  capsOf(session: Session): Caps {
    return this.#placementOf(session).caps
  }

  /** One of a session's caps, explained. */
  explain(session: Session, key: keyof Caps): ExplainedCap {
    const placement = this.#placementOf(session)
    return (placement.explained[key] ??= this.#explain(placement, key))
  }

  /** Folders may have been made, moved or linked since they were looked at. */
  forgetFolders(): void {
    this.#placements.clear()
  }

  #explain({ caps, around, contained }: Placement, key: keyof Caps): ExplainedCap {
    const mode = caps[key]
    const cap = { mode, rule: key }
    const { en, zh } = modeName(mode)
    const see = (source: string): string =>
      `The cap is ${mode}; see "${source}" in this gate's row of cordis.patch.yml.`

    if (capsFor(this.#config, around)[key] !== mode) {
      const entry = contained.find((one) => capsFor(this.#config, around, [one])[key] === mode) ?? contained[0]!
      const display = containedWords(entry.path, entry.inside, mode)
      return { ...cap, reason: `${see('workspaces')} ${display.en}`, display }
    }
    const sets = (entry: Entry): boolean =>
      (entry[key] ?? (this.#config[key] ? undefined : entry.session)) !== undefined
    const entries = around.filter(sets)
    const entry = entries.find((one) => one[key] === mode) ?? entries[0]
    const display = entry
      ? {
          en: `The sandbox ceiling allows at most ${en} in ${entry.path}.`,
          zh: `沙箱上限在 ${entry.path} 中最多允许“${zh}”。`,
        }
      : { en: `The sandbox ceiling allows at most ${en}.`, zh: `沙箱上限最多允许“${zh}”。` }
    const liftedBy = (wanted: Mode): object => this.#lifted(wanted, around)
    return { ...cap, reason: see(entry ? 'workspaces' : key), display, ...(key === 'session' && { liftedBy }) }
  }

  /** The keys that would give a session, and its subagents, the wanted mode. */
  #lifted(wanted: Mode, around: readonly Entry[]): object {
    const isBelow = (mode: Mode | undefined): boolean => mode !== undefined && isWider(wanted, mode)
    const both = { session: wanted, subagent: wanted }
    if (!around.some((entry) => entry.session !== undefined || isBelow(entry.subagent))) return both
    return {
      workspaces: this.#config.workspaces.map((entry) => (around.includes(entry) ? { ...entry, ...both } : entry)),
    }
  }

  #placementOf(session: Session): Placement {
    const folders = this.#patterns.size > 0 ? [session.workspace, ...session.extraFolders] : []
    return cached(this.#placements, folders.join('\0'), () => this.#place(folders))
  }

  #place(folders: readonly string[]): Placement {
    const around = [...this.#patterns].flatMap(([entry, pattern]) => (pattern.covers(folders[0]!) ? entry : []))
    const own = capsFor(this.#config, around)
    const contained = [...this.#patterns].flatMap(([entry, pattern]) => {
      // The disk is searched only for an entry that would change something.
      if (isDeepStrictEqual(capsFor(this.#config, around, [entry]), own)) return []
      const inside = folders.map((folder) => pattern.findInside(folder)).find(Boolean)
      return inside ? { ...entry, inside } : []
    })
    return { caps: capsFor(this.#config, around, contained), around, contained, explained: {} }
  }
}

function containedWords(glob: string, inside: Inside, mode: Mode): Words {
  const { en, zh } = modeName(mode)
  if ('folder' in inside) {
    return {
      en: `Its workspace contains ${inside.folder}, where the sandbox ceiling allows at most ${en}. To work with more access, open a folder that does not contain it.`,
      zh: `它的工作区包含 ${inside.folder}，沙箱上限在那里最多允许“${zh}”。如需更高权限，请打开一个不包含它的文件夹。`,
    }
  }
  return {
    en: `Its workspace has over ${MAX_SEARCHED} folders, too many to search for ${glob}, where the sandbox ceiling allows at most ${en}. Open a smaller folder, or give full paths in the ceiling’s workspaces.`,
    zh: `它的工作区有超过 ${MAX_SEARCHED} 个文件夹，无法确认其中没有 ${glob}，而沙箱上限在那里最多允许“${zh}”。请打开一个更小的文件夹，或在 workspaces 中写出完整路径。`,
  }
}
