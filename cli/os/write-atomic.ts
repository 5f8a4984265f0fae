import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { codeOf } from '../../lib/values.ts'

const HELD_OPEN = new Set<unknown>(['EPERM', 'EACCES', 'EBUSY'])
const RETRIES = 20

/** Windows refuses to replace a file while an editor, a watcher or a virus scanner has it open. */
function renameWhenFree(from: string, to: string): void {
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
