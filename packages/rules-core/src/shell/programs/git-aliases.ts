import { parentOf, resolvePath } from '../paths.ts'
import type { Reader } from '../reader.ts'

const MAX_FOLDERS_UP = 12

export const userGitConfigs = (home: string): string[] => [`${home}/.config/git/config`, `${home}/.gitconfig`]

/** The last value that a config file gives to an alias. */
function aliasIn(config: string, name: string): string | undefined {
  let [inAliases, found] = [false, undefined as string | undefined]
  for (const line of config.replace(/\\\r?\n/g, '').split('\n')) {
    if (line.trimStart().startsWith('[')) inAliases = /^\s*\[alias\]/i.test(line)
    const [, key, value = ''] = (inAliases && /^\s*([\w-]+)\s*=(.*)/.exec(line)) || []
    if (key?.toLowerCase() === name) found = value
  }
  const text = /^(?:\\.|"(?:\\.|[^"\\])*"|[^"\\#;])*/.exec(found?.slice(0, 4096) ?? '')![0]
  return found && text.replace(/\\(.)|"/g, '$1').trim()
}

/** What a name stands for, by the `-c` settings of the command, the repository's config or the user's. */
export function aliasOf(name: string, settings: readonly string[], folder: string, reader: Reader): string | undefined {
  const set = settings.findLast((setting) => setting.startsWith(`alias.${name}=`))
  if (set !== undefined) return set.slice(set.indexOf('=') + 1)
  let local: string | undefined
  for (let up = 0, at = folder; local === undefined && up < MAX_FOLDERS_UP && at !== '/'; up++, at = parentOf(at))
    local = reader.textOf(resolvePath('.git/config', at))
  const configs = [...userGitConfigs(reader.scope.text('HOME')).map((path) => reader.textOf(path)), local]
  return aliasIn(configs.join('\n'), name.toLowerCase())
}
