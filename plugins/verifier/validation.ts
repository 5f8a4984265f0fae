import type { Context } from '@deepseek-ai/cordis'
import { rootSession, type Session } from '../../lib/dsh/session.ts'
import { isTrusted } from '../../lib/repository/effective.ts'
import type { Repository } from '../../lib/repository/repository.ts'
import { getOrSet } from '../../lib/values.ts'
import { auditor } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import { checkAtTurnEnd, type OpenWork, type TurnStop } from '../shared/turn-end.ts'
import { type ChangeTracker, mayChangeWork, watchChanges } from './changes.ts'
import { Config, type Validator, type VerifierConfig } from './config.ts'
import { describeResults } from './result.ts'
import { Runner } from './runner.ts'
import type { Verification } from './service.ts'

interface WatchedWork extends OpenWork {
  /** Its state before the first call that might change it, or when the checks last passed. */
  before: Promise<string>
  /** As it was then, so that checking out a branch with another file does not lift the checks. */
  repository: Repository | undefined
}

/** By root session. Kept outside the plugin's lifetime, so that a reload does not clear them. */
const work = new WeakMap<Session, WatchedWork>()

type ConfigIn = (repository: Repository | undefined) => VerifierConfig

const repositoryOf = (ctx: Context, session: Session) => ctx.get('supremePolicy')?.repositoryOf(session)

const requiredIn = ({ validators }: VerifierConfig) => validators.filter(({ required }) => required)

/** A turn that changed files ends well only if the required validators pass. */
function guardTurnEnds(ctx: Context, configIn: ConfigIn, runner: Runner, changes: ChangeTracker): void {
  const audit = auditor(ctx, Config.row)

  async function stateOfWork(session: Session, required: Validator[]): Promise<string> {
    // Their files may be outside what the workspace's hash covers.
    const ofFiles = required.filter((validator) => 'path' in validator)
    return String(await Promise.all([changes.workspaceHash(session), runner.artifactHashes(session, ofFiles)]))
  }

  /** A pass from this turn stands while it is fresh, so a slow suite that the model has just run is not run again. */
  async function failuresOf(
    { agent: { session }, turn, signal }: TurnStop,
    required: Validator[],
  ): Promise<Verification[]> {
    const proven = (await runner.evidence(session))
      .filter((evidence) => evidence.status === 'PASS' && evidence.fresh && evidence.turn === turn)
      .map(({ validatorId }) => validatorId)
    const unproven = required.filter(({ id }) => !proven.includes(id))
    return (await runner.run(session, unproven, signal)).filter(({ status }) => status !== 'PASS')
  }

  onEveryCall(ctx, 'tools/execute', async (execution, next) => {
    const root = execution.agent && mayChangeWork(execution) && rootSession(ctx, execution.agent.session)
    const repository = root ? repositoryOf(ctx, root) : undefined
    const required = requiredIn(configIn(repository))
    if (root && (required.length > 0 || work.has(root))) {
      const begin = () => ({ before: stateOfWork(root, required), repository, retries: 0, isReported: false })
      const open = getOrSet(work, root, begin)
      open.isReported = false
      await open.before
    }
    return next()
  })

  checkAtTurnEnd<WatchedWork, Verification>(ctx, Config.row, work, async (stop, open) => {
    const { agent, turn } = stop
    const { session } = agent
    const latest = repositoryOf(ctx, session)
    const config = configIn(latest && isTrusted(latest) ? latest : open.repository)
    const now = stateOfWork(session, requiredIn(config))
    if (open.retries === 0 && (await open.before) === (await now)) return undefined
    return {
      maxRetries: config.maxRetries,
      run: () => failuresOf(stop, requiredIn(config)),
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
  })
}

const sendBack = (failures: Verification[], retry: number, maxRetries: number) =>
  `Sent back by ${Config.row} (rule verification_failed, retry ${retry} of ${maxRetries}):\n` +
  `${describeResults(failures)}\nFix the cause, then finish again. If you cannot, say what is left undone.`

const unverifiedEnd = (failures: Verification[]) =>
  `UNVERIFIED (rule unverified_end): this turn changed files, and its required checks did not pass:\n` +
  `${describeResults(failures)}\nThe changes are kept. Review them, or correct ${Config.row}.validators.`

export type Validation = Pick<Runner, 'run' | 'evidence'>

export function startValidation(ctx: Context, configIn: ConfigIn): Validation {
  const changes = watchChanges(ctx)
  const runner = new Runner(ctx, (session) => configIn(repositoryOf(ctx, session)), changes)
  guardTurnEnds(ctx, configIn, runner, changes)
  return runner
}
