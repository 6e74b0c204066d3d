// The recipes that `just` would run: their dependencies, parameters and variables.
import { UNKNOWN } from '../../marks.ts'
import { isWindowsPath, parentOf, resolvePath } from '../../paths.ts'
import { Options } from '../../programs/options.ts'
import type { Behaviour } from '../../programs/program.ts'
import type { Reader } from '../../reader.ts'
import { remembered } from '../remembered.ts'
import { findUp } from './find-up.ts'

interface Recipe {
  readonly name: string
  readonly attributes: string
  readonly parameters: readonly { name: string; fallback: string | undefined; isList: boolean }[]
  /** A name and its arguments, or `&&`, after which they follow the recipe. */
  readonly needs: readonly (readonly string[])[]
  readonly body: string[]
}

const TERM = String.raw`"(?:\\.|[^"\\])*"|'[^']*'|\x60[^\x60]*\x60|[\w-]+(?:\([^()]*\))?`
const termsIn = (text: string): string[] => text.match(new RegExp(`${TERM}|&&|\\S`, 'g')) ?? []

const parse = remembered((text) => {
  const [variables, recipes] = [new Map<string, string>(), [] as Recipe[]]
  let [attributes, body] = ['', undefined as string[] | undefined]
  for (const line of text.replaceAll('\r\n', '\n').split(/(?<!\\)\n/)) {
    const [, kind = '', name, value = ''] = /^(?:export +)?(alias |set )? *([\w-]+) *:= *(.*)/s.exec(line) ?? []
    const header = /^@?([a-z_][\w-]*)((?:"[^"]*"|'[^']*'|[^:"'])*):([^#]*)/i.exec(line)
    if (/^\s|^$/.test(line)) body?.push(line.trimEnd())
    else if (line.startsWith('[')) attributes += line
    else if (name !== undefined) variables.set(kind + name, value)
    else if (header) {
      const parameters = [
        ...header[2]!.matchAll(new RegExp(String.raw`([*+]?)\$?([\w-]+)(?: *= *(${TERM}|\([^()]*\)))?`, 'g')),
      ]
      const needs = header[3]!.match(/\([^()]*\)|[\w-]+|&&/g) ?? []
      recipes.push({
        name: header[1]!,
        attributes,
        parameters: parameters.map(([, many, parameter, fallback]) => ({
          name: parameter!,
          fallback,
          isList: many !== '',
        })),
        needs: needs.map((need) => termsIn(need.replace(/^\(|\)$/g, ''))),
        body: (body = []),
      })
      attributes = ''
    }
    if (name !== undefined) body = undefined
  }
  return { variables, recipes }
})

function runRecipes(file: string, words: string[], reader: Reader): void {
  const { variables, recipes } = parse(reader.textOf(file)!)
  const [home, startedIn, done] = [parentOf(file), reader.cwd, new Set<string>()]
  const given = new Map<string, string>()
  while (words[0]?.includes('=')) given.set(...(words.shift()!.split(/=(.*)/s, 2) as [string, string]))
  const otherSystems = isWindowsPath(file) ? /^(?!.*\bwindows\b).*\b(?:unix|linux|macos)\b/ : /\[windows\]/
  const usable = recipes.filter(({ attributes }) => !otherSystems.test(attributes))
  const named = Map.groupBy(usable, ({ name }) => name)

  /** Strings and names, joined by `+` and `/`. Anything else makes it unknown. */
  function valueOf(expression: string, locals: ReadonlyMap<string, string>): string {
    const terms = termsIn(expression)
    const end = terms.includes('#') ? terms.indexOf('#') : terms.length
    if (terms.some((term, at) => at < end && at % 2 === 1 && term !== '+' && term !== '/')) return UNKNOWN
    const pieces = terms.slice(0, end).map((term) => {
      if (term === '+' || term === '/') return term === '/' ? term : ''
      if (/^["'`]/.test(term))
        return term.startsWith('`') ? reader.spawn('bash', term.slice(1, -1)).trimEnd() : term.slice(1, -1)
      if (/^(?:justfile|source)_dir/.test(term)) return home
      const [, variable, fallback] =
        /^env\w*\(\s*["'](\w+)["']\s*(?:,(.*))?\)$/.exec(term.replace(/^home_dir\w*\(\)/, 'env("HOME")')) ?? []
      if (variable) return reader.scope.get(variable)?.[0] ?? (fallback ? valueOf(fallback, locals) : UNKNOWN)
      const text = variables.get(term)
      return (
        locals.get(term) ??
        given.get(term) ??
        (text ? reader.unlessRecursive(`{{${term}`, () => valueOf(text, given)) : UNKNOWN)
      )
    })
    const value = pieces.join('')
    reader.budget.spend(terms.length + (value.length >> 5))
    return value
  }

  /** Takes the recipe's arguments off the front of `args`. */
  function run(name: string, args: string[]): void {
    const recipe = named.get(variables.get(`alias ${name}`)?.trim() ?? name)?.[0]
    const locals = new Map<string, string>()
    for (const { name: parameter, fallback = '""', isList } of recipe?.parameters ?? [])
      locals.set(
        parameter,
        args.length > 0 ? args.splice(0, isList ? Infinity : 1).join(' ') : valueOf(fallback, locals),
      )
    const key = JSON.stringify([recipe?.name, ...locals])
    if (!recipe || done.has(key)) return
    done.add(key)
    const runBody = (): void => {
      const indent = /^\s*/.exec(recipe.body.find(Boolean) ?? '')![0].length
      const lines = recipe.body
        .filter(Boolean)
        .map((line) =>
          line.slice(indent).replace(/\{\{(?!\{)([^\n]{1,300}?)\}\}/g, (_, hole: string) => valueOf(hole, locals)),
        )
      const folder =
        /working-directory\W+?["']([^"']*)/.exec(recipe.attributes)?.[1] ??
        valueOf(variables.get('set working-directory') ?? '"."', given)
      reader.changeDirectory(recipe.attributes.includes('no-cd') ? startedIn : resolvePath(folder, home))
      const interpreter =
        /^#!(?:\S*env +(?:-S +)?)?(\S+)/.exec(lines[0] ?? '')?.[1] ??
        (recipe.attributes.includes('[script') ? 'sh' : undefined)
      if (interpreter) reader.run([interpreter], lines.join('\n'))
      else for (const line of lines) reader.spawn('bash', line.replace(/^[@-]+/, ''), ['sh', ...locals.values()])
    }
    for (const [need, ...terms] of recipe.needs.some(([word]) => word === '&&')
      ? recipe.needs
      : [...recipe.needs, ['&&']]) {
      if (need === '&&') runBody()
      else
        run(
          need!,
          terms.map((term) => valueOf(term, locals)),
        )
    }
  }

  if (words.length === 0)
    words.push((usable.find(({ attributes }) => /\bdefault\b/.test(attributes)) ?? usable[0])?.name ?? '')
  while (words.length > 0) run(words.shift()!, words)
}

export const just: Behaviour = ({ args }, reader) => {
  const options = new Options(args, '-f --justfile --shell --color -E --dotenv-path', true)
  if (
    options.has(
      '-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt --choose --groups --variables -V --version -h --help',
    )
  )
    return UNKNOWN
  const named = options.value('-f --justfile')
  const file =
    named === undefined ? findUp(['justfile', 'Justfile', '.justfile'], reader) : resolvePath(named, reader.cwd)
  if (file === undefined || reader.textOf(file) === undefined) return UNKNOWN
  return reader.inFile(file, () =>
    reader.unlessRecursive(
      `${file} ${args.join(' ')}`,
      () => (runRecipes(file, [...options.operands], reader), UNKNOWN),
    ),
  )
}
