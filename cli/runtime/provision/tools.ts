import { allFinished } from '../../os/all-finished.ts'
import { runChild } from '../../os/child.ts'
import { Failure } from '../../os/failure.ts'
import { isProgram } from '../../os/search-path.ts'
import { findNode, type NodeProgram } from '../node.ts'
import { findPnpm, PNPM_RANGE, type Pnpm } from '../pnpm.ts'
import { readRemembered } from '../remembered.ts'
import { installNode } from './node.ts'
import { installPnpm } from './pnpm.ts'
import type { Progress } from './step.ts'

export interface Provisioning {
  home: string
  /** False under `--no-upstream-build`. */
  mayInstall: boolean
  progress: Progress
}

export interface Tools {
  node: NodeProgram
  pnpm: Pnpm
}

export const forbidden = (step: string, missing: string): Failure =>
  new Failure(
    step,
    `${missing} was not found, and --no-upstream-build forbids installing it.`,
    `Install it yourself${step === 'dsh' ? ' and pass --dsh' : ' and put it on PATH'}, or leave out --no-upstream-build.`,
  )

/** A version manager's shim runs another Node in another folder, so it is the program behind it that we keep. */
async function behindShim(node: NodeProgram | undefined, home: string): Promise<NodeProgram | undefined> {
  if (!node || [process.execPath, readRemembered(home)?.node].includes(node.path)) return node
  const path = (await runChild(node.path, ['-p', 'process.execPath'])).stdout.trim()
  return isProgram(path) ? { ...node, path } : node
}

/** A Node in `range` and a pnpm: the machine's where it has them, else private ones. */
export async function provisionTools(range: string, { home, mayInstall, progress }: Provisioning): Promise<Tools> {
  let node = await behindShim(findNode(home, range), home)
  let pnpm = findPnpm(node?.path ?? process.execPath)
  if (node && pnpm) return { node, pnpm }
  if (!mayInstall) throw node ? forbidden('pnpm', `pnpm ${PNPM_RANGE}`) : forbidden('node', `Node ${range}`)

  await allFinished<unknown>([node ?? installNode(progress), pnpm ?? installPnpm(progress)])
  node ??= findNode(home, range)
  if (!node) throw new Failure('node', `This dsh needs Node ${range}.`, 'Install such a Node and put it on PATH.')
  pnpm ??= findPnpm(node.path)
  if (!pnpm) throw new Failure('pnpm', 'The private pnpm cannot be run.', 'Install pnpm and put it on PATH.')
  return { node, pnpm }
}
