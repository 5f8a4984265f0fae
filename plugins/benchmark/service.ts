import type { Session } from '../../lib/dsh/session.ts'
import type { BenchmarkConfig } from './config.ts'

/** What the runs on one route add up to. The means count recent runs for more. */
export interface Performance {
  /** How many runs have a score. */
  samples: number
  /** The part of the mean score that has a verifier PASS behind it. */
  evidencedQuality: number
  /** The rest of the mean score. */
  unevidencedQuality: number
  /** The share of runs that the route saw through to an answer. */
  reliability: number
  callLatencyMs: number | undefined
}

export interface BenchmarkService {
  config: BenchmarkConfig
  /** The task class of the session's running turn. */
  taskCategory(session: Session): string
  /** For a route named `PROVIDER/MODEL`, in one task class or across all. Undefined before its first run. */
  performance(route: string, taskCategory?: string): Performance | undefined
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeBenchmark: BenchmarkService
  }
}
