import type { Call, Program, Programs } from '../../call.ts'
import type { Access } from '../../paths/protection.ts'
import { child, lastName, parentOf } from '../../paths/resolve.ts'
import type { Values } from '../../scope.ts'
import { lookupIn } from '../../tables.ts'
import { SEPARATOR, someName } from '../../words.ts'
import { copies, moves } from '../files.ts'
import { request } from '../network.ts'
import { endsProcesses } from '../processes.ts'
import { decodeBase64 } from '../readers.ts'
import { replacesPath } from './programs.ts'

// PowerShell's .NET calls. A method's object arrives as standard input, and a type goes by its last name.

const argument = (call: Call, index: number): Values => call.args[index]?.split(SEPARATOR) ?? []

const touches =
  (access: Access): Program =>
  (call) =>
    call.touch(access, argument(call, 0))

const SPECIAL_FOLDERS: Record<string, string> = {
  userprofile: '',
  mydocuments: 'Documents',
  applicationdata: 'AppData/Roaming',
  localapplicationdata: 'AppData/Local',
}

export const DOTNET: Programs = {
  'file::delete directory::delete filesystem::deletedirectory filesystem::deletefile .deletefolder .deletefile':
    touches('delete'),
  'file::writealltext file::writealllines file::writeallbytes file::create file::createtext file::openwrite':
    touches('write'),
  'file::appendalltext file::appendalllines': touches('append'),
  'file::readalltext file::readalllines file::readallbytes file::readlines file::openread': touches('read'),
  'file::copy': (call) => {
    call.touch('read', argument(call, 0))
    copies(call, argument(call, 0), call.args[1] ?? '.')
  },
  'file::move directory::move': (call) => moves(call, argument(call, 0), call.args[1] ?? '.'),
  '.delete': (call) => {
    if (call.stdin?.some((item) => /shadowcopy/i.test(item))) call.stop('backups', 'shadow copies')
    else call.touch('delete', call.stdin ?? [])
  },
  '.kill': (call) => endsProcesses(call, call.stdin ?? []),
  '.downloadstring .uploadstring': (call) => request(call, argument(call, 0)),
  '.downloadfile': (call) => request(call, argument(call, 0), 'GET', call.args[1]),
  'directoryinfo::new fileinfo::new path::getfullpath .getstring': (call) => argument(call, 0),
  'directory::getfiles directory::getdirectories': ({ args: [folder = '.', pattern = '*'] }) => [
    child(folder, pattern),
  ],
  'path::combine path::join': ({ args }) => [args.join('/')],
  'path::getdirectoryname': (call) => argument(call, 0).map(parentOf),
  'path::getfilename': (call) => argument(call, 0).map(lastName),
  'path::changeextension': (call) => argument(call, 0).map((path) => child(parentOf(path), someName('name'))),
  'path::gettemppath': (call) => [child(call.place.temp, '')],
  'path::gettempfilename': (call) => [child(call.place.temp, someName('random'))],
  'path::getrandomfilename path::getfilenamewithoutextension guid::newguid datetime::now': () => [someName('name')],
  'environment::getfolderpath': ({ args: [name = ''], place }) => {
    const folder = Object.entries(SPECIAL_FOLDERS).find(([key]) => key === name.toLowerCase())?.[1]
    return [child(place.home, folder ?? name)]
  },
  'environment::getenvironmentvariable': ({ args, scope }) => scope.get(args[0]?.toUpperCase() ?? ''),
  'environment::setenvironmentvariable': (call) =>
    /user|machine/i.test(call.args[2] ?? '') ? replacesPath(call) : undefined,
  'convert::frombase64string': ({ args }) => decodeBase64(args)?.map((text) => text.replaceAll('\0', '')),
  'scriptblock::create': (call) => call.interpret('pwsh', call.args.join('\n')),
  '.tostring .trim .trimend .trimstart .tolower .toupper': (call) => call.stdin,
}

const findMethod = lookupIn(DOTNET)

/** The table's name for `[System.IO.File]::Delete` or `.Delete`, if it has one. */
export function methodName(member: string): string | undefined {
  const name = member.toLowerCase().replace(/^\[(?:.*\.)?(\w+)\]/, '$1')
  return findMethod(name) ? name : undefined
}
