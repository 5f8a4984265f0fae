import { stripVTControlCharacters } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import { type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { runInSession } from '../../lib/dsh/shell.ts'
import { currentTurn, lastReply } from '../../lib/dsh/transcript.ts'
import { redact } from '../../lib/secrets/redact.ts'
import { isProbe } from '../../lib/store/locations.ts'
import { printable } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import { auditor } from '../shared/audit.ts'
import type { ChangeTracker } from './changes.ts'
import { Config, type Validator, type VerifierConfig } from './config.ts'
import { type CheckResult, crashed } from './result.ts'
import type { LatestVerification, Verification } from './service.ts'
import { checkCommand, isCommand, openArtifact, type ValidatorScope } from './validators.ts'

const MAX_DETAIL_CHARS = 4000

/** A detail may quote a command's output. It reaches the model and the terminal past the policy's own redaction. */
const presentable = (detail: string, hide: (text: string) => string) =>
  printable(hide(stripVTControlCharacters(detail)))
    .slice(0, MAX_DETAIL_CHARS)
    .toWellFormed()

interface TimedResult extends CheckResult, Pick<Verification, 'artifactHash' | 'durationMs'> {
  validator: Validator
}

/** Runs validators for a session, and keeps the latest result of each for as long as the session lives. */
export class Runner {
  readonly #ctx: Context
  readonly #configOf: (session: Session) => VerifierConfig
  readonly #changes: ChangeTracker
  readonly #latest = new WeakMap<Session, Map<Validator, Verification>>()

  constructor(ctx: Context, configOf: (session: Session) => VerifierConfig, changes: ChangeTracker) {
    this.#ctx = ctx
    this.#configOf = configOf
    this.#changes = changes
  }

  async run(session: Session, validators: readonly Validator[], signal: AbortSignal): Promise<Verification[]> {
    const revision = this.#changes.revision(session)
    const outcomes: TimedResult[] = []
    for (const validator of validators) {
      const runCommand = this.#commandRunner(session, validator, signal)
      outcomes.push(await check(validator, { ...this.#scope(session, validator), runCommand }))
      signal.throwIfAborted()
    }
    // A command's result holds for the workspace as the run left it, unless another agent was editing meanwhile.
    const isUndisturbed = validators.some(isCommand) && revision === this.#changes.revision(session)
    const workspaceHash = isUndisturbed ? await this.#changes.workspaceHash(session) : undefined
    return outcomes.map((outcome) =>
      this.#record(session, isCommand(outcome.validator) ? { ...outcome, artifactHash: workspaceHash } : outcome),
    )
  }

  async evidence(session: Session): Promise<LatestVerification[]> {
    const declared = this.#configOf(session).validators
    const latest = [...(this.#latest.get(session) ?? [])].filter(([validator]) => declared.includes(validator))
    const validators = latest.map(([validator]) => validator)
    const hashes = await this.artifactHashes(session, validators)
    return latest.map(([, found], index) => ({ ...found, fresh: found.artifactHash === hashes[index] }))
  }

  /** What each validator would be judging now. */
  artifactHashes(session: Session, validators: readonly Validator[]): Promise<(string | undefined)[]> {
    const workspaceHash = validators.some(isCommand) ? this.#changes.workspaceHash(session) : undefined
    return Promise.all(
      validators.map(async (validator) =>
        isCommand(validator) ? workspaceHash : (await openArtifact(validator, this.#scope(session, validator))).hash,
      ),
    )
  }

  #scope(session: Session, { from }: Validator): ValidatorScope {
    return {
      ...this.#configOf(session),
      workspace: from?.root ?? workspaceOf(session),
      reply: () => lastReply(session),
    }
  }

  #commandRunner(session: Session, { from }: Validator, signal: AbortSignal): ValidatorScope['runCommand'] {
    const { allowCommands, commandTimeoutMs: timeoutMs } = this.#configOf(session)
    if (!(from?.allowCommands ?? allowCommands)) return undefined
    if (isProbe()) return () => Promise.reject(new Error("a probe runs none of the user's commands."))
    return (command, workdir) => runInSession(this.#ctx, session, { command, workdir, timeoutMs, signal })
  }

  #record(session: Session, { validator, ...outcome }: TimedResult): Verification {
    const latest = getOrSet(this.#latest, session, () => new Map())
    const hide = (text: string) =>
      this.#ctx.get('supremePolicy')?.redact(text, { session, remember: true }) ?? redact(text)
    const verification = {
      ...outcome,
      detail: presentable(outcome.detail, hide),
      sessionId: session.id,
      turn: currentTurn(session),
      attempt: (latest.get(validator)?.attempt ?? 0) + 1,
      validatorId: validator.id,
      required: validator.required,
    }
    latest.set(validator, verification)
    this.#ctx.emit('supreme/verification', verification)
    auditor(this.#ctx, Config.row)(auditEventOf(verification))
    return verification
  }
}

async function check(validator: Validator, scope: ValidatorScope): Promise<TimedResult> {
  const started = performance.now()
  const artifact = isCommand(validator)
    ? { hash: undefined, judge: () => checkCommand(validator, scope).catch(crashed) }
    : await openArtifact(validator, scope)
  const result = await artifact.judge()
  return { ...result, validator, artifactHash: artifact.hash, durationMs: Math.round(performance.now() - started) }
}

const auditEventOf = (verification: Verification) => ({
  event: 'verification',
  sessionId: verification.sessionId,
  turn: verification.turn,
  verificationId: verification.validatorId,
  verificationStatus: verification.status,
  latencyMs: verification.durationMs,
  detail: `${verification.reasonCode} attempt=${verification.attempt} artifact=${verification.artifactHash ?? 'none'}`,
})
