import { routeName } from '../../../../lib/dsh/model.ts'
import type { ToolConfig } from '../config.ts'
import type { Check } from '../facts.ts'
import type { Trace } from '../traces.ts'

type Visibility = ToolConfig['cotVisibilityProfiles'][string]

/** For each profile: whether the trace is there, and whether the route can be held to showing one. */
const PROFILES: Record<Visibility, (trace: Trace) => { present: boolean; expected: boolean }> = {
  verbose: (trace) => ({ present: trace.inResponse, expected: true }),
  terse: (trace) => ({ present: trace.inTurn, expected: true }),
  auto: (trace) => ({ present: trace.inTurn, expected: trace.onRoute }),
  none: (trace) => ({ present: trace.inTurn, expected: false }),
}

export function reasoningCheck({ reasoningTracePolicy, cotVisibilityProfiles, riskGatedCoT }: ToolConfig): Check {
  function visibilityOf({ route }: Trace): Visibility {
    const listed = route && (cotVisibilityProfiles[routeName(route)] ?? cotVisibilityProfiles[`${route.provider}/*`])
    return listed ?? cotVisibilityProfiles['*'] ?? 'verbose'
  }

  return ({ risk }, { trace }) => {
    if (reasoningTracePolicy === 'OFF' || !trace || (riskGatedCoT && risk !== 'HIGH')) return []
    const { present, expected } = PROFILES[visibilityOf(trace)](trace)
    if (present) return []
    const reason = {
      en: 'The call came with no reasoning trace. Reason about it, then call again. For a route that shows no reasoning, the operator can set `cotVisibilityProfiles`.',
      'zh-CN': '该调用没有附带推理过程。请先推理再调用。若该路由不输出推理内容，操作者可设置 `cotVisibilityProfiles`。',
    }
    return [{ decision: 'deny', rule: 'cot_missing', reason, monitored: reasoningTracePolicy === 'AUDIT' || !expected }]
  }
}
