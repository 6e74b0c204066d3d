const lists = new Map<string, ReadonlySet<string>>()

/** The words of a list written in source code, such as `'-f --force'`. Lists are cached, so never pass input. */
export function wordSet(list: string): ReadonlySet<string> {
  let words = lists.get(list)
  if (!words) lists.set(list, (words = new Set(list.split(/\s+/).filter(Boolean))))
  return words
}

/** Tables whose keys list several names each, such as `'cp mv'`, as one table by single name. */
export function byName<T>(...tables: readonly Readonly<Record<string, T>>[]): ReadonlyMap<string, T> {
  const values = new Map<string, T>()
  for (const [names, value] of tables.flatMap((table) => Object.entries(table))) {
    for (const name of names.split(' ')) {
      if (values.has(name)) throw new Error(`"${name}" is listed twice`)
      values.set(name, value)
    }
  }
  return values
}

/**
 * Arguments as most programs read them: `-abc` is three flags, `--name=value` and `-nvalue` carry a value, options may
 * follow operands, and `--` ends them. Option names are given as one space-separated list.
 */
export class Options {
  readonly operands: string[] = []
  /** How many operands come before `--`; undefined without one. */
  readonly dashesAt: number | undefined
  readonly #names: string[] = []
  readonly #values: string[] = []

  /** `valued` lists the options that take a value. With `leading`, the first operand ends the options. */
  constructor(args: readonly string[], valued = '', leading = false) {
    const takesValue = wordSet(valued)
    let at = 0
    for (; at < args.length; at++) {
      const arg = args[at]!
      if (arg === '--') {
        this.dashesAt = this.operands.length
        at++
        break
      }
      if (arg.length < 2 || arg[0] !== '-') {
        if (leading) break
        this.operands.push(arg)
      } else if (takesValue.has(arg)) this.#add(arg, args[++at] ?? '')
      else if (arg.length === 2) this.#add(arg, '')
      else if (this.#addJoined(arg, takesValue)) this.#values[this.#values.length - 1] = args[++at] ?? ''
    }
    for (; at < args.length; at++) this.operands.push(args[at]!)
  }

  has(names: string | undefined): boolean {
    if (names === undefined || this.#names.length === 0) return false
    const wanted = wordSet(names)
    return this.#names.some((name) => wanted.has(name))
  }

  values(names: string): string[] {
    if (this.#names.length === 0) return []
    const wanted = wordSet(names)
    return this.#values.filter((_, index) => wanted.has(this.#names[index]!))
  }

  value(names: string | undefined): string | undefined {
    return names === undefined ? undefined : this.values(names).at(-1)
  }

  /** The last value of each option that was given. */
  get all(): Record<string, string> {
    return Object.fromEntries(this.#names.map((name, at) => [name, this.#values[at]!]))
  }

  #add(name: string, value: string): void {
    this.#names.push(name)
    this.#values.push(value)
  }

  /** Returns whether the last option still needs the next argument as its value. */
  #addJoined(arg: string, takesValue: ReadonlySet<string>): boolean {
    const equals = arg.indexOf('=')
    const name = equals < 0 ? arg : arg.slice(0, equals)
    if (arg.startsWith('--') || takesValue.has(name)) {
      this.#add(name, equals < 0 ? '' : arg.slice(equals + 1))
      return false
    }
    for (let at = 1; at < Math.min(name.length, 32); at++) {
      const flag = `-${arg[at]}`
      this.#add(flag, takesValue.has(flag) ? arg.slice(at + 1) : '')
      if (takesValue.has(flag)) return at === arg.length - 1
    }
    return false
  }
}
