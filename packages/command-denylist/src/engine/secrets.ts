// Which paths hold secrets. Only names are looked at, so that reading a file costs nothing.
import { posix } from 'node:path'
import { mayTouch, type FileEffect } from '@dsh-gates/rules-core/shell'
import type { ListedPaths } from '../config/path-lists.ts'
import type { Surroundings } from './context.ts'

export type Reach = Pick<FileEffect, 'paths' | 'recursive'>

/** Files below a home folder that hold a private key or a long-lived token. */
const IN_HOME =
  `.ssh/id_rsa .ssh/id_ed25519 .ssh/id_ecdsa .gnupg/private-keys-v1.d/a.key .gnupg/secring.gpg .aws/credentials
  .aws/sso/cache/a.json .config/gcloud/credentials.db .config/gcloud/access_tokens.db
  .config/gcloud/application_default_credentials.json .azure/msal_token_cache.json .azure/accesstokens.json .kube/config
  .docker/config.json .config/gh/hosts.yml .config/rclone/rclone.conf .config/doctl/config.yaml .aliyun/config.json
  .config/sops/age/keys.txt .terraform.d/credentials.tfrc.json .cargo/credentials.toml .claude/.credentials.json
  .codex/auth.json .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .s3cfg .vault-token`.split(/\s+/)
const IN_DSH_HOME = ['.credentials.yaml', '.env']
const SOME_HOME = /^(?:~|\*\*|\/root|(?:[a-z]:)?\/(?:home|users)\/[^/]+)(?=\/)/
const IN_KEY_FOLDER =
  /\/\.ssh\/(?!config|known_hosts|authorized_keys|allowed_signers|environment)[^/*?[]+$|\/\.aws\/(?:sso|cli)\/cache\/.|\/gcloud\/legacy_credentials\/.|^\/etc\/(?:g?shadow|ssl\/private\/.+|ssh\/ssh_host_.*_key)$/
const KEY_NAME =
  /^\/(?:id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|[^/]*(?:\.(?:key|p12|pfx|ppk|p8)|(?:(?<![a-z])key|priv)[^/]*\.pem)|[^/]*(?:service[-_]?account(?:[-_]?key)?|firebase-adminsdk[^/]*)\.json)$/
const NOT_A_SECRET =
  /(?:\.pub|\.example|\.sample|\.template|\.dist)$|\/[^/]*(?:public|pub[._-]?key)[^/]*$|\/(?:tests?|testdata|fixtures?|__fixtures__|spec|examples?|node_modules)\//
const ENV_FILE = /\/(?:\.env(?:[.*][^/]*)?|[^/]+\.env)$/
const ENV_PATTERN =
  /[/.](?:example|sample|template|tpl|dist|defaults?|schema|test|ci|vault|enc|gpg|age|ts|js)(?:\.[^/]*)?$/

const MOSTLY_OTHER_FILES = /\/\.(?:config|cargo|claude|codex)$/

const MAX_PATH = 4096

/** A search of a whole tree is not taken for a read of one file in it, unless it starts in that file's own folder. */
function names({ paths, recursive }: Reach, file: string, { home, workspace }: Surroundings): boolean {
  if (paths.kind === 'exact' && paths.path.toLowerCase() === file.toLowerCase()) return true
  const start = paths.kind === 'exact' ? paths.path : paths.folder
  const isWide =
    start === home ||
    start === workspace ||
    !`${posix.dirname(file)}/`.startsWith(`${start}/`) ||
    start.length < home.length
  if (paths.kind === 'glob' && !paths.path.includes('**') && mayTouch({ paths, recursive: false }, file)) return true
  return !isWide && !MOSTLY_OTHER_FILES.test(start) && paths.kind !== 'unknown' && mayTouch({ paths, recursive }, file)
}

/** The last part of a path, after a slash. No file has a longer name. */
function nameOf(path: string): string {
  const from = path.lastIndexOf('/')
  return (from < 0 ? `/${path.slice(0, 255)}` : path.slice(from, from + 256)).toLowerCase()
}

export function isEnvFile({ paths }: Reach): boolean {
  const name = nameOf(paths.path)
  return ENV_FILE.test(name) && !ENV_PATTERN.test(name)
}

/** Whether the `secrets` setting names it. By a sample of each entry, `cat keys/*` meets `keys/*.txt`. */
export function isListed(reach: Reach, listed: ListedPaths, surroundings: Surroundings): boolean {
  if (reach.paths.machine || reach.paths.path.length > MAX_PATH) return false
  return listed.has(reach.paths.path) || listed.samples.some((sample) => names(reach, sample, surroundings))
}

/** Whether it names a credential in a place where a well-known tool keeps one. */
export function isCredential(reach: Reach, surroundings: Surroundings): boolean {
  const { home, dshHome } = surroundings
  const path = reach.paths.path.toLowerCase()
  if (path.length > MAX_PATH || path.endsWith('.pub')) return false
  if (IN_KEY_FOLDER.test(path)) return true
  if (
    reach.paths.path.startsWith(dshHome) &&
    IN_DSH_HOME.some((name) => names(reach, `${dshHome}/${name}`, surroundings))
  )
    return true
  const start =
    reach.paths.path[home.length] === '/' && reach.paths.path.startsWith(home) ? home : SOME_HOME.exec(path)?.[0]
  if (start === undefined || path[start.length + 1] !== '.') return false
  // Another account's home, or another machine's, is read as if it were this one.
  const moved = (text: string): string => home + text.slice(start.length)
  const kind = reach.paths.kind === 'unknown' ? 'glob' : reach.paths.kind
  const paths = { kind, path: moved(reach.paths.path), folder: moved(reach.paths.folder) }
  return IN_HOME.some((name) => names({ paths, recursive: reach.recursive }, `${home}/${name}`, surroundings))
}

/** Whether its name says that it is a private key, wherever it lies. Test data is not one. */
export function isKeyFile({ paths }: Reach, { workspace }: Surroundings): boolean {
  if (paths.path.length >= MAX_PATH || !KEY_NAME.test(nameOf(paths.path))) return false
  const inner = paths.path.startsWith(`${workspace}/`) ? paths.path.slice(workspace.length) : paths.path
  return !NOT_A_SECRET.test(inner.toLowerCase())
}
