import { type GuardRule, type Place, type Stop, withoutGlobalOptions } from '../../../lib/command-guard/index.ts'
import { guardMode } from '../../../lib/config-entries.ts'
import { textArgument } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { argumentMatcher } from '../../../lib/match/arguments.ts'
import { type PathMatcher, pathMatcher } from '../../../lib/match/paths.ts'
import { commandMatcher, toolMatcher } from '../../../lib/match/tools.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { getOrSet } from '../../../lib/values.ts'
import { REPOSITORY_FILE } from '../../../lib/vocabulary.ts'
import type { PolicyConfig, Rule, Selector } from '../config.ts'
import { type CallCheck, type CallFacts, quoted, type RuleMatch, type Violation } from './facts.ts'
import { type CallStep, type CallSteps, effectKey } from './steps.ts'

/** A pattern with a shell operator (`\|`, `&&`, `;`, `>`) or a program's folder (`^./bin/x`) can match only the whole line. */
const DESCRIBES_LINE = /\\\||\[\|\]|&&|[;>]|^\^?(?:\\?\.)?\//

/** The tests of a rule or a capability class. A test whose list is empty passes. */
function compileSelector({ tools, commands, paths }: Selector, allows = false) {
  const matchesTool = toolMatcher(tools)
  const matchesCommand = commandMatcher(commands)
  const pathMatchers = new WeakMap<Place, PathMatcher>()
  return {
    namesPaths: paths.length > 0,
    tool: (call: ToolCall) => tools.length === 0 || matchesTool(call),
    command({ text, program = '', args = [] }: CallStep, call: ToolCall) {
      if (commands.length === 0 || text === undefined) return commands.length === 0
      const plain = withoutGlobalOptions({ program, args }, { onlyHarmless: allows })
      return [text, ...plain].some((command) => matchesCommand(command, call))
    },
    line: commandMatcher(commands.filter((source) => DESCRIBES_LINE.test(source))),
    path(path: string | undefined, place: Place) {
      if (paths.length === 0) return true
      if (path === undefined) return false
      return getOrSet(pathMatchers, place, () => pathMatcher(paths, place))(path)
    },
  }
}

/** Each part of a command and each path gets its own rule, so that allowing one does not allow the others. */
export function ruleMatcher({ rules, defaultDecision }: PolicyConfig) {
  if (rules.length === 0 && defaultDecision === 'allow') return (): RuleMatch[] => []
  const ordered = rules
    .toSorted((a, b) => b.priority - a.priority)
    .map((rule) => {
      const allows = rule.effect === 'allow'
      const matchesArguments = argumentMatcher(rule.arguments, allows ? 'every' : 'some')
      return { rule, matches: compileSelector(rule, allows), matchesArguments }
    })

  return (call: ToolCall, { steps, command }: CallSteps, place: Place): RuleMatch[] => {
    const candidates = ordered
      .filter(({ matches, matchesArguments }) => matches.tool(call) && matchesArguments(call))
      .map(({ rule, matches }) => {
        const matched = steps.filter((step) => matches.command(step, call))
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

const GO_ON = { en: 'Go on without it, or tell the user.', 'zh-CN': '请跳过此操作，或告知用户。' }

export const withAdvice = (forPerson: Localized, cause = forPerson) => ({
  forPerson,
  reason: { en: `${cause.en} ${GO_ON.en}`, 'zh-CN': cause['zh-CN'] + GO_ON['zh-CN'] },
})

function causeOf(subject: string, rule: Rule | undefined): Localized {
  if (!rule)
    return {
      en: `No rule allows ${subject}, so \`defaultDecision\` applies.`,
      'zh-CN': `没有规则允许 ${subject}，因此按 \`defaultDecision\` 处理。`,
    }
  const sentence = rule.reason?.replace(/(?<![.!?。！？])$/, '.')
  const given = sentence ? `${sentence} ` : ''
  if (rule.source) {
    const file = REPOSITORY_FILE
    return {
      en: `${given}The rule of ${file} matches ${subject}.`,
      'zh-CN': `${given}${file} 中的该规则匹配了 ${subject}。`,
    }
  }
  return { en: `${given}The rule matches ${subject}.`, 'zh-CN': `${given}该规则匹配了 ${subject}。` }
}

/** What a retry may not do either: all that touches the path, for a rule on paths, and deletions for any other rule. */
function deniedEffects({ step, path, rule }: RuleMatch): string[] {
  if (!rule) return []
  const isOnPaths = rule.paths.length > 0
  return step.effects.filter((effect) => (isOnPaths ? effect.path === path : effect.access === 'delete')).map(effectKey)
}

export const rulesCheck =
  ({ defaultDecision }: PolicyConfig): CallCheck =>
  ({ call, ruleMatches }) =>
    ruleMatches.flatMap((match): Violation[] => {
      const { step, path, rule } = match
      const decision = rule?.effect ?? defaultDecision
      if (decision === 'allow') return []
      const command = rule?.paths.length ? undefined : step.text
      const subject = quoted(command ?? path ?? call.name)
      // Until it is trusted, a repository's text is shown to the person alone.
      const forModel = rule?.source === 'untrusted' ? { ...rule, reason: undefined } : rule
      const wording = withAdvice(causeOf(subject, rule), causeOf(subject, forModel))
      return [{ decision, rule: rule?.id ?? 'default', ...wording, effects: deniedEffects(match) }]
    })

/** The steps whose every matching rule has `overrideGuard`. */
export function overriddenSteps({ ruleMatches }: CallFacts): Set<CallStep> {
  const overridden = new Set(ruleMatches.map(({ step }) => step))
  for (const { step, rule } of ruleMatches) if (!rule?.overrideGuard) overridden.delete(step)
  return overridden
}

/** Their targets do not tell one call from another, so a second call that they stop is no retry. */
const RULES_WITHOUT_EFFECT: readonly GuardRule[] = ['too-complex', 'unreadable-call', 'destructive-tool']

/** `overrideGuard` lifts what the guard asks about, and never what it or `guardRules` denies. */
export function guardCheck(config: PolicyConfig): CallCheck {
  function violationOf({ decision, rule, reason, forPerson, effect }: Stop, isOverridden: boolean): Violation[] {
    const mode = guardMode(config, rule, decision)
    if (mode === 'off' || (isOverridden && decision === 'ask' && mode !== 'deny')) return []
    if (mode === 'monitor') return [{ decision, rule, reason, forPerson, monitored: true }]
    return [{ decision: mode, rule, reason, forPerson, effects: RULES_WITHOUT_EFFECT.includes(rule) ? [] : [effect] }]
  }

  return (facts) => {
    if (facts.steps.every(({ stops }) => stops.length === 0)) return []
    const overridden = overriddenSteps(facts)
    return facts.steps.flatMap((step) => step.stops.flatMap((stop) => violationOf(stop, overridden.has(step))))
  }
}

const normalized = (label: string) => label.trim().toUpperCase()

/** A call may declare a class, which can only add to those that the config gives it. */
export function capabilityCheck(config: PolicyConfig): CallCheck {
  if (config.capabilityClassGate === 'OFF') return () => []
  const forLab = config.executionClass === 'LAB' ? config.labCapabilityClassAllowlist : []
  const sanctioned = new Set([...config.sanctionedCapabilityClasses, ...forLab].map(normalized))
  const classes = Object.entries(config.capabilityClasses).map(([name, selector]) => ({
    name,
    matches: compileSelector(selector),
  }))

  const violation = (name: string): Violation => ({
    decision: 'deny',
    rule: 'capability_class_unsanctioned',
    monitored: config.capabilityClassGate === 'AUDIT',
    ...withAdvice({
      en: `The capability class ${quoted(name)} is not in \`sanctionedCapabilityClasses\`.`,
      'zh-CN': `能力类别 ${quoted(name)} 不在 \`sanctionedCapabilityClasses\` 之中。`,
    }),
  })

  return ({ call, steps }, { place }) => {
    const belongsTo = ({ matches }: (typeof classes)[number]) => {
      const hasPath = ({ paths }: CallStep) => !matches.namesPaths || paths.some((path) => matches.path(path, place))
      return matches.tool(call) && steps.some((step) => matches.command(step, call) && hasPath(step))
    }
    const configured = classes.filter(belongsTo).map(({ name }) => name)
    const declared = textArgument(call, 'capabilityClass') ?? ''
    return [...configured, declared]
      .map(normalized)
      .filter((name) => name && !sanctioned.has(name))
      .map(violation)
  }
}
