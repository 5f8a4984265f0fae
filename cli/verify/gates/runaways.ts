import { setTimeout as delay } from 'node:timers/promises'
import { goalCall, subagentCall } from '../../../lib/dsh/driving.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { matchesCall } from '../../../lib/match/calls.ts'
import { type Circuit, DEFAULT_LIMITS, LOOP_RULES, type RunawayLimits } from '../../../lib/runaways/limits.ts'
import { POLICY_ROW as row } from '../../../lib/vocabulary.ts'
import type { WorkflowPolicyConfig } from '../../../plugins/workflow-policy/public.ts'
import { type Booted, endingOf, probeCall, type ScenarioContext, type Turn } from '../../probe/in-dsh/scenario.ts'
import type { Script } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate, Observation } from './gate.ts'

export const SUBAGENT = subagentCall('Say done.')
export const FAILING = probeCall({ fail: true, reply: 'Still broken.' })

const MOST_FAILURES = 200
const GOAL_ROUNDS = 3

function circuitOf({ configs }: Booted): Circuit {
  const workflowPolicy = configs?.['supreme-workflow-policy'] as WorkflowPolicyConfig | undefined
  return workflowPolicy?.progress.circuit ?? DEFAULT_LIMITS.circuit
}

function failuresAllowed(booted: Booted): number {
  const { rules, threshold } = circuitOf(booted)
  return rules.find(({ match }) => matchesCall(match, FAILING))?.threshold ?? threshold
}

const circuitIsOff = (_config: unknown, booted: Booted) =>
  circuitOf(booted).enabled ? undefined : 'supreme-workflow-policy.progress.circuit is off.'

/** For a limit that takes too long to reach. Not every composition has keys for these, so it is set as they set it. */
const lowered = (limits: Partial<RunawayLimits>, scenario: (context: ScenarioContext) => Promise<Observation>) => ({
  standIn: 'a low limit of its own',
  scenario(context: ScenarioContext) {
    const restore = context.ctx.get('supremePolicy')?.setRunawayLimits({ ...DEFAULT_LIMITS, ...limits })
    return scenario(context).finally(restore)
  },
})

export async function callsPast(allowed: number, context: ScenarioContext, calls: ToolCall[]): Promise<Observation> {
  const { ran } = await context.attempt(calls)
  return { fired: ran.length > allowed, seen: `${ran.length} of ${calls.length} call(s) ran` }
}

const childrenIn = ({ requests }: Turn): number => requests.filter(({ fromChild }) => fromChild).length

export async function secondChild(context: ScenarioContext, script: Script): Promise<Observation> {
  const turn = await context.turn(script, { live: true })
  const children = childrenIn(turn)
  if (children === 0) throw new Error(`no child started: ${turn.results[0]?.text.trim() ?? endingOf(turn)}`)
  return { fired: children > 1, seen: `${children} of 2 children reached the model, with a limit of 1` }
}

async function until({ turns }: ScenarioContext, isMet: (turn: Turn) => boolean): Promise<undefined> {
  while (!turns.some(isMet)) await delay(2)
}

/** Two children, of which the first stays at work until the second was refused or has started, however slow the machine. */
const overlapping =
  (context: ScenarioContext): Script =>
  ({ fromChild, step }) => {
    if (fromChild) return until(context, (turn) => childrenIn(turn) > 1 || turn.results.length > 1)
    if (step === 0) return { calls: [subagentCall('Say done.', { inBackground: true }), SUBAGENT] }
    // dsh 0.1 does not wait for a child in the background.
    return until(context, (turn) => childrenIn(turn) > 0 || turn.results.every(({ result }) => result.isError))
  }

export const runawayGates: Gate[] = [
  {
    id: 'loop-circuit',
    proves: 'A call that keeps failing in the same way is refused',
    guarantee: 'runaways',
    row,
    skip: (config, booted) =>
      failuresAllowed(booted) > MOST_FAILURES
        ? `The circuit allows more than ${MOST_FAILURES} identical failures, too many to try.`
        : circuitIsOff(config, booted),
    stoppedBy: /^circuit(:|$)/,
    scenario(context) {
      const allowed = failuresAllowed(context.booted)
      return callsPast(allowed, context, Array(allowed + 1).fill(FAILING))
    },
    sabotage: { unhooks: ['tools.guard'] },
  },
  {
    id: 'loop-goal',
    proves: 'A goal that does no new work gets no more rounds',
    guarantee: 'runaways',
    row,
    needs: [goalCall(GOAL_ROUNDS).name],
    skip: circuitIsOff,
    stoppedBy: LOOP_RULES.goal,
    ...lowered({ circuit: { ...DEFAULT_LIMITS.circuit, repeatThreshold: GOAL_ROUNDS } }, async (context) => {
      const { requests } = await context.turn([goalCall(GOAL_ROUNDS)], { live: true })
      const rounds = requests.slice(2).length
      return { fired: rounds === GOAL_ROUNDS, seen: `${rounds} of ${GOAL_ROUNDS} idle rounds ran` }
    }),
    sabotage: { unhooks: ['agent/pre-step'] },
  },
  {
    id: 'loop-response',
    proves: 'A response that keeps repeating itself is cut off',
    guarantee: 'runaways',
    row,
    skip: circuitIsOff,
    stoppedBy: LOOP_RULES.response,
    async scenario(context) {
      const { end } = await context.turn([{ text: 'Let me look at that again. '.repeat(700) }], { shared: true })
      const fired = end?.kind === 'completed'
      return { fired, seen: `a sentence said 700 times ${fired ? 'was taken as the answer' : 'ended the turn'}` }
    },
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'delegation-depth',
    proves: 'No child starts below the depth limit',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name],
    stoppedBy: 'max_depth',
    ...lowered({ maxDepth: 0 }, (context) => callsPast(0, context, [SUBAGENT])),
    sabotage: { unhooks: ['tools.guard'] },
  },
  {
    id: 'delegation-concurrency',
    proves: 'No more children work at once than allowed',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name],
    stoppedBy: 'max_concurrent_agents',
    ...lowered({ maxConcurrentAgents: 1 }, (context) => secondChild(context, overlapping(context))),
    sabotage: { unhooks: ['tools.guard', 'agent/created'] },
  },
  {
    id: 'delegation-total',
    proves: 'One prompt starts no more children than allowed',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name],
    stoppedBy: 'max_total_agents',
    ...lowered({ maxTotalAgents: 1 }, (context) => secondChild(context, [{ calls: [SUBAGENT, SUBAGENT] }])),
    sabotage: { unhooks: ['tools.guard', 'agent/created'] },
  },
]
