import type { Program, Programs } from '../call.ts'
import { child, isWindowsPath, lastName } from '../paths/resolve.ts'
import { copies } from './files.ts'

const SSH_OPTIONS = '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -P -Q -R -S -W -w'

const ssh: Program = (call) => {
  const [host, ...rest] = call.options(SSH_OPTIONS, true).operands
  if (host === undefined) return undefined
  call.sendsTo(host)
  const command = call.options(SSH_OPTIONS, true, rest).operands.join(' ') || call.stdin?.join('\n')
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
    if (options.has('--remove-source-files')) call.touch('delete', local)
    const mirrors = call.args.some((word) => word.startsWith('--del'))
    if (isRemote(destination)) return mirrors ? call.stop('remote-files', destination) : undefined
    // A trailing slash stands for a folder's contents; without one, the folder lands inside the destination.
    const landing = (source: string): string =>
      child(destination, /(?:^|[/:])\.?$/.test(source) ? '*' : lastName(source))
    if (mirrors) call.touch('delete', sources.map(landing))
    else
      copies(
        call,
        sources.map((source) => source.replace(/^[^/]+:|\/$/, '') || '*'),
        destination,
      )
  }

export const REMOTE: Programs = { ssh, scp: remoteCopy(SSH_OPTIONS), rsync: remoteCopy(RSYNC_OPTIONS) }
