import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { ancestry } from '../../lib/paths.ts'
import { codeOf } from '../../lib/values.ts'
import { type Answer, blocker } from '../terminal/findings.ts'

/** No repair is offered for this: it takes another account. */
export const OWNER_FIX = 'Make it yours, and writable. A dsh started with sudo leaves files that belong to root.'

/** Whether a write to what is at `path` would be refused. Nothing is written to find out. */
export function isReadOnly(path: string): boolean {
  try {
    accessSync(path, constants.W_OK)
    return false
  } catch (error) {
    return codeOf(error) !== 'ENOENT'
  }
}

/** Why dsh could not write in a folder, which it would first create if need be. Nothing is written to find out. */
export function unwritable(folder: string): Answer[] {
  const nearest = ancestry(folder).find(existsSync)
  if (!nearest) return [blocker(`The drive of ${folder} is not there.`, 'Connect it, or choose another home.')]
  if (!statSync(nearest).isDirectory()) {
    return [blocker(`${nearest} must be a folder, but is a file.`, 'Move it aside.')]
  }
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK)
    return []
  } catch (error) {
    return [blocker(`You cannot write in ${nearest} (${codeOf(error)}).`, OWNER_FIX)]
  }
}
