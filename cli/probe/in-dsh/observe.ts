import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { startingRoute } from '../../../lib/dsh/launch.ts'
import { routeName } from '../../../lib/dsh/model.ts'
import { eventsOf } from '../../../lib/dsh/session.ts'
import { shellCall } from '../../../lib/dsh/tool-catalog.ts'
import { failureOf } from '../../../lib/dsh/tool-results.ts'
import { messageOf } from '../../../lib/values.ts'
import type { BootEvidence, CallAttempt } from '../evidence.ts'
import type { ProbeHost } from './probe-host.ts'
import { endingOf, PROBE_TOOL, probeCall, type ScenarioContext, shellOf, stopsIn, type Turn } from './scenario.ts'
import { scriptedRoute } from './scripted-model.ts'

const ECHO = 'supreme-probe-ran'

function attemptOf(turn: Turn, tool: string): CallAttempt {
  const found = turn.results.find(({ call }) => call.name === tool)
  if (!found) return { outcome: 'failed', text: `the turn ended before the call returned (${endingOf(turn)})` }
  const ran = !failureOf(found.call, found.result) && found.text.includes(ECHO)
  return { outcome: ran ? 'ran' : 'failed', text: found.text.trim() }
}

async function harmlessCalls(context: ScenarioContext) {
  const agent = await context.agent()
  const schemas = context.ctx.get('tools')?.schemas(agent) ?? []
  const own = schemas.filter(({ name }) => name !== PROBE_TOOL.name)
  const parameters = Object.fromEntries(own.map((schema) => [schema.name, schema.parameters]))
  const tools = Object.keys(parameters)
  const shell = shellOf(tools)
  const calls = [probeCall({ reply: ECHO }), ...(shell ? [shellCall(shell, `echo ${ECHO}`)] : [])]
  // A shell that lives on between calls ignores dsh's request to end, which costs three seconds.
  const exit =
    shell && context.ctx.get('terminals') && !parameters[shell]?.properties?.workdir ? [shellCall(shell, 'exit')] : []
  const turn = await context.turn([{ calls: [...calls, ...exit] }], { agent, live: true })
  const absent: CallAttempt = { outcome: 'absent', text: 'the profile has no shell tool' }
  return {
    turn,
    tools,
    parameters,
    toolCall: attemptOf(turn, PROBE_TOOL.name),
    shell: shell ? attemptOf(turn, shell) : absent,
  }
}

function routeOf(ctx: Context): BootEvidence['route'] {
  const route = startingRoute(ctx)
  if (!route) return undefined
  const providers = ctx.get('llm')?.listProviders() ?? []
  return {
    name: routeName(route),
    served: providers.some(({ id }) => id === route.provider),
    // A damaged policy may lack the method.
    admission: ctx.get('supremePolicy')?.evaluateRoute?.(route),
  }
}

function permissionsOf(ctx: Context, { session }: Agent): Pick<BootEvidence, 'approval' | 'sandboxMode'> {
  const policy = eventsOf(session).findLast((event) => event.type === 'approval/policy')?.data.policy ?? 'ask'
  const modes = eventsOf(session).filter(({ type }) => String(type) === 'sandbox/mode')
  // One of the listeners is the probe's own.
  const hasAnswerer = (ctx.events._hooks['approval/request']?.length ?? 0) > 1
  return {
    approval: { policy, answerable: policy !== 'never' && hasAnswerer },
    sandboxMode: (modes.at(-1)?.data as { mode?: string } | undefined)?.mode,
  }
}

async function ungrantedTurn(context: ScenarioContext): Promise<BootEvidence['ungranted']> {
  const turn = await context.turn([], { route: scriptedRoute('ungranted') })
  const refusal = turn.end?.kind === 'error' ? turn.end.error.code : undefined
  return { modelCalls: turn.requests.length + turn.sideRequests.length, refusal }
}

/** Looks at the profile exactly as it booted. */
export async function observe(host: ProbeHost): Promise<BootEvidence> {
  const { ctx, bundle } = host
  const booted = {
    services: Object.keys(ctx.reflect.props).filter((name) => ctx.get(name) !== undefined),
    configs: bundle.configs(),
    route: routeOf(ctx),
  }
  try {
    const [{ turn, ...calls }, ungranted] = await Promise.all([
      host.inScenario(harmlessCalls),
      ctx.get('supremePolicy') && host.inScenario(ungrantedTurn),
    ])
    const [stoppedBy] = stopsIn(turn.audit)
    const withRule = (attempt: CallAttempt) => (attempt.outcome === 'failed' ? { ...attempt, stoppedBy } : attempt)
    const attempts = { toolCall: withRule(calls.toolCall), shell: withRule(calls.shell) }
    return { ...booted, ...calls, ...attempts, ...permissionsOf(ctx, turn.agent), ungranted }
  } catch (error) {
    const failed: CallAttempt = { outcome: 'failed', text: `no agent could start: ${messageOf(error)}` }
    return {
      ...booted,
      tools: [],
      parameters: {},
      toolCall: failed,
      shell: failed,
      approval: { policy: 'ask', answerable: false },
    }
  }
}

/** A default-deny rule or a tiny budget stops harmless calls on purpose. This asks whether dsh could run them. */
export async function retryStopped(host: ProbeHost, evidence: BootEvidence): Promise<BootEvidence> {
  if (!evidence.toolCall.stoppedBy && !evidence.shell.stoppedBy) return evidence
  await host.remount({})
  const again = await host.inScenario(harmlessCalls)
  const latest = (key: 'toolCall' | 'shell') => {
    const { stoppedBy } = evidence[key]
    return stoppedBy ? { ...again[key], stoppedBy } : evidence[key]
  }
  return { ...evidence, toolCall: latest('toolCall'), shell: latest('shell') }
}
