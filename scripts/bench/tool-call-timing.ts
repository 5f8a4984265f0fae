import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type HomeOptions, linkedHome } from '../../test/rig/home.ts'
import { runtimeEnv } from '../../test/rig/runtime.ts'
import { scratch } from '../../test/rig/scratch.ts'
import { HEADLESS } from './as-installed.ts'
import { median, succeeding } from './harness.ts'
import type { Plan, Readings } from './tool-call-driver.ts'

/** Sends batches of calls through a real dsh, by default an ungoverned one. */
export async function driveToolCalls(
  options: HomeOptions = { composition: 'none' },
  size: Omit<Plan, 'report'> = { batches: 6, callsInBatch: 1000 },
): Promise<Readings> {
  const report = join(scratch(), 'readings.json')
  const driver = {
    id: 'driver',
    name: new URL('tool-call-driver.ts', import.meta.url).href,
    config: { ...size, report },
  }
  const rows = [...['headless-startup', 'headless-runner'].map((id) => ({ id, disabled: true })), { insert: [driver] }]
  const { startDsh, supreme } = linkedHome({ ...options, rows })
  const throughCli = () => supreme(['dsh', ...HEADLESS], { env: runtimeEnv(options.source) })
  await succeeding(options.composition === 'none' ? startDsh(HEADLESS).done : throughCli())
  return JSON.parse(readFileSync(report, 'utf8'))
}

/** Median milliseconds of one call, once warm. */
export const callMs = (runs: Readings[], kind: keyof Readings = 'plain'): number =>
  median(runs.flatMap((run) => run[kind].slice(1).map(({ ms }) => ms)))
