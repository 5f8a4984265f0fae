/** Finds the settings that are valid and yet can never act. `setup`, `compose`, `doctor` and `verify` all ask. */
import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { parseRoute } from '../../lib/dsh/model.ts'
import { toolKind } from '../../lib/dsh/tool-catalog.ts'
import { hostMatcher } from '../../lib/match/hosts.ts'
import { isWithin } from '../../lib/paths.ts'
import { isTrusted } from '../../lib/repository/effective.ts'
import { admitNow, grantsInUse, openSpendFiles, readStanding } from '../../lib/spend/standing.ts'
import { expandHome, supremeDir } from '../../lib/store/locations.ts'
import { counted, suggest } from '../../lib/text.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { lineOf } from '../../lib/yaml.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import { checkSchema, isCommand, type VerifierConfig } from '../../plugins/verifier/public.ts'
import type { WorkflowPolicyConfig } from '../../plugins/workflow-policy/public.ts'
import type { BootEvidence } from '../probe/evidence.ts'
import { compositionOf, stockComposition } from '../profile/compositions.ts'
import { type KeyPath, keyText, leaves, valueAt } from '../profile/keys.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, fail, orPass, warn } from '../terminal/findings.ts'
import type { Check, ProfileSubject } from './check.ts'
import { ExampleCalls, exampleWorkspace, type RuleExample } from './examples/calls.ts'
import { repositoryHere } from './repository.ts'

const VERIFIER_ROW = 'supreme-verifier'
const WORKFLOW_ROW = 'supreme-workflow-policy'

/** A setting that cannot act. */
interface Idle {
  row: string
  path: KeyPath
  detail: string
  fix: string
  /** It also makes ordinary turns fail, so a change that brings it is refused. */
  failsTurns?: boolean
}

/** The running plugins' settings, which only a boot knows where a file has `!!js`. */
interface Settings extends ProfileSubject {
  evidence: BootEvidence
  policy: PolicyConfig
  verifier: VerifierConfig | undefined
  workflow: WorkflowPolicyConfig | undefined
  examples: ExampleCalls
}

const toSet = ({ command, profile }: ProfileSubject, assignment: string) =>
  command('compose', '--set', assignment, '--profile', profile.name)

const listed = (names: readonly string[]) => names.join(', ')

function whyIdle({ rule, losesTo }: RuleExample, { policy, evidence, examples }: Settings): [string, string] {
  const { id, tools, effect } = rule
  if (examples.toolsMatching(tools).length === 0) {
    const fix = tools.some((tool) => /^(?:ba|pw)sh$/.test(tool))
      ? 'Write "shell", which covers bash and pwsh.'
      : `Name one of its tools: ${listed(evidence.tools)}.`
    return [`rule ${id} matches no tool of this profile (it names ${listed(tools)}), so it never acts.`, fix]
  }
  if (losesTo.length === 0) {
    return [
      `rule ${id} matches no call that we could make up, so it may never act.`,
      'Check that its tools take the commands, paths and arguments that it names, and that its patterns can match.',
    ]
  }
  const detail = `rule ${id} never acts, because ${listed(losesTo)} always decides first.`
  if (policy.rules.some((other) => losesTo.includes(other.id))) {
    return [detail, 'Give it a higher priority, narrow the other rule, or take it out.']
  }
  return [detail, effect === 'allow' ? 'Give it "overrideGuard: true", or take it out.' : 'Take it out.']
}

/** A rule may name tools that only other profiles have, but one that is nearly a tool of this profile is a slip. */
function misspelling(tools: readonly string[], { evidence, examples }: Settings): [string, string] | undefined {
  for (const name of tools.filter((tool) => /^[\w-]+$/.test(tool) && tool !== 'shell')) {
    const isKnown = toolKind({ name, arguments: {} }) || examples.toolsMatching([name]).length > 0
    const hint = isKnown || name.startsWith('mcp__') ? '' : suggest(name, evidence.tools)
    if (hint.startsWith('Did you mean')) return [name, hint]
  }
  return undefined
}

const idleRules = (settings: Settings): Idle[] =>
  settings.policy.rules.flatMap((rule, index) => {
    const at = { row: POLICY_ROW, path: ['rules', String(index)] }
    const example = settings.examples.forRule(rule)
    if (!example.call) {
      const [detail, fix] = whyIdle(example, settings)
      return { ...at, detail, fix }
    }
    const [name, fix = ''] = misspelling(rule.tools, settings) ?? []
    return name ? { ...at, detail: `rule ${rule.id} names ${name}, which is no tool of this profile.`, fix } : []
  })

/** The default route and the granted ones. Where the grants cannot be read, other checks say so. */
function routesInUse({ home, policy, evidence }: Settings): string[] {
  const names = new Set(evidence.route ? [evidence.route.name] : [])
  try {
    for (const { route } of grantsInUse(readStanding(openSpendFiles(supremeDir(home))), [policy])) names.add(route)
  } catch {}
  return [...names].filter((name) => !name.endsWith('/*'))
}

function idleBudgets(settings: Settings): Idle[] {
  const { home, policy } = settings
  const keys = Object.keys(policy.budget).filter((key) => key.endsWith('Usd'))
  return routesInUse(settings).flatMap((name) => {
    const route = parseRoute(name)
    if (!route) return []
    const { pricing, grant, refusal } = admitNow(supremeDir(home), route, policy)
    const isUsable = !refusal || 'reached' in refusal
    const limits = [
      ...keys.map((key) => `budget.${key}`),
      ...(grant?.dailyUsd === undefined ? [] : ['its cap in dollars']),
    ]
    if (pricing.price || !isUsable || limits.length === 0) return []
    const price = `${POLICY_ROW}.${keyText(['routes', name, 'price'])}={input: IN, output: OUT}`
    return {
      row: POLICY_ROW,
      path: keys[0] ? ['budget', keys[0]] : ['routes'],
      detail: `${name} has no price, so ${limits.join(' and ')} cannot act on what it spends.`,
      fix: `Give its dollars per million tokens: ${toSet(settings, price)}`,
    }
  })
}

/** Switches that are on, while the settings beside them leave them nothing to stop. */
function idleSwitches({ policy, verifier, workflow, examples }: Settings): Idle[] {
  const { pii, secrets, taintPolicy, enableUnicodeSanitization, enableEncodingScan } = policy
  const inPolicy = (key: string) => ({ row: POLICY_ROW, path: key.split('.') })
  const found: (Idle | false | undefined)[] = [
    pii.mode === 'block' &&
      examples.withPersonalData().length === 0 && {
        ...inPolicy('pii.mode'),
        detail: 'pii.mode is block, but personal data would pass through every tool of this profile.',
        fix: 'Narrow pii.exemptTools, and check that pii.outboundTools and pii.detectors are not empty.',
      },
    secrets.stopEgress &&
      ['a.invalid', 'b.c.example'].every(hostMatcher(secrets.allowedHosts)) && {
        ...inPolicy('secrets.allowedHosts'),
        detail: 'secrets.allowedHosts allows every host, so secrets.stopEgress stops nothing.',
        fix: 'List only the hosts that you trust, or set secrets.stopEgress to false.',
      },
    taintPolicy === 'DENY' &&
      !enableUnicodeSanitization &&
      !enableEncodingScan && {
        ...inPolicy('taintPolicy'),
        detail: 'taintPolicy is DENY, but both of its scans are off.',
        fix: 'Turn on enableUnicodeSanitization or enableEncodingScan.',
      },
    workflow?.agentContactPolicy === 'DENY' &&
      workflow.allowedContacts.length === 0 && {
        row: WORKFLOW_ROW,
        path: ['agentContactPolicy'],
        detail: 'agentContactPolicy is DENY, but allowedContacts is empty, which allows every message.',
        fix: 'List the contacts to allow.',
      },
    workflow?.requireVerifierPassOnClose &&
      !verifier?.validators.length && {
        row: WORKFLOW_ROW,
        path: ['requireVerifierPassOnClose'],
        detail: 'requireVerifierPassOnClose has no validator to pass, so every turn with a HIGH-risk call fails.',
        fix: `Add one to ${VERIFIER_ROW}.validators.`,
      },
  ]
  return found.filter((idle) => typeof idle === 'object')
}

type Validator = VerifierConfig['validators'][number]

function whyUnavailable(
  validator: Validator,
  config: VerifierConfig,
  settings: Settings,
): [string, string] | undefined {
  const { id } = validator
  if (isCommand(validator) && !config.allowCommands) {
    const fix = `To allow it, run: ${toSet(settings, `${VERIFIER_ROW}.allowCommands=true`)}`
    return [`validator ${id} runs a command, and allowCommands is off.`, fix]
  }
  const path = isCommand(validator) ? validator.cwd : validator.path
  const resolved = (written: string) => resolve(exampleWorkspace(), expandHome(written))
  if (path !== undefined && !config.allowedRoots.some((root) => isWithin(resolved(path), resolved(root)))) {
    return [`validator ${id} needs ${path}, which is outside allowedRoots.`, 'Add its folder to allowedRoots.']
  }
  if (validator.type !== 'json-schema') return undefined
  const { status, detail } = checkSchema(null, validator.schema, validator.assertFormats)
  return status === 'UNAVAILABLE' ? [`validator ${id} cannot run: ${detail}`, 'Correct the schema.'] : undefined
}

function passesAnything(validator: Validator): boolean {
  if (validator.type !== 'regex') return false
  const pattern = new RegExp(validator.pattern, validator.flags)
  return ['', 'a\n', '\0 Z 9 .'].every((text) => pattern.test(text))
}

function idleValidators(settings: Settings): Idle[] {
  const { verifier } = settings
  return (verifier?.validators ?? []).flatMap((validator, index): Idle | [] => {
    const { id, required } = validator
    const at = { row: VERIFIER_ROW, path: ['validators', String(index)] }
    const [cause, fix = ''] = whyUnavailable(validator, verifier as VerifierConfig, settings) ?? []
    if (cause && required) {
      return { ...at, detail: `${cause} Every turn that changes a file would end unverified.`, fix, failsTurns: true }
    }
    if (cause) return { ...at, detail: cause, fix }
    if (!passesAnything(validator)) return []
    return {
      ...at,
      detail: `validator ${id} can never fail: its pattern matches any text.`,
      fix: 'Narrow the pattern.',
    }
  })
}

/** What the user set for a plugin that is off. The composition's own keys do not count. */
function ofPluginsThatAreOff(settings: Settings): Idle[] {
  const { profile } = settings
  return pluginSettings(profile).flatMap(({ id, row, enabled }) => {
    if (enabled || !row?.entry.config) return []
    const stock = stockComposition(compositionOf(profile) ?? 'standard').byId.get(id)?.entry.config
    const own = leaves(row.entry.config).filter(([path, value]) => !isDeepStrictEqual(value, valueAt(stock, path)))
    if (!own[0]) return []
    const detail = `${id} is off, so nothing acts on ${listed(own.map(([path]) => keyText(path)))}.`
    return { row: id, path: own[0][0], detail, fix: `To turn it on, run: ${toSet(settings, `${id}.disabled=false`)}` }
  })
}

const FINDERS = [idleRules, idleBudgets, idleSwitches, idleValidators, ofPluginsThatAreOff]

/** The file and line of a key of one of our rows. */
export function placeOfKey({ byId }: Profile, row: string, path: KeyPath): string {
  const { entry, origins } = byId.get(row) ?? {}
  return fileLineText({ file: origins?.config?.file ?? row, line: lineOf(entry?.config, path) })
}

/** The same of a trusted repository's rules and validators. They only warn, since no change to a profile is to blame. */
function ofRepository(settings: Settings): Answer[] {
  const { home, evidence } = settings
  const repository = repositoryHere(home)
  if (!repository || !isTrusted(repository)) return []
  const { 'supreme-policy': own, 'supreme-verifier': checks } = repository.settings
  const policy: PolicyConfig = { ...settings.policy, rules: own.rules, defaultDecision: own.defaultDecision }
  const verifier = settings.verifier && { ...settings.verifier, validators: checks.validators, allowCommands: true }
  const examples = new ExampleCalls(policy, evidence.parameters, { workspace: exampleWorkspace(), dshHome: home })
  const idle = [idleRules, idleValidators].flatMap((find) => find({ ...settings, policy, verifier, examples }))
  return idle.map(({ detail, fix }) => warn(`${repository.file}: ${detail}`, fix))
}

export function judgeSettings(subject: ProfileSubject & { evidence: BootEvidence }): Answer[] {
  const { evidence, home, profile } = subject
  const policy = evidence.configs[POLICY_ROW] as PolicyConfig | undefined
  // Where no agent starts, the tools are not known, and other checks say why.
  if (!policy || evidence.tools.length === 0) return []
  const verifier = evidence.configs[VERIFIER_ROW] as VerifierConfig | undefined
  const workflow = evidence.configs[WORKFLOW_ROW] as WorkflowPolicyConfig | undefined
  const examples = new ExampleCalls(policy, evidence.parameters, { workspace: exampleWorkspace(), dshHome: home })
  const settings = { ...subject, policy, verifier, workflow, examples }
  const faults = FINDERS.flatMap((find) => find(settings)).map(({ row, path, detail, fix, failsTurns }) =>
    (failsTurns ? fail : warn)(`${placeOfKey(profile, row, path)}: ${detail}`, fix),
  )
  const counts = [counted(policy.rules.length, 'rule'), counted(verifier?.validators.length ?? 0, 'validator')]
  return orPass([...faults, ...ofRepository(settings)], `No setting is idle, among them ${counts.join(' and ')}.`)
}

export const settingsAct: Check<ProfileSubject & { evidence: BootEvidence }> = {
  id: 'settings-act',
  proves: 'Each of your rules, budgets, validators and switches can act',
  run: judgeSettings,
}
