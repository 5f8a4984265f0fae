import type { Effect } from '../../lib/command-guard/index.ts'
import type { Route } from '../../lib/dsh/model.ts'
import type { Session } from '../../lib/dsh/session.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import type { RunawayLimits } from '../../lib/runaways/limits.ts'
import type { Price } from '../../lib/spend/prices.ts'
import type { CostClass, Risk } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from './config.ts'
import type { RepositoryOf } from './repositories.ts'
import type { Secrets } from './secrets/secrets.ts'
import type { SiteOf } from './tools/sites.ts'

export interface Admission {
  admitted: boolean
  costClass: CostClass
  price: Price | undefined
  rule: string
  /** Why, and for a refusal the next step. */
  reason: string
}

export interface PolicyService {
  config: PolicyConfig
  /** Would a request on this route be let through now? Sends nothing and records nothing. */
  evaluateRoute(route: Route, sessionId?: string): Admission
  /** Hides the secrets in a text: the values that are known, and whatever the patterns find. */
  redact: Secrets['redact']
  classifyToolRisk(call: ToolCall): Risk
  /** Replaces the limits on loops and children, until the returned function is called. */
  setRunawayLimits(limits: RunawayLimits): () => void
  /** The policy file of the session's project, as it is now. */
  repositoryOf: RepositoryOf
  siteOf: SiteOf
  /** The resolved paths that a file tool or a command is known to act on. A program's own reads and writes are unknown. */
  pathsOf(call: ToolCall, session: Session | undefined): Effect[]
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremePolicy: PolicyService
  }
}
