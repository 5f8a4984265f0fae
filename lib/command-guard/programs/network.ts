import { isLoopback } from '../../values.ts'
import type { Call, Program, Programs } from '../call.ts'
import { child, isWindowsPath, lastName } from '../paths/resolve.ts'
import type { Output, Values } from '../scope.ts'
import { DOWNLOADED, hostOf, SECRETS, UNKNOWN_HOST, withoutLogin } from '../words.ts'
import { copies } from './files.ts'
import { stopsOn } from './subcommands.ts'

const isLocalHost = (host: string) => isLoopback(host) || host.endsWith('.test')

/** Judges an HTTP request, and returns what it prints. */
export function request(call: Call, urls: Values, method = 'GET', saveAs?: string): Output {
  for (const url of urls) call.sendsTo(url)
  if (urls.length === 0) call.hosts.push(UNKNOWN_HOST)
  const isLocal = call.hosts.every(isLocalHost)
  if (!isLocal && [...call.args, ...(call.stdin ?? [])].includes(SECRETS))
    call.stop('read-credentials', call.hosts.join(' '))
  if (method.toUpperCase() === 'DELETE') {
    const target = `DELETE ${withoutLogin(urls[0] ?? '').replace(/\?.*/s, '')}`
    // On this machine a DELETE tests an API, unless it is aimed at a search engine's index.
    if (/:9200\/[^/]+\/?$/.test(target)) call.stop('database', target)
    else if (!isLocal) call.stop('cloud', target)
  }
  if (saveAs === undefined || saveAs === '-') return [DOWNLOADED]
  call.save(saveAs, [DOWNLOADED])
  return []
}

const CURL_DATA = '-d --data --data-binary --data-urlencode --data-ascii --json -F --form -H --header'.split(' ')
const CURL_OPTIONS = `${CURL_DATA.join(' ')} --data-raw --form-string -X --request -o --output --output-dir -T --upload-file
  -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -m --max-time --connect-timeout -w --write-out -x --proxy
  -K --config -E --cert --key --cacert --retry --retry-delay --retry-max-time --url --resolve -D --dump-header -r --range -C
  --proto --max-redirs --limit-rate --unix-socket --oauth2-bearer --noproxy --netrc-file --aws-sigv4 --interface`

const curl: Program = (call) => {
  const options = call.options(CURL_OPTIONS)
  const urls = [...options.operands, ...options.values('--url')]
  const attached = options.values(...CURL_DATA).flatMap((data) => /^(?:[^=@]*=?)[@<]([^;]+)/.exec(data)?.[1] ?? [])
  const local = urls.filter((url) => url.startsWith('file://')).map((url) => url.slice('file://'.length))
  call.touch('read', local)
  const isLocal = urls.every((url) => isLocalHost(hostOf(url)))
  call.touch(isLocal ? 'read' : 'send', [...attached, ...options.values('-T', '--upload-file')])
  for (const proxy of options.values('-x', '--proxy')) call.sendsTo(proxy)
  const folder = options.value('--output-dir') ?? '.'
  const named = options.has('-O', '--remote-name') ? child(folder, lastName(urls[0] ?? '')) : undefined
  return request(call, urls, options.value('-X', '--request'), options.value('-o', '--output') ?? named)
}

const WGET_OPTIONS = `-O --output-document -P --directory-prefix -o -t -T -U -i --header --method --user --password
  --post-data --post-file --body-data --body-file --tries --timeout --user-agent`

const wget: Program = (call) => {
  const options = call.options(WGET_OPTIONS)
  call.touch('send', options.values('--post-file', '--body-file'))
  const folder = options.value('-P', '--directory-prefix') ?? '.'
  const named = child(folder, lastName(options.operands[0] ?? '') || 'index.html')
  return request(call, options.operands, options.value('--method'), options.value('-O', '--output-document') ?? named)
}

const httpie: Program = (call) => {
  const { operands } = call.options('-a --auth -A -o --output')
  const [method, url = ''] = /^[A-Z]+$/.test(operands[0] ?? '') ? operands : ['GET', ...operands]
  return request(call, [url.replace(/^:/, 'localhost:')], method)
}

const SSH_OPTIONS = '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -P -Q -R -S -W -w'

const ssh: Program = (call) => {
  const [host, ...rest] = call.leadingOptions(SSH_OPTIONS).operands
  if (host === undefined) return undefined
  call.sendsTo(host)
  const command = call.leadingOptions(SSH_OPTIONS, rest).operands.join(' ') || call.stdin?.join('\n')
  // In a terminal, what is typed next goes to the other machine.
  if (!command) call.state.losesFolder = true
  const scope = call.scope.fork('/~')
  scope.remote = { name: host, lasting: true }
  scope.set('HOME', ['/~'])
  return command ? call.state.interpret('bash', command, scope, call.stdin) : undefined
}

const isRemote = (word: string): boolean => /^[^/\\]+:/.test(word) && !isWindowsPath(word)

const RSYNC_OPTIONS =
  '-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --chmod --chown --port'

const remoteCopy =
  (valued: string): Program =>
  (call) => {
    const options = call.options(valued)
    const sources = options.operands
    for (const address of sources.filter(isRemote)) call.sendsTo(address)
    const destination = sources.pop()
    if (destination === undefined || sources.length === 0 || options.has('-n', '--dry-run', '--list-only')) return
    const local = sources.filter((source) => !isRemote(source))
    call.touch(isRemote(destination) ? 'send' : 'read', local)
    if (options.has('--remove-source-files')) call.touch('move', local)
    const mirrors = call.args.some((word) => word.startsWith('--del'))
    if (isRemote(destination)) return mirrors ? call.stop('remote-files', destination) : undefined
    // A trailing slash stands for a folder's contents; without one, the folder lands inside the destination.
    const landing = (source: string): string =>
      child(destination, /(?:^|[/:])\.?$/.test(source) ? '*' : lastName(source))
    if (mirrors) return call.touch('delete', sources.map(landing))
    const paths = sources.map((source) => source.replace(/^[^/]+:|\/$/, '') || '*')
    copies(call, paths, destination)
  }

export const NETWORK: Programs = {
  curl,
  wget,
  ssh,
  scp: remoteCopy(SSH_OPTIONS),
  rsync: remoteCopy(RSYNC_OPTIONS),
  'http https xh': httpie,
  rclone: stopsOn({ cloud: ['sync|purge|delete|deletefile|cleanup !-n'], 'read-credentials': ['config show|dump'] }),
  'nc ncat netcat telnet ftp sftp': (call) => {
    const options = call.options('-w -p -s -q -i -x -e -c')
    return options.has('-l') ? undefined : request(call, options.operands.slice(0, 1))
  },
  'npm pnpm yarn bun uv poetry cargo gem twine helm': (call) => call.sendsToUrls(call.args),
  'ping dig nslookup host whois traceroute': (call) => {
    for (const name of call.options().operands) if (/\D/.test(name)) call.sendsTo(name)
  },
  'aws gcloud gsutil az gh glab rclone mail sendmail mutt socat': (call) => {
    const endpoint = call.options('--endpoint-url').value('--endpoint-url')
    call.sendsTo(endpoint ?? '')
    if (call.args.some((word) => /^(?:cp|copy|sync|upload|create)$/.test(word)))
      call.touch('send', call.options().operands)
  },
}
