import { isUtf8 } from 'node:buffer'
import type { Stats } from 'node:fs'
import { readFile, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { isWithin, realPath } from '../../lib/paths.ts'
import { expandHome } from '../../lib/store/locations.ts'
import { codeOf } from '../../lib/values.ts'
import type { VerifierConfig } from './config.ts'
import { type CheckResult, fail, isCheckResult, unavailable } from './result.ts'

/** What the verifier may read on behalf of one session. */
export interface FileScope extends Pick<VerifierConfig, 'allowedRoots' | 'maxFileReadBytes'> {
  workspace: string
}

const isMissing = (error: unknown) => ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(String(codeOf(error)))

/** Finds a file or folder, provided that its real path is inside the allowed roots. */
export async function locate(
  path: string,
  scope: FileScope,
): Promise<{ realPath: string; stats: Stats } | CheckResult> {
  const real = (written: string) => realPath(resolve(scope.workspace, expandHome(written)))
  const target = real(path)
  if (!scope.allowedRoots.some((root) => isWithin(target, real(root)))) {
    return unavailable('OUTSIDE_ALLOWED_ROOTS', `${path} leads outside supreme-verifier.allowedRoots.`)
  }
  try {
    return { realPath: target, stats: await stat(target) }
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
