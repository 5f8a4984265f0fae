import assert from 'node:assert/strict'
import { test } from 'node:test'
import { benchmarkGates } from '../../cli/verify/gates/benchmark.ts'
import { routerGates } from '../../cli/verify/gates/router.ts'
import { workflowPolicyGates } from '../../cli/verify/gates/workflow-policy.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { runtimeEnv } from '../rig/runtime.ts'

async function verify(options, args) {
  const { stdout } = await linkedHome({ composition: 'supreme', ...options }).supreme(['verify', '--json', ...args], {
    env: runtimeEnv(),
  })
  return JSON.parse(stdout).checks
}

test('with every feature on, each benchmark, router and workflow gate passes in both apps', async () => {
  const ids = [...benchmarkGates, ...routerGates, ...workflowPolicyGates].map(({ id }) => id)
  const contract = { id: 'deploy', match: { pattern: 'deploy' } }
  const config = {
    'supreme-router': { effortPacing: { enabled: true } },
    'supreme-workflow-policy': {
      allowedSubagentProviders: ['spawn'],
      blockedPaths: ['secrets'],
      allowedContacts: [{ from: 'root', to: 'child' }],
      agentContactPolicy: 'DENY',
      requireVerifierPassOnClose: true,
      progress: { reconcile: [contract], investigate: [{ ...contract, verify: 'Look.' }] },
    },
  }
  const checks = (await verify({ config }, ids)).filter(({ id }) => ids.includes(id))
  assert.deepEqual(
    checks.filter(({ status }) => status !== 'pass'),
    [],
  )
  assert.equal(checks.length, ids.length * 2)
})

test("where dsh ignores the router's choice, the gate says so", async () => {
  const ignoring = `export const apply = (ctx) => ctx.on('agent/created', ({ agent }) => {
    const keepRoute = async (_request, next) => ({ ...(await next()), provider: agent.options.provider, model: agent.options.model })
    agent.ctx.on('agent/request', keepRoute, { prepend: true })
  })`
  const checks = await verify({ rows: [inlinePlugin('ignoring', ignoring)] }, ['route-choice', '--profile', 'headless'])
  const { status, detail } = checks.find(({ id }) => id === 'route-choice')
  assert.equal(status, 'fail')
  assert.match(detail, /the router chose free, but that does not take effect on this dsh/)
})
