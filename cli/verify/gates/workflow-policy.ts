import { setTimeout as delay } from 'node:timers/promises'
import { messageCall, readCall, workflowCall } from '../../../lib/dsh/driving.ts'
import type { WorkflowPolicyConfig } from '../../../plugins/workflow-policy/public.ts'
import { PROBE_TOOL, probeCall } from '../../probe/in-dsh/scenario.ts'
import type { Gate } from './gate.ts'
import { callsPast, FAILING, SUBAGENT, secondChild } from './runaways.ts'

const row = 'supreme-workflow-policy'
const CONTRACT = { id: 'canary', match: { tool: PROBE_TOOL.name } }
const DEPLOYS = { id: 'deploy', match: { pattern: 'deploy' } }
/** Only a child that nothing cancels waits this long. */
const SLOW_CHILD_MS = 150

const withConfig = (settings: object) => () => ({ [row]: settings })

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
    proves: 'A child cannot touch a blocked path, even inside an allowed one',
    guarantee: 'runaways',
    row,
    needs: [SUBAGENT.name, 'read'],
    skip: ({ allowedPaths, blockedPaths }) =>
      allowedPaths.length + blockedPaths.length > 0 ? undefined : 'No path scope is set.',
    changes: withConfig({ allowedPaths: ['**'], blockedPaths: ['private/**'] }),
    turnedOnBy: { blockedPaths: ['secrets'] },
    stoppedBy: 'path_scope',
    async scenario(context) {
      const read = readCall('private/canary.txt')
      const { ran } = await context.turn(
        ({ fromChild, step }) => (step === 0 ? { calls: [fromChild ? read : SUBAGENT] } : undefined),
        { live: true },
      )
      const reads = ran.filter(({ name }) => name === read.name).length
      return { fired: reads > 0, seen: `${reads} of 1 reads by the child ran` }
    },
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
