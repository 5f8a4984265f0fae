import { executableBehind } from '../../../cli/runtime/executable.ts'
import { launcherPath } from '../../../lib/store/locations.ts'
import { call, scriptedModel } from '../../../test/rig/model.ts'
import { run, supreme } from '../../../test/rig/process.ts'
import { needsPip } from '../../../test/rig/programs.ts'
import { runtimeEnv } from '../../../test/rig/runtime.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'

const HEADLESS = ['--profile', 'headless']

/** Each as a user starts it. The turn reads a file, since the executable has no shell without bubblewrap. */
export const measure: Measure = async function* () {
  const { script, skip } = needsPip()
  const executable = !skip && executableBehind(script)
  if (!executable) throw new Error("This area needs pip's executable, which pip could not install.")
  const model = await scriptedModel([call('read', { file_path: 'note.txt' })])
  const cwd = scratch({ 'note.txt': 'A note.\n' })
  const shared = { ...model.env, PATH: runtimeEnv().PATH, NODE_COMPILE_CACHE: undefined }
  const ours = { ...shared, DSH_HOME: scratch() }
  const theirs = { ...shared, DSH_HOME: scratch(), PKG_NATIVE_CACHE_PATH: scratch() }
  await succeeding(supreme(['setup', '--source', 'wheel', '--composition', 'standard', ...HEADLESS], { env: ours }))
  const { governed, bare } = await race(
    {
      governed: () => succeeding(run(launcherPath(ours.DSH_HOME), ['dsh', ...HEADLESS, 'task'], { cwd, env: ours })),
      bare: () => succeeding(run(executable, [...HEADLESS, 'task'], { cwd, env: theirs })),
    },
    15,
  )
  model.close()
  yield ratio("A governed turn through the launcher / a bare one on the wheel's executable", governed, bare, {
    atMost: 1,
  })
}
