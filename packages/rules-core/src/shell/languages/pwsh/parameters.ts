import { programName } from '../../paths.ts'
import { byName } from '../../programs/options.ts'

const ALIASES: Readonly<Record<string, string>> = {
  'remove-item': 'rm ri del erase rd rmdir',
  'get-childitem': 'ls dir gci',
  'get-item': 'gi',
  'set-location': 'cd sl chdir',
  'push-location': 'pushd',
  'pop-location': 'popd',
  'get-location': 'pwd gl',
  'move-item': 'mv mi move',
  'copy-item': 'cp cpi copy',
  'rename-item': 'ren rni',
  'new-item': 'ni mkdir md',
  'get-content': 'cat gc type',
  'add-content': 'ac',
  'clear-content': 'clc',
  'tee-object': 'tee',
  'write-output': 'echo write',
  'foreach-object': '% foreach',
  'where-object': '? where',
  'select-object': 'select',
  'sort-object': 'sort',
  'resolve-path': 'rvpa',
  'invoke-expression': 'iex',
  'invoke-command': 'icm',
  'invoke-webrequest': 'iwr',
  'invoke-restmethod': 'irm',
  'start-process': 'start saps',
  'get-process': 'ps gps',
  'stop-process': 'kill spps',
  'remove-itemproperty': 'rp',
}

const CMDLET_OF = byName(Object.fromEntries(Object.entries(ALIASES).map(([cmdlet, names]) => [names, cmdlet])))

/** The cmdlet that a name stands for, or else the name as written. */
export function commandName(word: string): string {
  const name = word.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, '')
  return CMDLET_OF.get(name) ?? (/^[a-z]+-[a-z]+$/.test(name) ? programName(name) : word)
}

const FILTERS = 'filter= include= exclude='
const COMMON = 'whatif confirm verbose debug erroraction= ea= errorvariable= warningaction= outvariable= credential='

/** The parameters of the cmdlets whose arguments matter. `=` marks one that takes a value; `*` one that is also positional. */
const SIGNATURES: Readonly<Record<string, string>> = {
  'remove-item': `path* literalpath* lp* recurse force ${FILTERS} stream=`,
  'get-childitem': `path* literalpath* lp* recurse force ${FILTERS} directory file depth= name hidden attributes=`,
  'get-item resolve-path convert-path clear-content': `path* literalpath* force ${FILTERS}`,
  'get-content': 'path* literalpath* raw encoding= tail= totalcount=',
  'set-location push-location': 'path* literalpath* passthru stackname=',
  'move-item copy-item': `path* literalpath* destination= recurse force ${FILTERS}`,
  'rename-item': 'path* literalpath* newname= force',
  'new-item': 'path* name= itemtype= type= value= target= force',
  'set-content add-content': 'path* literalpath* value= encoding= force nonewline',
  'out-file tee-object': 'filepath* path* literalpath* append encoding= inputobject= force nonewline width= variable=',
  'join-path': 'path* childpath* additionalchildpath* resolve',
  'split-path': 'path* literalpath* parent leaf resolve',
  'invoke-expression': 'command*',
  'invoke-webrequest invoke-restmethod': 'uri* outfile= infile= contenttype= method= headers= body= usebasicparsing',
  'start-process': 'filepath* argumentlist* args* workingdirectory= verb= windowstyle= wait nonewwindow passthru',
  'get-process stop-process': 'name= processname= id= force inputobject*',
  'invoke-sqlcmd': 'query* inputfile= serverinstance= database= connectionstring= username= password=',
}

const SIGNATURE_OF = byName(SIGNATURES)

/** One argument: its words, and whether it was written bare, as a parameter name must be. */
export interface Argument {
  readonly words: readonly string[]
  readonly bare: boolean
}

/**
 * Spells a cmdlet's arguments in one way: `-Rec` as `-recurse`, `-Filter x` as `-filter=x`, `-Path a, b` as the
 * operands `a b`, and `-Force:$false` not at all. A native program's arguments stay as they are.
 */
export function bindParameters(cmdlet: string, args: readonly Argument[]): string[] {
  if (!SIGNATURE_OF.has(cmdlet)) return args.flatMap(({ words }) => words)
  const parameters = `${SIGNATURE_OF.get(cmdlet)} ${COMMON}`.split(' ')
  const bound: string[] = []
  for (let at = 0; at < args.length; at++) {
    const { words, bare } = args[at]!
    const [, written, joined] = (bare && /^[-–—]([a-z]+)(?::(.*))?$/is.exec(words[0] ?? '')) || []
    // `rd /s /q` is cmd's spelling, and is judged by what it means there.
    if (cmdlet === 'remove-item' && /^\/[sqf]$/i.test(words[0] ?? '')) {
      bound.push(/s/i.test(words[0]!) ? '-recurse' : '-force')
      continue
    }
    if (written === undefined) {
      for (const word of words) bound.push(word.startsWith('-') ? `./${word}` : word)
      continue
    }
    const prefix = written.toLowerCase().replace(/^wi$/, 'whatif')
    // `-rf` is an error in PowerShell on Windows, but elsewhere `rm` is the real one.
    const parameter = /^(?:rf|fr)$/.test(prefix)
      ? 'recurse'
      : (parameters.find((name) => name.startsWith(prefix)) ?? prefix)
    if (!/[=*]$/.test(parameter)) {
      if (!/^(?:false|0)$/i.test(joined ?? '')) bound.push(`-${parameter}`)
      continue
    }
    const values = joined ? [joined, ...words.slice(1)] : (args[++at]?.words ?? [])
    for (const value of values) bound.push(parameter.endsWith('*') ? value : `-${parameter}${value}`)
  }
  return bound
}

/** Reads arguments that `bindParameters` spelt. */
export class CmdletArgs {
  readonly operands: readonly string[]
  readonly #args: readonly string[]

  constructor(args: readonly string[]) {
    this.#args = args
    this.operands = args.filter((arg) => !/^-[a-z]+(?:=|$)/.test(arg))
  }

  has(name: string): boolean {
    return this.#args.includes(`-${name}`)
  }

  values(...names: string[]): string[] {
    return names.flatMap((name) =>
      this.#args.filter((arg) => arg.startsWith(`-${name}=`)).map((arg) => arg.slice(name.length + 2)),
    )
  }

  /** The operands, or else the piped items. */
  paths(input: string | undefined): readonly string[] {
    return this.operands.length > 0 ? this.operands : itemsOf(input)
  }
}

export function itemsOf(output: string | undefined): string[] {
  return output?.split('\n').filter(Boolean) ?? []
}
