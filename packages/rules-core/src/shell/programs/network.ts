// Programs that make requests, that send files to other machines, and that run commands there.
import { DOWNLOAD, filesIn } from '../marks.ts'
import { baseName } from '../paths.ts'
import type { Invocation } from '../types.ts'
import { clientWith } from './databases.ts'
import { Options } from './options.ts'
import type { Behaviour, Describer, Programs } from './program.ts'
import { unwrap, wraps, type Wrapper } from './wrappers.ts'

const SENDS = '-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form'
const CURL_VALUED = `${SENDS} -T --upload-file -o --output -H --header -X --request -u --user -A --user-agent -m --max-time
  -w --write-out -b --cookie -c --cookie-jar -e -x --proxy --retry -E --cert --key --cacert --url --connect-timeout
  --resolve -D --unix-socket --oauth2-bearer`

/** `@file`, `name=@file` and `name=<file` stand for a file. */
const filesAmong = (values: readonly string[]): string[] =>
  values.flatMap((value) => /^(?:[\w[\]-]*=?@|[\w[\]-]+=<)"?([^;"]+)/.exec(value)?.[1] ?? [])

/** The files that a `curl` or `wget` call saves. */
function downloadedFiles({ program, args }: Invocation): string[] {
  const curl = program === 'curl'
  const options = new Options(args, curl ? CURL_VALUED : '-O --output-document -P -o -T -t --header')
  const named = options.values(curl ? '-o --output' : '-O --output-document')
  if (named.length > 0 || (curl && !options.has('-O --remote-name'))) return named.filter((file) => file !== '-')
  return options.operands.map((url) => `${options.value('-P') ?? '.'}/${baseName(url.split('?')[0]!)}`)
}

const download: Behaviour = (call, reader) => {
  for (const file of downloadedFiles(call)) reader.write(file, DOWNLOAD)
  return DOWNLOAD
}

const curl: Describer = (call, report) => {
  const options = new Options(call.args, CURL_VALUED)
  const [data, files] = [options.values(SENDS), options.values('-T --upload-file')]
  const method = options.value('-X --request') ?? (data.length > 0 ? 'POST' : files.length > 0 ? 'PUT' : 'GET')
  const sent = [...files, ...filesAmong(data)]
  const body = [...data, sent.includes('-') ? (call.input ?? '') : ''].join('\n')
  // Through a socket, the host in the address means nothing.
  const urls = options.has('--unix-socket') ? ['localhost'] : [...options.values('--url'), ...options.operands]
  // An operand that is no address is the value of an option that is not listed here.
  for (const url of urls.filter((word) => !/^(?:[\d.]{1,4}|\*)$/.test(word)).slice(0, 16))
    report.request(method, url, body, sent)
  report.files('overwrite', downloadedFiles(call))
}

const wget: Describer = (call, report) => {
  const options = new Options(call.args, '--method --post-data --post-file --body-file --header -O -P -o -T -t')
  const files = options.values('--post-file --body-file')
  report.request(options.value('--method') ?? 'GET', options.operands[0] ?? '', options.value('--post-data'), files)
  report.files('overwrite', downloadedFiles(call))
}

const httpie: Describer = ({ args, input = '' }, report) => {
  const { operands } = new Options(args, '-a --auth -A --auth-type -o --output --session')
  const [method = '', url = '', ...items] = /^[a-z]+$/i.test(operands[0] ?? '') ? operands : ['GET', ...operands]
  report.request(method, url, [...items, input].join('\n'), filesAmong(items))
}

const FORGE_FIELDS = '-f -F --field --raw-field'
const FORGE_VALUED = `${FORGE_FIELDS} -X --method -H --header -q --jq --input -R --repo -d --desc --hostname`

const forge: Describer = ({ program, args, input = '' }, report) => {
  const options = new Options(args, FORGE_VALUED)
  const [noun, verb = '', ...rest] = options.operands
  const host = program === 'gh' ? 'api.github.com' : 'gitlab.com'
  if (noun === 'api') {
    const values = options.values(FORGE_FIELDS)
    const method = options.value('-X --method') ?? (values.length > 0 ? 'POST' : 'GET')
    const url = verb.includes('://') ? verb : `https://${host}/${verb.replace(/^\//, '')}`
    report.request(method, url, values.join('\n'), [...filesAmong(values), ...options.values('--input')])
  } else if (/^(?:gist|snippet|release) (?:create|upload)$/.test(`${noun} ${verb}`))
    report.upload([...rest, ...filesIn(input)], host)
}

const scp: Describer = ({ args }, report) => {
  const options = new Options(args, '-i -o -P -F -J -c -l -S')
  const details = { hosts: true, recursive: options.has('-r') }
  report.transfer('copy', options.operands.slice(0, -1), options.operands.at(-1) ?? '', details)
}

/** `aws s3 cp` and its kin, whose last operand is a bucket. */
const bucketCopy: Describer = ({ args }, report) => {
  const { operands } = new Options(args, '--profile --region --acl --exclude --include --endpoint-url --content-type')
  const verbAt = operands.findIndex((word) => /^(?:cp|mv|sync|rsync|copy|copyto|put)$/.test(word))
  const bucket = /^\w+:\/\/[^/]+|^[\w-]{2,}(?=:)/.exec(operands.at(-1) ?? '')?.[0]
  const sources = operands.slice(verbAt + 1, -1).filter((word) => !/^[\w-]{2,}:/.test(word))
  if (verbAt >= 0 && bucket) report.upload(sources, bucket, true)
}

const sendsInput: Describer = ({ args, input = '' }, report) => {
  const [host = ''] = new Options(args, '-i -o -p -F -J -l -w -q -s').operands
  report.upload(filesIn(input), host.replace(/^.*@/, ''), true)
}

const ssh = unwrap({
  valued: '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w',
  skip: 1,
  joins: true,
  shell: true,
  machine: 'remote',
})

/** A cloud's own way to log in, such as `gcloud compute ssh`. */
function logsIn(noun: string, verb: string): Wrapper {
  const valued = '--project -a --app'
  const login: Wrapper = { code: '--command -C', afterDashes: true, joins: true, machine: 'remote' }
  return { valued, subcommands: { [noun]: { valued, subcommands: { [verb]: login } } } }
}

export const NETWORK: Programs = {
  curl: { does: curl, follows: download },
  wget: { does: wget, follows: download },
  'http https xh': { does: httpie, prints: () => DOWNLOAD },
  fetch: { prints: () => DOWNLOAD },
  'gh glab': { does: forge },
  scp: { does: scp },
  ssh: { does: sendsInput, follows: ssh },
  'nc ncat netcat': { does: sendsInput },
  'aws gsutil rclone s3cmd azcopy': { does: bucketCopy },
  gcloud: { does: bucketCopy, follows: unwrap(logsIn('compute', 'ssh')) },
  'fly flyctl': wraps(logsIn('ssh', 'console')),
  heroku: {
    does: clientWith(/\bpg:psql\b/),
    follows: unwrap({ subcommands: { run: { valued: '-a --app -r --remote', joins: true, machine: 'container' } } }),
  },
  railway: wraps({ subcommands: { run: { valued: '-s --service -e --environment' } } }),
}
