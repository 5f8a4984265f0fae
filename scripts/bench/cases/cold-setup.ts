import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { readPack, tarballOf } from '../../../cli/profile/bundle/pack.ts'
import { DSH_PACKAGE, readLock } from '../../../cli/runtime/lock.ts'
import { frozenTree, writeProject } from '../../../cli/runtime/provision/tree.ts'
import { grantRoute } from '../../../lib/spend/grants.ts'
import { supremeDir } from '../../../lib/store/locations.ts'
import { STOCK_ROUTE } from '../../../test/rig/home.ts'
import { scriptedModel } from '../../../test/rig/model.ts'
import { run, supreme } from '../../../test/rig/process.ts'
import { runtime, runtimeEnv } from '../../../test/rig/runtime.ts'
import { scratch, writeFiles } from '../../../test/rig/scratch.ts'
import { HEADLESS } from '../as-installed.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'

const COLD_ROUNDS = 3
const lock = readLock().npm

/** Node and pnpm are there for every contender. No package, cache, profile or compiled code is. */
function emptyMachine() {
  const root = scratch()
  const env = {
    PATH: runtimeEnv().PATH,
    DSH_HOME: join(root, 'home'),
    SUPREME_RUNTIME_DIR: join(root, 'runtime'),
    NODE_COMPILE_CACHE: undefined,
    npm_config_cache: join(root, 'npm'),
    pnpm_config_store_dir: join(root, 'store'),
    pnpm_config_cache_dir: join(root, 'cache'),
  }
  return { root, env }
}

const coldSetup = (source: string) =>
  succeeding(supreme(['setup', '--source', source, ...HEADLESS], { env: emptyMachine().env }))

/** By hand: install dsh in some way, add the bundle, and boot the profile for one turn. */
async function byHand(tarball: string, prepare: (project: string) => string[]): Promise<void> {
  const { root, env } = emptyMachine()
  const project = join(root, 'dsh')
  await succeeding(run('pnpm', [...prepare(project), '--ignore-scripts'], { cwd: project, env }))
  const model = await scriptedModel()
  const entry = join(project, 'node_modules', DSH_PACKAGE, 'lib/bin.js')
  const dsh = (...args: string[]) => run(runtime().node, [entry, ...args], { env: { ...env, ...model.env } })
  await succeeding(dsh('plugin', ...HEADLESS, 'add', tarball))
  grantRoute(supremeDir(env.DSH_HOME), STOCK_ROUTE, { dailyUsd: 10 })
  await succeeding(dsh(...HEADLESS, 'task'))
  model.close()
}

function frozenInstall(project: string): string[] {
  writeProject(project, lock)
  writeFileSync(join(project, 'pnpm-lock.yaml'), frozenTree(lock))
  return ['install', '--frozen-lockfile']
}

/** With the framework held back, since a plain `pnpm add` gives a dsh that cannot boot. */
function pnpmAdd(project: string): string[] {
  writeFiles(project, { 'package.json': '{}', 'pnpm-workspace.yaml': JSON.stringify({ overrides: lock.framework }) })
  return ['add', `${DSH_PACKAGE}@${lock.version}`]
}

export const measure: Measure = async function* () {
  const tarball = join(scratch({ 'bundle.tgz': tarballOf(readPack()) }), 'bundle.tgz')
  const cold = await race(
    {
      wheel: () => coldSetup('wheel'),
      npm: () => coldSetup('npm'),
      steps: () => byHand(tarball, frozenInstall),
      pnpmAdd: () => byHand(tarball, pnpmAdd),
    },
    COLD_ROUNDS,
  )
  yield ratio('Cold setup from the wheel / from npm', cold.wheel, cold.npm, { atMost: 1 })
  yield ratio('Cold setup from npm / frozen install, plugin add and one turn', cold.npm, cold.steps, { atMost: 1.3 })
  yield ratio('pnpm add of dsh, plugin add and one turn / cold setup from npm', cold.pnpmAdd, cold.npm, { atLeast: 2 })
}
