/** Each thing that a repository's file holds, and whether it acts under a profile. */
import type { GuardSettings } from '../config-entries.ts'
import { guardChanges, isTrusted, runsCommands, type VerifierSettings } from './effective.ts'
import type { Repository } from './repository.ts'
import { isWord } from './settings.ts'

/** The config of each plugin that the file speaks to. Undefined for one that is off. */
export interface ProfileSettings {
  policy: GuardSettings & { budget: object }
  verifier: VerifierSettings | undefined
  memory: { registerPromptSection: boolean } | undefined
}

export type Obstacle = 'denied' | 'higher' | 'no-verifier' | 'no-commands' | 'no-knowledge'

export interface Item {
  /** Such as `rules[no-push]` or `budget.dailyUsd`. */
  name: string
  value: unknown
  needsTrust: boolean
  /** Why it cannot act under this profile, trusted or not. */
  obstacle?: Obstacle | undefined
}

export type ItemState = 'applies' | 'waits' | 'cannot'

export function stateOf({ needsTrust, obstacle }: Item, repository: Repository): ItemState {
  if (obstacle) return 'cannot'
  return needsTrust && !isTrusted(repository) ? 'waits' : 'applies'
}

const entryName = (list: string, id: string | undefined, index: number) =>
  `${list}[${id && isWord(id) ? id : index + 1}]`

/** The lists among `keys` that hold anything. */
const listsIn = (keys: Record<string, readonly unknown[]>, prefix: string, needsTrust: boolean): Item[] =>
  Object.entries(keys).flatMap(([key, value]) => (value.length > 0 ? { name: prefix + key, value, needsTrust } : []))

/** A limit acts only where it is not above the profile's. */
const limitsIn = (limits: object, own: object | undefined, prefix: string, needsTrust: boolean): Item[] =>
  Object.entries(limits).map(([key, value]) => {
    const isHigher = value > (Reflect.get(own ?? {}, key) ?? Infinity)
    return { name: prefix + key, value, needsTrust, obstacle: isHigher ? 'higher' : undefined }
  })

function guardItems(repository: Repository, policy: GuardSettings): Item[] {
  const { guardRules, commandGuard } = repository.settings['supreme-policy']
  const written = Object.entries(guardRules).map(([rule, value]) => ({ name: `guardRules.${rule}`, value }))
  const changes = guardChanges(policy, repository)
  return [...written, ...(commandGuard === undefined ? [] : [{ name: 'commandGuard', value: commandGuard }])].map(
    ({ name, value }) => {
      const kinds = changes.flatMap(({ key, kind }) => (key === name ? kind : []))
      const isDenied = kinds.length > 0 && kinds.every((kind) => kind === 'denied')
      return { name, value, needsTrust: kinds.includes('milder'), obstacle: isDenied ? 'denied' : undefined }
    },
  )
}

function policyItems(repository: Repository, { policy }: ProfileSettings): Item[] {
  const { rules, defaultDecision, secrets, budget } = repository.settings['supreme-policy']
  const ruleItems = rules.flatMap((rule, index): Item[] => {
    const name = entryName('rules', rule.id, index)
    const hasText = rule.effect !== 'allow' && rule.reason !== undefined
    const text = hasText ? [{ name: `${name}.reason`, value: rule.reason, needsTrust: true }] : []
    return [{ name, value: rule, needsTrust: rule.effect === 'allow' }, ...text]
  })
  return [
    ...ruleItems,
    ...(defaultDecision === 'allow' ? [] : [{ name: 'defaultDecision', value: defaultDecision, needsTrust: false }]),
    ...guardItems(repository, policy),
    ...listsIn(secrets, 'secrets.', true),
    ...limitsIn(budget, policy.budget, 'budget.', false),
  ]
}

function verifierItems(repository: Repository, { verifier }: ProfileSettings): Item[] {
  const { validators, allowCommands: _, ...limits } = repository.settings['supreme-verifier']
  const hasCommands = verifier && runsCommands(verifier, repository)
  const items = validators.map((value, index): Item => {
    const obstacle = 'command' in value && !hasCommands ? 'no-commands' : undefined
    return { name: entryName('validators', value.id, index), value, needsTrust: true, obstacle }
  })
  const all = [...items, ...limitsIn(limits, verifier, '', true)]
  return verifier ? all : all.map((item) => ({ ...item, obstacle: 'no-verifier' }))
}

export function itemsOf(repository: Repository, profile: ProfileSettings): Item[] {
  const { 'supreme-memory-policy': memory, 'supreme-workflow-policy': paths } = repository.settings
  const knowledge = memory.projectKnowledge.map(
    ({ id, text }, index): Item => ({
      name: entryName('projectKnowledge', id, index),
      value: text,
      needsTrust: true,
      obstacle: profile.memory?.registerPromptSection ? undefined : 'no-knowledge',
    }),
  )
  return [
    ...policyItems(repository, profile),
    ...listsIn(paths, '', false),
    ...verifierItems(repository, profile),
    ...knowledge,
  ]
}
