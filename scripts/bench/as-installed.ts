/** dsh and `supreme` as a user has them, for the figures that compare the two. */
import { launcherPath } from '../../lib/store/locations.ts'
import { homeAt } from '../../test/rig/home.ts'
import { type RunOptions, run, supreme } from '../../test/rig/process.ts'
import { runtimeEnv } from '../../test/rig/runtime.ts'
import { scratch } from '../../test/rig/scratch.ts'
import { succeeding } from './harness.ts'

export const LINES = [
  { source: 'wheel', line: '0.2' },
  { source: 'npm', line: '0.1' },
] as const

export const HEADLESS = ['--profile', 'headless']

/** The tests give every Node a compile cache, which a user's dsh does not have. */
export const asUser = ({ env, ...options }: RunOptions = {}): RunOptions => ({
  ...options,
  env: { PATH: runtimeEnv().PATH, NODE_COMPILE_CACHE: undefined, ...env },
})

/** A turn of the pinned dsh alone, on the Node that `setup` gives it. */
export function bareTurn(source: string, options: RunOptions) {
  const { startDsh } = homeAt(scratch(), scratch(), source)
  return () => succeeding(startDsh([...HEADLESS, 'task'], asUser(options)).done)
}

/** A home that `setup` has made on the pinned dsh. */
export async function installed(source: string, flags = ['--composition', 'standard', ...HEADLESS]) {
  const home = scratch()
  const viaPackage = (args: string[], options?: RunOptions) =>
    succeeding(supreme(['--home', home, ...args], asUser(options)))
  await viaPackage(['setup', '--source', source, ...flags])
  return {
    home,
    /** As `npx supreme` runs it, on this Node. */
    viaPackage,
    viaLauncher: (args: string[], options?: RunOptions) => succeeding(run(launcherPath(home), args, asUser(options))),
  }
}
