const LOCAL =
  /^(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]|host\.docker\.internal|testserver|.*\.(?:localhost|test))$/i

export function isLocalHost(host: string): boolean {
  return LOCAL.test(host)
}
