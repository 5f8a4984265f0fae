import type { Agent } from '../../lib/dsh/agent.ts'
import type { Session } from '../../lib/dsh/session.ts'
import type { VerificationStatus } from '../../lib/vocabulary.ts'
import type { VerifierConfig } from './config.ts'

/** One run of one validator. */
export interface Verification {
  sessionId: string
  turn: number
  /** Counts this validator's runs in this session, from 1. */
  attempt: number
  validatorId: string
  required: boolean
  status: VerificationStatus
  reasonCode: string
  /** What was seen, for the model. It may quote a file or a command's output, so keep it out of records. */
  detail: string
  /** The hash of what was judged. Absent when it could not be read. */
  artifactHash: string | undefined
  durationMs: number
}

export interface LatestVerification extends Verification {
  /** False once what was judged has changed. */
  fresh: boolean
}

export interface VerifierService {
  config: VerifierConfig
  /** With the validators of the session's project, if its file is trusted. */
  configOf(session: Session): VerifierConfig
  /** The latest result of each validator that has run in this session. */
  evidence(session: Session): Promise<LatestVerification[]>
  /** Runs every declared validator now. Empty when none is declared. */
  verify(agent: Agent, signal: AbortSignal): Promise<Verification[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    supremeVerifier: VerifierService
  }
  interface Events {
    'supreme/verification'(verification: Verification): void
  }
}
