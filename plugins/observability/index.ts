import type { Context } from '@deepseek-ai/cordis'
import { operatorVariables } from '../../lib/dsh/home.ts'
import { rootSessionId, sessionById } from '../../lib/dsh/session.ts'
import { isProbe, stateDir } from '../../lib/store/locations.ts'
import { type Audit, onModelCall } from '../shared/audit.ts'
import { auditLifecycle, modelCallEvent, toolRunEvent, watchToolRuns } from './audit-events.ts'
import { openAuditLog } from './audit-log.ts'
import { Config, isTraced, type ObservabilityConfig } from './config.ts'

export const name = Config.row
export { Config }

export async function apply(ctx: Context, config: ObservabilityConfig): Promise<void> {
  const env = operatorVariables(ctx)
  const tracing = isTraced(config, env) && !isProbe() ? await import('./traces/index.ts') : undefined
  const log = openAuditLog(stateDir(), config)
  const record: Audit = (event) => {
    const session = sessionById(ctx, event.sessionId)
    const root = session && rootSessionId(ctx, session)
    log.record(root && root !== event.sessionId ? { ...event, rootSessionId: root } : event)
  }
  const traces = tracing?.exportTraces(ctx, config, env, record)

  ctx.on('supreme/audit', record)
  auditLifecycle(ctx, record)
  // A script may read the log, or kill dsh, as soon as its turn has ended.
  ctx.on('session/event', (_session, { type }) => {
    if (type === 'turn/end') log.flush()
  })
  onModelCall(ctx, (call) => record(modelCallEvent(call)))
  watchToolRuns(ctx, (run) => {
    record(toolRunEvent(run))
    traces?.addToolRun(run)
  })
  ctx.effect(() => {
    // dsh exits without disposing plugins when it is interrupted twice.
    process.on('exit', log.close)
    return async () => {
      // First, since the SDK kills a dsh that takes two seconds to stop.
      log.flush()
      await traces?.close()
      process.off('exit', log.close)
      log.close()
    }
  })

  ctx.on('supreme/audit-stats', () => ({ ...log.stats(), droppedSpans: traces?.dropped() ?? 0 }))
  ctx.provide('supremeObservability', { config })
}
