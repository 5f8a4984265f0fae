import { execFile } from 'node:child_process'
import { isAbsolute, join } from 'node:path'
import { promisify } from 'node:util'
import { trustedEnvironment } from '../../../lib/dsh/home.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import { commandOutputs, type Excerpt, personMessages } from '../../../lib/dsh/transcript.ts'
import { expandHome, packageRoot } from '../../../lib/store/locations.ts'
import { codeOf, sha256 } from '../../../lib/values.ts'
import type { POINTER_TYPES } from '../config.ts'
import { decode, type FileScope, locate, readBytes } from '../files.ts'
import { type CheckResult, crashed, fail, isCheckResult, pass, unavailable } from '../result.ts'
import type { Assertion } from './ledger.ts'

type PointerType = (typeof POINTER_TYPES)[number]

interface SourceScope extends FileScope {
  /** The session that made the claim, while it is open. */
  session: Session | undefined
}

interface Snapshot {
  hash: string
  /** A pointer that will still mean this source, where the one given would drift. */
  pinned?: string
}

interface PointerKind {
  pattern: RegExp
  snapshot(parts: string[], scope: SourceScope): Promise<Snapshot | CheckResult>
}

const GIT_TIMEOUT_MS = 10_000

async function fileSnapshot([path = '']: string[], scope: SourceScope) {
  const bytes = await readBytes(path, scope)
  return isCheckResult(bytes) ? bytes : { hash: sha256(bytes) }
}

/** Only the cited lines count, so that an edit further down does not void the claim. */
async function lineSnapshot([path = '', first, last = first]: string[], scope: SourceScope) {
  const bytes = await readBytes(path, scope)
  const decoded = isCheckResult(bytes) ? bytes : decode(bytes)
  if (isCheckResult(decoded)) return decoded
  const lines = decoded.text === '' ? [] : decoded.text.replace(/\n$/, '').split('\n')
  const from = Number(first)
  const to = Number(last)
  if (from < 1 || from > to || to > lines.length) return fail('LINE_MISSING', `${path} has ${lines.length} lines.`)
  return { hash: sha256(lines.slice(from - 1, to).join('\n')) }
}

async function commitSnapshot([id = '']: string[], scope: SourceScope) {
  const repository = await locate('.', scope)
  if (isCheckResult(repository)) return repository
  try {
    const { stdout } = await promisify(execFile)(
      'git',
      ['-C', repository.realPath, 'rev-parse', '--verify', '--quiet', `${id}^{commit}`],
      // Windows looks for a program in the current folder first, and a partial clone would fetch what it lacks.
      {
        cwd: packageRoot,
        env: { ...trustedEnvironment(), GIT_ALLOW_PROTOCOL: '' },
        timeout: GIT_TIMEOUT_MS,
        windowsHide: true,
      },
    )
    return { hash: sha256(stdout.trim()), pinned: `commit:${stdout.trim()}` }
  } catch (cause) {
    if (codeOf(cause) === 1) return fail('COMMIT_MISSING', `the repository has no commit ${id}.`)
    return unavailable('NO_REPOSITORY', 'git is missing, or cannot read the workspace as a repository.')
  }
}

const sessionPointer = (prefix: string, list: (session: Session) => (Excerpt & { command?: string })[]) => ({
  pattern: new RegExp(`^${prefix}:\\s*(.+)$`, 's'),
  async snapshot([name]: string[], { session }: SourceScope) {
    if (!session) return unavailable('SESSION_CLOSED', 'the session that it comes from is not open.')
    const found = list(session).findLast(({ id, command }) => name === 'last' || name === id || name === command)
    if (!found) return fail('NOT_IN_SESSION', `the session has no ${prefix}:${name}.`)
    return { hash: sha256(found.text), pinned: `${prefix}:${found.id}` }
  },
})

/** The first that matches decides. */
const POINTERS: Record<PointerType, PointerKind> = {
  url: {
    pattern: /^https?:\/\/\S+$/i,
    snapshot: async () => unavailable('NETWORK_OFF', 'the verifier never fetches, so it cannot check a URL.'),
  },
  message: sessionPointer('msg', personMessages),
  stdout: sessionPointer('stdout', commandOutputs),
  commit: { pattern: /^commit:\s*([\da-f]{7,64})$/i, snapshot: commitSnapshot },
  'file-line': { pattern: /^(.+?):(\d+)(?:-(\d+)|:\d+)?$/, snapshot: lineSnapshot },
  file: { pattern: /^(.+)$/, snapshot: fileSnapshot },
}

const LOOKS_LIKE_PATH = /^\S*(?:[\\/]|\.[a-z]|:\d)\S*$/i

const snapshotOf = (type: PointerType, source: string, scope: SourceScope): Promise<Snapshot | CheckResult> =>
  POINTERS[type].snapshot(POINTERS[type].pattern.exec(source)?.slice(1) ?? [], scope).catch(crashed)

/**
 * What a source points at, and how that looks now. Undefined for text that points at nothing.
 * `subfolder` is the agent's folder, relative to the workspace. A relative path starts there.
 */
export async function resolvePointer(
  written: string,
  scope: SourceScope,
  types: readonly PointerType[],
  subfolder = '',
) {
  const type = (Object.keys(POINTERS) as PointerType[]).find((kind) => POINTERS[kind].pattern.test(written))
  if (!type || !types.includes(type)) return undefined
  const isRelative = type.startsWith('file') && !isAbsolute(expandHome(written))
  const source = subfolder && isRelative ? join(subfolder, written) : written
  const snapshot = await snapshotOf(type, source, scope)
  // "Makefile" and "my notes.md" are files if they exist, and prose if they do not.
  const isProse = isCheckResult(snapshot) && snapshot.reasonCode === 'FILE_MISSING' && !LOOKS_LIKE_PATH.test(written)
  return isProse ? undefined : { type, source, snapshot }
}

export async function checkSource(claim: Assertion, scope: SourceScope): Promise<CheckResult> {
  const { source = '', sourceType, sourceHash } = claim
  if (sourceType === 'weak' || sourceType === 'none') return unavailable('NO_POINTER', 'it has no source to look at.')
  const now = await snapshotOf(sourceType, source, scope)
  if (isCheckResult(now)) return now
  if (!sourceHash)
    return unavailable('NO_SNAPSHOT', `${source} was not there when the claim was made. Assert it again.`)
  if (now.hash !== sourceHash) return fail('SOURCE_CHANGED', `${source} has changed since the claim was made.`)
  return pass(`${source} is there and unchanged.`)
}
