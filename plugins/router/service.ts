import type { RouterConfig } from './config.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeRouter: { config: RouterConfig }
  }
}
