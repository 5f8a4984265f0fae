import type { WorkflowPolicyConfig } from './config.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeWorkflowPolicy: { config: WorkflowPolicyConfig }
  }
}
