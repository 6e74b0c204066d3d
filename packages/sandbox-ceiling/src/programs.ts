import modules from 'node:module'
import { ask, maskCredentials, oneLine, type Stop, type Words } from '@dsh-gates/rules-core'
import { childrenOf, parseProgram, stringOf, type SyntaxNode } from '@dsh-gates/rules-core/internal'

/** A megabyte of dense code would take a second to parse. */
const MAX_LENGTH = 262_144
const MAX_LINES = 6
const LINE_LENGTH = 160

/** Globals that compute and no more. Node's others can reach files, processes or the network. */
const PLAIN = new Set(
  `AbortController AbortSignal Atomics BigInt Blob Boolean Buffer DataView Date DOMException Event EventTarget File
  FormData Headers Infinity Intl Iterator JSON Math NaN Number Object Promise Proxy RegExp String Symbol URL
  URLSearchParams WeakRef atob btoa clearImmediate clearInterval clearTimeout console crypto decodeURI
  decodeURIComponent encodeURI encodeURIComponent escape isFinite isNaN parseFloat parseInt performance queueMicrotask
  setImmediate setInterval setTimeout structuredClone undefined unescape`.split(/\s+/),
)
const PLAIN_FAMILIES = /(?:Array|ArrayBuffer|Error|Map|Set|Stream|Encoder|Decoder)$/
const PLAIN_MEMBERS = /^(?:process\.(?:cwd|platform|arch|versions?|hrtime|uptime)|Reflect\.(?:has|ownKeys))$/
const PLAIN_MODULES =
  /^(?:node:)?(?:path(?:\/posix|\/win32)?|url|querystring|buffer|crypto|assert(?:\/strict)?|timers\/promises)$/

/** Properties that lead from any value to `Function`, and so to the host. */
const LADDERS = new Set(['constructor', '__proto__', '__lookupGetter__', 'prepareStackTrace'])
const OPENS_SCOPE = /Function|Method|Class(?!Body)|Block|^ForStatement|SwitchBody|Catch/

interface Scope {
  readonly names: Set<string>
  readonly outer: Scope | undefined
}

interface Reach {
  readonly what: string
  readonly node: SyntaxNode
}

/** `en` and `zh` complete "The program …". */
function question(en: string, zh: string, lines: Words = { en: '', zh: '' }): Stop {
  const reason = `The program ${en}, and it runs outside the sandbox, with full access. Keep to its own tools and plain JavaScript.`
  return ask('unconfined', reason + lines.en, {
    en: `This would run a program outside the sandbox, with full access to your computer. It ${en}.${lines.en}`,
    zh: `这会在沙箱之外运行一个程序，它拥有对你电脑的完全访问权限。该程序${zh}。${lines.zh}`,
  })
}

/** Asks if a program reaches past its own tools. One with a syntax error does not run, and DSH tells the model why. */
export function inspectProgram(source: string, language: string): Stop | undefined {
  if (source.length > MAX_LENGTH) return question('is over 256 KB, too long to inspect', '超过 256 KB，太长而无法检查')
  if (language !== 'typescript' && language !== 'javascript')
    return question(`is ${language}, which cannot be inspected`, `是 ${language} 程序，无法检查`)
  try {
    const code = compilable(`(async function () {\n${source}\n})`, language)
    const found = code === undefined ? [] : new Inspection(code).findings()
    if (found.length === 0) return undefined
    const names = [...new Set(found.flatMap(({ what }) => what || []))].slice(0, 4).map((name) => oneLine(name, 60))
    const lines = quote(source, code!, found)
    return { ...question(`uses ${names.join(', ')}`, `使用了 ${names.join('、')}`, lines), quotesCall: true }
  } catch {
    return question('is written in a way that cannot be inspected', '的写法无法检查')
  }
}

/** The JavaScript that DSH would run, as judged by the engine that would run it. Every line keeps its place. */
function compilable(wrapped: string, language: string): string | undefined {
  try {
    const code = language === 'typescript' ? modules.stripTypeScriptTypes(wrapped) : wrapped
    // This compiles it, and runs nothing.
    // oxlint-disable-next-line no-new
    new (process.getBuiltinModule('node:vm').Script)(code)
    return code
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}

function quote(source: string, code: string, found: readonly Reach[]): Words {
  const lines = source.split('\n')
  const shown = new Map<number, string>()
  let [number, end] = [0, code.indexOf('\n')]
  for (const { from, to } of found.map(({ node }) => node).sort((a, b) => a.from - b.from)) {
    for (; end >= 0 && end < from; number++) end = code.indexOf('\n', end + 1)
    if (shown.has(number)) continue
    const line = shown.size < MAX_LINES ? maskCredentials(lines[number - 1]?.trim() ?? '') : ''
    const start = line.length > LINE_LENGTH ? Math.max(0, line.indexOf(code.slice(from, to)) - 30) : 0
    shown.set(number, oneLine(start > 0 ? `…${line.slice(start)}` : line, LINE_LENGTH))
  }
  const first = [...shown].slice(0, MAX_LINES)
  const more = shown.size - first.length
  return {
    en: first.map(([at, line]) => ` Line ${at}: ${line}`).join('') + (more > 0 ? ` (and ${more} more like them)` : ''),
    zh: first.map(([at, line]) => ` 第 ${at} 行：${line}`).join('') + (more > 0 ? `（另有 ${more} 行）` : ''),
  }
}

class Inspection {
  readonly #code: string
  /** Variables that hold the name of a ladder. */
  readonly #keys = new Map<string, string>()

  constructor(code: string) {
    this.#code = code
  }

  /** Each way to the host, and then each use of a variable that keeps one, which has no `what`. */
  findings(): Reach[] {
    const found: Reach[] = []
    const references: [SyntaxNode, Scope][] = []
    const pending: [SyntaxNode, Scope][] = [
      [parseProgram(this.#code, 'javascript'), { names: new Set(), outer: undefined }],
    ]
    for (const [node, outer] of pending) {
      if (node.type.isError) throw new Error('valid code that the parser does not know')
      const parts = childrenOf(node)
      const isShorthand = node.name === 'Property' && parts.length === 1
      if (node.name === 'VariableName' || isShorthand) references.push([node, outer])
      if (node.name === 'VariableDefinition') outer.names.add(this.#text(node))
      const ladder = node.name === 'Equals' ? this.#constant(node.nextSibling) : undefined
      if (ladder && LADDERS.has(ladder)) this.#keys.set(this.#text(node.prevSibling), ladder)
      // A `var` is taken to end with its block, which errs towards asking. An assignment to a pattern declares nothing.
      const isAssigned = node.name.endsWith('Pattern') && node.parent?.name === 'AssignmentExpression'
      const scope = OPENS_SCOPE.test(node.name) || isAssigned ? { names: new Set<string>(), outer } : outer
      for (const part of parts)
        pending.push([part, node.name.endsWith('Declaration') && part.name === 'VariableDefinition' ? outer : scope])
    }
    for (const [node] of pending) {
      const what = this.#reachOf(node)
      if (what) found.push({ what, node })
    }
    for (const [node, scope] of references) {
      const name = this.#text(node)
      if (isHostGlobal(name) && !isDeclared(name, scope) && !this.#isPlainUse(node)) found.push({ what: name, node })
    }
    const kept = new Set(found.flatMap(({ node }) => this.#keptIn(node)))
    return found.concat(references.flatMap(([node]) => (kept.has(this.#text(node)) ? { what: '', node } : [])))
  }

  #text(node: SyntaxNode | null | undefined): string {
    return node ? this.#code.slice(node.from, node.to) : ''
  }

  #reachOf(node: SyntaxNode): string | undefined {
    if (node.name === 'WithStatement') return 'with'
    if (node.name === 'DynamicImport') {
      const module = this.#constant(childrenOf(node)[1])
      return PLAIN_MODULES.test(module ?? '') ? undefined : (module ?? 'import()')
    }
    if (node.name === 'MemberExpression' || node.name === 'PatternProperty') {
      const key = this.#keyOf(node) ?? ''
      const onThis = node.firstChild?.name === 'this' && ['eval', 'Function', 'globalThis'].includes(key)
      return onThis || (LADDERS.has(key) && !this.#onlyLooks(node)) ? `.${key}` : undefined
    }
    const callee = node.name === 'CallExpression' ? node.firstChild : undefined
    if (callee?.name === 'MemberExpression' && /^get(?:Own)?Property/.test(this.#keyOf(callee) ?? '')) {
      const key = this.#constant(childrenOf(node.lastChild!)[2])
      if (key && LADDERS.has(key)) return `.${key}`
    }
    // `a[x](code)()` runs whatever the unknown property made of that text.
    const maker = callee?.name === 'CallExpression' ? callee.firstChild : undefined
    return maker?.name === 'MemberExpression' && this.#keyOf(maker) === undefined ? 'x[…](…)()' : undefined
  }

  /** `x.constructor.name` and `x.constructor === y` yield only a name, or a yes or no. */
  #onlyLooks({ parent }: SyntaxNode): boolean {
    if (parent?.name === 'MemberExpression') return this.#keyOf(parent) === 'name'
    return parent?.name === 'BinaryExpression' && /^[=!]=/.test(this.#text(childrenOf(parent)[1]))
  }

  #isPlainUse(node: SyntaxNode): boolean {
    const [name, { parent }] = [this.#text(node), node]
    if (parent?.firstChild?.name === 'typeof') return true
    if (parent?.name === 'MemberExpression') return PLAIN_MEMBERS.test(`${name}.${this.#keyOf(parent)}`)
    const module =
      name === 'require' && parent?.name === 'CallExpression' ? childrenOf(parent.lastChild!)[0] : undefined
    return PLAIN_MODULES.test(this.#constant(module) ?? '')
  }

  /** The variables declared by the statement that holds `node`, as in `const fs = await import('node:fs')`. */
  #keptIn(node: SyntaxNode): string[] {
    let value = node
    while (value.parent && /^(?:Await|Member|Call|Parenthesized)Expression$/.test(value.parent.name))
      value = value.parent
    return value.prevSibling?.name === 'Equals'
      ? (this.#text(value.prevSibling.prevSibling).match(/[\w$]+/g) ?? [])
      : []
  }

  #keyOf(node: SyntaxNode): string | undefined {
    const key = childrenOf(node).at(node.name === 'PatternProperty' ? 0 : -1)
    const isWord = /PropertyName$|^VariableDefinition$/.test(key?.name ?? '')
    return isWord ? this.#text(key) : this.#constant(key)
  }

  #constant(node: SyntaxNode | null | undefined): string | undefined {
    if (node?.name === 'VariableName') return this.#keys.get(this.#text(node))
    if (node?.name === 'Number') return this.#text(node)
    if (node?.name === 'String' || (node?.name === 'TemplateString' && !node.getChild('Interpolation')))
      return stringOf(node, this.#code, () => '')
    const [left, operator, right] = node?.name === 'BinaryExpression' ? childrenOf(node) : []
    const end = this.#text(operator) === '+' ? this.#constant(right) : undefined
    return end === undefined ? undefined : this.#constant(left)?.concat(end)
  }
}

function isHostGlobal(name: string): boolean {
  return (
    (name in globalThis || name === 'require' || name === 'module') && !PLAIN.has(name) && !PLAIN_FAMILIES.test(name)
  )
}

function isDeclared(name: string, scope: Scope | undefined): boolean {
  return scope !== undefined && (scope.names.has(name) || isDeclared(name, scope.outer))
}
