// Programs that fetch files from other machines, or send files to them.
import { filesIn } from '../marks.ts'
import type { Describer } from '../report.ts'
import { Options } from './options.ts'
import { downloadedFiles } from './outputs.ts'

const SENDS = '-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form'
const SENDS_FILE = '-T --upload-file --post-file --body-file'
const WEB_VALUED = `${SENDS} ${SENDS_FILE} -o --output -H --header -X --request -u --user -A -m --max-time -w -b -c -e -x
  --retry -E --cert --key --cacert --url --connect-timeout`

function hostOf(url: string): string {
  return /^(?:\w+:\/\/)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)/.exec(url)![1]!
}

const web: Describer = (call, report) => {
  const options = new Options(call.args, WEB_VALUED)
  const named = options
    .values(SENDS)
    .flatMap((value) => /^(?:[\w[\]-]*=?@|[\w[\]-]+=<)"?([^;"]+)/.exec(value)?.[1] ?? [])
  const inlined = [call.input ?? '', ...options.values(SENDS)].flatMap(filesIn)
  const url = options.value('--url') ?? options.operands[0] ?? ''
  report.upload(
    [...named, ...options.values(call.program === 'curl' ? SENDS_FILE : '--post-file --body-file'), ...inlined],
    hostOf(url),
  )
  report.files('overwrite', downloadedFiles(call))
}

const scp: Describer = ({ args }, report) => {
  const options = new Options(args, '-i -o -P -F -J -c -l -S')
  const details = { hosts: true, recursive: options.has('-r') }
  report.transfer('copy', options.operands.slice(0, -1), options.operands.at(-1) ?? '', details)
}

export const NETWORK_PROGRAMS: Readonly<Record<string, Describer>> = { 'curl wget': web, scp }
