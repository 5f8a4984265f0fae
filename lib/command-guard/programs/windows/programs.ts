import type { Call, Program, Programs } from '../../call.ts'
import { child } from '../../paths/resolve.ts'
import type { Values } from '../../scope.ts'
import { isUnknown } from '../../words.ts'
import { changeFolder } from '../builtins.ts'
import { copies, moves, renames } from '../files.ts'
import { reads } from '../readers.ts'
import { always, stopsOn, summary } from '../subcommands.ts'

/** `/s`, `/s/q`, `/XD`, `/R:3`; Git Bash doubles the slash. A POSIX path has longer names. */
const SWITCH = /^\/\/?(?:[a-z?](?:\/[a-z])+|[a-z?+-]{1,8}(?::.*)?)$/i

const operandsOf = ({ args }: Call): string[] => args.filter((word) => !SWITCH.test(word))

function hasSwitch({ args }: Call, ...switches: string[]): boolean {
  const given = args.filter((word) => SWITCH.test(word)).flatMap((word) => word.toLowerCase().split('/'))
  return given.some((name) => switches.includes(name))
}

const deletes: Program = (call) => {
  if (!hasSwitch(call, '?')) call.touch('delete', operandsOf(call))
}

const transfers =
  (act: typeof copies): Program =>
  (call) => {
    const [source, destination = '.'] = operandsOf(call)
    if (source === undefined) return
    call.touch('read', [source])
    act(call, [source], destination)
  }

const robocopy: Program = (call) => {
  const [source, destination] = operandsOf(call)
  if (source === undefined || destination === undefined || hasSwitch(call, 'l')) return
  call.touch(hasSwitch(call, 'move', 'mov') ? 'move' : 'read', [source])
  if (hasSwitch(call, 'mir', 'purge')) call.touch('delete', [child(destination, '*')])
  else call.touch('write', [child(destination, '*')])
}

function forfiles(call: Call): Values | undefined {
  const value = (name: string): string | undefined =>
    call.args.find((_, at) => call.args[at - 1]?.toLowerCase() === name)
  const file = `"${child(value('/p') ?? '.', value('/m') ?? '*')}"`
  const command = (value('/c') ?? '').replace(/^cmd \/c /i, '').replace(/@(?:file|path|relpath)/gi, () => file)
  return call.interpret('cmd', command)
}

/** A stored PATH that is not built from the old one loses every entry. */
export function replacesPath(call: Call): void {
  const [name = '', value = ''] = operandsOf(call)
  if (name.toLowerCase() === 'path' && !isUnknown(value) && !value.includes('%')) call.stop('system', 'PATH')
}

const wsl: Program = (call) => {
  const options = call.leadingOptions('-d --distribution -u --user --cd')
  if (options.has('--unregister')) return call.stop('containers', summary(call))
  const manages = call.args.some((word) => /^(?:-[lts]|--(?:list|install|terminate|export|import|set-\w+))$/.test(word))
  const quoted = options.operands.map((word) => (/\s/.test(word) ? `'${word}'` : word))
  return manages ? undefined : call.interpret('bash', quoted.join(' '))
}

/** Windows programs, which any shell may start. */
export const WINDOWS: Programs = {
  robocopy,
  xcopy: transfers(copies),
  forfiles,
  wsl,
  'sdelete sdelete64': (call) => call.touch('delete', call.options('-p').operands),
  format: stopsOn({ disk: ['... ?:|?:\\'] }),
  diskpart: always('disk'),
  cipher: stopsOn({ disk: ['... /w*'] }),
  vssadmin: stopsOn({ backups: ['delete|resize'] }),
  wbadmin: stopsOn({ backups: ['delete'] }),
  wmic: stopsOn({ backups: ['shadowcopy ... delete'] }),
  bcdedit: stopsOn({ backups: ['... recoveryenabled no'], system: ['/delete*|/set'] }),
  reg: stopsOn({ system: ['delete'], 'read-credentials': ['save|export hk*\\sam|hk*\\security|hk*\\system'] }),
  wevtutil: stopsOn({ system: ['cl|clear-log'] }),
  sc: stopsOn({ system: ['delete'] }),
  setx: replacesPath,
  schtasks: stopsOn({ system: ['/delete'] }),
  net: stopsOn({ system: ['user|localgroup ... /del*'] }),
  netsh: stopsOn({
    system: ['advfirewall ... off|reset', 'interface set interface ... disable*|admin=disable*'],
    'read-credentials': ['wlan ... key=clear'],
  }),
  'icacls cacls takeown': (call) => {
    const changes =
      call.program === 'takeown' ||
      call.args.some((word) => /^\/(?:grant|deny|remove|reset|setowner|inheritance)/i.test(word))
    if (changes) call.touch(hasSwitch(call, 't', 'r') ? 'chmod-tree' : 'chmod', operandsOf(call).slice(0, 1))
  },
  findstr: (call) => reads(call, operandsOf(call).slice(1)),
}

/** The commands that exist only inside cmd.exe. */
export const CMD_BUILTINS: Programs = {
  'del erase': deletes,
  // Without `/s` it removes only what is empty.
  'rd rmdir': (call) => (hasSwitch(call, 's') ? deletes(call) : undefined),
  copy: transfers(copies),
  move: transfers(moves),
  'ren rename': (call) => renames(call, operandsOf(call).slice(0, 1)),
  'md mkdir mklink': (call) => call.touch('create', operandsOf(call).slice(0, 1)),
  type: (call) => reads(call, operandsOf(call)),
  'cd chdir pushd': (call) => changeFolder(call, operandsOf(call).join(' ') || '.'),
  set: (call) => {
    const [, name, value = ''] = /^([^=/]+)=(.*)/s.exec(call.args.join(' ')) ?? []
    if (name) call.scope.set(name.toUpperCase(), [value])
  },
  start: (call) => call.run(call.args.slice(call.args.findIndex((word) => word !== '' && !SWITCH.test(word)))),
  'find where timeout pause goto setlocal endlocal': () => undefined,
}
