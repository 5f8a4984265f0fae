import { join } from 'node:path'
import * as v from 'valibot'
import { appendRecord, readRecords } from './jsonl.ts'

/** The field's name makes the scanner hide it, should an agent read the file. */
export const PlaceholderKey = v.object({ v: v.literal(1), secret: v.string() })

function firstKeyIn(file: string): string | undefined {
  let key: string | undefined
  readRecords(file, (record) => {
    if (v.is(PlaceholderKey, record)) key ??= record.secret
  })
  return key
}

/**
 * The home's random key for the tags of placeholders, so that a value keeps its placeholder when a session is resumed.
 * Of processes that make one at the same time, the first to write wins. Undefined where none can be kept.
 */
export function placeholderKey(stateDir: string): string | undefined {
  const file = join(stateDir, 'placeholder-key.jsonl')
  try {
    if (!firstKeyIn(file)) appendRecord(file, { v: 1, secret: crypto.randomUUID().replaceAll('-', '') })
    return firstKeyIn(file)
  } catch {
    return undefined
  }
}
