import { writeFileSync } from 'node:fs'
import { messageOf } from '../../lib/values.ts'
import { Failure } from '../os/failure.ts'

/** Writes a result to the file that a flag named. */
export function writeOutput(flag: string, file: string, text: string): void {
  try {
    writeFileSync(file, text)
  } catch (error) {
    throw new Failure('output', `Cannot write ${file}: ${messageOf(error)}`, `Pass another path to ${flag}.`)
  }
}
