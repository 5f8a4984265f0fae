export { Config, type WorkflowPolicyConfig } from './config.ts'
