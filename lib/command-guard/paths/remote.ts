import { type Stop, stopOf } from '../stop.ts'
import type { Place } from './place.ts'
import { type Access, isReading, judgeAccess } from './protection.ts'
import { emptiedFolder, isWithin } from './wildcards.ts'

/** Another machine or a container, where paths are not ours. */
export interface Remote {
  name: string
  /** Whether its files outlive the command. */
  lasting: boolean
  /** Our folders, by where they appear there. */
  mounts?: ReadonlyMap<string, string>
}

/** Judges an access to an absolute path there. Mounted folders are ours; of the rest, only `/tmp` is disposable. */
export function judgeRemoteAccess(path: string, access: Access, remote: Remote, place: Place): Stop | undefined {
  const judge = (local: string): Stop | undefined => judgeAccess(local, access, '/', place)
  for (const [there, here] of remote.mounts ?? []) {
    if (isWithin(path, there)) return judge(here + path.slice(there.length))
    if (access === 'delete' && isWithin(there, emptiedFolder(path))) return judge(here)
  }
  const rule = remote.lasting && !isWithin(path, '/tmp') ? judge(path)?.rule : undefined
  return rule && stopOf(rule === 'disk' || isReading(access) ? rule : 'remote-files', `${remote.name}:${path}`)
}
