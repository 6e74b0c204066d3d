import { oneLine } from './text.ts'

const raw = String.raw

/** Behind escaped or doubled quotes, in double quotes, in single quotes, or bare. A quote may be left open. */
const QUOTED = raw`[\\'"]{2,12}[^\s\\'"][^'"]*[\\'"]*|"[^]*?(?:(?<!\\)"|$)|'[^']*(?:''[^']*){0,9}'?`
const VALUE = raw`(?:${QUOTED}|[^\s"';&]+)`

const SECRET = raw`pass(?:word|wd|phrase)|secret|token(?!s|iz)|credential|(?:api|access|account|private|master|[_-])key`
/** The end of a name such as `SECRET_KEY_BASE`, `clientSecret` or `DB_PASS`. */
const NAME = raw`(?:(?:${SECRET})[\w-]{0,32}|[_.-](?:pass|pwd?|auth|pat)|\bpass|(?<=[;?&])(?:pwd|key|sig|signature))`

/** `option` is followed by a password only for these programs. The gap is bounded to keep the search linear. */
const optionOf = (programs: string, option: string): RegExp =>
  new RegExp(raw`(\b(?:${programs})\b[^|;&\n]{0,300}?\s${option})${VALUE}`, 'g')

const anyCase = (pattern: string): RegExp => new RegExp(pattern, 'gi')

/** In each, the first group is kept and the rest is the secret. */
const patterns = (): RegExp[] => [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----)[^]*?(?=-----END|$)/g,
  // In a URL: a password, a token in the place of the user, and the path of a webhook.
  /(:\/\/[^\s/:@]{0,200}:(?!\d+\/))(?:[^\s/]+|[^\s@]{1,200})(?=@)/g,
  /(\bhttps?:\/\/)(?:[^\s/:@]+(?=@)|[^\s/:@]{20,}(?=:[^\s/@]*@))/g,
  /(\bhooks\.slack\.com\/|\/api\/webhooks\/|\bapi\.telegram\.org\/bot)[^\s"']+/g,
  /(\b(?:bearer\s+|authorization[\\"']{0,4}:[\s\\"']{0,8}(?:[a-z]{3,9} +)?(?!\s)))[^\s\\"']+/gi,
  /(\bcookie:\s*|\s--cookie[\s="']+)[^\n"']+/gi,
  anyCase(raw`(${NAME}[\\"'\]]{0,4}\s*(?:=>|:=|[=:])\s*(?:N(?='))?)${VALUE}`),
  anyCase(raw`(\s--?[\w-]{0,32}(?:pass(?:word|wd|phrase)?|secret(?:-string)?|token|-key|apikey)\s+(?!-))${VALUE}`),
  anyCase(raw`(\b(?:set|setx|setenv|env)\s+\S{0,99}?${NAME}\s+(?!-)|\brequirepass\s+)${VALUE}`),
  anyCase(
    raw`(\b(?:password|identified(?: with \w+)? by|ConvertTo-SecureString(?: -String)?)[\s(]+[EN]?)(?:${QUOTED})`,
  ),
  /(<\w{0,32}(?:password|secret|token)>)[^<]+/gi,
  /(\s(?:-u|--user|--proxy-user)[\s=]{0,9}["']?[^\s:"']+:)(?!\d+\s)[^\s"']+/g,
  optionOf(raw`mysql\w{0,9}|mariadb`, '-p'),
  optionOf(raw`sshpass|mongo\w{0,9}|login`, raw`-p\s*`),
  optionOf('sqlcmd|bcp', raw`-P\s*`),
  optionOf('redis-cli', raw`(?:-a|AUTH|auth)\s+`),
  optionOf('secret set', raw`(?:-b|--body)[\s=]+`),
  new RegExp(
    raw`(\b(?:echo|printf)\s+(?:-n\s+)?)[^|;\n]{1,300}?(?=\s?\|[^|;&\n]{0,200}(?:sudo -S|passwd|-stdin|--with-token))`,
    'g',
  ),
  // Tokens that say who issued them, and then any long word that looks random.
  /(\b(?:sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-|tskey-|hv[sbr]\.|SG\.|AKIA|ASIA|AIza|eyJ))[\w.-]{12,}/g,
  /(\b(?:[a-z]{2,8}_(?:[a-z\d]{2,4}_)?|dapi))[a-f\d]{32,}\b/g,
  /((?<![a-z\d/\\])(?=[a-z\d]{24}))(?=[a-z]*\d+[a-z]+\d+[a-z]+\d)(?![a-f\d]+\b)[a-z\d][\w+/=-]*/gi,
]

let credentials: RegExp[] | undefined

/** Replaces what looks like a password or a token with `***`. Give it the whole text: half a secret looks like none. */
export function maskCredentials(text: string): string {
  credentials ??= patterns()
  return credentials.reduce((masked, pattern) => masked.replace(pattern, '$1***'), text)
}

/** The text as it is logged: masked, then short and on one line. */
export function forLog(text: string): string {
  return oneLine(maskCredentials(text))
}
