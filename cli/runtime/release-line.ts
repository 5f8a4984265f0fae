import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { credentialsFile } from '../../lib/dsh/boot-rows.ts'
import { LINE_MARKER, type Line } from '../../lib/dsh/line.ts'
import { entriesOf, pathsIn } from '../../lib/paths.ts'
import { BASE_BUNDLE } from './lock.ts'
import { findPackage } from './packages.ts'

function hasSessionLog(home: string, name: RegExp): boolean {
  const sessions = pathsIn(join(home, 'sessions')).flatMap(pathsIn)
  return sessions.some((session) => entriesOf(session).some((log) => name.test(log.name)))
}

/** The line whose layout a home's stored keys have, if there are any. */
export function lineOfCredentials(home: string): Line | undefined {
  const text = existsSync(credentialsFile(home)) ? readFileSync(credentialsFile(home), 'utf8') : ''
  if (/^\uFEFF?version: *\d/m.test(text)) return '0.2'
  return /^\uFEFF?\s*["']?\w+["']?:/m.test(text) ? '0.1' : undefined
}

/** The line that left its files in a home, if one did. 0.2 renames `settings.yaml`, and leaves the rest of 0.1's. */
export function lineOfTraces(home: string): Line | undefined {
  const has = (path: string) => existsSync(join(home, path))
  if (has('settings.yaml')) return '0.1'
  if (has('settings.yaml.imported')) return '0.2'
  const ofCredentials = lineOfCredentials(home)
  if (ofCredentials === '0.2' || hasSessionLog(home, /^session\.v\d+\./)) return '0.2'
  if (has('profiles/node_modules') || ofCredentials === '0.1' || hasSessionLog(home, /^session\.jsonl/)) return '0.1'
  return undefined
}

/** The line of the dsh whose `bin.js` is `entry`. */
export const lineOfDsh = (entry: string): Line =>
  findPackage(LINE_MARKER, findPackage(BASE_BUNDLE, entry) ?? entry) ? '0.2' : '0.1'
