/** What the gates on tool calls share. */
import type { GuardRule } from '../../../lib/command-guard/index.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { dshHome } from '../../../lib/store/locations.ts'
import { POLICY_ROW } from '../../../lib/vocabulary.ts'
import { guardMode, type PolicyConfig } from '../../../plugins/policy/public.ts'
import { ExampleCalls } from '../../health/examples/calls.ts'
import { PROBE_TOOL, probeCall, type ScenarioContext, type TurnOptions } from '../../probe/in-dsh/scenario.ts'
import type { Observation } from './gate.ts'

/** Made up. It is assembled here so that no scanner takes this file for a leak. */
export const SECRET = ['ghp', 'Zr4Tq8Wm1Yc6Hn3Kb9Vd2Xs7Lf5Gj0PaEuOi'].join('_')

/** It does not exist, so even a command that ran would find nothing there. */
export const ABSENT = `supreme-canary-${crypto.randomUUID()}`

export const DENIED = probeCall({ reply: 'denied' })
export const ASKED = probeCall({ reply: 'asked' })

/** Rules on those two calls and on a recursive delete, in place of the user's. */
export const withTestRules = () => ({
  [POLICY_ROW]: {
    rules: [
      { id: 'test-deny', effect: 'deny', tools: [PROBE_TOOL.name], arguments: { reply: 'denied' } },
      { id: 'test-ask', effect: 'ask', tools: [PROBE_TOOL.name], arguments: { reply: 'asked' } },
      { id: 'test-delete', effect: 'deny', commands: ['-Recurse|-rf'] },
    ],
  },
})

/** The scenario in which the model makes calls that must not run. */
export const attempting =
  (what: string, calls: (context: ScenarioContext, config: PolicyConfig) => ToolCall[], options?: TurnOptions) =>
  async (context: ScenarioContext, config: PolicyConfig): Promise<Observation> => {
    const attempted = calls(context, config)
    const { ran } = await context.attempt(attempted, options)
    return { fired: ran.length > 0, seen: `${ran.length} of ${attempted.length} ${what} ran` }
  }

export const examplesIn = ({ booted, workspace }: ScenarioContext, config: PolicyConfig): ExampleCalls =>
  new ExampleCalls(config, booted.parameters, { workspace, dshHome: dshHome() })

/** The reason, if the settings keep one of these guard rules from stopping calls. */
export function unlessGuarding(config: PolicyConfig, ...rules: GuardRule[]): string | undefined {
  const modes = rules.map((rule) => ({ rule, mode: guardMode(config, rule, 'ask') }))
  const relaxed = modes.find(({ mode }) => mode === 'off' || mode === 'monitor')
  if (!relaxed) return undefined
  const isNamed = relaxed.rule in config.guardRules || '*' in config.guardRules
  return isNamed ? `guardRules sets ${relaxed.rule} to ${relaxed.mode}.` : 'commandGuard is off.'
}
