import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { childProcess } from './spawn.ts'

/** Its input closes when this process ends, in whatever way. The second try is for a child that was still writing. */
const CLEANER = `
const remove = () => fs.rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 20 })
process.stdin.on('close', () => { setTimeout(remove, 1000); remove() }).resume()`

/** A folder that only this user can read. It does not outlive this process, even one that is killed outright. */
export function tempFolder(prefix: string): { path: string; remove(): void } {
  const path = realpathSync.native(mkdtempSync(join(tmpdir(), prefix)))
  const cleaner = childProcess()
    .spawn(process.execPath, ['-e', CLEANER, path], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    })
    .on('error', () => {})
  cleaner.unref()
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true, maxRetries: 5 })
      cleaner.kill()
    },
  }
}
