import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { basename, dirname } from 'node:path'
import { isProbe } from '../../../lib/store/locations.ts'

const isRootConfig = (path: unknown): path is string =>
  typeof path === 'string' && basename(path) === 'cordis.yml' && basename(dirname(dirname(path))) === 'profiles'

/**
 * At each start dsh empties a profile's `cordis.yml`, writes the same text again and reads it back. It dies if another
 * start has emptied the file just then. So this process reads back what it wrote, and never empties the file for others.
 */
export function shareRootConfig(): void {
  // A probe writes to a copy, and must meet whatever error a dsh that is started by hand would.
  if (isProbe()) return
  const { writeFileSync, promises } = fs
  const { readFile } = promises
  const unread = new Map<unknown, string>()

  fs.writeFileSync = (path, data, options) => {
    if (!isRootConfig(path) || typeof data !== 'string') return writeFileSync(path, data, options)
    if (!fs.existsSync(path) || fs.readFileSync(path, 'utf8') !== data) writeFileSync(path, data, options)
    unread.set(path, data)
  }
  promises.readFile = ((path, options) => {
    const text = options === 'utf8' ? unread.get(path) : undefined
    if (text === undefined) return readFile(path, options)
    unread.delete(path)
    return Promise.resolve(text)
  }) as typeof readFile
  syncBuiltinESMExports()
}
