import type { Place } from '../../../lib/command-guard/index.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import type { Rule, ToolConfig } from './config.ts'
import { compileSelector } from './selector.ts'
import type { Reading, Step } from './steps.ts'

/** The rule that decides one step, or one of its paths. */
export interface Ruling {
  step: Step
  path: string | undefined
  /** Undefined where no rule matches. */
  rule: Rule | undefined
}

/** Every part of a command and every path is ruled on alone, so that an allowed one cannot carry the others. */
export function ruleBook({ rules, defaultDecision }: ToolConfig) {
  if (rules.length === 0 && defaultDecision === 'allow') return (): Ruling[] => []
  const ordered = rules
    .toSorted((a, b) => b.priority - a.priority)
    .map((rule) => ({ rule, matches: compileSelector(rule) }))

  return (call: ToolCall, { steps, command }: Reading, place: Place): Ruling[] => {
    const candidates = ordered
      .filter(({ matches }) => matches.tool(call))
      .map(({ rule, matches }) => {
        const matched = steps.filter(({ text }) => matches.command(text, call))
        const stopsLine = matched.length === 0 && rule.effect !== 'allow' && command && matches.line(command.line, call)
        return { rule, matches, steps: new Set(stopsLine ? steps : matched) }
      })
    return steps.flatMap((step) => {
      const applicable = candidates.filter(({ steps }) => steps.has(step))
      const byPath = applicable.some(({ matches }) => matches.namesPaths) && step.paths.length > 0
      return (byPath ? step.paths : [undefined]).map((path) => ({
        step,
        path,
        rule: applicable.find(({ matches }) => matches.path(path, place))?.rule,
      }))
    })
  }
}
