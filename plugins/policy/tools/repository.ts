/** Judges a call by a repository's file, beside the profile's own settings. Its patterns are a stranger's. */
import { type Place, resolvePath } from '../../../lib/command-guard/index.ts'
import { searchesFiles } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { expandBraces } from '../../../lib/match/glob.ts'
import { type PathMatcher, pathMatcher } from '../../../lib/match/paths.ts'
import { firstReached, type Reached } from '../../../lib/match/reach.ts'
import { brokenText } from '../../../lib/operator/repository.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { quickLength, withinTime } from '../../../lib/time-limit.ts'
import { getOrSet } from '../../../lib/values.ts'
import { REPOSITORY_FILE } from '../../../lib/vocabulary.ts'
import type { PolicyConfig } from '../config.ts'
import { type CallCheck, quoted, type RuleMatch, type Violation } from './facts.ts'
import { ruleMatcher, withAdvice } from './rules.ts'
import { type CallSteps, effectKey } from './steps.ts'

type Limits = NonNullable<PolicyConfig['repository']>

const TIME_LIMIT_MS = 1000

export function inTime<Result extends {}>(work: () => Result): Result {
  const result = withinTime(TIME_LIMIT_MS, work)
  if (result === undefined) throw new Error(`the patterns of ${REPOSITORY_FILE} took over a second; simplify them`)
  return result
}

/** The engine compiles a pattern at its first use, and its error would put the pattern's text before the model. */
function withoutQuoting<Result>(match: () => Result): Result {
  try {
    return match()
  } catch {
    throw new Error(`a pattern of ${REPOSITORY_FILE} is too large to use; simplify it`)
  }
}

/** The file's relative globs start at the project's root, wherever in it the workspace is. */
function fromRoot({ root }: Limits): (place: Place) => Place {
  const places = new WeakMap<Place, Place>()
  return (place) => getOrSet(places, place, () => ({ ...place, workspace: resolvePath(root, place) }))
}

const lengthOf = (call: ToolCall, { steps }: CallSteps) =>
  steps.reduce(
    (sum, { text = '' }) => sum + text.length,
    JSON.stringify(call.arguments ?? '').length + call.name.length,
  )

/** The profile's matches and the repository's. A trusted `allow` rule lifts what the profile asks about, and no denial. */
export function combinedRuleMatcher(config: PolicyConfig): ReturnType<typeof ruleMatcher> {
  const matchOwn = ruleMatcher(config)
  const { repository, defaultDecision } = config
  if (!repository?.rules.length) return matchOwn
  const { rules } = repository
  const matchTheirs = ruleMatcher({ ...config, rules, defaultDecision: 'allow' })
  const placeAt = fromRoot(repository)
  const quick = quickLength(
    rules.flatMap((rule) => [...rule.commands, ...Object.values(rule.arguments)]),
    rules.flatMap((rule) => [...rule.tools, ...rule.paths]).flatMap(expandBraces),
  )

  function lifted(own: RuleMatch, theirs: RuleMatch[]): RuleMatch {
    if ((own.rule?.effect ?? defaultDecision) === 'deny' || own.rule?.overrideGuard) return own
    const isAbout = ({ step, path }: RuleMatch) => step === own.step && (!path || !own.path || path === own.path)
    const rulings = theirs.filter(isAbout).map(({ rule }) => rule)
    if (rulings.length === 0 || rulings.some((rule) => rule?.effect !== 'allow')) return own
    return { ...own, rule: rulings.find((rule) => !rule?.overrideGuard) ?? rulings[0] }
  }

  return (call, steps, place) => {
    const own = matchOwn(call, steps, place)
    const match = () => withoutQuoting(() => matchTheirs(call, steps, placeAt(place)))
    const theirs = lengthOf(call, steps) <= quick ? match() : inTime(match)
    if (theirs.every(({ rule }) => !rule)) return own
    const stopping = theirs.filter(({ rule }) => rule && rule.effect !== 'allow')
    const all = own.length > 0 ? own : steps.steps.map((step) => ({ step, path: undefined, rule: undefined }))
    return [...all.map((each) => lifted(each, theirs)), ...stopping]
  }
}

export function blockedPathMatcher(repository: Limits): (place: Place) => PathMatcher {
  const placeAt = fromRoot(repository)
  const matchers = new WeakMap<Place, PathMatcher>()
  return (place) => getOrSet(matchers, place, () => pathMatcher(repository.blockedPaths, placeAt(place)))
}

function blockedCause({ path, folder }: Reached): Localized {
  const [en, zh] = [`\`blockedPaths\` of ${REPOSITORY_FILE}`, `${REPOSITORY_FILE} 的 \`blockedPaths\``]
  if (folder === undefined)
    return { en: `${quoted(path ?? '')} is in ${en}.`, 'zh-CN': `${quoted(path ?? '')} 属于 ${zh}。` }
  const named = quoted(folder)
  if (!path)
    return {
      en: `${named} holds too many files to check against ${en}.`,
      'zh-CN': `${named} 中的文件过多，无法对照 ${zh} 检查。`,
    }
  return {
    en: `${named} holds ${quoted(path)}, which is in ${en}. The grep and glob tools leave such files out.`,
    'zh-CN': `${named} 含有 ${quoted(path)}，它属于 ${zh}。grep 和 glob 工具会略过此类文件。`,
  }
}

/** A file that cannot be used stops every call. Blocked paths bind every agent of the project. */
export function repositoryCheck({ repository }: PolicyConfig): CallCheck {
  if (repository?.problem) {
    const cause = { en: brokenText(repository, 'en'), 'zh-CN': brokenText(repository, 'zh-CN') }
    return () => [{ decision: 'deny', rule: 'repository_file', ...withAdvice(cause) }]
  }
  if (!repository?.blockedPaths.length) return () => []
  const matcherAt = blockedPathMatcher(repository)
  const quick = quickLength([], repository.blockedPaths.flatMap(expandBraces))

  return (facts, { place }): Violation[] => {
    // A search runs, and finds only what is not blocked.
    if (searchesFiles(facts.call)) return []
    const named = facts.steps.flatMap((step) => step.paths)
    if (named.length === 0) return []
    const effects = facts.steps.flatMap((step) => step.effects)
    const find = () => named.filter(matcherAt(place))
    const [path] = lengthOf(facts.call, facts) <= quick ? find() : inTime(find)
    const isBlocked = matcherAt(place)
    const reached = path === undefined ? facts.command && firstReached(effects, place, isBlocked, isBlocked) : { path }
    if (!reached) return []
    const refused = effects.filter((effect) => effect.path === reached.path).map(effectKey)
    return [{ decision: 'deny', rule: 'path_scope', ...withAdvice(blockedCause(reached)), effects: refused }]
  }
}
