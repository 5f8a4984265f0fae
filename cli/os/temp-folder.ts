import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { childProcess } from './spawn.ts'

const IN_SHELL = 'read _; command -p rm -rf -- "$0"; command -p sleep 1; command -p rm -rf -- "$0"'
const IN_NODE = `
const remove = () => fs.rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 20 })
process.stdin.on('close', () => { setTimeout(remove, 1000); remove() }).resume()`

/**
 * Its input closes when this process ends, in whatever way. The second try is for a child that was still writing.
 * A shell, where there is one, starts without taking a core from the work that the folder is for.
 */
const [CLEANER, ...SCRIPT]: [string, ...string[]] =
  process.platform === 'win32' ? [process.execPath, '-e', IN_NODE] : ['/bin/sh', '-c', IN_SHELL]

/** A folder that only this user can read. It does not outlive this process, even one that is killed outright. */
export function tempFolder(prefix: string): { path: string; remove(): void } {
  const path = realpathSync.native(mkdtempSync(join(tmpdir(), prefix)))
  const cleaner = childProcess()
    .spawn(CLEANER, [...SCRIPT, path], {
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
