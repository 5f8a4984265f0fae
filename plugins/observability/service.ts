import type { ObservabilityConfig } from './config.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeObservability: { config: ObservabilityConfig }
  }
}
