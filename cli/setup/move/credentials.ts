import { existsSync, readFileSync } from 'node:fs'
import { dump } from 'js-yaml'
import { credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import type { Line } from '../../../lib/dsh/line.ts'
import { isRecord } from '../../../lib/values.ts'
import { merge } from '../../profile/keys.ts'
import { setAsideFile } from '../../profile/move-state.ts'
import { type MoveEdits, readMapping } from './files.ts'

/**
 * 0.1 reads `NAME: key` lines. 0.2 nests those under `refs`, beside a `version` and the `records` of sign-ins, and
 * rewrites a plain file of 0.1's by itself.
 */

const NOT_PLAIN = /^(?:\uFEFF|%|---|\.\.\.)/m

const yaml = (values: unknown) => dump(values, { lineWidth: -1 })

/** The stored keys by name, and all else in the file. `rest` is undefined in the layout of 0.1. */
export function readCredentials(home: string): { keys: Record<string, unknown>; rest?: Record<string, unknown> } {
  const values = readMapping(credentialsFile(home))
  if (typeof values.version !== 'number') return { keys: values }
  const { refs, ...rest } = values
  return { keys: isRecord(refs) ? refs : {}, rest }
}

export function credentialSteps(home: string, line: Line): MoveEdits {
  const [file, asideFile] = [credentialsFile(home), setAsideFile(home)]
  const { keys, rest } = readCredentials(home)
  const aside = merge(readMapping(asideFile), rest ?? {}) as object
  const flat = { file, data: yaml(keys) }
  if (line === '0.1') return { first: rest ? [{ file: asideFile, data: yaml(aside) }, flat] : [], last: [] }
  const isRefused = !rest && existsSync(file) && NOT_PLAIN.test(readFileSync(file, 'utf8'))
  const whole = { file, data: yaml({ version: 1, refs: keys, ...aside }) }
  return { first: isRefused ? [flat] : [], last: existsSync(asideFile) ? [whole, { file: asideFile }] : [] }
}
