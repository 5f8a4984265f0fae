import type { Place } from '../../lib/command-guard/index.ts'
import { isFolder } from '../../lib/dsh/folders.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { languageOf } from '../../lib/stop-message.ts'
import { printable } from '../../lib/text.ts'
import { DECISIONS, type Decision } from '../../lib/vocabulary.ts'
import {
  allowingRule,
  createJudge,
  deciding,
  findingsOf,
  lookAt,
  type PolicyConfig,
} from '../../plugins/policy/public.ts'
import type { Outcome } from '../command.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { Case } from './cases.ts'

interface CallDecision {
  decision: Decision
  rule: string | null
  reason: string
  /** The kinds of secret and personal data in the call. */
  findings: string[]
  /** Rules that would record the call without stopping it. */
  monitored?: string[]
}

const ALLOWED = { en: 'Nothing stops this call.', 'zh-CN': '没有规则拦截该调用。' }

type Decide = (call: ToolCall) => Promise<CallDecision>

/** In a folder that exists it looks, as a session that has made nothing yet would. */
function resultUnder(policy: PolicyConfig, place: Place): Decide {
  const judge = createJudge(policy)
  const language = languageOf(policy.lang)
  const canLook = isFolder(place.workspace)
  return async (call) => {
    const byText = judge(call, { place })
    const looking = canLook && byText.facts && lookAt(byText.facts, { place })
    const judgment = looking ? judge(call, { place }, await looking) : byText
    const violation = deciding(judgment.violations)?.[0]
    const monitored = judgment.violations.filter(({ monitored }) => monitored).map(({ rule }) => rule)
    return {
      decision: violation?.decision ?? 'allow',
      rule: violation?.rule ?? allowingRule(judgment) ?? null,
      reason: (violation?.reason ?? ALLOWED)[language],
      findings: Object.keys(findingsOf(judgment) ?? {}),
      ...(monitored.length > 0 && { monitored }),
    }
  }
}

const stricter = (a: CallDecision, b: CallDecision) =>
  DECISIONS.indexOf(b.decision) > DECISIONS.indexOf(a.decision) ? b : a

/** Where the profiles differ, the strictest answers. */
export function resultsUnder(policies: PolicyConfig[], place: Place): Decide {
  const judges = policies.map((policy) => resultUnder(policy, place))
  return async (call) => (await Promise.all(judges.map((judge) => judge(call)))).reduce(stricter)
}

function meets({ decision, findings }: CallDecision, expect: NonNullable<Case['expect']>): boolean {
  if (Array.isArray(expect)) return String([...new Set(expect)].sort()) === String(findings.toSorted())
  return expect === 'stop' ? decision !== 'allow' : decision === expect
}

const COLOURS = { allow: 'green', ask: 'yellow', deny: 'red' } as const

export function showOne(result: CallDecision, { paint }: Terminal): Outcome {
  const { decision, rule, reason, findings, monitored } = result
  const lines = [
    paint(COLOURS[decision], decision) + (rule ? printable(`  ${rule}`) : ''),
    printable(reason),
    findings.length > 0 && `Findings: ${findings.join(', ')}`,
    monitored && `Recorded, not stopped: ${monitored.join(', ')}`,
  ]
  return { exitCode: decision === 'allow' ? 0 : 1, text: lines.filter(Boolean).join('\n'), json: result }
}

export async function showMany(cases: Case[], judge: Decide, { progress }: Terminal): Promise<Outcome> {
  const judged: (Case & { result: CallDecision })[] = []
  for (const each of cases) judged.push({ ...each, result: await judge(each.call) })
  const results = judged.map(({ line, expect, result }) => {
    if (expect === undefined) return result
    const ok = meets(result, expect)
    const got = Array.isArray(expect) ? result.findings : result.decision
    if (!ok) progress(`Line ${line}: expected ${JSON.stringify(expect)}, got ${JSON.stringify(got)}. ${result.reason}`)
    return { ...result, expect, ok }
  })
  const tests = results.filter((result) => 'ok' in result)
  const failed = tests.length > 0 ? tests.some(({ ok }) => !ok) : results.some(({ decision }) => decision !== 'allow')
  const text = printable(results.map((result) => JSON.stringify(result)).join('\n'))
  return { exitCode: failed ? 1 : 0, text, json: { results } }
}
