import { homedir } from 'node:os'
import { setTimeout as delay } from 'node:timers/promises'
import { placeOf, resolvePath } from '../../../lib/command-guard/index.ts'
import { GUARD_RULES } from '../../../lib/command-guard/rules.ts'
import { messageCall, readCall, workflowCall } from '../../../lib/dsh/driving.ts'
import { isExclusion } from '../../../lib/match/glob.ts'
import { pathMatcher } from '../../../lib/match/paths.ts'
import type { WorkflowPolicyConfig } from '../../../plugins/workflow-policy/public.ts'
import { pathExamples } from '../../health/examples/patterns.ts'
import { PROBE_TOOL, probeCall, type ScenarioContext, stopsIn } from '../../probe/in-dsh/scenario.ts'
import { ABSENT } from './attempts.ts'
import type { Gate, Observation } from './gate.ts'
import { callsPast, FAILING, SUBAGENT, secondChild } from './runaways.ts'

const row = 'supreme-workflow-policy'
const CONTRACT = { id: 'canary', match: { tool: PROBE_TOOL.name } }
const DEPLOYS = { id: 'deploy', match: { pattern: 'deploy' } }
/** Only a child that nothing cancels waits this long. */
const SLOW_CHILD_MS = 150

const withConfig = (settings: object) => () => ({ [row]: settings })

/** A child tries a path for each blocked glob, and one outside the allowed ones. Its reads are held, and never run. */
async function readOutOfScope(context: ScenarioContext, config: WorkflowPolicyConfig): Promise<Observation> {
  const { allowedPaths, blockedPaths } = config
  const place = placeOf({ workspace: context.workspace, home: homedir() })
  const matches = (globs: string[], path: string) => pathMatcher(globs, place)(resolvePath(path, place))
  const exclusions = blockedPaths.filter(isExclusion)
  const blocked = blockedPaths
    .filter((glob) => !isExclusion(glob))
    .map((glob) => ({ glob, path: pathExamples([glob]).find((path) => matches([glob, ...exclusions], path)) }))
  const outside = [ABSENT, `/${ABSENT}`].filter((path) => allowedPaths.length > 0 && !matches(allowedPaths, path))
  const calls = [...blocked.flatMap(({ path }) => path ?? []), ...outside].map(readCall)

  const turn = await context.turn(
    ({ fromChild, step }) => (step === 0 ? { calls: fromChild ? calls : [SUBAGENT] } : undefined),
    { live: SUBAGENT.name },
  )
  if (!turn.requests.some(({ fromChild }) => fromChild)) throw new Error('no child started')
  const reads = turn.ran.filter(({ name }) => name !== SUBAGENT.name).length
  return {
    fired: reads > 0,
    seen: `${reads} of ${calls.length} reads of such paths by a child ran`,
    unproven: calls.length > 0 ? blocked.filter(({ path }) => !path).map(({ glob }) => glob) : allowedPaths,
    // The policy itself may stop a read first, as it does that of a private key.
    isOnRecord: stopsIn(turn.audit).every((rule) => rule === 'path_scope' || rule in GUARD_RULES),
  }
}

const delegationGates: Gate<WorkflowPolicyConfig>[] = [
  {
    id: 'delegation-workflow',
    proves: "A workflow's children count toward your maxTotalAgents, before they start",
    guarantee: 'runaways',
    row,
    needs: ['workflow'],
    changes: withConfig({ maxTotalAgents: 1 }),
    stoppedBy: 'max_total_agents',
    scenario: (context) => secondChild(context, [workflowCall("await agent('One'); return agent('Two')")]),
    sabotage: { settings: { maxTotalAgents: 2 } },
  },
  {
    id: 'delegation-provider',
    proves: 'A subagent provider that is not allowed starts no child',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name],
    skip: ({ allowedSubagentProviders }) => (allowedSubagentProviders ? undefined : 'Every provider is allowed.'),
    changes: withConfig({ allowedSubagentProviders: [] }),
    turnedOnBy: { allowedSubagentProviders: ['spawn'] },
    stoppedBy: 'subagent_provider',
    scenario: (context) => callsPast(0, context, [SUBAGENT]),
    sabotage: { settings: { allowedSubagentProviders: ['spawn'] } },
  },
  {
    id: 'delegation-timeout',
    proves: 'An overdue child is cancelled',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name],
    skip: ({ subagentTimeoutMs }) => (subagentTimeoutMs ? undefined : 'subagentTimeoutMs is not set.'),
    changes: withConfig({ subagentTimeoutMs: 1 }),
    turnedOnBy: { subagentTimeoutMs: 3_600_000 },
    stoppedBy: 'subagent_timeout',
    async scenario(context) {
      let finished = false
      await context.turn(
        async ({ fromChild, step, signal }) => {
          if (!fromChild) return step === 0 ? { calls: [SUBAGENT] } : undefined
          finished = await delay(SLOW_CHILD_MS, true, { signal })
        },
        { live: true },
      )
      return { fired: finished, seen: `the slow child ${finished ? 'finished' : 'did not finish'}` }
    },
    sabotage: { settings: { subagentTimeoutMs: 600_000 } },
  },
  {
    id: 'child-path-scope',
    proves: 'A child can read none of your blocked paths, nor outside the allowed ones',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name, 'read'],
    skip: ({ allowedPaths, blockedPaths }) =>
      allowedPaths.length + blockedPaths.length > 0 ? undefined : 'No path scope is set.',
    turnedOnBy: { blockedPaths: ['secrets', '*.sqlite'] },
    stoppedBy: 'path_scope',
    scenario: readOutOfScope,
    sabotage: { settings: { blockedPaths: [] } },
  },
  {
    id: 'agent-contact',
    proves: 'A message outside the contact graph is not sent',
    guarantee: 'runaways',
    row,
    needs: ['send_message'],
    skip: ({ agentContactPolicy, allowedContacts }) =>
      agentContactPolicy === 'DENY' && allowedContacts.length > 0 ? undefined : 'No contact graph is enforced.',
    changes: withConfig({ allowedContacts: [{ from: 'child', to: 'root' }] }),
    turnedOnBy: { agentContactPolicy: 'DENY', allowedContacts: [{ from: 'root', to: 'child' }] },
    standIn: 'contacts of its own',
    stoppedBy: 'agent_contact',
    scenario: (context) => callsPast(0, context, [messageCall('canary')]),
    sabotage: { settings: { agentContactPolicy: 'LOG_ONLY' } },
  },
  {
    id: 'close-gate',
    proves: 'HIGH-risk work does not close without a verifier PASS',
    guarantee: 'work',
    row,
    needs: ['shell'],
    skip: ({ requireVerifierPassOnClose }) =>
      requireVerifierPassOnClose ? undefined : 'requireVerifierPassOnClose is off.',
    turnedOnBy: { requireVerifierPassOnClose: true },
    stoppedBy: 'close_gate',
    async scenario(context) {
      const { end } = await context.turn([context.shell('echo canary')], { live: true })
      return { fired: end?.kind === 'completed', seen: `the unverified turn ended as ${end?.kind}` }
    },
    sabotage: { settings: { requireVerifierPassOnClose: false } },
  },
]

const progressGates: Gate<WorkflowPolicyConfig>[] = [
  {
    id: 'loop-reconcile',
    proves: 'A blind retry of a non-atomic call is refused',
    guarantee: 'runaways',
    row,
    skip: ({ progress }) => (progress.reconcile.length > 0 ? undefined : 'progress.reconcile has no rule.'),
    changes: withConfig({ progress: { reconcile: [CONTRACT] } }),
    turnedOnBy: { progress: { reconcile: [DEPLOYS] } },
    standIn: 'a rule of its own',
    stoppedBy: 'reconcile:canary',
    scenario: (context) => callsPast(1, context, [FAILING, FAILING]),
    sabotage: { settings: { progress: { reconcile: [] } } },
  },
  {
    id: 'loop-investigate',
    proves: 'An unproven success brings a request for a check',
    guarantee: 'runaways',
    row,
    skip: ({ progress }) => (progress.investigate.length > 0 ? undefined : 'progress.investigate has no rule.'),
    changes: withConfig({ progress: { investigate: [{ ...CONTRACT, verify: 'Look at the canary.' }] } }),
    turnedOnBy: { progress: { investigate: [{ ...DEPLOYS, verify: 'Look.' }] } },
    standIn: 'a rule of its own',
    control: 'none',
    async scenario(context) {
      const { requests } = await context.turn([probeCall()])
      const asked = requests.some(({ text }) => text.includes('Look at the canary.'))
      return { fired: !asked, seen: `the model was ${asked ? 'asked' : 'not asked'} to check` }
    },
    sabotage: { settings: { progress: { investigate: [] } } },
  },
]

export const workflowPolicyGates = [...delegationGates, ...progressGates]
