import type { Place } from './paths/place.ts'
import { child, lastName } from './paths/resolve.ts'
import { someName } from './words.ts'

/** The variables that every shell starts with, by their Windows or POSIX name in upper case. */
const EVERYWHERE: Record<string, (place: Place) => string> = {
  HOME: (place) => place.home,
  USERPROFILE: (place) => place.home,
  HOMEPATH: (place) => place.home.replace(/^[A-Z]:/, ''),
  HOMEDRIVE: () => 'C:',
  USER: (place) => lastName(place.home),
  USERNAME: (place) => lastName(place.home),
  DSH_HOME: (place) => place.dshHome,
  TMPDIR: (place) => place.temp,
  RANDOM: () => someName('random'),
}

const ON_WINDOWS: typeof EVERYWHERE = {
  ...EVERYWHERE,
  TEMP: (place) => place.temp,
  TMP: (place) => place.temp,
  APPDATA: (place) => child(place.home, 'AppData/Roaming'),
  LOCALAPPDATA: (place) => child(place.home, 'AppData/Local'),
  ONEDRIVE: (place) => child(place.home, 'OneDrive'),
  SYSTEMDRIVE: () => 'C:',
  SYSTEMROOT: () => 'C:/Windows',
  WINDIR: () => 'C:/Windows',
  COMSPEC: () => 'cmd.exe',
  PROGRAMFILES: () => 'C:/Program Files',
  'PROGRAMFILES(X86)': () => 'C:/Program Files (x86)',
  PROGRAMDATA: () => 'C:/ProgramData',
  PUBLIC: () => 'C:/Users/Public',
}

export function inherited(name: string, place: Place): string | undefined {
  const variables = place.windows ? ON_WINDOWS : EVERYWHERE
  return Object.hasOwn(variables, name) ? variables[name]?.(place) : undefined
}
