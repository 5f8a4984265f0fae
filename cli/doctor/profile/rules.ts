import { POLICY_ROW } from '../../../lib/vocabulary.ts'
import { judgeSettings, placeOfKey } from '../../health/settings-act.ts'
import type { BootEvidence } from '../../probe/evidence.ts'
import { policyOf } from '../../profile/policy.ts'
import { type Answer, isFault, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

function whyNobodyAnswers({ approval, sandboxMode }: BootEvidence): string {
  if (approval.policy !== 'never') return 'this profile has no one to ask'
  const mode = sandboxMode ? ` (permission mode ${sandboxMode})` : ''
  return `the approval policy is "never"${mode}, so dsh rejects without asking`
}

/** Such a rule still stops its calls, so only doctor mentions it. */
function unansweredAsks({ profile, command }: ProfileContext, evidence: BootEvidence): Answer[] {
  const config = policyOf(profile)
  if (!config || evidence.tools.length === 0 || evidence.approval.answerable) return []
  const asks = config.rules.flatMap(({ id, effect }, index) =>
    effect === 'ask' ? { what: `rule ${id}`, path: ['rules', String(index)] } : [],
  )
  if (config.defaultDecision === 'ask') asks.push({ what: 'defaultDecision', path: ['defaultDecision'] })
  return asks.map(({ what, path }) =>
    warn(
      `${placeOfKey(profile, POLICY_ROW, path)}: ${what} asks, but ${whyNobodyAnswers(evidence)}.`,
      `Make it allow or deny, or let each stopped call through with: ${command('allow', 'once', 'TOKEN')}`,
    ),
  )
}

/** Finds the settings that cannot act, and the questions that nobody would answer. */
export function judgeRules(subject: ProfileContext, evidence: BootEvidence): Answer[] {
  const answers = [...judgeSettings({ ...subject, evidence }), ...unansweredAsks(subject, evidence)]
  return answers.some(isFault) ? answers.filter(isFault) : answers
}
