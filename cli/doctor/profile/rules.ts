import { toolMatcher } from '../../../lib/match/tools.ts'
import { POLICY_ROW } from '../../../lib/vocabulary.ts'
import type { BootEvidence } from '../../probe/evidence.ts'
import { policyOf } from '../../profile/policy.ts'
import { fileLineText } from '../../profile/problem.ts'
import { lineOf } from '../../profile/yaml.ts'
import { type Answer, orPass, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

function whyNobodyAnswers({ approval, sandboxMode }: BootEvidence): string {
  if (approval.policy !== 'never') return 'this profile has no one to ask'
  const mode = sandboxMode ? ` (permission mode ${sandboxMode})` : ''
  return `the approval policy is "never"${mode}, so dsh rejects without asking`
}

/** Finds the tool rules that cannot act. */
export function judgeRules({ profile, command }: ProfileContext, evidence: BootEvidence): Answer[] {
  const config = policyOf(profile)
  const { entry, origins } = profile.byId.get(POLICY_ROW) ?? {}
  if (!config || evidence.tools.length === 0 || !origins?.config) return []
  const { file } = origins.config
  const at = (...path: string[]) => fileLineText({ file, line: lineOf(entry?.config, path) })
  function unanswered(what: string): Answer[] {
    if (evidence.approval.answerable) return []
    const fix = `Make it allow or deny, or let each stopped call through with: ${command('allow', 'once', 'TOKEN')}`
    return [warn(`${what} asks, but ${whyNobodyAnswers(evidence)}.`, fix)]
  }
  const findings = config.rules.flatMap(({ id, tools, effect }, index) => {
    const rule = `${at('rules', String(index))}: rule ${id}`
    const matches = toolMatcher(tools)
    if (tools.length === 0 || evidence.tools.some((name) => matches({ name, arguments: {} }))) {
      return effect === 'ask' ? unanswered(rule) : []
    }
    const fix = tools.some((tool) => /^(?:ba|pw)sh$/.test(tool))
      ? 'Write "shell", which covers bash and pwsh.'
      : `Name one of its tools: ${evidence.tools.join(', ')}.`
    return warn(`${rule} matches no tool of this profile (it names ${tools.join(', ')}), so it never acts.`, fix)
  })
  if (config.defaultDecision === 'ask') findings.push(...unanswered(`${at('defaultDecision')}: defaultDecision`))
  return config.rules.length > 0 ? orPass(findings, `All ${config.rules.length} tool rule(s) can act.`) : findings
}
