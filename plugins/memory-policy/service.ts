import type { MemoryPolicyConfig } from './config.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeMemoryPolicy: { config: MemoryPolicyConfig }
  }
}
