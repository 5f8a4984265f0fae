import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { credentialsFile } from '../../lib/dsh/boot-rows.ts'
import { LINE_MARKER, type Line } from '../../lib/dsh/line.ts'
import { entriesOf, pathsIn } from '../os/folders.ts'
import { BASE_BUNDLE } from './lock.ts'
import { findPackage } from './packages.ts'

type Trace = (home: string) => boolean

const file =
  (path: string): Trace =>
  (home) =>
    existsSync(join(home, path))

const sessionLog =
  (name: RegExp): Trace =>
  (home) =>
    pathsIn(join(home, 'sessions'))
      .flatMap(pathsIn)
      .some((session) => entriesOf(session).some((log) => name.test(log.name)))

/** The line whose layout a home's stored keys have, if there are any. */
export function lineOfCredentials(home: string): Line | undefined {
  const text = existsSync(credentialsFile(home)) ? readFileSync(credentialsFile(home), 'utf8') : ''
  if (/^\uFEFF?version: *\d/m.test(text)) return '0.2'
  return /^\uFEFF?\s*["']?\w+["']?:/m.test(text) ? '0.1' : undefined
}

const credentials =
  (line: Line): Trace =>
  (home) =>
    lineOfCredentials(home) === line

/** The first that is found decides. 0.2 renames `settings.yaml` as it boots, and leaves the rest of 0.1's in place. */
const TRACES: readonly [Line, Trace][] = [
  ['0.1', file('settings.yaml')],
  ['0.2', file('settings.yaml.imported')],
  ['0.2', credentials('0.2')],
  ['0.2', sessionLog(/^session\.v\d+\./)],
  ['0.1', file('profiles/node_modules')],
  ['0.1', credentials('0.1')],
  ['0.1', sessionLog(/^session\.jsonl/)],
]

/** The line that left its files in a home, if one did. */
export const lineOfTraces = (home: string): Line | undefined => TRACES.find(([, isIn]) => isIn(home))?.[0]

export const lineOfDsh = (entry: string): Line =>
  findPackage(LINE_MARKER, findPackage(BASE_BUNDLE, entry) ?? entry) ? '0.2' : '0.1'
