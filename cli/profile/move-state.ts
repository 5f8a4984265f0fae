import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { credentialsFile, settingsFile } from '../../lib/dsh/boot-rows.ts'
import type { Line } from '../../lib/dsh/line.ts'
import { importedSettingsFile } from '../../lib/dsh/settings.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { peekJson } from '../os/files.ts'
import { lineOfCredentials } from '../runtime/release-line.ts'
import { readRemembered } from '../runtime/remembered.ts'
import { patchPath, profileDir } from './locations.ts'

/** Kept while a home that came from 0.1 is on 0.2. */
interface Carried {
  v: 1
  /** Each profile that has been given the settings of 0.1, with a digest of every row that this added. */
  profiles: Record<string, string[]>
  /** The same for the home's own patch file. */
  home: string[]
}

export const carriedFile = (home: string): string => join(supremeDir(home), 'carried.json')

export const readCarried = (home: string): Carried => ({
  v: 1,
  profiles: {},
  home: [],
  ...(peekJson(carriedFile(home)) as Partial<Carried> | undefined),
})

/** Holds the sign-ins that 0.1 cannot read. It has the name of dsh's own file, so the guard keeps agents from it. */
export const setAsideFile = (home: string): string => credentialsFile(join(supremeDir(home), 'set-aside'))

/** False again for a profile that was deleted and is made anew. */
export const wasCarried = (home: string, { profiles }: Carried, name: string): boolean =>
  Object.hasOwn(profiles, name) && existsSync(patchPath(profileDir(home, name)))

/** Whether a home holds anything that `line` would not read, or not in these profiles. Cheap enough for every start. */
export function needsMove(home: string, line: Line, profiles: readonly string[]): boolean {
  const wasOnNewer = [carriedFile(home), importedSettingsFile(home)].some(existsSync)
  if (line === '0.1') return wasOnNewer || lineOfCredentials(home) === '0.2'
  if ([settingsFile(home), setAsideFile(home)].some(existsSync)) return true
  const remembered = readRemembered(home)
  const wasOnOlder = wasOnNewer || lineOfCredentials(home) === '0.1' || (remembered && remembered.line !== '0.2')
  if (!wasOnOlder) return false
  const carried = readCarried(home)
  return profiles.some((name) => !wasCarried(home, carried, name))
}
