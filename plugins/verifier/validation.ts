import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { rootSession, type Session } from '../../lib/dsh/session.ts'
import { getOrSet } from '../../lib/values.ts'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { auditor } from '../shared/audit.ts'
import { sessionTool } from '../shared/session-tool.ts'
import { checkAtTurnEnd, type OpenWork } from '../shared/turn-end.ts'
import { type ChangeTracker, mayChangeWork, watchChanges } from './changes.ts'
import { Config, type VerifierConfig } from './config.ts'
import { describeResult } from './result.ts'
import { Runner } from './runner.ts'
import type { Verification, VerifierService } from './service.ts'

interface WatchedWork extends OpenWork {
  /** Its state before the first call that might change it, or when the checks last passed. */
  before: Promise<string>
}

/** By root session. Kept outside the plugin's lifetime, so that a reload does not clear them. */
const work = new WeakMap<Session, WatchedWork>()

const describeResults = (results: readonly Verification[]): string =>
  results.map((result) => describeResult(result.validatorId, result)).join('\n')

/** A turn that changed files ends well only if the required validators pass. */
function guardTurnEnds(ctx: Context, config: VerifierConfig, runner: Runner, changes: ChangeTracker): void {
  const audit = auditor(ctx, Config.row)
  const required = config.validators.filter((validator) => validator.required)
  // Their files may be outside what the workspace's hash covers.
  const fileValidators = required.filter((validator) => 'path' in validator)

  const stateOfWork = async (session: Session) =>
    String(await Promise.all([changes.workspaceHash(session), runner.artifactHashes(session, fileValidators)]))

  /** A pass from this turn stands while it is fresh, so a slow suite that the model has just run is not run again. */
  async function failuresOf(session: Session, turn: number, signal: AbortSignal): Promise<Verification[]> {
    const proven = (await runner.evidence(session))
      .filter((evidence) => evidence.status === 'PASS' && evidence.fresh && evidence.turn === turn)
      .map(({ validatorId }) => validatorId)
    const unproven = required.filter(({ id }) => !proven.includes(id))
    return (await runner.run(session, unproven, signal)).filter(({ status }) => status !== 'PASS')
  }

  ctx.on('tools/execute', async (execution, next) => {
    if (execution.agent && mayChangeWork(execution)) {
      const root = rootSession(ctx, execution.agent.session)
      const open = getOrSet(work, root, () => ({ before: stateOfWork(root), retries: 0, isReported: false }))
      open.isReported = false
      await open.before
    }
    return next()
  })

  checkAtTurnEnd<WatchedWork, Verification>(
    ctx,
    Config.row,
    work,
    async ({ agent: { session }, turn, signal }, open) => {
      const now = stateOfWork(session)
      if (open.retries === 0 && (await open.before) === (await now)) return undefined
      return {
        maxRetries: config.maxRetries,
        run: () => failuresOf(session, turn, signal),
        isFixable: ({ status }) => status !== 'UNAVAILABLE',
        onPass() {
          open.before = now
          open.retries = 0
        },
        onFail(failures, retry) {
          const rule = retry ? 'verification_failed' : 'unverified_end'
          const detail = failures.map(({ validatorId }) => validatorId).join(' ')
          const reason = describeResults(failures)
          audit({ event: 'decision', decision: 'deny', rule, sessionId: session.id, turn, detail }, { rule, reason })
          return retry ? sendBack(failures, retry, config.maxRetries) : unverifiedEnd(failures)
        },
      }
    },
  )
}

const sendBack = (failures: Verification[], retry: number, maxRetries: number) =>
  `Sent back by ${Config.row} (rule verification_failed, retry ${retry} of ${maxRetries}):\n` +
  `${describeResults(failures)}\nFix the cause, then finish again. If you cannot, say what is left undone.`

const unverifiedEnd = (failures: Verification[]) =>
  `UNVERIFIED (rule unverified_end): this turn changed files, and its required checks did not pass:\n` +
  `${describeResults(failures)}\nThe changes are kept. Review them, or correct ${Config.row}.validators.`

/** The model chooses among the declared validators, and never what they check. */
function verifyTool({ validators }: VerifierConfig, runner: Runner) {
  const Id = v.picklist(validators.map(({ id }) => id))
  return sessionTool({
    name: VERIFY_TOOL,
    description: "Run this project's declared checks on your work.",
    input: v.object({ ids: v.optional(v.pipe(v.array(Id), v.description('Left out, all of them.'))) }),
    async run({ ids }, session, signal) {
      const chosen = ids?.length ? validators.filter(({ id }) => ids.includes(id)) : validators
      return describeResults(await runner.run(session, chosen, signal))
    },
  })
}

export function startValidation(ctx: Context, config: VerifierConfig): Omit<VerifierService, 'config'> {
  const changes = watchChanges(ctx)
  const runner = new Runner(ctx, config, changes)
  ctx.tools.register(verifyTool(config, runner))
  if (config.validators.some(({ required }) => required)) guardTurnEnds(ctx, config, runner, changes)
  return {
    evidence: (session) => runner.evidence(session),
    verify: ({ session }, signal) => runner.run(session, config.validators, signal),
  }
}
