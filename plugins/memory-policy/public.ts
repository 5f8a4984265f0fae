export { Config, type MemoryPolicyConfig } from './config.ts'
