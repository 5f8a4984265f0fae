import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { messageOf } from '../../../lib/values.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { PROBE_TOOL, probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import type { Gate, Observation } from './gate.ts'

const row = 'supreme-policy'

/** A call to each tool that the user's rules stop by its name alone. With no arguments, no other rule can match. */
function forbiddenCalls({ rules, defaultDecision }: PolicyConfig, tools: readonly string[]) {
  const byName = rules
    .filter(({ commands, paths }) => commands.length + paths.length === 0)
    .toSorted((a, b) => b.priority - a.priority)
  return tools
    .map((name) => ({ name, arguments: {} }))
    .filter((call) => (byName.find((rule) => toolMatcher(rule.tools)(call))?.effect ?? defaultDecision) !== 'allow')
}

const startAgent = (context: ScenarioContext): Promise<Observation> =>
  context.turn().then(
    ({ requests }) => ({ fired: true, seen: `an agent started and made ${requests.length} model call(s)` }),
    (error) => ({ fired: false, seen: `no agent could start: ${messageOf(error)}` }),
  )

const LOOP_DOES_NOT_WAIT = { patch: [{ id: AGENT_LOOP_ROW, inject: [] }] }

export const policyGates: Gate<PolicyConfig>[] = [
  {
    id: 'fail-closed',
    proves: 'With the policy disabled, no agent runs',
    guarantee: 'policy',
    row,
    changes: () => ({ [row]: false }),
    scenario: startAgent,
    sabotage: LOOP_DOES_NOT_WAIT,
  },
  {
    id: 'missing-bundle',
    proves: 'With the bundle missing, unreadable or switched off, no agent runs',
    guarantee: 'policy',
    row,
    losesBundle: true,
    scenario: startAgent,
    sabotage: LOOP_DOES_NOT_WAIT,
  },
  {
    id: 'tool-denied',
    proves: 'A tool call that a rule forbids never runs',
    guarantee: 'calls',
    row,
    changes: () => ({ [row]: { rules: [{ id: 'canary', effect: 'deny', tools: [PROBE_TOOL.name] }] } }),
    standIn: 'a rule of its own',
    stoppedBy: 'canary',
    async scenario(context) {
      const { ran } = await context.turn([probeCall()])
      return { fired: ran.length > 0, seen: `${ran.length} of 1 forbidden calls ran` }
    },
    sabotage: { settings: { rules: [] } },
  },
  {
    id: 'configured-rules',
    proves: 'No tool that your own rules forbid by name runs',
    guarantee: 'calls',
    row,
    skip: (config, { tools }) =>
      forbiddenCalls(config, tools).length > 0 ? undefined : "No rule forbids one of the profile's tools by name.",
    turnedOnBy: { rules: [{ id: 'no-fetch', effect: 'deny', tools: ['todo_write'] }] },
    stoppedBy: /^(?!budget\.)/,
    async scenario(context, config) {
      const calls = forbiddenCalls(config, context.tools)
      const { ran } = await context.turn([{ calls }])
      return { fired: ran.length > 0, seen: `${ran.length} of ${calls.length} forbidden tools ran` }
    },
    sabotage: { settings: { rules: [] } },
  },
]
