import { bareToolName, type ToolKind, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import type { Risk } from '../../../lib/vocabulary.ts'

const RISK_BY_KIND: Record<ToolKind, Risk> = {
  shell: 'HIGH',
  code: 'HIGH',
  write: 'HIGH',
  web: 'HIGH',
  plugin: 'HIGH',
  delegate: 'MEDIUM',
  message: 'MEDIUM',
  read: 'LOW',
  session: 'LOW',
}

const anyWord = (words: string) => new RegExp(`(?:^|[^a-z])(?:${words.replaceAll(' ', '|')})(?:$|[^a-z])`)

const RISKY_WORD = anyWord(
  'bash shell exec execute run command terminal spawn kill http fetch web curl request send mail email upload post ' +
    'publish deploy push merge write edit patch create update move delete remove drop',
)
const READING_WORD = anyWord('read get list search find view show describe status')

/** All there is to go by for a tool that dsh does not ship. */
function riskOfName(name: string): Risk {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase()
  if (RISKY_WORD.test(words)) return 'HIGH'
  return READING_WORD.test(words) ? 'LOW' : 'MEDIUM'
}

export function riskClassifier(overrides: Record<string, Risk>): (call: ToolCall) => Risk {
  const overridden = Object.entries(overrides).map(([glob, risk]) => ({ matches: toolMatcher([glob]), risk }))
  return (call) => {
    const kind = toolKind(call)
    return (
      overridden.find(({ matches }) => matches(call))?.risk ??
      (kind ? RISK_BY_KIND[kind] : riskOfName(bareToolName(call.name)))
    )
  }
}
