import { existsSync, readFileSync } from 'node:fs'
import { credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import { isRecord } from '../../../lib/values.ts'
import { merge } from '../../profile/keys.ts'
import { setAsideFile } from '../../profile/move-state.ts'
import { type MoveEdits, readMapping, yamlText } from './files.ts'

/**
 * 0.1 reads `NAME: key` lines. 0.2 nests those under `refs`, beside a `version` and the `records` of sign-ins, and
 * rewrites a plain file of 0.1's by itself.
 */

/** A BOM, a directive or a document marker. 0.2 does not rewrite a file that has one, and refuses it. */
const NOT_PLAIN = /^(?:\uFEFF|%|---|\.\.\.)/m

/** The stored keys by name, and all else in the file. `rest` is undefined in the layout of 0.1. */
export function readCredentials(home: string): { keys: Record<string, unknown>; rest?: Record<string, unknown> } {
  const values = readMapping(credentialsFile(home))
  if (typeof values.version !== 'number') return { keys: values }
  const { refs, ...rest } = values
  return { keys: isRecord(refs) ? refs : {}, rest }
}

/** The keys stay, in the plain layout. All else is set aside for a move back. */
export function credentialsToOlder(home: string): MoveEdits {
  const { keys, rest } = readCredentials(home)
  if (!rest) return { prepare: [], finish: [] }
  const aside = merge(readMapping(setAsideFile(home)), rest)
  const prepare = [
    { file: setAsideFile(home), data: yamlText(aside) },
    { file: credentialsFile(home), data: yamlText(keys) },
  ]
  return { prepare, finish: [] }
}

/** Leaves a file that 0.2 can rewrite, and in the end puts back what was set aside. */
export function credentialsToNewer(home: string): MoveEdits {
  const [file, asideFile] = [credentialsFile(home), setAsideFile(home)]
  const { keys, rest } = readCredentials(home)
  const isRefused = !rest && existsSync(file) && NOT_PLAIN.test(readFileSync(file, 'utf8'))
  const aside = merge(readMapping(asideFile), rest ?? {}) as object
  const whole = yamlText({ version: 1, refs: keys, ...aside })
  return {
    prepare: isRefused ? [{ file, data: yamlText(keys) }] : [],
    finish: existsSync(asideFile) ? [{ file, data: whole }, { file: asideFile }] : [],
  }
}
