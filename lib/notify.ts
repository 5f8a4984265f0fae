import { printable } from './printable.ts'

/** Tells the operator, on dsh's stderr. dsh's own logger prints nothing in either app. */
export const notify = (message: string): void => void process.stderr.write(`supreme: ${printable(message)}\n`)
