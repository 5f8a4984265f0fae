/**
 * conda writes the folder that it installs in into its programs. A Node that is moved from there still runs, but no
 * longer finds the system's certificates or OpenSSL's modules.
 */
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { realPath } from '../../../lib/paths.ts'
import { runtimeFolder } from '../../../lib/store/locations.ts'
import { keepStaging, removeFolder, stagingBeside } from '../../os/staged-folder.ts'
import { PRIVATE_NODE_MAJOR, privateNodeFolder } from '../runtime-folder.ts'
import { type InstallStep, runStep } from './step.ts'

const WHY_KEPT = `node-${PRIVATE_NODE_MAJOR}, beside this folder, needs it: conda wrote this path into that Node.\n`

/** Installs Node in a folder where it can stay. `use` is given that folder, which is kept if it becomes our Node's. */
export async function withCondaNode(
  client: string,
  step: Omit<InstallStep, 'name'>,
  use: (prefix: string) => Promise<void>,
): Promise<void> {
  const staging = stagingBeside(privateNodeFolder(), 'conda')
  const prefix = join(staging, 'node')
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge']
  try {
    await runStep(client, [...args, `nodejs=${PRIVATE_NODE_MAJOR}`], { ...step, name: client })
    await use(prefix)
  } finally {
    if (realPath(privateNodeFolder()) === realPath(prefix)) keepStaging(staging, WHY_KEPT)
    else removeFolder(staging)
  }
}

/** An earlier release moved its Node. A link in the old place mends that, with no download and under a running dsh too. */
export function mendMovedNode(): void {
  const buildNotes = join(privateNodeFolder(), 'lib/pkgconfig/libcrypto.pc')
  const prefix = existsSync(buildNotes) && readFileSync(buildNotes, 'utf8').match(/^prefix=(.+)$/m)?.[1]
  if (!prefix || existsSync(prefix)) return
  const staging = dirname(prefix)
  // The runtime folder itself may have been moved since, and nothing is written outside it.
  if (realPath(dirname(staging)) !== realPath(runtimeFolder())) return
  try {
    mkdirSync(staging, { recursive: true })
    keepStaging(staging, WHY_KEPT)
    symlinkSync(realPath(privateNodeFolder()), prefix, 'junction')
  } catch {
    // Another setup has just made the link, or the folder is read-only. The Node runs either way.
  }
}
