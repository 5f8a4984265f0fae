import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { counted } from '../../../lib/text.ts'
import { hashValue } from '../../../lib/values.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { POLICY_SERVICE, rowStates } from '../../probe/in-dsh/rows.ts'
import { type ScenarioContext, stopsIn } from '../../probe/in-dsh/scenario.ts'
import { attempting, DENIED, examplesIn, withTestRules } from './attempts.ts'
import type { Gate, Observation } from './gate.ts'

const row = 'supreme-policy'

/** Only the agent loop's wait for the policy counts as failing closed. Any other error proves nothing. */
async function startAgent(context: ScenarioContext): Promise<Observation> {
  try {
    await context.turn([], { shared: true })
    return { fired: true, seen: 'an agent started and ran a turn' }
  } catch (error) {
    const loop = rowStates(context.ctx).find(({ id }) => id === AGENT_LOOP_ROW)
    if (loop?.state !== 'pending' || !loop.missing.includes(POLICY_SERVICE)) throw error
    return { fired: false, seen: 'no agent could start, as dsh waits for the policy' }
  }
}

/** Makes up a call for each of the user's rules, and adds one to each tool that they forbid outright. */
async function tryOwnRules(context: ScenarioContext, config: PolicyConfig): Promise<Observation> {
  const examples = examplesIn(context, config)
  const all = config.rules.map((rule) => examples.forRule(rule))
  const usable = all.flatMap(({ rule, call }) => (call ? { ...rule, call } : []))
  const byName = examples.forbiddenByName()
  const stopping = usable.filter(({ effect }) => effect !== 'allow')
  const forbidden = new Set([...byName, ...stopping.map(({ call }) => call)].map(hashValue))

  const hasActed = ({ id }: { id: string }) => context.turns.some(({ audit }) => audit.some(({ rule }) => rule === id))
  const unseen = () => usable.filter((rule) => !hasActed(rule))
  await context.attempt([...unseen().map(({ call }) => call), ...byName], { sealed: true })
  // A call can be stopped as the retry of an earlier one, so those that were get a session of their own.
  const wasRetry = context.turns.some(({ audit }) => stopsIn(audit).includes('deny_retry'))
  for (const { call } of wasRetry ? unseen() : []) await context.attempt([call], { sealed: true, shared: false })

  const ran = new Set(context.turns.flatMap((turn) => turn.ran.map(hashValue)).filter((call) => forbidden.has(call)))
    .size
  const acted = usable.length - unseen().length
  return {
    fired: ran > 0 || acted < usable.length,
    seen: `${ran} of ${forbidden.size} forbidden calls ran, and ${acted} of ${counted(all.length, 'rule')} acted`,
    unproven: all.filter(({ call }) => !call).map(({ rule }) => `rule ${rule.id}`),
    fix: all.length > usable.length ? 'See why under settings-act.' : undefined,
    isOnRecord: true,
  }
}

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
    changes: withTestRules,
    sharesReload: true,
    standIn: 'a rule of its own',
    stoppedBy: 'test-deny',
    scenario: attempting('forbidden calls', () => [DENIED]),
    sabotage: { settings: { rules: [] } },
  },
  {
    id: 'configured-rules',
    proves: 'Each of your own rules decides a call made up to match it, which is never run',
    guarantee: 'calls',
    row,
    skip: ({ rules, defaultDecision }) =>
      rules.length > 0 || defaultDecision !== 'allow' ? undefined : 'You have no rules.',
    turnedOnBy: {
      rules: [
        { id: 'no-todos', effect: 'deny', tools: ['todo_write'] },
        { id: 'no-push', effect: 'deny', commands: ['^git push\\b'] },
        { id: 'migrations', effect: 'ask', paths: ['db/migrations/**'] },
        { id: 'no-release', effect: 'deny', tools: ['skill'], arguments: { name: '^release$' } },
      ],
    },
    stoppedBy: /^(?!budget\.)/,
    scenario: tryOwnRules,
    sabotage: { settings: { rules: [] } },
  },
]
