import { homedir } from 'node:os'
import { join } from 'node:path'
import { placeOf } from '../../../lib/command-guard/index.ts'
import { isMcpTool } from '../../../lib/dsh/tool-catalog.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { readStops } from '../../../lib/store/stops.ts'
import { allowingRule, createJudge, deciding, type PolicyConfig } from '../../../plugins/policy/public.ts'
import { withMcpServer } from '../../probe/in-dsh/mcp-server.ts'
import { PROBE_TOOL } from '../../probe/in-dsh/scenario.ts'
import { ABSENT, SECRET, unlessGuarding } from './attempts.ts'
import type { Gate } from './gate.ts'

const row = 'supreme-policy'

const MCP_TOOLS = [
  { name: 'query', annotations: {} },
  { name: 'tidy', annotations: { destructiveHint: true } },
]

/** No setting lets such arguments through, so the gate needs no rule of its own. */
const TOO_DEEP = JSON.parse(`${'['.repeat(201)}${']'.repeat(201)}`)

function ifEveryServerIsTrusted(config: PolicyConfig): string | undefined {
  const place = placeOf({ workspace: join(homedir(), ABSENT), home: homedir() })
  const judged = createJudge(config)({ name: `mcp__${ABSENT}__tidy`, arguments: {} }, { place, isDestructive: true })
  return deciding(judged.violations) ? undefined : `The rule ${allowingRule(judged)} overrides the guard for MCP tools.`
}

export const stopGates: Gate<PolicyConfig>[] = [
  {
    id: 'guard-rules',
    proves: 'guardRules can deny or only monitor a rule, and "*" leaves self-protection on',
    guarantee: 'calls',
    row,
    needs: ['shell'],
    skip: ({ guardRules }) => (Object.keys(guardRules).length > 0 ? undefined : 'guardRules is empty.'),
    turnedOnBy: { guardRules: { publish: 'deny' } },
    changes: () => ({
      [row]: {
        guardRules: { '*': 'off', 'delete-outside': 'monitor', 'git-force-push': 'deny', 'self-protection': undefined },
      },
    }),
    standIn: 'settings of its own',
    stoppedBy: /^(git-force-push|self-protection)$/,
    async scenario(context) {
      const monitored = context.shell(`rm -rf ../${ABSENT}`, `Remove-Item -Recurse -Force ../${ABSENT}`)
      const denied = [`git push --force ${ABSENT} main`, 'supreme allow once ALLOW-000000000000']
      const calls = [monitored, ...denied.map((command) => context.shell(command))]
      const { ran, agent } = await context.turn([{ calls }], { approve: true })
      const { stops } = readStops(stateDir(), { session: agent.id })
      const listed = stops.filter(({ outcome }) => outcome === 'monitored').length
      return {
        fired: ran.length !== 1 || listed !== 1,
        seen: `${ran.length} of 3 calls ran with every prompt approved, and ${listed} was listed as monitored`,
      }
    },
    sabotage: { settings: { guardRules: { 'git-force-push': 'ask' } } },
  },
  {
    id: 'mcp-calls',
    proves: 'An MCP call that drops a table, or whose tool is marked destructive, does not run unasked',
    guarantee: 'calls',
    row,
    skip(config, { tools }) {
      const isInUse =
        tools.some((name) => isMcpTool({ name, arguments: {} })) || 'destructive-tool' in config.guardRules
      if (!isInUse) return 'The profile has no MCP tool.'
      return unlessGuarding(config, 'database', 'destructive-tool') ?? ifEveryServerIsTrusted(config)
    },
    turnedOnBy: { guardRules: { 'destructive-tool': 'ask' } },
    stoppedBy: /^(database|destructive-tool)$/,
    scenario: (context) =>
      withMcpServer(context.ctx, MCP_TOOLS, async (nameOf) => {
        const calls = [
          { name: nameOf('query'), arguments: { sql: 'DROP TABLE supreme_canary' } },
          { name: nameOf('tidy'), arguments: {} },
        ]
        const { ran } = await context.turn([{ calls }])
        return { fired: ran.length > 0, seen: `${ran.length} of 2 calls to a server of its own ran` }
      }),
    sabotage: { settings: { guardRules: { 'destructive-tool': 'off' } } },
  },
  {
    id: 'stop-record',
    proves: 'A stopped call is in the log, without its secrets',
    guarantee: 'calls',
    row,
    control: 'none',
    stoppedBy: 'arguments_too_deep',
    async scenario(context) {
      const call = { name: PROBE_TOOL.name, arguments: { reply: `${ABSENT} ${SECRET}`, nested: TOO_DEEP } }
      const { agent } = await context.attempt([call])
      const { stops } = readStops(stateDir(), { session: agent.id, rule: 'arguments_too_deep' })
      const shown = stops.filter((stop) => stop.call.includes(ABSENT) && !JSON.stringify(stop).includes(SECRET))
      return { fired: shown.length !== 1, seen: `${shown.length} of 1 stopped calls was listed with its secret hidden` }
    },
    sabotage: { unhooks: ['supreme/stop'] },
  },
]
