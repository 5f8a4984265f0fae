import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { decodeText } from '../../lib/text.ts'
import { codeOf, isRecord, messageOf } from '../../lib/values.ts'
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
  const text = decodeText(bytes)
  if (text === undefined) throw refuse('it is not UTF-8 text.', 'Save it as UTF-8.')
  return text
}

/** The object in a JSON file, if there is one. For files whose absence or damage only means "look elsewhere". */
export function peekJson(file: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(readFileSync(file)))
    return isRecord(value) ? value : undefined
  } catch {
    return undefined
  }
}

const HELD_OPEN = new Set<unknown>(['EPERM', 'EACCES', 'EBUSY'])
const RETRIES = 30

/** Windows refuses to rename what an editor, a watcher or a virus scanner has open. This waits up to nine seconds. */
export function renameWhenFree(from: string, to: string): void {
  for (let attempt = 1; ; attempt++) {
    try {
      renameSync(from, to)
      return
    } catch (error) {
      if (process.platform !== 'win32' || attempt > RETRIES || !HELD_OPEN.has(codeOf(error))) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, attempt * 20)
    }
  }
}

/** Readers see the old file or the new one, never a part. A link stays a link, and owner and mode are kept. */
export function writeAtomic(path: string, data: string | Uint8Array): void {
  const file = existsSync(path) ? realpathSync(path) : path
  const old = statSync(file, { throwIfNoEntry: false })
  const draft = `${file}.${process.pid}.draft`
  mkdirSync(dirname(file), { recursive: true })
  try {
    writeFileSync(draft, data, { flush: true, mode: old?.mode })
    if (old) chmodSync(draft, old.mode)
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid)
    renameWhenFree(draft, file)
  } finally {
    rmSync(draft, { force: true })
  }
}

export function writeIfChanged(file: string, data: string | Buffer): void {
  if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(data))) writeAtomic(file, data)
}

/** Writes a result to the file that a flag named. */
export function writeOutput(flag: string, file: string, text: string): void {
  try {
    writeFileSync(file, text)
  } catch (error) {
    throw new Failure('output', `Cannot write ${file}: ${messageOf(error)}`, `Pass another path to ${flag}.`)
  }
}

/** Writes files by their paths below `folder`. */
export function writeTree(folder: string, files: Iterable<[string, Buffer | string]>): void {
  const made = new Set<string>()
  for (const [path, bytes] of files) {
    const file = join(folder, path)
    if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true })
    made.add(dirname(file))
    writeFileSync(file, bytes)
  }
}
