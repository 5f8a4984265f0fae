import { existsSync, readFileSync } from 'node:fs'
import { writeAtomic } from './write-atomic.ts'

export function writeIfChanged(file: string, data: string | Buffer): void {
  if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(data))) writeAtomic(file, data)
}
