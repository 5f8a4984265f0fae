import type { Context } from '@deepseek-ai/cordis'
import { auditor } from '../shared/audit.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'

export const name = Config.row
export const inject = ['tools', 'supremePolicy']
export { Config }

export async function apply(ctx: Context, config: WorkflowPolicyConfig): Promise<void> {
  const audit = auditor(ctx, Config.row)
  const { progress } = config
  ctx.effect(() => ctx.supremePolicy.setRunawayLimits({ ...config, circuit: progress.circuit }))
  if (config.allowedSubagentProviders) {
    const { limitProviders } = await import('./providers.ts')
    limitProviders(ctx, config.allowedSubagentProviders, audit)
  }
  if (config.subagentTimeoutMs ?? config.workflowTimeoutMs) {
    const { limitTime } = await import('./timeouts.ts')
    limitTime(ctx, config, audit)
  }
  if (progress.reconcile.length + progress.investigate.length > 0) {
    const { enforceContracts } = await import('./contracts.ts')
    enforceContracts(ctx, progress, audit)
  }
  if (config.allowedPaths.length + config.blockedPaths.length > 0) {
    const { scopePaths } = await import('./path-scope.ts')
    scopePaths(ctx, config, audit)
  }
  if (config.allowedContacts.length > 0) {
    const { checkContacts } = await import('./contacts.ts')
    checkContacts(ctx, config, audit)
  }
  if (config.maxRiskLevel !== 'HIGH' || config.approvalRequiredFor.length > 0) {
    const { auditOverreach } = await import('./overreach.ts')
    auditOverreach(ctx, config, audit)
  }
  if (config.requireVerifierPassOnClose) {
    const { gateClose } = await import('./close-gate.ts')
    gateClose(ctx, audit)
  }
  ctx.provide('supremeWorkflowPolicy', { config })
}
