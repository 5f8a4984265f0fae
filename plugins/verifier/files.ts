import { isUtf8 } from 'node:buffer'
import type { Stats } from 'node:fs'
import { readFile, realpath, stat } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { expandHome, isWithin } from '../../lib/store/locations.ts'
import { codeOf } from '../../lib/values.ts'
import type { VerifierConfig } from './config.ts'
import { type CheckResult, fail, isCheckResult, unavailable } from './result.ts'

/** What the verifier may read on behalf of one session. */
export interface FileScope extends Pick<VerifierConfig, 'allowedRoots' | 'maxFileReadBytes'> {
  workspace: string
}

const isMissing = (error: unknown) => ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(String(codeOf(error)))

/** Follows links as far as the path exists. */
async function realPathOf(path: string): Promise<string> {
  try {
    return await realpath(path)
  } catch (error) {
    if (!isMissing(error)) throw error
    return dirname(path) === path ? path : join(await realPathOf(dirname(path)), basename(path))
  }
}

/** Finds a file or folder, provided that its real path is inside the allowed roots. */
export async function locate(
  path: string,
  scope: FileScope,
): Promise<{ realPath: string; stats: Stats } | CheckResult> {
  const real = (written: string) => realPathOf(resolve(scope.workspace, expandHome(written)))
  const [realPath, roots] = await Promise.all([real(path), Promise.all(scope.allowedRoots.map(real))])
  if (!roots.some((root) => isWithin(realPath, root))) {
    return unavailable('OUTSIDE_ALLOWED_ROOTS', `${path} leads outside supreme-verifier.allowedRoots.`)
  }
  try {
    return { realPath, stats: await stat(realPath) }
  } catch (error) {
    if (isMissing(error)) return fail('FILE_MISSING', `${path} does not exist.`)
    throw error
  }
}

export async function readBytes(path: string, scope: FileScope): Promise<Buffer | CheckResult> {
  const found = await locate(path, scope)
  if (isCheckResult(found)) return found
  // Reading a pipe or a device might never end.
  if (!found.stats.isFile()) return fail('NOT_A_FILE', `${path} is not a regular file.`)
  if (found.stats.size <= scope.maxFileReadBytes) return readFile(found.realPath)
  const limit = `supreme-verifier.maxFileReadBytes (${scope.maxFileReadBytes})`
  return unavailable('FILE_TOO_LARGE', `${path} has ${found.stats.size} bytes, more than ${limit}.`)
}

export const withUnixLines = (text: string): string => text.replaceAll('\r\n', '\n')

/** The text without a byte order mark or CRLF, so that how it was saved makes no difference. */
export const decode = (bytes: Buffer): { text: string } | CheckResult =>
  isUtf8(bytes)
    ? { text: withUnixLines(new TextDecoder().decode(bytes)) }
    : fail('NOT_UTF8', 'the file is not UTF-8 text. Save it as UTF-8.')
