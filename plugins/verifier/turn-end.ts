import type { Context } from '@deepseek-ai/cordis'
import { pluginMessage } from '../../lib/dsh/model.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { rootSession } from '../../lib/dsh/session.ts'
import { auditor } from '../shared/audit.ts'
import { checkAfterChildren, closeAtNextPrompt, type OpenWork } from '../shared/open-work.ts'
import { type Changes, mayChangeWork } from './changes.ts'
import { Config, type VerifierConfig } from './config.ts'
import type { Runner } from './runner.ts'
import type { Verification } from './service.ts'
import { describeVerdict } from './verdict.ts'

interface WatchedWork extends OpenWork {
  /** Its state before the first call that might change it, or when the checks last passed. */
  before: Promise<string>
}

/** By root session. Like the revisions, these outlive a reload. */
const work = new WeakMap<Session, WatchedWork>()

export const describeResults = (results: readonly Verification[]): string =>
  results.map((result) => describeVerdict(result.validatorId, result)).join('\n')

/** Holds a turn that changed files to the required validators. */
export function guardTurnEnds(ctx: Context, config: VerifierConfig, runner: Runner, changes: Changes): void {
  const audit = auditor(ctx, Config.row)
  const required = config.validators.filter((validator) => validator.required)
  // These may lie where the workspace's hash does not look.
  const fileValidators = required.filter((validator) => 'path' in validator)

  const stateOfWork = async (session: Session) =>
    String(await Promise.all([changes.workspaceHash(session), runner.artifactHashes(session, fileValidators)]))

  /** A pass from this turn stands while it is fresh, so a slow suite that the model has just run is not run again. */
  async function unmet(session: Session, turn: number, signal: AbortSignal): Promise<Verification[]> {
    const proven = (await runner.evidence(session))
      .filter((evidence) => evidence.status === 'PASS' && evidence.fresh && evidence.turn === turn)
      .map(({ validatorId }) => validatorId)
    const unproven = required.filter(({ id }) => !proven.includes(id))
    return (await runner.run(session, unproven, signal)).filter(({ status }) => status !== 'PASS')
  }

  ctx.on('tools/execute', async (execution, next) => {
    if (execution.agent && mayChangeWork(execution)) {
      const root = rootSession(ctx, execution.agent.session)
      const open = work.get(root) ?? { before: stateOfWork(root), sendBacks: 0, isAnswered: false }
      open.isAnswered = false
      work.set(root, open)
      await open.before
    }
    return next()
  })

  closeAtNextPrompt(ctx, work)

  ctx.on('agent/turn-stopping', async (stopping) => {
    const { agent, turn, signal } = stopping
    const { session } = agent
    const open = work.get(session)
    if (!open) return
    const now = stateOfWork(session)
    if (open.sendBacks === 0 && (await open.before) === (await now)) return
    const failures = await checkAfterChildren(ctx, stopping, () => unmet(session, turn, signal))
    if (!failures) return
    if (failures.length === 0) return void Object.assign(open, { before: now, sendBacks: 0 })
    // No work of the agent's makes an unavailable check available.
    const isSentBack = open.sendBacks < config.maxRetries && failures.some(({ status }) => status !== 'UNAVAILABLE')
    const rule = isSentBack ? 'verification_failed' : 'unverified_end'
    const detail = failures.map(({ validatorId }) => validatorId).join(' ')
    audit({ event: 'decision', decision: 'deny', rule, sessionId: session.id, turn, detail })
    // An error is the one ending that both apps show, and that makes a headless run exit 1.
    if (!isSentBack) throw new Error(unverifiedEnd(failures))
    open.sendBacks++
    agent.steer(pluginMessage(Config.row, sendBack(failures, open.sendBacks, config.maxRetries)))
  })
}

const sendBack = (failures: Verification[], retry: number, maxRetries: number) =>
  `Sent back by ${Config.row} (rule verification_failed, retry ${retry} of ${maxRetries}):\n` +
  `${describeResults(failures)}\nFix the cause, then finish again. If you cannot, say what is left undone.`

const unverifiedEnd = (failures: Verification[]) =>
  `UNVERIFIED (rule unverified_end): this turn changed files, and its required checks did not pass:\n` +
  `${describeResults(failures)}\nThe changes are kept. Review them, or correct ${Config.row}.validators.`
