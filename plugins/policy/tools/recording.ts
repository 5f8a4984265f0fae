import type { Context } from '@deepseek-ai/cordis'
import { GUARD_RULES } from '../../../lib/command-guard/index.ts'
import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import type { Language } from '../../../lib/stop-message.ts'
import { getOrSet } from '../../../lib/values.ts'
import { type Audit, callFields, type StopReport } from '../../shared/audit.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { Violation } from './facts.ts'
import { findingsOf } from './judge.ts'
import { type CallVerdict, type PendingCall, reasonsForPerson } from './verdict.ts'

/** A guard rule under `monitor` is on trial, so it is listed. The checks that only record by default would drown it. */
function trialReports(violations: readonly Violation[], language: Language): StopReport[] {
  const byRule = new Map<string, Violation[]>()
  for (const violation of violations)
    if (violation.monitored && Object.hasOwn(GUARD_RULES, violation.rule))
      getOrSet(byRule, violation.rule, () => []).push(violation)
  return [...byRule].flatMap(([rule, [first, ...others]]) =>
    first ? { rule, reason: reasonsForPerson([first, ...others], language), outcome: 'monitored' } : [],
  )
}

/** Gives each verdict to the audit log and, if a person should see it, to the record of stops. */
export function recordVerdicts(ctx: Context, audit: Audit, languageFor: (call: ToolExecution) => Language) {
  /** These say that their call ran, and a later guard may yet stop it. */
  const dueOnRun = new WeakMap<ToolExecution, StopReport[]>()

  function reportRun(call: ToolExecution, next: () => Promise<ToolResult>): Promise<ToolResult> {
    for (const report of dueOnRun.get(call) ?? [])
      ctx.emit('supreme/stop', { ...report, call }, { event: 'decision', ...callFields(call) })
    return next()
  }
  onEveryCall(ctx, 'tools/execute', reportRun, { prepend: true })

  return (call: ToolExecution, { message, report, ...verdict }: CallVerdict, pending?: PendingCall): void => {
    const violations = pending?.violations ?? []
    const findings = pending && findingsOf(pending)
    const about = { event: 'decision', ...callFields(call), risk: pending?.facts?.risk, findings }
    if (findings) audit({ ...about, event: 'sensitive_arguments' })
    for (const { decision, rule, monitored } of violations)
      if (monitored) audit({ ...about, decision, rule, monitored })
    const detail = report?.outcome === 'auto-approved' ? 'by a plugin' : undefined
    if (verdict.rule) audit({ ...about, ...verdict, detail }, report && message ? { ...report, call } : undefined)
    if (!message && violations.length > 0)
      dueOnRun.set(call, [...trialReports(violations, languageFor(call)), ...(report ? [report] : [])])
  }
}
