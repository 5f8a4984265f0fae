import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../../lib/store/locations.ts'
import { allFinished, runChild } from '../../os/child.ts'
import { Failure, isFailure } from '../../os/failure.ts'
import { findOnPath, isProgram } from '../../os/search-path.ts'
import { stageFolder } from '../../os/staged-folder.ts'
import { type PinnedPackage, PLATFORM, readLock } from '../lock.ts'
import { findNode, type NodeProgram, nodesIn, nodeVersion } from '../node.ts'
import { findPnpm, NODE_VARIABLE, PNPM_RANGE, type Pnpm, privatePnpm } from '../pnpm.ts'
import { readRemembered } from '../remembered.ts'
import { PRIVATE_NODE_MAJOR, privateNodeFolder, privatePnpmFolder } from '../runtime-folder.ts'
import { mendMovedNode, withCondaNode } from './conda.ts'
import { type InstallStep, runStep, type ShowProgress } from './step.ts'

interface PinnedTools {
  pnpm: PinnedPackage
  /** By `platform-arch`. */
  node: Record<string, PinnedPackage>
}

export const pinnedTools = (): PinnedTools =>
  JSON.parse(readFileSync(join(packageRoot, 'runtime', 'tools.json'), 'utf8'))

/** Installs one package through the user's npm, which knows their registry and proxy and checks the hash. */
export async function installPackage(
  folder: string,
  { name, version, integrity }: PinnedPackage,
  step: Omit<InstallStep, 'name'>,
): Promise<string> {
  const [npm] = findOnPath('npm')
  if (!npm) throw new Failure(step.id, `Installing ${name} needs npm, which is not on PATH.`, step.fix)
  const manifest = { private: true, dependencies: { [name]: version } }
  const lock = { lockfileVersion: 3, packages: { '': manifest, [`node_modules/${name}`]: { version, integrity } } }
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest))
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify(lock))
  const flags = [
    '--ignore-scripts',
    '--no-bin-links',
    '--no-engine-strict',
    '--no-audit',
    '--no-fund',
    '--no-update-notifier',
  ]
  // `npx` hands its own settings down, so say where this goes.
  await runStep(npm, ['ci', '--prefix=.', '--global=false', ...flags], { ...step, name: 'npm ci', cwd: folder })
  return join(folder, 'node_modules', name)
}

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda']
const NODE_FIX = `Install Node ${PRIVATE_NODE_MAJOR} yourself and put it on PATH, then run this again.`

async function fromNpm(prefix: string, progress: ShowProgress): Promise<void> {
  const pinned = pinnedTools().node[PLATFORM]
  if (!pinned) throw new Failure('node', `No build of Node is pinned for ${PLATFORM}.`, NODE_FIX)
  progress(
    `Installing a private Node ${pinned.version} from the npm package ${pinned.name}: ` +
      "a community build, not the Node.js project's own, pinned by hash",
  )
  renameSync(await installPackage(`${prefix}-download`, pinned, { id: 'node', fix: NODE_FIX, progress }), prefix)
}

const holdsNode = (prefix = privateNodeFolder()) => nodesIn(prefix).some(nodeVersion)

const stageNode = (install: (prefix: string) => Promise<void>) =>
  stageFolder(privateNodeFolder(), holdsNode, async (prefix) => {
    await install(prefix)
    if (!holdsNode(prefix)) throw new Failure('node', 'That Node does not run on this system.', NODE_FIX)
  })

function fromCondaForge(client: string, progress: ShowProgress): Promise<void> {
  progress(`Installing a private Node ${PRIVATE_NODE_MAJOR}, conda-forge's build`)
  const linkTo = (prefix: string) => stageNode(async (link) => symlinkSync(prefix, link, 'junction'))
  return withCondaNode(client, { id: 'node', fix: NODE_FIX, progress }, linkTo)
}

/** conda-forge's build where a conda client can fetch it, else the community's on npm. */
export async function installNode(progress: ShowProgress): Promise<void> {
  const [client] = CONDA_CLIENTS.flatMap((name) => findOnPath(name))
  try {
    if (client) return await fromCondaForge(client, progress)
  } catch (error) {
    if (!isFailure(error) || error.step !== 'node') throw error
    progress(error.message)
  }
  await stageNode((prefix) => fromNpm(prefix, progress))
}

/** npm's own shims would run pnpm on the first Node on PATH, which may be too old for it. */
const SHIMS = {
  pnpm: [
    '#!/bin/sh',
    'basedir=${0%/*}',
    `exec "\${${NODE_VARIABLE}:-node}" "$basedir/../node_modules/pnpm/bin/pnpm.mjs" "$@"\n`,
  ].join('\n'),
  'pnpm.cmd': [
    '@setlocal',
    `@if not defined ${NODE_VARIABLE} set "${NODE_VARIABLE}=node"`,
    `@"%${NODE_VARIABLE}%" "%~dp0..\\node_modules\\pnpm\\bin\\pnpm.mjs" %*\r\n`,
  ].join('\r\n'),
}

export function installPnpm(progress: ShowProgress): Promise<void> {
  const { pnpm } = pinnedTools()
  const isWhole = () => isProgram(privatePnpm())
  progress(`Installing a private pnpm ${pnpm.version}`)
  return stageFolder(privatePnpmFolder(readLock()), isWhole, async (folder) => {
    const fix = `Install pnpm ${pnpm.version} yourself and put it on PATH, then run this again.`
    await installPackage(folder, pnpm, { id: 'pnpm', fix, progress })
    mkdirSync(join(folder, 'bin'))
    for (const [name, text] of Object.entries(SHIMS)) writeFileSync(join(folder, 'bin', name), text, { mode: 0o755 })
  })
}

export interface Provisioning {
  home: string
  /** False under `--no-upstream-build`. */
  mayInstall: boolean
  progress: ShowProgress
}

export interface Tools {
  node: NodeProgram
  pnpm: Pnpm
}

const forbidden = (step: string, missing: string) =>
  new Failure(
    step,
    `${missing} was not found, and --no-upstream-build forbids installing it.`,
    'Install it yourself and put it on PATH, or leave out --no-upstream-build.',
  )

/** A version manager's shim runs another Node in another folder, so it is the program behind it that we keep. */
async function behindShim(node: NodeProgram | undefined, home: string): Promise<NodeProgram | undefined> {
  if (!node || [process.execPath, readRemembered(home)?.node].includes(node.path)) return node
  const path = (await runChild(node.path, ['-p', 'process.execPath'])).stdout.trim()
  return isProgram(path) ? { ...node, path } : node
}

/** A Node in `range` and a pnpm: the machine's where it has them, else private ones. */
export async function provisionTools(range: string, { home, mayInstall, progress }: Provisioning): Promise<Tools> {
  mendMovedNode()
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
