import { oneLine } from '../../text.ts'

const VALUE = String.raw`(?:"[^"]*"?|'[^']*'?|[^\s"'&;]+)`
const SECRET_NAME = String.raw`(?:password|passwd|passphrase|_pwd|_pass|secret|token|credentials?|[_-]key|apikey)`

/** In each, the first group is kept and the rest is the secret. */
const CREDENTIALS = [
  /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(\b(?:bearer|authorization:\s*(?:basic|token))\s+)[^\s"']+/gi,
  new RegExp(String.raw`(${SECRET_NAME}["']?\s*[=:]\s*)${VALUE}`, 'gi'),
  new RegExp(String.raw`(\s--?[\w-]{0,32}(?:pass(?:word)?|secret|token|-key)\s+)${VALUE}`, 'gi'),
  new RegExp(String.raw`(\b(?:mysql\w*|mariadb[\w-]*)\b[^|;&\n]*?\s-p)${VALUE}`, 'g'),
  new RegExp(String.raw`(\bredis-cli\b[^|;&\n]*?\s-a\s+)${VALUE}`, 'g'),
  new RegExp(String.raw`(\b(?:sshpass|mongo\w*|login)\b[^|;&\n]*?\s-p\s*|\bsqlcmd\b[^|;&\n]*?\s-P\s*)${VALUE}`, 'g'),
  /(\s(?:-u|--user)[\s=]*["']?[^\s:"']+:)[^\s"']+/g,
  /(\b(?:sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|xox[abps]-|npm_|hf_|AKIA|ASIA|AIza|eyJ))[\w.-]{12,}/g,
  /(-----BEGIN [A-Z ]*PRIVATE KEY-----)[^-]*/g,
]

/** The text as it is logged: short, on one line, and with obvious credentials masked. */
export function forLog(text: string): string {
  return oneLine(CREDENTIALS.reduce((masked, pattern) => masked.replace(pattern, '$1***'), text.slice(0, 2100)))
}
