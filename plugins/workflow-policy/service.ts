import type { Session } from '../../lib/dsh/session.ts'
import type { WorkflowPolicyConfig } from './config.ts'
import type { Progress } from './progress/fold.ts'

export interface WorkflowPolicyService {
  config: WorkflowPolicyConfig
  /** How the session's latest tool call went, and whether it got the work any further. */
  progress(session: Session): Pick<Progress, 'execution' | 'effect'>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeWorkflowPolicy: WorkflowPolicyService
  }
}
