import type { Context } from '@deepseek-ai/cordis'
import { stateDir } from '../../lib/store/locations.ts'
import { runsFolder } from '../../lib/store/runs.ts'
import { codeOf } from '../../lib/values.ts'
import { auditor } from '../shared/audit.ts'
import { type BenchmarkConfig, Config } from './config.ts'
import { History } from './history.ts'
import { recordRuns } from './recorder.ts'

export const name = Config.row
export { Config }

export function apply(ctx: Context, config: BenchmarkConfig): void {
  const audit = auditor(ctx, name)
  const history = new History(runsFolder(stateDir()), config.halfLifeMs, (error) =>
    audit({ event: 'run_store_error', errorClass: String(codeOf(error) ?? 'UNKNOWN') }),
  )
  ctx.provide('supremeBenchmark', {
    config,
    taskCategory: recordRuns(ctx, config, (run) => history.append(run)),
    performance: (route, taskCategory) => history.performance(route, taskCategory),
  })
}
