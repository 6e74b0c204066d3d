interface Store<Key, Value> {
  has(key: Key): boolean
  get(key: Key): Value | undefined
  set(key: Key, value: Value): unknown
}

/** The value under `key` in a Map or a WeakMap. The first time, `make` gives it. */
export function cached<Key, Value>(store: Store<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = store.get(key)
  if (value === undefined && !store.has(key)) store.set(key, (value = make()))
  return value as Value
}
