import type { Session } from '../../lib/dsh/session.ts'
import type { RouterConfig } from './config.ts'
import type { Decision } from './decide.ts'

export interface RouterService {
  config: RouterConfig
  /** Which candidate would serve this session now, and why. Sends and records nothing. Absent while the router is idle. */
  decide: ((session: Session) => Promise<Decision>) | undefined
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeRouter: RouterService
  }
}
