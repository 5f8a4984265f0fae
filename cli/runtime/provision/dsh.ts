import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { Line } from '../../../lib/dsh/line.ts'
import { allFinished, interruptible } from '../../os/child.ts'
import { Failure } from '../../os/failure.ts'
import { stageFolder } from '../../os/staged-folder.ts'
import { type Dsh, nodeRange } from '../dsh.ts'
import { findInstall, type Install, installAt, isOurs, lineToInstall } from '../install.ts'
import { pinOf, type Release, readLock, type WheelPin } from '../lock.ts'
import { findPnpm, type Pnpm } from '../pnpm.ts'
import { cloneFolder, writeReceipt } from '../receipt.ts'
import { type GitChoice, readRemembered } from '../remembered.ts'
import { gitFolder, pinnedFolder } from '../runtime-folder.ts'
import { cloneRelease } from './clone.ts'
import type { ShowProgress } from './step.ts'
import { type Provisioning, provisionTools, type Tools } from './tools.ts'
import { frozenTree, installTree, isReleaseOf, resolveTree } from './tree.ts'
import { unpackWheel, wheelOf } from './wheel/index.ts'
import { downloadWheel } from './wheel/package-index.ts'

export interface DshRequest extends Provisioning {
  /** `--dsh`. */
  named?: string
  /** Ignore the user's own dsh, and an earlier choice to read the release from a clone. */
  pinned?: boolean
  /** `--source`: one of ours, of whichever line that gives. Left out, the home keeps its line. */
  source?: 'wheel' | 'npm' | 'git'
  /** With `source: 'git'`. */
  git?: GitChoice
}

export interface Provisioned {
  dsh: Dsh
  pnpm: Pnpm
  git?: GitChoice
}

/** A clone is of the pinned tag unless the user names another. */
export const LINE_OF_SOURCE = { wheel: '0.2', git: '0.2', npm: '0.1' } as const

/** The tools are installed while it is unpacked, and not sooner, so that a failed download leaves nothing. */
async function installWheel(folder: string, pin: WheelPin, tools: () => Promise<Tools>, progress: ShowProgress) {
  const wheel = wheelOf(pin)
  const bytes = await downloadWheel(wheel, progress)
  await interruptible(() => allFinished<unknown>([unpackWheel(folder, wheel, bytes, progress), tools()]))
}

async function installRelease(folder: string, release: Release, tools: () => Promise<Tools>, progress: ShowProgress) {
  const lock = readLock()
  if (isReleaseOf(release, lock)) return installWheel(folder, lock, tools, progress)
  const { node, pnpm } = await tools()
  const installer = { node: node.path, pnpm, progress }
  if (isReleaseOf(release, lock.npm)) {
    progress(`Installing dsh ${release.version} from its frozen lockfile (about 275 MB, once)`)
    return installTree(folder, lock.npm, frozenTree(lock.npm), installer)
  }
  progress(`Installing the published dsh ${release.version}, at the versions that the clone names`)
  return installTree(folder, release, await resolveTree(folder, release, installer), installer)
}

const runnable = (install: Install | undefined) => (install && existsSync(install.entry) ? install : undefined)

/** The clone that is asked for, or else the one that the home last used. */
function gitChoice({ home, pinned, source, git = {} }: DshRequest): GitChoice | undefined {
  if (source) return source === 'git' ? git : undefined
  return pinned ? undefined : readRemembered(home)?.git
}

/** The dsh that we would install for a request: where it lies, and how to install it. */
function ourDsh(request: DshRequest) {
  const { home, source, progress } = request
  const line: Line = source ? LINE_OF_SOURCE[source] : lineToInstall(home)
  const pin = pinOf(line)
  const git = gitChoice(request)
  const folder = git ? gitFolder(line, git) : pinnedFolder(line)
  const find = () => runnable(installAt(folder, git ? 'git' : 'pinned'))
  function install(tools: () => Promise<Tools>): Promise<void> {
    const isWhole = () => Boolean(find())
    return stageFolder(folder, isWhole, async (staged) => {
      const clone = git && (await cloneRelease(cloneFolder(staged), git, pin, progress))
      await installRelease(staged, clone?.release ?? pin, tools, progress)
      writeReceipt(staged, clone?.commit)
    })
  }
  return { pin, git, folder, find, install }
}

/** pip's executable holds its own Node, so only pnpm may need a newer one than ours. */
function nodeNeeded(install: Install): string {
  const pnpm = install.executable ? findPnpm(process.execPath) : undefined
  return pnpm?.version.startsWith('10.') ? '*' : nodeRange(install)
}

/** The dsh for a home, installing whatever it lacks. The user's own dsh is used as it is. */
export async function provisionDsh(request: DshRequest): Promise<Provisioned> {
  const { home, named, pinned, source, mayInstall } = request
  const ours = ourDsh(request)
  const found = pinned || source ? undefined : runnable(findInstall(home, named))
  // One that we installed for an earlier pin is replaced by the current pin of its line.
  const isOutdated = found && isOurs(found) && mayInstall && basename(found.location) !== basename(ours.folder)
  const present = isOutdated || !found ? ours.find() : found
  if (!present && !mayInstall) {
    const fix = 'Install it yourself and pass --dsh, or leave out --no-upstream-build.'
    throw new Failure('dsh', 'dsh was not found, and --no-upstream-build forbids installing it.', fix)
  }

  const range = present ? nodeNeeded(present) : ours.pin.node
  let provisioning: Promise<Tools> | undefined
  const tools = () => (provisioning ??= provisionTools(range, request))
  if (!present) await ours.install(tools)
  const install = present ?? ours.find()
  if (!install) throw new Failure('dsh', 'pnpm reported success, but dsh is not there.', 'Check your pnpm settings.')
  const { node, pnpm } = await tools()
  const git = install.source === 'git' ? ours.git : undefined
  return { dsh: { ...install, node: node.path, nodeVersion: node.version }, pnpm, git }
}
