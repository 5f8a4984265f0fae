import type { ToolConfig } from '../config.ts'
import type { Check, Facts } from '../facts.ts'
import type { Step } from '../steps.ts'

/** The steps that the operator has vouched for in full, with `overrideGuard`. */
export function vouchedSteps({ rulings }: Facts): Set<Step> {
  const vouched = new Set(rulings.map(({ step }) => step))
  for (const { step, rule } of rulings) if (!rule?.overrideGuard) vouched.delete(step)
  return vouched
}

/** A rule can answer the guard's questions in advance, but never lifts its denials. */
export function guardCheck({ commandGuard }: ToolConfig): Check {
  return (facts) => {
    if (!commandGuard || facts.steps.every(({ stops }) => stops.length === 0)) return []
    const vouched = vouchedSteps(facts)
    return facts.steps.flatMap((step) =>
      step.stops
        .filter(({ decision }) => decision === 'deny' || !vouched.has(step))
        .map(({ decision, rule, reason, effect }) => ({ decision, rule, reason, effects: [effect] })),
    )
  }
}
