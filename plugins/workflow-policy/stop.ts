import type { Context } from '@deepseek-ai/cordis'
import { stopMessage } from '../../lib/stop-message.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import { auditor } from '../shared/audit.ts'
import { Config } from './config.ts'

export interface Stop {
  rule: string
  /** Why, and the next step. */
  reason: string
}

export const record = (ctx: Context, event: AuditEvent): void => auditor(ctx, Config.row)(event)

/** Records a stop, and returns the words for it. */
export function stop(ctx: Context, { rule, reason }: Stop, where: Omit<AuditEvent, 'event'>): string {
  record(ctx, { event: 'decision', decision: 'deny', rule, ...where })
  return stopMessage(rule, reason)
}
