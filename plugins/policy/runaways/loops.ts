import type { Context } from '@deepseek-ai/cordis'
import type { ModelRequest, StreamChunk } from '../../../lib/dsh/model.ts'
import { LOOP_CODE } from '../../../lib/dsh/model-failure.ts'
import type { Circuit, RunawayStop } from '../../../lib/runaways/limits.ts'
import { Progress } from '../../../lib/runaways/progress.ts'
import { REPEATING_RESPONSE, Repetition } from '../../../lib/runaways/repetition.ts'
import { deltaOf } from '../../../lib/spend/meter.ts'
import type { Where } from '../../shared/audit.ts'
import { followCalls } from '../../shared/call-logs.ts'

/** Records a stop, and returns its message. */
export type Refuse = (stop: RunawayStop, where: Where) => string

/** Stops a call that is repeated, a goal that idles and a response that repeats itself. */
export function endLoops(ctx: Context, circuit: () => Circuit, refuse: Refuse): void {
  const progressOf = followCalls(
    ctx,
    () => new Progress(circuit()),
    (progress) => progress.circuit === circuit(),
  )

  ctx.tools.guard((call) => {
    const stop = call.agent && progressOf(call.agent.session).callStop(call)
    return stop && refuse(stop, { call })
  })

  ctx.on('agent/pre-step', async ({ agent, turn, step, messages }, next) => {
    const stop = progressOf(agent.session).turnStop(messages)
    // A rejected step would end the turn with no message. After an error, dsh also starts no more rounds of a goal.
    if (stop) throw new Error(refuse(stop, { sessionId: agent.id, turn, step }))
    return next()
  })

  async function* cutRepeats(request: ModelRequest, response: AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk> {
    const repetition = new Repetition()
    let isLoop = false
    for await (const chunk of response) {
      yield chunk
      isLoop = repetition.isLoopAfter(deltaOf(chunk), chunk.type === 'tool-call-delta')
      // Leaving the loop closes the connection, so that the provider stops writing.
      if (isLoop) break
    }
    if (!isLoop) return
    const { sessionId, provider, model, purpose } = request
    const message = refuse(REPEATING_RESPONSE, { sessionId, provider, model, purpose })
    yield { type: 'finish', reason: { kind: 'error', failure: { code: LOOP_CODE, message } } }
  }

  ctx.on('llm/stream', (request, next) => (circuit().enabled ? cutRepeats(request, next()) : next()))
}
