import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { usingFile } from '../../lib/spend/file-fault.ts'
import { spendFolder } from '../../lib/spend/record.ts'
import { auditFolder } from '../../lib/store/audit.ts'
import { recordFiles } from '../../lib/store/jsonl.ts'
import { stopsFolder } from '../../lib/store/stops.ts'
import { Failure } from '../os/failure.ts'

const SHOWN_MATCHES = 3

/** The start of dsh's own ids, which a person may leave out. */
const COMMON_START = 'session-'

/** Enough of an id to tell a session by, and to give to `--session`. */
export const shortSessionId = (id: string): string => /^(?:session-)?([\da-f]{8})-/.exec(id)?.[1] ?? id

/** A search of the text, which is several times quicker than parsing every record. */
function idsStartingWith(stateDir: string, start: string): Set<string> {
  const literal = start.replace(/\W/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const pattern = new RegExp(`essionId": ?"((?:${COMMON_START})?${literal}[^"\\n]*)"`, 'g')
  const ids = new Set<string>()
  for (const folder of [spendFolder(stateDir), stopsFolder(stateDir), auditFolder(stateDir)]) {
    for (const file of recordFiles(folder).map((name) => join(folder, name))) {
      for (const [, id = ''] of usingFile(file, () => readFileSync(file, 'utf8')).matchAll(pattern)) ids.add(id)
      if (ids.has(start)) return new Set([start])
    }
    if (ids.size > SHOWN_MATCHES) break
  }
  return ids
}

/** The one session on record whose id is, or starts with, `start`. */
export function sessionIdOf(stateDir: string, start: string): string {
  const ids = [...idsStartingWith(stateDir, start)]
  const fix = 'To list the sessions, give --by session instead.'
  if (!ids[0]) throw new Failure('session', `There is no such session: no id on record starts with "${start}".`, fix)
  if (ids.length === 1) return ids[0]
  const problem = `More than one session starts with "${start}", such as ${ids.slice(0, SHOWN_MATCHES).join(', ')}.`
  throw new Failure('session', problem, 'Give more of the id.')
}
