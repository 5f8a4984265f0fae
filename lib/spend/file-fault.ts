import { codeOf, messageOf } from '../values.ts'

/** A file of grants or spend that cannot be read or written. Node's own error does not always name it. */
export class FileFault extends Error {
  readonly file: string
  readonly code: unknown

  constructor(file: string, cause: unknown) {
    super(`${file}: ${codeOf(cause) ?? messageOf(cause)}`, { cause })
    this.file = file
    this.code = codeOf(cause)
  }
}

export function usingFile<Result>(file: string, use: () => Result): Result {
  try {
    return use()
  } catch (error) {
    throw new FileFault(file, error)
  }
}
