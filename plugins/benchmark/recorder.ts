import type { Context } from '@deepseek-ai/cordis'
import { loggedRoute } from '../../lib/dsh/model-choice.ts'
import {
  delegatorOf,
  rootSessionId,
  type Session,
  type SessionEvent,
  sessionById,
  workspaceOf,
} from '../../lib/dsh/session.ts'
import { onTurnInput } from '../../lib/dsh/transcript.ts'
import { LOOP_RULES } from '../../lib/runaways/limits.ts'
import type { RunRecord } from '../../lib/store/runs.ts'
import { onModelCall } from '../shared/audit.ts'
import type { BenchmarkConfig } from './config.ts'
import { commitOf, installation } from './provenance.ts'
import { Run, verdictOf } from './run.ts'

/** A prompt says what it is for early on, and may go on with a pasted file of any size. */
const CLASSIFIED_CHARS = 4000

/** Hands each finished turn to `save`. Returns a look-up of the running turn's task class. */
export function recordRuns(ctx: Context, config: BenchmarkConfig, save: (run: RunRecord) => void) {
  const runs = new WeakMap<Session, Run>()
  /** The class of each session's latest prompt. */
  const classes = new WeakMap<Session, string | undefined>()
  const installed = installation(ctx)
  const taskClasses = config.taskClasses.map(({ name, pattern }) => ({ name, pattern: new RegExp(pattern, 'i') }))
  const runOf = (session: Session | undefined) => session && runs.get(session)
  const taskCategory = (session: Session): string =>
    classes.get(session) ?? (delegatorOf(session) ? 'delegated' : 'general')

  function finish(session: Session, run: Run, { time, data }: Extract<SessionEvent, { type: 'turn/end' }>): void {
    const route = run.reachedModel && loggedRoute(session)
    if (!route) return
    save({
      v: 1,
      runId: `${session.id}:${data.turn}`,
      sessionId: session.id,
      rootSessionId: delegatorOf(session) && rootSessionId(ctx, session),
      taskCategory: taskCategory(session),
      continuation: run.isContinuation || undefined,
      ...route,
      ...installed,
      commitHash: run.commitHash,
      startedAt: run.startedAt,
      latencyMs: Math.max(0, time - run.startedAt),
      ...run.speedOf(route),
      ...run.spend,
      ...run.counts,
      ...verdictOf(data.reason, [...run.results.values()], run.isRunaway),
    })
  }

  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/start') runs.set(session, new Run(event.time, commitOf(workspaceOf(session))))
    const run = runs.get(session)
    if (!run) return
    if (event.type === 'step/start') run.reachedModel = true
    if (event.type === 'tool/call') run.counts.toolCount++
    if (event.type === 'turn/end') {
      finish(session, run, event)
      runs.delete(session)
    }
  })

  onTurnInput(ctx, (session, { prompt, isContinuation }) => {
    const run = runs.get(session)
    if (!run) return
    const opening = prompt?.slice(0, CLASSIFIED_CHARS)
    const matched = opening === undefined ? undefined : taskClasses.find(({ pattern }) => pattern.test(opening))
    if (!isContinuation) classes.set(session, matched?.name)
    run.isContinuation = isContinuation
  })

  onModelCall(ctx, (call) => runOf(call.session)?.addCall(call))

  const count = (kind: keyof Run['counts'], session: Session | undefined): void => {
    const run = runOf(session)
    if (run) run.counts[kind]++
  }
  const initiator = () => ctx.get('agents')?.currentInitiator()?.session
  ctx.on('workflow/start', () => count('workflowCount', initiator()))
  ctx.on('subagent/start', ({ id }) => {
    const child = sessionById(ctx, id)
    count('subagentCount', child ? sessionById(ctx, delegatorOf(child)) : initiator())
  })

  // The turn's end does not show this, as dsh gives no code to an error that a plugin throws.
  ctx.on('supreme/audit', ({ rule, sessionId }) => {
    const run = (rule === LOOP_RULES.call || rule === LOOP_RULES.goal) && runOf(sessionById(ctx, sessionId))
    if (run) run.isRunaway = true
  })

  ctx.on('supreme/verification', (result) => {
    runOf(sessionById(ctx, result.sessionId))?.results.set(result.validatorId, result)
  })

  // A result on something that has changed since says nothing about the finished work.
  ctx.on('agent/turn-stopping', async ({ agent: { session } }) => {
    const results = runs.get(session)?.results
    if (!results?.size) return
    for (const { validatorId, fresh } of (await ctx.get('supremeVerifier')?.evidence(session)) ?? []) {
      if (!fresh) results.delete(validatorId)
    }
  })

  return taskCategory
}
