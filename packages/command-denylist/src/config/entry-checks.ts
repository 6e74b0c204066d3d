// Finds entries that look right and could never match, and says why.
import { ConfigError, type ConfigPath, type Words } from '@dsh-gates/rules-core'
import { shellQuoted } from '@dsh-gates/rules-core/internal'
import { read } from '@dsh-gates/rules-core/shell'
import { PatternIndex, wordsOf } from './patterns.ts'
import { pushSpellings } from './pushes.ts'

const MAX_LENGTH = 500
const MAX_WORDS = 24
const EXAMPLE_START = { cwd: '/home/user/project', workspace: '/home/user/project', home: '/home/user' }

type Mistake = Words & { readonly when: RegExp }

const IN_ANY_ENTRY: readonly Mistake[] = [
  { when: /\uFFFD/, en: 'not UTF-8 text; save the file as UTF-8', zh: '不是 UTF-8 文本，请把文件另存为 UTF-8' },
  {
    when: /[\u200b\u2060\ufeff]/,
    en: 'it holds an invisible character; type it again',
    zh: '其中有不可见字符，请重新输入',
  },
  {
    when: /[，、]/,
    en: 'a full-width comma does not separate entries; write ",". If a name really has one, write ? in its place',
    zh: '全角逗号和顿号不能分隔条目，请改用半角的“,”。如果名称中确实有它，请用 ? 代替',
  },
  { when: /\S\s*[\r\n]\s*\S/, en: 'an entry is one line; start each with "- "', zh: '每个条目只占一行，并以“- ”开头' },
]

/** YAML joins a list item that is indented too far to the one above it. */
const RUN_TOGETHER = {
  en: 'two entries have run together; indent each "- " of a list by the same amount',
  zh: '两个条目连在了一起；同一个列表中每个“- ”的缩进必须相同',
}

const IN_A_PATTERN: readonly Mistake[] = [
  { when: /(?<!\s-\S+|\bsu|\bcat)\s-\s+\S/, ...RUN_TOGETHER },
  {
    when: /^\s*(?:-|$)/,
    en: 'a pattern starts with a program, as in "npm publish"',
    zh: '模式应以程序名开头，例如“npm publish”',
  },
  {
    when: /\s(?:&&?|\|\|?|;|>>?)(?:\s|$)/,
    en: 'a pattern is one command, without pipes, lists or redirects',
    zh: '一个模式只能是一条命令，不能包含管道、命令列表或重定向',
  },
  {
    when: /,(?:\s|$)/,
    en: 'a comma separates entries only inside [ ]; give each pattern a line that starts with "- "',
    zh: '逗号只有在 [ ] 里才能分隔条目；请让每个模式各占一行，并以“- ”开头',
  },
  {
    when: /^\s*\w+=/,
    en: 'a pattern does not see variables; start it at the program, and it matches with any of them',
    zh: '模式不匹配环境变量；请从程序名写起，这样无论带什么变量都能匹配',
  },
  { when: /\{\S*,\S*\}/, en: 'write alternatives as a|b, not {a,b}', zh: '多个选择请写成 a|b，而不是 {a,b}' },
  { when: /\s[–—－]/, en: 'a flag starts with "-", not with a long dash', zh: '选项应以半角的“-”开头，而不是破折号' },
  {
    when: /^\s*(?:[\^$!]\s?[a-z]|\w+\(|\/\^)|\\[bsw][+*]/,
    en: 'a pattern is a plain command with * for any text, not a regular expression or the syntax of another tool',
    zh: '模式是普通的命令，用 * 表示任意文本；它不是正则表达式，也不是其他工具的语法',
  },
  {
    when: /^\s*(?:(?:drop|alter|truncate) (?:table|database|schema)|delete from|insert into)\b/i,
    en: 'a pattern names a program, not SQL; to refuse destructive SQL, list the pack "database"',
    zh: '模式匹配的是程序，而不是 SQL；要拒绝破坏性的 SQL，请写规则包“database”',
  },
]

const IN_A_GLOB: readonly Mistake[] = [
  { when: /(?:^\.\w+|[*/]|\.[a-z]+) - | - (?:[.*~!'"]|\S*\/\*)/, ...RUN_TOGETHER },
  { when: /^[\s!]*$/, en: 'expected a path or a glob', zh: '应为路径或通配模式' },
  {
    when: /^!?(?:\$\{?[A-Z]|\$env:|%\w+%|~[^/\\$])/,
    en: 'only ~ and $HOME are filled in; write this path in full',
    zh: '只有 ~ 和 $HOME 会被展开；请写出完整路径',
  },
  {
    when: /, |,$/,
    en: 'a comma separates entries only inside [ ]. If a name really has one, write ? in its place',
    zh: '逗号只有在 [ ] 里才能分隔条目。如果名称中确实有逗号，请用 ? 代替',
  },
]

const TOO_LONG = {
  en: `a pattern has at most ${MAX_WORDS} words and ${MAX_LENGTH} characters`,
  zh: `一个模式最多 ${MAX_WORDS} 个词、${MAX_LENGTH} 个字符`,
}

/** Whether a pattern stops the command, which is read as bash or else as PowerShell. */
export function matchesExample(pattern: string, command: string, shells: readonly ('bash' | 'pwsh')[]): boolean {
  const index = new PatternIndex<true>().add(pattern, true)
  const effects = shells.flatMap((shell) => read(command, shell, EXAMPLE_START).effects)
  const calls = effects.flatMap((effect) => (effect.kind === 'run' ? effect.origin : pushSpellings(effect)))
  return calls.some((call) => index.find(call, EXAMPLE_START.home).length > 0)
}

/** `hasRun` says that these words are those of a program that was read from a real command. */
export function patternMistake(pattern: string, hasRun = false): Words | undefined {
  if (pattern.length > MAX_LENGTH || wordsOf(pattern).length > MAX_WORDS) return TOO_LONG
  const unquoted = pattern.replace(/(?<=\S\s+)(?:"[^"]*"|'[^']*')/g, 'x')
  const mistake =
    IN_ANY_ENTRY.find(({ when }) => when.test(pattern)) ?? IN_A_PATTERN.find(({ when }) => when.test(unquoted))
  if (mistake || (hasRun && /^[\w ./:=@+-]*$/.test(pattern))) return mistake
  // Any other cause shows when the pattern is run as a command.
  const command = wordsOf(pattern).map(exampleOf).join(' ')
  if (/[[\\]/.test(pattern) || matchesExample(pattern, command, ['bash', 'pwsh'])) return undefined
  return {
    en: `it matches nothing, not even the command "${command}"; write the program and its words as they would run`,
    zh: `它不会匹配任何命令，连“${command}”本身也不匹配；请按实际运行的样子写出程序和参数`,
  }
}

function exampleOf(word: string): string {
  const [names = '', value] = word.startsWith('-') ? word.split(/=(.*)/s) : [word]
  const text = [names, value]
    .flatMap((part) => part?.split('|')[0] ?? [])
    .join('=')
    .replace(/[*?]/g, 'x')
  return /\s|^$|:\/\//.test(text) ? shellQuoted(text) : text
}

export function checkPattern(pattern: string, path: ConfigPath): string {
  const mistake = patternMistake(pattern)
  if (mistake) throw new ConfigError(path, mistake)
  return pattern
}

export function checkGlob(glob: string, path: ConfigPath): void {
  const tooLong = { en: `a glob has at most ${MAX_LENGTH} characters`, zh: `一个通配模式最多 ${MAX_LENGTH} 个字符` }
  const mistake =
    glob.length > MAX_LENGTH ? tooLong : [...IN_ANY_ENTRY, ...IN_A_GLOB].find(({ when }) => when.test(glob))
  if (mistake) throw new ConfigError(path, mistake)
}
