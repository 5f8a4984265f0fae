import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep } from '../../lib/dsh/agent.ts'
import { pluginMessage } from '../../lib/dsh/model.ts'
import { wasCutShort } from '../../lib/dsh/model-failure.ts'
import { delegatorOf, rootSessionId, type Session } from '../../lib/dsh/session.ts'
import { isPrompt } from '../../lib/dsh/transcript.ts'

const POLL_MS = 50

/** Work of a root session and its children, which must pass a check before a turn may end well. */
export interface OpenWork {
  /** How often the agent has been sent back to it since the last prompt. */
  retries: number
  /** The last turn's outcome covers all of it, so the next prompt may start afresh. */
  isReported: boolean
}

export type TurnStop = Omit<AgentStep, 'step'>

export interface TurnEndCheck<Failure> {
  maxRetries: number
  run(): Promise<Failure[]>
  /** Whether more work by the agent could make it pass. */
  isFixable(failure: Failure): boolean
  onPass(): void
  /** Returns the message for the agent's `retry`-th retry or, without one, the error that ends the turn. */
  onFail(failures: Failure[], retry?: number): string
}

const hasChildrenAtWork = (ctx: Context, root: Session): boolean =>
  (ctx.get('agents')?.list() ?? []).some(
    ({ session, status }) => status === 'running' && delegatorOf(session) && rootSessionId(ctx, session) === root.id,
  )

/**
 * Children may be halfway through the work, so a failure waits for them and is checked again. Undefined if a message
 * arrives first, since the step or turn that it starts will end with a check of its own.
 */
async function failuresOf<Failure>(ctx: Context, { agent, signal }: TurnStop, check: TurnEndCheck<Failure>) {
  const hadChildren = hasChildrenAtWork(ctx, agent.session)
  const failures = await check.run()
  if (failures.length === 0 || !hadChildren) return failures
  while (!agent.inbox.hasPending && hasChildrenAtWork(ctx, agent.session)) await sleep(POLL_MS, undefined, { signal })
  return agent.inbox.hasPending ? undefined : check.run()
}

/** Checks open work when its turn is about to end. A failure sends the agent back, and at last ends the turn. */
export function checkAtTurnEnd<Work extends OpenWork, Failure>(
  ctx: Context,
  plugin: string,
  work: WeakMap<Session, Work>,
  checkFor: (stop: TurnStop, open: Work) => Promise<TurnEndCheck<Failure> | undefined>,
): void {
  // A child or a job that ends starts a new turn, and dsh reports only the last turn's outcome. So work stays open
  // until a person's next prompt, and past that if an outage cut it short or a child is still at it.
  ctx.on('session/event', (session, event) => {
    const open = work.get(session)
    if (!open) return
    if (event.type === 'turn/end') open.isReported = !wasCutShort(event.data.reason) && !hasChildrenAtWork(ctx, session)
    if (!isPrompt(event)) return
    if (open.isReported) work.delete(session)
    else open.retries = 0
  })

  ctx.on('agent/turn-stopping', async (stop) => {
    const open = work.get(stop.agent.session)
    const check = open && (await checkFor(stop, open))
    if (!check) return
    const failures = await failuresOf(ctx, stop, check)
    if (!failures) return
    if (failures.length === 0) return check.onPass()
    // An error is the one ending that both apps show, and that makes a headless run exit 1.
    if (open.retries >= check.maxRetries || !failures.some(check.isFixable)) throw new Error(check.onFail(failures))
    open.retries++
    open.isReported = false
    stop.agent.steer(pluginMessage(plugin, check.onFail(failures, open.retries)))
  })
}
