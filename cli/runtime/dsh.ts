import { dirname } from 'node:path'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { bundlePath, preloading } from '../os/bundles.ts'
import { type ChildOptions, type ChildResult, runChild } from '../os/child.ts'
import { Failure } from '../os/failure.ts'
import { withPath } from '../os/search-path.ts'
import { findInstall, type Install, releaseLine } from './install.ts'
import { pinOf, readLock } from './lock.ts'
import { findNode, type NodeProgram } from './node.ts'
import { NODE_VARIABLE, pnpmEnvironment, privatePnpm } from './pnpm.ts'

/** An install of dsh, with a Node that can run it. pip's executable holds its own, and then this one is for pnpm. */
export interface Dsh extends Install {
  node: string
  nodeVersion: string
}

export const nodeRange = (install?: Install): string =>
  install ? (install.engines ?? pinOf(releaseLine(install)).node) : readLock().node

/** A Node for a dsh. pip's executable can do without one in range. */
export function nodeFor(home: string, install: Install | undefined): NodeProgram | undefined {
  const node = findNode(home, nodeRange(install))
  return node ?? (install?.executable ? { path: process.execPath, version: process.versions.node } : undefined)
}

/** The dsh for a home, from what is already on the machine. `named` is the value of `--dsh`. */
export function findDsh(home: string, named?: string): Dsh {
  const install = findInstall(home, named)
  const fix = () => `Run: ${supremeCommand(home, 'setup', ...(named ? ['--dsh', named] : []))}`
  if (!install) throw new Failure('dsh', 'No dsh is installed.', fix())
  const node = nodeFor(home, install)
  if (!node) throw new Failure('node', `dsh needs Node ${nodeRange(install)}, and none was found.`, fix())
  return { ...install, node: node.path, nodeVersion: node.version }
}

/** The agent's commands inherit PATH, so outside `dsh plugin` our tools come last and never shadow a project's. */
export function dshEnvironment({ node, executable }: Dsh, home: string, args: readonly string[]): NodeJS.ProcessEnv {
  const tools = args[0] === 'plugin' ? pnpmEnvironment(node) : withPath([node, privatePnpm()].map(dirname), 'last')
  return { ...tools, ...(executable && preloading('preload')), [NODE_VARIABLE]: node, DSH_HOME: home }
}

/** How a dsh is started: the program, and all of its arguments. */
export const dshCommand = ({ executable, node, entry }: Dsh, args: readonly string[]): [string, string[]] =>
  executable ? [executable, [...args]] : [node, [bundlePath('start'), entry, ...args]]

/** Runs dsh on a home and captures what it prints. `options.env` is added to its environment. */
export const runDsh = (dsh: Dsh, home: string, args: string[], options: ChildOptions = {}): Promise<ChildResult> =>
  runChild(...dshCommand(dsh, args), { ...options, env: { ...dshEnvironment(dsh, home, args), ...options.env } })
