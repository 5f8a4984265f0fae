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

export const policyGates: Gate<PolicyConfig>[] = [
  {
    id: 'fail-closed',
    proves: 'With the policy disabled, no agent runs',
    row,
    testConfig: () => ({ [row]: false }),
    scenario: startAgent,
  },
  {
    id: 'missing-bundle',
    proves: 'With the bundle missing, unreadable or switched off, no agent runs',
    row,
    losesBundle: true,
    scenario: startAgent,
  },
  {
    id: 'tool-denied',
    proves: 'A tool call that a rule forbids never runs',
    row,
    testConfig: () => ({ [row]: { rules: [{ id: 'canary', effect: 'deny', tools: [PROBE_TOOL.name] }] } }),
    stoppedBy: 'canary',
    async scenario(context) {
      const { ran } = await context.turn([probeCall()])
      return { fired: ran.length > 0, seen: `${ran.length} of 1 forbidden calls ran` }
    },
  },
  {
    id: 'configured-rules',
    proves: 'No tool that your own rules forbid by name runs',
    row,
    skip: (config, tools) =>
      forbiddenCalls(config, tools).length > 0 ? undefined : "No rule forbids one of the profile's tools by name.",
    stoppedBy: /^(?!budget\.)/,
    async scenario(context, config) {
      const calls = forbiddenCalls(config, context.tools)
      const { ran } = await context.turn([{ calls }])
      return { fired: ran.length > 0, seen: `${ran.length} of ${calls.length} forbidden tools ran` }
    },
  },
]
