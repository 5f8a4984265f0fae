import { readFileSync } from 'node:fs'
import { isRecord } from '../../lib/values.ts'

/** The object in a JSON file, if there is one. For files whose absence or damage only means "look elsewhere". */
export function peekJson(file: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(readFileSync(file)))
    return isRecord(value) ? value : undefined
  } catch {
    return undefined
  }
}
