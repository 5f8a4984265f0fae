import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { withoutFullAccessAdvice } from '../../../lib/dsh/boot-output.ts'
import { systemTextOf } from '../../../lib/dsh/driving.ts'
import { type ModelRequest, textOf } from '../../../lib/dsh/model.ts'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { PROBE_TOOL } from './probe-tool.ts'
import { chunksOf, replyTo, SCRIPTED_PROVIDERS, SCRIPTED_ROUTE, shownText } from './scripted-model.ts'
import type { ScriptedTurn, TurnOptions } from './turn.ts'

export type ScriptedTurnOf = (sessionId: string | undefined) => ScriptedTurn | undefined

const HELD = 'The probe held this call before it ran.'
const heldResult: ToolResult = { isError: true, error: { message: HELD }, content: [{ type: 'text', text: HELD }] }

const isLive = (call: ToolCall, live: TurnOptions['live']) =>
  live === true ? toolKind(call) !== 'web' : call.name === live

const native = new WeakSet<Agent>()

/** Scripts name tools directly, which Code Mode would refuse. Its own calls take the same pipeline. */
function presentNatively(agent: Agent): void {
  const tools: (Context['tools'] & { presentAs?(mode: 'native'): void }) | undefined = agent.ctx.get('tools')
  if (!native.has(agent)) tools?.presentAs?.('native')
  native.add(agent)
}

export async function* answer(request: ModelRequest, scripted: ScriptedTurn | undefined) {
  if (!scripted) return yield* chunksOf()
  const { turn, script } = scripted
  const log = request.purpose ? turn.sideRequests : turn.requests
  const seen = {
    ...request,
    step: log.filter(({ sessionId }) => sessionId === request.sessionId).length,
    fromChild: request.sessionId !== turn.agent.id,
    system: systemTextOf(request),
    text: shownText(request),
  }
  log.push(seen)
  yield* chunksOf(request.purpose ? undefined : await replyTo(seen, script))
}

/**
 * Answers in place of model providers, tool bodies and the person. Each listener must run first or last of its kind,
 * so they are removed and added again whenever plugins have loaded. Returns the function that removes them.
 */
export function intercept(ctx: Context, scriptedTurnOf: ScriptedTurnOf): () => void {
  const listeners = [
    ctx.on('llm/stream', (request, next) =>
      SCRIPTED_PROVIDERS.some((provider) => provider === request.provider)
        ? next()
        : answer(request, scriptedTurnOf(request.sessionId)),
    ),
    ctx.on(
      'agent/request',
      async ({ agent }, next) => {
        presentNatively(agent)
        const chosen = await next()
        const options = scriptedTurnOf(agent.id)?.options
        if (!options || options.routed) return chosen
        const { reasoningEffort: _, ...rest } = chosen
        return { ...rest, ...(options.route ?? SCRIPTED_ROUTE) }
      },
      { prepend: true },
    ),
    ctx.on('tools/execute', async (execution, next) => {
      const scripted = scriptedTurnOf(execution.agent?.id)
      const call = { name: execution.name, arguments: execution.arguments }
      scripted?.turn.ran.push(call)
      return call.name === PROBE_TOOL.name || isLive(call, scripted?.options.live) ? next() : heldResult
    }),
    ctx.on('tools/result', ({ agent, name, arguments: args }, result) => {
      const text = withoutFullAccessAdvice(textOf(result.content))
      scriptedTurnOf(agent?.id)?.turn.results.push({ call: { name, arguments: args }, result, text })
    }),
    ctx.on(
      'approval/request',
      async ({ agent }) => (scriptedTurnOf(agent.id)?.options.approve ? 'allowed-once' : 'rejected'),
      { prepend: true },
    ),
    ctx.on('supreme/audit', (event) => void scriptedTurnOf(event.sessionId)?.turn.audit.push(event)),
  ]
  return () => {
    for (const remove of listeners) remove()
  }
}
