import type { Context } from '@deepseek-ai/cordis'
import type { AuditEvent } from '../../lib/store/audit.ts'

export type Audit = (event: AuditEvent) => void

declare module '@deepseek-ai/cordis' {
  interface Events {
    'supreme/audit'(event: AuditEvent): void
  }
}

/** Records to the audit log where the composition has one. Record each stop as event `decision`, with its rule. */
export const auditor =
  (ctx: Context, plugin: string): Audit =>
  (event) =>
    ctx.emit('supreme/audit', { plugin, ...event })
