/** A function that works again only when it is given other arguments than the last time. */
export function keepingLast<Args extends unknown[], Result>(
  work: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined
  return (...args) => {
    if (!last?.args.every((arg, at) => arg === args[at])) last = { args, result: work(...args) }
    return last.result
  }
}
