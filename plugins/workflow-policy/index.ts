import type { Context } from '@deepseek-ai/cordis'
import { auditor } from '../shared/audit.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'
import { limitDelegation } from './delegation/index.ts'
import { watchProgress } from './progress/index.ts'

export const name = Config.row
export const inject = ['tools', 'supremePolicy']
export { Config }

export async function apply(ctx: Context, config: WorkflowPolicyConfig): Promise<void> {
  const audit = auditor(ctx, Config.row)
  limitDelegation(ctx, config, audit)
  watchProgress(ctx, config.progress, audit)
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
