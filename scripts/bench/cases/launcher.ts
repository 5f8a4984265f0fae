import { executableBehind } from '../../../cli/runtime/executable.ts'
import { call, scriptedModel } from '../../../test/rig/model.ts'
import { run } from '../../../test/rig/process.ts'
import { needsPip } from '../../../test/rig/programs.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { asUser, bareTurn, HEADLESS, installed, LINES } from '../as-installed.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'

const TASK = [...HEADLESS, 'task']

/** Each as a user starts it. The turn reads a file, since the executable has no shell without bubblewrap. */
export const measure: Measure = async function* () {
  const { script, skip } = needsPip()
  const executable = !skip && executableBehind(script)
  if (!executable) throw new Error("This area needs pip's executable, which pip could not install.")
  const model = await scriptedModel([call('read', { file_path: 'note.txt' })])
  const options = { cwd: scratch({ 'note.txt': 'A note.\n' }), env: model.env }
  const packed = asUser({ ...options, env: { ...model.env, DSH_HOME: scratch(), PKG_NATIVE_CACHE_PATH: scratch() } })

  const contenders: Record<string, () => unknown> = { executable: () => succeeding(run(executable, TASK, packed)) }
  for (const { source } of LINES) {
    const { viaLauncher, viaPackage } = await installed(source)
    contenders[`bare ${source}`] = bareTurn(source, options)
    contenders[`launcher ${source}`] = () => viaLauncher(['dsh', ...TASK], options)
    contenders[`package ${source}`] = () => viaPackage(['dsh', ...TASK], options)
  }
  const times = await race(contenders, 11)
  model.close()

  for (const { source, line } of LINES) {
    const ms = (way: string) => times[`${way} ${source}`] ?? Number.NaN
    const turn = `A governed turn on dsh ${line} through the launcher`
    yield ratio(`${turn}, against bare dsh`, ms('launcher'), ms('bare'), { atMost: 1 })
    yield ratio(`${turn}, against the wheel's executable`, ms('launcher'), times.executable ?? 0, { atMost: 0.85 })
    yield ratio(`The same with a second Node, as under \`npx supreme\`, against bare dsh`, ms('package'), ms('bare'))
  }
}
