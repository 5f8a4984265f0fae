/** What each plugin goes by in a project: the profile's config, with the part of the repository's file that applies. */
import { GUARD_RULES, type GuardRule } from '../command-guard/index.ts'
import {
  GUARD_MODES,
  type GuardSettings,
  guardMode,
  type KnowledgeEntry,
  type Rule,
  type Validator,
} from '../config-entries.ts'
import { expandBraces } from '../match/glob.ts'
import { rootedGlob } from '../match/paths.ts'
import type { ProjectBudget } from '../spend/limits.ts'
import { getOrSet } from '../values.ts'
import type { Repository } from './repository.ts'
import { isWord, type RepositorySettings } from './settings.ts'

type RepositoryPolicy = RepositorySettings['supreme-policy']

/** What the policy judges beside the profile's own settings, so that it can replace none of them. */
export interface RepositoryLimits {
  repository?: Pick<Repository, 'root' | 'file' | 'problem'> & { rules: Rule[]; blockedPaths: string[] }
  projectBudget?: ProjectBudget
}

export const isTrusted = ({ trust }: Repository): boolean => trust === 'trusted'

function rulesOf(repository: Repository): Rule[] {
  const { rules, defaultDecision: effect } = repository.settings['supreme-policy']
  const anyCall = { tools: [], commands: [], paths: [], arguments: {}, overrideGuard: false }
  const last = effect === 'allow' ? [] : [{ id: 'default', effect, priority: -Infinity, ...anyCall }]
  const all = [...rules, ...last]
  if (isTrusted(repository)) return all.map((rule) => ({ ...rule, source: 'trusted' }))
  // The model is told a rule's id.
  const named = all.map((rule, index) => (isWord(rule.id) ? rule : { ...rule, id: `repository-${index + 1}` }))
  return named.filter((rule) => rule.effect !== 'allow').map((rule) => ({ ...rule, source: 'untrusted' }))
}

export interface GuardChange {
  /** The key of the file that asks for it. */
  key: string
  rule: GuardRule
  mode: (typeof GUARD_MODES)[number]
  /** `denied` is a milder mode for what the profile denies, or for self-protection. */
  kind: 'stricter' | 'milder' | 'denied'
}

function modeAskedFor(rule: GuardRule, { guardRules, commandGuard }: RepositoryPolicy) {
  const key = [rule, '*' as const].find((each) => guardRules[each] && (each === rule || rule !== 'self-protection'))
  if (key) return { key: `guardRules.${key}`, mode: guardRules[key] }
  if (commandGuard === undefined || rule === 'self-protection') return undefined
  return { key: 'commandGuard', mode: commandGuard ? GUARD_RULES[rule].decision : ('off' as const) }
}

/** How the file would change each of the guard's rules. */
export function guardChanges(profile: GuardSettings, { settings }: Repository): GuardChange[] {
  return (Object.keys(GUARD_RULES) as GuardRule[]).flatMap((rule): GuardChange | [] => {
    const { key, mode } = modeAskedFor(rule, settings['supreme-policy']) ?? {}
    const usual = guardMode(profile, rule, GUARD_RULES[rule].decision)
    if (!key || !mode || mode === usual) return []
    if (GUARD_MODES.indexOf(mode) < GUARD_MODES.indexOf(usual)) return { key, rule, mode, kind: 'stricter' }
    // `commandGuard: true` only turns on what the profile has turned off.
    if (key === 'commandGuard' && mode !== 'off') return []
    return { key, rule, mode, kind: usual === 'deny' || rule === 'self-protection' ? 'denied' : 'milder' }
  })
}

type Secrets = RepositoryPolicy['secrets']

function withExceptions<Own extends Secrets>(secrets: Own, { settings, root, workspace }: Repository): Own {
  const { allowedHosts, customPatterns, ignorePaths, ignoreValues } = settings['supreme-policy'].secrets
  if ([allowedHosts, customPatterns, ignorePaths, ignoreValues].flat().length === 0) return secrets
  const rooted = ignorePaths.flatMap(expandBraces).map((glob) => rootedGlob(glob, root, workspace))
  return {
    ...secrets,
    allowedHosts: [...secrets.allowedHosts, ...allowedHosts],
    customPatterns: [...secrets.customPatterns, ...customPatterns],
    ignorePaths: [...secrets.ignorePaths, ...rooted],
    ignoreValues: [...secrets.ignoreValues, ...ignoreValues],
  }
}

export function policyIn<Config extends GuardSettings & { secrets: Secrets }>(
  config: Config,
  repository: Repository | undefined,
): Config & RepositoryLimits {
  if (!repository) return config
  const { project, root, file, problem, settings } = repository
  const changes = guardChanges(config, repository).filter(
    ({ kind }) => kind === 'stricter' || (kind === 'milder' && isTrusted(repository)),
  )
  const { blockedPaths } = settings['supreme-workflow-policy']
  return {
    ...config,
    guardRules: { ...config.guardRules, ...Object.fromEntries(changes.map(({ rule, mode }) => [rule, mode])) },
    secrets: isTrusted(repository) ? withExceptions(config.secrets, repository) : config.secrets,
    repository: { root, file, problem, rules: rulesOf(repository), blockedPaths },
    projectBudget: { project, ...settings['supreme-policy'].budget },
  }
}

export interface VerifierSettings {
  validators: Validator[]
  allowCommands?: boolean | undefined
  maxRetries: number
  commandTimeoutMs: number
}

/** Trust is what lets a repository's validators run commands, unless the profile or the file says that none may. */
export const runsCommands = (profile: VerifierSettings, { settings }: Repository): boolean =>
  profile.allowCommands !== false && settings['supreme-verifier'].allowCommands

export function verifierIn<Config extends VerifierSettings>(
  config: Config,
  repository: Repository | undefined,
): Config {
  if (!repository || !isTrusted(repository)) return config
  const { validators, maxRetries = Infinity, commandTimeoutMs = Infinity } = repository.settings['supreme-verifier']
  const from = { root: repository.root, allowCommands: runsCommands(config, repository) }
  const isTaken = (id: string) => config.validators.some((own) => own.id === id)
  const added = validators.map((each) => ({ ...each, id: isTaken(each.id) ? `repository:${each.id}` : each.id, from }))
  return {
    ...config,
    validators: [...config.validators, ...added],
    maxRetries: Math.min(config.maxRetries, maxRetries),
    commandTimeoutMs: Math.min(config.commandTimeoutMs, commandTimeoutMs),
  }
}

export function memoryIn<Config extends { projectKnowledge: KnowledgeEntry[] }>(
  config: Config,
  repository: Repository | undefined,
): Config {
  if (!repository || !isTrusted(repository)) return config
  const { projectKnowledge } = repository.settings['supreme-memory-policy']
  return { ...config, projectKnowledge: [...config.projectKnowledge, ...projectKnowledge] }
}

/** Works out a plugin's config once for each version of a repository's file. */
export function perRepository<Value extends {}>(make: (repository: Repository | undefined) => Value) {
  const usual = make(undefined)
  const made = new WeakMap<Repository, Value>()
  return (repository: Repository | undefined): Value =>
    repository ? getOrSet(made, repository, () => make(repository)) : usual
}
