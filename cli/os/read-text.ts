import { readFileSync, statSync } from 'node:fs'
import { messageOf } from '../../lib/values.ts'
import { Failure } from './failure.ts'

const MIB = 1 << 20

/** A user's file as text, without its byte order mark. `0` is standard input. */
export function readText(file: string | 0, maxMib = 64): string {
  const refuse = (cause: string, fix: string) =>
    new Failure('input', `Cannot read ${file || 'the input'}: ${cause}`, fix)
  let bytes: Buffer | undefined
  try {
    if (file === 0 || statSync(file).size <= maxMib * MIB) bytes = readFileSync(file)
  } catch (error) {
    throw refuse(messageOf(error), 'Check the path and its permissions.')
  }
  if (!bytes || bytes.length > maxMib * MIB)
    throw refuse(`it is over the limit of ${maxMib} MiB.`, 'Use a smaller file.')
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw refuse('it is not UTF-8 text.', 'Save it as UTF-8. Windows PowerShell writes UTF-16 unless told otherwise.')
  }
}
