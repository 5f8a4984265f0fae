import { isRecord } from './values.ts'

/** Node's crypto takes milliseconds to load, and the quick commands hash nothing. */
export const sha256 = (data: string | Uint8Array): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', data)

const sortKeys = (_key: string, value: unknown) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** Equal for equal JSON values, whatever the order of their keys. */
export const hashValue = (value: unknown): string => sha256(JSON.stringify([value], sortKeys))
