// Finds the rule files that teams commit, and keeps them as fresh as the disk.
import { posix } from 'node:path'
import { entriesNow, exists, nearTheRoot, readText, realPathOf, repositoryOf } from '@dsh-gates/rules-core/facts'
import type { Description } from '@dsh-gates/rules-core/host'
import { problemAt, type ConfigProblem } from '@dsh-gates/rules-core/host/config'
import { cached, isWithin } from '@dsh-gates/rules-core/internal'
import type { Surroundings } from '../engine/context.ts'
import { keepingLast } from '../engine/keeping-last.ts'
import { rulesIn } from './rule-file.ts'
import { RULE_FILES } from './schema.ts'
import { linesOf, type UserRules } from './user-rules.ts'

const MAX_REMEMBERED = 256
const NOT_READ = {
  en: "this file is not read; a project's rules go in its .dsh/gates.yml, and your own in DSH's patch file",
  zh: '这个文件不会被读取；项目的规则请写在项目的 .dsh/gates.yml 中，个人的规则请写在 DSH 的补丁文件中',
}

export interface Project {
  /** With links followed, like `folder`, so that one file is one project by whatever way it is reached. */
  readonly file: string
  /** Where its relative paths start. */
  readonly folder: string
  /** While the file has a mistake, these are the rules that it last had without one. */
  readonly rules: UserRules | undefined
  readonly problems: readonly ConfigProblem[]
}

const NONE: readonly Project[] = []

/** The workspace, and each folder above it up to the top of its repository. */
function lineageOf(workspace: string, home: string): readonly string[] {
  const folders = [realPathOf(workspace)]
  const top = repositoryOf(folders[0]!, realPathOf(home))
  while (top !== undefined && folders.at(-1) !== top) folders.push(posix.dirname(folders.at(-1)!))
  return folders
}

export class ProjectFiles {
  readonly #loaded = new Map<string, Project & { readonly text: unknown }>()
  readonly lineageOf: typeof lineageOf = keepingLast(lineageOf)

  /** The rule files of this one folder. Where it has no `.dsh`, that is the only look at the disk. */
  inFolder(folder: string): readonly Project[] {
    if (!exists(`${folder}/.dsh`)) return NONE
    return RULE_FILES.flatMap((name) => this.#load(folder, name) ?? [])
  }

  /** The files that a call from here starts with, and those below the workspace that earlier calls have met. */
  describe(surroundings: Surroundings, config: UserRules): Description {
    const lineage = lineageOf(surroundings.workspace, surroundings.home)
    const below = [...this.#loaded.values()].map(({ folder }) => folder).filter((path) => isWithin(path, lineage[0]!))
    const projects = new ProjectsInReach(this, surroundings).at(below)
    const unread = [...lineage.map((folder) => `${folder}/.dsh`), surroundings.dshHome].flatMap(lookalikesIn)
    const strays = [...new Set(unread)].filter((file) => !projects.some((project) => project.file === file))
    const inFiles = projects.flatMap(({ file, rules }) =>
      (rules ? linesOf(rules) : []).map((line) => `${line} [${file}]`),
    )
    return {
      ruleFiles: projects.filter(({ rules }) => rules).map(({ file }) => file),
      rules: [...linesOf(config), ...inFiles],
      problems: [
        ...projects.flatMap(({ problems }) => problems),
        ...strays.map((file) => problemAt({ file }, NOT_READ)),
      ],
    }
  }

  #load(folder: string, name: string): Project | undefined {
    const path = `${folder}/${name}`
    const text = exists(path) ? readText(path) : undefined
    if (text === undefined) return void this.#loaded.delete(path)
    const known = this.#loaded.get(path)
    if (known?.text === text) return known
    const real = realPathOf(folder)
    const file = `${real}/${name}`
    const { rules = known?.rules, problems } = rulesIn(text, file)
    if (!known && this.#loaded.size >= MAX_REMEMBERED) this.#loaded.delete(this.#loaded.keys().next().value!)
    return this.#loaded.set(path, { file, folder: real, rules, problems, text }).get(path)
  }
}

function lookalikesIn(folder: string): string[] {
  const found = entriesNow(folder).filter(({ name }) => /^gates?\.(?:ya?ml|ya?ml\.txt|toml)$/.test(name))
  return found.map(({ name }) => `${realPathOf(folder)}/${name}`)
}

export function distinct(projects: readonly Project[]): Project[] {
  return projects.filter(({ file }, at) => projects.findIndex((other) => other.file === file) === at)
}

/** The rule files of one call. It looks at each folder once. */
export class ProjectsInReach {
  /** Those of the workspace and of the folder that the call starts in, which hold wherever it goes from there. */
  readonly everywhere: readonly Project[]
  /** Those that have a mistake, among all that the call has reached so far. */
  readonly broken: Project[] = []
  readonly #files: ProjectFiles
  readonly #surroundings: Surroundings
  readonly #workspace: string
  /** Undefined for a folder that is neither in the workspace nor in a repository. */
  #byFolder: Map<string, readonly Project[] | undefined> | undefined

  constructor(files: ProjectFiles, surroundings: Surroundings) {
    const { workspace, home, cwd } = surroundings
    const lineage = files.lineageOf(workspace, home)
    this.#files = files
    this.#surroundings = surroundings
    this.#workspace = lineage[0]!
    let found = NONE
    for (const folder of lineage) found = this.#add(found, folder)
    this.everywhere = cwd === workspace ? found : distinct([...found, ...(this.#from(cwd) ?? this.#add(NONE, cwd))])
  }

  /** The rule files for something that happens in these folders. */
  at(folders: readonly string[]): readonly Project[] {
    let found = this.everywhere
    for (const folder of folders) {
      const own = this.#from(nearTheRoot(folder))
      if (own?.length) found = distinct([...found, ...own])
    }
    return found
  }

  /** Those of a folder and of the ones above it, as far as the workspace or the top of another repository. */
  #from(folder: string): readonly Project[] | undefined {
    const { workspace, home } = this.#surroundings
    if (folder === workspace || folder === this.#workspace) return NONE
    return cached((this.#byFolder ??= new Map()), folder, () => {
      const parent = posix.dirname(folder)
      // Inside the workspace, a repository within a repository answers to both.
      const isInWorkspace = isWithin(folder, workspace) || isWithin(folder, this.#workspace)
      if (parent === folder || (folder === home && !isInWorkspace)) return undefined
      const above = !isInWorkspace && exists(`${folder}/.git`) ? NONE : this.#from(parent)
      return above && this.#add(above, folder)
    })
  }

  #add(others: readonly Project[], folder: string): readonly Project[] {
    const own = this.#files.inFolder(folder)
    for (const project of own) if (project.problems.length > 0) this.broken.push(project)
    return own.length > 0 ? [...others, ...own] : others
  }
}
