import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { entriesOf, pathsIn } from '../system/folders.ts'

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

const credentials =
  (key: RegExp): Trace =>
  (home) =>
    file('.credentials.yaml')(home) && key.test(readFileSync(join(home, '.credentials.yaml'), 'utf8'))

/** The first that is found decides. 0.2 renames `settings.yaml` as it boots, and leaves the rest of 0.1's in place. */
const TRACES: readonly [Line, Trace][] = [
  ['0.1', file('settings.yaml')],
  ['0.2', file('settings.yaml.imported')],
  ['0.2', credentials(/^\uFEFF?version:/m)],
  ['0.2', sessionLog(/^session\.v\d+\./)],
  ['0.1', file('profiles/node_modules')],
  ['0.1', credentials(/^\uFEFF?\w+:/m)],
  ['0.1', sessionLog(/^session\.jsonl/)],
]

/** The line that left its files in a home, if one did. */
export const lineOfTraces = (home: string): Line | undefined => TRACES.find(([, isIn]) => isIn(home))?.[0]
