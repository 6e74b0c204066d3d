import { ConfigError, readConfig, type Words } from '@dsh-gates/rules-core'
import { expressionsIn, parseYaml, problemAt, problemOf, type ConfigProblem } from '@dsh-gates/rules-core/host/config'
import { schemas } from './schema.ts'
import { compileUserRules, type UserRules } from './user-rules.ts'

/** The rules in a project's `.dsh/gates.yml`, or else its mistake. */
export function rulesIn(text: string | Words, file: string): { rules?: UserRules; problems: ConfigProblem[] } {
  if (typeof text !== 'string') return { problems: [problemAt({ file }, text)] }
  const yaml = parseYaml(text, file)
  if ('display' in yaml) return { problems: [yaml] }
  try {
    checkOnlyTightens(yaml.value ?? {})
    return { rules: compileUserRules(readConfig(schemas().project, yaml.value ?? {}), 'project'), problems: [] }
  } catch (error) {
    return { problems: [problemOf(error, yaml)] }
  }
}

function checkOnlyTightens(settings: unknown): void {
  if (Array.isArray(settings)) {
    throw new ConfigError([], {
      en: 'expected keys such as "deny:" and "protect:" at the start of a line, with no "- id:" row around them',
      zh: '应在行首直接写“deny:”“protect:”等键，外面不要套“- id:”配置项',
    })
  }
  for (const [key, value] of Object.entries(settings as object)) {
    if (['allow', 'disable', 'enforce'].includes(key)) {
      throw new ConfigError([key], {
        en: "a project file can only tighten; this key belongs in the gate's own config",
        zh: '项目文件只能收紧规则；这个键应写在关卡自己的配置中',
      })
    }
    if (expressionsIn(value).length > 0)
      throw new ConfigError([key], { en: 'a project file cannot hold !!js', zh: '项目文件中不能使用 !!js' })
  }
}
